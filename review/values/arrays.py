"""The methods of arrays, sets and maps."""

from crossguard.resolver.body import ELEMENT
from crossguard.review.values.comparisons import FOUND_AT, Search, compare
from crossguard.review.values.machine import Invocation, Machine
from crossguard.review.values.members import assign_member, indexed
from crossguard.review.values.statements import keys, rounds_of
from crossguard.review.values.things import (
    NONE,
    NUMBER,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Facts,
    Filtered,
    Obj,
    Opaque,
    Site,
    Value,
    argument,
    awaited,
    flattened,
    items,
    objects,
    one,
    string,
    with_facts,
)

MAP = "map"
_VISITS = frozenset({"forEach", "map", "flatMap"})
_SEARCHES = frozenset({"filter", "find", "findLast", "findIndex", "some", "every"})
_COPIES = frozenset({"sort", "toSorted", "reverse", "toReversed", "values", "keys", "fill"})
_PICKS = frozenset({"pop", "shift", "at"})
_OTHERS = "push unshift add concat flat slice splice join toString includes has indexOf reduce entries"
ARRAY_METHODS = _VISITS | _SEARCHES | _COPIES | _PICKS | frozenset(_OTHERS.split())


def array_method(machine: Machine, atom: Atom, name: str, arguments: list[Value], site: Site) -> Value:
    array, node, first = (atom,), site.node, argument(arguments, 0)
    if name in _VISITS:
        return _visit(machine, array, name, first, site)
    if name in _SEARCHES:
        return _search(machine, array, name, first, site)
    if name in _PICKS:
        return machine.elements(array, node) or UNKNOWN
    match name:
        case "push" | "unshift" | "add" if type(atom.thing) is Obj:
            for value in arguments:
                is_exact = items(atom.thing) is not None and name != "unshift"
                machine.state.add(atom.thing, str(len(atom.thing.slots)) if is_exact else ELEMENT, value)
            return array if name == "add" else one(NUMBER)
        case "concat" | "flat":
            parts = [array, *arguments] if name == "concat" else [array]
            # Start-up code needs the order of its middleware more than their number.
            added = (a for value in parts[1:] for a in value if type(a.thing) is Obj and a.thing.is_array)
            return _of(machine, list(flattened(parts, 2)), (atom, *added) if machine.is_serving else array)
        case "slice" | "splice" | "entries":
            held = machine.elements(array, node) or UNKNOWN
            return _loose(machine, machine.new_array([UNKNOWN, held]) if name == "entries" else held)
        case "join" | "toString":
            rounds, is_exact = rounds_of(machine, array, node)
            separator = first if arguments else one(",")
            parts = [part for value in rounds for part in (separator, value)][1:]
            return machine.compose(
                [(part, node) for part in (parts if is_exact else [*parts, separator, UNKNOWN])]
            )
        case "includes" | "has":
            return _contains(machine, array, first, site)
        case "indexOf":
            return _position(machine, array, first, site)
        case "reduce":
            total = argument(arguments, 1)
            for element in rounds_of(machine, array, node)[0]:
                total = machine.call(first, UNDEFINED, [total, element, UNKNOWN], site)
            return total
    return array


def map_method(machine: Machine, owner: Obj, name: str, arguments: list[Value], site: Site) -> Value:
    whole, node, key = one(owner), site.node, argument(arguments, 0)
    match name:
        case "get":
            return indexed(machine, whole, key, node)
        case "set":
            assign_member(machine, whole, key, argument(arguments, 1), node)
            return whole
        case "has":
            if_true, if_false = machine.domain.compare("in", key, whole, node)
            return Atom(True, NONE, if_true), Atom(False, NONE, if_false)
        case "keys":
            return keys(machine, whole, node)
    held = machine.elements(whole, node) or UNKNOWN
    if name == "forEach":
        return _visit(machine, _loose(machine, held), name, key, site)
    return _loose(machine, machine.new_array([UNKNOWN, held]) if name == "entries" else held)


def _of(machine: Machine, elements: list[Value], source: Value) -> Value:
    is_exact = objects(source[:1]) and all(items(array) is not None for array in objects(source))
    return machine.new_array(elements) if is_exact else _loose(machine, machine.state.union(elements))


def _loose(machine: Machine, held: Value) -> Value:
    """An array of unknown length."""
    array = machine.new_array([])
    objects(array)[0].slots[ELEMENT] = held or UNKNOWN
    return array


def _visit(machine: Machine, array: Value, name: str, callback: Value, site: Site) -> Value:
    rounds, is_exact = rounds_of(machine, array, site.node)
    results = []
    for position, element in enumerate(rounds):

        def visit(element: Value = element, position: int = position) -> Value:
            index = one(float(position)) if is_exact else UNKNOWN
            return machine.call(callback, UNDEFINED, [element, index, array], site)

        results.append(visit() if is_exact else machine.maybe(visit))
    if name == "forEach":
        return UNDEFINED
    results = list(flattened(results, 1)) if name == "flatMap" else results
    return machine.new_array(results) if is_exact else _loose(machine, machine.state.union(results))


def _search(machine: Machine, array: Value, name: str, predicate: Value, site: Site) -> Value:
    state = machine.state
    rounds, is_exact = rounds_of(machine, array, site.node)
    passing: list[Value] = []
    hits: list[Facts] = []
    misses: list[Facts] = []
    is_decided = False
    for element in rounds:
        mark = state.mark()
        answer = machine.call(predicate, UNDEFINED, [element, UNKNOWN, array], site)
        truthy, falsy = machine.split(answer, site.node) if state.is_alive else ((), ())
        state.rewind(mark)
        if truthy:
            hits.append(state.joined([atom.facts for atom in truthy]))
            passing.append(with_facts(tuple(a for a in element if a.thing is not None) or element, hits[-1]))
        if falsy:
            misses.append(state.joined([atom.facts for atom in falsy]))
        is_decided |= is_exact and not (truthy if name == "every" else falsy)
    if name == "filter":
        kept = machine.new_array(passing) if is_exact else _loose(machine, state.union(passing))
        if any(misses) and not is_decided:
            objects(kept)[0].role = Filtered(NONE.union(*misses))
        return kept
    if name == "every":
        hits, misses = misses, hits
    hits = hits if is_exact else [machine.domain.of_some(facts, rounds[0]) for facts in hits]
    found = [Atom(name != "every", NONE, state.joined(hits))] if hits else []
    none = [] if is_decided else [Atom(name == "every", NONE, NONE.union(*misses))]
    if name == "findIndex":
        return one(Opaque(FOUND_AT, (), Search((*found, *none))))
    if name in ("some", "every"):
        return (*found, *none)
    return (
        state.union([*map(awaited, passing), tuple(Atom(None, NONE, atom.facts) for atom in none)]) or UNKNOWN
    )


def sifted(machine: Machine, call: Invocation, *, is_kept: bool) -> Value:
    """The elements of one list that another holds, or those that it lacks."""
    own, other = (argument(call.arguments, position) for position in (0, 1))
    if is_kept and not any(array.is_array and items(array) for array in objects(other)):
        own, other = other, own
    element = machine.elements(own, call.site.node) or UNKNOWN
    answers = _contains(machine, other, element, call.site)
    if_held = NONE.union(*[answer.facts for answer in answers if answer.thing])
    result = _loose(machine, with_facts(element, if_held) if is_kept else element)
    objects(result)[0].role = None if is_kept else Filtered(if_held)
    return result


def _position(machine: Machine, array: Value, wanted: Value, site: Site) -> Value:
    known = items(objects(array)[0]) if len(array) == 1 and objects(array) else None
    names = [string(value) for value in known or ()]
    if all(names) and (name := string(wanted)) in names:
        return one(float(names.index(name)))

    def is_from(start: int) -> Value:
        return _contains(machine, machine.new_array((known or [])[start:]), wanted, site)

    search = Search(_contains(machine, array, wanted, site), NONE, is_from if known else None)
    return one(Opaque(FOUND_AT, (), search))


def _contains(machine: Machine, array: Value, wanted: Value, site: Site) -> Value:
    thing = array[0].thing
    known = items(thing) if type(thing) is Obj else None
    if known is not None and len(wanted) == 1:
        answers = [compare(machine, "===", wanted, element, site.node) for element in known]
        if any(len(answer) == 1 and answer[0].thing for answer in answers):
            return one(True)
        if not any(atom.thing for answer in answers for atom in answer) and known:
            return one(False)
    held = tuple(atom for value in known for atom in value) if known else machine.elements(array, site.node)
    if_true, if_false = machine.domain.compare("===", wanted, held or UNKNOWN, site.node)
    if held and not known:
        if_true |= machine.state.joined([atom.facts for atom in held])
    present = [atom.facts for atom in wanted if atom.thing is not None]
    return Atom(True, NONE, if_true | machine.state.joined(present or [NONE])), Atom(False, NONE, if_false)
