"""Labels say which data a value holds: the caller's, the identity's, a row's or the deployment's."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from crossguard.resolver.body import ELEMENT, Node
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.flow.safety import HARMLESS, SCALAR, URL_PART
from crossguard.review.values import bounds
from crossguard.review.values.machine import Frame
from crossguard.review.values.things import Site

Key = tuple[str, ...]
"""The way to a piece of data. A step that starts with `#` is something done to it, not a member."""

ME: Key = ("me",)
"""The caller, as a session, cookie or header shows them."""
BEARER: Key = ("bearer",)
"""Whoever a token in the address or the body stands for, as in a link to reset a password."""
FOREIGN: Key = ("foreign",)
"""What is read from where the caller points, or the name of a file."""
DECODED = "#decoded"
SPLIT = "#split"
TESTED = "#?"
"""Starts the step of a call whose effect is not known."""

_CREDENTIAL = re.compile(r"(?i)auth|cookie|token|key|secret|sign|session|hmac|jwt|password|hash|digest")
_HOST_PARTS = frozenset({"hostname", "host", "origin"})
_SECRET = re.compile(
    r"(?i)token|secret|passw|api_?key|signature|hmac|otp|hash|^key$|^code$|session|private_?key"
)


_CREDENTIAL_NAME = re.compile(
    r"(?i)(secret|password(_?(hash|digest))?|(?<!max_)(?<!max)token|(api|private|secret|access)_?key)$"
)
_PUBLIC_NAME = re.compile(
    r"(?i)public|publishable|anon_|client_key|^has(?!h)|^is(?!su)|page_?token|next_?token|push_?token|site_?key"
)


class Kind(IntEnum):
    INPUT = 1
    IDENTITY = 2
    ROW = 3
    MESSAGE = 4
    CONFIG = 5
    REQUEST = 6
    """The request as a whole."""


class Spot(NamedTuple):
    """A node, in one run of its function."""

    file: ParsedFile
    node: Node
    frame: Frame


@dataclass(frozen=True, eq=False)
class Shape:
    """What a schema lets through."""

    safe: int = 0
    fields: dict[str, Shape] | None = None
    element: Shape | None = None
    doubt: str = ""
    """Names a part of it whose effect is not known."""
    is_open: bool = False
    """It keeps the members that it does not name."""
    is_strict: bool = False
    """It refuses them."""
    rest: Shape | None = None
    """What those other members are."""
    omitted: frozenset[str] = frozenset()
    """The members that it takes away, though it is open."""
    fallback: Spot | None = None
    """Where a text is given for a value that is absent."""
    place: Site | None = None
    """Where it is declared, if it is one field."""

    def closed(self) -> Shape:
        return dataclasses.replace(self, is_open=False)


FLAT = Shape(element=Shape(SCALAR), is_open=True)
"""Of a form or a query whose parser does not nest."""


class Label(Struct, frozen=True, cache_hash=True):
    kind: Kind
    key: Key
    source: Spot | None = None
    safe: int = 0
    lead: str = ""
    """The text that stands before it."""
    splice: Spot | None = None
    """Where it was first put into a text."""
    doubt: str = ""
    """Names what it passed through, if that is not known. `GAP` marks unread first-party code."""
    shape: Shape | None = None
    query: Any = None
    """That which read the row."""
    joined: Spot | None = None
    """Where it was last joined to a folder."""
    schema: Site | None = None
    """The field of a schema that has let it through."""

    def member(self, name: str) -> Label | None:
        """None if a schema has taken the member away."""
        key = (*self.key, name) if len(self.key) < bounds.KEY_DEPTH else self.key
        shape = self.shape
        if shape is None:
            return Label(
                self.kind, key, self.source, self.safe, self.lead, self.splice, self.doubt, None, self.query
            )
        inner = shape.fields.get(name) if shape.fields is not None else shape.element
        if inner is None and shape.fields is not None and name == ELEMENT:
            inner = either(list(shape.fields.values()))
        if inner is None and shape.fields is not None and (name in shape.omitted or not shape.is_open):
            return None
        return replace(self, key=key, shape=None).shaped(inner or shape.rest or Shape())

    def shaped(self, shape: Shape) -> Label:
        if shape.fallback and self.kind is Kind.CONFIG:
            return replace(self, source=shape.fallback, doubt=FALLBACK)
        is_leaf = shape.fields is None and shape.element is None
        return replace(
            self,
            safe=self.safe | shape.safe,
            shape=self.shape if is_leaf else shape,
            doubt=self.doubt or shape.doubt,
            schema=shape.place if self.kind is Kind.INPUT and shape.place else self.schema,
        )

    @property
    def is_host(self) -> bool:
        """It is the host of an address that has been parsed."""
        return bool(self.safe & URL_PART) and not _HOST_PARTS.isdisjoint(self.key)

    def blurred(self) -> Label:
        """It is somewhere in the value, and a bound has lost where."""
        return self if self.doubt or self.kind > Kind.MESSAGE else replace(self, doubt=BLURRED, shape=None)

    def at(self, position: str) -> Label:
        """A test of `parts[0]` says nothing of the other pieces of a text."""
        return self.derived(f"#{position}") if self.key[-1] == SPLIT else self

    def derived(self, step: str, safe: int = 0) -> Label:
        """What was proved of the whole holds for this too, but not the other way round."""
        key = (*self.key, step) if len(self.key) < bounds.KEY_DEPTH else self.key
        return replace(self, key=key, safe=self.safe | safe)

    @property
    def origin(self) -> Key:
        """The key, less what has been done to it."""
        return _origin(self.key)

    @property
    def field(self) -> str:
        """The last member on the way to it."""
        return _field(self.key)

    @property
    def is_credential(self) -> bool:
        """It is where HTTP carries one: in a cookie, or a header such as `Authorization`."""
        key = self.origin
        if self.kind is not Kind.INPUT or key[0] not in ("headers", "cookies"):
            return False
        return key[0] == "cookies" or len(key) == 1 or bool(_CREDENTIAL.search(key[1]))

    @property
    def is_dangerous(self) -> bool:
        return self.kind in (Kind.INPUT, Kind.MESSAGE) and self.safe & HARMLESS != HARMLESS


GAP = "!"
FALLBACK = "fallback"
GUESSED = "a method that was found by its name alone"
OPEN_SESSION = "a session, which an anonymous caller has too"
BLURRED = "code that was not followed exactly"


@lru_cache(maxsize=4096)
def _origin(key: Key) -> Key:
    return next((key[:position] for position, step in enumerate(key) if position and step[:1] == "#"), key)


@lru_cache(maxsize=4096)
def _field(key: Key) -> str:
    return next((step for step in reversed(key[1:]) if step[:1].isalpha() or step[:1] == "_"), "")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return _SECRET.search(name) is not None


def is_credential_name(name: str) -> bool:
    """Narrower than `is_secret_name`: here nothing but the name speaks for it."""
    return _CREDENTIAL_NAME.search(name) is not None and _PUBLIC_NAME.search(name) is None


def is_credential_setting(name: str) -> bool:
    """`MAIL_KEY` is one, while a column that is named `key` seldom is."""
    return is_credential_name(name) or (name.endswith("_KEY") and _PUBLIC_NAME.search(name) is None)


def thinned(labels: frozenset[Label]) -> frozenset[Label]:
    """Too many pieces of data lose their splices, and then their keys to those of what holds them."""
    return labels if len(labels) <= bounds.LABELS else _thinned(labels)


@lru_cache(maxsize=64)
def _thinned(labels: frozenset[Label]) -> frozenset[Label]:
    for depth in (bounds.KEY_DEPTH, 3, 2, 1):
        if len(labels) <= bounds.LABELS:
            break
        kept: dict[object, Label] = {}
        for label in sorted(
            labels, key=lambda x: (x.key, x.lead, x.doubt, x.splice.node.start if x.splice else 0)
        ):
            if len(key := label.origin) > depth or depth < bounds.KEY_DEPTH:
                is_cut = len(key) > depth
                label = replace(
                    label, key=key[:depth], doubt=label.doubt or (BLURRED if is_cut else ""), shape=None
                )
            kept.setdefault((label.kind, label.origin, label.safe & HARMLESS), label)
        labels = frozenset(kept.values())
    return labels


def either(shapes: list[Shape], depth: int = bounds.KEY_DEPTH) -> Shape:
    """What any of them lets through."""
    if len(shapes) == 1:
        return shapes[0]
    safe = HARMLESS
    for shape in shapes:
        safe &= shape.safe
    if not depth:
        return Shape(safe, doubt="a schema", is_open=True)
    objects = [shape.fields for shape in shapes if shape.fields is not None]
    names = dict.fromkeys(name for fields in objects for name in fields)
    fields = (
        {name: either([own[name] for own in objects if name in own], depth - 1) for name in names}
        if objects
        else None
    )
    elements = [shape.element for shape in shapes if shape.element]
    doubt = next((shape.doubt for shape in shapes if shape.doubt), "")
    if safe != HARMLESS and any(shape.safe == HARMLESS for shape in shapes) and (objects or elements):
        # Which of the objects in a union the caller must send is told by another of their members.
        doubt = doubt or "a schema"
    is_open = any(shape.is_open for shape in shapes)
    return Shape(safe, fields, either(elements, depth - 1) if elements else None, doubt, is_open)
