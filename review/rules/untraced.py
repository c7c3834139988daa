"""Raw SQL and shell commands that are built from a parameter, in a function that no route ran."""

from collections.abc import Iterator
from dataclasses import dataclass

from crossguard.review.access.rows import Ref, Row
from crossguard.review.findings import DefectClass, Place
from crossguard.review.libraries.rows import Hazard
from crossguard.review.rules.code import Code

_CLASSES = {Hazard.SQL: DefectClass.SQLI, Hazard.SHELL: DefectClass.COMMAND}


@dataclass(frozen=True)
class Untraced:
    """Raw SQL or a shell command built from a parameter, in code that no known entry point reaches."""

    defect_class: DefectClass
    symbol: str
    place: Place

    @property
    def problem(self) -> str:
        text = "raw SQL" if self.defect_class is DefectClass.SQLI else "a shell command"
        return (
            f"Not traced: {self.symbol} builds {text} from a parameter on line {self.place.line}, "
            "and no known entry point reaches it."
        )


def untraced(code: Code, row: Row) -> Iterator[Untraced]:
    for flow in row.flows:
        if flow.hazard in _CLASSES and not flow.table and flow.splice and _holds(row.location, flow.splice):
            defect = flow.sink if _holds(row.location, flow.sink) else flow.splice
            yield Untraced(_CLASSES[flow.hazard], code.symbol(defect), code.place(defect))


def _holds(function: Ref, place: Ref) -> bool:
    return place.path == function.path and function.start <= place.start < function.end
