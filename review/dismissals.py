"""Dismissals: comments of the form `// crossguard-ignore <class>: <reason>`.

One at the end of a line covers that line. One on a line of its own covers the next line of code, and the rest
of a statement that starts there. It dismisses the flows whose trace passes through what it covers.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from crossguard.resolver.body import Block, Markup, Node
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import is_component
from crossguard.resolver.source import Span
from crossguard.review.findings import DefectClass, Finding, Place
from crossguard.review.rules.untraced import Untraced

KEYWORD = "crossguard-ignore"

DISMISSAL = re.compile(
    rf"(?:/[/*]|<!--)[ \t]*{KEYWORD}(?![\w-])[ \t]*(?P<name>[\w-]*)[ \t]*"
    r"(?::(?P<reason>.*?)|.*?)(?:\*/|-->)?",
    re.DOTALL,
)
"""Matches the whole text of a comment, one with a wrong class or no reason too."""

_FILLER = re.compile(rb"[\s{}]*")
"""What may share a line with a comment that stands alone: in JSX it needs braces."""


@dataclass(frozen=True)
class Dismissal:
    span: Span
    place: Place
    name: str
    """The class as it is written."""
    reason: str
    line: int
    """The line that it covers."""

    @property
    def flaw(self) -> str | None:
        """Why it cannot dismiss anything."""
        if self.name not in list(DefectClass):
            return f"This dismissal must name one of the classes {', '.join(DefectClass)}."
        if not self.reason:
            return f"This dismissal needs a reason: {KEYWORD} {self.name}: <reason>."
        return None

    def dismisses(self, finding: Finding, file: ParsedFile) -> bool:
        """This comment lies in `file`."""
        steps = (place for place in _way(finding) if place.path == file.path)
        return any(self.covers(finding.defect_class, file, place) for place in steps)

    def covers(self, defect_class: DefectClass, file: ParsedFile, place: Place) -> bool:
        """`place` lies in `file`, as this comment does."""
        if self.name != defect_class or self.flaw:
            return False
        if place.line <= self.line <= place.end_line:
            return True
        return file.source.line_of(_statement_at(file, place).start) == self.line


def dismissals_in(file: ParsedFile) -> list[Dismissal]:
    source = file.source
    if KEYWORD.encode() not in source.data:
        return []
    return [
        Dismissal(
            span,
            Place.of(source, *span),
            match["name"].lower(),
            " ".join((match["reason"] or "").split()),
            _covered_line(file, span),
        )
        for span in file.body.comments
        if (match := DISMISSAL.fullmatch(source.text(*span)))
    ]


def apply_dismissals(
    findings: Iterable[Finding], target: ParsedFile, files: Mapping[str, ParsedFile], *, has_model: bool
) -> tuple[tuple[Finding, ...], tuple[Place, ...]]:
    """The findings, dismissed ones marked, and the target's comments that dismiss none, each noting why.

    `files` holds the files that their traces pass. `has_model` says whether a model review gave a result.
    """
    files = {**files, target.path: target}
    comments = cache(lambda path: dismissals_in(files[path]) if path in files else [])
    used: set[Dismissal] = set()
    marked = []
    for finding in findings:
        matches = [
            comment
            for place in _way(finding)
            for comment in comments(place.path)
            if comment.covers(finding.defect_class, files[place.path], place)
        ]
        used.update(matches)
        reason, place = (matches[0].reason, matches[0].place) if matches else (None, None)
        marked.append(replace(finding, dismissal=reason, dismissed_at=place))
    unused = (
        replace(comment.place, note=comment.flaw or _unused_note(comment, has_model))
        for comment in comments(target.path)
        if comment not in used
    )
    return tuple(marked), tuple(unused)


def undismissed(
    untraced: Sequence[Untraced], target: ParsedFile, unused: Sequence[Place]
) -> tuple[list[Untraced], tuple[Place, ...]]:
    """What no comment covers, and those of the `unused` comments that cover none of it."""
    comments = dismissals_in(target) if untraced else []
    covering = {
        item: [comment for comment in comments if comment.covers(item.defect_class, target, item.place)]
        for item in untraced
    }
    used = {comment.place for found in covering.values() for comment in found}
    left = tuple(place for place in unused if replace(place, note="") not in used)
    return [item for item in untraced if not covering[item]], left


def still_unused(target: ParsedFile, unused: Sequence[Place], others: Iterable[Finding]) -> tuple[Place, ...]:
    """Without the comments that dismiss a finding of another target, whose trace passes through this one."""
    comments = dismissals_in(target) if unused else []
    used = {
        (comment.place.line, comment.place.column)
        for finding in others
        for comment in comments
        if comment.dismisses(finding, target)
    }
    return tuple(place for place in unused if (place.line, place.column) not in used)


def dismissal_insertion(
    file: ParsedFile, place: Place, defect_class: DefectClass, reason: str
) -> tuple[int, str]:
    """The offset and the text of a comment that dismisses a finding at `place` and changes no behaviour."""
    words = f"{KEYWORD} {defect_class}: {' '.join(reason.replace('*/', '* /').split())}"
    statement = _statement_at(file, place)
    if is_component(file.path) and type(statement) is Markup:
        return statement.start, f"<!-- {re.sub('--+', '-', words)} -->"
    for line in (place.line, file.source.line_of(statement.start)):
        start, _ = file.source.span_of_lines(line, line)
        if _takes_line_comment(file, start):
            text = file.source.lines(line, line)
            indent = text[: len(text) - len(text.lstrip(" \t"))]
            return start, f"{indent}// {words}\n"
    return statement.start, f"/* {words} */ "


def _covered_line(file: ParsedFile, span: Span) -> int:
    source, (start, end) = file.source, span
    line = source.line_of(start)
    if not _FILLER.fullmatch(source.data, source.span_of_lines(line, line)[0], start):
        return line
    ends = dict(file.body.comments)
    while (filler := _FILLER.match(source.data, end)) and (end := filler.end()) in ends:
        end = ends[end]
    return source.line_of(end)


def _way(finding: Finding) -> tuple[Place, ...]:
    return finding.anchor, finding.location, *finding.trace


def _unused_note(dismissal: Dismissal, has_model: bool) -> str:
    if has_model:
        return f"This dismissal matches no {dismissal.name} finding."
    return f"This dismissal matches no {dismissal.name} finding of the checks. No model review ran."


def _statement_at(file: ParsedFile, place: Place) -> Node:
    text = file.source.lines(place.line, place.line)
    column = max(place.column, len(text) - len(text.lstrip()) + 1)
    node = file.node_at(file.source.offset(place.line, column))
    return next((outer for outer in (node, *file.ancestors(node)) if type(file.parent(outer)) is Block), node)


def _takes_line_comment(file: ParsedFile, offset: int) -> bool:
    """Inside a template or among the children of a JSX element, `//` would become part of the text."""
    body = file.body
    if any(start < offset <= end for start, end in (*body.strings, *body.comments)):
        return False
    if file.source.data.startswith(b"#!", offset):
        return False
    node = file.node_at(offset)
    return type(node) is not Markup or node.start == offset
