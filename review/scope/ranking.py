"""The numbers that rank code. They rest on structure and data flow alone, never on a name.

The target has a relevance of 1, and each lead passes on a share of it. A piece of code is shown if its
relevance, times its own appeal, clears a bar that rises as the scope fills.
"""

from crossguard.resolver.body import Node
from crossguard.review.scope.leads import Lead
from crossguard.review.scope.references import Fate, Heat, Reading, Reference, Role
from crossguard.review.scope.scope import DEFAULT_BUDGET

DIRECT_FLOOR = 0.4
"""What the target uses itself gives way only to code that is more relevant than this."""

RESERVABLE = 0.7
"""If it all fits in this share of the budget, it gives way to nothing."""

MOST_DIRECT_ALTERNATIVES = 6
"""Of more implementations behind one call, the target uses none in particular."""

PART = 0.9
"""From a class or object to the members that its user is sure to run, or from a query to its model."""
POSSIBLE_PART = 0.6
RECEIVER = 0.5
"""From a method to the variable or field that it is called on."""

NAMESAKE = 0.85
"""From a call to a method that only its name points to."""
CALLBACK = 1.4
"""A function that is passed on will be run, so it counts for more than data that is."""

MOUNT = 0.95
HOOK = 0.9
LIKELY_HOOK = 0.75
LAYOUT = 0.5

_FATES = {
    Fate.GATES: 1.0,
    Fate.RETURNED: 0.97,
    Fate.CHECKS: 0.92,
    Fate.SELECTS: 0.9,
    Fate.AWAITED: 0.9,
    Fate.KEPT: 0.87,
    Fate.DROPPED: 0.85,
}
_HEATS = {Heat.FORWARDED: 1.0, Heat.GIVEN: 0.97, Heat.FETCHED: 0.72, Heat.CONSTANT: 0.5}
_UNFED_GATE = 0.8
_INERT = 0.6
_VALUES = {
    Role.WRAPS: 0.9,
    Role.VALIDATES: 0.9,
    Role.EXTENDS: 0.6,
    Role.PASSES: 0.6,
    Role.READS: 0.5,
    Role.ACCEPTS: 0.35,
    Role.RENDERS: 0.25,
    Role.TYPES: 0.1,
}
_TESTED_VALUE = 0.7
_WIRING = 0.7
_REPORT = 0.05
_RECOVERY = 0.4

_ENTRY_CALLER = 0.9
_INNER_CALLER = 0.75
_TABLE = 0.8
_NEXT_CALLER = 0.85
_MOST_CALLERS = 6
_LATER_GUARD = 0.8
_FEEDS_GUARD = 0.55

_LONGEST_STACK = 10
_SPREAD = -0.14
_FORWARD_SPREAD = -0.03

_TYPICAL_BULK = 120
_SHORT_MOUNT = 40
_BYTES_PER_NODE = 9
_FREE_SHARE = 0.08
_TOP_SHARE = 0.38
_TOP_BAR = 0.52


def weight_of(reference: Reference) -> float:
    if reference.fate is Fate.REPORTED:
        return _REPORT
    if reference.call is not None and reference.role is not Role.WRAPS:
        weight = _WIRING if reference.is_wiring else _FATES[reference.fate] * _HEATS[reference.heat]
        if reference.fate is Fate.GATES:
            weight = max(weight, _UNFED_GATE)
        if reference.heat is Heat.FORWARDED and reference.fate > Fate.DROPPED:
            weight = max(weight, _FATES[Fate.RETURNED])
    else:
        weight = _VALUES[reference.role]
        if reference.fate >= Fate.SELECTS and reference.role in (Role.READS, Role.PASSES):
            weight = _TESTED_VALUE
    return weight * _RECOVERY if reference.is_recovery else weight


def weight_of_caller(position: int, *, calls: bool, is_entry: bool) -> float:
    """`position` counts the callers that are nearer an entry point."""
    if position >= _MOST_CALLERS:
        return 0
    weight = (_ENTRY_CALLER if is_entry else _INNER_CALLER) if calls else MOUNT if is_entry else _TABLE
    return weight * _NEXT_CALLER**position


def weight_as_guard(reference: Reference, guarded: Node, *, calls: bool) -> float:
    """In a caller only what can stop the call, or what it is given, matters. The rest is its own affair."""
    node = reference.node
    if node.start <= guarded.start and guarded.end <= node.end:
        return 0
    if reference.fate is Fate.REPORTED or reference.is_recovery:
        return 0
    if reference.role in (Role.WRAPS, Role.VALIDATES):
        return _VALUES[reference.role]
    if reference.call and reference.call.start <= guarded.start < reference.call.end and not calls:
        return _VALUES[Role.WRAPS]
    if reference.role not in (Role.CALLS, Role.PASSES, Role.READS) or (
        reference.is_wiring and not reference.call
    ):
        return 0
    is_check = reference.fate is Fate.GATES or (
        reference.fate in (Fate.CHECKS, Fate.DROPPED) and reference.heat > Heat.CONSTANT
    )
    if node.start > guarded.start:
        return _LATER_GUARD * weight_of(reference) if is_check else 0
    return max(weight_of(reference), HOOK) if is_check else _FEEDS_GUARD * weight_of(reference)


def weight_in_hook(reference: Reference) -> float:
    return 1.0 if reference.role is Role.WRAPS else weight_of(reference)


def share_of_unchecked(reading: Reading) -> float:
    """A call whose result is dropped matters if it can throw or acts on its input."""
    return 1.0 if reading.throws or reading.refuses or reading.acts or reading.sinks else _INERT


def dilution(total_weight: float, reference: Reference) -> float:
    """A thin wrapper hands on all of its relevance. A long function spreads it over all that it uses.

    Middleware runs whatever stands beside it, unless the list is so long that it must be a table of routes.
    """
    if reference.role is Role.WRAPS and reference.call is None:
        return min(1.0, _LONGEST_STACK / max(total_weight, 1))
    return float(max(total_weight, 1) ** (_FORWARD_SPREAD if reference.heat is Heat.FORWARDED else _SPREAD))


def share_among(alternatives: int) -> float:
    """Of many implementations or callers, each matters a little less than a single one would."""
    return float(max(alternatives, 1) ** -0.03)


def appeal_of(reading: Reading, lead: Lead) -> float:
    """How likely the code is to decide something, by what it does and for how many tokens."""
    if reading.refuses or (lead.is_upward and reading.bulk <= _SHORT_MOUNT):
        kind = 1.0
    elif reading.renders:
        kind = 0.4
    else:
        acts = 0.2 if reading.sinks else 0.1 * (reading.acts or reading.throws)
        kind = 0.7 + 0.1 * reading.has_gate + acts
        kind *= min(1.0, MOST_DIRECT_ALTERNATIVES / lead.rivals) ** 0.3
    return float(kind * min(1.0, _TYPICAL_BULK / max(reading.bulk, 1)) ** 0.12)


def bar_at(bulk: int, budget: int) -> float:
    """What it takes to get into a scope of this many nodes. A small budget lowers no standards by itself.

    It stops rising part of the way: code that clears the top bar is worth the rest of the budget.
    """
    share = bulk * _BYTES_PER_NODE / max(budget, DEFAULT_BUDGET)
    return float(_TOP_BAR * min(1.0, max(0.0, share - _FREE_SHARE) / (_TOP_SHARE - _FREE_SHARE)) ** 0.6)
