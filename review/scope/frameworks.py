"""The APIs of frameworks and libraries. No word of any business domain belongs here."""

ROUTE_METHODS = frozenset({"get", "post", "put", "patch", "delete", "del", "head", "options", "all", "ws"})
"""`router.get("/path", ...handlers)` in Express, Fastify, Hono, Koa and Elysia."""

MOUNT_METHODS = frozenset({"use", "route", "register", "mount", "group", "openapi"})
"""Each attaches a router, a plugin or a handler to its receiver."""

ORDERED_HOOKS = frozenset({"use", "all", "register", "derive", "resolve", "guard", "onBeforeHandle"})
"""Each runs before what is attached to the same receiver after it."""

UNORDERED_HOOKS = frozenset({"addHook", "onRequest", "param", "useGlobalGuards", "useGlobalPipes"})
"""Each runs before all routes of its receiver, wherever it stands."""

ROUTER_EXPORTS = frozenset({"routes", "allowedMethods"})
"""`app.use(router.routes())` mounts a Koa router."""

ROUTER_PACKAGES = frozenset(
    {"express", "express-promise-router", "koa-router", "@koa/router", "hono", "@hono/zod-openapi"}
)
ROUTER_FACTORIES = frozenset({"Router", "Hono", "OpenAPIHono"})

APP_FACTORIES: dict[str, tuple[tuple[str, ...], ...]] = {
    "express": ((),),
    "koa": ((),),
    "fastify": ((), ("fastify",)),
}
"""For each package, the exports that make a whole app. The empty path is its default export."""

SHARED_PLUGIN_PACKAGE = "fastify-plugin"
"""The hooks of a plugin that it wraps apply beyond that plugin."""

SERVER_PACKAGES = (
    *ROUTER_PACKAGES,
    *("fastify", "koa", "elysia", "h3", "next/server", "@trpc/server", "@orpc/server", "@nestjs/graphql"),
    *("@remix-run/node", "@sveltejs/kit", "@nestjs/platform-express"),
)
"""A file that imports one of these is likely to take requests."""

CALLED_BY_FRAMEWORK = frozenset(
    {"canActivate", "handleRequest", "use", "intercept", "transform", "validate", "handle"}
)
"""The methods that run when a class is named as a guard, middleware, interceptor, pipe or validator."""

REFUSALS = frozenset(
    {"401", "403", "UNAUTHORIZED", "FORBIDDEN", "UnauthorizedException", "ForbiddenException"}
)
"""The two HTTP statuses that turn a caller away, as numbers and as tRPC, oRPC and NestJS spell them."""

LOG_METHODS = frozenset({"log", "trace", "debug", "verbose", "info", "warn", "error", "fatal"})
"""The console's methods, which logging libraries copy."""

BUILT_IN_METHODS = frozenset(
    {
        *("map", "flatMap", "filter", "forEach", "reduce", "some", "every", "findIndex", "sort", "then"),
        *("catch", "finally", "push", "join", "slice", "split", "includes", "indexOf", "concat", "trim"),
        *("startsWith", "endsWith", "toLowerCase", "toUpperCase", "replace", "replaceAll", "toISOString"),
    }
)
"""Methods of arrays, strings and promises. A function that they are given is no handler."""

REQUEST_PAYLOAD = frozenset(
    {
        *("body", "query", "params", "param", "input", "searchParams", "nextUrl", "url", "originalUrl"),
        *("path", "method", "ip", "json", "text", "formData", "valid", "file", "files"),
    }
)
"""The members of a request that say what is asked, rather than who asks."""

PAYLOAD_READERS = frozenset(
    {"json", "text", "formData", "parseBody", "file", "parseAsync", "safeParseAsync", "validate"}
)
"""Awaiting one of these gives what the caller sent."""

REQUEST_TYPES = ("Request", "RequestEvent", "Context", "IncomingMessage")
"""How the names of the frameworks' request types end."""

RESPONSE_METHODS = frozenset({"send", "sendStatus", "end", "setHeader", "render", "status", "code"})

PRISMA_OPERATIONS = frozenset(
    {
        *("findUnique", "findUniqueOrThrow", "findFirst", "findFirstOrThrow", "findMany", "count"),
        *("create", "createMany", "createManyAndReturn", "update", "updateMany", "updateManyAndReturn"),
        *("upsert", "delete", "deleteMany", "aggregate", "groupBy"),
    }
)

SINK_CALLS = PRISMA_OPERATIONS | {
    *("where", "andWhere", "whereRaw", "query", "execute", "raw", "$queryRawUnsafe", "$executeRawUnsafe"),
    *("findOne", "findAll", "findById", "findByPk", "findOneAndUpdate", "updateOne", "deleteOne"),
    *("exec", "execSync", "execFile", "spawn", "eval", "fetch", "redirect", "sendFile"),
    *("readFile", "readFileSync", "writeFile", "writeFileSync", "createReadStream", "createWriteStream"),
}
"""What database clients, Node.js and the web frameworks call their operations."""

DRIZZLE_PACKAGES = ("drizzle-orm/pg-core", "drizzle-orm/mysql-core", "drizzle-orm/sqlite-core")

LIBRARY_METHODS = frozenset(
    {
        *(*BUILT_IN_METHODS, *LOG_METHODS, *RESPONSE_METHODS, *PRISMA_OPERATIONS, *REQUEST_PAYLOAD),
        *(*ROUTE_METHODS, *MOUNT_METHODS, "set", "has", "find", "header", "toString", "mutation"),
    }
)
"""Called on something unknown, these are far more likely a library's than the project's."""

HTTP_EXPORTS = frozenset({"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"})
SERVER_EXPORTS = HTTP_EXPORTS | {"loader", "action", "actions", "load", "getServerSideProps", "middleware"}
"""What Next.js, Remix and SvelteKit call with a request."""

SERVER_MODULES = (*SERVER_PACKAGES, "node:", "server-only", "next/headers", "@tanstack/react-start")

RAW_HTML = frozenset(
    {"dangerouslySetInnerHTML", "innerHTML", "outerHTML", "insertAdjacentHTML", "srcDoc", "srcdoc"}
)

NEST_CONTROLLERS = frozenset({"Controller", "Resolver", "WebSocketGateway"})
NEST_GLOBALS = frozenset({"APP_GUARD", "APP_PIPE"})
NEST_APP_HOOKS = frozenset({"use", "useGlobalGuards", "useGlobalPipes", "addHook"})
