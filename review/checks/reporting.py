"""Turns what the analysis observed into findings."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from crossguard.resolver.body import Block, Call, Literal, Member, Name, Node, walk
from crossguard.resolver.linking.values import Code, Gap
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import is_component
from crossguard.review.checks.entries import Entry
from crossguard.review.checks.flow.data import Kind, Move, Step
from crossguard.review.checks.flow.events import Reach
from crossguard.review.checks.guards.lapse import Lapse
from crossguard.review.checks.guards.ownership import Unscoped
from crossguard.review.checks.marks import Hazard, Trait
from crossguard.review.checks.wording import MAIL_WORDING, SCREENED_WORDING, WORDINGS, Wording
from crossguard.review.findings import (
    DefectClass,
    Finding,
    Origin,
    Place,
    Reliability,
    Severity,
    digest,
    finding_id,
)
from crossguard.review.secrets.literals import looks_like_secret

_LONGEST_EXCERPT = 60


def flow_findings(target: ParsedFile, entry: Entry, reaches: Iterable[Reach]) -> Iterator[Finding]:
    """One for each flow. The values that one statement puts into a text share their place to mend."""
    places: dict[Hashable, Code] = {}
    seen: set[Hashable] = set()
    for reach in sorted(reaches, key=_doubt):
        defect = _defect(reach)
        place = defect if defect == reach.sink else _statement(defect)
        defect = places.setdefault((reach.hazard, place), defect)
        if (flow := (reach.hazard, defect, reach.sink, reach.way, reach.taint.subject)) not in seen:
            seen.add(flow)
            yield _flow_finding(target, entry, defect, reach)


def numbered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """In order of place, each with a key of its own: a copied line repeats all that a key is made of."""
    copies: Counter[str] = Counter()
    rows = []
    for finding in sorted(dict.fromkeys(findings), key=lambda row: (row.anchor, row.location, row.id)):
        copies[finding.flow] += 1
        rows.append(replace(finding, flow=digest(finding.flow, str(copies[finding.flow]))))
    return tuple(rows)


def lapse_finding(target: ParsedFile, lapse: Lapse, way: Sequence[Step]) -> Finding:
    uses = [Step(*lapse.guard, Move.CALL)] if lapse.guard and lapse.guard.file is not lapse.fault.file else []
    trace = (*(_place(step.file, step.node, f"calls {_callee(step.node)}") for step in (*way, *uses)),)
    location = _place(*lapse.fault, lapse.title)
    return Finding(
        id=_id(lapse.defect_class, lapse.fault),
        flow=_key(_id(lapse.defect_class, lapse.fault), way),
        target=target.path,
        title=lapse.title,
        explanation=lapse.explanation,
        remedy=lapse.remedy,
        defect_class=lapse.defect_class,
        cwe=lapse.cwe,
        severity=lapse.severity,
        reliability=Reliability.CONFIRMED,
        reliability_reason="The code shows it in full.",
        origin=Origin.CHECK,
        symbol=lapse.fault.file.symbol(lapse.fault.node),
        location=location,
        anchor=_anchor(target, trace, location),
        trace=(*trace, location),
        guard=_place(*lapse.guard, "the check that is affected") if lapse.guard else None,
    )


def ownership_finding(target: ParsedFile, unscoped: Unscoped) -> Finding:
    query, taint = unscoped.selection.query, unscoped.selection.taint
    (key, _), (file, node) = query.conditions[0], query.code
    is_sibling = isinstance(unscoped.rule.node, Call)
    rule = (
        f"another query of {query.table} asks for" if is_sibling else "this function is given, and ignores,"
    )
    location = _place(file, node, f"the row is selected by {key} alone")
    trace = _trace(taint.trace, is_stored=False)
    return Finding(
        id=_id(DefectClass.TENANT, query.code),
        flow=_key(_id(DefectClass.TENANT, query.code), taint.trace, *taint.path),
        target=target.path,
        title=f"{file.symbol(node)} gives the caller any {query.table} row, whatever its {unscoped.owner}",
        explanation=f"A signed-in caller who knows another owner's {key} can {query.action} that row: "
        f"no check of ownership was found on the way or after it, though {rule} {unscoped.owner}.",
        remedy=f"Add {unscoped.owner} to the condition, taken from the caller's identity.",
        defect_class=DefectClass.TENANT,
        cwe=639,
        severity=Severity.HIGH,
        reliability=Reliability.UNVERIFIED,
        reliability_reason="That these rows have an owner is inferred from the code around the query.",
        origin=Origin.CHECK,
        symbol=file.symbol(node),
        location=location,
        anchor=_anchor(target, trace, location),
        trace=(*trace, location),
        guard=_place(*unscoped.rule, f"scoped by {unscoped.owner}" if is_sibling else "never used"),
    )


def _flow_finding(target: ParsedFile, entry: Entry, defect: Code, reach: Reach) -> Finding:
    wording = _wording(reach)
    is_stored, symbol = reach.taint.kind is not Kind.INPUT, defect.file.symbol(defect.node)
    sink = _place(*reach.sink, f"it reaches {wording.sink}")
    trace = _trace(reach.taint.trace, is_stored=is_stored)
    location = (
        sink if defect == reach.sink else _place(*defect, f"the value is put into {wording.sink} as it is")
    )
    reliability, reason, gaps = _reliability(reach)
    who = "Whoever can write this stored value" if is_stored else "Whoever can send this request"
    return Finding(
        id=_id(wording.defect_class, defect),
        flow=_key(_id(wording.defect_class, _defect(reach)), reach.way, *_source(target, entry, reach)),
        target=target.path,
        title=f"{'Stored' if is_stored else 'Request'} data reaches {wording.sink} in {symbol}",
        explanation=f"{who} can {wording.consequence}.",
        remedy=wording.remedy,
        defect_class=wording.defect_class,
        cwe=wording.cwe,
        severity=wording.severity,
        reliability=reliability,
        reliability_reason=reason,
        origin=Origin.CHECK,
        symbol=symbol,
        location=location,
        anchor=_local_call(target, entry, defect, reach, trace) or _anchor(target, (*trace, sink), location),
        trace=(*trace, sink),
        hinges_on=gaps,
    )


def _key(defect_id: str, way: Sequence[Step], *source: str) -> str:
    call = (way[0].file.symbol(way[0].node), _callee(way[0].node)) if way else ()
    return digest(defect_id, *call, *source)


def _source(target: ParsedFile, entry: Entry, reach: Reach) -> tuple[str, ...]:
    origin, path = reach.taint.subject
    route = entry.node.arguments[:1] if isinstance(entry.node, Call) else []
    names = (node.text for node in route if isinstance(node, Literal))
    return (
        target.symbol(entry.node),
        *names,
        _callee(origin) if isinstance(origin, Node) else str(origin),
        *path,
    )


def _statement(code: Code) -> Node:
    file, node = code
    return next((outer for outer in file.ancestors(node) if type(file.parent(outer)) is Block), node)


def _local_call(
    target: ParsedFile, entry: Entry, defect: Code, reach: Reach, trace: Sequence[Place]
) -> Place | None:
    """The call by which the data enters the function with the defect, if both lie in the target."""
    if defect.file is not target:
        return None
    symbol = target.symbol(defect.node)
    before = takewhile(
        lambda step: step.file is not target or target.symbol(step.node) != symbol, reach.taint.trace
    )
    lines = [
        _place(file, node, "").line
        for file, node, move in before
        if file is target and move is Move.CALL and node not in entry.handlers
    ]
    return next((place for place in trace if place.path == target.path and place.line in lines[-1:]), None)


def _wording(reach: Reach) -> Wording:
    if reach.hazard is Hazard.REQUEST and Trait.SCREENED in reach.taint.marks:
        return SCREENED_WORDING
    return MAIL_WORDING if reach.is_mail else WORDINGS[reach.hazard]


def _is_tested(reach: Reach) -> bool:
    return Trait.VETTED in reach.taint.marks or _wording(reach) is SCREENED_WORDING


def _reliability(reach: Reach) -> tuple[Reliability, str, tuple[str, ...]]:
    marks = reach.taint.marks
    if gaps := tuple(sorted({mark.symbol for mark in marks if isinstance(mark, Gap)})):
        reason = f"The value passes through {', '.join(gaps)}, which could not be read."
        return Reliability.CROSS_FILE_UNVERIFIED, reason, gaps
    if reach.taint.kind is not Kind.INPUT:
        return Reliability.UNVERIFIED, "Who writes the stored value was not traced.", ()
    if _is_tested(reach):
        return Reliability.UNVERIFIED, "The value passes a test, and what that lets through is not known.", ()
    if Trait.BLURRED in marks:
        return Reliability.UNVERIFIED, "The value lay in an object whose fields were not told apart.", ()
    return Reliability.CONFIRMED, "The whole flow was traced.", ()


def _doubt(reach: Reach) -> tuple[bool, bool, bool, int]:
    taint = reach.taint
    has_gap = any(isinstance(mark, Gap) for mark in taint.marks)
    is_unsure = _is_tested(reach) or Trait.BLURRED in taint.marks
    return taint.kind is not Kind.INPUT, has_gap, is_unsure, len(taint.trace)


def _splices(reach: Reach) -> list[Step]:
    """Where the value is put into the text that the sink is given."""
    move = Move.SPLICE if reach.hazard in (Hazard.SQL, Hazard.HTML) else Move.COMPOSE
    steps = [step for step in reach.taint.trace if step.move is move]
    return [step for step in steps if reach.hazard is not Hazard.SHELL or _is_among_words(step)]


def _is_among_words(step: Step) -> bool:
    """A command has spaces in it, which a path or a name that is made on the way has not."""
    whole = step.file.parent(step.node) or step.node
    return any(isinstance(each, Literal) and " " in each.text for each in walk(whole))


def _defect(reach: Reach) -> Code:
    """The sink, unless it only runs a text that another function put together."""
    splices = _splices(reach) if reach.hazard not in (Hazard.REQUEST, Hazard.REDIRECT) else []
    if not splices:
        return reach.sink
    file, node, _ = splices[0]
    is_together = file is reach.sink.file and file.symbol(node) == file.symbol(reach.sink.node)
    is_together |= is_component(file.path) and reach.sink.node in file.ancestors(node)
    return reach.sink if is_together else Code(file, node)


def _trace(steps: Sequence[Step], *, is_stored: bool) -> tuple[Place, ...]:
    """One step a line is enough, and a call says more than the rest."""
    places: dict[tuple[str, int], Place] = {}
    sources: dict[tuple[str, int], str] = {}
    subject = "the request" if any(step.move is Move.SOURCE for step in steps[1:]) and not is_stored else "it"
    for file, node, move in steps:
        place = _place(file, node, "")
        line = place.path, place.line
        if move is Move.SOURCE:
            subject = "it"
            sources[line] = (
                "a row is read from the database"
                if is_stored
                else f"{_excerpt(file, node)} comes from the request"
            )
            places[line] = replace(place, note=sources[line])
        elif move is Move.CALL:
            lead = f"{sources[line]} and" if line in sources else subject
            places[line] = replace(place, note=f"{lead} is passed to {_callee(node)}")
        else:
            places.setdefault(line, replace(place, note=f"{_excerpt(file, node)} becomes part of a text"))
    return tuple(places.values())


def _excerpt(file: ParsedFile, node: Node) -> str:
    text = " ".join(file.text(node).split())
    return f"`{text}`" if len(text) <= _LONGEST_EXCERPT and not looks_like_secret(text) else "the value"


def _anchor(target: ParsedFile, trace: Sequence[Place], location: Place) -> Place:
    if location.path == target.path:
        return location
    arrival = next((index for index, place in enumerate(trace) if place.path == location.path), len(trace))
    candidates = [place for place in trace[:arrival] if place.path == target.path]
    return (
        candidates[-1]
        if candidates
        else next((place for place in trace if place.path == target.path), location)
    )


def _callee(node: Node) -> str:
    node = node.callee if isinstance(node, Call) else node
    return node.name if isinstance(node, Name | Member) else "a function"


def _place(file: ParsedFile, node: Node, note: str) -> Place:
    """No more than one line, and of a call that spans several, the line that names the method."""
    start, data = node.start, file.source.data
    if isinstance(node, Call) and isinstance(node.callee, Member) and b"\n" in data[start : node.callee.end]:
        start = node.callee.end - len(node.callee.name.encode())
    line_end = data.find(b"\n", start, node.end)
    return Place.of(file.source, start, node.end if line_end < 0 else line_end, note)


def _id(defect_class: DefectClass, code: Code) -> str:
    return finding_id(defect_class, code.file.path, code.file.symbol(code.node), code.file.text(code.node))
