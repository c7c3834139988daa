"""Holds the arguments of a library's call against its row: sinks, and responses."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from crossguard.resolver.body import Node
from crossguard.review.flow import programs, safety
from crossguard.review.flow.context import Context
from crossguard.review.flow.events import Fault, Lapse
from crossguard.review.flow.facts import RESPONDED, ContentType, Refused, is_refused, passed
from crossguard.review.flow.labels import FALLBACK, Kind, Label, is_credential_setting
from crossguard.review.libraries.rows import Hazard, Row
from crossguard.review.routes.places import at
from crossguard.review.routes.route import SERVES_FILES
from crossguard.review.values import bounds
from crossguard.review.values.things import (
    HOLE,
    NONE,
    SERVING,
    Atom,
    Facts,
    Obj,
    Opaque,
    Text,
    Value,
    argument,
    flattened,
    labels_in,
    objects,
    shape_of,
    slot,
    strings,
    truth_of,
)

_MEDIA_TYPE = re.compile(
    r"^(text|application|image|audio|video)/[\w.+-]+|^\.?(html|json|text|txt|svg|xml|csv|js)$"
)
_NO_REDIRECTS = {"redirect": ("manual", "error"), "maxRedirects": ("0",), "followRedirect": ("false",)}
_AGENTS = ("agent", "dispatcher", "httpAgent", "httpsAgent", "beforeRedirect", "lookup")


def _direct(value: Value) -> Value:
    """The alternatives that are the text itself, not options that hold it."""
    return tuple(atom for atom in value if type(atom.thing) is not Obj)


def sink(context: Context, row: Row, arguments: list[Value], node: Node) -> None:
    hazard = row.sink
    values = [value for place in row.at for value in at(arguments, place)]
    if row.needs == "sql":
        # In `query(text, values)` the values are bound, whatever they look like.
        values = [value for value in values if any(safety.is_sql(shape_of(a.thing)) for a in value)][:1]
    if hazard is Hazard.MAIL:
        context.reach(Hazard.PATH, context.labels(*at(arguments, "0.attachments.*.path")), node)
    if row.needs == "no-root":
        context.reach(Hazard.PATH, context.labels(*at(arguments, "*.root")), node)
    if row.kind == "upload" and context.route and SERVES_FILES in context.route.metadata:
        ends = (atom for value in values for atom in value if shape_of(atom.thing).endswith(HOLE))
        context.reach(Hazard.UPLOAD, context.labels(tuple(ends)), node)
    if hazard is Hazard.SIGNING_KEY:
        # A digest guards nothing until it is compared with what a caller presents.
        signing_key(context, [] if "digest" in row.makes else values, node)
    elif hazard is Hazard.PROGRAM:
        programs.start(context, arguments, node)
    elif hazard is Hazard.OPTION:
        programs.options(context, flattened(values), node)
    elif hazard is Hazard.NOSQL:
        for value in values:
            _filter(context, value, node, bounds.CONTENT_DEPTH)
    elif hazard is not None:
        for value in values:
            texts = _direct(value) if hazard is not Hazard.POLLUTION else value
            if labels_in(texts):
                context.reach(hazard, _exposed(context, row, texts, arguments), node)


def _exposed(context: Context, row: Row, value: Value, arguments: list[Value]) -> Iterator[Label]:
    is_page = _page(context, arguments[1:]) if row.sink is Hazard.HTML else None
    for atom in value:
        shape = shape_of(atom.thing)
        for label in context.labels((atom,)):
            is_markup = (
                safety.has_markup(shape) or safety.has_markup(label.lead) or bool(label.safe & safety.MARKUP)
            )
            is_text = type(atom.thing) is Text or (
                label.kind is Kind.INPUT and len(label.key) > 1 and not (label.shape or label.doubt)
            )
            is_met = {
                "": True,
                "markup": is_page or (is_markup and is_page is None),
                "text": is_page or (is_page is None and is_text and (is_markup or label.kind is Kind.INPUT)),
                "page": is_page,
                "sql": safety.is_sql(shape),
                "joined": label.joined is not None,
                "no-options": len(arguments) == 1,
                "composed": label.splice is not None,
                # Express refuses a path that still holds `..`.
                "no-root": not any(slot(other, "root") for other in arguments)
                and (label.safe & safety.NORMALISED or label.splice is None),
            }[row.needs]
            if (
                is_met
                and row.needs == "text"
                and not (is_markup or is_page or (_is_linkable(label) and len(value) <= 2))
            ):
                yield replace(label, doubt=label.doubt or "code that may not answer with a page")
            elif is_met:
                yield from _as_it_lands(context, row, label, arguments)


def _is_linkable(label: Label) -> bool:
    """A browser shows the answer to a link or a form, and a message for a script is seldom either."""
    return label.key[0] != "headers" and (label.key[0] != "body" or label.splice is None)


def _as_it_lands(context: Context, row: Row, label: Label, arguments: list[Value]) -> Iterator[Label]:
    if row.sink is Hazard.HTML and label.key[0] in ("headers", "cookies"):
        label = replace(label, doubt=label.doubt or "a header, which a link cannot set")
    if row.kind == "tree" and not label.safe & (safety.CONFINED | safety.NO_DOT_DOT | safety.lacking(".")):
        # `basename("..")` is `..`, which is enough to remove a folder's parent.
        is_segment = label.lead.endswith("/") and (
            any(slot(a, "recursive") for a in arguments) or not arguments[1:]
        )
        label = replace(label, safe=label.safe & ~safety.lacking("/")) if is_segment else label
    if row.sink is Hazard.REQUEST and (
        label.origin in context.events.screened or label.safe & safety.SCREENED
    ):
        label = replace(label, safe=label.safe | safety.SCREENED, doubt=label.doubt or "a test of its host")
        context.events.screens_hosts = True
        options = [option for value in arguments for option in objects(value)]
        is_held = any(
            name in _AGENTS or shape_of(held[0].thing) in _NO_REDIRECTS.get(name, ())
            for option in options
            for name, held in option.slots.items()
        )
        label = (
            replace(label, safe=label.safe | safety.HOST) if is_held or row.at[-1] == "0.hostname" else label
        )
    yield label


def _page(context: Context, options: list[Value]) -> bool | None:
    """Whether the response is declared as something that a browser renders. None if it is not declared."""
    declared = content_type(options)
    known = [fact.is_page for fact in context.machine.state.facts if type(fact) is ContentType]
    return declared.is_page if declared else known[0] if known else None


def content_type(values: list[Value] | tuple[Value, ...], depth: int = 3) -> ContentType | None:
    for value in values:
        for text in (shape_of(atom.thing) for atom in value if type(atom.thing) in (str, Text)):
            if media := _MEDIA_TYPE.match(text):
                return ContentType("html" in media[0] or "svg" in media[0])
        for owner in objects(value) if depth else ():
            if found := content_type(
                [held for name, held in owner.slots.items() if name.lower() in ("headers", "content-type")],
                depth - 1,
            ):
                return found
    return None


def set_header(context: Context, name: str, arguments: list[Value], node: Node) -> None:
    state = context.machine.state
    names = [text.lower() for value in arguments[:-1] for text in strings(value)]
    is_typed = (
        name in ("type", "contentType")
        or "content-type" in names
        or any(objects(value) for value in arguments)
    )
    is_inline = any("inline" in strings(slot(value, "type")) for value in arguments)
    is_download = (name == "attachment" and not is_inline) or (
        "content-disposition" in names and shape_of(arguments[-1][0].thing).startswith("attachment")
    )
    declared = ContentType(False) if is_download else content_type(arguments) if is_typed else None
    if declared:
        state.facts = frozenset(fact for fact in state.facts if type(fact) is not ContentType) | {declared}
    own = dict.fromkeys(
        ["content-type"] if name in ("type", "contentType") else names, argument(arguments, -1)
    )
    context.events.is_download |= is_download
    _headers(context, own | _named_headers(arguments), node)


def _named_headers(values: list[Value]) -> dict[str, Value]:
    holders = [
        owner for value in values for part in (value, slot(value, "headers")) for owner in objects(part)
    ]
    return {name.lower(): held for owner in holders for name, held in owner.slots.items()}


def _headers(context: Context, headers: dict[str, Value], node: Node) -> None:
    context.reach(Hazard.REDIRECT, context.labels(headers.get("location", ())), node)
    disposition = [shape_of(atom.thing) for atom in headers.get("content-disposition", ())]
    is_confined = "content-security-policy" in headers and context.events.step is context.last_step
    context.events.is_download |= is_confined or not all(text.startswith("inline") for text in disposition)
    context.reach(Hazard.MEDIA_TYPE, context.labels(headers.get("content-type", ())), node)


def _filter(context: Context, value: Value, node: Node, depth: int) -> None:
    """An object where a text was expected brings its own operators, and `$where` is code."""
    own = [label for label in context.labels(_direct(value)) if label.kind is Kind.INPUT]
    context.reach(
        Hazard.NOSQL, [label for label in own if not (label.shape and not label.shape.is_open)], node
    )
    for owner in objects(value) if depth else ():
        for name, held in owner.slots.items():
            if name in ("$where", "$function", "$accumulator"):
                code = [x for x in context.labels(held) if not safety.is_safe(Hazard.CODE, x.safe, x.lead)]
                context.reach(Hazard.NOSQL, [replace(label, safe=0) for label in code], node)
            elif name not in (
                "$eq",
                "$in",
                "$nin",
                "$regex",
                "$options",
                "$gt",
                "$gte",
                "$lt",
                "$lte",
                "$ne",
                "[keys]",
            ):
                _filter(context, held, node, depth - 1)
        _filter(context, tuple(base for base in owner.proto if base.labels), node, depth - 1)


def signing_key(context: Context, values: list[Value], node: Node) -> None:
    for label in context.labels(*flattened(values)):
        if label.kind is Kind.CONFIG and label.doubt == FALLBACK and label.source:
            context.events.count += 1
            use = context.spot(node)
            context.events.lapses.append(
                Lapse(
                    Fault.DEFAULT_SECRET, label.source._replace(frame=use.frame), context.machine.site(node)
                )
            )


def respond(context: Context, row: Row, arguments: list[Value], node: Node) -> Value:
    """The response as a value, for a row that sends one or sets its status."""
    state = context.machine.state
    contents = at(arguments, row.content) if row.content else []
    refusal = (
        [Refused(context.spot(node), row.responds != "value")]
        if _refuses(context, row, arguments, contents)
        else []
    )
    if row.responds == "value" and row.sink is Hazard.HTML:
        _headers(context, _named_headers(arguments[1:]), node)
    if row.responds and not refusal and not is_refused(state.facts):
        context.events.answers += 1
        context.act(node, is_weighty=False)
        for content in contents:
            send(context, content, node)
    if row.responds != "value":
        state.learn([*refusal, *([RESPONDED] if row.responds else [])])
        context.events.count += 1
        return ()
    return (
        Atom(Opaque(row.returns, (), "response", is_object=True), NONE, frozenset([*refusal, RESPONDED])),
    )


def _refuses(context: Context, row: Row, arguments: list[Value], contents: list[Value]) -> bool:
    if any(is_error(content) for content in contents):
        return True
    if len(row.status) == 3 and row.status.isdecimal():
        codes: list[object] = [float(row.status)]
    else:
        codes = [atom.thing for value in (at(arguments, row.status) if row.status else ()) for atom in value]
    if codes and all(type(code) is float and 300 <= code < 400 for code in codes):
        return has_failed(context.machine.state.facts)
    named = [code for code in codes if type(code) is Opaque and code.path and code.path[-1].isupper()]
    if named:
        return not any(word in named[0].path[-1] for word in ("OK", "CREATED", "ACCEPTED", "NO_CONTENT"))
    numbers = [
        float(code) for code in codes if type(code) is float or (type(code) is str and code.isdecimal())
    ]
    return bool(numbers) and min(numbers) >= 400


def has_failed(facts: Facts) -> bool:
    """Whether the caller has failed a test on this way."""
    return any(not test.truth and test.is_firm and test.requires != "state" for test in passed(facts))


def is_error(value: Value) -> bool:
    """`{ error: "Unauthorized" }`, `{ success: false }` or `{ status: 403 }`."""
    error, status = slot(value, "error"), slot(value, "status") or slot(value, "statusCode")
    flags = slot(value, "success") or slot(value, "ok")
    return (
        (bool(error) and all(truth_of(atom.thing) for atom in error))
        or (bool(flags) and all(atom.thing is False for atom in flags))
        or (bool(status) and all(type(atom.thing) is float and atom.thing >= 400 for atom in status))
    )


def send(context: Context, value: Value, node: Node) -> None:
    """Notes the rows that go to the caller whole."""
    pending: list[tuple[Value, frozenset[str]]] = [(value, frozenset())]
    seen: set[Obj] = set()
    while pending:
        atoms, removed = pending.pop()
        for atom in atoms:
            thing = atom.thing
            if type(thing) is Obj and thing not in seen and thing.born >= SERVING:
                seen.add(thing)
                pending += [(held, frozenset()) for held in thing.slots.values()]
                pending.append((thing.proto, removed | frozenset(thing.slots)))
            context.events.told.update(label.query for label in atom.labels if label.query)
            if type(thing) is Opaque:
                rows = [label for label in atom.labels if _is_whole(label)]
                context.events.sent += [(label, context.spot(node), removed) for label in rows]


def _is_whole(label: Label) -> bool:
    """A row, a column or a secret setting, as it was read."""
    is_setting = label.key[0] == "env" and len(label.key) == 2 and is_credential_setting(label.field)
    return (is_setting or bool(label.query)) and not (label.doubt or label.splice or label.safe)
