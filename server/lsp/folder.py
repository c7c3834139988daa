"""One root as the event loop knows it: its open buffers and the files that have results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsprotocol import types as lsp

from crossguard.resolver.source import Source
from crossguard.review.findings import Place
from crossguard.server.lsp.analysis import Analysis
from crossguard.server.lsp.base import Base
from crossguard.server.lsp.client import Progress
from crossguard.server.lsp.positions import range_of
from crossguard.server.lsp.target import Target
from crossguard.server.lsp.tracking import follow


@dataclass(frozen=True)
class Buffer:
    uri: str
    version: int
    language: str
    source: Source
    has_bom: bool
    is_saved: bool


@dataclass(eq=False)
class Folder:
    root: Path
    shown_root: Path
    """The root as the editor spells it, which may be through a link."""
    is_stray: bool
    """It holds a file outside every workspace folder. It could be the user's home, so it is not indexed."""
    encoding: str
    analysis: Analysis = field(init=False)
    buffers: dict[str, Buffer] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    changed: set[str] = field(default_factory=set)
    """The files of the last "review changed files". They have results whether they are open or not."""
    base: Base = field(default_factory=Base)
    """What those files were compared with."""
    cancel_comparison: Callable[[], None] = lambda: None
    indexing: Progress | None = None
    is_indexed: bool = False
    is_index_cancelled: bool = False
    has_consent: bool = False
    are_exclusions_known: bool = True
    problems: tuple[str, ...] = ()

    def reporting_on(self, path: str) -> list[Target]:
        """The targets whose findings may show in this file. One that has results of its own is the newer."""
        callers = self.targets[path].callers if path in self.targets else {}
        tracked = {name: target for name, target in self.targets.items() if target.report}
        return [target for _, target in sorted((callers | tracked).items())]

    def uri_of(self, path: str) -> str:
        return self.buffers[path].uri if path in self.buffers else (self.shown_root / path).as_uri()

    def locate(self, place: Place, sources: Mapping[str, Source]) -> lsp.Location:
        """Where a place in `sources` stands in the editor now."""
        source, buffer = sources.get(place.path), self.buffers.get(place.path)
        if buffer is None:
            return lsp.Location(self.uri_of(place.path), range_of(place, source, self.encoding))
        place = follow(place, source, buffer.source)
        return lsp.Location(buffer.uri, range_of(place, buffer.source, self.encoding, has_bom=buffer.has_bom))

    def name(self, place: Place, sources: Mapping[str, Source]) -> str:
        return f"{place.path}:{self.locate(place, sources).range.start.line + 1}"
