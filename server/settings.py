"""The settings: what each may hold, who may set it, and which source wins."""

import operator
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from crossguard.review.model.settings import ModelSettings, Price, Provider
from crossguard.review.scope.scope import DEFAULT_BUDGET
from crossguard.server import endpoints, home
from crossguard.server.toml_file import closest_name, parse_table, quoted, read_source


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: ModelSettings = field(default_factory=ModelSettings)
    scope_budget: int = DEFAULT_BUDGET
    """Bytes."""
    review_on_save: bool = True
    review_interval: float = 120.0
    """The least number of seconds between two automatic reviews of one file."""
    debounce: float = 1.0
    """Seconds between a save and its automatic review."""
    concurrency: int = 2
    cache_megabytes: int = 256
    doubt: str | None = field(default=None, compare=False)
    """A sentence, if a mistake in the settings has turned model reviews off."""
    in_editor: frozenset[str] = field(default=frozenset(), compare=False)
    """The settings that a user would change in the editor, and not in the file."""

    @property
    def has_model(self) -> bool:
        return self.doubt is None and self.model.has_credentials


def load_settings(
    machine: object = None, editor: object = None, editor_names: Mapping[str, str] = {}
) -> tuple[Settings, tuple[str, ...]]:
    """The user's file, then the environment, then `machine`: flags, or an editor's own settings.

    `editor` is what a workspace could have influenced, so it can only make Crossguard do less.
    `editor_names` has what the editor calls each setting that it offers.
    Each problem names one wrong setting, and never its value. The others stand.
    """
    file = home.settings_file()
    table = parse_table(read_source(file, str(file)))
    reading = _Reading(list(table.problems))
    reading.take(str(file), table.values)
    reading.take_machine(machine)
    reading.take_from_workspace(editor)
    doubt = _doubt(reading) if table.is_read else "Model reviews are off until settings.toml is mended."
    if doubt:
        reading.values.pop("api_key", None)
    origins = {name: reading.origins.get(name) for name in _RULES.keys() & _MODEL_NAMES}
    labels = {name: _label(name, origin, editor_names.get(name)) for name, origin in origins.items()}
    in_editor = frozenset(name for name in origins if name in editor_names and origins[name] != str(file))
    settings = replace(_build(reading.values | {"labels": labels}), doubt=doubt, in_editor=in_editor)
    return settings, (*reading.problems, *filter(None, [doubt]))


@dataclass(frozen=True)
class _Rule:
    kind: object
    expectation: str
    workspace_may_change: Callable[[Any, Any], bool] | None = None
    """Takes the workspace's value and the user's."""


def _whole(least: int, most: int, workspace_may_change: Callable[[int, int], bool] | None = None) -> _Rule:
    expectation = f"a whole number from {least:,} to {most:,}"
    return _Rule(Annotated[int, Meta(ge=least, le=most)], expectation, workspace_may_change)


def _number(
    unit: str, least: int, most: int, workspace_may_change: Callable[[float, float], bool] | None = None
) -> _Rule:
    expectation = f"a number of {unit} from {least:,} to {most:,}"
    return _Rule(Annotated[float, Meta(ge=least, le=most)], expectation, workspace_may_change)


class _PriceEntry(msgspec.Struct, forbid_unknown_fields=True):
    input: Annotated[float, Meta(ge=0, le=1_000_000)]
    output: Annotated[float, Meta(ge=0, le=1_000_000)]


# An HTTP library quotes an illegal header in its error, so a key that is not one word never gets that far.
_WORD = Annotated[str, Meta(pattern=r"\A[!-~]+\Z")]
_HEADER = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9-]+\Z")]
_HEADER_VALUE = Annotated[str, Meta(pattern=r"\A[!-~]([ -~]*[!-~])?\Z")]
_RULES = {
    "provider": _Rule(Provider, "anthropic, bedrock, vertex, foundry, openai or editor"),
    "api_key": _Rule(_WORD, "text without spaces or accents"),
    "base_url": _Rule(_WORD, endpoints.ENDPOINT_FORM),
    "model": _Rule(_WORD, "a model's name"),
    "region": _Rule(Annotated[str, Meta(pattern=r"\A[a-z0-9-]+\Z")], "a region's name, such as us-east-1"),
    "cloud_project": _Rule(Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9.:-]*\Z")], "a project's id"),
    "effort": _Rule(
        Literal["low", "medium", "high", "xhigh", "max", "none"], "low, medium, high, xhigh, max or none"
    ),
    "headers": _Rule(dict[_HEADER, _HEADER_VALUE], "a table of HTTP headers, with text for each value"),
    "rolls": _whole(1, 16, operator.le),
    "daily_budget": _number("dollars", 0, 100_000),
    "daily_tokens": _whole(0, 100_000_000_000),
    "prices": _Rule(dict[str, _PriceEntry], "a table of models, each with an input and an output price"),
    "context_tokens": _whole(1_000, 100_000_000),
    "max_output_tokens": _whole(16, 1_000_000),
    "timeout": _Rule(Annotated[float, Meta(gt=0, le=86_400)], "a number of seconds above 0, up to 86,400"),
    "scope_budget": _whole(0, 10_000_000, operator.le),
    "review_on_save": _Rule(bool, "true or false", operator.le),
    "review_interval": _number("seconds", 0, 86_400, operator.ge),
    "debounce": _number("seconds", 0, 600, lambda _theirs, _ours: True),
    "concurrency": _whole(1, 32, operator.le),
    "cache_megabytes": _whole(1, 1_000_000),
}
_MACHINE = "Editor settings or flags"
_VARIABLE = re.compile(r"[A-Z_]+")
# If one of these fell back on its default, code could go to another endpoint or more could be spent.
_SAFEGUARDS = {
    "provider": re.compile("provider", re.IGNORECASE),
    "base_url": re.compile("url|endpoint", re.IGNORECASE),
    "daily_budget": re.compile("^budget|daily.?budget", re.IGNORECASE),
    "daily_tokens": re.compile("daily.?token", re.IGNORECASE),
}
_MODEL_NAMES = frozenset(entry.name for entry in fields(ModelSettings))


@dataclass
class _Reading:
    problems: list[str]
    values: dict[str, Any] = field(default_factory=dict, repr=False)
    in_doubt: set[str] = field(default_factory=set)
    origins: dict[str, str] = field(default_factory=dict)

    @property
    def provider(self) -> Provider:
        return Provider(self.values.get("provider", Provider.ANTHROPIC))

    def take(self, origin: str, given: object) -> None:
        self._merge(origin, *self._check(origin, given))

    def take_machine(self, given: object) -> None:
        """The environment lies beneath them, yet they decide which of its variables count."""
        accepted, rejected = self._check(_MACHINE, given)
        provider = accepted.get("provider", self.provider)
        for name in endpoints.OF_ONE_PROVIDER if provider is not self.provider else ():
            self.values.pop(name, None)
            self.origins.pop(name, None)
        for variable, name in endpoints.variables(provider, self.values | accepted).items():
            self.take(variable, {name: os.environ.get(variable)})
        self._merge(_MACHINE, accepted, rejected)

    def _merge(self, origin: str, accepted: Mapping[str, Any], rejected: Collection[str]) -> None:
        self.values.update(accepted)
        self.origins.update(dict.fromkeys(accepted, origin))
        self.in_doubt = (self.in_doubt | _safeguards_meant(rejected)) - accepted.keys()

    def take_from_workspace(self, given: object) -> None:
        own = _build(self.values)
        accepted, _ = self._check("Workspace settings", given)
        for name, value in accepted.items():
            current = getattr(own.model if name in _MODEL_NAMES else own, name)
            may_change = _RULES[name].workspace_may_change
            if may_change and may_change(value, current):
                self.values[name] = value
            elif value != current:
                reason = "would spend more" if may_change else "is not for a workspace to set"
                remedy = f"Set it in {home.settings_file()}."
                self.problems.append(f"Workspace settings: '{name}' is ignored, as it {reason}. {remedy}")

    def _check(self, origin: str, given: object) -> tuple[dict[str, Any], list[str]]:
        accepted: dict[str, Any] = {}
        rejected: list[str] = []
        if not isinstance(given, Mapping):
            # Lua sends an empty table as a list.
            if given:
                self.problems.append(f"{origin}: expected names with values.")
            return accepted, rejected
        for name, value in given.items():
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            try:
                accepted[name] = _convert(name, value)
            except (KeyError, ValueError, msgspec.ValidationError):
                rejected.extend([str(name), *(map(str, value) if isinstance(value, Mapping) else ())])
                self.problems.append(f"{origin}: {_complaint(name, value)}")
        return accepted, rejected


def _doubt(reading: _Reading) -> str | None:
    def listed(names: Collection[str]) -> str:
        return " and ".join(f"'{name}'" for name in sorted(names))

    if reading.in_doubt and reading.values.keys() & {"api_key", "provider"}:
        return f"Model reviews are off until it is clear which {listed(reading.in_doubt)} you mean."
    if missing := endpoints.missing(reading.provider, reading.values):
        if reading.provider is Provider.EDITOR:
            return "Model reviews are off until you run Crossguard: Choose a Model in VS Code."
        return f"Model reviews are off until you set {listed(missing)}, which {reading.provider} needs."
    return None


def _convert(name: str, value: object) -> object:
    if isinstance(value, str):
        value = value.strip().lower() if name in ("effort", "provider") else value.strip()
    # Not strict, so that a number or a truth value may stand in quotes.
    converted = msgspec.convert(value, _RULES[name].kind, strict=False)
    if name == "headers" and converted.keys() & _RULES.keys():
        raise ValueError  # A setting that stands under the heading by mistake.
    if name == "prices":
        return {model: Price(price.input, price.output) for model, price in converted.items()}
    return endpoints.checked_address(converted) if name == "base_url" else converted


def _complaint(name: object, value: object) -> str:
    if isinstance(value, Mapping) and name not in ("prices", "headers"):
        return f"{quoted(name)} is a section. Settings stand at the top of the file, under no heading."
    if name in _RULES:
        return f"'{name}' must be {_RULES[str(name)].expectation}."
    meant = closest_name(str(name), _RULES)
    return f"{quoted(name)} is not a setting." + (f" Did you mean '{meant}'?" if meant else "")


def _label(name: str, origin: str | None, in_editor: str | None) -> str:
    """Where a new value would take effect."""
    if origin == _MACHINE:
        return in_editor or f"the editor's own {name} setting"
    if origin and _VARIABLE.fullmatch(origin):
        return f"{in_editor}, which overrides {origin}" if in_editor else origin
    return in_editor if in_editor and origin is None else f"{name} in {home.settings_file()}"


def _safeguards_meant(names: Collection[str]) -> set[str]:
    spellings = [*names, *filter(None, (closest_name(name, _RULES) for name in names))]
    return {safeguard for safeguard, spelling in _SAFEGUARDS.items() if any(map(spelling.search, spellings))}


def _build(values: Mapping[str, Any]) -> Settings:
    values = {**values, "base_url": endpoints.address(values.get("provider", Provider.ANTHROPIC), values)}
    model = ModelSettings(**{name: value for name, value in values.items() if name in _MODEL_NAMES})
    return Settings(
        model=model, **{name: value for name, value in values.items() if name not in _MODEL_NAMES}
    )
