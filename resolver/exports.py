"""Names to definitions, through any chain of re-exports."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from crossguard.resolver.facts import Declared, FileFacts, Forwarded
from crossguard.resolver.files import Files
from crossguard.resolver.imports import Definition, Departure, ImportStatus, Lookup, Resolution
from crossguard.resolver.library import Library
from crossguard.resolver.limits import BARREL_DEPTH
from crossguard.resolver.memo import remembered
from crossguard.resolver.paths import DECLARATION_SUFFIXES, SCRIPT_SUFFIXES
from crossguard.resolver.source import Unreadable
from crossguard.resolver.specifiers import Specifiers

_TOO_DEEP = Resolution(
    ImportStatus.UNRESOLVED,
    reason=f"it is re-exported through more than {BARREL_DEPTH} files",
    remedy="Import it from nearer its definition.",
)


@dataclass(frozen=True)
class _Offer:
    """What a module offers to one that re-exports it with a star."""

    names: Collection[str]
    departures: tuple[Departure, ...]
    """The stars behind it that cannot be followed."""


@dataclass
class _Hunt:
    seen: set[tuple[str, str]] = field(default_factory=set)
    values: list[Definition] = field(default_factory=list)
    types: list[Definition] = field(default_factory=list)
    departures: list[Departure] = field(default_factory=list)


class Exports:
    """Takes real paths."""

    def __init__(self, files: Files, library: Library, specifiers: Specifiers) -> None:
        self.memo = files.memo
        self._files = files
        self._library = library
        self._specifiers = specifiers

    @remembered
    def links(self, path: str) -> Sequence[Resolution]:
        """Where each import of a file leads, by position."""
        facts = self._library.facts(path)
        if isinstance(facts, Unreadable) or not facts.imports:
            return ()
        return self._specifiers.resolve_all(path, [(one.specifier, one.is_require) for one in facts.imports])

    @remembered
    def lookup(self, path: str, name: str) -> Lookup:
        hunt = _Hunt()
        self._search(hunt, path, name, ())
        if definitions := hunt.values + hunt.types:
            return Lookup(tuple(definitions))
        if name != "default":
            hunt.departures += [
                Departure(d.path, d.specifier, name, d.resolution) for d in self._open_stars(hunt)
            ]
        return Lookup(departures=tuple(dict.fromkeys(hunt.departures)))

    def names(self, path: str) -> Collection[str]:
        return self._offer(path).names

    def _search(self, hunt: _Hunt, path: str, name: str, barrels: tuple[str, ...]) -> None:
        if (path, name) in hunt.seen:
            return
        hunt.seen.add((path, name))
        facts = self._library.facts(path)
        if isinstance(facts, Unreadable):
            hunt.departures.append(Departure(path, path, name, _unreadable(facts)))
            return
        found_before = len(hunt.values), len(hunt.types), len(hunt.departures)
        export = facts.exports.get(name)
        if isinstance(export, Declared):
            definition = Definition(path, export.line, export.offset, barrels)
            (hunt.types if export.is_type else hunt.values).append(definition)
        elif export:
            self._follow(hunt, path, facts, export, barrels)
        elif name == "default" and facts.is_commonjs:
            hunt.values.append(Definition(path, 1, None, barrels))
        # A type does not hide a value of the same name behind a star.
        is_open = export is None or (
            len(hunt.values) == found_before[0] and len(hunt.types) > found_before[1]
        )
        if is_open and facts.stars and name != "default":
            for position in self._suppliers(path).get(name, ()):
                self._follow(hunt, path, facts, Forwarded(position, name), barrels)
        if export is None and found_before == (len(hunt.values), len(hunt.types), len(hunt.departures)):
            self._search_further(hunt, path, facts, name, barrels)

    def _follow(
        self, hunt: _Hunt, path: str, facts: FileFacts, export: Forwarded, barrels: tuple[str, ...]
    ) -> None:
        resolution = self.links(path)[export.position] if len(barrels) < BARREL_DEPTH else _TOO_DEEP
        if (target := source_path(resolution)) is None:
            hunt.departures.append(
                Departure(path, facts.imports[export.position].specifier, export.name, resolution)
            )
        elif export.name is None:
            hunt.values.append(Definition(target, 1, None, (*barrels, path)))
        else:
            self._search(hunt, target, export.name, (*barrels, path))

    def _search_further(
        self, hunt: _Hunt, path: str, facts: FileFacts, name: str, barrels: tuple[str, ...]
    ) -> None:
        if facts.damaged_line is not None:
            hunt.departures.append(Departure(path, path, name, _damaged(path, facts.damaged_line)))
        elif path.endswith(SCRIPT_SUFFIXES):
            # The types of a script stand in the declaration file beside it.
            declarations = self._files.find(path.rpartition(".")[0], DECLARATION_SUFFIXES)
            if declarations:
                self._search(hunt, declarations, name, barrels)

    def _open_stars(self, hunt: _Hunt) -> Iterator[Departure]:
        """The stars that cannot be followed, in each module where the name had no export of its own."""
        for path, name in sorted(hunt.seen):
            facts = self._library.facts(path)
            if (
                isinstance(facts, FileFacts)
                and facts.stars
                and name not in facts.exports
                and name != "default"
            ):
                yield from self._offer(path).departures

    @remembered
    def _suppliers(self, path: str) -> Mapping[str, Sequence[int]]:
        """For each name, the stars of a module that supply it."""
        stars = [(position, source_path(resolution)) for position, resolution in self._stars(path)]
        self._load_stars([path])
        suppliers: dict[str, tuple[int, ...]] = {}
        for position, target in stars:
            names = self._offer(target).names if target else ()
            shared = {name: (*suppliers[name], position) for name in suppliers.keys() & names}
            suppliers.update(dict.fromkeys(names, (position,)))
            suppliers.update(shared)
        return suppliers

    @remembered
    def _offer(self, path: str) -> _Offer:
        own = self._library.facts(path)
        if isinstance(own, FileFacts) and not own.stars and own.damaged_line is None:
            return _Offer(own.exports, ())
        names: set[str] = set()
        departures: list[Departure] = []
        for depth, module in self._load_stars([path]):
            facts = self._library.facts(module)
            if isinstance(facts, Unreadable):
                departures.append(Departure(module, module, None, _unreadable(facts)))
                continue
            names.update(facts.exports)
            if facts.damaged_line is not None:
                departures.append(Departure(module, module, None, _damaged(module, facts.damaged_line)))
            for position, resolution in self._stars(module):
                if depth == BARREL_DEPTH or resolution.status is not ImportStatus.SOURCE:
                    outcome = _TOO_DEEP if depth == BARREL_DEPTH else resolution
                    departures.append(Departure(module, facts.imports[position].specifier, None, outcome))
        if isinstance(own, FileFacts) and "default" not in own.exports:
            names.discard("default")
        return _Offer(names, tuple(departures))

    def _load_stars(self, level: list[str]) -> list[tuple[int, str]]:
        """The modules within reach by stars, with their depth. A whole level is parsed side by side."""
        depths = dict.fromkeys(level, 0)
        for depth in range(1, BARREL_DEPTH + 1):
            targets = (source_path(resolution) for module in level for _, resolution in self._stars(module))
            level = [target for target in dict.fromkeys(targets) if target and target not in depths]
            if not level:
                break
            self._library.load(level)
            depths.update(dict.fromkeys(level, depth))
        return [(depth, module) for module, depth in depths.items()]

    def _stars(self, path: str) -> list[tuple[int, Resolution]]:
        facts = self._library.facts(path)
        if isinstance(facts, Unreadable) or not facts.stars:
            return []
        links = self.links(path)
        return [(position, links[position]) for position in facts.stars]


def source_path(resolution: Resolution) -> str | None:
    return resolution.path if resolution.status is ImportStatus.SOURCE else None


def _unreadable(file: Unreadable) -> Resolution:
    return Resolution(ImportStatus.UNRESOLVED, file.path, f"{file.path} was not read: {file.detail}")


def _damaged(path: str, line: int) -> Resolution:
    reason = f"a syntax error hides line {line} of {path}"
    return Resolution(ImportStatus.UNRESOLVED, path, reason, "Mend the syntax error.")
