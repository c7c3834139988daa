"""The map of a workspace, kept current by running again only what a change has touched."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.stored_facts import FactStore
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Lapse, Row
from crossguard.review.engine import Engine, functions_run, unreached, without_helpers
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.routes.route import Route
from crossguard.review.store.codec import Packed, absorb, pack
from crossguard.review.store.forks import collector_paused, share_out
from crossguard.review.store.graft import graft
from crossguard.review.store.memory import Memory, Slot
from crossguard.review.store.questions import OF_RESOLVER, PROJECT, Answers, Implied
from crossguard.review.store.recorder import Recorder
from crossguard.review.store.saving import SavedMaps
from crossguard.review.values.reads import Asked
from crossguard.review.values.trees import OwnTrees, Trees

_MOST_GRAFTS = 500
"""An engine grows a little with each request that it runs."""
_EAGER_SAVES = 2
"""Both sides of a change. After these, the editor saves only once much has been run."""
_WORTH_SAVING = 200
_FEW_EDITS = 16
"""So many files are parsed again sooner than the map is saved."""


@dataclass
class Effort:
    """What one `Analysis` has run so far, in all processes."""

    start_ups: int = 0
    rows: int = 0


class _Map(NamedTuple):
    revision: int
    rows: Sequence[Row]
    lapses: list[Lapse]
    unreached: Sequence[Row]


class Analysis:
    """Every answer is of the workspace as it is now. If `checkpoint` raises, finished rows are kept."""

    def __init__(
        self,
        workspace: Workspace,
        catalogue: Catalogue,
        checkpoint: Callable[[], None],
        store: FactStore | None = None,
    ) -> None:
        self.effort = Effort()
        self._workspace = workspace
        self._catalogue = catalogue
        self._checkpoint = checkpoint
        self._saved = SavedMaps(store, workspace, catalogue) if store else None
        self._saves = self._unsaved = self._grafts = 0
        self._map: _Map | None = None
        self._apart: tuple[int, Engine] | None = None
        self._forget()

    def rows(self) -> Sequence[Row]:
        """The whole map. The same object for as long as the workspace is unchanged."""
        return self._current().rows

    def start_up_lapses(self) -> list[Lapse]:
        """Those of code that runs before any request."""
        return self._current().lapses

    def unreached(self) -> Sequence[Row]:
        """Of the functions that build SQL or a command, and that no route runs."""
        return self._current().unreached

    @property
    def routes(self) -> list[Route]:
        """With `presumed` and `row`, for looking at single routes. These remember nothing."""
        return self._engine_apart().routes

    @property
    def presumed(self) -> list[Route]:
        return self._engine_apart().presumed

    def row(self, route: Route) -> Row:
        return self._engine_apart().row(route)

    def _engine_apart(self) -> Engine:
        if self._apart is None or self._apart[0] != self._workspace.revision:
            self._apart = self._workspace.revision, Engine(self._workspace, self._catalogue, self._checkpoint)
        return self._apart[1]

    def _forget(self) -> None:
        self._memory = Memory()
        self._trees = OwnTrees(self._workspace)
        self._recorder: Recorder | None = None
        self._revision: int | None = None
        """At which the memory was last held against the workspace."""

    def _current(self) -> _Map:
        while self._map is None or self._map.revision != self._workspace.revision:
            revision = self._workspace.revision
            try:
                with collector_paused():
                    self._map = self._update()
            finally:
                # A file has changed while it was read, and no result can tell which version it saw.
                if self._workspace.revision != revision:
                    self._forget()
        return self._map

    def _update(self) -> _Map:
        workspace, revision = self._workspace, self._workspace.revision
        digests = {path: workspace.digest(path) for path in workspace.paths()}
        saved = self._saved if workspace.is_indexed else None
        if saved and (self._recorder is None or self._saves < _EAGER_SAVES):
            self._load(saved, digests)
        edits, before = self._catch_up(digests), self.effort.start_ups
        answers = Answers(workspace, self._catalogue, self._trees)
        try:
            placed, loose = self._complete(answers)
        finally:
            answers.release()
        results = [slot.result for slot in (*placed, *loose) if slot.result]
        rows = [result.row for result in results]
        lapses = {*self._memory.lapses, *(lapse for result in results for lapse in result.lapses)}
        is_new = self.effort.start_ups > before or edits > _FEW_EDITS
        is_due = self._unsaved >= _WORTH_SAVING or self._saves < _EAGER_SAVES
        if saved and is_new and is_due and revision == workspace.revision:
            saved.save(self._memory, digests)
            self._saves, self._unsaved = self._saves + 1, 0
        rows, presumed = rows[: len(placed)], rows[len(placed) :]
        return _Map(revision, rows + without_helpers(presumed), sorted(lapses, key=repr), unreached(presumed))

    def _load(self, saved: SavedMaps, digests: dict[str, str]) -> None:
        if stored := saved.exact(digests) or (None if self._memory.slots else saved.latest()):
            self._memory, self._revision, self._recorder = stored, None, None

    def _catch_up(self, digests: dict[str, str]) -> int:
        """Forgets what no longer holds, and moves the rest to its new lines. Counts the edited files."""
        workspace, memory, recorder, trees = self._workspace, self._memory, self._recorder, self._trees
        since = None if self._revision is None else workspace.edited_since(self._revision)
        is_reshaped = since is None or not all(path in digests for path in since)
        now = {path: workspace.digest(path) for path in memory.digests.keys() - digests.keys()} | digests
        edited = {path for path, digest in now.items() if memory.digests.get(path) != digest}
        answers = Answers(workspace, self._catalogue, trees)
        # Should this be cut short, nothing is left half changed.
        self._forget()
        asked = [
            question
            for question in memory.answers
            if (is_reshaped if question[0] in OF_RESOLVER else question[1] in edited)
            and question[0] != Implied.EFFECTS
        ]
        workspace.preload(
            {path for kind, path, _ in asked if kind not in OF_RESOLVER and kind != Asked.METHODS}
        )
        stale = memory.take_in({question: answers.answer(question) for question in asked})
        if memory.surveyed is None or PROJECT not in memory.answers:
            memory.start_up = memory.surveyed = None
        elif found := {path for path in edited - memory.surveyed if answers.survey(path)}:
            memory.start_up, memory.surveyed = None, memory.surveyed | found
        memory.relocate(edited, answers)
        memory.digests = {
            path: digest for path, digest in now.items() if path in digests or path in memory.digests
        }
        is_intact = memory.start_up and self._grafts < _MOST_GRAFTS
        if recorder and not (is_intact and stale.isdisjoint(recorder.works.values())):
            recorder = None
        recorder = self._renew_trees(trees, recorder)
        self._memory, self._trees, self._recorder, self._revision = (
            memory,
            trees,
            recorder,
            workspace.revision,
        )
        return len(edited)

    def _renew_trees(self, trees: Trees, recorder: Recorder | None) -> Recorder | None:
        """The recorder, if its engine can go on with the edited files."""
        workspace = self._workspace
        for path, own in list(trees.files.items()):
            if own.source.digest == workspace.digest(path):
                continue
            if recorder and isinstance(file := workspace.parsed(path), ParsedFile):
                graft(own, file)
                recorder.engine.take_graft(path)
            else:
                recorder = None
                del trees.files[path]
        self._grafts += 1
        if recorder:
            recorder.engine.catch_up()
        return recorder

    def _complete(self, answers: Answers) -> tuple[list[Slot], list[Slot]]:
        """The routes that were found and those that are presumed, each with its result."""
        memory = self._memory
        with ExitStack() as stack:
            if self._recorder:
                self._recorder.answers = answers
            elif memory.start_up is None or not all(
                memory.slots[position].result for position in (*self._placed(), *self._loose())
            ):
                self._start(answers, stack)
            self._run(self._placed())
            self._run(loose := self._loose())
        return [memory.slots[position] for position in self._placed()], [memory.slots[n] for n in loose]

    def _placed(self) -> list[int]:
        return [position for position, slot in enumerate(self._memory.slots) if not slot.is_presumed]

    def _loose(self) -> list[int]:
        """The presumed handlers that no route has run."""
        slots = self._memory.slots
        reached = functions_run(slot.result.row for slot in slots if slot.result and not slot.is_presumed)
        return [n for n, slot in enumerate(slots) if slot.is_presumed and slot.site not in reached]

    def _start(self, answers: Answers, stack: ExitStack) -> None:
        engine = Engine(self._workspace, self._catalogue, self._checkpoint)
        engine.reuse(self._trees, self._memory.surveyed)
        if self._workspace.is_indexed and not self._trees.files:
            stack.enter_context(self._workspace.reading_ahead(engine.likely_files()))
        recorder = Recorder(engine, self._memory, answers)
        recorder.start()
        # Shared work that was cut short would spoil the engine, so from now on it stops only between rows.
        engine.checkpoint = lambda: None
        self._recorder, self._grafts = recorder, 0
        self.effort.start_ups += 1

    def _run(self, positions: Sequence[int]) -> None:
        memory, recorder = self._memory, self._recorder
        if not (due := [position for position in positions if memory.slots[position].result is None]):
            return
        assert recorder

        def run(position: int) -> Slot:
            slot = memory.slots[position]
            slot.result = recorder.result(position)
            return slot

        def here(jobs: Iterator[int]) -> None:
            for job in jobs:
                self._checkpoint()
                run(due[job])
                self._count(1)

        def in_fork(jobs: Iterator[int]) -> Packed | None:
            revision = self._workspace.revision
            self._workspace.leave_store()
            slots = [run(due[job]) for job in jobs]
            return pack(memory, slots, None) if self._workspace.revision == revision else None

        by_key = {slot.key: slot for slot in memory.slots}
        for packed in filter(None, share_out(len(due), here, in_fork, Packed | None, self._checkpoint)):
            memory.digests |= packed.digests
            for slot in absorb(memory, packed)[1]:
                self._count(by_key[slot.key].result is None)
                by_key[slot.key].result = slot.result
        here(job for job, position in enumerate(due) if memory.slots[position].result is None)

    def _count(self, rows: int) -> None:
        self.effort.rows += rows
        self._unsaved += rows
