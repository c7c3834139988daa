"""What may be known at a point of a request, and what is left of it where two ways meet."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from crossguard.resolver.body import Node
from crossguard.review.flow.labels import DECODED, Key, Label, Shape, Spot
from crossguard.review.flow.safety import HARMLESS
from crossguard.review.values import bounds
from crossguard.review.values.things import NONE, Facts, Labels, Site, Value, contents


class Requires(StrEnum):
    SIGN_IN = "sign-in"
    SECRET = "secret"
    ROLE = "role"
    RELATION = "relation"
    STATE = "state"
    """Something of a row, whoever calls."""


class Proof(Struct, frozen=True):
    key: Key
    safe: int = 0
    shape: Shape | None = None
    is_output: bool = False
    """The data has been replaced by what the schema gave."""


class Tested(Struct, frozen=True):
    """The data has passed a test whose meaning is not known."""

    key: Key
    node: Node
    truth: bool
    safe: int = 0
    """What it is taken to prove."""


class Refused(Struct, frozen=True):
    spot: Spot
    is_sent: bool = True
    """False for a response that has only been made, and counts if it is returned."""


class Caught(Struct, frozen=True):
    spot: Spot


class Passed(Struct, frozen=True, cache_hash=True):
    """One outcome of a test of the caller."""

    requires: Requires
    site: Site
    truth: bool = True
    keys: frozenset[Key] = frozenset()
    """What a relation ties together, or what a secret is compared with."""
    detail: tuple[str, ...] = ()
    """The members and constants in the test."""
    is_casual: bool = False
    """The secret came in the address or the body, so an anonymous caller is expected."""
    is_partial: bool = False
    """It holds on some ways only."""
    despite: Refused | Caught | None = None
    """It holds on all ways but one, which went on after this."""

    @property
    def identifies(self) -> bool:
        return self.truth and self.requires in (Requires.SIGN_IN, Requires.SECRET)

    @property
    def plain(self) -> "Passed":
        """As the test gave it."""
        return self if self.is_firm else replace(self, is_partial=False, despite=None)

    @property
    def is_privilege(self) -> bool:
        """`user.role === "admin"` is one, and `!user.isBanned` is not."""
        return self.requires is Requires.ROLE and self.truth

    @property
    def is_firm(self) -> bool:
        return not self.is_partial and self.despite is None


class Absent(Struct, frozen=True):
    """A setting, a stored value or a header is not there."""

    key: Key
    site: Site


class Present(Struct, frozen=True):
    """After `if (!secret) throw`, a later `if (secret)` skips nothing."""

    key: Key


class Configured(Struct, frozen=True):
    """The deployment chose this way, not the caller."""

    node: Node
    truth: bool


class Parsed(Struct, frozen=True):
    """A schema has accepted its value here, or has not."""

    node: Node
    truth: bool


class Skipped(Struct, frozen=True):
    """A comparison with a secret is left out when one of its sides is absent."""

    check: Passed
    absence: Absent


class ContentType(Struct, frozen=True):
    is_page: bool


RESPONDED = "responded"
DENIAL = "denial"
"""The detail of a test that is known only by the 401 or 403 that it leads to."""
BY_TABLE = "by a table"
"""In the detail of a test that looks a role up, so that its constants are no roles."""
_LOST_ALONE = frozenset({Proof, Tested, Absent, Present, Configured, Parsed, ContentType, str})
"""Nothing is left of these if one way lacks them."""


def is_refused(facts: Facts) -> bool:
    return Refused in map(type, facts)


def passed(facts: Iterable[object]) -> list[Passed]:
    return [fact for fact in facts if type(fact) is Passed]


@lru_cache(maxsize=512)
def knows_caller(facts: Facts) -> bool:
    return any(test.identifies and test.is_firm and not test.is_casual for test in passed(facts))


@lru_cache(maxsize=512)
def is_signed_in(facts: Facts) -> bool:
    """A machine's secret says nothing of which user calls."""
    tests = (test for test in passed(facts) if test.requires is Requires.SIGN_IN)
    return any(test.truth and test.is_firm and not test.is_casual for test in tests)


def join(ways: Sequence[Facts]) -> Facts:
    return _join(tuple(ways))


def forget() -> None:
    """The caches hold one request's frames, and are of no use to the next."""
    for function in (_join, _by_key, _walked, _all_proved, _excluded, knows_caller, is_signed_in):
        function.cache_clear()


@lru_cache(maxsize=1024)
def _join(ways: tuple[Facts, ...]) -> Facts:
    common = ways[0].intersection(*ways[1:])
    extras = [way - common for way in ways]
    present = {type(fact) for extra in extras for fact in extra}
    if not all(extras) and present <= _LOST_ALONE:
        return common
    for kind in (kind for kind in (Refused, Caught) if kind in present):
        causes = [next((fact for fact in extra if type(fact) is kind), None) for extra in extras]
        cause = next(filter(None, causes), None)
        if cause and all(causes):
            common |= {cause}
        elif cause:
            return common | _despite(
                cause, join([way for way, own in zip(ways, causes, strict=True) if not own]) - common
            )
    kept: set[object] = {fact for extra in extras for fact in extra if type(fact) is Skipped}
    absences = [[fact for fact in extra if type(fact) is Absent] for extra in extras]
    if all(absences):
        kept.update(*absences)
    settings = [[fact for fact in extra if type(fact) is Configured] for extra in extras]
    if all(settings):
        chosen = {fact for own in settings for fact in own}
        kept.update(fact for fact in chosen if Configured(fact.node, not fact.truth) not in chosen)
    tests = _tests(extras, common)
    if sum(test.is_partial for test in passed(common)) >= bounds.PARTIAL_TESTS:
        tests = (test for test in tests if type(test) is not Passed or not test.is_partial)
    return common.union(kept, _proofs(extras), tests)


def _despite(cause: Refused | Caught, others: Facts) -> set[object]:
    """`if (!ok) res.sendStatus(403)` leaves `ok` true for all that has not been refused."""
    kept: set[object] = {fact for fact in others if type(fact) is Skipped}
    return kept | {fact if fact.despite else replace(fact, despite=cause) for fact in passed(others)}


def _proofs(extras: list[Facts]) -> Iterable[object]:
    tables: list[dict[Key, int]] = []
    for extra in extras:
        table: dict[Key, int] = {}
        tables.append(table)
        for fact in extra:
            if type(fact) is Proof or type(fact) is Tested:
                table[fact.key] = table.get(fact.key, 0) | fact.safe
        if not table:
            return
    tests = [fact for extra in extras for fact in extra if type(fact) is Tested]
    outcomes = {(test.node, test.truth) for test in tests}
    undecided = [test for test in tests if (test.node, not test.truth) not in outcomes]
    for key in {key for table in tables for key in table}:
        safe, starts = -1, [key[:length] for length in range(1, len(key) + 1)]
        own = [[table[known] for known in starts if known in table] for table in tables]
        for proved in own:
            safe &= _all_of(proved)
        if safe and not any(test.key == key and test not in undecided for test in tests):
            yield Proof(key, safe)
        if all(own):
            yield from (test for test in undecided if test.key == key)
    # `if (body) schema.parse(body)`
    parsed = [{fact for fact in extra if type(fact) is Proof and fact.shape} for extra in extras]
    for fact in set[Proof]().union(*parsed):
        is_parsed = (any(other.key == fact.key for other in own) for own in parsed)
        if all(
            was or table.get(fact.key, 0) & HARMLESS == HARMLESS
            for was, table in zip(is_parsed, tables, strict=True)
        ):
            yield fact


def _all_of(proved: list[int]) -> int:
    bits = 0
    for own in proved:
        bits |= own
    return bits


def _tests(extras: list[Facts], common: Facts) -> Iterable[object]:
    tests = [passed(extra) for extra in extras]
    if not any(tests):
        return
    outcomes = {(test.site, test.detail, test.truth) for own in tests for test in own}
    standing = [[t for t in own if (t.site, t.detail, not t.truth) not in outcomes] for own in tests]
    is_configured = [any(type(fact) is Configured for fact in extra) for extra in extras]
    if not is_signed_in(common):
        yield from _identities(tests, is_configured)
    yield from _skips(standing, extras)
    grants = [
        [t for t in own if t.requires is Requires.ROLE or (t.requires is Requires.RELATION and t.truth)]
        for own in standing
    ]
    is_whole = all(
        any(not t.is_partial for t in own) or free for own, free in zip(grants, is_configured, strict=True)
    )
    kept = {test for own in grants for test in own}
    if len(kept) > bounds.PARTIAL_TESTS:
        kept = {test for test in kept if is_whole and not test.is_partial}
    yield from kept if is_whole else (replace(test, is_partial=True) for test in kept)


def _identities(tests: list[list[Passed]], is_configured: list[bool]) -> Iterable[Passed]:
    """A way that the deployment opens does not make the route anonymous. One that found no caller does."""
    known = [test for own in tests for test in own if test.identifies]
    lacking = [
        own
        for own, is_free in zip(tests, is_configured, strict=True)
        if not is_free and not any(test.identifies and not test.is_partial for test in own)
    ]
    failures = [
        next((t for t in own if not t.truth and t.requires in (Requires.SIGN_IN, Requires.SECRET)), None)
        for own in lacking
    ]
    if known and not lacking:
        # One way that went on after a failure leaves the other ways' tests as weak as its own.
        weak = (own for own in tests if not any(test.identifies and test.is_firm for test in own))
        cause = next((test.despite for own in weak for test in own if test.identifies and test.despite), None)
        yield from (replace(test, despite=cause) if cause and test.is_firm else test for test in known)
    elif known and not any(failures):
        yield from (replace(test, is_partial=True) for test in known)
    elif len(lacking) == len(tests) and all(failures):
        yield from filter(None, failures[:1])


def _skips(standing: list[list[Passed]], extras: list[Facts]) -> Iterable[Skipped]:
    checks = {test for own in standing for test in own if test.requires is Requires.SECRET and test.truth}
    for own, extra in zip(standing, extras, strict=True):
        if checks and not any(test.identifies for test in own):
            absences = [fact for fact in extra if type(fact) is Absent]
            yield from (
                Skipped(check, fact) for fact in absences for check in checks if fact.key in check.keys
            )


@lru_cache(maxsize=512)
def _by_key(facts: Facts) -> dict[Key, list[Proof | Tested]]:
    found: dict[Key, list[Proof | Tested]] = {}
    for fact in facts:
        if type(fact) is Proof or type(fact) is Tested:
            found.setdefault(fact.key, []).append(fact)
    return found


def proved(label: Label, *known: Facts) -> Label:
    """The label with all that these facts say of it."""
    key = label.key
    for facts in known:
        if not facts or not (proofs := _by_key(facts)):
            continue
        start = len(key) - key[::-1].index(DECODED) if DECODED in key else 1
        for length in range(start, len(key) + 1):
            for fact in proofs.get(key[:length], ()):
                if type(fact) is Tested:
                    label = replace(label, safe=label.safe | fact.safe, doubt=label.doubt or "a test")
                elif type(fact) is Proof and fact.shape is not None:
                    label = _walked(label, fact)
                elif fact.safe & ~label.safe:
                    label = replace(label, safe=label.safe | fact.safe)
    return label


@lru_cache(maxsize=4096)
def _walked(label: Label, proof: Proof) -> Label:
    assert proof.shape is not None
    inner: Label | None = Label(label.kind, proof.key).shaped(proof.shape)
    for step in label.key[len(proof.key) :]:
        inner = inner and (inner if step[:1] == "#" else inner.member(step))
    if inner is None:
        return label
    # A schema that only tests the object takes no member away from it.
    tested = inner.shape and Shape(0, inner.shape.fields, inner.shape.element, is_open=True)
    shape = label.shape or (inner.shape if proof.is_output else tested)
    return replace(
        label,
        safe=label.safe | inner.safe,
        shape=shape,
        doubt=label.doubt or inner.doubt,
        schema=label.schema or inner.schema,
    )


def known_labels(value: Value, facts: Facts) -> Labels:
    """All that a value holds, with what has been proved of it."""
    possible = (atom for atom in contents(value) if not atom.facts or facts.isdisjoint(_excluded(atom.facts)))
    found = [_all_proved(_all_proved(atom.labels, facts), atom.facts) for atom in possible]
    return found[0] if len(found) == 1 else NONE.union(*found)


@lru_cache(maxsize=512)
def _excluded(facts: Facts) -> Facts:
    """What a helper hands back raw when its schema fails is not what a request that passed it holds."""
    return frozenset(Parsed(fact.node, True) for fact in facts if type(fact) is Parsed and not fact.truth)


@lru_cache(maxsize=4096)
def _all_proved(labels: Labels, facts: Facts) -> Labels:
    return frozenset([proved(label, facts) for label in labels]) if facts and _by_key(facts) else labels
