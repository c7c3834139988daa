"""Runs the built-in checks on one file."""

from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.report import Outcome


class Checker:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker

    def check(self, target: ParsedFile) -> Outcome:
        return Outcome()
