"""What follows from a test: of untrusted data, and of the caller."""

import re
from collections.abc import Iterator
from functools import lru_cache

from crossguard.resolver.body import Node
from crossguard.review.flow import regexes, safety
from crossguard.review.flow.context import Context
from crossguard.review.flow.events import Column, Query
from crossguard.review.flow.facts import (
    BY_TABLE,
    Absent,
    Configured,
    Passed,
    Present,
    Proof,
    Requires,
    Tested,
    passed,
)
from crossguard.review.flow.labels import (
    BEARER,
    ME,
    OPEN_SESSION,
    SPLIT,
    TESTED,
    Key,
    Kind,
    Label,
    is_secret_name,
)
from crossguard.review.values import bounds
from crossguard.review.values.things import (
    NONE,
    PRIMITIVES,
    Atom,
    Facts,
    Labels,
    Opaque,
    Site,
    Value,
    labels_in,
    own_labels,
    shape_of,
    strings,
)

DIGEST: Key = ("digest",)
"""The key of what is computed from a secret of the server."""
_ITSELF = frozenset(
    {
        "",
        "user",
        "session",
        "auth",
        "account",
        "currentUser",
        "data",
        "payload",
        "claims",
        "value",
        "rows",
        "length",
    }
    | {
        "sub",
        "email",
        "username",
        "token",
        "isAuthenticated",
        "valid",
        "key",
        "uid",
        "count",
        "rowCount",
        "passport",
    }
)
"""Members whose presence says only that there is a caller, or a row."""
_ID = re.compile(r"(Id|ID|[uU]uid|Uid|Guid|(^|_)(id|[cg]?uid|ulid|pk))$")
_RIGHT = re.compile(
    r"(?i)role|admin|perm|scope|right|privil|owner|staff|super|manager|moderat|editor|access|^can|level|root|sudo"
)
_OF_SIGN_IN = re.compile(
    r"(?i)user|(?<!o)auth|log(ged|in)|signed|session|jwt|profile|claims|org|account|member|customer|email|passport|[^a-z]uid|(?<!srf)(?<!srf_)token"
)
_AT_START = {
    ("0", "/"): (safety.ROOTED, safety.UNROOTED),
    ("0", "-"): (0, safety.NO_OPTION),
    ("1", "/"): (0, safety.ONE_SLASH),
    ("1", "\\"): (0, safety.NO_SLASH_BACKSLASH),
}
"""What follows for a text if a position holds a character, and if it does not."""
_ANY_OR_NONE = ((">", 0.0), (">=", 1.0), ("<", 1.0), ("<=", 0.0))
_CONSTANTS = 8


@lru_cache(maxsize=4096)
def is_id(name: str) -> bool:
    return _ID.search(name) is not None


def ties(labels: Labels) -> frozenset[Key]:
    """What a test or a query ties together: the caller, what they sent, and rows."""
    return frozenset(
        ME
        if label.kind is Kind.IDENTITY
        else label.key[:1]
        if label.kind is Kind.ROW
        else plain(label.origin)
        for label in labels
        if label.kind <= Kind.ROW
    )


def deciding(query: Query) -> list[Column]:
    """Its conditions. In `userId: query.user ?? me.id` the identity decides nothing."""
    chosen = {
        c.name
        for c in query.conditions
        for x in c.labels
        if x.kind is Kind.INPUT and x.safe & safety.OVERRIDES
    }
    return [
        column._replace(labels=frozenset(x for x in column.labels if x.kind is not Kind.IDENTITY))
        if column.name in chosen
        else column
        for column in query.conditions
    ]


def query_ties(query: Query) -> frozenset[Key]:
    if query.ties is None:
        query.ties = ties(NONE.union(*[column.labels for column in deciding(query)]))
    return query.ties


@lru_cache(maxsize=4096)
def plain(key: Key) -> Key:
    return tuple(step for step in key if step[:1].isalpha() or step[:1] in "_$")


def assume(context: Context, atom: Atom, truth: bool, node: Node) -> Facts:
    site, facts = context.machine.site(node), set[object]()
    asked = frozenset(label for label in atom.labels if label.key[-1].startswith(TESTED))
    if len(keys := ties(asked)) > 1 and ME in keys:
        # `can(user, page)` and `cannot(user, page)` look alike, so the side that is not refused has passed.
        facts.add(Passed(Requires.RELATION, site, True, keys, (*_details(asked), str(truth))))
        facts.add(Passed(Requires.RELATION, site, False, keys, (*_details(asked), str(not truth))))
    for label in _telling(atom.labels):
        facts.update(_of_label(label, truth, site))
        if truth and (label.is_credential or is_secret_name(label.field)):
            facts.add(Present(label.origin))
        elif Present(label.origin) in context.machine.state.facts:
            facts.discard(Absent(label.origin, site))
    return _news(context, facts)


def _news(context: Context, facts: set[object]) -> Facts:
    """Once the caller is known, each `user.name` that is tested would say so again."""
    if facts and not context.events.sign_ins.isdisjoint(context.machine.state.facts):
        facts.difference_update([t for t in passed(facts) if t.requires is Requires.SIGN_IN and t.truth])
    return frozenset(facts)


def _telling(labels: Labels) -> Labels:
    """A test of a value that may be any of many stored ones says nothing of any of them."""
    # A text or a counter that is keyed by the caller is there for an anonymous one too.
    labels = labels.difference([x for x in labels if x.kind is Kind.IDENTITY and x.splice])
    if len(labels) <= bounds.TESTED_LABELS:
        return labels
    stored = {label for label in labels if label.query or label.kind is Kind.IDENTITY}
    if len(stored) <= bounds.TESTED_LABELS:
        return labels
    # `row.teamId || row.projectId || …` is still that row.
    is_one_row = len({label.query for label in stored}) == 1
    return labels.difference(sorted(stored, key=lambda label: label.key)[is_one_row:])


def _of_label(label: Label, truth: bool, site: Site) -> Iterator[object]:
    is_answer = label.key[-1].startswith(TESTED)
    if label.kind is Kind.CONFIG:
        yield Configured(site.node, truth)
    elif label.kind is Kind.IDENTITY:
        if not (truth and label.doubt == OPEN_SESSION and label.field in ("", "data")):
            yield _signed_in([label], site, truth)
        constants = _conditions(label.query) if label.field in _ITSELF else ()
        if (
            not (label.field in _ITSELF or is_id(label.field) or label.field.lower().endswith("name"))
            or constants
            or (is_answer and ":" in label.key[-1])
        ):
            yield Passed(_about([label], constants), site, truth, detail=(*_details([label]), *constants))
    elif label.kind is Kind.ROW:
        yield from _of_row(label, truth, site)
    if is_answer:
        yield from [Tested(label.origin, site.node, truth)] if label.is_dangerous else []
    elif not truth and label.kind is not Kind.REQUEST:
        if label.is_dangerous and label.splice is None:
            yield Proof(label.key, safety.HARMLESS)
        if label.is_credential or is_secret_name(label.field):
            yield Absent(label.origin, site)
        if label.is_credential:
            yield Passed(Requires.SIGN_IN, site, False)


def _signed_in(labels: "Labels | list[Label]", site: Site, truth: bool, *asked: str) -> Passed:
    """A session also holds what anonymous callers put there, such as a cart. That may or may not guard."""
    known = [label for label in labels if label.kind is Kind.IDENTITY]
    is_doubtful = truth and bool(known) and all(_may_be_anyones(label, *asked) for label in known)
    is_casual = any(label.key[:1] == BEARER for label in labels)
    return Passed(Requires.SIGN_IN, site, truth, is_casual=is_casual, is_partial=is_doubtful)


def _may_be_anyones(label: Label, *asked: str) -> bool:
    words = " ".join((*label.key, *asked))
    return label.doubt == OPEN_SESSION and not (_OF_SIGN_IN.search(words) or is_right(words))


def _of_row(label: Label, truth: bool, site: Site) -> Iterator[object]:
    query: Query = label.query
    keys = query_ties(query)
    if not keys:
        yield Configured(site.node, truth)
    elif not (label.field in _ITSELF or label.field == "id"):
        requires = _about([label])
        yield Passed(requires, site, truth, keys | {query.key}, _details([label]))
        if truth and ME in keys:
            yield Passed(Requires.RELATION, site, True, keys | {query.key}, (query.table,))
        return
    if len(keys) > 1:
        yield Passed(Requires.RELATION, site, truth, keys | {query.key}, (query.table, *_conditions(query)))
    # A value that matches a stored key is as harmless as the key. Any other column may hold anything.
    for column in query.conditions if truth else ():
        for pick in column.labels:
            if pick.kind is Kind.INPUT and pick.splice is None and is_id(column.name):
                yield Proof(pick.key, safety.HARMLESS & ~safety.SCALAR)
            elif pick.is_dangerous and pick.splice is None:
                yield Tested(pick.key, site.node, True)


def _about(labels: "Labels | list[Label]", constants: tuple[str, ...] = ()) -> Requires:
    """A row of the caller's holds much besides their rights, and only its words tell which is which."""
    words = (*_details(labels), *constants, *(step for label in labels for step in plain(label.key[1:])))
    is_asked = bool(constants) or any(label.key[-1].startswith(TESTED) for label in labels)
    is_claim = is_asked and any(label.kind is Kind.IDENTITY and label.query is None for label in labels)
    is_theirs = any(x.kind is Kind.IDENTITY or (x.query and is_personal(x.query, x.key)) for x in labels)
    return Requires.ROLE if is_claim or (is_theirs and any(map(is_right, words))) else Requires.STATE


@lru_cache(maxsize=4096)
def is_right(word: str) -> bool:
    return _RIGHT.search(word) is not None


def is_self(label: Label) -> bool:
    """It names the caller as a person, unlike `session.teamId` or the `id` of their team's row."""
    name = label.field.replace("_", "").lower()
    is_own_key = name in ("", "id", "uuid", "email", "user") and (label.query is None or label.query.is_self)
    is_own_key = is_own_key and _ITSELF.issuperset(plain(label.key[1:-1]))
    return label.kind is Kind.IDENTITY and (is_own_key or name in ("sub", "uid", "userid"))


def is_personal(query: Query, key: Key = ()) -> bool:
    """The row names the caller itself, or the relation on the way to `key` does."""
    own = (column.name.split(".") for column in deciding(query) if ME in ties(column.labels))
    return any(len(steps) == 1 or steps[-2] in key for steps in own)


def _conditions(query: Query | None) -> tuple[str, ...]:
    columns = query.conditions if query else []
    return tuple(sorted({f"{column.name}={value}" for column in columns for value in column.constants}))[
        :_CONSTANTS
    ]


def _details(labels: "Labels | list[Label]") -> tuple[str, ...]:
    asked = (label.key[-1][len(TESTED) :] for label in labels if label.key[-1].startswith(TESTED))
    # `RIGHTS[user.role].invoices.update`
    found = (step for x in labels if TESTED in x.key for step in x.key[x.key.index(TESTED) + 1 :][-2:])
    fields = (label.field for label in labels if label.kind is not Kind.INPUT)
    tabled = (BY_TABLE for label in labels if TESTED in label.key)
    return tuple(sorted({*asked, *fields, *tabled, *(step for step in found if step[:1].isalpha())} - {""}))


def compare(context: Context, operator: str, left: Value, right: Value, node: Node) -> tuple[Facts, Facts]:
    own, other = labels_in(left), own_labels(right) if operator != "in" else NONE
    if not own and not other:
        return NONE, NONE
    if operator == "typeof":
        return _of_type(context, left, strings(right), node)
    site = context.machine.site(node)
    own, other = _telling(own), _telling(context.labels(right)) if other else other
    if any(map(regexes.is_internal, strings(right))):
        context.screen(own)
    outcomes: dict[bool, set[object]] = {True: set(), False: set()}
    if operator[0] in "<>":
        outcomes[True].update(_numeric(left, right), _numeric(right, left))
    if (
        len(right) == 1
        and (operator, right[0].thing) in _ANY_OR_NONE
        and not any(is_right(x.key[-1]) for x in own if x.kind > Kind.INPUT)
    ):
        both = [
            context.machine.split(left, node)[side] for side in ((0, 1) if operator[0] == ">" else (1, 0))
        ]
        if_true, if_false = (NONE.union(*[atom.facts for atom in side]) for side in both)
        return if_true | outcomes[True], if_false
    if operator in ("===", "==") and [atom.thing for atom in right] == [0.0]:
        if held := frozenset(label for label in own if label.key == DIGEST):
            # A comparison in constant time sums up the differences.
            same, apart = (secret_check(own - held, held, site, truth) for truth in (True, False))
            if same and apart:
                return frozenset({same}), frozenset({apart})
        truthy, falsy = context.machine.split(left, node)
        return NONE.union(*[atom.facts for atom in falsy]), NONE.union(*[atom.facts for atom in truthy])
    constants = tuple(sorted({shape_of(a.thing) for a in right if type(a.thing) in PRIMITIVES}))[:_CONSTANTS]
    if operator in ("===", "==", "in"):
        for data, against, values in ((own, other, right), (other, own, left)):
            _of_equality(data, against, values, outcomes, site)
    for truth, facts in outcomes.items():
        facts.update(
            _of_caller(own, other, constants, truth, site, is_equality=operator in ("===", "==", "in"))
        )
    return _news(context, outcomes[True]), frozenset(outcomes[False])


def _numeric(value: Value, limit: Value) -> Iterator[Proof]:
    """A text that is no number is neither less nor more than one."""
    if all(type(atom.thing) is float for atom in limit):
        sent = (x for x in own_labels(value) if x.kind is Kind.INPUT and x.key == x.origin and not x.splice)
        yield from (
            Proof(label.key, safety.HARMLESS) for label in sent if label.is_dangerous and not label.doubt
        )


def _of_type(context: Context, value: Value, names: list[str], node: Node) -> tuple[Facts, Facts]:
    labels = own_labels(value)
    if names == ["undefined"]:
        sides = [
            frozenset().union(*[assume(context, atom, truth, node) for atom in value])
            for truth in (False, True)
        ]
        return sides[0], sides[1]
    if names == ["object"]:
        return NONE, frozenset(Proof(label.key, safety.SCALAR) for label in labels)
    safe = safety.SCALAR if names == ["string"] else safety.HARMLESS
    return frozenset(Proof(label.key, safe) for label in labels), NONE


def _of_equality(
    data: Labels, against: Labels, values: Value, outcomes: dict[bool, set[object]], site: Site
) -> None:
    """What equals something that the caller did not choose is not the caller's choice."""
    is_fixed = not any(label.is_dangerous for label in against)
    constants = strings(values)
    for label in data:
        is_sent = label.kind is Kind.INPUT and label.key == label.origin and label.splice is None
        if not (label.is_dangerous or is_sent) and (
            label.kind is not Kind.ROW or len(data) > 1 or not constants
        ):
            continue
        # `rangeOf(url.hostname) === "unicast"` does not fix the host.
        is_host = label.is_host and not label.key[-1].startswith(TESTED)
        if is_fixed:
            outcomes[True].add(Proof(label.key, safety.HARMLESS))
            outcomes[True].update([Proof(label.origin, safety.HOST)] if is_host else [])
        else:
            # `basename(name) === name`
            twins = [twin for twin in against if twin.origin == label.origin]
            outcomes[True].update(Proof(label.key, twin.safe & safety.HARMLESS) for twin in twins)
        proved = _AT_START.get((label.key[-1], "".join(constants)), (0, 0))
        for truth, safe in zip((True, False), proved, strict=True):
            # The first element of a list may be a whole option.
            if safe and (safe != safety.NO_OPTION or label.safe & safety.SCALAR):
                outcomes[truth].add(Proof(label.key[:-1], safe))
        whole = label.key[:-1] if label.key[-1] == SPLIT else label.key
        if "__proto__" in constants:
            outcomes[False].add(Proof(whole, safety.NO_PROTO))
        if ".." in constants and label.safe & safety.RELATIVE and label.key[-2:] == (SPLIT, "#0"):
            outcomes[False].add(Proof(label.key[:-2], safety.CONFINED))
        elif ".." in constants:
            is_enough = whole != label.key or label.safe & safety.lacking("/")
            outcomes[False].update([Proof(whole, safety.NO_DOT_DOT)] if is_enough else [])


def _of_caller(
    own: Labels, other: Labels, constants: tuple[str, ...], truth: bool, site: Site, *, is_equality: bool
) -> Iterator[object]:
    both = own | other
    kinds = {label.kind for label in both}
    if is_equality and (secret := secret_check(own, other, site, truth)):
        yield secret
    elif len(keys := ties(both)) > 1 and own and other and is_equality:
        yield Passed(Requires.RELATION, site, truth, keys, _details(both))
        if truth and ME in keys:
            yield _signed_in(both, site, truth)
    elif Kind.IDENTITY in kinds:
        if not all(is_id(label.field) for label in both if label.kind is Kind.IDENTITY):
            yield Passed(_about(both, constants), site, truth, detail=(*_details(both), *constants))
        yield _signed_in(both, site, truth, *constants)
    elif Kind.ROW in kinds:
        keys = NONE.union(*[query_ties(label.query) for label in both if label.kind is Kind.ROW])
        if keys:
            requires = _about(both, constants)
            yield Passed(requires, site, truth, keys | ties(both), (*_details(both), *constants))
            if truth and ME in keys and is_equality:
                yield Passed(Requires.RELATION, site, True, keys | ties(both), ("row",))
        else:
            yield Configured(site.node, truth)
    elif kinds == {Kind.CONFIG}:
        yield Configured(site.node, truth)


def secret_check(
    own: Labels, other: Labels, site: Site, truth: bool, *, is_sure: bool = False
) -> Passed | None:
    """`is_sure` if the function that compares them is made for secrets."""
    for given, held in ((own, other), (other, own)):
        presented = [label for label in given if label.kind is Kind.INPUT]
        kept = [label for label in held if label.kind in (Kind.CONFIG, Kind.ROW, Kind.IDENTITY)]
        is_secret = is_sure or any(label.key == DIGEST or is_secret_name(label.field) for label in kept)
        is_header = any(label.is_credential and label.key[0] == "headers" for label in presented)
        if (
            presented
            and (is_secret or (is_header and kept))
            and not any(label.key == DIGEST for label in given)
        ):
            keys = frozenset(label.origin for label in (*presented, *kept))
            is_casual = not any(label.key[0] in ("headers", "cookies") for label in presented)
            is_doubtful = truth and not is_casual and bool(kept) and all(map(_may_be_anyones, kept))
            return Passed(Requires.SECRET, site, truth, keys, is_casual=is_casual, is_partial=is_doubtful)
    return None


def is_response(atom: Atom) -> bool:
    return type(atom.thing) is Opaque and atom.thing.state == "response"
