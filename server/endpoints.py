"""What each provider needs in the settings, and the address to which it sends code."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from crossguard.review.model.settings import ModelSettings, Provider

ENDPOINT_FORM = "an http or https address with no password or query"
OF_ONE_PROVIDER = ("api_key", "base_url", "model", "headers", "region", "cloud_project")
"""The settings that mean nothing to another provider, and that it must not be sent."""

_OPENAI = "https://api.openai.com/v1"
_REQUIRED = {
    Provider.BEDROCK: ("region", "model"),
    Provider.VERTEX: ("region", "cloud_project"),
    Provider.FOUNDRY: ("base_url",),
    Provider.OPENAI: ("model",),
    Provider.EDITOR: ("model",),
}


def plain_endpoint(address: str) -> str:
    """One spelling for one endpoint. Raises `ValueError` if the address is not in `ENDPOINT_FORM`."""
    return _api_root(checked_address(address), Provider.ANTHROPIC)


def checked_address(address: str) -> str:
    """Raises `ValueError` if it is not in `ENDPOINT_FORM`."""
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError
    return (
        f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/').removesuffix('/chat/completions')}"
    )


def variables(provider: Provider, values: Mapping[str, Any]) -> dict[str, str]:
    """The environment variables that count, each with its setting. `values` are those that the user set."""
    if provider is Provider.ANTHROPIC:
        own = {"ANTHROPIC_API_KEY": "api_key", "ANTHROPIC_BASE_URL": "base_url"}
    elif provider is Provider.OPENAI and values.get("base_url", _OPENAI) == _OPENAI:
        # Other tools set it, and a key for OpenAI must not go to another host, nor another's key to OpenAI.
        own = {} if os.environ.get("OPENAI_BASE_URL") else {"OPENAI_API_KEY": "api_key"}
    else:
        own = {}
    return own | {"CROSSGUARD_API_KEY": "api_key"}


def missing(provider: Provider, values: Mapping[str, Any]) -> list[str]:
    return [name for name in _REQUIRED.get(provider, ()) if name not in values]


def address(provider: Provider, values: Mapping[str, Any]) -> str:
    if provider is Provider.EDITOR:
        return f"editor://{quote(values.get('model', '').partition('/')[0])}"
    if given := values.get("base_url"):
        return _api_root(given, provider)
    match provider, values.get("region", ""):
        case Provider.OPENAI, _:
            return _OPENAI
        case Provider.BEDROCK, region:
            return f"https://bedrock-runtime.{region}.amazonaws.com"
        case Provider.VERTEX, "global":
            return "https://aiplatform.googleapis.com"
        case Provider.VERTEX, "us" | "eu" as region:
            return f"https://aiplatform.{region}.rep.googleapis.com"
        case Provider.VERTEX, region:
            return f"https://{region}-aiplatform.googleapis.com"
    return ModelSettings.base_url


def _api_root(address: str, provider: Provider) -> str:
    """Anthropic's SDK adds `/v1/messages`, and OpenAI's only `/chat/completions`."""
    if provider is Provider.OPENAI:
        return address if urlsplit(address).path else f"{address}/v1"
    return address.removesuffix("/v1/messages").removesuffix("/v1")
