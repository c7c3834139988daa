"""The request that is being run, and the few things that all parts of the analysis do to it."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from crossguard.resolver.body import Assign, Node
from crossguard.review.flow import safety
from crossguard.review.flow.events import Events, Fault, Lapse, Reach, Refusal
from crossguard.review.flow.facts import (
    Passed,
    Proof,
    Refused,
    Requires,
    is_refused,
    known_labels,
    passed,
    proved,
)
from crossguard.review.flow.labels import FOREIGN, GUESSED, ME, Kind, Label, Shape, Spot, thinned
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.libraries.rows import Hazard, SourceKind
from crossguard.review.routes.paths import ends_in_parameter, sample
from crossguard.review.routes.route import Route, Step
from crossguard.review.values import bounds
from crossguard.review.values.machine import Frame, Machine
from crossguard.review.values.things import (
    ANYTHING,
    HOLE,
    SERVING,
    UNKNOWN,
    Atom,
    Facts,
    Labels,
    Obj,
    Opaque,
    Site,
    Text,
    Value,
    one,
    unknown,
)

WHOLE_REQUEST = frozenset({Label(Kind.REQUEST, ("request",))})
_ALWAYS_TEXT = (SourceKind.PARAMS, SourceKind.HEADERS, SourceKind.COOKIES)
_AS_SENT = safety.QUALITIES["url-encoded"] & ~safety.lacking("\\|")
"""A browser encodes these characters in an address."""


class Context:
    def __init__(self, machine: Machine, catalogue: Catalogue) -> None:
        self.machine = machine
        self.catalogue = catalogue
        self.start_up = Events()
        self.request = Events()
        self.route: Route | None = None

    @property
    def events(self) -> Events:
        return self.request if self.machine.state.clock >= SERVING else self.start_up

    @property
    def last_step(self) -> Step | None:
        return self.route.steps[-1] if self.route and self.route.steps else None

    def spot(self, node: Node) -> Spot:
        frame = self.machine.frame
        return Spot(frame.file, node, frame)

    def labels(self, *values: Value) -> Labels:
        """With what has been proved of them."""
        facts = self.machine.state.facts
        if len(values) == 1:
            return thinned(known_labels(values[0], facts))
        return frozenset().union(*[known_labels(value, facts) for value in values])

    def relabelled(self, value: Value, change: Callable[[Label], Label | None]) -> Value:
        facts = self.machine.state.facts
        return tuple(
            Atom(
                a.thing,
                frozenset(filter(None, (change(proved(x, facts, a.facts)) for x in a.labels))),
                a.facts,
            )
            for a in value
        )

    def part(self, type_: str) -> Value:
        """The request's one object of this type."""
        parts = self.events.parts
        lineage = self.catalogue.lineage(type_)
        found = next((held for name, held in parts.items() if type_ in self.catalogue.lineage(name)), None)
        if found is None:
            found = next((parts[name] for name in lineage if name in parts and name != "Presumed"), None)
        if found is None:
            is_request = any(
                row.source for name in lineage for row in self.catalogue.types.get(name, {}).values()
            )
            labels = WHOLE_REQUEST if is_request else frozenset()
            found = parts[type_] = Obj(min(SERVING, self.machine.state.clock), one(Opaque(type_), labels))
        return one(found)

    def source(self, kind: SourceKind, node: Node) -> Value:
        if not self.machine.is_serving or self.route is None:
            return UNKNOWN
        if kind is SourceKind.FOREIGN:
            return unknown(frozenset({Label(Kind.MESSAGE, FOREIGN, self.spot(node))}))
        label = Label(
            Kind.INPUT, (kind.value,), self.spot(node), safety.SCALAR if kind in _ALWAYS_TEXT else 0
        )
        if kind is SourceKind.INPUT and self.route.is_schema_unseen:
            label = replace(label, doubt="a schema that was not seen")
        if kind is SourceKind.ARCHIVE:
            label = replace(label, doubt="an archive of unknown origin")
        if shapes := self.request.shapes.get(kind):
            fields = {name: field for shape in shapes for name, field in (shape.fields or {}).items()}
            label = label.shaped(
                Shape(fields=fields, is_open=any(s.is_open or s.doubt for s in shapes))
                if shapes[1:]
                else shapes[0]
            )
        if kind not in (SourceKind.PATH, SourceKind.URL):
            return one(
                Opaque(is_object=kind is not SourceKind.BODY and kind is not SourceKind.INPUT),
                frozenset({label}),
            )
        path = self.route.pattern
        mount = (
            self.request.step.mount
            if self.request.step and getattr(node, "name", "") != "originalUrl"
            else ""
        )
        if HOLE not in mount and mount.count("/") <= path.count("/") and mount not in ("", "/"):
            path = "/" + "/".join(path.split("/")[mount.count("/") + 1 :])
        lead = path.partition(":")[0].partition("*")[0].partition(HOLE)[0] or "/"
        is_fixed = lead == path
        if is_fixed and kind is SourceKind.PATH:
            return one(path)
        safe = _AS_SENT | (safety.HOST if len(lead) > 1 else safety.ROOTED)
        safe |= safety.lacking("/") if sample(path) and not is_fixed else 0
        label = replace(label, safe=safe, lead=lead + "?" if is_fixed else lead)
        open_after = "?" if kind is SourceKind.URL else "" if ends_in_parameter(path) else None
        return one(Text(lead + HOLE, sample(path), open_after), frozenset({label}))

    def identity(
        self, node: Node, doubt: str = "", *, key: tuple[str, ...] = ME, is_sure: bool = False
    ) -> Value:
        label = Label(Kind.IDENTITY, key, self.spot(node), doubt=doubt)
        return one(Opaque(is_object=True) if is_sure else ANYTHING, frozenset({label}))

    def require(
        self, requires: Requires, site: Site, *, is_casual: bool = False, detail: tuple[str, ...] = ()
    ) -> None:
        """A library refuses here by throwing."""
        check = Passed(requires, site, is_casual=is_casual, detail=detail)
        self.machine.may_throw(frozenset({replace(check, truth=False)}))
        self.machine.state.learn([check])
        self.acted_on([check], self.spot(site.node)._replace(file=site.file), is_refusal=True, is_thrown=True)

    def acted_on(
        self, tests: Iterable[Passed], spot: Spot, *, is_refusal: bool, is_thrown: bool = False
    ) -> None:
        events, own = self.events, tuple(tests)
        for test in own:
            events.tests.setdefault(test.plain, []).append((spot, events.step))
        if own:
            events.count += 1
        if own and is_refusal:
            events.refusals.append(Refusal(spot, own, events.step, is_thrown))
            known = (test for test in own if test.requires is Requires.SIGN_IN and not is_thrown)
            events.sign_ins.update(
                test for test in known if test.truth and test.is_firm and not test.is_casual
            )

    def relate(self, facts: Facts) -> Facts:
        """Notes the relations that a test looks at, whatever is made of its answer."""
        for fact in facts:
            if type(fact) is Passed and fact.requires is Requires.RELATION:
                self.events.relations.append((len(self.events.queries), fact.keys, self.spot(fact.site.node)))
        return facts

    def screen(self, labels: Labels, *, is_whole: bool = False) -> None:
        """These were held against internal addresses. Such code is too various to follow exactly."""
        self.events.screened.update(label.origin for label in labels if is_whole or label.is_host)

    def changes(self, labels: Labels) -> dict[str, Value]:
        """The members that were assigned, if the labels are those of one object of the request."""
        if len(labels) != 1 or not (changed := self.events.changed):
            return {}
        (label,) = labels
        return changed[label.key].slots if label.key in changed else {}

    def change(self, owner: Atom, name: str, value: Value) -> None:
        for label in owner.labels if len(owner.labels) == 1 and self.machine.is_serving else ():
            if label.kind is Kind.INPUT and label.key == label.origin:
                holder = self.events.changed.setdefault(
                    label.key, Obj(SERVING, (Atom(owner.thing, owner.labels),))
                )
                self.events.leaves_trace = True
                self.machine.state.write(holder, name, value)

    def use(self, labels: Labels, node: Node) -> None:
        for label in labels:
            if label.kind is Kind.INPUT:
                self.events.uses.setdefault(label.origin, self.spot(node))

    def defend(self, labels: Labels, node: Node) -> None:
        """If these still reach a sink, this is where a reader looks for the mistake."""
        for label in labels if len(labels) <= bounds.TESTED_LABELS else ():
            if label.is_dangerous:
                self.events.defences.setdefault(label.origin, {})[self.machine.site(node)] = None

    def act(self, node: Node, *, is_weighty: bool) -> None:
        """The request does something, so a check that it has outlived does not guard it."""
        state = self.machine.state
        outlived = [test for test in passed(state.facts) if test.despite]
        if not outlived or is_refused(state.facts):
            return
        state.facts = state.facts.difference(outlived)
        for test in outlived if is_weighty else ():
            is_held = (
                replace(test, despite=None) in state.facts
                or replace(test, despite=None, is_partial=True) in state.facts
            )
            if (
                type(test.despite) is Refused
                and test.despite.is_sent
                and test.requires is not Requires.STATE
                and not is_held
            ):
                refusal = test.despite.spot
                # `ctx.status = 403` sends nothing yet, so a helper may leave the rest to its caller.
                is_left = type(refusal.node) is Assign and not self._goes_on(refusal.frame)
                if not is_left and any(
                    seen.spot.frame in refusal.frame.stack()
                    and _is_same(test, seen)
                    and self._goes_on(seen.spot.frame)
                    for seen in self.events.refusals
                ):
                    self.events.lapses.append(Lapse(Fault.NO_RETURN, refusal, test.site, not test.identifies))

    def _goes_on(self, frame: Frame) -> bool:
        """A helper that refuses and then answers has left it to its caller to stop."""
        closure = frame.closure
        return (
            frame in self.machine.frame.stack() or closure is None or not closure.file.results(closure.node)
        )

    def note_proofs(self, facts: Facts) -> None:
        """Of a test whose other side leaves."""
        demanded = self.events.demanded
        self.events.heeded = self.events.parsed
        for proof in facts:
            if type(proof) is Proof:
                origin = Label(Kind.INPUT, proof.key).origin
                demanded[origin] = demanded.get(origin, 0) | proof.safe

    def reach(self, hazard: Hazard, labels: Iterable[Label], node: Node) -> None:
        events, spot = self.events, self.spot(node)
        for label in labels if self.machine.is_serving and self.machine.state.is_alive else ():
            if label.kind > Kind.MESSAGE:
                continue
            events.count += 1
            if not safety.is_safe(hazard, label.safe, label.lead):
                # The test was of another form of the value, or on only some of the ways here.
                hoped = proved(label, events.heeded)
                safe = hoped.safe | events.demanded.get(label.origin, 0)
                if not label.doubt and (hoped.doubt or safety.is_safe(hazard, safe, label.lead)):
                    label = replace(label, doubt=hoped.doubt or "a test")
                if not label.doubt and any(frame.call in events.guessed for frame in spot.frame.stack()):
                    label = replace(label, doubt=GUESSED)
                events.reaches.setdefault(Reach(hazard, label, spot), self.machine.state.facts)
            elif label.kind is not Kind.INPUT:
                continue
            elif hazard is Hazard.HTML and not label.doubt and safety.outlives_escape(label.safe, label.lead):
                doubted = replace(label, doubt="an escape for HTML on its way into a link or a script")
                events.reaches.setdefault(Reach(hazard, doubted, spot), self.machine.state.facts)
            else:
                events.defended.add((hazard, spot))


def _is_same(test: Passed, refusal: Refusal) -> bool:
    return any(other.site == test.site for other in refusal.tests)
