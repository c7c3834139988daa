"""From a path as an import spells it to the file that holds the code."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from crossguard.resolver.configs.manifest import Manifest
from crossguard.resolver.configs.packages import Packages
from crossguard.resolver.configs.tsconfigs import Tsconfigs
from crossguard.resolver.files import Files
from crossguard.resolver.paths import (
    DECLARATION_SUFFIXES,
    MODULE_SUFFIXES,
    below,
    child,
    folder_of,
    is_installed,
    is_outside,
    is_within,
    join,
)

_ANY = (".ts", ".tsx", ".js", ".jsx")
_ADDED = (*_ANY, ".mts", ".mjs", ".cts", ".cjs")
_REPLACEMENTS = {
    ".js": _ANY,
    ".jsx": (".tsx", ".ts", ".jsx", ".js"),
    ".mjs": (".mts", ".mjs"),
    ".cjs": (".cts", ".cjs"),
    ".ts": _ANY,
    ".tsx": (".tsx", ".ts", ".jsx", ".js"),
    ".mts": (".mts", ".mjs"),
    ".cts": (".cts", ".cjs"),
}
_OUTPUT_FOLDERS = frozenset({"dist", "build", "lib", "out", "output", "esm", "cjs", "es", "types", "umd"})
_BUILD_CONFIGS = ("tsconfig.build.json", "tsconfig.lib.json", "tsconfig.json")
_FORMAT_MARKS = (".esm", ".cjs", ".es", ".umd", ".min", ".module", ".modern")
_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")


class Probe:
    """One search, which keeps the places that it tried.

    A declaration file is held back as `declaration` while the search for an implementation goes on.
    """

    def __init__(
        self, files: Files, packages: Packages, tsconfigs: Tsconfigs, suffixes: Sequence[str]
    ) -> None:
        self.tried: list[str] = []
        self.declaration: str | None = None
        self._files = files
        self._packages = packages
        self._tsconfigs = tsconfigs
        self._suffixes = suffixes

    def module(self, path: str, is_folder: bool = False) -> str | None:
        """A file or a folder. For build output, the source that it is built from."""
        self.tried.append(path)
        if is_outside(path):
            return None
        found = (None if is_folder else self._file(path)) or self._folder(path)
        if found and (_is_authored(found) or "/dist/" not in f"/{found}"):
            return found
        return self._source_of(path) or found

    def entry(self, manifest: Manifest, targets: Iterable[str]) -> str | None:
        """The first of a package's entry points that leads to code."""
        built = None
        for target in targets:
            self.tried.append(path := join(manifest.folder, target))
            found = None if is_outside(path) else self._file(path) or self._index(path)
            if found and _is_authored(found):
                return built or found
            if source := self._built_from(manifest, path):
                return source
            if found and not _starts_with_output(below(found, manifest.folder)):
                return found
            built = built or found
        return built

    def package_start(self, manifest: Manifest) -> str | None:
        """Where a package starts when `exports` has no say."""
        entries = manifest.entries()
        redirected = manifest.redirected(entries[0] if entries else "index")
        return self.entry(manifest, [*redirected, *entries]) or self._index(manifest.folder)

    def usual_source(self, manifest: Manifest, subpath: str) -> str | None:
        """The last resort for an unbuilt package: the file of that name in `src`."""
        return self._first(join(manifest.folder, f"{folder}/{subpath}") for folder in ("src", "source"))

    def _folder(self, path: str) -> str | None:
        if (folder := self._files.real_folder(path)) is None:
            return None
        manifest = self._packages.manifest(folder)
        return self.package_start(manifest) if manifest else self._index(folder)

    def _index(self, folder: str) -> str | None:
        return self._file(child(folder, "index"))

    def _first(self, paths: Iterable[str]) -> str | None:
        found = (self._file(path) or self._index(path) for path in paths if not is_outside(path))
        return next(filter(None, found), None)

    def _file(self, path: str) -> str | None:
        stem, extension = _split_extension(path)
        found = self._find(stem, _REPLACEMENTS[extension]) if extension else None
        found = found or self._find(path, _ADDED)
        if found is None:
            self.declaration = self.declaration or self._find(stem, DECLARATION_SUFFIXES)
            found = None if extension else self._files.find(path)
        if found and found.endswith(DECLARATION_SUFFIXES):
            self.declaration = self.declaration or found
            return None
        return found

    def _find(self, stem: str, extensions: Sequence[str]) -> str | None:
        if self._suffixes != ("",):
            extensions = [suffix + extension for extension in extensions for suffix in self._suffixes]
        return self._files.find(stem, extensions)

    def _source_of(self, path: str) -> str | None:
        folder = folder_of(path)
        while (real := self._files.real_folder(folder)) is None:
            folder = folder_of(folder)
        manifest = next(iter(self._packages.around(real)), None)
        path = child(real, below(path, folder))
        return self._built_from(manifest or Manifest("", {}), path)

    def _built_from(self, manifest: Manifest, path: str) -> str | None:
        if is_installed(path) or is_outside(path) or not is_within(path, manifest.folder):
            return None
        stem = _split_extension(path)[0]
        stems = [stem, *(stem.removesuffix(mark) for mark in _FORMAT_MARKS if stem.endswith(mark))]
        sources = (chain(self._configured(manifest, one), _conventional(manifest, one)) for one in stems)
        return self._first(source for source in chain.from_iterable(sources) if source not in stems)

    def _configured(self, manifest: Manifest, stem: str) -> Iterator[str]:
        for name in _BUILD_CONFIGS:
            config = self._tsconfigs.load(self._files.find(child(manifest.folder, name)))
            for output in config.output_folders:
                if output != manifest.folder and is_within(stem, output):
                    usual = [child(manifest.folder, "src"), manifest.folder]
                    for root in usual if config.root_dir is None else [config.root_dir]:
                        yield join(root, below(stem, output))


def _conventional(manifest: Manifest, stem: str) -> Iterator[str]:
    """`dist/esm/a/b` comes from `src/esm/a/b`, else from `src/a/b`, else from the same without `src`."""
    rest, rests = below(stem, manifest.folder), []
    while _starts_with_output(rest):
        rests.append(rest := rest.partition("/")[2])
    for root in ("src", "source", ""):
        for rest in rests:
            yield join(manifest.folder, child(root, rest))


def _starts_with_output(path: str) -> bool:
    first = path.partition("/")[0]
    return first.lstrip(".") in _OUTPUT_FOLDERS or first.startswith(("dist-", "lib-", "build-"))


def _is_authored(path: str) -> bool:
    """No build writes TypeScript, and assets are not built from it."""
    return path.endswith(_TYPESCRIPT) or not path.endswith(MODULE_SUFFIXES)


def _split_extension(path: str) -> tuple[str, str]:
    """The extension of a source file, if any. That of a declaration is given as its implementation's."""
    if not path.endswith(MODULE_SUFFIXES):
        return path, ""
    stem, _, extension = path.rpartition(".")
    return stem.removesuffix(".d") if path.endswith(DECLARATION_SUFFIXES) else stem, "." + extension
