"""What becomes of data that is put into a text, and what the methods of a string do to it or prove of it."""

import re

from msgspec.structs import replace

from crossguard.resolver.body import ELEMENT, Node
from crossguard.review.flow import regexes, safety
from crossguard.review.flow.context import Context
from crossguard.review.flow.facts import Proof, Tested, proved
from crossguard.review.flow.labels import DECODED, SPLIT, Kind, Label, thinned
from crossguard.review.libraries.rows import Hazard
from crossguard.review.values import bounds
from crossguard.review.values.comparisons import FOUND_AT, Search
from crossguard.review.values.machine import Invocation
from crossguard.review.values.things import (
    ANYTHING,
    HOLE,
    NONE,
    SOME_TEXT,
    UNDEFINED,
    Atom,
    Facts,
    Labels,
    Opaque,
    Regex,
    Text,
    Value,
    argument,
    boolean,
    closures,
    objects,
    one,
    own_labels,
    shape_of,
    string,
    unknown,
)

_KEEPS = frozenset(
    [
        "trim",
        "trimStart",
        "trimEnd",
        "toLowerCase",
        "toUpperCase",
        "toLocaleLowerCase",
        "toString",
        "valueOf",
        "normalize",
        "padStart",
        "padEnd",
        "repeat",
        "json",
        "text",
        "arrayBuffer",
        "toJSON",
        "toObject",
        "entries",
        "values",
        "keys",
        "flat",
        "sort",
        "reverse",
        "concat",
    ]
)
_CUTS = frozenset({"slice", "substring", "substr", "at", "charAt", "pop", "shift"})
_NUMBERS = frozenset(
    [
        "toFixed",
        "getTime",
        "toISOString",
        "toLocaleDateString",
        "toLocaleString",
        "localeCompare",
        "charCodeAt",
        "search",
    ]
)
_SEARCHES = frozenset(
    {
        "includes",
        "has",
        "startsWith",
        "endsWith",
        "indexOf",
        "lastIndexOf",
        "test",
        "match",
        "exec",
        "matchAll",
    }
)
METHODS = _KEEPS | _CUTS | _NUMBERS | _SEARCHES | {"split", "replace", "replaceAll", "join", "get", "getAll"}
_LAST = "#last "
_POSITIONAL = safety.LOCAL | safety.NORMALISED | safety.RELATIVE
"""True of how a text starts, so no longer once something stands before it."""


def spliced(context: Context, part: Value, before: str, after: str, node: Node) -> Labels:
    is_wordy = any(character in before + after for character in " <'\"")
    gained = safety.SCALAR | (safety.HOST if safety.fixes_host(before) else 0)
    found = set()
    for label in context.labels(part):
        if label.kind > Kind.MESSAGE:
            found.update([label] if label.doubt else [])
            continue
        safe, is_harmless = label.safe | gained, label.safe & safety.HARMLESS == safety.HARMLESS
        if (before[-1:] == HOLE or before[-1:].isalnum()) and (label.lead[:1] == "/" or safe & safety.ROOTED):
            safe |= safety.HOST
        if after[:1] == "." and safe & safety.lacking("/"):
            safe |= safety.HOST | safety.NO_DOT_DOT
        if after == "/" and SPLIT in label.key and not is_harmless:
            # The pieces of a path are put together again.
            safe &= ~safety.lacking("/")
        if before and not is_harmless:
            safe &= ~_POSITIONAL
        is_first = label.splice is None or (is_wordy and not safe & safety.AMONG_WORDS)
        safe |= safety.AMONG_WORDS if is_wordy else 0
        lead = (before + label.lead)[-bounds.LEAD_LENGTH :]
        found.add(
            replace(label, safe=safe, lead=lead, splice=context.spot(node) if is_first else label.splice)
        )
    return thinned(frozenset(found))


def decoded(label: Label) -> Label:
    """Decoding brings back whatever was only encoded."""
    if label.safe & safety.lacking("%") and label.safe & safety.lacking('"'):
        return label
    fresh = label.derived(DECODED)
    return replace(fresh, safe=label.safe & (safety.HOST | safety.ROOTED | safety.AMONG_WORDS), shape=None)


def method(context: Context, name: str, call: Invocation) -> Value:
    receiver, first = call.this, argument(call.arguments, 0)
    thing = receiver[0].thing
    if name in _SEARCHES:
        subject, pattern = (
            (first, receiver) if type(thing) is Regex or name in ("test", "exec") else (receiver, first)
        )
        return _search(context, name, subject, pattern, call.site.node)
    if name in ("replace", "replaceAll"):
        return _replaced(context, name, call)
    if name in ("get", "getAll"):
        key = string(first)
        is_header = any(label.key == ("headers",) for label in own_labels(receiver))
        found = context.machine.member(
            receiver, (key.lower() if is_header else key) if key else ELEMENT, call.site.node
        )
        return context.relabelled(found, lambda label: replace(label, safe=label.safe | safety.SCALAR))
    labels = context.labels(receiver)
    if name in _NUMBERS:
        return unknown(frozenset(replace(label, safe=safety.HARMLESS) for label in labels))
    if name == "split":
        separator = string(first) or ""
        removed = safety.lacking(separator) if len(separator) == 1 else _absent(first) or 0
        array = context.machine.new_array([])
        pieces = frozenset(label.derived(SPLIT, removed | safety.SCALAR) for label in labels)
        objects(array)[0].slots[ELEMENT] = one(SOME_TEXT, frozenset(_cut(label) for label in pieces))
        objects(array)[0].role = "split", removed
        return array
    if name in ("slice", "substring", "substr") and (passed := _passed_last(first, labels)):
        labels = frozenset(replace(label, safe=label.safe | passed) for label in labels)
    elif name in ("slice", "substring", "substr") and _is_found_in(first, labels):
        labels = frozenset(
            replace(x, doubt=x.doubt or "a cut at a place that it searches for") for x in labels
        )
    if name in ("charAt", "at") and [atom.thing for atom in first] in ([0.0], [1.0]):
        gained = safety.SCALAR if name == "charAt" else 0
        return unknown(frozenset(label.derived(shape_of(first[0].thing), gained) for label in labels))
    if name in _CUTS:
        return unknown(frozenset(_cut(label.derived(f"#{name}")) for label in labels))
    is_text = name.startswith(("trim", "toL", "toU", "toS", "pad", "join"))
    if name == "toString" and string(first) in ("hex", "base64", "base64url"):
        return one(SOME_TEXT, frozenset(replace(label, safe=safety.HARMLESS) for label in labels))
    if name == "join":
        labels = frozenset(_tested_element(context, label) or label for label in labels) | context.labels(
            first
        )
        labels = frozenset((x.shape and x.shape.element and x.member(ELEMENT)) or x for x in labels)
    labels = (
        frozenset(replace(label, safe=label.safe | safety.SCALAR) for label in labels) if is_text else labels
    )
    return one(
        Text(shape_of(thing)) if type(thing) in (str, Text) else SOME_TEXT if is_text else ANYTHING, labels
    )


def _tested_element(context: Context, label: Label) -> Label | None:
    """What each element of a list has passed holds for the text that they are joined to."""
    if label.shape or (element := label.member(ELEMENT)) is None:
        return None
    tested = proved(element, context.machine.state.facts)
    return tested if tested != element or element.origin in context.events.demanded else None


def _passed_last(position: Value, labels: Labels) -> int:
    """What `name.slice(name.lastIndexOf("/") + 1)` lacks."""
    if any(getattr(atom.thing, "type", "") == FOUND_AT for atom in position):
        return 0
    keys = {label.key for label in labels}
    steps = (x.key[-1] for x in own_labels(position) if x.key[:-1] in keys and x.key[-1].startswith(_LAST))
    return safety.lacking("".join(sorted(step[-1] for step in steps)))


def _is_found_in(position: Value, labels: Labels) -> bool:
    return not {label.key for label in labels}.isdisjoint(label.key for label in own_labels(position))


def _cut(label: Label) -> Label:
    if label.safe & safety.HARMLESS == safety.HARMLESS:
        return label
    return label if label.splice else replace(label, safe=label.safe & ~(safety.LOCAL | safety.HOST), lead="")


def _absent(pattern: Value) -> int | None:
    thing = pattern[0].thing
    if type(thing) is Regex:
        return regexes.when_absent(thing)
    if type(thing) is not str:
        return None
    return safety.NO_DOT_DOT if thing == ".." else safety.lacking(thing) if len(thing) == 1 else 0


def _replaced(context: Context, name: str, call: Invocation) -> Value:
    machine, node = context.machine, call.site.node
    pattern, replacement = argument(call.arguments, 0), argument(call.arguments, 1)
    thing, original = pattern[0].thing, call.this[0].thing
    is_global = name == "replaceAll" or (type(thing) is Regex and "g" in thing.flags)
    removed = _absent(pattern) if is_global else (_absent(pattern) or 0) & safety.UNROOTED
    # With `'` turned into `\'`, a backslash of the caller's frees the quote again.
    is_escape = re.fullmatch(r"\\(.|\$[&1])", string(replacement) or "") is not None
    labels = set()
    context.defend(own_labels(call.this), node)
    for label in context.labels(call.this):
        safe = (removed or 0) | safety.SCALAR
        if is_escape and not (safe | label.safe) & safety.lacking("\\"):
            safe &= ~safety.lacking("'\"")
        if type(thing) is Regex and label.safe & safety.NORMALISED and regexes.strips_leading_dots(thing):
            safe |= safety.CONFINED
        changed = replace(label, safe=label.safe | safe)
        labels.add(changed if removed is not None or label.doubt else replace(changed, doubt="a replacement"))
    if closures(replacement):
        matched = one(
            SOME_TEXT, frozenset(replace(x, safe=safety.HARMLESS) for x in context.labels(call.this))
        )
        replacement = machine.maybe(lambda: machine.call(replacement, UNDEFINED, [matched] * 4, call.site))
    shape = shape_of(original)
    marker = string(pattern)
    before = shape.partition(marker)[0] if marker and marker in shape else ""
    labels |= {
        label
        for label in spliced(context, replacement, before, "", node)
        if label.safe & safety.HARMLESS != safety.HARMLESS
    }
    inserted = max((shape_of(atom.thing) for atom in replacement), key=len, default="")
    return one(Text(shape + HOLE + (inserted if len(inserted) > 8 else "")), thinned(frozenset(labels)))


def _search(context: Context, name: str, subject: Value, pattern: Value, node: Node) -> Value:
    machine = context.machine
    labels, sought = context.labels(subject), pattern[0].thing
    if name in ("match", "matchAll") and type(sought) is not Regex and own_labels(pattern):
        context.reach(Hazard.REGEX, [label for label in context.labels(pattern) if label.splice], node)
    if type(sought) is Regex and labels and regexes.backtracks(sought):
        context.reach(Hazard.BACKTRACKING, [label for label in labels if label.kind is Kind.INPUT], node)
    if regexes.screens_hosts(sought) if type(sought) is Regex else regexes.is_internal(string(pattern) or ""):
        context.screen(labels, is_whole=True)
    if type(sought) in (str, Regex, Text) or name == "startsWith":
        context.defend(labels, node)
    if_true: set[object] = set()
    if_false: set[object] = set()
    for label in labels:
        if label.kind <= Kind.MESSAGE and type(sought) is not type(None):
            found, missing = _proved(name, label, pattern, node)
            if_true |= found
            if_false |= missing
    is_list = name in ("includes", "has", "indexOf") and type(subject[0].thing) is Opaque
    if is_list or any(label.kind not in (Kind.INPUT, Kind.MESSAGE) for label in labels):
        # `user.roles.includes("admin")` and `allowed.includes(name)` are comparisons.
        others = subject if is_list and own_labels(pattern) else pattern
        first = pattern if others is subject else subject
        if others is subject or not any(label.kind is Kind.INPUT for label in labels):
            equal, unequal = machine.domain.compare("===", first, others, node)
            if_true |= {fact for fact in equal if others is subject or type(fact) is not Proof}
            if_false |= unequal
    answer = boolean(frozenset(if_true), frozenset(if_false))
    if name in ("indexOf", "lastIndexOf"):
        at_start = NONE.union(*[_proved("startsWith", label, pattern, node)[0] for label in labels])
        position = machine.domain.computed([subject])
        if name == "lastIndexOf" and type(sought) is str and len(sought) == 1:
            position |= {label.derived(_LAST + sought) for label in position}
        return one(Opaque(FOUND_AT, (), Search(answer, at_start)), position)
    if name not in ("match", "exec", "matchAll", "test"):
        return answer
    captured = regexes.when_matched(Regex(f"^(?:{_groups(sought)})$", "")) if type(sought) is Regex else None
    parts = frozenset(_cut(label.derived("#match", (captured or 0) | safety.SCALAR)) for label in labels)
    machine.run.last_match = unknown(parts)
    if name == "test":
        return answer
    return Atom(Opaque(is_object=True), parts, answer[0].facts), Atom(None, NONE, answer[1].facts)


def _groups(pattern: Regex) -> str:
    """What a match is used for is what its groups hold."""
    groups = re.findall(
        r"(?<!\\)\((?!\?[:=!])(?:\?<\w+>)?((?:\\.|\[(?:\\.|[^\]\\])*\]|\(\?:[^()]*\)|[^()\\\[])*)\)",
        pattern.source,
    )
    is_all = len(groups) == len(re.findall(r"(?<!\\)\((?!\?[:=!])", pattern.source))
    return "|".join(groups) if groups and is_all else pattern.source.strip("^$")


def _proved(name: str, label: Label, pattern: Value, node: Node) -> tuple[Facts, Facts]:
    """If the pattern is found, and if it is not."""
    sought = pattern[0].thing
    is_host = label.is_host
    found: int | None
    missing: int | None
    if type(sought) is Regex:
        found, missing = regexes.when_matched(sought), regexes.when_not_found(sought)
    elif name == "startsWith":
        found, missing = _of_prefix(label, max((shape_of(atom.thing) for atom in pattern), key=len))
    elif name in ("test", "match", "exec"):
        found = missing = None
    else:
        found, missing = 0, 0 if name == "endsWith" else _absent(pattern) or 0
        missing |= safety.NO_DOT_DOT if string(pattern) in ("../", "/..") and name != "endsWith" else 0
        missing |= safety.NO_PROTO if string(pattern) == "__proto__" else 0
    if is_host and name == "endsWith" and shape_of(sought).startswith("."):
        return frozenset({Proof(label.origin, safety.HOST)}), NONE
    sides = []
    for truth, safe in ((True, found), (False, missing)):
        facts: set[object] = {Proof(label.key, safe)} if safe else set()
        if safe and label.key[-1] == DECODED:
            # What the decoded text lacks, the text as it was sent lacks too.
            facts.add(Proof(label.key[:-1], safe & (safety.NO_DOT_DOT | safety.lacking("/\\"))))
        if safe is None or (is_host and truth):
            facts.add(Tested(label.origin if is_host else label.key, node, truth))
        sides.append(frozenset(facts))
    return sides[0], sides[1]


def _of_prefix(label: Label, prefix: str) -> tuple[int | None, int]:
    if label.safe & safety.RELATIVE and prefix.startswith(".."):
        return 0, safety.CONFINED
    if label.safe & safety.NORMALISED:
        if prefix.startswith(".."):
            return 0, safety.CONFINED
        # `/srv/files` is also the start of `/srv/files-old`.
        return (safety.CONFINED if prefix.endswith(("/", "\\")) else None), 0
    missing = {
        "/": safety.UNROOTED,
        "//": safety.ONE_SLASH,
        "/\\": safety.NO_SLASH_BACKSLASH,
        "-": safety.NO_OPTION,
    }.get(prefix, 0)
    if prefix in ("video/", "audio/"):
        return safety.INERT, 0
    if prefix[:1].isalpha() and not safety.fixes_host(prefix):
        return safety.NO_OPTION, 0
    if safety.fixes_host(prefix):
        return safety.HOST, missing
    return (safety.ROOTED if prefix == "/" else None if prefix == HOLE else 0), missing
