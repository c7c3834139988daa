"""Which packages there are: those of the workspace, and those that come from a registry."""

from collections.abc import Iterator, Mapping, Sequence

from crossguard.resolver.configs.catalog import Catalog
from crossguard.resolver.configs.documents import texts_in
from crossguard.resolver.configs.lock_files import LOCK_FILES, locked_names
from crossguard.resolver.configs.manifest import Manifest
from crossguard.resolver.discovery import Discovery
from crossguard.resolver.files import Files
from crossguard.resolver.globs import compile_globs, expand_braces
from crossguard.resolver.limits import LOCK_FILE_BYTES
from crossguard.resolver.memo import remembered
from crossguard.resolver.paths import below, child, folder_of, is_installed, is_outside, join, upward
from crossguard.resolver.source import Source

WORKSPACE_FILES = ("pnpm-workspace.yaml", "lerna.json")
_PATH_PROTOCOLS = ("file:", "link:", "portal:", "workspace:.")
_EARLY_DEPTH = 3
"""How many folders deep `**` looks for packages before the index has listed every folder."""


def split_package(specifier: str) -> tuple[str, str]:
    """The package's name, and the subpath as `exports` spells it."""
    segments = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(segments[:length]), "/".join([".", *segments[length:]])


class Packages:
    def __init__(self, files: Files, discovery: Discovery, catalog: Catalog) -> None:
        self.memo = files.memo
        self._files = files
        self._discovery = discovery
        self._catalog = catalog

    @remembered
    def manifest(self, folder: str) -> Manifest | None:
        path = self._files.find(child(folder, "package.json"))
        return Manifest(folder, self._catalog.document(path).content) if path else None

    @remembered
    def around(self, folder: str) -> Sequence[Manifest]:
        """The manifests of a folder and of those above it, the nearest first."""
        outer = self.around(folder_of(folder)) if folder else ()
        manifest = self.manifest(folder)
        return (manifest, *outer) if manifest else outer

    @remembered
    def first_party(self, folder: str, name: str) -> str | None:
        """The folder of the workspace's own package that `name` means, to code in `folder`."""
        manifests = self.around(folder)
        asker = next((manifest for manifest in manifests if name in manifest.dependencies), None)
        version = asker.dependencies[name] if asker else ""
        if asker and version.startswith(_PATH_PROTOCOLS):
            linked = self._files.real_folder(join(asker.folder, version.partition(":")[2]))
            if linked is not None:
                return linked
        if version.startswith("npm:") and not f"{version}@".startswith(f"npm:{name}@"):
            return None
        if version.startswith("workspace:") and "@" in version[11:]:
            name = version[10:].rpartition("@")[0]
        installed = self.installed(folder, name)
        if installed is not None and not is_installed(installed) and not is_outside(installed):
            return installed
        for above in upward(folder):
            if (member := self.members(above).get(name)) is not None:
                return member
        return (
            self._named(name) if version.startswith("workspace:") or self._has_broken_list(folder) else None
        )

    def unlisted(self, folder: str, name: str) -> str | None:
        """A package of the repository that no workspace lists."""
        own = (manifest.folder for manifest in self.around(folder) if manifest.name == name)
        return self._named(name) if (found := next(own, None)) is None else found

    @remembered
    def is_third_party(self, folder: str, name: str) -> bool:
        """Whether a package is declared, installed or locked, itself or as its types."""
        names = (name, "@types/" + name.removeprefix("@").replace("/", "__"))
        for manifest in self.around(folder):
            for version in (manifest.dependencies[one] for one in names if one in manifest.dependencies):
                return not version.startswith(("workspace:", *_PATH_PROTOCOLS)) or version.endswith(".tgz")
        return any(self.installed(folder, one) is not None for one in names) or any(
            not self._available(above).isdisjoint(names) for above in upward(folder)
        )

    def installed(self, folder: str, name: str) -> str | None:
        """The real folder of a package under `node_modules`. It may lie outside the workspace."""
        for above in upward(folder):
            real, kind = self._files.locate(join(above, f"node_modules/{name}"))
            if kind is not None or is_outside(real):
                return real
        return None

    @remembered
    def members(self, folder: str) -> Mapping[str, str]:
        """If a folder is the root of a monorepo, the folders of its packages by name."""
        globs = [expanded for glob in self._workspace_globs(folder) for expanded in expand_braces(glob)]
        excluded = compile_globs(join("", glob[1:]) for glob in globs if glob.startswith("!"))
        members: dict[str, str] = {}
        for glob in globs:
            for member in self._matching(folder, glob) if not glob.startswith("!") else ():
                manifest = self.manifest(member)
                if manifest and manifest.name and not excluded.match(below(member, folder) + "/"):
                    members.setdefault(manifest.name, member)
        return members

    @remembered
    def _has_broken_list(self, folder: str) -> bool:
        """Whether a file that may list workspace packages is broken, so that one could pass for external."""
        paths = (self._files.find(child(folder, name)) for name in ("package.json", *WORKSPACE_FILES))
        is_broken = any(path and self._catalog.document(path).problem for path in paths)
        return is_broken or (bool(folder) and self._has_broken_list(folder_of(folder)))

    def _workspace_globs(self, folder: str) -> Iterator[str]:
        if manifest := self.manifest(folder):
            yield from manifest.workspace_globs
        for name in WORKSPACE_FILES:
            if path := self._files.find(child(folder, name)):
                yield from texts_in(self._catalog.document(path).content.get("packages"))

    def _matching(self, root: str, glob: str) -> Iterator[str]:
        segments = join("", glob).split("/")
        pending, seen = [(root, 0)], set()
        while pending:
            folder, done = state = pending.pop()
            if state in seen:
                continue
            seen.add(state)
            if done == len(segments):
                yield folder
            elif not any(wildcard in segments[done] for wildcard in "*?["):
                inner = self._files.real_folder(join(folder, segments[done]))
                pending += [(inner, done + 1)] if inner is not None else []
            elif segments[done] == "**":
                if below(folder, root).count("/") < _EARLY_DEPTH - 1 or self._discovery.is_walked:
                    pending += [(inner, done) for inner in reversed(self._discovery.folders_in(folder))]
                pending.append((folder, done + 1))
            else:
                pattern = compile_globs([segments[done]])
                inside = reversed(self._discovery.folders_in(folder))
                pending += [
                    (inner, done + 1) for inner in inside if pattern.match(below(inner, folder) + "/")
                ]

    def _named(self, name: str) -> str | None:
        return self._all_by_name().get(name) if self._discovery.is_walked else None

    @remembered
    def _all_by_name(self) -> Mapping[str | None, str]:
        manifests = filter(None, map(self.manifest, reversed(self._discovery.folders())))
        return {manifest.name: manifest.folder for manifest in manifests}

    @remembered
    def _available(self, folder: str) -> frozenset[str]:
        """What installing in a folder would put within reach of all the code below it."""
        names: set[str] = set()
        for member in self.members(folder).values():
            if manifest := self.manifest(member):
                declared = manifest.dependencies.items()
                names.update(name for name, version in declared if not version.startswith("workspace:"))
        for lock_file in LOCK_FILES:
            if isinstance(source := self._files.read(child(folder, lock_file), LOCK_FILE_BYTES), Source):
                names |= locked_names(lock_file, source.data)
        return frozenset(names)
