"""An entry point as start-up code leaves it: the steps that a request to it runs, in order."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from crossguard.review.libraries.rows import SourceKind
from crossguard.review.values.reads import Read
from crossguard.review.values.things import (
    HOLE,
    UNDEFINED,
    Closure,
    Opaque,
    Site,
    Value,
    Wrapper,
)

_GUARD_NAME = re.compile(
    r"(?i)auth|guard|secur|protect|login|logged|signed|permi|role|scope|admin|access|acl|polic|licen|jwt|verif"
)
ANY = "ANY"
REDIRECTS = "redirects"
"""In the metadata of a route whose result names the `url` to go to."""
CONFIG = "config"
"""In the metadata of a route, what it was registered with for its hooks to read."""
SERVES_FILES = "serves files"
"""In the metadata of a hook, if the application serves a folder."""
UNREACHED = "function"
"""The kind of what is no entry point, and is run only because no route runs it."""


class Decoration(NamedTuple):
    """In a route's metadata, a member that its server has added to what handlers are given."""

    name: str


class Constraint(NamedTuple):
    """In a route's metadata, a parameter that the router holds against a pattern."""

    parameter: str


class Role(StrEnum):
    CONTEXT = "context"
    """Makes the object that middleware and handler share."""
    MIDDLEWARE = "middleware"
    PARAMETER = "parameter"
    """`app.param("id", f)`."""
    SCHEMA = "schema"
    HANDLER = "handler"


@dataclass(frozen=True)
class Argument:
    """A parameter whose decorator says what it is given."""

    site: Site
    decorator: str
    """A type of the catalogue, a `SourceKind`, or empty for the project's own decorator."""
    values: tuple[Value, ...]
    declared: Value
    """The class that is its type, if a pipe validates against it."""
    is_stripped: bool = False
    """The members that this class does not declare are taken away."""


@dataclass(frozen=True, eq=False)
class Step:
    role: Role
    value: Value
    site: Site
    """Where it is applied."""
    handlers: str
    this: Value = UNDEFINED
    source: SourceKind | None = None
    """What a schema describes."""
    name: str = ""
    arguments: tuple[Argument, ...] | None = None
    mount: str = ""
    """The prefix that Express takes off the path for it."""


@dataclass(frozen=True, eq=False)
class Route:
    kind: str
    method: str
    pattern: str
    """The path as far as it is known, with a `HOLE` for each part that is not."""
    site: Site
    steps: tuple[Step, ...]
    read: Read
    unseen: tuple[str, ...] = ()
    """Why more may run before it than its steps."""
    group: str = ""
    """Equal for the routes of one router or controller."""
    metadata: dict[object, Value] = field(default_factory=dict)
    headers: tuple[Value, ...] = ()
    """Set on its response by a decorator."""
    channel: str = ""
    """The queue or event whose messages it is given."""
    is_schema_unseen: bool = False
    """Its input is validated elsewhere, as that of a GraphQL resolver is."""
    mounts: tuple[Site, ...] = ()
    """From the application down to its router."""

    @property
    def path(self) -> str | None:
        return None if HOLE in self.pattern or not self.pattern else self.pattern


def has_code(value: Value) -> bool:
    """Whether calling it runs a function of the workspace."""
    return any(
        type(atom.thing) is Closure or (type(atom.thing) is Opaque and type(atom.thing.state) is Wrapper)
        for atom in value
    )


def is_guard_name(name: str) -> bool:
    """For a step that cannot be read. It can raise a doubt, and never settles one."""
    return " " not in name.partition("(")[0] and _GUARD_NAME.search(name) is not None
