"""Runs the checks again with a patch laid over the files in memory, and compares the two results."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from crossguard.resolver.body import Call
from crossguard.resolver.imports import ImportStatus
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Access, Row
from crossguard.review.dismissals import dismissals_in
from crossguard.review.findings import Finding, Place
from crossguard.review.fixes.patch import NoFix, Patch
from crossguard.review.libraries.rows import Hazard
from crossguard.review.pipeline import Inspection, Inspector
from crossguard.review.rules.inquiry import is_by_example
from crossguard.review.rules.wording import WORDINGS

_OPENNESS = [Access.GUARDED, Access.UNKNOWN, Access.ANONYMOUS]


@dataclass(frozen=True)
class _FileState:
    syntax_errors: int
    broken_imports: set[str]
    dismissals: int
    gaps: int


@dataclass(frozen=True)
class _State:
    rows: Sequence[Row]
    findings: Sequence[Finding]
    files: Mapping[str, _FileState]


class SecondReview:
    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        # Judging the map is most of the work, and what comes after one fix comes before the next.
        self._findings = lru_cache(maxsize=2)(lambda _digests: inspector.flows())

    def require_sound(self, finding: Finding, patches: Sequence[Patch]) -> None:
        """Raises `NoFix` unless they mend the finding and do no harm. The workspace is left as it was."""
        workspace, by_path = self._inspector.workspace, {patch.path: patch for patch in patches}
        before = self._state(list(by_path))
        with laid_over(workspace, [patch.after for patch in patches]):
            after = self._state(list(by_path))
            faults = [
                *_file_faults(before, after),
                *_route_faults(before.rows, after.rows),
                *_finding_faults(finding, before, after, by_path),
                *_deletions(workspace, finding, by_path),
            ]
        if faults:
            raise NoFix(f"a mend was tried and failed the second review: {faults[0]}")

    def _state(self, paths: Sequence[str]) -> _State:
        inspector, workspace = self._inspector, self._inspector.workspace
        files = {path: _file_state(inspector, path) for path in paths}
        digests = tuple(map(workspace.digest, workspace.paths()))
        return _State(inspector.checker.map.rows, self._findings(digests), files)


@contextmanager
def laid_over(workspace: Workspace, sources: Sequence[Source]) -> Iterator[None]:
    """An editor's buffer that lay there before comes back."""
    earlier = {new.path: workspace.source(new.path) for new in sources if workspace.is_overlaid(new.path)}
    try:
        for source in sources:
            workspace.overlay(source.path, source)
        workspace.index()
        yield
    finally:
        for source in sources:
            if isinstance(buffer := earlier.get(source.path), Source):
                workspace.overlay(source.path, buffer)
            else:
                workspace.remove_overlay(source.path)
        workspace.index()


def moved(place: Place, patches: Mapping[str, Patch]) -> Place:
    """Where its start stands after the patches."""
    if (patch := patches.get(place.path)) is None:
        return place
    offset = patch.moved(patch.before.offset(place.line, place.column))
    return Place.of(patch.after, offset, offset)


def _file_state(inspector: Inspector, path: str) -> _FileState:
    workspace, inspection = inspector.workspace, inspector.inspect_without_scope(path)
    file = workspace.parsed(path)
    if not isinstance(inspection, Inspection) or not isinstance(file, ParsedFile):
        raise NoFix(f"it would change {path}, which Crossguard does not review")
    broken = {
        f"{name} from {statement.specifier}"
        for statement in workspace.imports(path)
        for name, lookup in statement.names.items()
        if statement.resolution.status is ImportStatus.UNRESOLVED
        or not (lookup.definitions or lookup.departures)
    }
    gaps = len(inspection.scope.unseen) + len(inspection.checks.problems) + len(inspection.checks.untraced)
    return _FileState(len(file.hidden), broken, len(dismissals_in(file)), gaps)


def _file_faults(before: _State, after: _State) -> Iterator[str]:
    for path, old in before.files.items():
        new = after.files[path]
        if new.syntax_errors > old.syntax_errors:
            yield f"{path} does not parse"
        yield from (
            f"the import of {name} does not resolve" for name in new.broken_imports - old.broken_imports
        )
        if new.dismissals > old.dismissals:
            yield "it adds a dismissal"
        if new.gaps > old.gaps:
            yield f"less of {path} is covered"


def _route_faults(before: Sequence[Row], after: Sequence[Row]) -> Iterator[str]:
    later = _by_route(after)
    for key, old in _by_route(before).items():
        if (new := later.get(key)) is None:
            yield f"{old.title} is gone"
            continue
        required = [{guard.requires for guard in row.guards if not guard.is_partial} for row in (old, new)]
        if _OPENNESS.index(new.access) > _OPENNESS.index(old.access) or required[0] - required[1]:
            yield f"{old.title} is open to more callers"
        if set(new.bounds) - set(old.bounds) or (
            new.access is Access.UNKNOWN and set(new.unseen) - set(old.unseen)
        ):
            yield f"less of {old.title} is covered"
        used = [
            {(data.table, data.operation) for data in row.data if "?" not in data.table} for row in (old, new)
        ]
        yield from (f"{old.title} no longer uses {table}" for table, _ in sorted(used[0] - used[1]))


def _by_route(rows: Sequence[Row]) -> dict[Hashable, Row]:
    copies: Counter[Hashable] = Counter()
    found: dict[Hashable, Row] = {}
    for row in rows:
        key = row.kind, row.method, row.pattern, row.location.path
        copies[key] += 1
        found[key, copies[key]] = row
    return found


def _finding_faults(
    mended: Finding, before: _State, after: _State, patches: Mapping[str, Patch]
) -> Iterator[str]:
    """An id changes with the code that it flags, so a finding is known by its kind and its line."""

    def key(finding: Finding, place: Place) -> Hashable:
        return finding.defect_class, finding.cwe, place.path, place.line

    known = {key(finding, moved(finding.location, patches)) for finding in before.findings}
    gone = key(mended, moved(mended.location, patches))
    beside = {f.id for f in before.findings if key(f, moved(f.location, patches)) == gone} - {mended.id}
    for finding in after.findings:
        if key(finding, finding.location) == gone and finding.id not in beside:
            yield "the finding is still there"
        elif key(finding, finding.location) not in known and not _is_remainder(finding, mended):
            yield f"it brings a new finding ({finding.title})"


def _is_remainder(finding: Finding, mended: Finding) -> bool:
    """Whether it was there before the mend, which only lets it show."""
    if is_by_example(finding) and set(finding.routes).isdisjoint(mended.routes):
        return True
    # A value that could be a command could be an option too. The fix says that it still can.
    kinds = WORDINGS[Hazard.OPTION].cwe, WORDINGS[Hazard.SHELL].cwe
    return (finding.cwe, mended.cwe) == kinds and finding.symbol == mended.symbol


def _deletions(workspace: Workspace, finding: Finding, patches: Mapping[str, Patch]) -> Iterator[str]:
    """The call that a finding ends in is the feature, so the statement must still make one."""
    end = finding.trace[-1] if finding.trace else finding.location
    if (patch := patches.get(end.path)) and isinstance(file := workspace.parsed(end.path), ParsedFile):
        line = moved(end, patches).line
        was_call = "(" in patch.before.lines(end.line, end.line)[end.column - 1 : end.end_column]
        if was_call and not any(type(node) is Call and _is_on(file, node, line) for node in file.nodes):
            yield "it deletes the call"


def _is_on(file: ParsedFile, call: Call, line: int) -> bool:
    return line in (file.source.line_of(call.start), file.source.line_of(call.callee.end))
