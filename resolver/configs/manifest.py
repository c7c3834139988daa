"""One package.json, and the entry points that it names."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crossguard.resolver.configs.documents import table_in, text_in, texts_in
from crossguard.resolver.limits import CONFIG_DEPTH
from crossguard.resolver.paths import child

_DEPENDENCY_FIELDS = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")
_ENTRY_FIELDS = ("typings", "types", "main", "module", "source", "browser")


@dataclass(frozen=True, eq=False)
class Manifest:
    folder: str
    content: Mapping[str, Any]

    @property
    def path(self) -> str:
        return child(self.folder, "package.json")

    @cached_property
    def name(self) -> str | None:
        return text_in(self.content.get("name"))

    @cached_property
    def dependencies(self) -> Mapping[str, str]:
        """The version asked for, by name."""
        tables = [table_in(self.content.get(field)) for field in _DEPENDENCY_FIELDS]
        return {name: text_in(version) or "" for table in tables for name, version in table.items()}

    @property
    def is_module(self) -> bool:
        return self.content.get("type") == "module"

    @property
    def has_exports(self) -> bool:
        return self.content.get("exports") is not None

    @property
    def workspace_globs(self) -> tuple[str, ...]:
        listed = self.content.get("workspaces")
        return texts_in(listed.get("packages") if isinstance(listed, dict) else listed)

    def entries(self) -> list[str]:
        """Where the package starts when `exports` has no say, relative to its folder."""
        return [entry for field in _ENTRY_FIELDS if (entry := text_in(self.content.get(field)))]

    @cached_property
    def started(self) -> list[str]:
        """The words of `main` and of the `start` script, some of which name the files that it runs."""
        script = text_in(table_in(self.content.get("scripts")).get("start")) or ""
        return [word.strip("\"'") for word in (text_in(self.content.get("main")) or "", *script.split())]

    def redirected(self, subpath: str) -> list[str]:
        """What `typesVersions` puts in place of a subpath. A current compiler fits any open range."""
        versions = table_in(self.content.get("typesVersions"))
        table = next((table_in(table) for range_, table in versions.items() if "<" not in range_), {})
        match = best_match(table, subpath.removeprefix("./"))
        return [target.replace("*", match[1], 1) for target in texts_in(table[match[0]])] if match else []

    def exported(self, subpath: str, conditions: Collection[str] | None) -> list[str]:
        """The targets of `exports` for `.` or `./name`, best first. With no conditions given, all apply."""
        exports = self.content.get("exports")
        is_by_subpath = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        targets = _targets(table_in(exports) if is_by_subpath else {".": exports}, subpath, conditions)
        return [target for target in targets if target.startswith("./") and ".." not in target.split("/")]

    def imported(self, specifier: str, conditions: Collection[str] | None) -> list[str]:
        """The targets of `imports` for `#name`, best first."""
        return _targets(table_in(self.content.get("imports")), specifier, conditions)


def best_match(keys: Collection[str], text: str) -> tuple[str, str] | None:
    """The exact key, else the pattern with the longest prefix; and what its star stands for."""
    if text in keys and "*" not in text:
        return text, ""
    best: tuple[str, str] | None = None
    longest = -1, -1
    for key in keys:
        prefix, star, suffix = key.partition("*")
        fits = star and text.startswith(prefix) and text.endswith(suffix) and len(text) >= len(key) - 1
        if fits and (len(prefix), len(key)) > longest:
            best, longest = (key, text[len(prefix) : len(text) - len(suffix)]), (len(prefix), len(key))
    return best


def _targets(table: Mapping[str, Any], key: str, conditions: Collection[str] | None) -> list[str]:
    if (match := best_match(table, key)) is None:
        # Before patterns, a key that ends with a slash mapped a whole folder.
        folder = max((name for name in table if name.endswith("/") and key.startswith(name)), default=None)
        leaves = _leaves(table[folder], conditions, 0) if folder else ()
        return [leaf + key.removeprefix(folder or "") for leaf in _until_blocked(leaves)]
    return [leaf.replace("*", match[1]) for leaf in _until_blocked(_leaves(table[match[0]], conditions, 0))]


def _until_blocked(leaves: Iterable[str | None]) -> Iterator[str]:
    for leaf in leaves:
        if leaf is None:
            return
        yield leaf


def _leaves(target: object, conditions: Collection[str] | None, depth: int) -> Iterator[str | None]:
    if depth > CONFIG_DEPTH:
        return
    if isinstance(target, list):
        for option in target:
            yield from _leaves(option, conditions, depth + 1)
    elif isinstance(target, dict):
        for condition, option in target.items():
            if conditions is None or condition in conditions:
                yield from _leaves(option, conditions, depth + 1)
    else:
        yield text_in(target)
