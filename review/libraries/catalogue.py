"""Loads the library files, and answers what an access path is."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files

import msgspec

from crossguard.review.libraries.rows import AutoImport, Convention, Handlers, LibraryFile, Row

UNTYPED = "Untyped"
"""Its rows go by name alone, for an object whose origin the code does not show: `context.db.query(...)`."""
ANY_OTHER = ("**",)
OWN_FILE = "./"
"""Starts the name of a file of the workspace, where that of a package could stand."""
_NOT_TYPES = frozenset({"", "this", "result", "input", "next", "-"})
_AccessPath = tuple[str, ...]


class Catalogue:
    def __init__(self, libraries: Iterable[LibraryFile]) -> None:
        """A later library's row replaces an earlier one's."""
        self.libraries = tuple(libraries)
        self.packages: dict[str, str] = {}
        self.servers: list[str] = []
        self.programs: set[str] = set()
        self.handlers: dict[str, Handlers] = {}
        self.conventions: list[Convention] = []
        self.auto_imports: list[AutoImport] = []
        self.types: dict[str, dict[_AccessPath, Row]] = {}
        self._bases: dict[str, tuple[str, ...]] = {}
        self._found: dict[tuple[str, _AccessPath], Row | None] = {}
        for library in self.libraries:
            self._add(library)

    def package(self, specifier: str) -> str:
        """Its type; empty if nothing is known of it."""
        parts = specifier.split("/")
        wider = ("/".join(parts[:length]) + "/*" for length in range(len(parts) - 1, 0, -1))
        return next((self.packages[name] for name in (specifier, *wider) if name in self.packages), "")

    def declared_in(self, path: str) -> set[str]:
        """The names of a workspace's file that have rows. An empty one stands for the default export."""
        if not (type_ := self.packages.get(OWN_FILE + path)):
            return set()
        paths = (access for name in self.lineage(type_) for access in self.types.get(name, ()))
        return {access[0] if access else "" for access in paths}

    def row(self, type_: str, path: _AccessPath) -> Row | None:
        key = type_, path
        if key not in self._found:
            self._found[key] = next(self._rows(type_, path), None)
        return self._found[key]

    def lineage(self, type_: str) -> list[str]:
        """The type, and all that it extends."""
        found = [type_]
        for name in found:
            found += [base for base in self._bases.get(name, ()) if base not in found]
        return found

    def untyped(self, path: _AccessPath) -> Row | None:
        """By the last names on the way to it."""
        ends = (path[-length:] for length in (3, 2, 1) if length <= len(path))
        return next(filter(None, (self.row(UNTYPED, end) for end in ends)), None)

    def problems(self, library: LibraryFile) -> Iterator[str]:
        """What a library names that does not exist."""
        rows = [row for table in library.types.values() for row in table.values()]
        named = [
            *library.packages.values(),
            *(base for bases in library.extends.values() for base in bases),
            *(name for row in rows for name in (row.gives, row.returns, row.part, *row.calls)),
            *(
                name
                for style in library.handlers.values()
                for name in (*style.parameters, style.context, style.receiver)
            ),
        ]
        known = self.types.keys() | self._bases.keys() | _NOT_TYPES
        yield from (f"there is no type {name}" for name in dict.fromkeys(named) if name not in known)
        styles = [row.handlers for row in rows if row.handlers] + [file.handlers for file in library.files]
        yield from (f"there are no handlers {name}" for name in styles if name not in self.handlers)
        for file in library.files:
            try:
                re.compile(file.pattern)
            except re.error as error:
                yield f"the pattern {file.pattern} is not valid: {error}"

    def _rows(self, type_: str, path: _AccessPath) -> Iterator[Row]:
        lineage = self.lineage(type_)
        spellings = [path, ("*", *path[1:]), (*path[:-1], "*")] if path and path != ANY_OTHER else [path]
        for spelling in spellings:
            for name in lineage:
                if row := self.types.get(name, {}).get(spelling):
                    yield row

    def _add(self, library: LibraryFile) -> None:
        self.packages |= {name: type_ for names, type_ in library.packages.items() for name in names.split()}
        self.servers += library.servers
        self.programs.update(library.programs)
        self.handlers |= library.handlers
        self.conventions += library.files
        self.auto_imports += library.auto_imports
        self._bases |= library.extends
        for type_, rows in library.types.items():
            self.types.setdefault(type_, {}).update(_by_path(rows))


def _by_path(rows: Mapping[str, Row]) -> dict[_AccessPath, Row]:
    return {
        () if path == "()" else tuple(path.split(".")): row
        for paths, row in rows.items()
        for path in paths.split()
    }


def with_library(library: LibraryFile | None) -> Catalogue:
    """The built-in libraries and a repository's own."""
    if library is None or library == LibraryFile():
        return built_in()
    return Catalogue((*built_in().libraries, library))


@cache
def built_in() -> Catalogue:
    folder = files("crossguard.review.libraries") / "data"
    texts = (file.read_text("utf-8") for file in sorted(folder.iterdir(), key=lambda file: file.name))
    return Catalogue(msgspec.convert(tomllib.loads(text), LibraryFile) for text in texts)
