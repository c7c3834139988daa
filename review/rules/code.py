"""From the spans in a row to what a finding shows: places, names, excerpts and ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from crossguard.resolver.body import Call, Member, Node, called_name, children
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Ref, Row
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

_LONGEST_EXCERPT = 60


@dataclass(frozen=True)
class Claim:
    """What a rule says, apart from where."""

    defect_class: DefectClass
    cwe: int
    severity: Severity
    title: str
    explanation: str
    remedy: str
    reliability: Reliability
    reason: str


class Code:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._nodes: dict[Ref, tuple[ParsedFile, Node]] = {}

    def node(self, ref: Ref) -> tuple[ParsedFile, Node]:
        if ref not in self._nodes:
            file = self.workspace.parsed(ref.path)
            assert isinstance(file, ParsedFile)
            node: Node = file.body.module
            while (node.start, node.end) != (ref.start, ref.end) or type(node).__name__ in (
                "Block",
                "Return",
            ):
                inner = [
                    child for child in children(node) if child.start <= ref.start and ref.end <= child.end
                ]
                if not inner:
                    break
                node = inner[-1]
            self._nodes[ref] = file, node
        return self._nodes[ref]

    def text(self, ref: Ref) -> str:
        file, node = self.node(ref)
        return " ".join(file.text(node).split())

    def excerpt(self, ref: Ref) -> str:
        text = self.text(ref)
        return (
            f"`{text}`"
            if len(text) <= _LONGEST_EXCERPT and "`" not in text and '"' not in text[-20:-3]
            else "the value"
        )

    def symbol(self, ref: Ref) -> str:
        file, node = self.node(ref)
        return file.symbol(node)

    def callee(self, ref: Ref) -> str:
        node = self.node(ref)[1]
        return (called_name(node) if type(node) is Call else "") or "a function"

    def place(self, ref: Ref, note: str = "") -> Place:
        """No more than one line, and of a call that spans several, the line that names the method."""
        file, node = self.node(ref)
        start, data = node.start, file.source.data
        if type(node) is Call and type(node.callee) is Member and b"\n" in data[start : node.callee.end]:
            start = node.callee.end - len(node.callee.name.encode())
        line_end = data.find(b"\n", start, node.end)
        return Place.of(file.source, start, node.end if line_end < 0 else line_end, note)

    def calls(self, refs: Iterable[Ref]) -> list[Place]:
        return [
            self.place(ref, f"calls {self.callee(ref)}") for ref in refs if type(self.node(ref)[1]) is Call
        ]

    def finding(
        self,
        claim: Claim,
        row: Row | None,
        defect: Ref,
        note: str,
        trace: Sequence[Place],
        *,
        flow: Sequence[str] = (),
        guard: Place | None = None,
        target: str = "",
    ) -> Finding:
        """`trace` leads to the defect, and may go on from it. With no `row`, all routes share it."""
        location = self.place(defect, note)
        steps = list(trace) if any(_is_on_line(place, location) for place in trace) else [*trace, location]
        target = target or (row.handler.path if row else defect.path)
        if row and not any(place.path == row.location.path for place in steps):
            steps.insert(0, self.place(row.location, "the route is declared"))
        if row and not any(place.path == target for place in steps):
            steps.insert(1, self.place(row.handler, "its handler"))
        file, node = self.node(defect)
        identity = finding_id(claim.defect_class, file.path, file.symbol(node), file.text(node))
        entry = (row.title if row.path else self.symbol(row.handler)) if row else ""
        told_by = file.text(node), str(claim.cwe), entry, *flow
        return Finding(
            id=identity,
            target=target,
            flow=digest(identity, str(claim.cwe), entry, *flow),
            likeness=finding_id(claim.defect_class, "", file.symbol(node), "\0".join(told_by)),
            routes=(row.title,) if row else (),
            title=claim.title,
            explanation=claim.explanation,
            remedy=claim.remedy,
            defect_class=claim.defect_class,
            cwe=claim.cwe,
            severity=claim.severity,
            reliability=claim.reliability,
            reliability_reason=claim.reason,
            origin=Origin.CHECK,
            symbol=file.symbol(node),
            location=location,
            anchor=_anchor(target, steps, location),
            trace=tuple(steps),
            guard=guard,
        )


def _is_on_line(place: Place, other: Place) -> bool:
    return (place.path, place.line) == (other.path, other.line)


def _anchor(target: str, trace: Sequence[Place], location: Place) -> Place:
    """The call in the target that leads to the defect, else the defect itself."""
    arrival = next((index for index, place in enumerate(trace) if _is_on_line(place, location)), len(trace))
    calls = [
        place
        for place in trace[:arrival]
        if place.path == target and ("passed to" in place.note or place.note.startswith("calls"))
    ]
    if calls:
        return calls[0]
    return (
        location
        if location.path == target
        else replace(next((p for p in trace if p.path == target), location))
    )
