"""Tells whether a route that start-up has declared anew is one whose row is known."""

from dataclasses import fields

from crossguard.resolver.body import Node
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.routes.route import Argument, Route, Step
from crossguard.review.store.questions import Answers
from crossguard.review.store.units import digest
from crossguard.review.values.journal import Journal
from crossguard.review.values.reads import Read
from crossguard.review.values.things import PRIMITIVES, Atom, Closure, Constructor, Opaque, Site


class Keys:
    """A key leaves out what the steps hold, which follows from work that the row has read."""

    def __init__(self, answers: Answers, journal: Journal) -> None:
        self._answers = answers
        self._journal = journal
        self._steps: dict[Step, str] = {}

    def key(self, route: Route) -> str:
        return self._digest(route)

    def _digest(self, record: Route | Step | Argument) -> str:
        return digest([self._described(getattr(record, field.name)) for field in fields(record)])

    def _described(self, part: object) -> object:
        if type(part) is Step:
            return self._steps.get(part) or self._steps.setdefault(part, self._digest(part))
        if type(part) is Argument:
            return self._digest(part)
        if type(part) is Atom:
            return self._described(part.thing)
        if isinstance(part, Site | Closure | Constructor):
            return self._place(part.file, part.node)
        if type(part) is Opaque:
            return part.type, part.path
        if type(part) is Read:
            return sorted(self._makers(part))
        if isinstance(part, tuple | dict):
            return [self._described(inner) for inner in (part.items() if isinstance(part, dict) else part)]
        return part if type(part) in PRIMITIVES or isinstance(part, str | int) else type(part).__name__

    def _place(self, file: ParsedFile, node: Node) -> object:
        outline = self._answers.outline(file.path)
        return file.path, outline and outline.anchor(node.start, node.end)

    def _makers(self, read: Read) -> set[str]:
        if read in self._journal.paths:
            return {self._journal.label(read)}
        return {label for inner in read.shared for label in self._makers(inner)}
