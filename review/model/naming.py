"""What the lines of a slice do not tell: where its names come from, and what its users call it."""

from crossguard.resolver.body import Declare, Name
from crossguard.review.scope.scope import Scope, Slice


def aliases(piece: Slice) -> list[str]:
    """The names under which the slice is imported, if a barrel or a default import gave it others."""
    bindings = ((file, file.binding(node)) for file, node in piece.uses if isinstance(node, Name))
    names = {binding.name for file, binding in bindings if binding and file.import_of(binding)}
    return sorted(names - {*piece.symbol.split(".")})


def imports(scope: Scope, path: str) -> list[str]:
    """Those that the shown lines of `path` use, if neither the import nor what it leads to is listed.

    That leaves the packages, and it matters which one a `sql`, `exec` or `escape` comes from. Types and
    classes are left out, for their names say enough.
    """
    file = scope.files[path]
    listed = {item.symbol.partition(".")[0] for item in scope.unseen}
    listed.update(
        name for piece in scope.slices for name in (piece.symbol.partition(".")[0], *aliases(piece))
    )
    by_specifier: dict[str, list[str]] = {}
    for statement in file.body.module.statements:
        if not isinstance(statement, Declare) or scope.shows(path, file.lines(statement)[0]):
            continue
        for binding in statement.bindings:
            origin = file.import_of(binding)
            if origin is None or origin.specifier.startswith(".") or binding.name in listed:
                continue
            is_renamed = origin.name not in (None, "default", binding.name)
            is_used = any(scope.shows(path, file.lines(use)[0]) for use in file.uses(binding))
            if is_used and (is_renamed or not binding.name[0].isupper()):
                name = f"{origin.name} as {binding.name}" if is_renamed else binding.name
                by_specifier.setdefault(origin.specifier, []).append(name)
    return [f"{', '.join(sorted(names))} from {source}" for source, names in sorted(by_specifier.items())]
