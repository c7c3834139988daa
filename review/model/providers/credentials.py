"""How a request proves who sends it: with the key, or with the user's own sign-in to a cloud."""

# mypy: allow-untyped-calls

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

import httpx2

from crossguard.review.model.faults import Halt, Halted
from crossguard.review.model.rejections import quotable
from crossguard.review.model.settings import ModelSettings, Provider

Authorize = Callable[[httpx2.Request], Mapping[str, str]]

_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


def authorizer(settings: ModelSettings) -> Authorize:
    """Raises `Halted` before anything is sent."""
    key, provider = (settings.api_key or "").strip(), settings.provider
    if not (key.isascii() and key.isprintable()):
        # The HTTP library would quote the key in its complaint.
        remedy = f"Put the key in {settings.label('api_key')} again."
        raise Halted(Halt("The API key holds characters that no key has.", remedy, "api_key"))
    if provider is Provider.BEDROCK:
        # With a key too: the SDK decodes Bedrock's stream with it.
        _require("botocore", provider)
        if not key:
            return _aws_signer(settings)
    if provider is Provider.VERTEX and not key:
        key = _google_token(settings)
    headers = (
        {"x-api-key": key} if provider is Provider.FOUNDRY else {"Authorization": f"Bearer {key or 'none'}"}
    )
    return lambda _: headers


def _aws_signer(settings: ModelSettings) -> Authorize:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
    from botocore.session import Session

    try:
        if (found := Session().get_credentials()) is None:
            raise NoCredentialsError
        signer = SigV4Auth(found.get_frozen_credentials(), "bedrock", settings.region)
    except (BotoCoreError, ClientError) as error:
        raise _not_signed_in(settings, error) from None

    def sign(request: httpx2.Request) -> Mapping[str, str]:
        signed = AWSRequest(request.method, str(request.url), data=request.read())
        signer.add_auth(signed)
        return dict(signed.headers)

    return sign


def _google_token(settings: ModelSettings) -> str:
    _require("google.auth.transport.requests", settings.provider)
    from google.auth.exceptions import GoogleAuthError
    from google.auth.transport.requests import Request

    try:
        if not (credentials := _google_credentials()).valid:
            credentials.refresh(Request())
    except GoogleAuthError as error:
        # The user may sign in again while this process runs.
        _google_credentials.cache_clear()
        raise _not_signed_in(settings, error) from None
    return str(credentials.token)


@cache
def _google_credentials() -> Any:
    import google.auth

    return google.auth.default(scopes=[_GOOGLE_SCOPE])[0]


def _require(module: str, provider: Provider) -> None:
    try:
        import_module(module)
    except ImportError:
        remedy = f"Install Crossguard with its extra: pipx install --force '.[{provider}]'."
        raise Halted(Halt(f"The provider {provider} needs the package {module}.", remedy)) from None


def _not_signed_in(settings: ModelSettings, error: Exception) -> Halted:
    message = f"There are no credentials for {settings.provider} ({quotable(str(error), settings)})."
    return Halted(Halt(message, settings.key_remedy))
