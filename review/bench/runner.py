"""Takes cells through the production pipeline and stores each roll as it ends."""

import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.bench.cell import Cell, Kind, Label, Side
from crossguard.review.bench.output import Output
from crossguard.review.bench.records import Arm, Claim, Roll, Slot
from crossguard.review.change.attribution import Baseline
from crossguard.review.change.change import Change
from crossguard.review.change.impact import assess
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.reviewer import ModelReviewer
from crossguard.review.pipeline import Inspection, Inspector, Skipped, conclude
from crossguard.review.project import Project
from crossguard.review.report import Outcome, Spending, Stage
from crossguard.review.scope.scope import Scope


@dataclass(frozen=True)
class Subject:
    """One version of a cell, inspected. That part of the pipeline is deterministic, so its rolls share it."""

    inspections: Sequence[Inspection | Skipped]
    notes: str = ""
    before: Mapping[str, Source | None] = field(default_factory=dict)
    baseline: Baseline | None = None
    turn: threading.Lock = field(default_factory=threading.Lock)

    def options(self, slot: Slot, shared: ReviewOptions) -> ReviewOptions:
        verifies = slot.arm is not Arm.VERIFIER_OFF
        return replace(
            shared, verifies=verifies, notes=self.notes, before=self.before, at_workspace=self._run
        )

    def _run(self, work: Callable[[], Scope]) -> Scope:
        with self.turn:
            return work()


def slots_of(label: Label, arms: Collection[Arm], rolls: int) -> list[Slot]:
    sides = {Kind.TRIPWIRE: [Side.VULNERABLE], Kind.CHANGE: [Side.SAFE]}.get(label.kind, list(Side))
    arms = arms if label.kind.is_scored else [Arm.STANDARD]
    return [Slot(arm, side, number) for arm in arms for side in sides for number in range(1, rolls + 1)]


def subjects(cell: Cell, slots: Sequence[Slot], budget: int) -> Iterator[tuple[Slot, Subject, float]]:
    """With the seconds that each took to prepare."""

    def version(slot: Slot) -> tuple[Side, bool]:
        return slot.side, slot.arm is Arm.SCOPE_OFF

    for (side, is_alone), group in groupby(sorted(slots, key=version), version):
        with ExitStack() as stack:
            # The folder's name gives nothing away.
            stack.callback(shutil.rmtree, scratch := tempfile.mkdtemp())
            root = Path(scratch).resolve() / "workspace"
            root.mkdir()
            cell.write(side, root)
            start = time.perf_counter()
            if cell.label.kind is Kind.CHANGE:
                subject = _inspect_change(stack, cell, root, budget)
            else:
                entry, project = cell.label.entry, cell.project_at(root)
                subject = _inspect(stack, _alone(root, entry) if is_alone else root, entry, project, budget)
            seconds = time.perf_counter() - start
            # Any of its rolls may ask for code.
            weakref.finalize(subject, stack.pop_all().close)
        for slot in group:
            yield slot, subject, seconds
            seconds = 0.0


@dataclass(frozen=True, kw_only=True)
class Bench:
    output: Output
    reviewer: ModelReviewer | None
    """One with no store. None measures the built-in checks."""
    budget: int
    concurrency: int

    def run(self, work: Sequence[tuple[Cell, list[Slot]]], progress: Callable[[int, int], None]) -> None:
        """Skips the rolls that have a result. Stops at a fault that every request would meet."""
        for cell, slots in work:
            self.output.plan(cell.label, slots)
        due = [
            (cell, [slot for slot in slots if self.output.roll(cell.label, slot).failure])
            for cell, slots in work
        ]
        total = sum(len(slots) for _, slots in due)
        jobs = ((cell.label, *each) for cell, slots in due for each in subjects(cell, slots, self.budget))
        options = ReviewOptions()
        running: set[Future[None]] = set()
        with ThreadPoolExecutor(self.concurrency) as pool:
            try:
                for started, job in enumerate(jobs):
                    running = _wait(running, self.concurrency - 1)
                    progress(started - len(running), total)
                    if self.reviewer and self.reviewer.halt:
                        break
                    running.add(pool.submit(self._roll, *job, options))
                _wait(running, 0)
            finally:
                options.cancelled.set()

    def _roll(
        self, label: Label, slot: Slot, subject: Subject, seconds: float, options: ReviewOptions
    ) -> None:
        start = time.perf_counter()
        options = subject.options(slot, options)
        claims: list[Claim] = []
        failures: list[str] = []
        spending = Spending()
        for inspection in subject.inspections:
            outcome = None
            if self.reviewer and isinstance(inspection, Inspection):
                # A model gets no credit for what the checks find.
                inspection = replace(inspection, checks=Outcome())
                outcome = self.reviewer.review(inspection.scope, options)
            report = conclude(inspection, outcome)
            spending += report.spending
            claims += [
                Claim.of(each, subject.baseline.is_introduced(each) if subject.baseline else None)
                for each in report.findings
            ]
            if isinstance(inspection, Skipped) or (outcome and not _is_whole(outcome, options)):
                failures += report.problems or ["The review did not finish."]
        roll = Roll(
            claims=tuple(claims),
            failure=" ".join(dict.fromkeys(failures)) or None,
            dollars=spending.dollars,
            tokens=spending.tokens,
            seconds=seconds + time.perf_counter() - start,
        )
        self.output.save(label, slot, roll)


def _is_whole(outcome: Outcome, options: ReviewOptions) -> bool:
    """A verifier that never answered would look like one that lowers nothing."""
    lacks_verdicts = options.verifies and outcome.findings and Stage.VERIFY not in outcome.stages
    return not outcome.has_failed and not lacks_verdicts


def _wait(running: set[Future[None]], down_to: int) -> set[Future[None]]:
    while len(running) > down_to:
        done, running = wait(running, return_when=FIRST_COMPLETED)
        for future in done:
            future.result()
    return running


def _inspect(stack: ExitStack, root: Path, entry: str, project: Project, budget: int) -> Subject:
    workspace = stack.enter_context(Workspace(root, aliases=project.aliases))
    workspace.index()
    return Subject([Inspector(workspace, project).inspect(entry, budget)], project.notes)


def _alone(root: Path, entry: str) -> Path:
    """A workspace of the entry and the manifests above it, which tell a package from a missing file."""
    alone = root.with_name("alone")
    for path in (Path(entry), *(folder / "package.json" for folder in Path(entry).parents)):
        (alone / path).parent.mkdir(parents=True, exist_ok=True)
        if (root / path).is_file():
            shutil.copyfile(root / path, alone / path)
    return alone


def _inspect_change(stack: ExitStack, cell: Cell, root: Path, budget: int) -> Subject:
    cell.write(Side.VULNERABLE, earlier := root.with_name("earlier"))
    old, new = _sources(earlier), _sources(root)
    paths = [path for path in {*old, *new} if old.get(path) != new.get(path)]
    change = Change({path: old.get(path) for path in paths}, {path: new.get(path) for path in paths})
    inspector = Inspector(stack.enter_context(Workspace(root)), Project())
    impact = assess(inspector, change)
    inspections = [inspector.inspect(path, budget) for path in (*impact.changed, *impact.affected)]
    return Subject(inspections, before=change.before, baseline=impact.baseline)


def _sources(root: Path) -> dict[str, Source]:
    files = {file.relative_to(root).as_posix(): file for file in root.rglob("*") if file.is_file()}
    return {path: Source.from_bytes(path, file.read_bytes()) for path, file in files.items()}
