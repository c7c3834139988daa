"""The map for an agent: a page of routes, each in a few words."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Row
from crossguard.server.cli.routes import cells, summary

PAGE = 50


@dataclass(frozen=True)
class Route:
    route: str
    access: str
    guards: str
    data: str
    handler: str
    unseen: list[str]


@dataclass(frozen=True)
class Routes:
    summary: str
    routes: list[Route]
    next_offset: int | None


def routes_of(workspace: Workspace, rows: Sequence[Row], offset: int) -> Routes:
    end = offset + PAGE
    page = [Route(*cells(workspace, row), list(row.unseen)) for row in rows[offset:end]]
    return Routes(summary(rows), page, end if end < len(rows) else None)
