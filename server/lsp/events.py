"""What an analysis tells the event loop."""

from dataclasses import dataclass

from crossguard.resolver.source import Source
from crossguard.server.lsp.snapshot import Snapshot

Wording = tuple[str, str]
"""A dismissal's class and reason, by which it is known again after an edit."""


@dataclass(frozen=True)
class Inspected:
    snapshot: Snapshot
    buffer: Source | None
    """The editor's text of the file when the snapshot was taken."""
    edits: frozenset[str] = frozenset()
    """The files that the editor has changed since this file's last whole snapshot."""
    saves: frozenset[str] = frozenset()
    """Those that it has saved. They are held back until the index is whole."""


@dataclass(frozen=True)
class Reached:
    """`caller` has findings that lie in the open file `path`."""

    path: str
    caller: str
    snapshot: Snapshot | None
    """Of the caller. None if it has none there any more."""


@dataclass(frozen=True)
class CallersChecked:
    """It follows each whole snapshot of `path`."""

    path: str
    callers: frozenset[str]
    """All that were reported and still stand."""
    incomplete: tuple[str, ...] | None
    """The callers whose check did not finish. None if they could not be searched for."""


@dataclass(frozen=True)
class Audited:
    path: str
    unused: frozenset[Wording]


@dataclass(frozen=True)
class Indexing:
    done: int
    total: int


@dataclass(frozen=True)
class IndexingEnded:
    is_whole: bool


@dataclass(frozen=True)
class Troubled:
    """All that is wrong with the root at present."""

    problems: tuple[str, ...]


Event = Inspected | Reached | CallersChecked | Audited | Indexing | IndexingEnded | Troubled
