"""What an expression may stand for, as far as the code shows."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from crossguard.resolver.body import Node
from crossguard.resolver.parsed import ParsedFile


class Code(NamedTuple):
    """A node in its file.

    As a value it is a `Function`, `Class`, `Object`, `Array` or `Literal` itself, the `Block` of a namespace,
    or the `Call` that makes a `Map` or a `Set`.
    """

    file: ParsedFile
    node: Node


@dataclass(frozen=True, slots=True)
class Instance:
    """Something of a `Class`, or of an interface or object `Type`, or of any subtype of these."""

    of: Code
    is_exact: bool = False
    """Made by `new`, so no subclass need be considered."""


@dataclass(frozen=True, slots=True)
class Namespace:
    """All that a module exports."""

    path: str


CALLED = "()"
"""The step in an `External` path that stands for the result of a call, with or without `new`."""

HANDED = "=>"
"""The step for what a function hands to its callback: in `db.transaction(tx => ...)`, to `tx`."""

_LONGEST_PATH = 12


@dataclass(frozen=True, slots=True)
class External:
    """Something from a package, and the steps that led to it.

    `new Pool().query` from "pg" has the path `("Pool", "()", "query")`, and so has `pool.query` where `pool`
    is only known to be of type `Pool`. A default import and a namespace both have an empty path.
    The package of a global is the empty string, and `node:` is dropped from a built-in's name.
    """

    package: str
    path: tuple[str, ...] = ()

    def then(self, *steps: str) -> "External":
        """A long chain keeps its start and its end, which are what tell APIs apart."""
        path = self.path + steps
        return External(
            self.package, path if len(path) <= _LONGEST_PATH else path[:4] + path[4 - _LONGEST_PATH :]
        )


class GapKind(StrEnum):
    UNRESOLVED = "unresolved"
    NO_BODY = "no-body"
    UNPARSED = "unparsed"


@dataclass(frozen=True, slots=True)
class Gap:
    """First-party code, or what may be, that cannot be read. Its members and results are the same gap."""

    kind: GapKind
    symbol: str
    path: str
    """The file that should hold it; for an unresolved import, the importing file."""
    specifier: str | None = None
    detail: str = ""
    remedy: str = ""

    @classmethod
    def too_deep(cls, file: ParsedFile, node: Node, detail: str = "") -> "Gap":
        remedy = "It is nested too deeply to be followed. Split it up, or exclude it if it is generated."
        return cls(GapKind.UNPARSED, file.symbol(node), file.path, None, detail, remedy)


Value = Code | Instance | Namespace | External | Gap
Values = tuple[Value, ...]
