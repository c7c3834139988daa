"""One tsconfig or jsconfig, with everything that it extends folded in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from crossguard.resolver.configs.documents import table_in, text_in, texts_in
from crossguard.resolver.globs import compile_globs
from crossguard.resolver.paths import SCRIPT_SUFFIXES, folder_of, join

_CONFIG_FOLDER = "${configDir}"

Stated = Mapping[str, tuple[Any, str]]
"""Each option's value, with the folder of the file that states it."""


@dataclass(frozen=True, eq=False)
class Tsconfig:
    """Every path that it hands out is a workspace path. With no `path` it stands for the defaults."""

    path: str | None = None
    stated: Stated = field(default_factory=dict)
    references: tuple[str, ...] = ()
    chain: tuple[str, ...] = ()
    """The files that it was read from."""
    problems: tuple[str, ...] = ()
    root: str = ""

    @property
    def folder(self) -> str:
        return folder_of(self.path or "")

    @cached_property
    def base_url(self) -> str | None:
        return next(iter(self._locations("baseUrl")), None)

    @cached_property
    def paths(self) -> Mapping[str, Sequence[str]]:
        table, origin = self.stated.get("paths", (None, ""))
        start = origin if self.base_url is None else self.base_url
        return {
            key: [self._anchored(target, start) for target in texts_in(targets)]
            for key, targets in table_in(table).items()
        }

    @cached_property
    def root_dirs(self) -> Sequence[str]:
        return self._locations("rootDirs")

    @cached_property
    def root_dir(self) -> str | None:
        return next(iter(self._locations("rootDir")), None)

    @cached_property
    def output_folders(self) -> Sequence[str]:
        return [*self._locations("declarationDir"), *self._locations("outDir")]

    @cached_property
    def module_suffixes(self) -> tuple[str, ...]:
        return texts_in(self._value("moduleSuffixes")) or ("",)

    @cached_property
    def custom_conditions(self) -> tuple[str, ...]:
        return texts_in(self._value("customConditions"))

    @cached_property
    def resolution(self) -> str:
        """`moduleResolution`, or the empty string where its default differs between compilers."""
        stated, module = (
            (text_in(self._value(name)) or "").lower() for name in ("moduleResolution", "module")
        )
        if stated:
            return "node10" if stated in ("node", "classic") else stated
        return "nodenext" if module.startswith("node") else "bundler" if module == "preserve" else ""

    @cached_property
    def emits_commonjs(self) -> bool:
        return (text_in(self._value("module")) or "").lower() == "commonjs"

    def includes(self, path: str) -> bool:
        if path in self._files:
            return True
        if path.endswith(SCRIPT_SUFFIXES) and not self._allows_scripts:
            return False
        return bool(self._included.match(path + "/")) and not self._excluded.match(path + "/")

    @cached_property
    def _files(self) -> frozenset[str]:
        return frozenset(self._locations("files"))

    @cached_property
    def _allows_scripts(self) -> bool:
        is_jsconfig = (self.path or "").endswith("jsconfig.json")
        return self._value("allowJs") is True or self._value("checkJs") is True or is_jsconfig

    @cached_property
    def _included(self) -> re.Pattern[str]:
        is_limited = self._value("include") is not None or self._value("files") is not None
        locations = self._locations("include") if is_limited else [self.folder]
        return compile_globs(map(_as_glob, locations))

    @cached_property
    def _excluded(self) -> re.Pattern[str]:
        locations = self.output_folders if self._value("exclude") is None else self._locations("exclude")
        return compile_globs(map(_as_glob, locations))

    def _value(self, name: str) -> object:
        return self.stated.get(name, (None, ""))[0]

    def _locations(self, name: str) -> list[str]:
        value, origin = self.stated.get(name, (None, ""))
        return [self._anchored(text, origin) for text in texts_in(value)]

    def _anchored(self, text: str, origin: str) -> str:
        text = text.replace("\\", "/")
        if text.startswith(_CONFIG_FOLDER):
            return join(self.folder, "." + text.removeprefix(_CONFIG_FOLDER))
        if self.root and (text + "/").startswith(self.root + "/"):
            return join("", "." + text.removeprefix(self.root))
        return join(origin, text)


def options_in(content: Mapping[str, Any], folder: str) -> Stated:
    """The options that a config passes on to those that extend it."""
    listed = {name: content[name] for name in ("files", "include", "exclude") if name in content}
    return {
        name: (value, folder)
        for name, value in {**table_in(content.get("compilerOptions")), **listed}.items()
    }


def _as_glob(location: str) -> str:
    """A folder stands for all below it, and brackets are plain characters here."""
    return join(location.replace("[", "\\["), "**")
