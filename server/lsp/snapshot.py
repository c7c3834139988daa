"""All that the editor needs to know of one file at one moment. It is frozen, so any thread may read it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Self

from crossguard.resolver.imports import Import
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.review.dismissals import dismissals_in
from crossguard.review.pipeline import Checked, Inspection, Skipped
from crossguard.review.report import Outcome
from crossguard.review.scope.scope import DEFAULT_BUDGET, Scope
from crossguard.server.lsp.base import Base
from crossguard.server.lsp.route_map import FileRoutes


class Depth(Enum):
    PLAIN = auto()
    DEEP = auto()
    WIDENED = auto()
    """With the code that the budget left out."""
    CHANGE = auto()
    """With the lines that were added and removed since `HEAD`."""


@dataclass(frozen=True)
class Fingerprint:
    """The code of a scope without its position, indentation, blank lines and dismissals."""

    target: str
    context: str
    model: str = ""
    """Which model would review it."""

    @classmethod
    def of(cls, scope: Scope) -> Self:
        code = {path: _without_dismissals(scope.files[path]) for path in {each.path for each in scope.slices}}
        slices = [f"{each.path}\n{code[each.path].lines(each.start, each.end)}" for each in scope.slices]
        unseen = [f"{item.path} {item.symbol} {item.reason}" for item in scope.unseen]
        return cls(
            _digest(_without_dismissals(scope.target).text()),
            _digest(*slices, *unseen, *(note.text for note in scope.overview)),
        )


@dataclass(frozen=True)
class Review:
    """What a model made of a scope."""

    scope: Scope
    fingerprint: Fingerprint
    depth: Depth
    outcome: Outcome
    is_halted: bool = False
    """It failed for a cause that the whole workspace shares, such as a bad key."""


@dataclass(frozen=True)
class Recall:
    model: str
    find: Callable[[Scope, str, Base], tuple[Depth, Outcome] | None]
    """Gives that model's stored review of a scope, with the project's notes and the change on show."""


@dataclass(frozen=True)
class Options:
    budget: int = DEFAULT_BUDGET
    recall: Recall | None = None
    reviews_saves: bool = False


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    path: str
    inspection: Inspection | Skipped
    is_indexed: bool
    """False while callers and mounts may be missing from the scope."""
    is_private: bool = False
    """Ignored or excluded, so never to be sent."""
    withheld: str | None = None
    """Why a file that is checked is not for the model."""
    imports: tuple[Import, ...] = ()
    config_problems: tuple[str, ...] = ()
    notes: str = ""
    fingerprint: Fingerprint = Fingerprint("", "")
    recalled: Review | None = None
    just_broken: frozenset[str] = frozenset()
    """Of this file and those that it used, the ones that edits have left half-typed."""
    routes: FileRoutes = field(default_factory=FileRoutes)
    checked: Checked | None = None
    """Set while the scope is only a stand-in."""

    @property
    def is_draft(self) -> bool:
        return self.checked is not None

    @cached_property
    def sources(self) -> Mapping[str, Source]:
        """The text that the places in `inspection` refer to."""
        return sources_of(self.inspection.files) if isinstance(self.inspection, Inspection) else {}

    @property
    def scope(self) -> Scope | None:
        return self.inspection.scope if isinstance(self.inspection, Inspection) else None

    @property
    def is_half_typed(self) -> bool:
        return self.scope is not None and bool(self.scope.target.body.hidden)

    def depends_on(self, path: str) -> bool:
        """As far as can be seen: a barrel further down, or a new caller, goes unnoticed."""
        return (
            path in self.sources
            or path in self.just_broken
            or any(
                each.resolution.path == path
                or any(
                    path in found.barrels for lookup in each.names.values() for found in lookup.definitions
                )
                for each in self.imports
            )
        )


def sources_of(files: Mapping[str, ParsedFile]) -> dict[str, Source]:
    return {path: file.source for path, file in files.items()}


def _without_dismissals(file: ParsedFile) -> Source:
    """Each line keeps its number."""
    source = file.source
    for start, end in reversed([each.span for each in dismissals_in(file)]):
        data = source.data
        source = Source(file.path, data[:start] + b"\n" * data.count(b"\n", start, end) + data[end:])
    return source


def _digest(*texts: str) -> str:
    lines = filter(None, map(str.strip, "\n".join(texts).split("\n")))
    return hashlib.blake2b("\n".join(lines).encode("utf-8", "replace"), digest_size=16).hexdigest()
