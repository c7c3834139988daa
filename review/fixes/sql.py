"""Binds the values of a query in its library's own way."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crossguard.resolver.body import Call, Function, Loop, Member, Name, Node, Object, called_name
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Flow
from crossguard.review.fixes.origins import Part, api_of, parts_of, sink_call, through_wrappers, untrusted
from crossguard.review.fixes.patch import Edit, NoFix, Proposal
from crossguard.review.fixes.sql_appends import collected
from crossguard.review.fixes.sql_text import Slot, SqlText
from crossguard.review.fixes.sql_values import text_at, values_at
from crossguard.review.fixes.strings import Hole, Piece, in_template, substituting, template
from crossguard.review.fixes.variables import ingredients, numbered, require_movable, shown
from crossguard.review.libraries.catalogue import built_in
from crossguard.review.libraries.mends import Binding, mends
from crossguard.review.routes.conventions import Packages
from crossguard.review.rules.code import Code

_PROVIDER = re.compile(r'datasource\s+\w+\s*\{[^}]*?provider\s*=\s*"(\w+)"')
_FORMS = {"?": r"\?\??", "$1": r"\$\d+", ":name": r":\w+"}
_REPEATING = ("forEach", "map", "flatMap", "reduce")


@dataclass(frozen=True)
class _Query:
    file: ParsedFile
    call: Call
    binding: Binding
    parts: Sequence[Part]
    pieces: Sequence[Piece]
    text: SqlText
    slots: Sequence[Slot]


def bind_values(code: Code, flows: Sequence[Flow]) -> Proposal:
    """The first flow is the finding's. The others reach the same sink."""
    file, call = through_wrappers(code, flows[0], *sink_call(code, flows[0]))
    bindings = [row for row in mends().bindings_of(api_of(flows[0])) if text_at(call, row)]
    refusal = NoFix(f"Crossguard knows no way to bind a value in this call of `{called_name(call)}`")
    # A library may refuse a call that mixes two of its ways.
    used = [row for row in bindings if row.placeholder != "tag" and values_at(file, call, row).is_given]
    for binding in used or bindings:
        try:
            return _proposal(code.workspace, _read(file, call, binding, flows))
        except NoFix as reason:
            refusal = reason
    raise refusal


def _read(file: ParsedFile, call: Call, binding: Binding, flows: Sequence[Flow]) -> _Query:
    node = text_at(call, binding)
    assert node
    parts = parts_of(file, node, flows[0])
    pieces = [piece for part in parts for piece in part.pieces]
    text = SqlText(file, pieces)
    return _Query(
        file, call, binding, parts, pieces, text, text.slots(untrusted(file, pieces, flows), binding)
    )


def _proposal(workspace: Workspace, query: _Query) -> Proposal:
    edits = [_tagged(query)] if query.binding.placeholder == "tag" else _with_placeholders(workspace, query)
    notes = [
        f"`{shown(query.file, slot.holes[0].node)}` stood without quotes, so it is taken to be a number."
        for slot in query.slots
        if not slot.is_quoted
    ]
    title = "Bind the value in the query" if len(query.slots) == 1 else "Bind the values in the query"
    return Proposal(title, tuple(edits), tuple(dict.fromkeys(filter(None, (*notes, query.binding.note)))))


def _tagged(query: _Query) -> Edit:
    file, call, drops = query.file, query.call, query.binding.drops
    parts = [in_template(file, piece) for piece in query.pieces]
    left = [piece for piece in query.pieces if isinstance(piece, Hole)]
    for slot in reversed(query.slots):
        parts[slot.first : slot.last + 1] = [f"${{{slot.value}}}"]
        left = [hole for hole in left if hole not in slot.holes]
    if left:
        raise NoFix(f"a tagged template would bind `{shown(file, left[0].node)}` too, which is no value")
    if query.parts[0].statement or call.arguments[1:] or not file.text(call.callee).endswith(drops):
        raise NoFix("the text must be written in the call for it to become a tagged template")
    generics = file.source.text(call.callee.end, call.arguments[0].start).rpartition("(")[0].strip()
    return Edit(file.path, call.callee.end - len(drops), call.end, generics + template(parts))


def _with_placeholders(workspace: Workspace, query: _Query) -> list[Edit]:
    file, slots = query.file, query.slots
    values = values_at(file, query.call, query.binding)
    style = _style(workspace, query)
    if query.binding.is_textual:
        query.text.require_inert(slots, style)
    is_named = style == ":name"
    if values.holder and isinstance(values.holder, Object) != is_named:
        raise NoFix("the call passes its other values in another form")
    present = [(at, text) for at, text in query.text.placeholders if re.fullmatch(_FORMS[style], text)]
    if any(_part_of(query, slot) is not query.parts[0] for slot in slots) or values.variable:
        return collected(file, query.parts, slots, values, style, [at for at, _ in present])
    for hole in (hole for slot in slots for hole in slot.holes):
        require_movable(file, hole.node, values.call)
    count = len(values.items)
    if is_named:
        names = list(_names(query))
        marks = [f":{name}" for name in names]
        added = [(count, f"{name}: {slot.value}") for name, slot in zip(names, slots, strict=True)]
    elif style == "$1":
        _require_count(max((int(text[1:]) for _, text in present), default=0), count)
        marks = [f"${count + number}" for number in range(1, len(slots) + 1)]
        added = [(count, slot.value) for slot in slots]
    else:
        _require_count(len(query.text.placeholders), count)
        marks = ["?"] * len(slots)
        added = [(sum(at < slot.first for at, _ in present), slot.value) for slot in slots]
    edits = [
        substituting(file, query.pieces, slot.first, slot.last, mark)
        for slot, mark in zip(slots, marks, strict=True)
    ]
    return [*edits, *values.adding(added, is_named=is_named)]


def _part_of(query: _Query, slot: Slot) -> Part:
    return next(part for part in query.parts if query.pieces[slot.last] in part.pieces)


def _require_count(placeholders: int, values: int) -> None:
    if placeholders != values:
        raise NoFix("the placeholders that the query has do not match the values that it is passed")


def _style(workspace: Workspace, query: _Query) -> str:
    placeholder = query.binding.placeholder
    if placeholder not in ("driver", "shown"):
        return placeholder
    texts = [text for _, text in query.text.placeholders]
    # PostgreSQL has an operator `?` too.
    if seen := [style for style in ("$1", "?") if any(re.fullmatch(_FORMS[style], text) for text in texts)]:
        return seen[0]
    if placeholder == "shown":
        raise NoFix("the code does not show which library runs the query, and so how it takes values")
    styles = _drivers(workspace, query.file.path, is_prisma=query.binding.types == "strict")
    if styles not in (["$1"], ["?"]):
        raise NoFix("the placeholder depends on the database, and the project does not name exactly one")
    return styles[0]


def _drivers(workspace: Workspace, path: str, *, is_prisma: bool) -> list[str]:
    packages, drivers = Packages(workspace, built_in()), mends().drivers
    if not is_prisma:
        return [style for style, names in drivers.items() if packages.depends(path, names)]
    schemas = map(workspace.source, workspace.other_paths(".prisma"))
    providers = {
        name for schema in schemas if isinstance(schema, Source) for name in _PROVIDER.findall(schema.text())
    }
    return [style for style, names in drivers.items() if providers & set(names.split())]


def _names(query: _Query) -> Iterator[str]:
    """Each after its variable, and unlike any other in the file."""
    file = query.file
    if query.binding.shares_names and any(_repeats(file, outer) for outer in file.ancestors(query.call)):
        raise NoFix("the call may run more than once for one query, and each value needs a name of its own")
    taken = set(re.findall(r":(?:\.\.\.)?(\w+)", file.source.text()))
    for slot in query.slots:
        named = (node for node in ingredients(file, slot.holes[0].node) if isinstance(node, Name | Member))
        wanted = next((node.name for node in named if re.fullmatch(r"[a-z][a-zA-Z0-9]*", node.name)), "value")
        taken.add(name := next(name for name in numbered(wanted) if name not in taken))
        yield name


def _repeats(file: ParsedFile, node: Node) -> bool:
    user = file.parent(node)
    is_callback = isinstance(node, Function) and isinstance(user, Call) and called_name(user) in _REPEATING
    return is_callback or isinstance(node, Loop)
