"""How each framework hands a request to its handlers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from crossguard.review.checks.catalogue.lookup import GLOBAL, Table
from crossguard.review.checks.catalogue.sinks import EXPRESS_SINKS, RESPONSE_SINKS, Sink
from crossguard.review.checks.marks import HARMLESS, Marks, Trait


@dataclass(frozen=True, eq=False)
class Carrier:
    """An object of a framework. Whatever else it holds was put there by the server: the identity."""

    inputs: str = ""
    """The members that the caller controls."""
    nested: Mapping[str, Carrier] = field(default_factory=dict)
    sinks: Mapping[str, Sink] = field(default_factory=dict)


INPUT = Carrier()
"""Stands for a parameter that the caller controls as a whole."""
IDENTITY = Carrier()

BORN_WITH: Mapping[str, Marks] = {
    **dict.fromkeys(("params", "param"), frozenset({Trait.SEGMENT})),
    **dict.fromkeys(("path", "pathname"), HARMLESS | {Trait.PERCENT_ENCODED}),
}
"""What is known of an input from the member that holds it."""

URL = Carrier("searchParams search pathname")
FETCH_REQUEST = Carrier("json text formData body headers cookies", {"url": URL, "nextUrl": URL})
NODE_REQUEST = Carrier(
    "body query params headers cookies file files get header param parts rawBody path", {"url": URL}
)
RESPONSE = Carrier(sinks=RESPONSE_SINKS)
EXPRESS_RESPONSE = Carrier(sinks=EXPRESS_SINKS)
KOA = Carrier(
    "query params headers header get path", {"request": NODE_REQUEST, "response": RESPONSE}, RESPONSE_SINKS
)
_HONO_REQUEST = Carrier(
    "query queries param header json text parseBody formData valid path", {"raw": FETCH_REQUEST, "url": URL}
)
HONO = Carrier(nested={"req": _HONO_REQUEST}, sinks=RESPONSE_SINKS)
ELYSIA = Carrier("body query params headers cookie", {"request": FETCH_REQUEST}, RESPONSE_SINKS)
EVENT = Carrier("params cookies", {"request": FETCH_REQUEST, "url": URL})
"""What Remix and SvelteKit hand to loaders, actions and endpoints."""
NEXT_PROPS = Carrier("params searchParams query", {"req": NODE_REQUEST, "res": RESPONSE})
PROCEDURE = Carrier("input rawInput getRawInput parsedInput")
ENDPOINT = Carrier("body query params headers", {"request": FETCH_REQUEST}, RESPONSE_SINKS)
"""What better-call hands to an endpoint."""
_VUE_ROUTE = Carrier("query params hash")
_SIGN_UP = Carrier(nested={name: Carrier("name") for name in ("user", "organization")})
_MCP_REQUEST = Carrier(nested={"params": Carrier("arguments uri")})

Signature = tuple[Carrier, ...]

EXPRESS: Signature = (NODE_REQUEST, EXPRESS_RESPONSE)
NODE: Signature = (NODE_REQUEST, RESPONSE)
_ROUTES = "get post put patch delete del all options use"

REGISTRATIONS: Table[Signature] = Table(
    {
        "express": {_ROUTES: EXPRESS},
        "fastify fastify-plugin": {f"{_ROUTES} route addHook": NODE},
        "koa koa-router @koa/router": {_ROUTES: (KOA,)},
        "hono @hono": {f"{_ROUTES} on openapi createMiddleware": (HONO,)},
        "elysia": {"get post put patch delete all onBeforeHandle": (ELYSIA,)},
        "http https": {"createServer": NODE},
        "@trpc/server": {"query mutation subscription": (PROCEDURE,)},
        "@orpc/server": {"handler": (PROCEDURE,)},
        "next-safe-action": {"action": (PROCEDURE,)},
        "@modelcontextprotocol": {"tool registerTool": (INPUT,), "setRequestHandler": (_MCP_REQUEST,)},
        "better-call better-auth @better-auth": {"createEndpoint createAuthEndpoint": (ENDPOINT,)},
        "fastmcp ai": {"addTool tool": (INPUT,)},
        # `0.on` is a listener on the socket that a connection hands to its callback.
        "ws socket.io": {"on": (IDENTITY, NODE_REQUEST), "0.on": (INPUT,)},
    }
)
"""The calls that are given handlers, and what those handlers are called with."""

HOOKS: Table[tuple[str, Signature]] = Table(
    {
        "better-auth": {
            "betterAuth organization": (
                "sendVerificationEmail sendResetPassword sendChangeEmailVerification sendInvitationEmail",
                (_SIGN_UP,),
            )
        },
    }
)
"""The calls that are given handlers somewhere in their options, with the names of those options."""

PARAMETER_TYPES: Table[Carrier] = Table(
    {
        "express express-serve-static-core": {"Request": NODE_REQUEST, "Response": EXPRESS_RESPONSE},
        "fastify": {"FastifyRequest": NODE_REQUEST, "FastifyReply": RESPONSE},
        "koa koa-router @koa/router": {"Context ParameterizedContext RouterContext": KOA},
        "hono": {"Context": HONO},
        "elysia": {"Context": ELYSIA},
        "http": {"IncomingMessage": NODE_REQUEST, "ServerResponse": RESPONSE},
        "next": {
            "NextRequest": FETCH_REQUEST,
            "NextApiRequest": NODE_REQUEST,
            "NextApiResponse": RESPONSE,
            "GetServerSidePropsContext": NEXT_PROPS,
        },
        "@remix-run react-router": {"LoaderFunctionArgs ActionFunctionArgs LoaderArgs ActionArgs": EVENT},
        "@sveltejs/kit": {"RequestEvent ServerLoadEvent": EVENT},
        GLOBAL: {"Request": FETCH_REQUEST},
    }
)

DECORATORS: Table[Carrier] = Table(
    {
        "@nestjs/common": {
            "Body Query Param Headers UploadedFile UploadedFiles": INPUT,
            "Req Request": NODE_REQUEST,
            "Res Response": RESPONSE,
        },
        "@nestjs/graphql": {"Args": INPUT},
    }
)

AMBIENT: Table[Carrier] = Table(
    {
        "next/headers": {"headers cookies": INPUT},
        "h3": {"getQuery readBody getRouterParam": INPUT},
        "hono/cookie": {"getCookie": INPUT},
        f"vue-router #app #imports {GLOBAL}": {"useRoute": _VUE_ROUTE},
    }
)
"""Functions that return part of the current request."""

_ASTRO = Carrier("params cookies", {"request": FETCH_REQUEST, "url": URL}, RESPONSE_SINKS)
COMPONENT_GLOBALS = {"Astro": _ASTRO, "$route": _VUE_ROUTE, "$page": Carrier("params", {"url": URL})}
"""What the top level of a component can read of the request."""

HTTP_METHODS = frozenset({"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"})


@dataclass(frozen=True)
class Convention:
    """Exports that a framework calls because of the file that they are in."""

    path: str
    """A regular expression."""
    exports: frozenset[str]
    signature: Signature


CONVENTIONS = (
    Convention(r"(^|/)app/(.*/)?route\.[jt]sx?$", HTTP_METHODS, (FETCH_REQUEST, NEXT_PROPS)),
    Convention(
        r"(^|/)app/(.*/)?(page|layout)\.[jt]sx?$", frozenset({"default", "generateMetadata"}), (NEXT_PROPS,)
    ),
    Convention(r"(^|/)pages/api/", frozenset({"default"}), NODE),
    Convention(r"(^|/)pages/", frozenset({"getServerSideProps"}), (NEXT_PROPS,)),
    Convention(r"(^|/)\+server\.[jt]s$", HTTP_METHODS, (EVENT,)),
    Convention(r"(^|/)\+(page|layout)\.server\.[jt]s$", frozenset({"load", "actions"}), (EVENT,)),
    Convention(r"(^|/)(routes/|root\.[jt]sx$)", frozenset({"loader", "action"}), (EVENT,)),
)
