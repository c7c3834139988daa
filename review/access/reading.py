"""Turns what a run of a route saw into its row."""

from collections.abc import Iterator

from crossguard.resolver.body import Call, Node, called_name
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.data import data_of, exposures_of, ids_of
from crossguard.review.access.refs import calls_to, lies_in_middleware, ref
from crossguard.review.access.rows import (
    Access,
    Check,
    Flow,
    Guard,
    Handover,
    Lapse,
    Ref,
    Row,
)
from crossguard.review.access.ties import Ties, is_among
from crossguard.review.flow import events as seen
from crossguard.review.flow.events import Events, Fault, Reach
from crossguard.review.flow.facts import Passed, Requires, Skipped, join, passed
from crossguard.review.flow.labels import Key, Kind, Label, Spot
from crossguard.review.flow.runner import step_name
from crossguard.review.flow.unknown import CLAIMED
from crossguard.review.libraries.rows import Hazard
from crossguard.review.routes.route import ANY, Route, Step
from crossguard.review.values.machine import Interest
from crossguard.review.values.reads import Read
from crossguard.review.values.things import NONE, Facts, Site, closures

_ORDER = list(Requires)
_DEFENCES = 4
_UNNAMED = "?"
"""For a table whose name is computed. Its rows are stored data all the same."""


def row_of(route: Route, events: Events, read: Read) -> Row:
    facts = join(events.endings) if events.endings else events.queries[-1].facts if events.queries else NONE
    tied = (known := Ties(events)).at_last
    tests = [test for test in passed(facts) if _guards(test, tied)]
    guards = tuple(_guard_rows(route, events, tests))
    is_guarded = any(not guard.is_partial for guard in guards)
    unseen = (*route.unseen, *events.unseen)
    if any(guard.requires in (Requires.SIGN_IN, Requires.SECRET) for guard in guards) and not is_guarded:
        unseen = (*unseen, "whether its guard stands on every way through it")
    unseen = (*unseen, *events.bounds)
    handler = _handler(route, events)
    return Row(
        route.kind,
        route.method,
        route.path,
        route.pattern,
        route.group,
        ref(route.site),
        ref(handler),
        Access.GUARDED if is_guarded else Access.UNKNOWN if unseen else Access.ANONYMOUS,
        tuple(dict.fromkeys(unseen)),
        guards,
        tuple(dict.fromkeys(_checks(route, events, tied))),
        tuple(dict.fromkeys(data_of(route, events, query, known) for query in events.queries if query.table)),
        tuple(dict.fromkeys(exposures_of(events))),
        tuple(sorted(set(_flows(route, events)), key=repr)),
        tuple(dict.fromkeys(_lapses(route, events, facts))),
        tuple(sorted(events.bounds)),
        verifies_secret=any(t.is_casual and t.identifies for t in events.tests)
        or any(q.is_lookup and not lies_in_middleware(route, events, q.spot.frame) for q in events.queries),
        screens_hosts=events.screens_hosts,
        secrets=tuple(sorted(events.secrets)),
        rights=tuple(
            sorted({word for guard in guards if guard.requires is Requires.ROLE for word in guard.detail})
        ),
        ids=tuple(ids_of(events, known)),
        functions=tuple(sorted(map(ref, read.functions))),
        handovers=tuple(
            sorted({Handover(ref(call), ref(to), Interest(n)) for (call, to), n in read.handed.items()})
        ),
        steps=tuple(ref(step.site) for step in route.steps[:-1]),
        gates=tuple(dict.fromkeys(_gates(route, events))),
        mounts=tuple(map(ref, route.mounts)),
    )


def _guards(test: Passed, tied: set[Key]) -> bool:
    if test.requires is Requires.RELATION:
        return test.truth and any(is_among(key, tied) for key in test.keys)
    # `if (user.isBanned) refuse()` asks for no right, while `if (user.role === "viewer") refuse()` does.
    is_right = test.truth or len(test.detail) > 1
    return (test.requires is Requires.ROLE and is_right) or (test.identifies and not test.is_casual)


def _handler(route: Route, events: Events) -> Site:
    if events.handler:
        return events.handler
    functions = closures(route.steps[-1].value) if route.steps else []
    return Site(functions[0].file, functions[0].node) if functions else route.site


def _guard_rows(route: Route, events: Events, tests: list[Passed]) -> Iterator[Guard]:
    """One for each step or call that refuses, with the most that it requires."""
    is_known = any(test.identifies and not test.is_partial for test in tests)
    # `requiredScopes("admin")` throws too, and has no other use than to refuse.
    refusing = {r.spot for r in events.refusals if not r.is_thrown or r.tests[0].requires is Requires.ROLE}
    found: dict[tuple[Ref, Requires], tuple[int, Guard]] = {}
    depths = {
        test: min(
            (spot.frame.depth for spot, _ in events.tests.get(test.plain, ()) if spot in refusing), default=99
        )
        for test in tests
    }
    for test in sorted(
        tests, key=lambda t: (t.is_partial, depths[t], t.site.file.path, t.site.node.start, t.detail)
    ):
        acts = events.tests.get(test.plain, [])
        if not (
            own := [act for act in acts if act[0] in refusing]
            or (acts if test.identifies and not test.is_partial else [])
        ):
            continue
        spot, step = min(
            own, key=lambda act: (route.steps.index(act[1]) if act[1] else 0, act[0].frame.depth)
        )
        inner = [act[0] for act in acts if act[1] is step and act[0].frame.depth > spot.frame.depth]
        deciding = (
            spot if step is not route.steps[-1] or not inner else min(inner, key=lambda s: s.frame.depth)
        )
        symbol, location, definition = _applied(route, events, step, deciding)
        detail = test.detail if test.requires is Requires.ROLE else ()
        guard = Guard(symbol, test.requires, location, definition, detail, test.is_partial or not is_known)
        order = route.steps.index(step) if step in route.steps else 0
        if (earlier := found.setdefault((location, test.requires), (order, guard))[1]) is not guard:
            merged = tuple(dict.fromkeys((*earlier.detail, *detail)))
            found[location, test.requires] = (
                order,
                Guard(symbol, test.requires, location, earlier.definition, merged, earlier.is_partial),
            )
    ordered = sorted(
        found.values(), key=lambda pair: (pair[0], pair[1].location.start, _ORDER.index(pair[1].requires))
    )
    has_sign_in = False
    for _, guard in ordered:
        is_repeated = (
            guard.requires is Requires.SIGN_IN
            and has_sign_in
            and guard.location.path == _handler(route, events).file.path
        )
        has_sign_in |= guard.requires is Requires.SIGN_IN and not guard.is_partial
        if not is_repeated:
            yield guard


def _applied(route: Route, events: Events, step: Step | None, spot: Spot) -> tuple[str, Ref, Ref]:
    """A guard's name, where the route takes it up, and the line of its own code that refuses."""
    handler, frames = _handler(route, events), spot.frame.stack()
    lines = [*(ref(frame.call) for frame in frames[1:] if frame.call), ref(spot)]
    inside = next(
        (i for i, frame in enumerate(frames) if frame.closure and frame.closure.node is handler.node), None
    )
    own = max(
        (i for i, frame in enumerate(frames) if frame in events.wrapped), default=min(1, len(frames) - 1)
    )
    if step is not None and step is not route.steps[-1]:
        return step_name(step), ref(step.site), lines[min(own, len(lines) - 1)]
    if inside is None:
        wrapper = frames[own].closure
        name = wrapper.file.symbol(wrapper.node).partition(".")[0] if wrapper else step_name(route.steps[-1])
        return name, ref(route.site), lines[min(own, len(lines) - 1)]
    if inside + 1 < len(frames) and (call := frames[inside + 1].call):
        return _callee(call.file, call.node), ref(call), lines[min(inside + 1, len(lines) - 1)]
    return _callee(spot.file, spot.node), ref(spot), ref(spot)


def _callee(file: ParsedFile, node: Node) -> str:
    return (called_name(node) if type(node) is Call else "") or "inline"


def _checks(route: Route, events: Events, tied: set[Key]) -> Iterator[Check]:
    for refusal in events.refusals:
        for test in sorted(refusal.tests, key=lambda t: (t.requires, t.detail)):
            is_of_caller = test.requires is not Requires.STATE and (
                test.requires is not Requires.RELATION or any(is_among(key, tied) for key in test.keys)
            )
            is_shared = refusal.step is not route.steps[-1]
            detail = tuple(word for word in test.detail if word not in ("True", "False"))
            yield Check(
                test.requires,
                detail,
                ref(refusal.spot),
                calls_to(refusal.spot.frame),
                is_of_caller,
                is_shared,
            )


def _gates(route: Route, events: Events) -> Iterator[Check]:
    refusing = {test.site for refusal in events.refusals for test in refusal.tests}
    for test in sorted(filter(lambda t: t.is_privilege, events.tests), key=lambda t: (ref(t.site), t.detail)):
        if test.site not in refusing:
            spot, step = events.tests[test][0]
            detail = tuple(word for word in test.detail if word not in ("True", "False"))
            yield Check(test.requires, detail, ref(spot), (), True, step is not route.steps[-1])


def _way(label: Label, sink: Spot) -> Iterator[Ref]:
    """The calls down from where the source, the splice and the sink part."""
    spots = [spot for spot in (label.source, label.splice, sink) if spot]
    seen_frames = set(spots[0].frame.stack())
    entry = spots[0].frame.stack()[2:]
    yield from (ref(frame.call) for frame in entry if frame.call and frame not in sink.frame.stack())
    for spot in spots[1:]:
        for frame in spot.frame.stack():
            if frame not in seen_frames and frame.call and frame.depth > 1:
                yield ref(frame.call)
            seen_frames.add(frame)


def _flows(route: Route, events: Events) -> Iterator[Flow]:
    for reach, facts in events.reaches.items():
        is_shown = route.method in ("GET", ANY) and not events.is_download
        # No link or form can send these methods, so no browser shows the answer as a page.
        is_unseen = reach.hazard is Hazard.HTML and route.method in ("PUT", "PATCH", "DELETE")
        if not is_unseen and (reach.hazard is not Hazard.MEDIA_TYPE or is_shown):
            yield _flow(route, events, reach, facts)


def _flow(route: Route, events: Events, reach: Reach, facts: Facts) -> Flow:
    label, sink = reach.label, reach.sink
    source = label.source or sink
    tests = [test for test in passed(facts) if test.is_firm and not test.is_casual]
    is_known = any(test.identifies for test in tests)
    refused = {test.plain for refusal in events.refusals for test in refusal.tests}
    has_role = any(
        test.requires is Requires.ROLE and test.plain in refused and test.is_privilege for test in tests
    )
    # Whoever holds a machine's secret is trusted as staff are.
    has_role |= is_known and all(test.requires is Requires.SECRET for test in tests if test.identifies)
    table = label.key[0] if label.kind is Kind.MESSAGE else ""
    if label.query:
        table = label.query.table or _UNNAMED
    return Flow(
        reach.hazard,
        ".".join(step for step in label.origin if step[:1] != "#")
        if label.kind is Kind.INPUT
        else label.field,
        ref(source),
        tuple(dict.fromkeys(_way(label, sink))),
        ref(label.splice) if label.splice else None,
        ref(label.joined) if label.joined else None,
        ref(sink),
        label.doubt,
        label.safe,
        "".join(c if c in "<>'\"`=/?: " else "a" for c in label.lead[-60:])
        if label.kind is not Kind.INPUT
        else "",
        table or ("identity" if label.kind is Kind.IDENTITY else ""),
        label.field,
        (Requires.ROLE if has_role else Requires.SIGN_IN) if is_known else None,
        lies_in_middleware(route, events, source.frame) and lies_in_middleware(route, events, sink.frame),
        tuple(map(ref, list(events.defences.get(label.origin, ()))[-_DEFENCES:])),
        tuple(sorted(events.sinks.get(sink.node, ()))),
        ref(label.schema) if label.schema else None,
    )


def lapse_row(lapse: seen.Lapse, *, is_shared: bool) -> Lapse:
    check = ref(lapse.check) if lapse.check else None
    return Lapse(
        lapse.fault, ref(lapse.spot), calls_to(lapse.spot.frame), check, lapse.is_about_rights, is_shared
    )


def _lapses(route: Route, events: Events, facts: Facts) -> Iterator[Lapse]:
    # A test of a role also tests that there is a caller, and that is no second fault.
    of_rights = {(lapse.fault, lapse.spot) for lapse in events.lapses if lapse.is_about_rights}
    for lapse in events.lapses:
        if lapse.is_about_rights or (lapse.fault, lapse.spot) not in of_rights:
            yield lapse_row(lapse, is_shared=lies_in_middleware(route, events, lapse.spot.frame))
    skipped = sorted(
        (fact for fact in facts if type(fact) is Skipped and fact.absence.site not in events.refused_without),
        key=lambda fact: (ref(fact.absence.site), ref(fact.check.site)),
    )
    for fact in skipped:
        acts = events.tests.get(fact.check.plain, [])
        calls = calls_to(acts[0][0].frame) if acts else ()
        is_shared = bool(acts) and acts[0][1] is not route.steps[-1]
        # A caller who sends no `Authorization` is anonymous, which is for the route's guard to refuse.
        is_signed = fact.absence.key[0] != "cookies" and fact.absence.key[:2] != ("headers", "authorization")
        if is_signed and not fact.check.is_casual and any(key[0] == "headers" for key in fact.check.keys):
            yield Lapse(Fault.SKIPPED, ref(fact.absence.site), calls, ref(fact.check.site), False, is_shared)
    is_trusted = any(x.doubt == CLAIMED for q in events.queries for c in q.conditions for x in c.labels)
    for spot, origin in events.claims if is_trusted or events.trusts_claims else ():
        if origin not in events.verified:
            is_shared = lies_in_middleware(route, events, spot.frame)
            yield Lapse(Fault.UNVERIFIED_TOKEN, ref(spot), calls_to(spot.frame), None, False, is_shared)
