"""How the model is reached and how much it may cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from ipaddress import ip_address
from urllib.parse import urlsplit

_WITHOUT_EFFORT = re.compile(r"claude-(?:3.*|(?:haiku|sonnet)-4(?:-[05])?|opus-4(?:-[01])?)")


class Provider(StrEnum):
    ANTHROPIC = "anthropic"
    BEDROCK = "bedrock"
    VERTEX = "vertex"
    FOUNDRY = "foundry"
    OPENAI = "openai"
    EDITOR = "editor"


_SIGN_INS = {
    Provider.BEDROCK: "Sign in to AWS with a role that may invoke the model",
    Provider.VERTEX: "Run `gcloud auth application-default login` as a user who may use Vertex AI",
}


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float
    above: "tuple[int, Price] | None" = None
    """A prompt of more tokens than this puts the whole request at the other price."""


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    provider: Provider = Provider.ANTHROPIC
    api_key: str | None = field(default=None, repr=False)
    base_url: str = "https://api.anthropic.com"
    """Where the code goes, and so what consent is given for. For the editor's model, `editor://VENDOR`."""
    model: str = "claude-sonnet-5-6"
    region: str = ""
    cloud_project: str = ""
    effort: str = "medium"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    rolls: int = 1
    daily_budget: float = 2.0
    """Dollars."""
    daily_tokens: int = 2_000_000
    """The cap for a model that costs nothing."""
    prices: Mapping[str, Price] = field(default_factory=dict)
    context_tokens: int = 200_000
    max_output_tokens: int = 16_000
    timeout: float = 300.0
    """Seconds for one request: enough for the longest reply, since one that is cut off is still paid for."""
    labels: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """For each setting, the words that lead a user to the place where it is in force."""

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    @property
    def has_credentials(self) -> bool:
        """A cloud and the editor have a sign-in of their own."""
        return bool(self.api_key) or self.provider in (*_SIGN_INS, Provider.EDITOR)

    @property
    def key_remedy(self) -> str:
        if self.provider in _SIGN_INS and not self.api_key:
            return f"{_SIGN_INS[self.provider]}."
        return f"Put a valid key in {self.label('api_key')}."

    @property
    def plain_model(self) -> str:
        """Without a date or what a gateway adds: `anthropic/claude-opus-4.5` is `claude-opus-4-5`."""
        name = re.sub(r"^.*?(?=claude-)", "", self.model.lower()).replace(".", "-")
        return re.sub(r"(?:[-@]\d{8}|-latest)?(?:-v\d(?::\d)?)?$", "", name)

    @property
    def sends_effort(self) -> bool:
        """Older models reject it."""
        return self.effort != "none" and not _WITHOUT_EFFORT.fullmatch(self.plain_model)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def is_on_this_machine(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return host == "localhost" or ip_address(host).is_loopback
        except ValueError:
            return False
