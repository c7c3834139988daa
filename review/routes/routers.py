"""The routing tree that start-up code builds, and the routes that it comes to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from crossguard.review.libraries.rows import Handlers
from crossguard.review.routes.paths import constraints, covers, joined
from crossguard.review.routes.route import ANY, CONFIG, Role, Route, Step, has_code
from crossguard.review.values import bounds
from crossguard.review.values.reads import Read
from crossguard.review.values.things import HOLE, Regex, Site, Value


@dataclass(eq=False)
class Layer:
    """One registration: a route if it has a `method`, a mount if it has a `router`, else middleware."""

    path: str | Regex
    site: Site
    read: Read
    steps: tuple[Step, ...] = ()
    method: str = ""
    router: Router | None = None
    kind: str = "http"
    is_public: bool = False
    """It opts out of the framework's own authentication."""
    config: Value = ()


@dataclass(eq=False)
class Router:
    handlers: str
    site: Site
    is_app: bool = False
    prefix: str = ""
    layers: list[Layer] = field(default_factory=list)
    is_mounted: bool = False
    decorations: dict[object, Value] = field(default_factory=dict)
    reads: set[Read] = field(default_factory=set)
    """The work that has decorated it."""


_Mount = tuple[Router, Site]
"""A router, and where the next one is mounted on it."""


@dataclass(frozen=True)
class _Earlier:
    path: str | Regex
    steps: tuple[Step, ...]
    read: Read
    is_whole: bool


class _Walk:
    def __init__(self, styles: Mapping[str, Handlers], root: Router, groups: Mapping[Site, str]) -> None:
        self._groups = groups
        self._styles = styles
        self._unseen = () if root.is_app else ("where its router is mounted",)
        self._by_path: dict[str, list[tuple[str, Layer]]] = {}
        self._wildcards: list[tuple[str, Layer]] = []

    def routes(
        self, router: Router, prefix: str, earlier: list[_Earlier], way: tuple[_Mount, ...]
    ) -> Iterator[Route]:
        style, prefix = self._styles[router.handlers], joined(prefix, router.prefix)
        own = earlier if style.leaks else list(earlier)
        is_middleware = lambda layer: not (layer.method or layer.router)  # noqa: E731
        for layer in (
            router.layers if style.is_ordered else sorted(router.layers, key=is_middleware, reverse=True)
        ):
            path = layer.path if isinstance(layer.path, Regex) else joined(prefix, layer.path)
            spelled = path if isinstance(path, str) else joined(prefix, HOLE)
            if layer.router is not None:
                if all(layer.router is not outer for outer, _ in way) and len(way) < bounds.MOUNT_DEPTH:
                    yield from self.routes(layer.router, spelled, own, (*way, (router, layer.site)))
            elif layer.method:
                yield self._route(router, layer, spelled, own, way)
            else:
                steps = tuple(replace(step, mount=spelled) for step in layer.steps)
                if router.handlers != "express":
                    steps = layer.steps
                is_whole = style.is_exact and bool(layer.path)
                if any(has_code(step.value) and step.role is Role.MIDDLEWARE for step in steps):
                    covered = spelled if is_whole else joined(spelled, "*")
                    yield self._route(router, replace(layer, steps=steps), covered, own, way)
                own.append(
                    _Earlier(
                        prefix if _is_bare_star(layer) else path,
                        steps,
                        layer.read,
                        is_whole and not _is_bare_star(layer),
                    )
                )

    def _route(
        self, router: Router, layer: Layer, path: str, earlier: list[_Earlier], way: tuple[_Mount, ...]
    ) -> Route:
        read = Read()
        read.shared.add(layer.read)
        steps: list[Step] = []
        # Only where paths are exact does `/a/*` stand for `/a` too.
        below = None if self._styles[router.handlers].is_exact or path == "/" else joined(path, "*")
        for before in earlier:
            if before.path != below and covers(before.path, path, is_whole=before.is_whole):
                read.shared.add(before.read)
                steps += [s for s in before.steps if not (layer.is_public and not has_code(s.value))]
        steps = [step for step in steps if step.role is not Role.PARAMETER or f":{step.name}" in path]
        # `app.post("/x", guard)` before `app.post("/x", handler)` guards it.
        for pattern, other in (*self._wildcards, *self._by_path.get(path, [])[-bounds.UNROLLED_IN_ROUTE :]):
            if (
                other.method in (ANY, layer.method)
                and (pattern != below or _is_bare_star(other))
                and covers(pattern, path, is_whole=True)
            ):
                read.shared.add(other.read)
                steps += [replace(s, role=Role.MIDDLEWARE) for s in other.steps if s.role is not Role.SCHEMA]
        if layer.method and self._styles[router.handlers].leaks and HOLE not in path.lstrip(HOLE):
            (self._wildcards if "*" in path else self._by_path.setdefault(path, [])).append((path, layer))
        kind = layer.kind if layer.method else "middleware"
        group = self._groups.get(router.site, router.site.file.path)
        routers = [*(outer for outer, _ in way), router]
        read.shared.update(work for one in routers for work in one.reads)
        return Route(
            kind,
            layer.method or ANY,
            path,
            layer.site,
            (*steps, *layer.steps),
            read,
            self._unseen,
            group,
            {name: value for one in routers for name, value in one.decorations.items()}
            | (constraints(layer.path) if isinstance(layer.path, str) else {})
            | ({CONFIG: layer.config} if layer.config else {}),
            mounts=tuple(site for _, site in way),
        )


def _is_bare_star(layer: Layer) -> bool:
    """A router is given the path without its prefix, so this matches the prefix itself too."""
    return layer.path in ("*", "/*")


def routes_of(routers: list[Router], styles: Mapping[str, Handlers]) -> Iterator[Route]:
    groups: dict[Site, str] = {}
    counts: Counter[str] = Counter()
    for site in dict.fromkeys(router.site for router in routers):
        # A number, unlike an offset, survives moved lines.
        counts[site.file.path] += 1
        groups[site] = f"{site.file.path}:{counts[site.file.path]}"
    for router in routers:
        if not router.is_mounted:
            yield from _Walk(styles, router, groups).routes(router, "" if router.is_app else HOLE, [], ())
