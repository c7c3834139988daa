"""Specifiers that name no code of the workspace, whatever it holds."""

import re

_NODE_MODULES = """
    assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
    domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring
    readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads
    zlib assert/strict dns/promises fs/promises inspector/promises path/posix path/win32 readline/promises
    stream/consumers stream/promises stream/web timers/promises util/types _http_agent _http_common _tls_wrap
"""
_NODE = frozenset(_NODE_MODULES.split())
_VIRTUAL = re.compile(
    r"(node|bun|deno|npm|jsr|https?|data|virtual|astro|cloudflare|workerd|fastly|ext|wasi|uno):"
    r"|(bun|k6|vscode|electron|pnpapi|meteor|server-only|client-only|__STATIC_CONTENT_MANIFEST)(/|$)"
    r"|\$(app|env)/|\$service-worker$|~icons/|@(theme|theme-original|generated|docusaurus)/"
    r"|#(app|imports|components|build|nitro|internal/nitro)(/|$)"
)
_ASSET = re.compile(
    r"\.(css|scss|sass|less|styl|pcss|svg|png|jpe?g|gif|webp|avif|ico|bmp|woff2?|ttf|otf|eot|mp[34]|webm|wav|ogg"
    r"|pdf|txt|mdx?|html?|json[c5]?|ya?ml|toml|csv|xml|graphql|gql|sql|wasm|node|hbs|ejs|po)$",
    re.IGNORECASE,
)
_ASSET_QUERY = re.compile(r"[?&](raw|url|inline)\b")


def is_built_in(specifier: str) -> bool:
    return specifier in _NODE or specifier.startswith("node:")


def is_virtual(specifier: str) -> bool:
    """A module that a runtime, a framework or a bundler provides."""
    return _VIRTUAL.match(specifier) is not None


def is_asset_name(specifier: str) -> bool:
    return _ASSET.search(specifier) is not None


def asks_for_asset(specifier: str) -> bool:
    """Whether a query makes the bundler import the file's text or address instead of its code."""
    return _ASSET_QUERY.search(specifier) is not None
