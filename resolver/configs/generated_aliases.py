"""The aliases that a package gets from its framework or loader, and that no config of a fresh clone holds."""

import re

from crossguard.resolver.configs.documents import table_in, text_in
from crossguard.resolver.configs.manifest import Manifest
from crossguard.resolver.files import Files
from crossguard.resolver.paths import child, join
from crossguard.resolver.source import Source

_CONFIG_SUFFIXES = (".ts", ".js", ".mjs", ".mts")
_SOURCE_FOLDER = re.compile(r"""^[^/\n]*\bsrcDir\s*:\s*["'`]([^"'`\n]+)["'`]""", re.MULTILINE)


def generated_aliases(files: Files, manifest: Manifest) -> dict[str, list[str]]:
    """In the form of a tsconfig's `paths`, with targets that start at the workspace's root."""
    folders = _of_nuxt_or_nitro(files, manifest)
    for alias, target in table_in(manifest.content.get("_moduleAliases")).items():
        if (folder := text_in(target)) is not None:
            folders[alias] = [folder]
    return {
        alias + tail: [join(manifest.folder, folder + tail) for folder in targets]
        for alias, targets in folders.items()
        for tail in ("", "/*")
    }


def _of_nuxt_or_nitro(files: Files, manifest: Manifest) -> dict[str, list[str]]:
    # Without `srcDir`, Nuxt 4 keeps its source in `app`, and Nuxt 3 at the top.
    for name, packages, usual in (("nuxt", {"nuxt"}, "app"), ("nitro", {"nitro", "nitropack"}, "server")):
        config = files.find(child(manifest.folder, f"{name}.config"), _CONFIG_SUFFIXES)
        if config is None and packages.isdisjoint(manifest.dependencies):
            continue
        source = files.read(config) if config else None
        stated = _SOURCE_FOLDER.findall(source.text()) if isinstance(source, Source) else []
        sources = [*stated[:1], usual, "."]
        return {
            "~": sources,
            "@": sources,
            "~~": ["."],
            "@@": ["."],
            "#shared": ["shared"],
            "#server": ["server"],
        }
    return {}
