"""What a file's path says about its role."""

import re

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|__fixtures__|fixtures?|mocks|e2e|cypress|playwright|[\w-]+-tests)/"
    r"|(^|/)(testing|test-?(utils|helpers))/"
    r"|[.-](test|spec|e2e|e2e-spec|servertest|stories|bench|test-?utils|mock)\.[cm]?[jt]sx?$"
)
_TOOLING = re.compile(
    r"(^|/)(scripts?|migrations?|seeds?|generated|__generated__|vendor|\.[^/]+)/"
    r"|\.(gen|generated|min|d)\.[cm]?[jt]sx?$"
)
_ROUTE_FOLDER = re.compile(r"(^|/)(app|pages|routes|api)/.*")


def is_test(path: str) -> bool:
    return _TEST.search(_without_url_segments(path)) is not None


def is_auxiliary(path: str) -> bool:
    """Tests, fixtures, scripts and generated code: nothing that serves a request."""
    return is_test(path) or _TOOLING.search(_without_url_segments(path)) is not None


def _without_url_segments(path: str) -> str:
    """In `app/api/scripts/route.ts` the folders spell a URL, and say nothing of the file's role."""
    folder, _, name = path.rpartition("/")
    is_route = name.startswith(("route.", "page.", "+server.", "+page.")) or "pages/api/" in path
    return f"{_ROUTE_FOLDER.sub('', folder + '/')}/{name}" if is_route and "__" not in folder else path
