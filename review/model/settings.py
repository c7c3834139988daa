"""How the model is reached and how much it may cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    api_key: str | None = field(default=None, repr=False)
    base_url: str = "https://api.anthropic.com"
    model: str = "claude-sonnet-5-6"
    effort: str = "medium"
    rolls: int = 1
    daily_budget: float = 2.0
    """Dollars."""
    daily_tokens: int = 2_000_000
    """The cap for a model with no known price."""
    prices: Mapping[str, Price] = field(default_factory=dict)
    context_tokens: int = 200_000
    max_output_tokens: int = 16_000
    timeout: float = 300.0
    """Seconds for one request: enough for the longest reply, since one that is cut off is still paid for."""

    @property
    def is_on_this_machine(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return host == "localhost" or ip_address(host).is_loopback
        except ValueError:
            return False
