"""Remembers the functions of a file in which the search for untraced sinks has found nothing."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import DecodeError, Struct, msgpack

from crossguard.resolver.source import Source, Span
from crossguard.resolver.workspace import Workspace
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.store.questions import OF_RESOLVER, Answers, Implied, Question
from crossguard.review.store.saving import is_plain, recipe
from crossguard.review.store.units import digest
from crossguard.review.values.reads import Read
from crossguard.review.values.trees import Trees


class _Search(Struct, array_like=True):
    open: list[Span]
    """The functions worth running that were not run, or in which something was found."""
    answers: list[tuple[Question, str]]


class Searched:
    """For one revision. These searches are few, so any edit of a file that one has read redoes it."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self._store = workspace.store if workspace.is_indexed else None
        self._catalogue = catalogue
        self._answers = Answers(workspace, catalogue, Trees(workspace))
        self._known: dict[Question, str] = {}

    def open_functions(self, source: Source) -> list[Span] | None:
        """None if nothing is known that still holds."""
        if self._store is None or (stored := self._store.get(self._key(source))) is None:
            return None
        try:
            search = msgpack.decode(stored, type=_Search)
        except DecodeError:
            return None
        return search.open if all(self._answer(asked) == answer for asked, answer in search.answers) else None

    def keep(self, source: Source, open_functions: list[Span], read: Read) -> None:
        if self._store is not None and is_plain(questions := set(_questions(read))):
            search = _Search(open_functions, [(question, self._answer(question)) for question in questions])
            with suppress(UnicodeError):
                self._store.put(self._key(source), msgpack.encode(search))

    def _answer(self, question: Question) -> str:
        if question not in self._known:
            self._known[question] = self._answers.answer(question)
        return self._known[question]

    def _key(self, source: Source) -> str:
        return digest("searched", recipe(self._catalogue), source.path, source.digest)


def _questions(whole: Read) -> Iterable[Question]:
    for read in whole.closure():
        for asked, path, name in read.questions:
            yield (asked.value, path, name) if asked in OF_RESOLVER else (Implied.CONTENT.value, path, "")
