"""Tells a file that only draws from one that may decide something."""

from crossguard.resolver.body import (
    Block,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Literal,
    Markup,
    Name,
    Node,
    walk,
)
from crossguard.resolver.parsed import ParsedFile

_SERVER_MODULES = (
    *("node:", "server-only", "express", "fastify", "koa", "@koa/", "hono", "@hono/", "elysia", "h3"),
    *("next/server", "next/headers", "@trpc/server", "@orpc/server", "@nestjs/", "@remix-run/node"),
    *("@sveltejs/kit", "@tanstack/react-start"),
)
_SERVER_EXPORTS = frozenset(
    {
        *("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"),
        *("loader", "action", "actions", "load", "getServerSideProps", "middleware"),
    }
)
_RAW_HTML = frozenset(
    {"dangerouslySetInnerHTML", "innerHTML", "outerHTML", "insertAdjacentHTML", "srcDoc", "srcdoc"}
)


def is_pure_view(file: ParsedFile) -> bool:
    """It holds markup, and nothing that runs on a server, takes a request or writes raw HTML.

    Event handlers and hooks do not count against it: the server has to check whatever they send.
    """
    if file.body.hidden or not any(type(node) is Markup for node in file.nodes):
        return False
    return not any(_acts(file, node) for node in file.nodes)


def _acts(file: ParsedFile, node: Node) -> bool:
    if type(node) is Imported:
        return node.specifier.startswith(_SERVER_MODULES) or node.specifier.endswith(".server")
    if type(node) is Literal:
        return node.text == "use server" and isinstance(file.parent(node), Block)
    if type(node) is Declare and node.exported_as is not None:
        names = {node.exported_as, *(binding.name for binding in node.bindings)}
        return node.kind is not DeclareKind.TYPE and not names.isdisjoint(_SERVER_EXPORTS)
    if type(node) is Function:
        # Only a server component may be asynchronous, and only server code is so outside a component.
        is_outermost = node.is_async and file.enclosing(node, Function) is None
        return is_outermost and (_draws(node) or not _is_client(file))
    if type(node) is Name:
        return node.name == "eval"
    return getattr(node, "name", None) in _RAW_HTML


def _draws(function: Function) -> bool:
    return any(type(node) is Markup for node in walk(function))


def _is_client(file: ParsedFile) -> bool:
    first = file.body.module.statements[0]
    return isinstance(first, Literal) and first.text == "use client"
