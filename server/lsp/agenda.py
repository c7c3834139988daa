"""Which of the files that the editor shows is looked at next, and when. It reads no clock."""

from dataclasses import dataclass, field

from crossguard.server.lsp.audit import Audit
from crossguard.server.lsp.callers import CallerSearch
from crossguard.server.lsp.snapshot import Snapshot

AT_ONCE = 0.0
# Seconds from the last keystroke to a look at the edited file, at those that use it, and at the rest.
EDITED_DELAY, DEPENDANT_DELAY, BYSTANDER_DELAY = 0.15, 0.4, 2.0


@dataclass(eq=False)
class Subject:
    path: str
    due: float | None = AT_ONCE
    is_checked: bool = False
    """Only its scope is still due."""
    edits: set[str] = field(default_factory=set)
    saves: set[str] = field(default_factory=set)
    snapshot: Snapshot | None = None
    inputs: object = None
    """What the snapshot was taken from."""
    audit: Audit | None = None
    search: CallerSearch = field(init=False)

    def __post_init__(self) -> None:
        self.search = CallerSearch(self.path)

    def depends_on(self, path: str) -> bool:
        is_used = self.snapshot is not None and self.snapshot.depends_on(path)
        return path == self.path or is_used or self.search.depends_on(path)

    def make_due(self, moment: float) -> None:
        self.due, self.is_checked = moment, False


class Agenda:
    def __init__(self) -> None:
        self.subjects: dict[str, Subject] = {}

    def add(self, path: str) -> None:
        self.subjects.setdefault(path, Subject(path)).make_due(AT_ONCE)

    def first(self) -> Subject | None:
        """Of files that are due together, all are checked before any gets its scope."""
        waiting = (each for each in self.subjects.values() if each.due is not None)
        return min(waiting, key=lambda each: (each.due, each.is_checked), default=None)

    def next_search(self, edited: str | None) -> CallerSearch | None:
        """A file's callers follow its own snapshot. Those of the file being edited go first."""
        searches = (subject.search for subject in self.subjects.values() if subject.due is None)
        due = (search for search in searches if search.is_due)
        return min(due, key=lambda search: (not search.is_checking, search.path != edited), default=None)

    def after_edit(self, path: str, now: float) -> None:
        for subject in self.subjects.values():
            if subject.path == path:
                delay = EDITED_DELAY
            else:
                delay = DEPENDANT_DELAY if subject.depends_on(path) else BYSTANDER_DELAY
            # Typing must not put off a first answer, nor that to the last keystroke in another file.
            is_awaited = subject.due == AT_ONCE or (subject.path != path and subject.path in subject.edits)
            if subject.due is None or subject.is_checked or not is_awaited:
                subject.make_due(now + delay)
            subject.edits.add(path)

    def after_change(self, now: float, path: str | None = None) -> None:
        """Every file is due. Those that use `path` go first."""
        for subject in self.subjects.values():
            is_urgent = subject.due == AT_ONCE or (path is not None and subject.depends_on(path))
            subject.make_due(AT_ONCE if is_urgent else now)
