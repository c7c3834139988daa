"""A repository's own library. Nothing in it is trusted, so each declaration is checked alone."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from crossguard.review.libraries.catalogue import OWN_FILE, Catalogue, built_in
from crossguard.review.libraries.patterns import bounded
from crossguard.review.libraries.rows import LibraryFile, Row

_MOST = {"files": 16, "auto-imports": 16, "extends": 32}
_MOST_OF_OTHERS = 500
_MOST_NAMES = 16
_PLACE = re.compile(r"(\*|-?[0-9]{1,2})(\.[\w$]+)*")
_NEED_HANDLERS = ("entry", "app", "router", "route")
_ACTIONS = (*_NEED_HANDLERS, "use", "wrap", "sql", "equal", "policy")
"""The other adapters rely on the rows of the package that they were written for."""
_MADE_BY_ADAPTERS = frozenset({"Answer", "Authenticator", "Validation", "ValidationChain"})
_LONGEST_MESSAGE = 200


def read_library(table: object) -> tuple[LibraryFile, list[str]]:
    """The declarations that stand, and a sentence for each wrong one."""
    if not isinstance(table, dict):
        return LibraryFile(), ["'library' must be a table."]
    pieces: dict[str, LibraryFile] = {}
    faults: dict[str, str] = {}
    for section, content in table.items():
        declarations, most = _declarations(section, content), _MOST.get(section, _MOST_OF_OTHERS)
        for name, declaration in islice(declarations, most):
            try:
                pieces[name] = _checked(msgspec.convert({section: declaration}, LibraryFile))
            except (msgspec.ValidationError, ValueError) as error:
                faults[name] = str(error).partition(" - at `$")[0]
        if next(declarations, None):
            faults[f"{section}, after its first {most} entries,"] = "there are too many"
    # A declaration that names a wrong one falls with it.
    while dangling := _dangling(pieces):
        faults |= dangling
        pieces = {name: piece for name, piece in pieces.items() if name not in dangling}
    problems = [f"library.{_printable(name)} is ignored: {_printable(why)}." for name, why in faults.items()]
    return _merged(pieces.values()), problems


def quieting(library: LibraryFile) -> list[str]:
    """The declarations that can take a finding away, each with what it is."""
    known = built_in()
    found = [f"{name} (override)" for name in library.handlers if name in known.handlers]
    found += [f"{name} (override)" for name in library.extends if name in known.types]
    found += [f"{row.pattern} (middleware)" for row in library.files if row.is_middleware]
    found += [f"{row.package} (auto-import)" for row in library.auto_imports]
    replaced = set(known.types)
    for names, type_ in library.packages.items():
        for name in names.split():
            if known.package(name) or type_ in known.types or type_ in library.extends:
                found.append(f"{name} (as {type_})")
            if name.startswith(OWN_FILE):
                replaced.add(type_)
    for type_, rows in library.types.items():
        for paths, row in rows.items():
            if effect := _effect(row) or ("override" if type_ in replaced else ""):
                found += [f"{type_}.{path} ({effect})" for path in paths.split()]
    return list(map(_printable, found))


def _effect(row: Row) -> str:
    if row.guard or row.identity or "Guard" in (row.gives, row.returns) or row.does in ("equal", "policy"):
        return "guard"
    is_dropped = row.passes == "nothing" or (row.returns and not row.passes and not row.does)
    return "sanitiser" if row.makes or row.proves or (is_dropped and not (row.sink or row.source)) else ""


def _declarations(section: str, content: object) -> Iterator[tuple[str, object]]:
    """Each with its name, as the whole content of its section."""
    if isinstance(content, list):
        yield from ((f"{section}[{number}]", [entry]) for number, entry in enumerate(content, 1))
    elif isinstance(content, dict):
        for key, value in content.items():
            if section == "types" and isinstance(value, dict):
                yield f"types.{key}", {key: {}}
                yield from ((f"types.{key}.{path}", {key: {path: row}}) for path, row in value.items())
            else:
                yield f"{section}.{key}", {key: value}
    else:
        yield section, content


def _checked(piece: LibraryFile) -> LibraryFile:
    """With its texts made safe to search for."""
    for name in (name for names in (*piece.packages, *piece.servers) for name in names.split()):
        if name.startswith((".", "/")) and (not name.startswith(OWN_FILE) or ".." in name.split("/")):
            raise ValueError("a file is named from the workspace's root, as in ./src/db.ts")
    lists = [*piece.extends.values(), *(row.folders for row in piece.auto_imports)]
    if any(len(names) > _MOST_NAMES for names in lists):
        raise ValueError(f"it lists more than {_MOST_NAMES} names")
    for rows in piece.types.values():
        for row in rows.values():
            _check_row(row)
    return replace(
        piece,
        files=tuple(
            replace(row, pattern=bounded(row.pattern), directive=re.escape(row.directive))
            for row in piece.files
        ),
        auto_imports=tuple(
            replace(row, folders=tuple(map(re.escape, row.folders))) for row in piece.auto_imports
        ),
    )


def _check_row(row: Row) -> None:
    if row.does and row.does not in _ACTIONS:
        raise ValueError(f"'does' must be one of {', '.join(_ACTIONS)}")
    if row.does in _NEED_HANDLERS and not row.handlers:
        raise ValueError("it needs 'handlers', to say how a handler is called")
    if reserved := _MADE_BY_ADAPTERS.intersection((row.gives, row.returns, row.part, *row.calls)):
        raise ValueError(f"the type {min(reserved)} is for the built-in libraries")
    if not row.at and (row.sink or row.passes or not row.source):
        raise ValueError("'at' is empty")
    if row.source and row.at and not row.at[0].isdecimal():
        raise ValueError("a source's 'at' is the number of the argument that names the value")
    status = "" if re.fullmatch("[0-9]{3}", row.status) else row.status
    places = [*row.at, *row.where, *row.data, *row.schemas, *row.optional]
    places += filter(None, (row.select, row.content, row.decided_by, status))
    for place in places:
        is_receiver = place == "this" and row.passes == "text" and not (row.sink or row.does or row.query)
        if not is_receiver and not all(map(_PLACE.fullmatch, place.split("|"))):
            raise ValueError(f"'{place}' is not a place such as 0, 1.where or *")


def _dangling(pieces: dict[str, LibraryFile]) -> dict[str, str]:
    catalogue = Catalogue((*built_in().libraries, *pieces.values()))
    return {name: why for name, piece in pieces.items() if (why := next(catalogue.problems(piece), None))}


def _merged(pieces: Iterable[LibraryFile]) -> LibraryFile:
    fields: dict[str, Any] = msgspec.structs.asdict(LibraryFile())
    for piece in pieces:
        for name, content in msgspec.structs.asdict(piece).items():
            if name == "types":
                content = {type_: fields[name].get(type_, {}) | rows for type_, rows in content.items()}
            fields[name] = fields[name] | content if isinstance(content, dict) else fields[name] + content
    return LibraryFile(**fields)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else "\ufffd" for char in text[:_LONGEST_MESSAGE])
