"""What becomes of data in an address that is parsed, and which part of it holds what."""

from msgspec.structs import replace

from crossguard.resolver.body import Node
from crossguard.review.flow import safety
from crossguard.review.flow.context import Context
from crossguard.review.flow.labels import DECODED, FLAT, Kind, Label
from crossguard.review.routes.paths import ends_in_parameter
from crossguard.review.values.machine import Invocation
from crossguard.review.values.things import HOLE, UNKNOWN, Atom, Opaque, Text, Value, argument, one


def parsed(context: Context, call: Invocation) -> Value:
    """`new URL(address, base)`, or Node's older `url.parse`."""
    address, base = argument(call.arguments, 0), argument(call.arguments, 1)
    labels = {label for label in context.labels(address) if label.kind <= Kind.MESSAGE}
    is_standard = "URL" in getattr(call.callee.thing, "path", ())
    samples = [atom.thing.sample for atom in address if type(atom.thing) is Text and atom.thing.sample]
    if not labels:
        labels = {label for label in context.labels(base) if label.is_dangerous and label.key[0] != "url"}
    parts = frozenset(
        replace(x, safe=x.safe | safety.URL_PART | (safety.NORMALISED if is_standard else 0)) for x in labels
    )
    return one(Opaque("", (), ("url", samples[0] if samples else None), is_object=True), parts)


def member(context: Context, owner: Atom, name: str, node: Node) -> Value:
    """A part of an address."""
    found = set()
    for label in context.labels((owner,)):
        is_own = label.key[0] in ("url", "path")
        if name in ("searchParams", "query"):
            found.add(
                Label(
                    label.kind,
                    ("query",) if is_own else (*label.key, DECODED),
                    label.source,
                    doubt=label.doubt,
                    shape=FLAT if name == "searchParams" else None,
                    query=label.query,
                )
            )
        elif name == "pathname" and is_own and label.lead.endswith("?"):
            return one(label.lead[:-1]) if label.lead.count("?") == 1 else UNKNOWN
        elif name == "pathname":
            # Only Node's own request keeps `..` in its address, and only the older parser leaves it there.
            is_resolved = label.safe & safety.NORMALISED or type(owner.thing) is Text
            kept = label.safe & ~(safety.NORMALISED | safety.URL_PART | (0 if is_own else safety.HOST))
            safe = (
                kept
                | safety.QUALITIES["url-encoded"]
                | safety.ROOTED
                | (safety.NO_DOT_DOT if is_resolved else 0)
            )
            found.add(replace(label, key=(*label.key, DECODED, name) if not is_own else ("path",), safe=safe))
        elif name in ("search", "hash"):
            found.add(
                replace(label.derived("#search", safety.HOST | safety.QUALITIES["url-encoded"]), lead="?")
            )
        elif name in ("protocol", "port"):
            found.add(replace(label.derived("#url"), safe=safety.HARMLESS))
        elif not is_own or name == "href":
            found.add(label if name == "href" else replace(label, key=(*label.key, "#url", name)))
    state = owner.thing.state if type(owner.thing) is Opaque else None
    sample = state[1] if state else owner.thing.sample if type(owner.thing) is Text else None
    is_map = name in ("searchParams", "query")
    open_after = "" if context.route and ends_in_parameter(context.route.pattern) else None
    text = Text(HOLE, sample, open_after) if name == "pathname" else Text(HOLE)
    return one(Opaque(is_object=True) if is_map else text, frozenset(found))
