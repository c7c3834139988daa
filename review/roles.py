"""Which files are no part of the application. A path only suggests it: the imports decide."""

import re

from crossguard.resolver.workspace import Workspace

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|__fixtures__|fixtures?|mocks|e2e|cypress|playwright|[\w-]+-tests)/"
    r"|(^|/)(testing|test-?(utils|helpers))/"
    r"|[.-](test|spec|e2e|e2e-spec|servertest|stories|bench|test-?utils|mock)\.[cm]?[jt]sx?$"
)
_TOOLING = re.compile(
    r"(^|/)(scripts?|migrations?|seeds?|generated|__generated__|vendor|\.[^/]+)/"
    r"|\.(gen|generated|min|d)\.[cm]?[jt]sx?$"
)
_TOOL_CONFIG = re.compile(r"\.(config|setup)\.[cm]?[jt]s$")
_ROUTE_FOLDER = re.compile(r"(^|/)(app|pages|routes|api)/.*")
_ROUTED_BY_PATH = re.compile(r"(^|/)(pages/api|server/api|server/routes|app/routes)/")


def is_test(path: str) -> bool:
    """By its path alone."""
    return _TEST.search(_without_url_segments(path)) is not None


def is_auxiliary(path: str) -> bool:
    """By its path alone: tests, fixtures, scripts and generated code."""
    return is_test(path) or _TOOLING.search(_without_url_segments(path)) is not None


def is_left_alone(workspace: Workspace, path: str) -> bool:
    """Whether it is auxiliary, and the application does not load it at any remove."""
    if not is_auxiliary(path):
        return False
    pending, seen = [path], {path}
    while pending:
        if workspace.is_started(current := pending.pop()):
            return False
        importers = set(workspace.importers(current)) - seen
        # `vitest.config.ts` loads the tests' set-up, and is no application.
        if any(not is_auxiliary(importer) and not _TOOL_CONFIG.search(importer) for importer in importers):
            return False
        seen |= importers
        pending += importers
    return True


def is_unloaded_test(workspace: Workspace, path: str) -> bool:
    return is_test(path) and is_left_alone(workspace, path)


def _without_url_segments(path: str) -> str:
    """In `app/api/scripts/route.ts` and `pages/api/load-test.ts` the words spell a URL, and tell no role."""
    folder, _, name = path.rpartition("/")
    is_route = name.startswith(("route.", "page.", "+server.", "+page.")) or _ROUTED_BY_PATH.search(path)
    if not is_route or "__" in folder:
        return path
    stem, dot, suffixes = name.partition(".")
    return f"{_ROUTE_FOLDER.sub('', folder + '/')}/{stem.replace('-', '')}{dot}{suffixes}"
