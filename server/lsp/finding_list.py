"""All that the editor shows of a root, as one list and in a few sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lsprotocol import converters

from crossguard.review.findings import Finding, Place, Standing
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.marks import at_each_place
from crossguard.server.lsp.overview import Overview
from crossguard.server.lsp.prose import one_line
from crossguard.server.lsp.target import Target
from crossguard.server.reviewed import shortfalls_by_cause
from crossguard.server.wording import by_level, counted, some_of

_CONVERTER = converters.get_converter()


@dataclass(frozen=True)
class _Defect:
    """One place to mend, with the rows that reach it. They have one standing, and the gravest is first."""

    folder: Folder
    rows: list[tuple[Finding, Target]]

    @property
    def finding(self) -> Finding:
        return self.rows[0][0]


def list_findings(folders: Sequence[Folder]) -> dict[str, object]:
    defects = [defect for folder in folders for defect in _defects(folder)]
    defects.sort(key=lambda defect: (defect.finding.urgency, defect.finding.location))
    summaries = [summary_of(folder, folder.overview) for folder in folders if folder.overview]
    return {
        "summary": one_line(" ".join(summaries)) or None,
        "running": any(folder.review and not folder.review.done() for folder in folders),
        "findings": list(map(_entry, defects)),
        "unseen": [cause for folder in folders for cause in _causes(folder)],
    }


def summary_of(folder: Folder, overview: Overview) -> str:
    """What was found, what was not seen, and what it cost."""
    findings = [defect.finding for defect in _defects(folder)]
    standings = Counter(finding.standing for finding in findings)
    dismissed = {
        finding.id for file in overview.files.values() for finding in file.findings if finding.dismissal
    }
    aside = [f"{standings[old]:,} {old}" for old in (Standing.EXISTING, Standing.KNOWN) if standings[old]]
    found = by_level(finding.level for finding in findings if finding.standing is Standing.OPEN)
    found = found or f"no {'new ' if aside else ''}finding"
    aside += [f"{len(dismissed):,} dismissed"] if dismissed else []
    checked = sum(bool(file.stages) for file in overview.files.values())
    incomplete = list(dict.fromkeys(file.path for file in overview.incomplete))
    left_out = sum(not (file.stages or file.is_incomplete) for file in overview.files.values())
    sentences = [
        f"Checked {counted(checked, 'file')} of {folder.root.name}: {found}"
        + (f", besides {' and '.join(aside)}." if aside else "."),
        f"Not seen in full: {counted(len(incomplete), 'file')} ({some_of(incomplete)})."
        if incomplete
        else "",
        f"Left out as tests, scripts or excluded: {counted(left_out, 'file')}." if left_out else "",
        overview.model_summary or "Only the checks ran, at no cost.",
    ]
    return " ".join(filter(None, sentences))


def _defects(folder: Folder) -> Iterator[_Defect]:
    """Before any review of many files, those that the open files show."""
    overview = folder.overview
    if overview is None:
        targets = {target.path: target for path in folder.targets for target in folder.reporting_on(path)}
    else:
        tracked = {path: target for path, target in folder.targets.items() if target.report}
        targets = overview.targets | {path: tracked[path] for path in tracked.keys() & overview.files}
    groups: dict[object, list[tuple[Finding, Target]]] = {}
    for _, target in sorted(targets.items()):
        for row in (row for finding in target.findings for row in at_each_place(finding)):
            place = folder.name(row.location, target.sources)
            groups.setdefault((row.defect_class, row.title, place, row.standing), []).append((row, target))
    return (_Defect(folder, sorted(rows, key=lambda pair: pair[0].urgency)) for rows in groups.values())


def _entry(defect: _Defect) -> dict[str, object]:
    finding, target = defect.rows[0]
    calls = [
        _place(defect.folder, row.anchor, own) | {"route": route and one_line(route)}
        for row, own in defect.rows
        for route in row.routes or (None,)
    ]
    return {
        "id": finding.id,
        "title": one_line(finding.title),
        "explanation": one_line(finding.explanation),
        "class": finding.defect_class,
        "level": finding.level,
        "reliability": finding.reliability,
        "standing": finding.standing,
        "introduced": finding.is_introduced,
        "stale": finding.is_stale,
        **_place(defect.folder, finding.location, target),
        "calls": calls,
    }


def _causes(folder: Folder) -> Iterator[dict[str, object]]:
    for cause, shortfalls in shortfalls_by_cause(
        folder.overview.incomplete if folder.overview else ()
    ).items():
        places = [
            _place(folder, Place.start_of(own.place.path, own.place.line), None)
            | {"names": one_line(own.names)}
            for own in shortfalls
        ]
        yield {"cause": one_line(cause), "places": places}


def _place(folder: Folder, place: Place, target: Target | None) -> dict[str, object]:
    sources = target.sources if target else {}
    return {
        "place": one_line(folder.name(place, sources)),
        "location": _CONVERTER.unstructure(folder.locate(place, sources)),
    }
