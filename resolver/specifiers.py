"""Specifiers to files, as the compiler finds them, and where it gives up on an unbuilt clone, further."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crossguard.resolver.builtins import asks_for_asset, is_asset_name, is_built_in, is_virtual
from crossguard.resolver.configs.generated_aliases import generated_aliases
from crossguard.resolver.configs.manifest import Manifest, best_match
from crossguard.resolver.configs.packages import Packages, split_package
from crossguard.resolver.configs.tsconfig import Tsconfig
from crossguard.resolver.configs.tsconfigs import Tsconfigs
from crossguard.resolver.files import Files
from crossguard.resolver.imports import ImportStatus, Resolution
from crossguard.resolver.memo import remembered
from crossguard.resolver.paths import (
    SOURCE_SUFFIXES,
    below,
    child,
    folder_of,
    is_installed,
    is_outside,
    is_within,
    join,
)
from crossguard.resolver.probing import Probe

_EXTERNAL = Resolution(ImportStatus.EXTERNAL)
_LONGEST_SPECIFIER = 1_000
_GENERATE = "Correct the path, or run the step that generates the file."


@dataclass(slots=True)
class _Search:
    folder: str
    """That of the importer, or for a bare specifier that of its package."""
    config: Tsconfig
    specifier: str
    is_require: bool
    probe: Probe

    @property
    def conditions(self) -> tuple[str, ...]:
        platform = () if self.config.resolution == "bundler" else ("node",)
        kind = "require" if self.is_require else "import"
        return (kind, "types", "default", *platform, *self.config.custom_conditions)


class Specifiers:
    def __init__(
        self, files: Files, packages: Packages, tsconfigs: Tsconfigs, aliases: Mapping[str, Sequence[str]]
    ) -> None:
        self.memo = files.memo
        self._files = files
        self._packages = packages
        self._tsconfigs = tsconfigs
        self._aliases = {key: [join("", target) for target in targets] for key, targets in aliases.items()}

    def resolve_all(self, importer: str, imports: Sequence[tuple[str, bool]]) -> tuple[Resolution, ...]:
        """Each import is a specifier, and whether it is loaded with `require`."""
        folder, config = folder_of(importer), self._tsconfigs.governing(importer)
        manifest = next(iter(self._packages.around(folder)), None)
        home = manifest.folder if manifest else ""
        is_commonjs = _compiles_to_require(importer, self._tsconfigs.load(config), manifest)
        # The files of a package share the answers for bare specifiers.
        return tuple(
            self._resolve(
                folder if _is_path(specifier) else home, config, specifier, is_require or is_commonjs
            )
            for specifier, is_require in imports
        )

    @remembered
    def _resolve(self, folder: str, config_path: str | None, specifier: str, is_require: bool) -> Resolution:
        if not specifier or len(specifier) > _LONGEST_SPECIFIER:
            return Resolution(
                ImportStatus.UNRESOLVED, reason="it is not a path", remedy="Correct the import."
            )
        config = self._tsconfigs.load(config_path)
        probe = Probe(self._files, self._packages, self._tsconfigs, config.module_suffixes)
        plain = specifier.replace("\\", "/").partition("?")[0]
        search = _Search(folder, config, plain, is_require, probe)
        found = self._by_path(search) if _is_path(plain) else self._by_name(search)
        if asks_for_asset(specifier) or (found.status is ImportStatus.UNRESOLVED and is_asset_name(plain)):
            return Resolution(ImportStatus.ASSET, found.path, config=found.config)
        return found

    def _by_path(self, search: _Search) -> Resolution:
        specifier, probe, roots = search.specifier, search.probe, search.config.root_dirs
        path = join(search.folder, specifier)
        if path.startswith(self._files.root + "/"):
            path = below(path, self._files.root)
        is_folder = specifier.rpartition("/")[2] in ("", ".", "..")
        if found := probe.module(path, is_folder):
            return _found(found)
        own = max((root for root in roots if is_within(path, root)), key=len, default=None)
        for root in roots if own is not None else ():
            if root != own and (found := probe.module(join(root, below(path, own or "")), is_folder)):
                return _found(found, search.config.path)
        if is_installed(path) or "/$types" in specifier or "/+types/" in specifier:
            return _EXTERNAL
        return self._by_alias(search) or self._give_up(search, "no file is there", _GENERATE)

    def _by_name(self, search: _Search) -> Resolution:
        specifier, packages = search.specifier, self._packages
        if found := self._by_alias(search) or self._by_private_name(search):
            return found
        if is_built_in(specifier):
            return _EXTERNAL
        name, subpath = split_package(specifier)
        own = next(iter(packages.around(search.folder)), None)
        if own and own.name == name and own.has_exports:
            return self._in_package(search, own.folder, subpath)
        if (home := packages.first_party(search.folder, name)) is not None:
            return self._in_package(search, home, subpath)
        if search.probe.declaration is None:
            if is_virtual(specifier) or packages.is_third_party(search.folder, name):
                return _EXTERNAL
            if (home := packages.unlisted(search.folder, name)) is not None:
                return self._in_package(search, home, subpath)
        return self._explain_name(search, name)

    def _by_alias(self, search: _Search) -> Resolution | None:
        specifier, config, probe = search.specifier, search.config, search.probe
        if specifier.startswith("."):
            return None
        is_folder = specifier.endswith("/")
        generated = self._generated(search.folder), child(search.folder, "package.json")
        for table, origin in ((config.paths, config.path), (self._aliases, ".crossguard.toml"), generated):
            if match := best_match(table, specifier):
                for target in table[match[0]]:
                    if found := probe.module(join("", target.replace("*", match[1], 1)), is_folder):
                        return _found(found, origin)
                continue
            base = config.base_url if table is config.paths else None
            if base is not None and (found := probe.module(join(base, specifier), is_folder)):
                return _found(found, origin)
        if specifier.partition("/")[0] == "$lib":
            found = probe.module(join(search.folder, "src/" + specifier[1:]))
            return _found(found) if found else None
        return None

    @remembered
    def _generated(self, folder: str) -> Mapping[str, Sequence[str]]:
        manifest = next(iter(self._packages.around(folder)), None)
        return generated_aliases(self._files, manifest) if manifest else {}

    def _by_private_name(self, search: _Search) -> Resolution | None:
        """`#name`, from the `imports` of the importer's package."""
        manifest = next(iter(self._packages.around(search.folder)), None)
        if manifest is None or not search.specifier.startswith("#"):
            return None
        for conditions in (search.conditions, None):
            for target in manifest.imported(search.specifier, conditions):
                if not target.startswith((".", "#", "/")):
                    inner = _Search(search.folder, Tsconfig(), target, search.is_require, search.probe)
                    return self._by_name(inner)
                if found := search.probe.entry(manifest, [target]):
                    return _found(found, manifest.path)
        return None

    def _in_package(self, search: _Search, home: str, subpath: str) -> Resolution:
        manifest, probe = self._packages.manifest(home) or Manifest(home, {}), search.probe
        mode = search.config.resolution
        found = _by_layout(probe, manifest, subpath) if mode == "node10" or not manifest.has_exports else None
        if found is None and manifest.has_exports:
            # Another condition's target is the same code in another format, and may be the only one mapped.
            chosen, others = manifest.exported(subpath, search.conditions), manifest.exported(subpath, None)
            found = probe.entry(manifest, chosen) or probe.entry(manifest, others)
            if not others and mode not in ("", "node10"):
                reason = f'the "exports" of {manifest.path} do not offer "{subpath}"'
                remedy = 'Import a subpath that is listed there, or add this one to "exports".'
                return Resolution(ImportStatus.UNRESOLVED, None, reason, remedy, (), manifest.path)
            if found is None and (others or not mode):
                found = _by_layout(probe, manifest, subpath)
        if found := found or probe.usual_source(manifest, subpath):
            return _found(found, manifest.path)
        reason = f"the package in {home or 'the root folder'} has no source file for it"
        remedy = "Build that package, or name its source under [aliases] in .crossguard.toml."
        return self._give_up(search, reason, remedy, manifest.path)

    def _explain_name(self, search: _Search, name: str) -> Resolution:
        config = search.config
        if match := best_match(config.paths, search.specifier):
            if match[0] != "*":
                return self._give_up(search, f'"{match[0]}" in {config.path} leads to no file', _GENERATE)
        elif match := best_match(self._aliases, search.specifier):
            return self._give_up(search, f'"{match[0]}" in .crossguard.toml leads to no file', _GENERATE)
        elif match := best_match(self._generated(search.folder), search.specifier):
            return self._give_up(search, f'the alias "{match[0]}" leads to no file', _GENERATE)
        reason = f'"{name}" is no alias, and no package that is declared, locked or installed'
        if config.problems:
            return self._give_up(search, reason, f"{config.problems[0]} Mend that first.")
        remedy = "Declare the package in package.json, or add the alias under [aliases] in .crossguard.toml."
        return self._give_up(search, reason, remedy)

    def _give_up(self, search: _Search, reason: str, remedy: str, config: str | None = None) -> Resolution:
        probe, config = search.probe, config or search.config.path
        if probe.declaration:
            return _found(probe.declaration, config)
        tried = tuple(dict.fromkeys(probe.tried))
        if data := next(filter(None, (self._files.find(path, (".json", ".node")) for path in tried)), None):
            return _found(data, config)
        if tried and (obstacle := self._obstacle(tried[0])):
            reason, remedy = obstacle
        return Resolution(ImportStatus.UNRESOLVED, None, reason, remedy, tried, config)

    def _obstacle(self, path: str) -> tuple[str, str] | None:
        """Something at the path that is there but may not be read."""
        for spelling in (path, path + ".ts", path + ".js"):
            if is_outside(self._files.locate(spelling)[0]):
                return "it leads outside the workspace", "Open a folder that holds both ends of this import."
            if fault := self._files.fault_at(spelling):
                return (
                    f"{spelling} cannot be read: {fault}",
                    "Make what it leads to a regular, readable file.",
                )
        return None


def _by_layout(probe: Probe, manifest: Manifest, subpath: str) -> str | None:
    if subpath == ".":
        return probe.package_start(manifest)
    return probe.entry(manifest, manifest.redirected(subpath)) or probe.module(join(manifest.folder, subpath))


def _found(path: str, config: str | None = None) -> Resolution:
    if is_installed(path):
        return _EXTERNAL
    status = ImportStatus.SOURCE if path.endswith(SOURCE_SUFFIXES) else ImportStatus.ASSET
    return Resolution(status, path, config=config)


def _is_path(specifier: str) -> bool:
    return specifier.startswith(("./", "../", "/", ".\\", "..\\")) or specifier in (".", "..")


def _compiles_to_require(importer: str, config: Tsconfig, manifest: Manifest | None) -> bool:
    if importer.endswith((".mts", ".mjs", ".cts", ".cjs")):
        return importer[-3] == "c"
    if config.resolution in ("node16", "nodenext"):
        return not (manifest and manifest.is_module)
    return config.emits_commonjs
