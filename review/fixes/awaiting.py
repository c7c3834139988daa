"""Awaits a check, and makes the functions on the way to it asynchronous."""

import re
from collections.abc import Collection, Iterator

from crossguard.resolver.body import (
    Binding,
    Block,
    Call,
    Declare,
    DeclareKind,
    Function,
    Index,
    Member,
    Node,
    Property,
    Return,
    Unary,
    called_name,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.rows import Lapse, Ref, Row
from crossguard.review.fixes.layout import inserting, semicolon_of
from crossguard.review.fixes.patch import Edit, NoFix, Proposal
from crossguard.review.rules.code import Code

_MOST_FUNCTIONS = 20
_OF_PROMISES = ("then", "catch", "finally")
_OF_ARRAYS = ("every", "filter", "find", "findIndex", "flatMap", "forEach", "map", "reduce", "some", "sort")
_UNCAUGHT = "Some frameworks, such as Express 4, do not catch what an async handler throws."


def await_check(code: Code, lapse: Lapse, rows: Collection[Row]) -> Proposal:
    file, call = code.node(lapse.location)
    assert isinstance(call, Call)
    handlers = set(_handlers(code, lapse, rows))
    edits: list[Edit] = []
    changed: list[tuple[ParsedFile, Function]] = []
    pending = [(file, call)]
    while pending:
        own_file, own = pending.pop()
        edits += _awaiting(own_file, own)
        function = own_file.enclosing(own, Function)
        if function is None:
            raise NoFix(f"it is also needed at the top level of {own_file.path}, which cannot wait")
        if not function.is_async and (own_file, function) not in changed:
            changed.append((own_file, function))
            edits += _made_async(own_file, function)
            is_handler = Ref(own_file.path, function.start, function.end) in handlers
            pending += _callers(code, own_file, function, is_handler=is_handler)
        if len(changed) > _MOST_FUNCTIONS:
            raise NoFix(f"more than {_MOST_FUNCTIONS} functions would have to become asynchronous")
    notes = (
        [f"It makes {len(changed)} function{'s' * (len(changed) > 1)} async. {_UNCAUGHT}"] if changed else []
    )
    return Proposal(f"Await {called_name(call)}", tuple(edits), tuple(notes))


def _handlers(code: Code, lapse: Lapse, rows: Collection[Row]) -> Iterator[Ref]:
    """The functions on the way whose promise is taken: by the framework, or by a wrapper that waits."""
    way, known = [*lapse.calls[1:], lapse.location], {row.handler for row in rows}
    for caller, inner in zip([None, *way], way, strict=False):
        file, node = code.node(inner)
        if function := file.enclosing(node, Function):
            ref = Ref(file.path, function.start, function.end)
            if caller is None or (ref in known and _takes_promise(*code.node(caller))):
                yield ref


def _takes_promise(file: ParsedFile, call: Node) -> bool:
    user = file.parent(call)
    name = (
        called_name(user) if isinstance(user, Call) else getattr(user, "name", getattr(user, "operator", ""))
    )
    return isinstance(user, Return) or name in ("await", "resolve", *_OF_PROMISES)


def _awaiting(file: ParsedFile, call: Call) -> list[Edit]:
    user = file.parent(call)
    if isinstance(user, Unary) and user.operator == "await":
        return []
    kept = (
        [use for binding in user.bindings for use in file.uses(binding)] if isinstance(user, Declare) else []
    )
    is_typed = isinstance(user, Declare) and user.type is not None and "Promise" in file.text(user.type)
    if is_typed or any(getattr(file.parent(use), "name", "") in _OF_PROMISES for use in (call, *kept)):
        raise NoFix("the code also uses the promise itself")
    if isinstance(user, Member | Index | Call) and user.start == call.start:
        # After a line with no semicolon, the parenthesis would call what that line ends with.
        statement = next(outer for outer in file.ancestors(call) if isinstance(file.parent(outer), Block))
        is_joined = (
            statement.start == call.start and not semicolon_of(file) and not isinstance(statement, Return)
        )
        return [inserting(file, call.start, ";" * is_joined + "(await "), inserting(file, call.end, ")")]
    return [inserting(file, call.start, "await ")]


def _made_async(file: ParsedFile, function: Function) -> Iterator[Edit]:
    owner, start = file.parent(function), function.start
    if isinstance(owner, Property) and owner.end == function.end and not function.is_arrow:
        head = re.match(rb"((public|private|protected|static|override)\s+)*", file.source.data[start:])
        start += head.end() if head else 0
        if re.match(rb"(constructor\b|[gs]et\s|\*)", file.source.data[start:]):
            raise NoFix(f"{file.symbol(function)} cannot be asynchronous")
    if re.match(rb"function\s*\*", file.source.data[start:]):
        raise NoFix(f"{file.symbol(function)} is a generator")
    yield inserting(file, start, "async ")
    if function.returns and function.body:
        head_end = function.body.start
        tail = file.source.data[function.returns.start : head_end]
        text = re.sub(rb"\s*(=>[\s(]*)?\Z", b"", tail)
        if re.search(rb"\basserts\s|\sis\s", file.source.data[function.start : head_end].rpartition(b")")[2]):
            raise NoFix(f"{file.symbol(function)} narrows a type, which an asynchronous function cannot")
        if not text.startswith(b"Promise<"):
            yield inserting(file, function.returns.start, "Promise<")
            yield inserting(file, function.returns.start + len(text), ">")


def _callers(
    code: Code, file: ParsedFile, function: Function, *, is_handler: bool
) -> Iterator[tuple[ParsedFile, Call]]:
    """Each must await it. A framework takes a promise from a handler, and other code is not known to."""
    declare = file.parent(function)
    name = file.symbol(function)
    if isinstance(declare, Call) and called_name(declare) in _OF_ARRAYS:
        raise NoFix(f"`{called_name(declare)}` does not wait for its callback. Await all the answers first")
    if not (isinstance(declare, Declare) and declare.bindings):
        if not is_handler:
            raise NoFix(f"{name} would become asynchronous, and not all that calls it can be found")
        return
    for user, use in _uses(code, file, declare.bindings[0]):
        call = user.parent(use)
        if isinstance(call, Call) and call.callee is use:
            yield user, call
        elif not is_handler and not (isinstance(call, Declare) and call.kind is DeclareKind.EXPORT):
            raise NoFix(f"{name} would become asynchronous, and {user.path} hands it to other code")
    if declare.type and not is_handler:
        raise NoFix(f"{name} would become asynchronous, and its declared type would have to change")


def _uses(code: Code, file: ParsedFile, binding: Binding) -> Iterator[tuple[ParsedFile, Node]]:
    workspace = code.workspace
    yield from ((file, use) for use in file.uses(binding))
    exported = [
        name
        for name in workspace.exported_names(file.path)
        if any(
            (found.path, found.offset) == (file.path, binding.start)
            for found in workspace.lookup(file.path, name).definitions
        )
    ]
    for path in sorted({user for name in exported for user in workspace.users(file.path, name)}):
        user = workspace.parsed(path)
        if not isinstance(user, ParsedFile):
            raise NoFix(f"{path} may call {binding.name}, and cannot be read")
        yield from ((user, use) for use in _imported_uses(code, user, Ref(file.path, binding.start, 0)))


def _imported_uses(code: Code, user: ParsedFile, declared: Ref) -> Iterator[Node]:
    def leads_there(specifier: str, name: str) -> bool:
        path = code.workspace.resolve(user.path, specifier).path
        definitions = code.workspace.lookup(path, name).definitions if path else ()
        return any((found.path, found.offset) == (declared.path, declared.start) for found in definitions)

    for binding in (node for node in user.nodes if isinstance(node, Binding)):
        if (source := user.import_of(binding)) is None:
            continue
        name = binding.path[0] if binding.path else source.name or "default"
        for use in user.uses(binding):
            member = user.parent(use)
            if leads_there(source.specifier, name):
                yield use
            elif isinstance(member, Member) and leads_there(source.specifier, member.name):
                yield member
