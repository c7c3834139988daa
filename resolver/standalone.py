"""Parses a text that belongs to no workspace, such as the earlier side of a change."""

from functools import lru_cache

from crossguard.resolver.jobs import Job
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.prisma import parse_prisma
from crossguard.resolver.source import Source, Unreadable
from crossguard.resolver.workers import run_now


@lru_cache(maxsize=16)
def parse_alone(source: Source) -> ParsedFile | Unreadable | None:
    """May be used from any thread."""
    if source.path.endswith(".prisma"):
        return parse_prisma(source)
    ((_, outcome),) = run_now([Job(b"", source.path, source.data, wants_body=True)])
    return ParsedFile(source, outcome.body) if outcome.body else outcome.unreadable
