"""Runs the built-in checks on one file."""

import logging
from collections.abc import Iterator
from functools import cache, partial

from crossguard.resolver.body import Function
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks import reporting
from crossguard.review.checks.entries import Entry, entries_in
from crossguard.review.checks.flow.analysis import Analysis
from crossguard.review.checks.flow.events import Events
from crossguard.review.checks.flow.handlers import run_entry
from crossguard.review.checks.guards.lapses import lapses_in
from crossguard.review.checks.guards.ownership import unscoped_selections
from crossguard.review.checks.schemas import SchemaReader
from crossguard.review.checks.untraced import untraced_in
from crossguard.review.findings import Finding
from crossguard.review.report import Outcome, Stage, Untraced
from crossguard.review.roles import is_unloaded_test
from crossguard.review.scope.users import Users

_log = logging.getLogger(__name__)


class Checker:
    def __init__(self, linker: Linker) -> None:
        self._analysis = Analysis(linker)

    def entries(self, file: ParsedFile) -> list[Entry]:
        return entries_in(self._analysis.linker, self._analysis.schemas, file)

    def check(self, target: ParsedFile) -> Outcome:
        try:
            return self._check(target)
        except RecursionError:
            cause = "its code is nested too deep"
        except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
            _log.exception("The checks failed on %s", target.path)
            cause = "a fault in Crossguard"
        # One file must not end a whole run. What was under way is lost, so nothing of it is kept.
        self._analysis = Analysis(self._analysis.linker)
        return Outcome(problems=(f"The checks did not finish: {cause}.",))

    def _check(self, target: ParsedFile) -> Outcome:
        self._analysis.summaries.begin_target()
        runs = list(self._runs(target))
        workspace = self._analysis.linker.workspace
        # A call through an interface leads to its test doubles too.
        findings = [
            finding
            for finding in self._findings(target, runs)
            if not is_unloaded_test(workspace, finding.location.path)
        ]
        bounds = sorted({bound for _, events in runs for bound in events.bounds})
        return Outcome(
            (Stage.CHECKS,),
            reporting.numbered(findings),
            tuple(f"The checks did not finish: {bound}." for bound in bounds),
            untraced=self._untraced(target) if workspace.is_indexed else (),
        )

    def _untraced(self, target: ParsedFile) -> tuple[Untraced, ...]:
        self._analysis.summaries.begin_target()
        upward = self._analysis.linker.apart()
        entries = cache(partial(entries_in, upward, SchemaReader(upward)))
        found = untraced_in(self._analysis, Users(upward), entries, target)
        return tuple({item.place.line: item for item in found}.values())

    def _runs(self, target: ParsedFile) -> Iterator[tuple[Entry, Events]]:
        """A helper that a handler was seen to call is not run again without what that handler proved."""
        has_run: set[Function] = set()
        for entry in self.entries(target):
            if not (entry.is_presumed and entry.node in has_run):
                run = run_entry(self._analysis, target, entry)
                has_run |= run.has_run
                yield entry, run.events

    def _findings(self, target: ParsedFile, runs: list[tuple[Entry, Events]]) -> Iterator[Finding]:
        analysis = self._analysis
        for entry, events in runs:
            yield from reporting.flow_findings(target, entry, events.reaches.values())
        own = list(lapses_in(analysis.linker, target, target.body.module))
        own += [
            each for node in target.nodes if type(node) is Function for each in analysis.lapses(target, node)
        ]
        yield from (reporting.lapse_finding(target, lapse, ()) for lapse in own)
        for _, events in runs:
            for (file, function), way in events.lapses.items():
                if isinstance(function, Function):
                    lapses = (lapse for lapse in analysis.lapses(file, function) if lapse not in own)
                    yield from (reporting.lapse_finding(target, lapse, way) for lapse in lapses)
        for unscoped in unscoped_selections(analysis, target, runs):
            yield reporting.ownership_finding(target, unscoped)
