"""What a schema lets through: those of Zod and its kin, JSON Schema, and the decorators of a class."""

from dataclasses import replace
from functools import partial

from crossguard.resolver.body import ELEMENT, Function, Name, Node
from crossguard.review.flow import regexes, safety
from crossguard.review.flow.context import Context
from crossguard.review.flow.facts import Parsed, Proof, Tested, known_labels
from crossguard.review.flow.labels import Kind, Label, Shape, either
from crossguard.review.libraries.rows import Row
from crossguard.review.routes.registry import recorded
from crossguard.review.values import bounds
from crossguard.review.values.machine import Invocation
from crossguard.review.values.members import KEYS
from crossguard.review.values.things import (
    GLOBAL,
    NONE,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Constructor,
    Facts,
    Gap,
    Obj,
    Opaque,
    Regex,
    Site,
    Value,
    argument,
    closures,
    flattened,
    objects,
    one,
    own_labels,
    slot,
    string,
    unknown,
)

UNKNOWN_SHAPE = Shape(doubt="a schema")
_PROBE = Label(Kind.INPUT, ("probe",))
_OBJECTS = frozenset(
    {"object", "Object", "strictObject", "looseObject", "extend", "merge", "keys", "and", "intersection"}
)
_WRAPPERS = frozenset(
    [
        "optional",
        "nullable",
        "nullish",
        "Optional",
        "Partial",
        "partial",
        "pipe",
        "preprocess",
        "lazy",
        "readonly",
        "Readonly",
        "required",
    ]
)
_NARROW_FORMATS = frozenset({"uuid", "date", "date-time", "time"})


def shape_of(context: Context, value: Value, depth: int = bounds.CONTENT_DEPTH) -> Shape | None:
    shapes = [shape for atom in value if (shape := _shape(context, atom, depth))]
    return either(shapes) if shapes else None


def _shape(context: Context, atom: Atom, depth: int) -> Shape | None:
    thing = atom.thing
    if type(thing) is Opaque:
        if type(thing.state) is Shape:
            return thing.state
        if thing.type == GLOBAL and thing.path:
            return Shape(
                {"String": safety.SCALAR, "Object": 0, "Array": 0}.get(thing.path[0], safety.HARMLESS)
            )
        return Shape(doubt="!" + thing.state.symbol) if type(thing.state) is Gap else UNKNOWN_SHAPE
    if type(thing) is Constructor and depth:
        return _of_class(context, thing, depth)
    if type(thing) is not Obj or not depth:
        return None
    if string(thing.slots.get("type", ())) or "enum" in thing.slots:
        return _of_json(context, (atom,), depth)
    if thing.is_array:
        return Shape(element=shape_of(context, thing.slots.get("0", ()), depth - 1))
    fields = {name: shape_of(context, held, depth - 1) or Shape() for name, held in thing.slots.items()}
    return Shape(fields=fields, is_open=bool(thing.proto))


def _of_json(context: Context, schema: Value, depth: int) -> Shape:
    kind, pattern = string(slot(schema, "type")), string(slot(schema, "pattern"))
    if kind in ("object", "array"):
        inner = shape_of(context, slot(schema, "properties" if kind == "object" else "items"), depth - 1)
        return Shape(element=inner) if kind == "array" else replace(inner or Shape(), is_open=True)
    if kind != "string" or slot(schema, "enum") or string(slot(schema, "format")) in _NARROW_FORMATS:
        return Shape(safety.HARMLESS)
    return matching(Shape(safety.SCALAR), one(Regex(pattern, ""))) if pattern else Shape(safety.SCALAR)


def _of_class(context: Context, made: Constructor, depth: int) -> Shape:
    machine = context.machine
    inherited = shape_of(context, made.base, depth - 1)
    fields = dict(inherited.fields or {}) if inherited else {}
    with machine.isolated(made.file, machine.run.read):
        for member in made.node.members:
            if member.name and type(member.value) is not Function:
                shape = Shape()
                for decorator in member.decorators:
                    shape = _decorated(context, shape, machine.evaluate(decorator, made.scope), decorator)
                declared = member.type and (
                    member.type.arguments[0] if member.type.arguments else member.type
                )
                if (
                    declared
                    and type(declared.name) is Name
                    and b"ValidateNested" in made.file.source.data[member.start : member.end]
                ):
                    inner = shape_of(context, machine.evaluate(declared.name, made.scope), depth - 1) or shape
                    shape = inner if declared is member.type else Shape(element=inner)
                fields[member.name] = replace(shape, place=Site(made.file, member))
    rest = inherited and (UNKNOWN_SHAPE if inherited.doubt else inherited.rest)
    return Shape(fields=fields, is_open=True, rest=rest)


def _decorated(context: Context, shape: Shape, decorator: Value, node: Node) -> Shape:
    for call in recorded(decorator):
        first = argument(call.arguments, 0)
        shape = replace(shape, safe=shape.safe | safety.qualities(call.row.proves or ()))
        if call.name == "Matches":
            shape = matching(shape, first)
        elif call.name == "Validate":
            shape = _validated(context, shape, first, call.site)
    for function in closures(decorator):
        known = len(context.start_up.validators)
        site = context.machine.site(node)
        context.machine.maybe(
            partial(context.machine.call, one(function), UNDEFINED, [UNKNOWN, UNKNOWN], site)
        )
        for validator in context.start_up.validators[known:]:
            shape = _validated(context, shape, validator, context.machine.site(node))
    return shape


def _validated(context: Context, shape: Shape, validator: Value, site: Site) -> Shape:
    made = validator[0].thing
    owner = one(made.prototype) if type(made) is Constructor else validator
    return refined(context, shape, context.machine.member(owner, "validate", site.node), site, "refine")


def matching(shape: Shape, pattern: Value) -> Shape:
    regex = pattern[0].thing
    safe = regexes.when_matched(regex) if type(regex) is Regex else None
    return replace(shape, doubt="a pattern") if safe is None else replace(shape, safe=shape.safe | safe)


def built(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """One call in a chain such as `z.string().uuid()`."""
    state = next(
        (a.thing.state for a in call.this if type(a.thing) is Opaque and type(a.thing.state) is Shape), None
    )
    shape = _built(context, name, state, call)
    if row.makes:
        shape = replace(shape, safe=shape.safe | safety.qualities(row.makes), place=shape.place or call.site)
    return one(Opaque("Schema", (), shape, is_object=True))


def _built(context: Context, name: str, own: Shape | None, call: Invocation) -> Shape:
    base, first = own or Shape(), argument(call.arguments, 0)
    given = [shape for value in call.arguments if not closures(value) and (shape := shape_of(context, value))]
    if name in _OBJECTS or (name == "shape" and given):
        fields = {key: field for shape in (base, *given) for key, field in (shape.fields or {}).items()}
        is_open = name == "looseObject" or any(shape.is_open or shape.doubt for shape in (base, *given[:1]))
        is_strict = base.is_strict or name == "strictObject"
        return replace(base, fields=fields, is_open=is_open, is_strict=is_strict) if given else base
    if name in ("array", "Array", "items", "of", "record", "Record", "tuple", "set"):
        is_record = name.lower() == "record"
        return Shape(element=given[-1 if is_record else 0] if given else own, is_open=is_record)
    if name in ("union", "Union", "discriminatedUnion", "or", "alternatives", "try"):
        options = [s for value in flattened(call.arguments) if (s := shape_of(context, value))] + (
            [own] if own else []
        )
        return either(options) if options else base
    if name in ("pick", "omit") and base.fields is not None:
        return _masked(base, name, frozenset(key for mask in objects(first) for key in mask.slots))
    if name in ("passthrough", "loose", "catchall", "unknown", "strict") and own:
        return replace(base, is_strict=True) if name == "strict" else replace(base, is_open=True)
    if name == "default" and string(first):
        return replace(base, fallback=context.spot(call.site.node))
    if name in ("regex", "matches", "pattern"):
        return matching(base, first)
    if name in ("refine", "superRefine", "check", "custom", "test", "transform"):
        return refined(context, base, argument(call.arguments, 0 if name != "test" else -1), call.site, name)
    if name in _WRAPPERS and given:
        return (
            replace(given[-1] if given[-1].fields or not own else base, safe=_all(base, *given))
            if name == "pipe"
            else given[-1]
        )
    if name == "startsWith" and safety.fixes_host(string(first) or ""):
        return replace(base, safe=base.safe | safety.HOST)
    if name in ("String", "string") and objects(first):
        return _of_json(
            context, one(context.machine.new_object(type=one("string"), **objects(first)[0].slots)), 1
        )
    if name.startswith("create"):
        # `createInsertSchema(table, { port: z.number() })` has the table's other columns too.
        refined_fields = given[-1].fields if len(call.arguments) > 1 and given else None
        return Shape(fields=refined_fields or {}, is_open=True, rest=UNKNOWN_SHAPE)
    return own or (given[0] if name in ("parser", "compile") and given else base)


def _masked(base: Shape, name: str, named: frozenset[str]) -> Shape:
    fields = base.fields or {}
    if name == "omit":
        return replace(
            base, fields={k: v for k, v in fields.items() if k not in named}, omitted=base.omitted | named
        )
    return replace(base, fields={key: fields.get(key, UNKNOWN_SHAPE) for key in sorted(named)}, is_open=False)


def _all(*shapes: Shape) -> int:
    safe = 0
    for shape in shapes:
        safe |= shape.safe
    return safe


def refined(context: Context, shape: Shape, function: Value, site: Site, name: str) -> Shape:
    """Runs the refinement on a stand-in, and keeps what it proves of that."""
    machine, probe = context.machine, _PROBE.shaped(shape)
    mark, handed_out = machine.state.mark(), context.events.handed_out
    # A refinement that adds an issue has refused.
    issues = machine.new_object(UNKNOWN, addIssue=one(Opaque("Assert", ("fail",))))
    result = machine.call(function, UNDEFINED, [unknown(frozenset({probe})), one(issues)], site)
    facts = machine.state.facts
    if _PROBE.key in context.events.screened:
        context.events.screened.discard(_PROBE.key)
        shape = replace(shape, safe=shape.safe | safety.SCREENED, doubt="a test of its host")
    if name in ("refine", "custom", "test"):
        accepted = machine.split(tuple(Atom(a.thing, a.labels, a.facts) for a in result), site.node)[0]
        facts |= machine.state.joined([atom.facts for atom in accepted]) if accepted else NONE
    machine.state.rewind(mark)
    if name != "transform":
        known = _with_proofs(shape, facts, _PROBE.key)
        is_understood = known.safe != shape.safe or handed_out == context.events.handed_out
        return known if is_understood else replace(known, doubt=known.doubt or "a refinement")
    labels = [label for label in known_labels(result, facts) if label.key[0] == "probe"]
    if shape.fields is not None or objects(result):
        return replace(shape, is_open=True)
    return either(
        [Shape(label.safe & ~safety.AMONG_WORDS, doubt=label.doubt) for label in labels]
        or [Shape(safety.HARMLESS)]
    )


def _with_proofs(shape: Shape, facts: Facts, key: tuple[str, ...]) -> Shape:
    own = [fact for fact in facts if isinstance(fact, Proof | Tested) and fact.key == key]
    doubt = shape.doubt or ("a test" if any(type(fact) is Tested for fact in own) else "")
    fields = shape.fields and {
        name: _with_proofs(field, facts, (*key, name)) for name, field in shape.fields.items()
    }
    return replace(shape, safe=_all(shape, *(Shape(fact.safe) for fact in own)), doubt=doubt, fields=fields)


def constrained(context: Context, value: Value, shape: Shape, depth: int = bounds.CONTENT_DEPTH) -> Value:
    """The value as the schema hands it on."""
    found: list[Value] = []
    is_record = shape.fields is not None and shape.element is None
    accepted = tuple(a for a in value if not (is_record and type(a.thing) is Obj and a.thing.is_array))
    for atom in accepted or value:
        thing = atom.thing
        if type(thing) is Obj and depth and not thing.role:
            copy = context.machine.new_object(constrained(context, thing.proto, shape, depth - 1))
            copy.is_array = thing.is_array
            for name, held in thing.slots.items():
                inner = shape.fields.get(name) if shape.fields is not None else shape.element
                if inner or shape.is_open or shape.fields is None or name == ELEMENT:
                    copy.slots[name] = constrained(context, held, inner or Shape(shape.safe), depth - 1)
            if ELEMENT in copy.slots and not copy.is_array and shape.fields:
                rest = copy.slots.pop(ELEMENT)
                copy.slots.pop("[keys]", None)
                for name, field in shape.fields.items():
                    own = context.relabelled(rest, lambda label: label.member(name))  # noqa: B023
                    copy.slots.setdefault(name, constrained(context, own, field, depth - 1))
            found.append((Atom(copy, atom.labels, atom.facts),))
        else:
            found.append(context.relabelled((atom,), lambda label: label.shaped(shape)))
    return context.machine.state.union(found)


def proofs(value: Value, shape: Shape, depth: int = bounds.CONTENT_DEPTH) -> Facts:
    """What holds of the value itself, once the schema has accepted it."""
    own = {Proof(label.key, shape.safe, shape) for label in own_labels(value) if label.kind <= Kind.MESSAGE}
    if shape.is_strict and not shape.is_open:
        own |= {Proof((*proof.key, KEYS), safety.HARMLESS) for proof in own}
    for owner in objects(value) if depth and shape.fields else ():
        own |= proofs(owner.proto, shape, depth - 1)
        for name, field in (shape.fields or {}).items():
            own |= proofs(owner.slots.get(name, ()), field, depth - 1)
    return frozenset(own)


def parsed(context: Context, shape: Shape, value: Value) -> Value:
    machine = context.machine
    machine.state.learn(proofs(value, shape))
    defaults = {name: field.fallback for name, field in (shape.fields or {}).items() if field.fallback}
    if defaults and getattr(value[0].thing, "type", "") == "Environment":
        # `schema.parse(process.env)` has the schema's default wherever a setting is missing.
        settings = machine.new_object(value)
        settings.slots.update({name: machine.member(value, name, at.node) for name, at in defaults.items()})
        value = one(settings)
    return constrained(context, value, shape) or UNKNOWN


def safely_parsed(context: Context, shape: Shape, value: Value, node: Node, *, is_in_place: bool) -> Value:
    """`{ success, data }` of Zod, `{ value, error }` of Joi, or with `is_in_place` also Yup's plain value."""
    machine, data = context.machine, constrained(context, value, shape) or UNKNOWN
    failure = one(Opaque(is_object=True))
    context.events.parsed |= proofs(value, shape)
    good = machine.new_object(
        data if is_in_place else (), success=one(True), data=data, output=data, value=data, error=UNDEFINED
    )
    bad = machine.new_object(success=one(False), error=failure, issues=failure, value=data, data=UNDEFINED)
    accepted, rejected = (frozenset({Parsed(node, truth)}) for truth in (True, False))
    return Atom(good, NONE, proofs(value, shape) | accepted), Atom(bad, NONE, rejected)
