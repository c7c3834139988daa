"""What an expression may be.

A `Value` is its alternatives. Each is an `Atom`: a thing, the labels of the data in it, and the facts that
hold if the value is this alternative. `ok ? row : null` is two atoms, and a later `if (!value) return` learns
the facts of the first. What labels and facts mean is the `Domain`'s business.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from crossguard.resolver.body import ELEMENT, Class, Function, Node
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.values import bounds

Labels = frozenset[Any]
Facts = frozenset[Any]
NONE: frozenset[Any] = frozenset()

HOLE = "\0"
"""Stands for an unknown part of a text."""


class Site(NamedTuple):
    file: ParsedFile
    node: Node


class Cell:
    """Something whose slots can be assigned. `born` is the state's clock when it was made."""

    __slots__ = ("born", "slots")

    def __init__(self, born: int) -> None:
        self.born = born
        self.slots: dict[str, Value] = {}


class Scope(Cell):
    __slots__ = ("parent",)

    def __init__(self, born: int, parent: Scope | None) -> None:
        self.born = born
        self.slots = {}
        self.parent = parent


class Obj(Cell):
    """A member that is not in a slot comes from `proto`. What lies at unknown keys is in slot `ELEMENT`."""

    __slots__ = ("is_array", "is_open", "proto", "role")

    def __init__(self, born: int, proto: Value = (), *, is_array: bool = False) -> None:
        self.born = born
        self.slots = {}
        self.proto = proto
        self.is_array = is_array
        self.is_open = False
        """Code that was not run may have changed it, as with a module's cache or a service's fields."""
        self.role: Any = None
        """What a library or the language made of it: a router, a map."""


class Closure(Obj):
    __slots__ = ("bound", "file", "home", "is_getter", "node", "scope", "this")

    def __init__(self, born: int, file: ParsedFile, node: Function, scope: Scope) -> None:
        Obj.__init__(self, born)
        self.file = file
        self.node = node
        self.scope = scope
        self.this: Value | None = None
        self.bound: tuple[Value, ...] = ()
        self.home: Constructor | None = None
        """The class that it is a method of."""
        self.is_getter = False


class Constructor(Obj):
    """A class. Its own slots are the static members."""

    __slots__ = ("base", "file", "node", "prototype", "scope", "singleton")

    def __init__(self, born: int, file: ParsedFile, node: Class, scope: Scope, base: Value) -> None:
        Obj.__init__(self, born, base)
        self.file = file
        self.node = node
        self.scope = scope
        self.base = base
        self.prototype = Obj(born)
        self.singleton: Value | None = None
        """The instance that stands in wherever only the type is known."""


class Opaque(Struct, frozen=True, cache_hash=True):
    """What is not the workspace's code: `path` leads to it from a library's `type`, or from the unknown."""

    type: str = ""
    path: tuple[str, ...] = ()
    state: Any = None
    is_object: bool = False
    """It is known to be truthy."""


class Wrapper(Struct, frozen=True):
    """The state of an `Opaque` that a library made of these functions, and which is taken to call them."""

    functions: Value
    name: str = ""
    """Of the library's function, if nothing is known of it."""


class Text(Struct, frozen=True):
    """A string with `HOLE`s. Tests of it are answered from `sample`, if there is one."""

    shape: str
    sample: str | None = None
    open_after: str | None = None
    """Whatever the caller likes may follow the sample and this."""


class Filtered(Struct, frozen=True):
    """The role of an array that `filter` has made."""

    if_empty: Facts


class Regex(Struct, frozen=True):
    source: str
    flags: str


class Namespace(Struct, frozen=True):
    path: str


class Injected(Struct, frozen=True):
    """An instance of a declared type, worked out when it is first used."""

    site: Site
    scope: Scope


class Gap(Struct, frozen=True):
    """The state of an `Opaque` that stands for the workspace's own code, which could not be read."""

    symbol: str


Thing = str | float | bool | Obj | Opaque | Text | Regex | Namespace | Injected | None


class Atom(Struct, frozen=True):
    thing: Thing
    labels: Labels = NONE
    facts: Facts = NONE
    pending: Site | None = None
    """The call of an async function whose promise this still is."""


Value = tuple[Atom, ...]

ANYTHING = Opaque()
SOME_TEXT = Text(HOLE)
UNKNOWN: Value = (Atom(ANYTHING),)
UNDEFINED: Value = (Atom(None),)
TRUE: Value = (Atom(True),)
FALSE: Value = (Atom(False),)
BOOLEAN: Value = TRUE + FALSE
GLOBAL = "global"
NUMBER = Opaque(GLOBAL, ("Number", "()"))
POSITIVE = Opaque(GLOBAL, ("Number", "()"), is_object=True)
"""A count of one or more."""
PRIMITIVES = frozenset({str, float, bool, type(None)})


def one(thing: Thing, labels: Labels = NONE) -> Value:
    return (Atom(thing, labels),)


def unknown(labels: Labels) -> Value:
    return (Atom(ANYTHING, labels),) if labels else UNKNOWN


def blurred(labels: Labels) -> Value:
    """What a bound leaves of a value. Each label says itself what it loses."""
    return unknown(frozenset([label.blurred() for label in labels]))


def boolean(if_true: Facts, if_false: Facts) -> Value:
    return Atom(True, NONE, if_true), Atom(False, NONE, if_false)


def with_facts(value: Value, facts: Facts) -> Value:
    if not facts:
        return value
    return tuple([Atom(atom.thing, atom.labels, atom.facts | facts, atom.pending) for atom in value])


def awaited(value: Value) -> Value:
    for atom in value:
        if atom.pending:
            return tuple([Atom(atom.thing, atom.labels, atom.facts) for atom in value])
    return value


def truth_of(thing: Thing) -> bool | None:
    """None if it may be either."""
    kind = type(thing)
    if kind in PRIMITIVES:
        return bool(thing)
    if type(thing) is Text:
        return True if thing.shape.strip(HOLE) else None
    if type(thing) is Opaque:
        return thing.is_object or None
    return None if kind is Injected else True


def own_labels(value: Value) -> Labels:
    return value[0].labels if len(value) == 1 else NONE.union(*[atom.labels for atom in value])


def contents(value: Value, depth: int = bounds.CONTENT_DEPTH) -> list[Atom]:
    """The labelled atoms of a value and of all that its objects hold, with the facts on the way to them."""
    found: list[Atom] = []
    seen: set[Obj] = set()
    pending = [(value, NONE, depth)]
    while pending:
        atoms, facts, room = pending.pop()
        for atom in atoms:
            if atom.labels:
                found.append(Atom(atom.thing, atom.labels, atom.facts | facts) if facts else atom)
            thing = atom.thing
            if type(thing) is Obj and room and thing.born >= SERVING and thing not in seen:
                seen.add(thing)
                inner = atom.facts | facts if atom.facts else facts
                pending += [(held, inner, room - 1) for held in thing.slots.values()]
                pending.append((thing.proto, inner, room - 1))
    return found


SERVING = 1 << 40
"""The clock starts here for each request. What was born earlier is shared by all of them."""


def labels_in(value: Value) -> Labels:
    if len(value) == 1 and type(value[0].thing) is not Obj:
        return value[0].labels
    return NONE.union(*[atom.labels for atom in contents(value)])


def strings(value: Value) -> list[str]:
    return [atom.thing for atom in value if type(atom.thing) is str]


def string(value: Value) -> str | None:
    """The constant that the value is, nullish alternatives aside."""
    things = [atom.thing for atom in value if atom.thing is not None]
    return things[0] if len(things) == 1 and type(things[0]) is str else None


def objects(value: Value) -> list[Obj]:
    return [atom.thing for atom in value if type(atom.thing) is Obj]


def closures(value: Value) -> list[Closure]:
    return [atom.thing for atom in value if type(atom.thing) is Closure]


def slot(value: Value, name: str) -> Value:
    """A member as an object literal holds it, with no prototype and no getter. Empty if it is absent."""
    return tuple(held for owner in objects(value) for held in owner.slots.get(name, ()))


def items(array: Obj) -> list[Value] | None:
    """The elements in order, if all of them are known."""
    if not array.is_array or array.is_open or array.proto or ELEMENT in array.slots:
        return None
    return list(array.slots.values())


def flattened(values: Iterable[Value], depth: int = bounds.CONTENT_DEPTH) -> Iterator[Value]:
    """`[a, [b, c]]` gives a, b and c."""
    for value in values:
        arrays = [array for array in objects(value) if array.is_array]
        if arrays and depth:
            for array in arrays:
                yield from flattened(list(array.slots.values()), depth - 1)
        else:
            yield value


def shape_of(thing: Thing) -> str:
    """The thing as part of a text."""
    if type(thing) is str:
        return thing
    if type(thing) is Text:
        return thing.shape
    if type(thing) is float:
        return f"{thing:.15g}"
    return str(thing).lower() if type(thing) is bool else HOLE


def argument(arguments: list[Value], position: int) -> Value:
    return arguments[position] if -len(arguments) <= position < len(arguments) else UNDEFINED
