"""Gives a route the guard of its siblings, or a query their condition on the owner."""

from collections.abc import Iterator, Sequence

from crossguard.resolver.body import (
    Array,
    Block,
    Call,
    Declare,
    Function,
    If,
    Literal,
    Member,
    Name,
    Node,
    Object,
    Property,
    bare,
    called_name,
    walk,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.policy import column_name
from crossguard.review.access.rows import Data, From, Guard, Row
from crossguard.review.fixes.imports import borrowing
from crossguard.review.fixes.layout import (
    adding,
    before_statement,
    code_of,
    indent_at,
    inserting,
    semicolon_of,
)
from crossguard.review.fixes.patch import Edit, NoFix, Proposal
from crossguard.review.fixes.variables import binding_at, fixed_value
from crossguard.review.rules.code import Code

_UNLIKE = "the other route is guarded in a way that cannot be copied to this one"


def copy_guards(code: Code, row: Row, sibling: Row) -> Proposal:
    guards = {guard.location: guard for guard in sibling.guards}
    edits = [edit for guard in guards.values() for edit in _guarding(code, row, sibling, guard)]
    names = ", ".join(dict.fromkeys(g.symbol for g in guards.values() if g.symbol != "inline")) or "the check"
    note = f"It is copied from {sibling.title}. Whoever calls this route without signing in will be refused."
    return Proposal(f"Guard the route with {names}", tuple(edits), (note,), is_decision=True)


def copy_condition(code: Code, data: Data, sibling: Row, scoped: Data) -> Proposal:
    owners = {column_name(c.column) for c in scoped.conditions if c.origin is From.IDENTITY}
    keys = {column_name(c.column) for c in data.conditions if c.origin is From.CALLER}
    (file, query), (their_file, theirs) = code.node(data.location), code.node(scoped.location)
    key = next(_conditions(file, query, keys), None)
    owner = next(_conditions(their_file, theirs, owners), None)
    if key is None or owner is None or type(key) is not type(owner):
        raise NoFix("the other route's condition is of a form that cannot be copied to this query")
    value = owner.value if isinstance(owner, Property) else owner.arguments[-1]
    assert value
    is_at_hand = isinstance(value, Name) and binding_at(file, value.name, query) is not None
    identity = value if is_at_hand else fixed_value(their_file, value)
    edits, text = borrowing(file, query, their_file, identity), code_of(their_file, identity)
    holder = file.parent(key)
    if isinstance(owner, Property) and isinstance(holder, Object):
        column = owner.name or ""
        member = text if text == column else f"{column}: {text}"
        edits.append(adding(file, holder, len(holder.properties), [member]))
    elif isinstance(owner, Call):
        arguments = ", ".join([*(code_of(their_file, node) for node in owner.arguments[:-1]), text])
        edits.append(inserting(file, key.end, f".{called_name(owner)}({arguments})"))
    note = f"It is copied from {sibling.title}. A caller will no longer reach the rows of other owners."
    return Proposal("Limit the query to the caller's rows", tuple(edits), (note,), is_decision=True)


def _guarding(code: Code, row: Row, sibling: Row, guard: Guard) -> list[Edit]:
    their_file, applied = code.node(guard.location)
    (route_file, route), (file, handler) = code.node(row.location), code.node(row.handler)
    their_route, their_handler = code.node(sibling.location)[1], code.node(sibling.handler)[1]
    around = [applied, *their_file.ancestors(applied)]
    if isinstance(their_handler, Function) and their_handler.body in around and isinstance(handler, Function):
        assert their_handler.body
        return _inline(file, handler, their_file, their_handler.body, around)
    method = next((outer for outer in file.ancestors(handler) if isinstance(outer, Property)), None)
    decorator = next((n for n in around if n in getattr(their_file.parent(n), "decorators", ())), None)
    if decorator and method and method.decorators:
        text = f"@{code_of(their_file, decorator)}"
        return [*borrowing(file, method, their_file, decorator), before_statement(file, method, text)]
    argument = next((node for node in around if their_file.parent(node) is their_route), None)
    if isinstance(route, Call) and isinstance(their_route, Call) and argument in their_route.arguments[:-1]:
        assert argument
        is_options = isinstance(argument, Object) and any(isinstance(n, Object) for n in route.arguments)
        first = next(
            (n for n, node in enumerate(route.arguments) if not isinstance(node, Literal | Array)), 0
        )
        if not is_options:
            added = adding(route_file, route, first, [code_of(their_file, argument)])
            return [*borrowing(route_file, route, their_file, argument), added]
    raise NoFix(_UNLIKE)


def _inline(
    file: ParsedFile, handler: Function, theirs: ParsedFile, body: Block, around: Sequence[Node]
) -> list[Edit]:
    """Copies the statements with which the sibling starts, up to the one that refuses."""
    last = next(position for position, statement in enumerate(body.statements) if statement in around)
    following = body.statements[last + 1 : last + 2]
    last += isinstance(body.statements[last], Declare) and any(isinstance(node, If) for node in following)
    first, own = body.statements[0], handler.body
    if not (own and own.statements and file.text(own).startswith("{")):
        raise NoFix(_UNLIKE)
    copied = Block(first.start, body.statements[last].end, body.statements[: last + 1])
    waits = any(getattr(node, "operator", "") == "await" for node in walk(copied))
    declared = {binding.name for node in copied.statements for binding in getattr(node, "bindings", ())}
    is_clashing = any(
        getattr(node, "name", "") in declared for node in walk(handler) if type(node) is not Member
    )
    if is_clashing or (waits and not handler.is_async):
        raise NoFix(_UNLIKE)
    indent = indent_at(file, own.statements[0].start)
    text = theirs.text(copied).replace(f"\n{indent_at(theirs, first.start)}", f"\n{indent}")
    text += "" if text.endswith((";", "}")) else semicolon_of(file)
    return [*borrowing(file, own, theirs, copied), before_statement(file, own.statements[0], text)]


def _conditions(file: ParsedFile, query: Node, columns: set[str]) -> Iterator[Property | Call]:
    """`{ ownerId: user.id }` and `.where("owner_id", user.id)`."""
    while isinstance(outer := file.parent(query), Member | Call) and outer.start == query.start:
        query = outer
    for node in walk(query):
        if isinstance(node, Property) and column_name(node.name or "") in columns and node.value:
            if not isinstance(bare(node.value), Object | Literal | Function):
                yield node
        elif isinstance(node, Call) and isinstance(node.callee, Member) and len(node.arguments) > 1:
            first = node.arguments[0]
            if isinstance(first, Literal) and column_name(first.text) in columns:
                yield node
