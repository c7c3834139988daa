"""Gives a file a name that a mend needs, in the way that the file or its sibling imports others."""

import posixpath
import re

from crossguard.resolver.body import (
    Binding,
    Call,
    Declare,
    DeclareKind,
    Imported,
    Member,
    Name,
    Node,
    called_name,
    walk,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.fixes.layout import before_statement, braced, inserting, quote_of, semicolon_of
from crossguard.review.fixes.patch import Edit, NoFix
from crossguard.review.fixes.variables import binding_at, declaration_of, fresh_name, shown, uncast


def renaming(file: ParsedFile, callee: Node, old: str, new: str) -> list[Edit]:
    """Has the call run `new`, from the package whose `old` it runs now."""
    text, edits = _renamed(file, uncast(callee), old, new, is_dropped=True)
    return [Edit(file.path, callee.start, callee.end, text), *edits]


def borrowing(file: ParsedFile, place: Node, sibling: ParsedFile, code: Node) -> list[Edit]:
    """The imports with which the sibling's `code` means the same at `place`."""
    edits = []
    for name in (node for node in walk(code) if isinstance(node, Name)):
        theirs = sibling.binding(name)
        if theirs is None or code.start <= theirs.start < code.end:
            continue
        ours = binding_at(file, name.name, place)
        if ours is None and sibling.path != file.path:
            edits.append(_importing(file, sibling, theirs))
        elif ours is None or (_is_top_level(file, ours), ours.path) != (
            _is_top_level(sibling, theirs),
            theirs.path,
        ):
            raise NoFix(f"`{name.name}`, which the other route uses, is not at hand here")
    return edits


def _renamed(file: ParsedFile, node: Node, old: str, new: str, *, is_dropped: bool) -> tuple[str, list[Edit]]:
    """`is_dropped` says that this use of `node` goes away."""
    if isinstance(node, Member) and node.name == old and file.text(node).endswith(old):
        owner = node.owner
        binding = file.binding(owner) if isinstance(owner, Name) else None
        source = owner if isinstance(owner, Imported) else binding and file.import_of(binding)
        if source and not source.specifier.startswith("."):
            return file.text(node).removesuffix(old) + new, []
    if isinstance(node, Call) and called_name(node) == "promisify" and len(node.arguments) == 1:
        (inner,) = node.arguments
        text, edits = _renamed(file, inner, old, new, is_dropped=is_dropped)
        return file.source.text(node.start, inner.start) + text + file.source.text(inner.end, node.end), edits
    if isinstance(node, Name) and (binding := file.binding(node)):
        is_last = is_dropped and len(file.uses(binding)) == 1
        if (source := file.import_of(binding)) and not source.specifier.startswith("."):
            return _imported_beside(file, binding, source, new, is_last=is_last)
        if (found := declaration_of(file, node)) and not file.assignments(binding) and not source:
            return _declared_beside(file, *found, old, new, is_last=is_last)
    raise NoFix(f"`{shown(file, node)}` is made in other code, which its other callers share")


def _imported_beside(
    file: ParsedFile, binding: Binding, source: Imported, new: str, *, is_last: bool
) -> tuple[str, list[Edit]]:
    start = _specifier_start(file, binding)
    for other in (node for node in file.nodes if isinstance(node, Binding)):
        theirs = file.import_of(other)
        if theirs and theirs.specifier == source.specifier and _exported_name(other, theirs) == new:
            return other.name, [_unimporting(file, binding)] if is_last else []
    name = fresh_name(file, new)
    text = new if name == new else f"{new} as {name}" if source.name else f"{new}: {name}"
    if is_last:
        return name, [Edit(file.path, start, binding.end, text)]
    return name, [inserting(file, binding.end, f", {text}")]


def _unimporting(file: ParsedFile, binding: Binding) -> Edit:
    start, data = _specifier_start(file, binding), file.source.data
    if comma := re.match(rb"\s*,\s*", data[binding.end :]):
        return Edit(file.path, start, binding.end + comma.end(), "")
    return Edit(file.path, len(data[:start].rstrip().removesuffix(b",")), binding.end, "")


def _specifier_start(file: ParsedFile, binding: Binding) -> int:
    """Of `exec as run` and `exec: run` too."""
    alias = re.search(rb"[\w$]+(\s+as\s+|\s*:\s*)\Z", file.source.data[: binding.start])
    return alias.start() if alias else binding.start


def _declared_beside(
    file: ParsedFile, binding: Binding, declare: Declare, old: str, new: str, *, is_last: bool
) -> tuple[str, list[Edit]]:
    """`const run = promisify(exec)` gets a twin, or becomes one."""
    if declare.value is None:
        raise NoFix(f"`{binding.name}` is given its value elsewhere")
    is_last = is_last and declare.exported_as is None
    value, edits = _renamed(file, uncast(declare.value), old, new, is_dropped=is_last)
    for twin in (node for node in file.nodes if isinstance(node, Declare) and node.value and node.bindings):
        if twin.value and file.text(twin.value) == value and file.parent(twin) is file.parent(declare):
            is_alone = file.source.data.startswith(
                (b"const", b"let", b"var"), declare.start
            ) and not re.match(rb"\s*,", file.source.data[declare.end :])
            if not (is_last and is_alone):
                return twin.bindings[0].name, []
            end = declare.end + len(re.findall(rb"\A[ \t]*\n?[ \t]*", file.source.data[declare.end :])[0])
            return twin.bindings[0].name, [*edits, Edit(file.path, declare.start, end, "")]
    name = fresh_name(file, binding.name.replace(old, new) if old in binding.name else f"{binding.name}File")
    if is_last:
        return name, [*edits, Edit(file.path, binding.start, declare.value.end, f"{name} = {value}")]
    if not file.source.data.startswith((b"const", b"let", b"var", b"export"), declare.start):
        return name, [*edits, inserting(file, binding.start, f"{name} = {value}, ")]
    return name, [*edits, before_statement(file, declare, f"const {name} = {value}{semicolon_of(file)}")]


def _importing(file: ParsedFile, sibling: ParsedFile, binding: Binding) -> Edit:
    source, declare = sibling.import_of(binding), sibling.parent(binding)
    if source is None or not isinstance(declare, Declare) or len(binding.path) > 1:
        raise NoFix(f"`{binding.name}`, which the other route uses, is not at hand here")
    specifier, quote = source.specifier, quote_of(file)
    if specifier.startswith("."):
        target = posixpath.join(posixpath.dirname(sibling.path), specifier)
        specifier = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(file.path)}")
        specifier = specifier if specifier.startswith("../") else f"./{specifier}"
    is_module, exported = declare.kind is DeclareKind.IMPORT, _exported_name(binding, source)
    if exported in (None, "default"):
        names = f"* as {binding.name}" if is_module and exported is None else binding.name
    else:
        alias = f"{exported} as " if is_module else f"{exported}: "
        names = braced(file, binding.name if exported == binding.name else alias + binding.name)
    path = quote + specifier + quote
    statement = f"import {names} from {path}" if is_module else f"const {names} = require({path})"
    alike = [
        other
        for other in file.body.module.statements
        if isinstance(other, Declare) and isinstance(other.value, Imported) and other.exported_as is None
        if (other.kind is DeclareKind.IMPORT) == is_module
    ]
    if not alike:
        raise NoFix(f"`{binding.name}`, which the other route uses, is not imported here")
    return inserting(file, alike[-1].end, f"\n{statement}{semicolon_of(file)}")


def _exported_name(binding: Binding, source: Imported) -> str | None:
    return binding.path[0] if binding.path else source.name


def _is_top_level(file: ParsedFile, binding: Binding) -> bool:
    declaration = file.parent(binding)
    return declaration is not None and file.parent(declaration) is file.body.module
