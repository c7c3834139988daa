"""The one record of what a result read, so that it is redone when any of that changes."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum

from crossguard.resolver.body import Function
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.values.things import Site


class Asked(StrEnum):
    NAME = "name"
    """The declaration of a name at the top level of a file, or its absence."""
    STATEMENTS = "statements"
    """The other statements at the top level."""
    IMPORT = "import"
    EXPORT = "export"
    EXPORTS = "exports"
    SUBTYPES = "subtypes"
    HEIRS = "heirs"
    """The declarations of a file that extend or implement a name."""
    NAMESAKES = "namesakes"
    """The files that may define a method, by its name and that of its owner."""
    METHODS = "methods"
    """The functions of one name in a file, at any depth."""
    IMPORTERS = "importers"
    AUTO_IMPORT = "auto-import"
    DECLARATIONS = "declarations"
    """All at the top level that start-up runs or looks through."""


Question = tuple[Asked, str, str]
"""With a path and a name."""


class Read:
    """What one piece of work read. Work that is done once and shared is read through its own record."""

    __slots__ = ("called", "functions", "handed", "is_request", "questions", "shared", "subject")

    def __init__(self, *questions: Question) -> None:
        self.subject = questions[0][2] if questions else ""
        self.is_request = False
        self.functions: set[Site] = set()
        self.called: dict[Function, ParsedFile] = {}
        """Also those that were passed over, which their size decides."""
        self.handed: dict[tuple[Site, Site], int] = {}
        """For each call and the function that it means, the most `Interest` in what it was given, if any."""
        self.questions: set[Question] = set(questions)
        self.shared: set[Read] = set()

    @property
    def is_statements(self) -> bool:
        return any(asked is Asked.STATEMENTS for asked, _, _ in self.questions)

    def closure(self) -> Iterator[Read]:
        seen, pending = {self}, [self]
        while pending:
            yield (read := pending.pop())
            pending += read.shared - seen
            seen |= read.shared
