"""Finds the tsconfig that governs a file, and follows `extends` and `references`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from crossguard.resolver.configs.catalog import Catalog
from crossguard.resolver.configs.documents import table_in, text_in, texts_in
from crossguard.resolver.configs.packages import Packages, split_package
from crossguard.resolver.configs.tsconfig import Stated, Tsconfig, options_in
from crossguard.resolver.files import Files
from crossguard.resolver.limits import CONFIG_DEPTH
from crossguard.resolver.memo import remembered
from crossguard.resolver.paths import child, folder_of, is_outside, join

_CONDITIONS = ("types", "require", "node", "default")


@dataclass
class _Reading:
    """The state of following one config's `extends`."""

    done: dict[str, Stated] = field(default_factory=dict)
    under_way: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Tsconfigs:
    def __init__(self, files: Files, catalog: Catalog, packages: Packages) -> None:
        self.memo = files.memo
        self._files = files
        self._catalog = catalog
        self._packages = packages

    def governing(self, path: str) -> str | None:
        """The nearest config that includes a file, itself or through references; else the nearest."""
        candidates = self.candidates(folder_of(path))
        if len(candidates) > 1:
            for candidate in candidates:
                if candidate.includes(path):
                    return candidate.path
        return candidates[0].path if candidates else None

    @remembered
    def candidates(self, folder: str) -> Sequence[Tsconfig]:
        outer = self.candidates(folder_of(folder)) if folder else ()
        find = self._files.find
        path = find(child(folder, "tsconfig.json")) or find(child(folder, "jsconfig.json"))
        if path is None:
            return outer
        found, level = {path: self.load(path)}, [path]
        for _ in range(CONFIG_DEPTH):
            level = [inner for one in level for inner in found[one].references if inner not in found]
            level = list(dict.fromkeys(level))
            found.update((inner, self.load(inner)) for inner in level)
        return (*found.values(), *(config for config in outer if config.path not in found))

    @remembered
    def load(self, path: str | None) -> Tsconfig:
        if path is None:
            return Tsconfig()
        reading = _Reading()
        stated = self._fold(path, reading)
        listed = self._catalog.document(path).content.get("references")
        references = (self._referenced(folder_of(path), entry) for entry in _items(listed))
        chain, problems = tuple(reading.done), tuple(dict.fromkeys(reading.problems))
        return Tsconfig(path, stated, tuple(filter(None, references)), chain, problems, self._files.root)

    def _fold(self, path: str, reading: _Reading) -> Stated:
        if path in reading.done:
            return reading.done[path]
        document = self._catalog.document(path)
        reading.problems += [document.problem] if document.problem else []
        reading.under_way.append(path)
        stated: dict[str, tuple[Any, str]] = {}
        for name in texts_in(document.content.get("extends")):
            base = self._extended(folder_of(path), name.replace("\\", "/"))
            if base is None:
                reading.problems += self._missing_base(path, name)
            elif base in reading.under_way or len(reading.under_way) >= CONFIG_DEPTH:
                reading.problems.append(
                    f'{path} extends "{name}", which leads round in a circle or too deep.'
                )
            else:
                stated.update(self._fold(base, reading))
        reading.under_way.pop()
        reading.done[path] = {**stated, **options_in(document.content, folder_of(path))}
        return reading.done[path]

    def _extended(self, folder: str, name: str) -> str | None:
        if name.startswith((".", "/")):
            return self._config_at(join(folder, name))
        package, subpath = split_package(name)
        home = self._packages.first_party(folder, package)
        if home is None and (home := self._packages.installed(folder, package)) is None:
            if self._packages.is_third_party(folder, package):
                return None
            home = self._packages.unlisted(folder, package)
        if home is None or is_outside(home):
            return None
        manifest = self._packages.manifest(home)
        targets = manifest.exported(subpath, _CONDITIONS) if manifest else []
        targets += texts_in(manifest.content.get("tsconfig")) if manifest and subpath == "." else ()
        found = (self._config_at(join(home, target)) for target in [*targets, subpath])
        return next((path for path in found if path and path.endswith((".json", ".jsonc"))), None)

    def _config_at(self, path: str) -> str | None:
        return self._files.find(path, ("", ".json")) or self._files.find(child(path, "tsconfig.json"))

    def _referenced(self, folder: str, entry: object) -> str | None:
        target = text_in(table_in(entry).get("path"))
        return None if target is None else self._config_at(join(folder, target.replace("\\", "/")))

    def _missing_base(self, path: str, name: str) -> list[str]:
        """A base from a registry, or one that a framework generates, is absent from every fresh clone."""
        folder = folder_of(path)
        if name.startswith((".", "/")):
            target = self._files.locate(join(folder, name))[0]
            if is_outside(target):
                return [f'{path} extends "{name}", which lies outside the workspace and is not read.']
            is_expected = any(part in ("node_modules", ".svelte-kit", ".nuxt") for part in target.split("/"))
        else:
            package = split_package(name)[0]
            is_own = self._packages.first_party(folder, package) is not None
            is_expected = not is_own and self._packages.is_third_party(folder, package)
        return [] if is_expected else [f'{path} extends "{name}", which was not found.']


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []
