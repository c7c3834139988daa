"""The paths of routes: one spelling for all frameworks, and which prefix covers which path."""

import re

from crossguard.review.routes.route import Constraint
from crossguard.review.values.builtins import matches
from crossguard.review.values.things import HOLE, UNKNOWN, Regex, Text, Value, flattened, one

_BRACED = re.compile(r"\{(\w+)[?*]?\}")
_CONSTRAINT = re.compile(r"(:\w+)(\{[^/]*\}|\([^/]*\))")
_BRACKETED = re.compile(r"\[+(\.\.\.)?(\w+)(=\w+)?\]+")
SAMPLE = "7"
"""Stands for a parameter when middleware tests the path."""


def paths_in(value: Value) -> list[str | Regex]:
    """Constants are preferred: `process.env.BASE || "/api"` is `/api` unless it is deployed otherwise."""
    found: list[str | Regex] = []
    for part in flattened([value]):
        things = [atom.thing for atom in part]
        known = [thing for thing in things if type(thing) is str or type(thing) is Regex]
        found += known or [thing.shape for thing in things if type(thing) is Text][:1]
    return found


def joined(*parts: str) -> str:
    path = _BRACED.sub(r":\1", _CONSTRAINT.sub(r"\1", "/".join(parts)))
    segments = "/".join(segment for segment in path.split("/") if segment)
    return segments if segments.startswith(HOLE) else "/" + segments


def constraints(path: str) -> dict[object, Value]:
    r"""Of `:id(\d+)` and `:id{\d+}`. The matcher of SvelteKit's `[id=number]` is not read."""
    found: dict[object, Value] = {Constraint(own[2]): UNKNOWN for own in _BRACKETED.finditer(path) if own[3]}
    for name, pattern in _CONSTRAINT.findall(path):
        found[Constraint(name[1:])] = one(Regex(f"^(?:{pattern[1:-1].strip('^$')})$", ""))
    return found


def from_file(path: str, *, is_flat: bool) -> str:
    """`(shop)/orders/[id]/index` and `_shop.orders.$id` are both `/orders/:id`."""
    segments = []
    for segment in re.split(r"[/.](?![^\[]*\])" if is_flat else "/", path):
        if is_flat:
            is_hidden = segment.startswith("_")
            segment = re.sub(r"[\[\]()]|[+_]$", "", segment)
            segment = "*" if segment == "$" else segment.replace("$", ":")
        else:
            is_hidden = segment.startswith(("(", "@"))
            segment = _BRACKETED.sub(lambda name: f":{name[2]}{'*' if name[1] else ''}", segment)
        if not is_hidden:
            segments.append(segment)
    return joined(*segments).removesuffix("/index") or "/"


def sample(path: str) -> str | None:
    """A path that a request to the route may have. None if it may have any."""
    if HOLE in path or "*" in path or not path.startswith("/"):
        return None
    return re.sub(r":\w+\??", SAMPLE, path)


def ends_in_parameter(path: str) -> bool:
    return path.rpartition("/")[2].startswith(":")


def covers(prefix: str | Regex, path: str, *, is_whole: bool = False) -> bool:
    """Whether every request to `path` starts with `prefix`, or with `is_whole` is it."""
    if isinstance(prefix, Regex):
        return bool(matches(prefix, sample(path) or path))
    wanted, given = prefix.strip("/").split("/"), path.strip("/").split("/")
    for position, segment in enumerate(wanted if wanted != [""] else []):
        if "*" in segment:
            stem = segment.partition("*")[0].strip("(.{")
            return not stem or stem.startswith(":") or "/".join(given[position:]).startswith(stem)
        if position >= len(given) or not (segment == given[position] or segment.startswith(":")):
            return False
    return not is_whole or len(wanted) == len(given)


def matcher_covers(matcher: str, path: str) -> bool:
    """For Next.js, whose matchers mix parameters and regular expressions."""
    source = re.sub(r"/:\w+\*", "(?:/.*)?", matcher)
    source = re.sub(r"(?<!\?):\w+\+", ".+", source)
    source = re.sub(r"(?<!\?):\w+(?=\()", "", source)
    source = re.sub(r"(?<!\?):\w+", "[^/]+", source)
    return matches(Regex(f"^{source}/?$", ""), sample(path.replace("*", "")) or path) is not False
