"""The language's own functions, as far as they move values about or compute constants."""

import posixpath
import re
from collections.abc import Callable
from functools import lru_cache

import regress

from crossguard.resolver.body import ELEMENT, Imported
from crossguard.review.values import bounds
from crossguard.review.values.arrays import ARRAY_METHODS, MAP, array_method, map_method
from crossguard.review.values.comparisons import last_found
from crossguard.review.values.machine import Catch, Invocation, Machine
from crossguard.review.values.members import assign_member, indexed, spread_into
from crossguard.review.values.modules import Modules
from crossguard.review.values.statements import keys
from crossguard.review.values.things import (
    HOLE,
    NONE,
    SOME_TEXT,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Closure,
    Namespace,
    Obj,
    Opaque,
    Regex,
    Site,
    Text,
    Thing,
    Value,
    argument,
    awaited,
    closures,
    items,
    objects,
    one,
    shape_of,
    slot,
    string,
    with_facts,
)

FILE_ENDINGS = (".png", ".css", ".js")
"""Those that middleware often lets through as static files."""
_SETTLE = "settle"
_TEXT_METHODS: dict[str, Callable[..., str | bool | float | list[str]]] = {
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "trim": str.strip,
    "toString": str,
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "includes": str.__contains__,
    "indexOf": lambda text, part: float(text.find(part)),
    "split": lambda text, part, *_: text.split(part) if part else list(text),
    "replace": lambda text, old, new: text.replace(old, new, 1),
    "replaceAll": str.replace,
    "slice": lambda text, start, end=None: text[int(start) : None if end is None else int(end)],
    "substring": lambda text, start, end=None: text[int(start) : None if end is None else int(end)],
}


_REPEATED_TWICE = re.compile(r"(?<!\\)\)[*+]\)+[*+{]|(?:\w\?){16}")
"""`((a?)+)+` backtracks for ever, even on a text of three characters."""


@lru_cache(maxsize=2048)
def compiled(pattern: Regex) -> regress.Regex | None:
    if len(pattern.source) > bounds.PATTERN_LENGTH or _REPEATED_TWICE.search(pattern.source):
        return None
    try:
        return regress.Regex(pattern.source, "".join(flag for flag in pattern.flags if flag in "imsu"))
    except regress.RegressError:
        return None


def matches(pattern: Regex, text: str) -> bool | None:
    """None if it cannot be told quickly: a repeated group can backtrack for ever."""
    is_risky = len(text) > 16 and any(mark in pattern.source for mark in (")*", ")+", "){"))
    regex = None if is_risky or len(text) > 200 or pattern.source.count("*") > 4 else compiled(pattern)
    return None if regex is None else regex.find(text) is not None


def call_method(machine: Machine, atom: Atom, name: str, arguments: list[Value], site: Site) -> Value | None:
    """None unless the method is the language's own."""
    thing = atom.thing
    if name in ("call", "apply", "bind") and (type(thing) is Closure or _is_library_function(thing)):
        return _function_method(machine, atom, name, arguments, site)
    if type(thing) is Obj and name not in thing.slots:
        if thing.role == MAP:
            return map_method(machine, thing, name, arguments, site)
        if thing.is_array and name in ARRAY_METHODS:
            return array_method(machine, atom, name, arguments, site)
        if name == "hasOwnProperty":
            return _has(machine, (atom,), argument(arguments, 0), site)
    if type(thing) is Opaque and name in ARRAY_METHODS and _is_array_call(atom, name, arguments):
        return array_method(machine, atom, name, arguments, site)
    if (
        type(thing) is Regex
        and name == "test"
        and (answer := _matched(thing, argument(arguments, 0))) is not None
    ):
        return one(answer)
    if type(thing) in (str, Text, Regex, float, bool):
        return _text_method(machine, atom, name, arguments, site)
    return None


def _is_library_function(thing: Thing) -> bool:
    return type(thing) is Opaque and bool(thing.type and thing.path)


def _is_array_call(atom: Atom, name: str, arguments: list[Value]) -> bool:
    """`rows.map(f)` is an array's method, and `Model.find({})` is not."""
    is_data = bool(atom.labels) or not getattr(atom.thing, "type", "")
    first = argument(arguments, 0)
    return is_data and (
        bool(closures(first))
        or (name in ("map", "filter", "every", "some") and getattr(first[0].thing, "type", "") == "global")
    )


def _known_text(value: Value) -> str | None:
    thing = value[0].thing if len(value) == 1 else None
    return thing if type(thing) is str else thing.sample if type(thing) is Text else None


def _other_samples(value: Value, *sought: Thing) -> list[str]:
    """What else the caller may send for a text whose end they choose."""
    thing = value[0].thing
    if type(thing) is not Text or thing.sample is None or thing.open_after is None:
        return []
    own = (part for part in sought if type(part) is str and (thing.open_after or "/" not in part))
    return [thing.sample + thing.open_after + end for end in (*FILE_ENDINGS, *own)]


def _matched(pattern: Regex, value: Value) -> bool | None:
    if (text := _known_text(value)) is None:
        return None
    answer = matches(pattern, text)
    return None if not answer and any(matches(pattern, other) for other in _other_samples(value)) else answer


def _text_method(machine: Machine, atom: Atom, name: str, arguments: list[Value], site: Site) -> Value:
    text = _known_text((atom,))
    constants = [value[0].thing for value in arguments if len(value) == 1 and not value[0].labels]
    if name in ("includes", "endsWith", "indexOf") and text and (part := string(argument(arguments, 0))):
        text = (
            None
            if part not in text and any(part in other for other in _other_samples((atom,), part))
            else text
        )
    if text is not None and len(constants) == len(arguments):
        if (name == "match" and constants and type(constants[0]) is Regex) and (
            (answer := _matched(constants[0], (atom,))) is not None
        ):
            return one(SOME_TEXT, atom.labels) if answer else UNDEFINED
        try:
            result = _TEXT_METHODS[name](text, *constants)
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        else:
            if not atom.labels or not isinstance(result, str | list):
                return (
                    machine.new_array([one(part) for part in result])
                    if isinstance(result, list)
                    else one(result)
                )
            labels = machine.domain.call(_on(atom, name, arguments, site))[0].labels
            if isinstance(result, str):
                return one(Text(HOLE, result), labels)
            return machine.new_array([one(Text(HOLE, part), labels) for part in result])
    if name == "concat":
        return machine.compose([(part, site.node) for part in [(atom,), *arguments]])
    if name == "startsWith" and type(atom.thing) is Text and (prefix := string(argument(arguments, 0))):
        head = atom.thing.shape.partition(HOLE)[0]
        # Data after the start may still lead out of it, once the text is resolved as a path.
        if head and (not atom.labels if head.startswith(prefix) else not prefix.startswith(head)):
            return one(head.startswith(prefix))
    return machine.domain.call(_on(atom, name, arguments, site))


def _on(receiver: Atom, name: str, arguments: list[Value], site: Site) -> Invocation:
    return Invocation(Atom(Opaque("", (name,))), (receiver,), arguments, site)


def _function_method(machine: Machine, atom: Atom, name: str, arguments: list[Value], site: Site) -> Value:
    this, rest = argument(arguments, 0), arguments[1:]
    if name == "apply":
        arrays = objects(argument(rest, 0))
        known = items(arrays[0]) if len(arrays) == 1 else None
        rest = known if known is not None else [machine.elements(argument(rest, 0), site.node) or UNKNOWN] * 4
    if name != "bind":
        return machine.call((atom,), this, rest, site)
    if type(original := atom.thing) is not Closure:
        return (atom,)
    bound = Closure(machine.state.clock, original.file, original.node, original.scope)
    bound.this, bound.bound, bound.home = original.this or this, (*original.bound, *rest), original.home
    return one(bound)


def _has(machine: Machine, owner: Value, key: Value, site: Site) -> Value:
    if_true, if_false = machine.domain.compare("in", key, owner, site.node)
    return Atom(True, NONE, if_true), Atom(False, NONE, if_false)


def call_global(machine: Machine, modules: Modules, name: str, call: Invocation) -> Value | None:
    """None unless it is one of the language's own functions."""
    arguments, node = call.arguments, call.site.node
    first, second = argument(arguments, 0), argument(arguments, 1)
    match name:
        case "Object.freeze" | "Object.seal" | "structuredClone" | "Promise.resolve" | "Object":
            return awaited(first)
        case "Promise.all" | "Promise.allSettled" | "Array.from" | "Set":
            return _collected(machine, name, first, second, call.site)
        case "Promise.race" | "Promise.any":
            return awaited(machine.elements(first, node)) or UNKNOWN
        case "Promise.reject":
            machine.throw(first)
            return UNKNOWN
        case "Promise":
            return _promise(machine, first, call.site)
        case "Promise.settle":
            return _settle(machine, call)
        case "Map" | "WeakMap" | "Object.fromEntries":
            return _from_entries(machine, first, call.site, is_map=name != "Object.fromEntries")
        case "Boolean":
            truthy, falsy = machine.split(first, node)
            return tuple(
                Atom(truth, NONE, a.facts) for truth, side in ((True, truthy), (False, falsy)) for a in side
            )
        case "RegExp" if (source := _source(first)) is not None:
            return one(Regex(source, string(second) or ""))
        case "String" if all(type(atom.thing) in (str, float) for atom in first):
            return tuple(Atom(shape_of(atom.thing), atom.labels, atom.facts) for atom in first)
        case "Math.max":
            return last_found(arguments)
        case "require" | "import":
            path = _joined_path(first)
            return (
                modules.imported(call.site.file, Imported(node.start, node.end, path, None)) if path else None
            )
    return (
        _object_function(machine, modules, name, call) if name.startswith(("Object.", "Reflect.")) else None
    )


def _object_function(machine: Machine, modules: Modules, name: str, call: Invocation) -> Value | None:
    arguments, node = call.arguments, call.site.node
    first, second = argument(arguments, 0), argument(arguments, 1)
    match name.partition(".")[2]:
        case "assign":
            return _assigned(machine, first, arguments[1:], call.site)
        case "create":
            made = machine.new_object(tuple(atom for atom in first if atom.thing is not None))
            made.role = None if made.proto else "no prototype"
            return one(made)
        case "keys" | "getOwnPropertyNames" | "ownKeys":
            return keys(machine, _listed(machine, modules, first, call.site), node)
        case "values" | "entries":
            return _entries(
                machine, _listed(machine, modules, first, call.site), call.site, name.endswith("entries")
            )
        case "hasOwn" | "has" | "prototype.hasOwnProperty.call":
            return _has(machine, first, second, call.site)
        case "prototype.hasOwnProperty":
            return _has(machine, call.this, first, call.site)
        case "get":
            return indexed(machine, first, second, node)
        case "set" | "defineProperty":
            value = argument(arguments, 2)
            if name.endswith("defineProperty"):
                getter = slot(value, "get")
                value = (
                    machine.call(getter, first, [], call.site) if getter else slot(value, "value") or UNKNOWN
                )
            assign_member(machine, first, second, value, node)
            return first
    return None


def _assigned(machine: Machine, target: Value, sources: list[Value], site: Site) -> Value:
    holders = [atom.thing for atom in target if isinstance(atom.thing, Obj)] or [machine.new_object(target)]
    for source in sources:
        machine.domain.assign(target, None, UNDEFINED, source, site.node)
        for holder in holders:
            spread_into(machine, holder, source, site.node)
    return tuple(Atom(holder) for holder in holders)


def _listed(machine: Machine, modules: Modules, value: Value, site: Site) -> Value:
    """A module's exports as an object."""
    if len(value) != 1 or type(namespace := value[0].thing) is not Namespace:
        return value
    names = modules.exported_names(namespace.path)
    made = machine.new_object()
    made.slots.update({name: modules.exported(namespace.path, name, site.node) for name in names})
    return one(made)


def _entries(machine: Machine, value: Value, site: Site, has_keys: bool) -> Value:
    (array,) = objects(keys(machine, value, site.node))
    for position, key in array.slots.items():
        held = (
            indexed(machine, value, key, site.node)
            if position != ELEMENT
            else machine.elements(value, site.node)
        )
        array.slots[position] = machine.new_array([key, held or UNKNOWN]) if has_keys else held or UNKNOWN
    return one(array)


def _from_entries(machine: Machine, pairs: Value, site: Site, *, is_map: bool) -> Value:
    made, node = machine.new_object(), site.node
    made.role = MAP if is_map else None
    arrays = objects(pairs)
    if not arrays and pairs != UNDEFINED and not is_map:
        return pairs
    known = items(arrays[0]) if len(arrays) == 1 else None
    for pair in known if known is not None else [machine.elements(pairs, node)] if pairs != UNDEFINED else []:
        if pair:
            assign_member(
                machine, one(made), machine.member(pair, "0", node), machine.member(pair, "1", node), node
            )
    return one(made)


def _collected(machine: Machine, name: str, source: Value, mapper: Value, site: Site) -> Value:
    arrays = objects(source)
    if len(arrays) == 1 == len(source) and arrays[0].is_array:
        made = machine.new_array([])
        objects(made)[0].slots.update({key: awaited(value) for key, value in arrays[0].slots.items()})
        objects(made)[0].is_open = arrays[0].is_open
    else:
        made = machine.new_array([])
        if source != UNDEFINED:
            objects(made)[0].slots[ELEMENT] = awaited(machine.elements(source, site.node)) or UNKNOWN
    if name == "Promise.allSettled":
        slots = objects(made)[0].slots
        slots.update({key: one(machine.new_object(UNKNOWN, value=value)) for key, value in slots.items()})
    return array_method(machine, made[0], "map", [mapper], site) if closures(mapper) else made


def _promise(machine: Machine, executor: Value, site: Site) -> Value:
    """Goes on from wherever `resolve` is called."""
    state = machine.state
    ends = Catch(state.mark())
    settlers = [
        one(Opaque("global", ("Promise", _SETTLE), _Settler(ends, is_kept))) for is_kept in (True, False)
    ]
    machine.call(executor, UNDEFINED, settlers, site)
    if not ends.paths:
        state.is_alive = True
        return UNKNOWN
    state.rewind(ends.mark)
    state.merge(ends.mark, ends.paths)
    ways = zip(ends.paths, ends.values, strict=True)
    return state.union([with_facts(value, path.facts - state.facts) for path, value in ways])


class _Settler:
    def __init__(self, ends: Catch, is_kept: bool) -> None:
        self.ends = ends
        self.is_kept = is_kept


def _settle(machine: Machine, call: Invocation) -> Value:
    settler = call.callee.thing.state  # type: ignore[union-attr]
    if settler and settler.is_kept:
        settler.ends.paths.append(machine.state.capture(settler.ends.mark))
        settler.ends.values.append(awaited(argument(call.arguments, 0)))
    else:
        machine.throw(argument(call.arguments, 0))
    return UNDEFINED


def _source(pattern: Value) -> str | None:
    thing = pattern[0].thing if len(pattern) == 1 else None
    return thing.source if type(thing) is Regex else thing if type(thing) is str else None


def _joined_path(value: Value) -> str | None:
    """`require(path.join(__dirname, "routes"))` is `./routes`."""
    thing = value[0].thing if len(value) == 1 else None
    if type(thing) is Text and thing.shape.startswith(HOLE + "/") and HOLE not in thing.shape[1:]:
        return "./" + posixpath.normpath(thing.shape[2:])
    return thing if type(thing) is str else None
