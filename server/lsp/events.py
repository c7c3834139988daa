"""What an analysis tells the event loop."""

from dataclasses import dataclass

from crossguard.resolver.source import Source
from crossguard.server.lsp.audit import Wording
from crossguard.server.lsp.snapshot import Snapshot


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


Event = Inspected | Audited | Indexing | IndexingEnded | Troubled
