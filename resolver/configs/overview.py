"""Which configs bear on some folders, and what is wrong with them."""

from collections.abc import Sequence

from crossguard.resolver.configs.catalog import Catalog
from crossguard.resolver.configs.packages import WORKSPACE_FILES, Packages
from crossguard.resolver.configs.tsconfigs import Tsconfigs
from crossguard.resolver.files import Files
from crossguard.resolver.paths import child


class Overview:
    def __init__(self, files: Files, catalog: Catalog, packages: Packages, tsconfigs: Tsconfigs) -> None:
        self._files = files
        self._catalog = catalog
        self._packages = packages
        self._tsconfigs = tsconfigs

    def paths(self, folders: Sequence[str]) -> list[str]:
        found = {
            path for folder in folders for one in self._tsconfigs.candidates(folder) for path in one.chain
        }
        for folder in folders:
            manifest = self._packages.manifest(folder)
            found.update([manifest.path] if manifest and manifest.workspace_globs else [])
            found.update(filter(None, (self._files.find(child(folder, name)) for name in WORKSPACE_FILES)))
        return sorted(found)

    def problems(self, folders: Sequence[str], path: str | None) -> list[str]:
        """With a `path`, only the tsconfig that governs it counts."""
        if path is None:
            configs = [config for folder in folders for config in self._tsconfigs.candidates(folder)]
        else:
            configs = [self._tsconfigs.load(self._tsconfigs.governing(path))]
        found = [problem for config in dict.fromkeys(configs) for problem in config.problems]
        for folder in folders:
            for name in ("package.json", *WORKSPACE_FILES):
                file = self._files.find(child(folder, name))
                found += filter(None, [file and self._catalog.document(file).problem])
        return sorted(set(found))
