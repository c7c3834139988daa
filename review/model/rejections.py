"""What an error from the endpoint means, and what mends it."""

import re

from crossguard.review.model.faults import Halt, Halted, NoAnswer
from crossguard.review.model.settings import ModelSettings

_SPENDING_LIMIT = re.compile(r"reached your specified .{0,20}usage limit|spend(?:ing)? limit", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(r"model identifier is invalid|not a valid model|invalid model", re.IGNORECASE)


def fault_of(status: int, body: object, settings: ModelSettings) -> NoAnswer:
    """A fault that lapses, and one inside a stream, are worth another attempt."""
    # Gemini wraps its error in a list. Bedrock's has no envelope, and OpenAI's SDK takes it off.
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error", body) if isinstance(body, dict) else None
    detail = quotable(error.get("message") if isinstance(error, dict) else error, settings)
    if status == 200:
        return NoAnswer(f"The reply ended in an error: {detail or 'no reason was given'}.")
    host, said = settings.host, f"HTTP {status}: {detail}" if detail else f"HTTP {status}"
    details = error.get("details") if isinstance(error, dict) else None
    is_capped = isinstance(details, dict) and details.get("error_code") == "enforced_spend_limit_reached"
    if is_capped or (status == 400 and _SPENDING_LIMIT.search(detail)):
        remedy = "Raise it in the provider's console, or wait until it renews."
        return Halted(Halt(f"The account at {host} has reached its spending limit ({said}).", remedy))
    if isinstance(error, dict) and error.get("code") == "insufficient_quota":
        return Halted(_no_credit(host, said))
    if status in (408, 429) or status >= 500:
        return Halted(
            Halt(f"{host} is busy or failing (HTTP {status}).", "Try again in a minute."), lapses=True
        )
    if halt := _lasting(status, detail, said, settings):
        return Halted(halt)
    is_too_long = status == 413 or "context" in detail or "too long" in detail
    hint = f" Set {settings.label('context_tokens')} to the model's real context." if is_too_long else ""
    return NoAnswer(f"{host} turned the request down ({said}).{hint}")


def quotable(words: object, settings: ModelSettings) -> str:
    """The server's own words, which may echo the key or a header."""
    if not isinstance(words, str):
        return ""
    long_headers = (value for value in settings.headers.values() if len(value) >= 8)
    for secret in filter(None, ((settings.api_key or "").strip(), *long_headers)):
        words = words.replace(secret, "<key>")
    return "".join(filter(str.isprintable, " ".join(words.split())))[:200].rstrip(".")


def _lasting(status: int, detail: str, said: str, settings: ModelSettings) -> Halt | None:
    host, label = settings.host, settings.label
    if status in (401, 403) and not settings.api_key:
        return Halt(f"{host} rejected your credentials ({said}).", settings.key_remedy)
    if status in (401, 403) or (status == 400 and "API key" in detail):
        return Halt(f"{host} rejected the API key ({said}).", settings.key_remedy, "api_key")
    if status == 402 or (status == 400 and "credit balance" in detail):
        return _no_credit(host, said)
    if status == 404 or (status == 400 and _UNKNOWN_MODEL.search(detail)):
        remedy = f"Check {label('model')} and {label('base_url')}."
        return Halt(f"{host} does not know the model {settings.model} ({said}).", remedy, "model")
    if 300 <= status < 400:
        remedy = f"Set {label('base_url')} to the final address."
        return Halt(f"{host} redirects elsewhere (HTTP {status}).", remedy, "base_url")
    if status == 400 and "anthropic-workspace-id" in detail:
        remedy = f"Add anthropic-workspace-id to {label('headers')}."
        return Halt(f"{host} needs the id of a workspace with this key ({said}).", remedy, "headers")
    if status == 400 and ("effort" in detail or "support thinking" in detail):
        remedy = f'Set {label("effort")} to another level, or to "none".'
        return Halt(f"{settings.model} does not take this effort ({said}).", remedy, "effort")
    return None


def _no_credit(host: str, said: str) -> Halt:
    return Halt(f"The account at {host} has no credit ({said}).", "Add credit, or use another key.")
