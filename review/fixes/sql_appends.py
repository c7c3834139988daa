"""Binds the values of a query that grows with `+=`, by collecting them in an array as it grows."""

from collections.abc import Sequence

from crossguard.resolver.body import Array, Assign, Block, Call, Declare, Function, Member, Node
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.fixes.layout import before_statement, inserting, is_typescript, semicolon_of
from crossguard.review.fixes.origins import Part, is_spread
from crossguard.review.fixes.patch import Edit, NoFix
from crossguard.review.fixes.sql_text import Slot
from crossguard.review.fixes.sql_values import Values
from crossguard.review.fixes.strings import Piece, substituting
from crossguard.review.fixes.variables import declaration_of, fresh_name, other_uses, uncast

_OUT_OF_STEP = "the query's other values are collected in a way that a new one could put out of step"


def collected(
    file: ParsedFile,
    parts: Sequence[Part],
    slots: Sequence[Slot],
    values: Values,
    style: str,
    present: list[int],
) -> list[Edit]:
    """`present` are the positions of the placeholders that the text has."""
    declare = parts[0].statement
    if style == ":name" or values.items or not isinstance(declare, Declare):
        raise NoFix(_OUT_OF_STEP)
    if values.variable is None:
        if present or not file.source.data.startswith((b"let", b"var", b"const"), declare.start):
            raise NoFix(_OUT_OF_STEP)
        array, pushes = fresh_name(file, "values"), []
        annotation = ": Array<string | number>" if is_typescript(file) else ""
        declaration = f"const {array}{annotation} = []{semicolon_of(file)}"
        edits = [before_statement(file, declare, declaration), values.passing(array)]
    elif style == "?":
        array, pushes, edits = file.text(values.variable), _pushes(file, values.variable), []
    else:
        raise NoFix(_OUT_OF_STEP)
    pieces = [piece for part in parts for piece in part.pieces]
    for part in parts:
        own = [slot for slot in slots if pieces[slot.last] in part.pieces]
        if not own:
            continue
        assert part.statement
        # A placeholder takes the place of `+ value` inside the string before it.
        first = own[0].first - (pieces[own[0].first].string is None)
        if pieces[first] not in part.pieces or not _is_in_step(part.statement, own, present, pushes):
            raise NoFix(_OUT_OF_STEP)
        if style == "?":
            edits += [substituting(file, pieces, slot.first, slot.last, "?") for slot in own]
            edits += _pushing(file, part.statement, f"{array}.push({', '.join(s.value for s in own)})")
        else:
            edits += [_numbering(file, pieces, slot, array) for slot in own]
    return edits


def _pushes(file: ParsedFile, variable: Node) -> list[int]:
    """Where the array is declared, and then where it is given each of its values."""
    found = declaration_of(file, variable)
    first = uncast(found[1].value) if found and found[1].value else None
    if not (found and isinstance(first, Array)) or file.assignments(found[0]):
        raise NoFix(_OUT_OF_STEP)
    items = list(first.items)
    for use in other_uses(file, found[0], variable):
        method = file.parent(use)
        call = file.parent(method) if isinstance(method, Member) and method.name == "push" else None
        if not isinstance(call, Call) or file.enclosing(call, Function) is not file.enclosing(
            first, Function
        ):
            raise NoFix(_OUT_OF_STEP)
        items += call.arguments
    if any(map(is_spread, items)):
        raise NoFix(_OUT_OF_STEP)
    return [first.start, *(item.start for item in items)]


def _is_in_step(statement: Node, own: Sequence[Slot], present: list[int], pushes: list[int]) -> bool:
    """By this statement, the array must hold a value for each placeholder before the new ones."""
    if not pushes:
        return True
    pushed = sum(offset < statement.start for offset in pushes) - 1
    return all(sum(at < slot.first for at in present) == pushed for slot in own)


def _pushing(file: ParsedFile, statement: Declare | Assign, push: str) -> list[Edit]:
    if isinstance(file.parent(statement), Block):
        return [before_statement(file, statement, push + semicolon_of(file))]
    # It is the whole body of an `if` or a loop.
    end = statement.end + file.source.data.startswith(b";", statement.end)
    return [inserting(file, statement.start, f"{{ {push}; "), inserting(file, end, " }")]


def _numbering(file: ParsedFile, pieces: Sequence[Piece], slot: Slot, array: str) -> Edit:
    """`push` gives the new length, which is the placeholder's number."""
    string = pieces[slot.first].string or pieces[slot.first - 1].string
    assert string
    quote, push = file.source.text(string.start, string.start + 1), f"{array}.push({slot.value})"
    if quote == "`":
        return substituting(file, pieces, slot.first, slot.last, f"$${{{push}}}")
    edit = substituting(file, pieces, slot.first, slot.last, f"${quote} + {push} + {quote}")
    empty = f" + {quote}{quote}"
    is_closed_next = edit.text.endswith(f" + {quote}") and file.source.data.startswith(
        quote.encode(), edit.end
    )
    text = (edit.text + quote * is_closed_next).removesuffix(empty)
    return Edit(file.path, edit.start, edit.end + is_closed_next, text)
