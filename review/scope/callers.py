"""Finds the code in other files that names a declaration."""

from collections.abc import Iterator

from crossguard.resolver.body import Assign, Declare, Function, Member, Name, Node, Property, Type
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.roles import is_left_alone
from crossguard.review.scope.leads import Link
from crossguard.review.scope.references import Manner, import_behind
from crossguard.review.scope.units import Unit, Units

_MOST_FILES = 16
"""Code that more files use is a tool of all of them, and no one caller tells how it is used."""


def callers(linker: Linker, units: Units, unit: Unit) -> Iterator[tuple[Unit, Link]]:
    """Those in its own file first. Tests and scripts do not count."""
    workspace, path = linker.workspace, unit.file.path
    if not workspace.is_indexed or not (name := unit.own_name):
        return
    if isinstance(unit.node, Declare) or name == "exports":
        paths = [
            *workspace.users(
                path, "default" if name == "exports" else getattr(unit.node, "exported_as", "") or name
            )
        ]
        paths = paths or sorted({*workspace.users(path)}.intersection(workspace.mentioning(name)))
    elif isinstance(unit.node, Property | Assign):
        users = set(workspace.users(path))
        paths = sorted(workspace.mentioning(name), key=lambda user: user not in users)
    else:
        return
    others = (user for user in paths if user != path and not is_left_alone(workspace, user))
    for _, user in zip(range(_MOST_FILES), (path, *others), strict=False):
        if not isinstance(file := unit.file if user == path else linker.file(user), ParsedFile):
            continue
        for node in _candidates(file, name):
            is_use = not file.enclosing(node, Type) and _means(linker, file, node, unit)
            if is_use and (holder := units.around(file, node)) is not unit:
                yield holder, Link(holder, Code(file, node), Manner.CALLED, f"uses {unit.symbol}")


def _candidates(file: ParsedFile, name: str) -> Iterator[Name | Member]:
    """A default import may have any name."""
    yield from file.accesses(name)
    for node in file.nodes:
        if type(node) is Declare:
            origin = import_behind(node)
            for binding in node.bindings:
                is_whole = origin and origin.specifier.startswith(".") and not origin.name
                if binding.name == name or is_whole or (origin and origin.name in (name, "default")):
                    yield from file.uses(binding)


def _means(linker: Linker, file: ParsedFile, node: Name | Member, unit: Unit) -> bool:
    def is_it(found: Node) -> bool:
        return (found.start, found.end) in ((unit.node.start, unit.node.end), (value.start, value.end))

    value = unit.value
    try:
        found = [*linker.declarations(file, node)]
        if isinstance(value, Function):
            found += (code for code in linker.values(file, node) if isinstance(code, Code))
    except RecursionError:
        return False
    return any(
        isinstance(code, Code) and code.file.path == unit.file.path and is_it(code.node) for code in found
    )
