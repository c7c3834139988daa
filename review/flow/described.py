"""The value that a row of the catalogue describes: a source, the identity or a constant."""

import re

from msgspec.structs import replace

from crossguard.resolver.body import Node
from crossguard.review.flow import safety
from crossguard.review.flow.context import Context
from crossguard.review.flow.facts import RESPONDED, Refused, passed
from crossguard.review.flow.labels import FLAT, OPEN_SESSION
from crossguard.review.libraries.rows import Row
from crossguard.review.routes.route import CONFIG
from crossguard.review.values.things import (
    SOME_TEXT,
    UNKNOWN,
    Value,
    boolean,
    one,
)

_FOLDER = re.compile(r"(?:^|/)routes(/.*)?/\+")
"""SvelteKit names a route by its folder, groups and brackets included."""


def described(context: Context, row: Row, name: str, node: Node) -> Value:
    """What a row says a member, or a call's result, is. Empty if it says nothing."""
    route = context.route if context.machine.is_serving else None
    if row.part:
        return context.part(row.part)
    if row.source:
        value, gained = context.source(row.source, node), safety.qualities(row.makes)
        if "flat" in row.makes:
            return context.relabelled(value, lambda x: replace(x, shape=x.shape or FLAT))
        return context.relabelled(value, lambda x: replace(x, safe=x.safe | gained)) if gained else value
    if row.identity and name == "session" and context.events.has_sessions:
        return context.identity(node, OPEN_SESSION)
    if row.identity:
        return context.identity(node, "the request's " + name if row.identity == "presumed" else "")
    if row.constant == "method":
        return (
            one(route.method)
            if route and route.method in ("GET", "POST", "PUT", "PATCH", "DELETE")
            else one(SOME_TEXT)
        )
    if row.constant == "operation":
        return one(route.method.lower() if route and route.kind == "procedure" else SOME_TEXT)
    if row.constant == "config":
        return route.metadata.get(CONFIG) or one(context.machine.new_object()) if route else UNKNOWN
    if row.constant == "folder":
        folder = _FOLDER.search(route.site.file.path) if route else None
        return one((folder[1] or "/") if folder else SOME_TEXT)
    if row.constant == "sent":
        return _is_sent(context)
    if row.constant == "route":
        return one(route.path or SOME_TEXT) if route else UNKNOWN
    return () if row.constant is None else one(name if row.constant == "name" else row.constant)


def _is_sent(context: Context) -> Value:
    """While nothing has been sent, each test holds that would have sent a refusal."""
    outlived = (test for test in passed(context.machine.state.facts) if type(test.despite) is Refused)
    return boolean(frozenset({RESPONDED}), frozenset(replace(test, despite=None) for test in outlived))
