"""Recognises a database query by its shape, and reads which table it asks and by which columns.

Shapes are used rather than packages because the client is so often untyped, generated or handed in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossguard.resolver.body import (
    REST,
    Array,
    Call,
    CallKind,
    Declare,
    DeclareKind,
    Function,
    Literal,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Template,
    bare,
    walk,
)
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile

_READ, _CHANGE, _DELETE = "read", "change", "delete"
_WITH_WHERE = {
    **dict.fromkeys(("findUnique", "findUniqueOrThrow", "findFirst", "findFirstOrThrow", "findMany"), _READ),
    **dict.fromkeys(("findOne", "findOneOrFail", "findAll", "find", "count"), _READ),
    **dict.fromkeys(("update", "updateMany", "upsert"), _CHANGE),
    **dict.fromkeys(("delete", "deleteMany", "destroy"), _DELETE),
}
_WITH_FILTER = {
    **dict.fromkeys(("findOne", "findOneBy", "findOneByOrFail", "findBy"), _READ),
    **dict.fromkeys(("updateOne", "findOneAndUpdate"), _CHANGE),
    **dict.fromkeys(("deleteOne", "findOneAndDelete"), _DELETE),
}
_WITH_KEY = {"findByPk": _READ, "findById": _READ, "findByIdAndUpdate": _CHANGE, "findByIdAndDelete": _DELETE}
_NAMING_TABLE = {
    **dict.fromkeys(("from", "selectFrom"), _READ),
    **dict.fromkeys(("update", "updateTable"), _CHANGE),
    **dict.fromkeys(("delete", "deleteFrom"), _DELETE),
}
_CONDITIONS = frozenset({"where", "andWhere", "whereIn", "eq"})
_STATEMENT = re.compile(
    r"\s*(select\b.*?\bfrom|update|delete\s+from)\s+[\"`]?([\w.]+).*?\bwhere\b(.*)", re.I | re.S
)
_PLACEHOLDER = re.compile(r"(\w+)[\"`]?\s*(?:=|\bin\b)\s*\(?(?:\$(\d{1,5})|\?)", re.I)
_LONGEST_STATEMENT = 4000

OTHER = "(other)"
"""The column of a condition that could not be read."""


@dataclass(frozen=True, eq=False)
class Query:
    code: Code
    table: str
    action: str
    conditions: tuple[tuple[str, Node], ...]
    """Each column with the expression that it is held against. Constant conditions are left out."""


def query_at(file: ParsedFile, call: Call) -> Query | None:
    """A chain of calls is recognised at its last."""
    if call.kind is CallKind.TAG:
        return _raw(file, call)
    if not isinstance(call.callee, Member):
        return _by_options(file, call, inner) if (inner := _forwarded(file, call)) else None
    return _by_options(file, call, call.callee) or _chained(file, call) or _raw(file, call)


def _query(
    file: ParsedFile, call: Call, table: str, action: str, conditions: list[tuple[str, Node]]
) -> Query:
    varying = tuple((column, node) for column, node in conditions if not _is_constant(node))
    return Query(Code(file, call), table, action, varying)


def _forwarded(file: ParsedFile, call: Call) -> Member | None:
    """The method to which a helper of the same file does nothing but hand its options on."""
    binding = file.binding(call.callee) if isinstance(call.callee, Name) and call.arguments else None
    declare = file.parent(binding) if binding else None
    helper = declare.value if isinstance(declare, Declare) else None
    if not isinstance(helper, Function) or not helper.parameters or len(file.results(helper)) != 1:
        return None
    inner = bare(file.results(helper)[0])
    if not isinstance(inner, Call) or not isinstance(inner.callee, Member) or len(inner.arguments) != 1:
        return None
    return inner.callee if file.text(inner.arguments[0]) in _names(helper.parameters[0]) else None


def _names(parameter: Parameter) -> list[str]:
    return [binding.name for binding in parameter.bindings if not binding.path]


def _by_options(file: ParsedFile, call: Call, callee: Member) -> Query | None:
    """`db.order.findFirst({ where: { id } })`, `Order.findOne({ id })` and `Order.findByPk(id)`."""
    owner, name = callee.owner, callee.name
    if not isinstance(owner, Name | Member):
        return None
    options = [
        each for argument in call.arguments[:2] if isinstance(each := _written(file, argument), Object)
    ]
    wheres = [
        each.value for holder in options for each in holder.properties if each.name == "where" and each.value
    ]
    if name in _WITH_WHERE and (wheres or name == "findMany"):
        return _query(
            file, call, owner.name, _WITH_WHERE[name], [*_conditions(file, wheres[0])] if wheres else []
        )
    is_model = owner.name[:1].isupper() or owner.name.endswith(("Model", "Repository"))
    if name in _WITH_FILTER and options and is_model:
        return _query(file, call, owner.name, _WITH_FILTER[name], [*_conditions(file, options[0])])
    if name in _WITH_KEY and call.arguments and isinstance(owner, Name) and owner.name[:1].isupper():
        return _query(file, call, owner.name, _WITH_KEY[name], [("id", call.arguments[0])])
    return None


def _chained(file: ParsedFile, last: Call) -> Query | None:
    """`db.selectFrom("orders").where("id", "=", id)` and `db.delete(orders).where(eq(orders.id, id))`."""
    if isinstance(follower := file.parent(last), Member) and follower.name not in ("then", "catch"):
        return None
    table, action, has_where = None, _READ, False
    conditions: list[tuple[str, Node]] = []
    call: Node = last
    while isinstance(call, Call):
        name = call.callee.name if isinstance(call.callee, Member) else None
        first = call.arguments[0] if call.arguments else None
        if name in _CONDITIONS and first:
            has_where = True
            is_pair = isinstance(first, Literal) and len(call.arguments) > 1
            conditions += [(_label(first), call.arguments[-1])] if is_pair else _conditions(file, first)
        elif name in _NAMING_TABLE or (name is None and isinstance(first, Literal)):
            action = _NAMING_TABLE[name] if name and action == _READ else action
            table = _label(first) if isinstance(first, Literal | Name | Member) else table
        elif name and name.endswith("Join"):
            conditions += [
                pair for each in call.arguments[1:] for pair in _conditions(file, each) if pair[0] != OTHER
            ]
        call = call.callee.owner if isinstance(call.callee, Member) else call.callee
    if table is None or not has_where:
        return None
    if isinstance(holder := file.parent(last), Declare) and holder.kind is DeclareKind.VARIABLE:
        conditions.append((OTHER, call))  # More conditions may be added to it later.
    return _query(file, last, table, action, conditions)


def _raw(file: ParsedFile, call: Call) -> Query | None:
    """`db.query("SELECT ... WHERE id = $1", [id])` and sql`SELECT ... WHERE id = ${id}`."""
    text = _written(file, call.arguments[0]) if call.arguments else None
    if not isinstance(text, Literal | Template) or text.end - text.start > _LONGEST_STATEMENT:
        return None
    parts = text.parts if isinstance(text, Template) else [text]
    statement = _STATEMENT.match("".join(part.text if isinstance(part, Literal) else "?" for part in parts))
    if statement is None:
        return None
    bound = call.arguments[1] if len(call.arguments) > 1 else None
    values = (
        bound.items if isinstance(bound, Array) else [part for part in parts if not isinstance(part, Literal)]
    )
    conditions: list[tuple[str, Node]] = []
    for match in _PLACEHOLDER.finditer(statement.string, statement.start(3)):
        position = int(match[2]) - 1 if match[2] else statement.string.count("?", 0, match.end()) - 1
        conditions.append((match[1], values[position] if 0 <= position < len(values) else call.callee))
    if len(re.findall(r"\?|\$\d", statement[3])) > len(conditions):
        conditions.append((OTHER, call.callee))
    action = {"u": _CHANGE, "d": _DELETE}.get(statement[1][0].lower(), _READ)
    return _query(file, call, statement[2], action, conditions)


def _conditions(file: ParsedFile, where: Node, seen: set[Node] | None = None) -> Iterator[tuple[str, Node]]:
    """A constant is read once, however often it is named, and also if it names itself."""
    where, seen = _written(file, where), seen or set()
    if where in seen:
        return
    seen.add(where)
    if isinstance(where, Object):
        for each in where.properties:
            value = each.value and bare(each.value)
            if isinstance(value, Object | Array):
                is_operator = isinstance(value, Object) and {part.name for part in value.properties} & {
                    "in",
                    "equals",
                }
                inner = _conditions(file, value, seen)
                yield from ((each.name or OTHER, node) for _, node in inner) if is_operator else inner
            elif value:
                yield OTHER if each.name in (None, REST) else each.name or OTHER, value
    elif isinstance(where, Array):
        for item in where.items:
            yield from _conditions(file, item, seen)
    elif isinstance(where, Call) and isinstance(where.callee, Name):
        if where.callee.name in ("eq", "inArray") and len(where.arguments) == 2:
            yield _label(where.arguments[0]), where.arguments[1]
        elif where.callee.name in ("and", "or"):
            for argument in where.arguments:
                yield from _conditions(file, argument, seen)
        elif not where.callee.name.startswith("is"):
            yield OTHER, where
    else:
        yield OTHER, where


def _written(file: ParsedFile, node: Node) -> Node:
    """The literal that a constant stands for."""
    node = bare(node)
    binding = file.binding(node) if isinstance(node, Name) else None
    declare = file.parent(binding) if binding and not binding.path else None
    if isinstance(declare, Declare) and declare.kind is DeclareKind.CONSTANT and declare.value:
        value = bare(declare.value)
        is_amended = binding and any(isinstance(file.parent(use), Member) for use in file.uses(binding))
        return value if isinstance(value, Object | Literal | Template) and not is_amended else node
    return node


def _label(node: Node) -> str:
    if isinstance(node, Literal):
        return re.split(r"[\s=]", node.text)[0].rpartition(".")[2]
    return node.name if isinstance(node, Name | Member) else OTHER


def _is_constant(node: Node) -> bool:
    """Literals, and members of enums and other capitalised constants."""
    names = [each.name for each in walk(node) if isinstance(each, Name)]
    return all(name[:1].isupper() for name in names)
