"""Source text that is fit for a report, which may well end in a CI log."""

import re
from collections.abc import Iterable, Iterator

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.prisma import parse_prisma
from crossguard.resolver.source import Source, Span, Unreadable
from crossguard.resolver.workspace import Workspace
from crossguard.review.findings import Finding
from crossguard.review.secrets.literals import secrets_in

_WRITTEN_CREDENTIALS = frozenset({259, 321, 798, 1392, 1393, 1394})
"""The CWEs of a hard-coded or default password or key."""


def without_secrets(workspace: Workspace, findings: Iterable[Finding], path: str) -> Source | Unreadable:
    """An asterisk stands for each character of a secret, so that columns hold."""
    schema = workspace.source(path) if path.endswith(".prisma") else None
    file = parse_prisma(schema) if isinstance(schema, Source) else workspace.parsed(path)
    if isinstance(file, Unreadable):
        return file
    return masked(file.source, secret_spans(file, findings))


def secret_spans(file: ParsedFile, findings: Iterable[Finding]) -> list[Span]:
    return [*secrets_in(file), *_flagged_strings(file, findings)]


def masked(source: Source, spans: Iterable[Span]) -> Source:
    pieces, position = [], 0
    for start, end in sorted(spans):
        start, end = max(start, position), max(end, position)
        pieces += [source.text(position, start), re.sub(".", "*", source.text(start, end))]
        position = end
    return Source.from_text(source.path, "".join((*pieces, source.text(position))))


def _flagged_strings(file: ParsedFile, findings: Iterable[Finding]) -> Iterator[Span]:
    """A finding can know a string for a secret by its use in another file."""
    source = file.source
    for finding in findings:
        is_flagged = finding.cwe in _WRITTEN_CREDENTIALS and finding.location.path == file.path
        for place in (finding.location, *finding.also_at) if is_flagged else ():
            first, last = source.span_of_lines(place.line, place.end_line)
            for start, end in file.body.strings:
                if first <= start < last:
                    quote = source.data[start] in b"\"'"
                    yield start + quote, end - quote
