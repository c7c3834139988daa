"""Describes a scope in plain text, for the terminal and the editor."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from crossguard.review.findings import Place
from crossguard.review.scope.scope import Scope, Slice, Unseen, UnseenReason
from crossguard.server.wording import counted

_DEEPEST_INDENT = 12


def scope_tree(scope: Scope) -> str:
    """Each slice under the one that leads to it, with its size and reason, and then what is unseen."""
    files = len({piece.path for piece in scope.slices})
    lines = [
        f"{scope.target.path}: {'degraded' if scope.is_degraded else 'complete'}",
        f"A review sees this file ({len(scope.target.source.data):,} bytes) and "
        f"{counted(len(scope.slices), 'slice')} of {counted(files, 'other file')} ({scope.size:,} bytes).",
    ]
    sections = {
        "Its parts, each with a budget of its own": map(_part, scope.parts),
        "Its map": (f"  {note.text}" for note in scope.overview),
        "What it uses": _forest([piece for piece in scope.slices if not piece.is_upward]),
        "What runs before it": _forest([piece for piece in scope.slices if piece.is_upward]),
        "Unseen, and used directly": _direct([item for item in scope.unseen if item.direct]),
        "Unseen, though it decides a route": _direct(
            [item for item in scope.unseen if item.is_deciding and not item.direct]
        ),
        "Unseen, further away": _distant([item for item in scope.unseen if not item.degrades]),
    }
    for title, section in sections.items():
        if body := list(section):
            lines += ["", title, *body]
    return "\n".join(line.replace("\n", " ") for line in lines)


def _part(part: Scope) -> str:
    lines = ", ".join(f"{first}-{last}" if last > first else f"{first}" for first, last in part.target_lines)
    return f"  {counted(len(part.slices), 'slice')} ({part.size:,} bytes) with lines {lines}"


def _forest(slices: Sequence[Slice]) -> Iterator[str]:
    """A slice's `via` extends that of the slice that leads to it, which was chosen earlier."""
    below: dict[Slice | None, list[Slice]] = defaultdict(list)
    reached_by: dict[tuple[Place, ...], list[Slice]] = defaultdict(list)
    for piece in slices:
        below[_parent(piece, reached_by)].append(piece)
        reached_by[piece.via].append(piece)
    pending = [(piece, "", piece is below[None][-1]) for piece in reversed(below[None])]
    while pending:
        piece, indent, is_last = pending.pop()
        lines = f"{piece.start}-{piece.end}" if piece.end > piece.start else f"{piece.start}"
        label = f"{piece.symbol}  {piece.path}:{lines}  {piece.size:,} bytes  ({piece.why})"
        yield f"{indent}{'└─ ' if is_last else '├─ '}{label}"
        deeper = (indent + ("   " if is_last else "│  "))[: 3 * _DEEPEST_INDENT]
        pending += ((child, deeper, child is below[piece][-1]) for child in reversed(below[piece]))


def _parent(piece: Slice, reached_by: Mapping[tuple[Place, ...], list[Slice]]) -> Slice | None:
    for length in range(len(piece.via) - 1, 0, -1):
        if nearest := reached_by.get(piece.via[:length]):
            site = piece.via[-1]
            return next((each for each in nearest if each.holds(site.path, site.line)), nearest[0])
    return None


def _direct(items: Sequence[Unseen]) -> Iterator[str]:
    for item in items:
        yield f"  {item.symbol}  {item.path}  {item.reason}"
        if item.remedy:
            yield f"    {item.remedy}"


def _distant(items: Sequence[Unseen]) -> Iterator[str]:
    groups: dict[tuple[UnseenReason, str], list[str]] = defaultdict(list)
    for item in items:
        groups[item.reason, item.path].append(item.symbol)
    for (reason, path), symbols in sorted(groups.items()):
        yield f"  {reason}  {path}: {', '.join(symbols)}"
