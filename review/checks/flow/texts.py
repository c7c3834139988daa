"""What putting data into a longer text does to it: where it lands decides what it can do."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from crossguard.resolver.body import Node
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.flow.data import UNKNOWN, Kind, Move, Step, Taint, Value, all_taints, holding
from crossguard.review.checks.marks import FIXED_HOST, NO_MARKS, Hazard, Marks, Trait

_KEPT = 160
"""How much is kept of each end of a long text."""

_SQL_STATEMENT = re.compile(
    r"(?i:\bselect\b.*\bfrom\b|\binsert\s+into\b|\bupdate\s+\S+\s+set\b|\bdelete\s+from\b|\b(order|group)\s+by\b)"
    r"|\b(SELECT|WHERE|AND|OR|JOIN|LIMIT|VALUES|I?LIKE|(DROP|ALTER|CREATE) TABLE)\b"
    r"|\0 (NOT )?(IN|IS|BETWEEN|ASC|DESC)\b|^\s*(and|or|where) \S*\0",
    re.DOTALL,
)
_SQL_OPERAND = re.compile(r"(\s(=|!=|<>|[<>]=?)|\b(?i:i?like|in))\s*\(?'%?$")
_TAG = re.compile(r"<(!(?i:doctype)|/[a-z][a-z0-9]*>|[a-z][a-z0-9]*(\s+[a-z-]+=|>|\s*/>))")
_OPEN_APOSTROPHE = re.compile(r"""[=(,:]\s*'[^'"<>]*$""")
_OPEN_HOST = re.compile(r"([^/]*:)?//[^/?#\0]*")


def composed(file: ParsedFile, parts: Sequence[tuple[Node, Value]]) -> Value:
    """The text of a template or a concatenation."""
    texts = [UNKNOWN if value.text is None else value.text for _, value in parts]
    whole = "".join(texts)
    taints: list[Taint] = []
    context: Marks | None = None
    for position, (node, value) in enumerate(parts):
        if value.taints or value.fields:
            context = _context(whole) if context is None else context
            before = "".join(texts[:position])[-_KEPT:]
            taints += _placed(value, file, node, before, context) if len(whole) > 1 else value.taints
    text = whole if len(whole) <= 2 * _KEPT else whole[:_KEPT] + UNKNOWN + whole[-_KEPT:]
    is_constant = all(value.is_constant for _, value in parts)
    return replace(holding(taints), text=text, is_constant=is_constant)


def _context(whole: str) -> Marks:
    if _TAG.search(whole):
        return frozenset({Trait.IN_MARKUP})
    return frozenset({Trait.IN_SQL}) if _SQL_STATEMENT.search(whole) else NO_MARKS


def _placed(value: Value, file: ParsedFile, node: Node, before: str, context: Marks) -> Iterator[Taint]:
    if not context and _SQL_OPERAND.search(before):
        context = frozenset({Trait.IN_SQL})
    gained = context | _host_marks(before) | {Trait.COMPOSED}
    for taint in all_taints(value):
        if taint.kind is Kind.CARRIER:
            continue
        move = Move.COMPOSE if context <= taint.marks else Move.SPLICE
        placed = taint.derived(
            gained | FIXED_HOST if before == "/" and Trait.SEGMENT in taint.marks else gained
        )
        if Trait.PERCENT_ENCODED in taint.marks and context and _is_between_apostrophes(before):
            placed = replace(placed, marks=placed.marks - {Hazard.HTML, Hazard.SQL, Trait.PERCENT_ENCODED})
        is_news = move is Move.SPLICE or not taint.trace or taint.trace[-1].move is not Move.COMPOSE
        yield placed.after(Step(file, node, move)) if is_news else placed


def _is_between_apostrophes(before: str) -> bool:
    return _OPEN_APOSTROPHE.search(before) is not None and before.rpartition("\n")[2].count("'") % 2 == 1


def _host_marks(before: str) -> Marks:
    """Data can choose the host of a URL only if nothing before it has ended the host."""
    if not before or _OPEN_HOST.fullmatch(before):
        return NO_MARKS
    return frozenset({Hazard.REQUEST}) if before == "/" else FIXED_HOST
