"""A faulty guard, before it is tied to the target that reaches it."""

from dataclasses import dataclass

from crossguard.resolver.linking.values import Code
from crossguard.review.findings import DefectClass, Severity


@dataclass(frozen=True, kw_only=True)
class Lapse:
    fault: Code
    guard: Code | None
    """The check that is bypassed."""
    title: str
    explanation: str
    remedy: str
    defect_class: DefectClass
    cwe: int
    severity: Severity
