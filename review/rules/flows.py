"""Findings for data that reaches a sink."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from crossguard.review.access.rows import Access, Flow, From, Ref, Row
from crossguard.review.findings import Finding, Place, Reliability, Severity
from crossguard.review.flow import safety
from crossguard.review.flow.conditions import is_id
from crossguard.review.flow.facts import Requires
from crossguard.review.flow.labels import BLURRED, FOREIGN, GAP
from crossguard.review.libraries.rows import Hazard
from crossguard.review.rules.code import Claim, Code
from crossguard.review.rules.wording import SCREENED_WORDING, WORDINGS, Wording

_STORED_HAZARDS = frozenset(
    {
        Hazard.SQL,
        Hazard.SHELL,
        Hazard.CODE,
        Hazard.HTML,
        Hazard.MAIL,
        Hazard.MEDIA_TYPE,
        Hazard.PATH,
        Hazard.REGEX,
        Hazard.REQUEST,
        Hazard.TEMPLATE,
    }
)
_FOREIGN_HAZARDS = frozenset({Hazard.SQL, Hazard.SHELL, Hazard.CODE, Hazard.HTML, Hazard.DESERIALIZATION})
_MANY_DEFENCES = 4
_FEW_SINKS = 3
_OF_UNKNOWN_HARM = {
    Hazard.OPTION: "Which options the program takes is not known.",
    Hazard.MEDIA_TYPE: "Who can choose the content is not known.",
    Hazard.UPLOAD: "The application serves files from a folder, which may be another.",
}
_OWN_WORDS = frozenset({"name", "username", "displayName", "firstName", "lastName"})
"""The members of an identity that its owner chooses."""


class Flows:
    def __init__(self, code: Code, rows: Sequence[Row]) -> None:
        self._code = code
        self._screening = {_application(row) for row in rows if row.screens_hosts}
        self._writes: dict[tuple[str, str], list[tuple[Row, Ref, int]]] = {}
        for row in rows:
            for data in row.data:
                for column in data.written:
                    if column.origin in (From.CALLER, From.CHECKED) and column.key and column.key != "row":
                        key = data.table, column.column.rpartition(".")[2]
                        self._writes.setdefault(key, []).append((row, data.location, column.safe))

    def findings(self, row: Row) -> Iterator[Finding]:
        """A value that may be safe and spreads to many sinks is one doubt, not one for each."""
        spread: dict[object, list[Finding]] = {}
        for flow, finding in self._each(row):
            if flow.doubt and not flow.doubt.startswith(GAP):
                spread.setdefault((flow.source, flow.key, flow.hazard, finding.level), []).append(finding)
            else:
                yield finding
        for findings in spread.values():
            places = sorted({finding.location for finding in findings})
            first = min(findings, key=lambda finding: finding.location)
            yield from findings if len(places) <= _FEW_SINKS else [replace(first, also_at=tuple(places[1:]))]

    def _each(self, row: Row) -> Iterator[tuple[Flow, Finding]]:
        for flow in row.flows:
            writer = self._writer(flow) if flow.table else None
            is_own = (
                flow.table == "identity"
                and flow.column in _OWN_WORDS
                and flow.hazard in (Hazard.HTML, Hazard.MAIL)
            )
            is_foreign = (
                flow.table == FOREIGN[0] and flow.hazard in _FOREIGN_HAZARDS and flow.doubt != BLURRED
            )
            if not flow.table or writer or is_own or is_foreign or self._is_telling(flow):
                yield flow, self._finding(row, flow, writer)

    def _is_telling(self, flow: Flow) -> bool:
        """A stored text with no known writer: between quotes in SQL or a command, or as a media type."""
        is_text = bool(flow.column) and not _is_key(flow.column) and not flow.doubt
        is_unwritten = (flow.table, flow.column) not in self._writes and flow.table not in (
            "identity",
            *FOREIGN,
        )
        is_quoted = flow.lead[-1:] in {Hazard.SQL: ("'",), Hazard.SHELL: ("'", '"')}.get(flow.hazard, ())
        return is_text and is_unwritten and (is_quoted or flow.hazard is Hazard.MEDIA_TYPE)

    def _writer(self, flow: Flow) -> tuple[Row, Ref] | None:
        """A route that stores, or sends, what its caller chose."""
        is_message = " " in flow.table
        if not is_message and (flow.hazard not in _STORED_HAZARDS or not flow.column or flow.doubt):
            return None
        writes = [*self._writes.get((flow.table, flow.column), ()), *self._writes.get((flow.table, ""), ())]
        if is_message and not writes:
            writes = [
                own
                for (table, _), found in self._writes.items()
                if table == flow.table and flow.column in ("", "data")
                for own in found
            ]
        unsafe = (
            (row, place)
            for row, place, safe in writes
            if not safety.is_safe(flow.hazard, safe | flow.safe, flow.lead)
        )
        return None if _is_key(flow.column) and not is_message else next(unsafe, None)

    def _finding(self, row: Row, flow: Flow, writer: tuple[Row, Ref] | None) -> Finding:
        code = self._code
        is_screened = flow.hazard is Hazard.REQUEST and bool(flow.safe & safety.SCREENED)
        wording = SCREENED_WORDING if is_screened else WORDINGS[flow.hazard]
        defect = self._defect(flow)
        reliability, reason = _reliability(flow)
        origin = "Stored" if flow.table and " " not in flow.table else "Request"
        origin = "Outside" if flow.table == FOREIGN[0] else origin
        claim = Claim(
            wording.defect_class,
            wording.cwe,
            self._severity(row, flow, wording),
            f"{origin} data reaches {wording.sink} in {code.symbol(defect)}",
            f"{_who(row, flow)} can {wording.consequence}.",
            wording.remedy,
            reliability,
            reason,
        )
        note = f"it reaches {wording.sink}"
        trace = [*self._trace(flow, writer), code.place(flow.sink, note)]
        own = note if defect == flow.sink else f"the value is put into {wording.sink} as it is"
        steps = [
            flow.key,
            *map(code.callee, flow.calls),
            code.text(flow.sink),
            code.text(flow.splice) if flow.splice else "",
        ]
        found = code.finding(
            claim,
            None if flow.is_shared else row,
            defect,
            own,
            trace,
            flow=steps,
            target=flow.source.path if flow.is_shared else "",
        )
        return replace(found, hinges_on=(flow.doubt.lstrip(GAP),)) if flow.doubt.startswith(GAP) else found

    def _defect(self, flow: Flow) -> Ref:
        """The sink, unless it only runs a text that another function put together."""
        splice, sink = flow.splice, flow.sink
        if splice is None or flow.hazard in (Hazard.REQUEST, Hazard.REDIRECT):
            return sink
        is_together = splice.path == sink.path and self._code.symbol(splice) == self._code.symbol(sink)
        is_named = flow.hazard is Hazard.PATH or flow.safe & safety.AMONG_WORDS
        return splice if is_named and not is_together else sink

    def _severity(self, row: Row, flow: Flow, wording: Wording) -> Severity:
        if flow.hazard is Hazard.REQUEST:
            is_open = flow.reach is None and row.access is not Access.UNKNOWN and row.kind != "tool"
            is_skipped = _application(row) in self._screening and not flow.safe & safety.SCREENED
            if flow.reach is Requires.ROLE or flow.table:
                return Severity.LOW
            return Severity.HIGH if is_open or is_skipped else Severity.MEDIUM
        if flow.table and " " not in flow.table and not self._is_always_raw(flow):
            return Severity.MEDIUM
        # No link makes a victim's browser send a header of the attacker's.
        is_own_browser = flow.hazard in (Hazard.HTML, Hazard.REDIRECT) and flow.key.startswith(
            ("headers", "cookies")
        )
        steps = (flow.reach is Requires.ROLE) + is_own_browser
        return list(Severity)[min(wording.severity.rank + steps, Severity.LOW.rank)]

    def _is_always_raw(self, flow: Flow) -> bool:
        """Where one route validates a column, the writer that seems not to has more likely been misread."""
        named = self._writes.get((flow.table, flow.column), [])
        is_unchecked = bool(named) and not any(
            safety.is_safe(flow.hazard, safe, flow.lead) for _, _, safe in named
        )
        return is_unchecked or flow.table == "identity"

    def _trace(self, flow: Flow, writer: tuple[Row, Ref] | None) -> list[Place]:
        """One step a line is enough, and a call says more than the rest."""
        code = self._code
        origin = f"{code.excerpt(flow.source)} comes from the request"
        if flow.table:
            origin = "a message arrives" if " " in flow.table else "a row is read from the database"
        if flow.table == FOREIGN[0]:
            origin = "something that the caller points to is read"
        source = code.place(flow.source, origin)
        places = {(source.path, source.line): source}
        for call in code.calls(flow.calls):
            lead = f"{origin} and" if (call.path, call.line) == (source.path, source.line) else "it"
            note = f"{lead} is passed to {call.note.removeprefix('calls ')}"
            if (call.path, call.line) not in places or lead != "it":
                places[call.path, call.line] = replace(call, note=note)
        if flow.splice:
            place = code.place(flow.splice, f"{code.excerpt(flow.splice)} becomes part of a text")
            steps = list(places.items())
            last = max(
                (
                    i
                    for i, (_, step) in enumerate(steps)
                    if step.path == place.path and step.line > place.line
                ),
                default=len(steps),
            )
            steps.insert(last or len(steps), ((place.path, place.line), place)) if (
                place.path,
                place.line,
            ) not in places else None
            places = dict(steps)
        if flow.joined:
            place = code.place(flow.joined, "it is joined to a folder")
            places.setdefault((place.path, place.line), place)
        if flow.schema:
            place = code.place(flow.schema, "its schema lets it through")
            places.setdefault((place.path, place.line), place)
        for defence in flow.defences:
            place = code.place(defence, "it is tested or changed here, which is not enough")
            places.setdefault((place.path, place.line), place)
        written = (
            [code.place(writer[1], f"{writer[0].title} hands over what its caller sent")] if writer else []
        )
        return [*written, *places.values()]


def _is_key(column: str) -> bool:
    return is_id(column) or column.endswith(("At", "_at"))


def _application(row: Row) -> str:
    return row.location.path.partition("/")[0]


def _who(row: Row, flow: Flow) -> str:
    if flow.table == FOREIGN[0]:
        return "Whoever can write what is read there"
    if flow.table:
        return (
            "Whoever can write this stored value"
            if " " not in flow.table
            else "Whoever can have this message sent"
        )
    if flow.reach is Requires.ROLE:
        name = next(
            (guard.symbol for guard in row.guards if guard.requires in (Requires.ROLE, Requires.SECRET)),
            "inline",
        )
        return "A caller who has the role" if name == "inline" else f"A caller behind `{name}`"
    if flow.reach is not None:
        return "Any signed-in user"
    return (
        "Anyone" if row.access is Access.ANONYMOUS and row.kind != "tool" else "Whoever can send this request"
    )


def _reliability(flow: Flow) -> tuple[Reliability, str]:
    if flow.doubt.startswith(GAP):
        return (
            Reliability.CROSS_FILE_UNVERIFIED,
            f"The value passes through {flow.doubt[1:]}, which could not be read.",
        )
    if flow.table == FOREIGN[0]:
        return Reliability.UNVERIFIED, "Who can write what is read there is not known."
    if flow.table:
        return (
            Reliability.UNVERIFIED,
            "The value is written in one place and read in another, which are matched by name.",
        )
    if flow.doubt:
        return (
            Reliability.UNVERIFIED,
            f"The value passes {flow.doubt}, and what that lets through is not known.",
        )
    if len(flow.defences) >= _MANY_DEFENCES and flow.hazard not in (Hazard.SQL, Hazard.SHELL):
        return Reliability.UNVERIFIED, "The value passes several tests, which together may be enough."
    if flow.hazard in _OF_UNKNOWN_HARM:
        return Reliability.UNVERIFIED, _OF_UNKNOWN_HARM[flow.hazard]
    return Reliability.CONFIRMED, "The whole flow was traced."
