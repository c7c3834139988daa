"""The results of the last review of a whole root or of its change, and the record that brings them back."""

import asyncio
import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from crossguard.cache.journal import Journal
from crossguard.review.report import FileReport, Status
from crossguard.server import home
from crossguard.server.lsp.snapshot import Snapshot
from crossguard.server.lsp.survey import Survey
from crossguard.server.lsp.target import Target
from crossguard.server.reviewed import Reviewed


@dataclass(eq=False)
class Overview:
    paths: tuple[str, ...] | None
    """Those of a change, or None for all."""
    files: dict[str, Reviewed] = field(default_factory=dict)
    """What the checks made of each."""
    targets: dict[str, Target] = field(default_factory=dict)
    """The files that have something to show."""
    unreviewed: dict[str, Reviewed] = field(default_factory=dict)
    """The files whose model review fell short or did not run. They hold only what `files` does not say."""
    model_summary: str = ""
    """Empty if no model took part."""
    upkeep: asyncio.Task[None] | None = None

    def take(self, survey: Survey) -> set[str]:
        """Gives the files whose diagnostics may differ now."""
        self.files = {file.path: file for file in survey.files}
        before, self.targets = self.targets, {own.path: _target_of(own) for own in survey.snapshots}
        pairs = ((before.get(path), self.targets.get(path)) for path in {*before, *self.targets})
        differing = (target for old, new in pairs if _shown(old) != _shown(new) for target in (old, new))
        return {path for target in differing if target for path in target.marked_paths}

    def take_review(self, file: Reviewed) -> None:
        if (checked := self.files.get(file.path)) is None:
            return
        told = {(item.path, item.symbol) for item in checked.unseen}
        unseen = tuple(item for item in file.gaps if (item.path, item.symbol) not in told)
        problems = tuple(problem for problem in file.problems if problem not in checked.problems)
        self.unreviewed.pop(file.path, None)
        if unseen or problems:
            self.unreviewed[file.path] = replace(file, unseen=unseen, problems=problems)

    def take_omission(self, path: str, problem: str) -> None:
        report = FileReport(path, Status.DEGRADED, problems=(problem,))
        self.take_review(Reviewed.of(report, is_excluded=False, has_model=True))

    def close(self) -> set[str]:
        """Gives the files that showed something of it."""
        if self.upkeep:
            self.upkeep.cancel()
        return {path for target in self.targets.values() for path in target.marked_paths}

    @property
    def incomplete(self) -> list[Reviewed]:
        of_model = (file for path, file in self.unreviewed.items() if path in self.files)
        return [file for file in (*self.files.values(), *of_model) if file.is_incomplete]


class Record(msgspec.Struct, frozen=True):
    """It holds no finding. After a restart the checks run again, and the model's reviews are in the cache."""

    is_of_change: bool
    kept: tuple[str, ...] = ()
    """The files in which the model found something."""
    model_summary: str = ""


def read_record(root: Path) -> Record | None:
    """At worst, the user asks for the review again."""
    with suppress(OSError, ValueError):
        return msgspec.json.decode(
            Journal(home.overviews_folder()).file(_name(root)).read_bytes(), type=Record
        )
    return None


def write_record(root: Path, record: Record | None) -> None:
    """None forgets it. Raises `OSError`."""
    journal = Journal(home.overviews_folder())
    if record is None:
        return journal.remove(_name(root))
    journal.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return journal.write(_name(root), msgspec.json.encode(record))


def _target_of(snapshot: Snapshot) -> Target:
    target = Target(snapshot.path)
    target.take_snapshot(snapshot, frozenset())
    return target


def _name(root: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()


def _shown(target: Target | None) -> object:
    report = target and target.report
    return target and report and (report.findings, report.unseen, report.problems, target.sources)
