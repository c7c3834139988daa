"""The evaluator's domain: follows the caller's data and identity through a request."""

from collections.abc import Sequence

from msgspec.structs import replace

from crossguard.resolver.body import ELEMENT, Call, Member, Node
from crossguard.review.flow import conditions, queries, refusals, safety, sinks, tables, texts, urls
from crossguard.review.flow.calls import Calls
from crossguard.review.flow.columns import columns
from crossguard.review.flow.context import Context
from crossguard.review.flow.described import described
from crossguard.review.flow.events import Fault
from crossguard.review.flow.facts import (
    Caught,
    Passed,
    Proof,
    Requires,
    Tested,
    join,
    knows_caller,
    passed,
    proved,
)
from crossguard.review.flow.labels import (
    FALLBACK,
    ME,
    TESTED,
    Kind,
    Label,
    Shape,
    is_credential_setting,
    thinned,
)
from crossguard.review.flow.unknown import CLAIMED
from crossguard.review.flow.wrappers import is_wrapped
from crossguard.review.libraries.catalogue import OWN_FILE, Catalogue
from crossguard.review.libraries.rows import Hazard
from crossguard.review.routes.registry import Registry
from crossguard.review.routes.route import Decoration
from crossguard.review.values.machine import Before, Frame, Interest, Invocation, Machine, Side
from crossguard.review.values.things import (
    ANYTHING,
    GLOBAL,
    NONE,
    SERVING,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Facts,
    Gap,
    Labels,
    Obj,
    Opaque,
    Site,
    Text,
    Value,
    labels_in,
    objects,
    one,
    own_labels,
    slot,
    strings,
    truth_of,
    unknown,
)

_URL_PARTS = frozenset(
    {"pathname", "search", "searchParams", "query", "hash", "href", "host", "hostname", "origin", "protocol"}
    | {"port", "username", "password"}
)
_OF_CONNECTION = frozenset(
    {"ip", "ips", "socket", "connection", "protocol", "hostname", "secure", "id", "log"}
)
_CHECKED_AT_ONCE = 4
"""A call that is given more than the caller and three things is work, not a check."""
_RIGHTS = frozenset({"role", "roles", "admin", "isAdmin", "scope", "permissions", "sub", "id"})
_SERVER_MADE = frozenset({"path", "filepath", "tempFilePath", "destination", "newFilename", "size"})
"""The members of an upload that its parser chooses."""


class Tracker:
    join = staticmethod(join)

    def __init__(self, machine: Machine, catalogue: Catalogue) -> None:
        self.context = Context(machine, catalogue)
        self.registry = Registry(machine, catalogue)
        self._machine = machine
        self._catalogue = catalogue
        self.call = Calls(self.context, self.registry).call

    def package(self, specifier: str) -> Value:
        type_ = self._catalogue.package(specifier)
        # `lodash/template` is that member of `lodash`.
        whole, _, member = specifier.replace(".", "/").partition("/")
        if not type_ and self._catalogue.row(self._catalogue.package(whole), (member,)):
            return one(Opaque(self._catalogue.package(whole), (member,)))
        return one(Opaque(type_, () if type_ else (specifier,), is_object=True))

    def stand_ins(self, path: str) -> dict[str, Value]:
        if not (names := self._catalogue.declared_in(path)):
            return {}
        type_ = self._catalogue.package(OWN_FILE + path)
        found: dict[str, Value] = {}
        for name in sorted(names):
            row = self._catalogue.row(type_, access := (name,) if name else ())
            given = Opaque(row.gives, is_object=True) if row and row.gives else None
            found[name or "default"] = one(given or Opaque(type_, access, is_object=True))
        return found

    def member(self, owner: Atom, name: str, node: Node, holder: Value) -> Value:
        thing = owner.thing
        labels = owner.labels
        if labels and (assigned := self.context.changes(labels).get(name)):
            return assigned
        if labels and name in _URL_PARTS and _is_address(owner):
            return urls.member(self.context, owner, name, node)
        if labels:
            labels = self._members(labels, name, node)
        if type(thing) is not Opaque:
            return one(Opaque("", (name,)), labels)
        path = (*thing.path[-3:], name)
        if thing.type and (found := self._listed(thing, path, node, holder)):
            return found
        route = self.context.route
        if (route and thing.type in self.context.events.parts) and (
            added := route.metadata.get(Decoration(name))
        ):
            self.context.events.leaves_trace = True
            return added
        if not thing.path and thing.type in self.context.events.parts and type(node) is not Call:
            # Middleware that reads what another has left on the request is not idle.
            self.context.events.leaves_trace |= name not in _OF_CONNECTION
        is_package = thing.is_object and thing.state is None and len(thing.path) <= (not thing.type)
        if name == "default" and is_package and not self._catalogue.types.get(thing.type, {}).get(path):
            return (owner,)
        if type(thing.state) is Shape and (thing.path == ("shape",) or name == "shape"):
            return self._field_schemas(thing.state, name, is_whole=not thing.path)
        return (Atom(Opaque(thing.type, path, thing.state), labels),)

    def _listed(self, thing: Opaque, path: tuple[str, ...], node: Node, holder: Value) -> Value:
        name = path[-1]
        if thing.type == "Environment":
            source = self.context.spot(node) if is_credential_setting(name) else None
            return one(Opaque("Environment", path), frozenset({Label(Kind.CONFIG, ("env", *path), source)}))
        if thing.type == GLOBAL and path[0] == "RegExp" and name.startswith("$"):
            return self._machine.run.last_match
        row = self._catalogue.row(thing.type, path)
        if row is None or row.is_called:
            return ()
        if row.gives == "this":
            return holder
        if row.gives:
            state = tables.Table(name) if row.does == "table" else None
            return one(Opaque(row.gives, (), state, is_object=True))
        if row.does == "metadata" and not row.at[1:] and name == "meta":
            route = self.context.route
            return route.metadata.get(name, one(None)) if route and self._machine.is_serving else UNKNOWN
        return described(self.context, row, name, node)

    def _field_schemas(self, shape: Shape, name: str, *, is_whole: bool) -> Value:
        """`schema.shape`, which Yup calls and Zod reads."""
        made = self._machine.new_object(one(Opaque("Schema", ("shape",), shape)))
        made.slots.update(
            {key: one(Opaque("Schema", (), field, True)) for key, field in (shape.fields or {}).items()}
        )
        return one(made) if is_whole else made.slots.get(name, UNKNOWN)

    def _members(self, labels: Labels, name: str, node: Node) -> Labels:
        found = []
        for label in labels:
            if label.kind is Kind.REQUEST or (
                (label.key == ("files",) or label.key[0] == "files") and name in _SERVER_MADE
            ):
                continue
            if type(node) is Call and type(node.callee) is Member and node.callee.name == name:
                found.append(label)
            elif name == "length":
                found.append(replace(label.derived("#length"), safe=safety.HARMLESS, shape=None))
            elif label.key[0] == "files" and name == "filename" and self._is_multer(label):
                continue
            elif inner := label.member(name.lower() if label.key == ("headers",) else name):
                # Multer keeps only the last segment of a file's name.
                is_cut = (
                    label.key[0] == "files"
                    and name == "originalname"
                    and not self.context.start_up.keeps_paths
                )
                found.append(replace(inner, safe=safety.QUALITIES["segment"]) if is_cut else inner)
        return thinned(frozenset(found))

    def _is_multer(self, label: Label) -> bool:
        """A parser that the handler calls itself gives the name as it was sent."""
        step, is_called = self.context.events.step, label.source and type(label.source.node) is Call
        return not is_called and step is not None and step.handlers in ("express", "nest")

    def index(self, owner: Value, key: Value, found: Value, node: Node) -> Value:
        labels = self.context.labels(key)
        if not labels or (labels_in(owner) and not objects(owner)):
            return self._keyed(found or UNKNOWN, owner, labels)
        if any(label.is_credential for label in labels) and not found[1:] and not objects(found):
            return self.context.identity(node, "a table of tokens")
        known = frozenset(
            label.derived(TESTED) for label in labels if label.kind in (Kind.IDENTITY, Kind.ROW)
        )
        if known and not any(
            type(atom.thing) is not Obj
            and truth_of(atom.thing)
            and type(atom.thing) not in (str, float, bool)
            for atom in found
        ):
            # `RIGHTS[user.role]` is as much the caller's as the role.
            return unknown(frozenset(replace(label, safe=safety.HARMLESS) for label in known))
        # `COLUMNS[name]` is one of the table's own values, and so is `name` if there is one.
        is_closed = bool(objects(owner)) and not any(
            held.is_open or ELEMENT in held.slots for held in objects(owner)
        )
        proofs = frozenset(
            Proof(label.key, safety.HARMLESS & ~safety.NO_PROTO) for label in labels if is_closed
        )
        present = tuple(Atom(atom.thing, atom.labels, atom.facts | proofs) for atom in found)
        return self._keyed(
            (*present, Atom(None)) if is_closed and present else present or UNKNOWN, owner, labels
        )

    def _keyed(self, found: Value, owner: Value, keys: Labels) -> Value:
        """`target[key]` with the caller's key may be a prototype."""
        chosen = frozenset(
            label
            for label in keys
            if label.kind is Kind.INPUT and not label.safe & safety.NO_PROTO and label.splice is None
        )
        if not chosen or any(held.role or held.is_array for held in objects(owner)):
            return found
        return (*found, Atom(Opaque("Prototype", (), chosen)))

    def assign(self, owner: Value, name: str | None, key: Value, value: Value, node: Node) -> None:
        context = self.context
        for atom in owner:
            thing = atom.thing
            base = thing.proto[0].thing if type(thing) is Obj and thing.proto else thing
            if type(base) is not Opaque:
                continue
            if name and base is thing:
                context.change(atom, name, value)
            if base.type == "Prototype" and name is None and not base.path and own_labels(key):
                facts = self._machine.state.facts | atom.facts
                context.reach(Hazard.POLLUTION, [proved(label, facts) for label in base.state], node)
            elif name and base.type and (row := self._catalogue.row(base.type, (*base.path, name))):
                if row.sink:
                    sinks.sink(context, row, [value], node)
                if row.responds or row.status:
                    sinks.respond(context, row, [value], node)
                elif row.does == "set-header":
                    sinks.set_header(context, name, [value], node)
            elif name in ("innerHTML", "outerHTML") and not atom.labels:
                context.reach(Hazard.HTML, context.labels(value), node)
            elif (name or key is UNDEFINED) and (
                rows := [label for label in atom.labels if label.query and not label.field]
            ):
                first = min(rows, key=lambda label: label.query.number)
                first.query.assigned += columns(context, value, name or "")

    def tag(self, invocation: Invocation, parts: list[tuple[Value, Node]]) -> Value:
        thing, context = invocation.callee.thing, self.context
        own = thing if type(thing) is Opaque else ANYTHING
        row = self._catalogue.row(own.type, own.path) or self._catalogue.untyped(own.path)
        text = self._machine.compose(parts)
        is_sql = (row is not None and row.does == "sql") or (
            row is None and safety.is_sql(getattr(text[0].thing, "shape", ""))
        )
        gained = safety.SQL if is_sql else safety.qualities(row.makes) if row else 0
        doubt = "" if row or is_sql else ".".join(own.path) or "a tag"
        text = context.relabelled(text, lambda x: replace(x, safe=x.safe | gained, doubt=x.doubt or doubt))
        return queries.run_sql(context, row or queries.PLAIN, invocation, text, []) if is_sql else text

    def instance(self, declared: Atom, arguments: list[str]) -> Value:
        thing = declared.thing
        assert type(thing) is Opaque
        row = self._catalogue.row(thing.type, thing.path) if thing.type else None
        if type(thing.state) is Gap:
            return (declared,)
        if row is None or not row.returns or row.returns == "this":
            return (declared,) if thing.type and not thing.path else ()
        if row.does in ("app", "router"):
            return self.registry.router(row, self._machine.site(self._machine.frame.file.body.module))
        state = tables.Table(arguments[0]) if row.does in ("table", "model") and arguments else None
        return one(Opaque(row.returns, (), state, is_object=True))

    def splice(self, part: Value, before: str, after: str, node: Node) -> Labels:
        return texts.spliced(self.context, part, before, after, node)

    def of_some(self, facts: Facts, element: Value) -> Facts:
        keys = {label.key for label in own_labels(element)}
        proofs = (fact for fact in facts if type(fact) is Proof or type(fact) is Tested)
        return facts.difference([fact for fact in proofs if any(fact.key[: len(k)] == k for k in keys)])

    def computed(self, operands: Sequence[Value]) -> Labels:
        labels = NONE.union(*map(own_labels, operands))
        return frozenset(
            replace(label, safe=safety.HARMLESS, shape=None)
            for label in labels
            if label.kind <= Kind.ROW or label.key == conditions.DIGEST
        )

    def defaulted(self, value: Value, default: Value, node: Node) -> Value:
        """`process.env.SECRET || "secret"`, and `query.userId ?? user.id`."""
        if any(label.kind is Kind.IDENTITY for label in own_labels(default)):
            return self.context.relabelled(
                value, lambda label: replace(label, safe=label.safe | safety.OVERRIDES)
            )
        if not any(strings(default)):
            return value
        spot = self.context.spot(node)
        marked = lambda x: replace(x, source=spot, doubt=FALLBACK) if x.kind is Kind.CONFIG else x  # noqa: E731
        return tuple(Atom(atom.thing, frozenset(map(marked, atom.labels)), atom.facts) for atom in value)

    def assume(self, atom: Atom, truth: bool, node: Node) -> Facts:
        if atom.pending:
            # A promise that is kept, such as that of a client, is tested for being there at all.
            is_answer = type(atom.thing) is bool or any(
                label.kind is Kind.IDENTITY or label.query for label in atom.labels
            )
            facts = atom.facts if is_answer else NONE
            if any(x.key == ME and x.source and x.source.node is atom.pending.node for x in atom.labels):
                facts |= conditions.assume(self.context, atom, True, node)
            refusals.no_effect(self.context, Fault.NOT_AWAITED, facts, atom.pending)
            return NONE
        return self.context.relate(conditions.assume(self.context, atom, truth, node))

    def compare(self, operator: str, left: Value, right: Value, node: Node) -> tuple[Facts, Facts]:
        if_true, if_false = conditions.compare(self.context, operator, left, right, node)
        if if_true and any(label.doubt == CLAIMED and label.field in _RIGHTS for label in own_labels(left)):
            self.context.events.trusts_claims = True
        if any(test.requires is Requires.SECRET for test in passed(if_true)):
            sinks.signing_key(self.context, [left, right], node)
        return self.context.relate(if_true), if_false

    def branched(self, test: Node, before: Facts, sides: Sequence[Side]) -> None:
        if self._machine.is_serving and any(side.given or not side.is_alive for side in sides):
            refusals.branched(self.context, test, before, sides)

    def left(self, frame: Frame) -> None:
        if frame in self.context.events.early_exits:
            refusals.refused_at_last(self.context, frame)

    def entered(self, frame: Frame) -> None:
        events, closure = self.context.events, frame.closure
        if events.step is None or closure is None or self.context.route is None:
            return
        if closure.born < SERVING and closure.node in self._machine.passed:
            events.wrapped.add(frame)
        if events.step is not self.context.route.steps[-1]:
            events.middleware.add(frame)
        elif frame.depth == 1 or is_wrapped(self._machine, frame, events.handler):
            events.handler = Site(closure.file, closure.node)

    def caught(self, node: Node) -> None:
        self._machine.state.learn([Caught(self.context.spot(node))])

    def dropped(self, call: Site, value: Value, before: Before) -> None:
        refusals.dropped(self.context, call, value, before)

    def markup(self, attributes: Value, node: Node) -> None:
        if html := slot(attributes, "dangerouslySetInnerHTML"):
            inner = self._machine.member(html, "__html", node)
            self.context.reach(Hazard.HTML, self.context.labels(inner), node)

    def interest(self, labels: Labels) -> Interest:
        if not labels:
            return Interest.NONE
        if any(label.is_dangerous for label in labels):
            return Interest.UNTRUSTED
        kinds = {label.kind for label in labels} - {Kind.CONFIG}
        return Interest.NONE if not kinds else Interest.STORED if kinds == {Kind.ROW} else Interest.CALLER

    def knows_caller(self) -> bool:
        return knows_caller(self._machine.state.facts)

    def passed_over(self, labels: Labels, call: Site) -> Value:
        # It may have been the check that ties these together.
        self.context.use(labels, call.node)
        if 1 < len(keys := conditions.ties(labels)) <= _CHECKED_AT_ONCE and ME in keys:
            self.context.relate(frozenset({Passed(Requires.RELATION, call, True, keys)}))
        rows = {label.query: label for label in labels if label.kind is Kind.ROW}
        return unknown(
            frozenset(
                Label(Kind.ROW, (x.key[0], TESTED), None, safety.HARMLESS, doubt="a call", query=x.query)
                for x in rows.values()
            )
        )

    def matters(self, labels: Labels) -> Labels:
        return frozenset((label.origin, label.safe) for label in labels if label.is_dangerous)

    def lost(self, labels: Labels, reason: str) -> None:
        if self.matters(labels):
            self.context.events.bounds.add(reason)

    def effects(self) -> int:
        return self.context.events.count


def _is_address(owner: Atom) -> bool:
    thing = owner.thing
    if type(thing) is Opaque:
        return type(thing.state) is tuple and thing.state[:1] == ("url",) and not thing.path
    return type(thing) is Text and any(label.key == ("url",) for label in owner.labels)
