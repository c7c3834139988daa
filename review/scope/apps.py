"""Finds the app's own hooks for routes that no code is seen to mount, such as those loaded from a folder."""

from collections.abc import Iterator, Sequence
from functools import cache

from crossguard.resolver.body import Node
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import CALLED, Code, External
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.roles import is_left_alone
from crossguard.review.scope.frameworks import APP_FACTORIES, SHARED_PLUGIN_PACKAGE
from crossguard.review.scope.hooks import host_of, is_general_hook
from crossguard.review.scope.routes import calls_of

_MOST_FILES = 6
"""An app is set up near the root of its package, so the shallowest files are read."""


class Apps:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._workspace = linker.workspace
        self._hooks_in = cache(self._find_hooks)

    def is_app(self, file: ParsedFile, host: Node) -> bool:
        return any(
            isinstance(each, External) and each.path in _made_by(each.package)
            for each in self._linker.values(file, host)
        )

    def hooks_around(self, path: str) -> Sequence[Code]:
        """Those that apply to every route of an app in the same package."""
        if not self._workspace.is_indexed:
            return ()
        return [hook for hook in self._hooks_in(self._package_of(path)) if hook.file.path != path]

    def _find_hooks(self, package: str) -> list[Code]:
        return [
            Code(file, call)
            for file in self._setting_up(package)
            for call in (*calls_of(file, "use"), *calls_of(file, "addHook"))
            if is_general_hook(self._linker, file, call)
            and (self.is_app(file, host_of(call)) or self._is_shared_plugin(file.path))
        ]

    def _setting_up(self, package: str) -> Iterator[ParsedFile]:
        workspace = self._workspace
        paths = {
            path
            for framework in (*APP_FACTORIES, SHARED_PLUGIN_PACKAGE)
            for path in workspace.package_importers(framework)
            if path.startswith(package)
            and not is_left_alone(workspace, path)
            and self._package_of(path) == package
        }
        if paths:
            paths &= {*workspace.mentioning("use"), *workspace.mentioning("addHook")}
        for path in sorted(paths, key=lambda each: (each.count("/"), each))[:_MOST_FILES]:
            if isinstance(file := self._linker.file(path), ParsedFile):
                yield file

    def _is_shared_plugin(self, path: str) -> bool:
        return path in self._workspace.package_importers(SHARED_PLUGIN_PACKAGE)

    def _package_of(self, path: str) -> str:
        manifests = self._workspace.other_paths("package.json")
        folders = (manifest.removesuffix("package.json") for manifest in manifests)
        return max((folder for folder in folders if path.startswith(folder)), key=len, default="")


def _made_by(package: str) -> Sequence[tuple[str, ...]]:
    return [(*name, CALLED) for name in APP_FACTORIES.get(package, ())]
