"""Where an import leads: the answers that the workspace hands out."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct


class ImportStatus(StrEnum):
    SOURCE = "source"
    EXTERNAL = "external"
    ASSET = "asset"
    UNRESOLVED = "unresolved"


class Resolution(Struct, frozen=True):
    """What a specifier names. An unresolved one says why, what was tried and what would mend it."""

    status: ImportStatus
    path: str | None = None
    reason: str | None = None
    remedy: str | None = None
    tried: tuple[str, ...] = ()
    config: str | None = None
    """The tsconfig or package.json that had the say."""


class Definition(Struct, frozen=True):
    """The code behind an exported name, once every re-export is followed."""

    path: str
    line: int
    offset: int | None
    """Where the declared identifier starts, or the exported expression or property if none is declared.

    None if the name stands for the whole module at `path`: `export * as ns`.
    """
    barrels: tuple[str, ...] = ()
    """The files passed through on the way, in order."""


class Departure(Struct, frozen=True):
    """A re-export that leaves the workspace's source: into a package or an asset, or to nowhere."""

    path: str
    specifier: str
    name: str | None
    resolution: Resolution


class Lookup(Struct, frozen=True):
    """What a module exports under one name. With neither definitions nor departures, the name is absent."""

    definitions: tuple[Definition, ...] = ()
    """Several if two stars supply the name. The first is the one that the compiler binds."""
    departures: tuple[Departure, ...] = ()
    """Where the name comes from, or behind a star may come from, if no definition was found."""


class Import(Struct, frozen=True):
    """One import, re-export, `require` or literal `import()`."""

    specifier: str
    line: int
    start: int
    end: int
    """`start` and `end` are the offsets of the specifier with its quotes."""
    is_type_only: bool
    resolution: Resolution
    names: Mapping[str, Lookup]
    """By the name that the other module exports, `default` included."""
