"""Reads a validation schema or a DTO class for what it makes safe."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from crossguard.resolver.body import (
    ELEMENT,
    REST,
    Array,
    Call,
    Class,
    Declare,
    Function,
    Literal,
    Member,
    Name,
    Node,
    Object,
    Property,
    Type,
    bare,
    walk,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import CALLED, Code, External, Instance
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks import patterns
from crossguard.review.checks.catalogue.sanitisers import NARROW_DECORATORS, NARROW_SCHEMAS, SCHEMA_PACKAGES
from crossguard.review.checks.marks import HARMLESS, NO_MARKS, VETTED, Marks


@dataclass(frozen=True, eq=False)
class Schema:
    marks: Marks = NO_MARKS
    fields: Mapping[str, Schema] = field(default_factory=dict)
    is_closed: bool = False
    """It strips or refuses the fields that it does not list."""

    def member(self, name: str) -> Schema:
        is_absent = self.is_closed and name != ELEMENT
        return self.fields.get(name) or self.fields.get(ELEMENT) or (NARROW if is_absent else ANY)


ANY = Schema()
NARROW = Schema(HARMLESS)
OPAQUE = Schema(VETTED)

_CUSTOM = frozenset({"refine", "superrefine", "transform", "custom", "check", "test"})
_ALTERNATIVES = frozenset({"union", "discriminatedunion", "variant", "or", "tuple"})
_COLLECTIONS = frozenset({"array", "set", "items", "of", "record"})
_CLOSES = {"object": True, "strictobject": True} | dict.fromkeys(
    ("passthrough", "loose", "catchall", "extend", "merge", "and", "intersection"), False
)
_PATTERNS = frozenset({"regex", "matches", "pattern"})
_IGNORE_ARGUMENTS = frozenset({"default", "catch", "describe", "openapi", "meta", "pick", "omit", "partial"})


class SchemaReader:
    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self._schemas: dict[Node, Schema] = {}

    def is_schema(self, file: ParsedFile, node: Node) -> bool:
        return any(
            isinstance(value, External) and value.path and value.package.startswith(SCHEMA_PACKAGES)
            for value in self.linker.values(file, node)
        )

    def read(self, file: ParsedFile, node: Node) -> Schema:
        """An expression that builds a schema, an object of such, or a class with validators."""
        if node not in self._schemas:
            self._schemas[node] = OPAQUE  # For a schema that contains itself.
            self._schemas[node] = self._read(file, bare(node))
        return self._schemas[node]

    def of_decorated(self, file: ParsedFile, decorators: Iterable[Node], declared: Node | None) -> Schema:
        """A field or a parameter: its validators or pipes, and the DTO class that is its type."""
        marks = NO_MARKS
        for decorator in decorators:
            marks |= self._decorator_marks(file, decorator)
        for value in self.linker.values(file, declared):
            if isinstance(value, Instance) and isinstance(value.of.node, Class):
                return merged([Schema(marks), self.read(*value.of)])
        return Schema(marks)

    def of_type(self, file: ParsedFile, node: Node, depth: int = 4) -> Schema:
        """The schema in `z.infer<typeof schema>`, written out or behind aliases."""
        for each in walk(node) if depth else ():
            if isinstance(each, Type) and each.is_query and each.name:
                return self.read(file, each.name)
        declared = (
            node.type if isinstance(node, Property) else node.value if isinstance(node, Declare) else None
        )
        name = declared.name if isinstance(declared, Type) and depth else None
        for alias in self.linker.declarations(file, name) if isinstance(name, Name) else ():
            if isinstance(alias, Code):
                return self.of_type(*alias, depth - 1)
        return OPAQUE

    def _read(self, file: ParsedFile, node: Node) -> Schema:
        if isinstance(node, Call):
            return self._built(file, node)
        if isinstance(node, Object):
            return self._object(file, node)
        if isinstance(node, Class):
            return self._class(file, node)
        if isinstance(node, Function):
            return _any_of([self.read(file, result) for result in file.results(node)])
        if isinstance(node, Member) and node.name == "shape":
            return self.read(file, node.owner)
        if isinstance(node, Name | Member):
            for each in self.linker.declarations(file, node):
                if isinstance(each, Code) and isinstance(each.node, Declare | Property) and each.node.value:
                    return self.read(each.file, each.node.value)
        return (
            self.read(file, node.owner).fields.get(node.name, OPAQUE) if isinstance(node, Member) else OPAQUE
        )

    def _object(self, file: ParsedFile, node: Object) -> Schema:
        fields: dict[str, Schema] = {}
        for each in node.properties:
            if each.name and each.value:
                schema = self.read(file, each.value)
                fields.update(schema.fields if each.name == REST else {each.name: schema})
        return Schema(NO_MARKS, fields)

    def _class(self, file: ParsedFile, node: Class) -> Schema:
        own = {
            each.name: self.of_decorated(file, each.decorators, each.type)
            for each in node.members
            if each.name
        }
        # `PartialType(Base)` and `createZodDto(schema)` take what they extend as an argument.
        bases = node.extends.arguments if isinstance(node.extends, Call) else [node.extends]
        inherited = [self.read(file, base) for base in bases if base and not isinstance(base, Array)]
        return merged([*inherited, Schema(NO_MARKS, own)])

    def _built(self, file: ParsedFile, call: Call) -> Schema:
        callee = call.callee
        if not self.is_schema(file, callee):
            return self.read(file, callee) if isinstance(callee, Name) else OPAQUE
        if any(isinstance(value, Code) for value in self.linker.values(file, callee)):
            return self.read(file, callee)
        name = callee.name.lower() if isinstance(callee, Name | Member) else ""
        if name in NARROW_SCHEMAS:
            return NARROW
        is_chained = isinstance(callee, Member) and self._is_built(file, callee.owner)
        base = [self.read(file, callee.owner)] if isinstance(callee, Member) and is_chained else []
        if name == "preprocess" and len(call.arguments) > 1:
            return self.read(file, call.arguments[1])
        if name in _CUSTOM:
            whole = merged([*base, ANY if base and base[0].fields else OPAQUE])
            return replace(whole, is_closed=whole.is_closed and name != "transform")
        if name in _PATTERNS:
            return merged([*base, Schema(self._pattern_marks(file, call))])
        parts = [] if name in _IGNORE_ARGUMENTS else list(self._parts(file, call.arguments))
        if name in _ALTERNATIVES:
            return _any_of([*base, *parts])
        if name in _COLLECTIONS:
            element = (parts or base or [ANY])[-1]
            return Schema(element.marks if name != "record" else NO_MARKS, {ELEMENT: element})
        whole = merged([*base, *parts])
        return replace(
            whole, is_closed=_CLOSES.get(name, whole.is_closed) and self._is_whole(file, call, name)
        )

    def _is_whole(self, file: ParsedFile, call: Call, name: str) -> bool:
        """Whether every field that an object schema lists was read. Only zod's are known to strip others."""
        if name not in _CLOSES:
            return True
        is_zod = any(
            isinstance(each, External) and "zod" in each.package for each in self.linker.values(file, call)
        )
        shape = call.arguments[0] if call.arguments else None
        return (
            is_zod
            and isinstance(shape, Object)
            and all(each.name not in (None, REST) for each in shape.properties)
        )

    def _is_built(self, file: ParsedFile, node: Node) -> bool:
        return any(
            isinstance(each, External) and CALLED in each.path for each in self.linker.values(file, node)
        )

    def _parts(self, file: ParsedFile, arguments: Iterable[Node]) -> Iterator[Schema]:
        for argument in arguments:
            if isinstance(argument, Array):
                yield from self._parts(file, argument.items)
            elif (
                isinstance(argument, Object | Function)
                or self.is_schema(file, argument)
                or any(_is_object(value) for value in self.linker.values(file, argument))
            ):
                yield self.read(file, argument)

    def _pattern_marks(self, file: ParsedFile, call: Call) -> Marks:
        for value in self.linker.values(file, call.arguments[0]) if call.arguments else ():
            if isinstance(value, Code) and isinstance(value.node, Literal):
                return patterns.when_matched(value.node)
        return VETTED

    def _decorator_marks(self, file: ParsedFile, decorator: Node) -> Marks:
        callee = decorator.callee if isinstance(decorator, Call) else decorator
        values = self.linker.values(file, callee)
        names = [each.path[-1] for each in values if isinstance(each, External) and each.path]
        if NARROW_DECORATORS.intersection(names):
            return HARMLESS
        if "Matches" in names and isinstance(decorator, Call):
            return self._pattern_marks(file, decorator)
        if not names or "Validate" in names or "Transform" in names:
            return VETTED
        return NO_MARKS


def _is_object(value: object) -> bool:
    return isinstance(value, Code) and isinstance(value.node, Object)


def merged(schemas: list[Schema]) -> Schema:
    """A value that passes all of these."""
    fields = {name: each for schema in schemas for name, each in schema.fields.items()}
    is_closed = sum(bool(schema.fields) for schema in schemas) == 1 and any(
        each.is_closed for each in schemas
    )
    return Schema(NO_MARKS.union(*(schema.marks for schema in schemas)), fields, is_closed)


def _any_of(schemas: list[Schema]) -> Schema:
    return _union(tuple(dict.fromkeys(schemas)))


@lru_cache(maxsize=1024)
def _union(schemas: tuple[Schema, ...]) -> Schema:
    """Schemas share their parts, so without the cache the work could double with each level."""
    if len(schemas) <= 1:
        return schemas[0] if schemas else OPAQUE
    names = dict.fromkeys(name for schema in schemas for name in schema.fields)
    fields = {name: _any_of([each.fields[name] for each in schemas if name in each.fields]) for name in names}
    unsafe = [schema.marks for schema in schemas if not schema.marks >= HARMLESS] or [HARMLESS]
    return Schema(unsafe[0].intersection(*unsafe), fields)
