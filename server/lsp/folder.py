"""One root as the event loop knows it: its open buffers and the files that have results."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsprotocol import types as lsp

from crossguard.resolver.source import Source
from crossguard.review.findings import Place
from crossguard.server.lsp.analysis import Analysis
from crossguard.server.lsp.base import NO_BASE, Base
from crossguard.server.lsp.client import Progress
from crossguard.server.lsp.overview import Overview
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
    kept: set[str] = field(default_factory=set)
    """The files that stay among the `targets` while they are closed, for what a model made of them."""
    overview: Overview | None = None
    base: Base = NO_BASE
    review: asyncio.Task[None] | None = None
    """The latest of many files."""
    indexing: Progress | None = None
    is_indexed: bool = False
    is_index_cancelled: bool = False
    has_consent: bool = False
    are_exclusions_known: bool = True
    problems: tuple[str, ...] = ()

    def reporting_on(self, path: str) -> list[Target]:
        """The targets whose findings may show in this file. One that has results of its own is the newer."""
        if path in self.buffers and path in self.targets:
            others = self.targets[path].callers
        else:
            others = self.overview.targets if self.overview else {}
        tracked = {name: target for name, target in self.targets.items() if target.report}
        return [target for _, target in sorted((others | tracked).items())]

    def noted(self, path: str) -> Target | None:
        """The target whose notes on coverage show in this file."""
        if path in self.buffers or path in self.kept:
            return self.targets.get(path)
        overview = self.overview
        return overview.targets.get(path) if overview and overview.paths is not None else None

    def cancel_review(self) -> bool:
        return self.review is not None and self.review.cancel()

    def close(self) -> set[str]:
        """Gives the closed files that showed something of its overview."""
        overview, self.overview = self.overview, None
        self.cancel_review()
        self.analysis.stop()
        return overview.close() if overview else set()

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
