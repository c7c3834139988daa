"""Finds the values that a query's call passes, and adds to them."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossguard.resolver.body import Array, Call, Function, Literal, Member, Node, Object
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.fixes.layout import adding, braced, code_of, items_of, replacing
from crossguard.review.fixes.origins import is_spread, property_of
from crossguard.review.fixes.patch import Edit, NoFix
from crossguard.review.fixes.variables import declaration_of, fixed_value, other_uses, shown, uncast
from crossguard.review.libraries.mends import Binding


@dataclass(frozen=True)
class Values:
    """Where a call's values stand, or would."""

    file: ParsedFile
    call: Call
    holder: Call | Array | Object | None = None
    """What lists them now."""
    skipped: int = 0
    """How many of its items come before the values."""
    options: Node | None = None
    """The object of which they would be the property `key`."""
    key: str = ""
    variable: Node | None = None
    """What is passed for them, if that is not written out."""

    @property
    def items(self) -> Sequence[Node]:
        return items_of(self.holder)[self.skipped :] if self.holder else ()

    @property
    def is_given(self) -> bool:
        return bool(self.items) or self.variable is not None

    def adding(self, values: Sequence[tuple[int, str]], *, is_named: bool) -> list[Edit]:
        """Each value comes with the number of present ones that stand before it."""
        if self.holder is None:
            listed = ", ".join(text for _, text in values)
            return [self.passing(braced(self.file, listed) if is_named else f"[{listed}]")]
        return [
            adding(
                self.file, self.holder, self.skipped + before, [text for at, text in values if at == before]
            )
            for before in dict.fromkeys(at for at, _ in values)
        ]

    def passing(self, collection: str) -> Edit:
        """For a call that has none."""
        file, options = self.file, self.options
        if isinstance(self.holder, Call):
            return adding(file, self.holder, self.skipped, [f"...{collection}"])
        if self.holder:
            return replacing(file, self.holder, collection)
        member = self.key if self.key == collection else f"{self.key}: {collection}"
        if isinstance(options, Object):
            return adding(file, options, len(options.properties), [member])
        if options:
            return replacing(file, options, braced(file, f"...{code_of(file, options)}, {member}"))
        return adding(file, self.call, 1, [braced(file, member) if self.key else collection])


def text_at(call: Call, binding: Binding) -> Node | None:
    """None if the call is not of the binding's form."""
    first, key = uncast(call.arguments[0]), binding.text.partition(".")[2]
    if not isinstance(first, Object):
        return None if key else first
    member = property_of(first, key)
    return member.value if member else None


def values_at(file: ParsedFile, call: Call, binding: Binding) -> Values:
    if binding.statement:
        return _of_arguments(file, _execution(file, call, binding), 0)
    if binding.values == "*":
        return _of_arguments(file, call, 1)
    position, _, key = binding.values.partition(".")
    if position == "0" and call.arguments[1:] and not _is_callback(file, call.arguments[1]):
        return _of_collection(file, call, call.arguments[1])
    argument = uncast(call.arguments[int(position)]) if call.arguments[int(position) :] else None
    if argument is None or _is_callback(file, argument):
        return Values(file, call, key=key)
    if not key:
        return _of_collection(file, call, argument)
    options = fixed_value(file, argument)
    if not isinstance(options, Object) or any(map(is_spread, options.properties)):
        raise NoFix("the call's options may hold values already")
    member = property_of(options, key)
    if member is None or member.value is None:
        return Values(file, call, options=argument, key=key)
    return _of_collection(file, call, member.value if options is argument else argument)


def _of_collection(file: ParsedFile, call: Call, node: Node) -> Values:
    if isinstance(node := uncast(node), Array | Object) and not any(map(is_spread, items_of(node))):
        return Values(file, call, node)
    return Values(file, call, variable=node)


def _of_arguments(file: ParsedFile, call: Call, skipped: int) -> Values:
    given = call.arguments[skipped:]
    if any(
        is_spread(item) or isinstance(fixed_value(file, item), Array | Object | Function) for item in given
    ):
        return (
            _of_collection(file, call, given[0]) if len(given) == 1 else Values(file, call, variable=given[0])
        )
    return Values(file, call, call, skipped)


def _execution(file: ParsedFile, prepared: Call, binding: Binding) -> Call:
    """The one call that runs a prepared statement."""
    statement: Node = prepared
    owner = file.parent(prepared)
    names = [use for name in getattr(owner, "bindings", ()) for use in file.uses(name)]
    if names and (found := declaration_of(file, names[0])) and not other_uses(file, found[0], names[0]):
        statement = names[0]
    method = file.parent(statement)
    call = file.parent(method) if isinstance(method, Member) else None
    if not (
        isinstance(method, Member) and isinstance(call, Call) and method.name in binding.statement.split()
    ):
        raise NoFix("the prepared statement is not run in exactly one place")
    return call


def _is_callback(file: ParsedFile, argument: Node) -> bool:
    if isinstance(argument, Literal):
        raise NoFix(f"`{shown(file, argument)}` stands where the values would")
    return isinstance(fixed_value(file, argument), Function)
