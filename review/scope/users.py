"""Finds the places where a declaration is used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from crossguard.resolver.body import (
    Assign,
    Class,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Member,
    Name,
    Node,
    Object,
    Property,
    Type,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code, Namespace
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.review.roles import is_left_alone
from crossguard.review.scope.conventions import is_route_file
from crossguard.review.scope.frameworks import SERVER_PACKAGES
from crossguard.review.scope.references import import_behind
from crossguard.review.scope.units import dotted, value_of

_MOST_FILES = 8
"""Of more users than this, only those nearest an entry point are read."""

_MOST_SCANNED = 30
_FEW_MENTIONS = 4
"""So few files that name a method are simply read, whatever they import."""


@dataclass(frozen=True)
class Uses:
    sites: Sequence[Code]
    unread: Sequence[str]


class Users:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._workspace = linker.workspace
        self._imports_in = cache(_imports_in)
        self._distance = cache(self._distance_to_entry)
        self.of = cache(self._find)

    def passing_on(self, file: ParsedFile) -> Sequence[ParsedFile]:
        """The route files that take their handlers from this one with `export ... from`."""
        importers = self._workspace.importers(file.path) if self._workspace.is_indexed else ()
        routes = [path for path in importers if is_route_file(path)]
        users = set(self._users(file.path, None)) if routes else set()
        return self._nearest([path for path in routes if path not in users])[0]

    def _find(self, file: ParsedFile, declaration: Node) -> Uses:
        """A method is sought by its name, and anything else through the names that it is exported under."""
        if isinstance(declaration, Property) and declaration.name and not _is_module_value(file, declaration):
            return self._of_member(file, declaration, declaration.name)
        own = [
            Code(file, use)
            for binding in getattr(declaration, "bindings", ())
            for use in file.uses(binding)
            if _exported_name(file, use) is None
        ]
        names = exported_names(file, declaration)
        paths = sorted({path for name in names for path in self._users(file.path, name)})
        chosen, unread = self._nearest(paths)
        sites = [site for user in chosen for name in names for site in self._imported_uses(user, file, name)]
        # In `export const books = { find }` the callers of the function are those of the member.
        for entry in (file.parent(use.node) for use in own):
            if isinstance(entry, Property) and entry.name and isinstance(value_of(declaration), Function):
                through = self._of_member(file, entry, entry.name)
                sites, unread = [*sites, *through.sites], [*unread, *through.unread]
        return Uses([site for site in (*own, *sites) if not site.file.enclosing(site.node, Type)], unread)

    def _of_member(self, file: ParsedFile, member: Property, name: str) -> Uses:
        mentioning = [path for path in self._mentioning(name) if path != file.path]
        if len(mentioning) > _FEW_MENTIONS:
            related = self._related(file, member)
            strangers = self._few_accessing([path for path in mentioning if path not in related], name)
            mentioning = [path for path in mentioning if path in related or path in strangers]
        chosen, unread = self._nearest(
            [path for path in mentioning if not is_left_alone(self._workspace, path)]
        )
        sites = [
            Code(user, access)
            for user in (file, *chosen)
            for access in user.accesses(name)
            if Code(file, member) in self._linker.declarations(user, access)
        ]
        return Uses(sites, unread)

    def _few_accessing(self, paths: Sequence[str], name: str) -> Sequence[str]:
        """A caller may get the object from a registry, and import nothing of its file or its type."""
        access = f".{name}(".encode()
        sources = map(self._workspace.source, paths if len(paths) <= _MOST_SCANNED else ())
        found = [each.path for each in sources if isinstance(each, Source) and access in each.data]
        return found if len(found) <= _FEW_MENTIONS else ()

    def _related(self, file: ParsedFile, member: Property) -> set[str]:
        """The files that may hold the owner of a member: by import, by a type of it, or at second hand."""
        homes = {file.path}
        owner = file.parent(member)
        declare = file.enclosing(member, Declare)
        heritage = (
            [owner.extends, *owner.implements] if isinstance(owner, Class) else [declare and declare.type]
        )
        for node in heritage:
            name = node.name if isinstance(node, Type) else node
            if isinstance(name, Name | Member):
                homes.update(
                    each.file.path for each in self._linker.declarations(file, name) if isinstance(each, Code)
                )
        related = {user for home in homes for user in self._users(home, None)}
        if len(related) <= _MOST_FILES:
            related.update(user for path in list(related) for user in self._users(path, None))
        return related | homes

    def _imported_uses(self, user: ParsedFile, home: ParsedFile, name: str) -> Iterator[Code]:
        for imported in self._imports_in(user):
            path = self._workspace.resolve(user.path, imported.specifier).path
            if path is None or not self._may_lead(path, imported.name, home.path):
                continue
            declare = user.enclosing(imported, Declare)
            is_named = declare is not None and import_behind(declare) is imported
            uses = (
                [use for each in declare.bindings for use in user.uses(each)]
                if declare and is_named
                else [imported]
            )
            for use in uses:
                access = user.parent(use)
                for reference in (use, access) if isinstance(access, Member) else (use,):
                    if self._refers(user, reference, home, name):
                        yield Code(user, reference)
                        break

    def _may_lead(self, path: str, name: str | None, home: str) -> bool:
        """Asks only the index, so that the user's other imports are not read."""
        if name is None or path == home:
            return path == home or home in self._supplying(path)
        definitions = self._workspace.lookup(path, name).definitions
        return any(each.path == home or each.offset is None for each in definitions)

    def _supplying(self, path: str) -> set[str]:
        names = self._workspace.exported_names(path)
        return {each.path for name in names for each in self._workspace.lookup(path, name).definitions}

    def _refers(self, user: ParsedFile, reference: Node, home: ParsedFile, name: str) -> bool:
        module = Namespace(home.path)
        if isinstance(reference, Name | Member):
            found = self._linker.referents(user, reference)
        else:
            found = self._linker.values(user, reference)
        if module in found:
            return name == "default"
        return not set(found).isdisjoint(self._linker.members([module], name))

    def _nearest(self, paths: Sequence[str]) -> tuple[list[ParsedFile], list[str]]:
        ranked = sorted(paths, key=self._distance) if len(paths) > _MOST_FILES else list(paths)
        files = map(self._linker.file, ranked[:_MOST_FILES])
        return [file for file in files if isinstance(file, ParsedFile)], ranked[_MOST_FILES:]

    def _distance_to_entry(self, path: str) -> int:
        if self._is_entry(path):
            return 0
        return 1 if any(map(self._is_entry, self._workspace.importers(path))) else 2

    def _is_entry(self, path: str) -> bool:
        return path in self._server_files or is_route_file(path)

    @cached_property
    def _server_files(self) -> set[str]:
        return {path for package in SERVER_PACKAGES for path in self._workspace.package_importers(package)}

    def _users(self, path: str, name: str | None) -> list[str]:
        users = self._workspace.users(path, name) if self._workspace.is_indexed else ()
        return [user for user in users if user != path and not is_left_alone(self._workspace, user)]

    def _mentioning(self, name: str) -> Sequence[str]:
        return self._workspace.mentioning(name) if self._workspace.is_indexed else ()


def exported_names(file: ParsedFile, declaration: Node) -> list[str]:
    """The names under which other files can import a declaration."""
    names = [_exported_name(file, value)] if (value := getattr(declaration, "value", None)) else []
    if isinstance(declaration, Declare) and file.parent(declaration) is file.body.module:
        if declaration.exported_as is not None:
            names += [declaration.exported_as or each.name for each in declaration.bindings]
        names += [_exported_name(file, use) for each in declaration.bindings for use in file.uses(each)]
    return list(dict.fromkeys(filter(None, names)))


def _exported_name(file: ParsedFile, value: Node) -> str | None:
    """The name, if this expression is what an export statement or a CommonJS assignment hands out."""
    holder = next((outer for outer in file.ancestors(value) if value_of(outer) is not outer), None)
    if holder is None or (getattr(holder, "value", None) is not value and value_of(holder) is not value):
        return None
    if isinstance(holder, Declare):
        return holder.exported_as if holder.kind is DeclareKind.EXPORT else None
    if isinstance(holder, Property):
        return holder.name if _is_module_value(file, holder) else None
    words = dotted(holder.target).removeprefix("module.").split(".") if isinstance(holder, Assign) else []
    return (words[1:] or ["default"])[0] if words[:1] == ["exports"] else None


def _is_module_value(file: ParsedFile, entry: Property) -> bool:
    """It stands in `module.exports = { ... }`."""
    owner = file.parent(entry)
    assign = file.parent(owner) if isinstance(owner, Object) else None
    return isinstance(assign, Assign) and dotted(assign.target) == "module.exports"


def _imports_in(file: ParsedFile) -> list[Imported]:
    return [node for node in file.nodes if type(node) is Imported]
