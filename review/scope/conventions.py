"""What runs before a file because of where it lies: in Next.js, SvelteKit, Astro, Fastify and Medusa."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossguard.resolver.body import Array, Declare, Literal, Node, Object, bare
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.routes import paths_can_meet

_SUFFIXES = (".ts", ".js", ".tsx", ".jsx", ".mjs", ".mts")
_ROUTE_FILE = re.compile(
    r"(^|/)(app|api)/(.*/)?(route|page|layout)\.\w+$|(^|/)pages/api/|(^|/)app/routes/"
    r"|/\+(server|page\.server|layout\.server)\.\w+$"
)
_EXCEPTIONS = re.compile(r"/\(\(\?!([^()]*)\)\.\*\)")


@dataclass(frozen=True)
class Upstream:
    """A file that a framework would load, if it exists."""

    stem: str
    exports: tuple[str, ...]
    why: str
    url: str | None = None
    """The path of the request, if the file's own matcher has a say."""
    is_layout: bool = False

    @property
    def paths(self) -> list[str]:
        return [self.stem + suffix for suffix in _SUFFIXES]


def is_route_file(path: str) -> bool:
    return _ROUTE_FILE.search(path) is not None


def upstream_files(path: str) -> Iterator[Upstream]:
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0]
    for depth, folder in enumerate(folders):
        base, below = _joined(folders[:depth]), folders[depth + 1 :]
        if folder == "pages" or (folder == "app" and stem in ("route", "page", "layout", "actions")):
            url = _url(below if folder == "app" or stem == "index" else [*below, stem])
            for entry in ("middleware", "proxy"):
                exports = (entry, "default", "onRequest")
                yield Upstream(
                    base + entry, exports, "the framework runs it before each matching request", url
                )
        if folder == "routes" and stem.startswith("+"):
            yield Upstream(f"{base}hooks.server", ("handle",), "SvelteKit runs it before each request")
        here = _joined(folders[: depth + 1])
        if stem == "page" and "app" in folders[: depth + 1]:
            yield Upstream(f"{here}layout", ("default",), "a layout around the page", is_layout=True)
        if stem in ("+page", "+page.server"):
            yield Upstream(f"{here}+layout.server", ("load",), "a layout around the page", is_layout=True)
        if "routes" in folders[: depth + 1]:
            yield Upstream(f"{here}autohooks", (), "Fastify loads it before the routes of its folder")
        if stem == "route" and "api" in folders[max(depth - 2, 0) : depth + 1] and "app" not in folders:
            yield Upstream(f"{here}middlewares", (), "the middleware of the route's folder")


def matcher_skips(file: ParsedFile, url: str) -> bool:
    """True only if `config.matcher` is plain enough to tell, since a repository's patterns are never run."""
    config = matcher_config(file)
    options = bare(config.value) if config and config.value else None
    entries = options.properties if isinstance(options, Object) else []
    matcher = next((bare(each.value) for each in entries if each.name == "matcher" and each.value), None)
    patterns: list[Node | None] = [*matcher.items] if isinstance(matcher, Array) else [matcher]
    return all(isinstance(each, Literal) and _skips(each.text, url) for each in patterns)


def matcher_config(file: ParsedFile) -> Declare | None:
    declarations = (each for each in file.body.module.statements if isinstance(each, Declare))
    return next((each for each in declarations if [one.name for one in each.bindings] == ["config"]), None)


def _skips(pattern: str, url: str) -> bool:
    if exceptions := _EXCEPTIONS.fullmatch(pattern):
        return url.startswith(tuple(f"/{prefix}" for prefix in exceptions[1].split("|")))
    return "(" not in pattern and not paths_can_meet(pattern, url)


def _url(folders: list[str]) -> str:
    return "".join(f"/{folder}" for folder in folders if not folder.startswith(("(", "@"))) + "/"


def _joined(folders: list[str]) -> str:
    return "".join(f"{folder}/" for folder in folders)
