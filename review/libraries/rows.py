"""The format of a library file. `docs/libraries.md` explains it to those who write one."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct, field


class Hazard(StrEnum):
    """What a sink does with its argument."""

    SQL = "sql"
    FILTER = "filter"
    NOSQL = "nosql"
    SHELL = "shell"
    PROGRAM = "program"
    OPTION = "option"
    CODE = "code"
    PATH = "path"
    REQUEST = "request"
    REDIRECT = "redirect"
    HTML = "html"
    MEDIA_TYPE = "media-type"
    MAIL = "mail"
    TEMPLATE = "template"
    DESERIALIZATION = "deserialization"
    POLLUTION = "pollution"
    REGEX = "regex"
    BACKTRACKING = "backtracking"
    UPLOAD = "upload"
    SIGNING_KEY = "signing-key"


class SourceKind(StrEnum):
    """The part of a request that a value is."""

    BODY = "body"
    QUERY = "query"
    PARAMS = "params"
    HEADERS = "headers"
    COOKIES = "cookies"
    FILES = "files"
    ARCHIVE = "archive"
    FOREIGN = "foreign"
    """Not of the request, but what a stranger may have named or written."""
    INPUT = "input"
    PATH = "path"
    URL = "url"


Quality = Literal[
    "harmless", "scalar", "html-text", "html", "sql", "shell", "regex", "file-name", "segment",
    "percent-encoded", "url-encoded", "json", "normalised", "relative", "confined", "host", "decoded", "part",
    "digest", "url", "markup", "media-type", "unrooted", "flat",
]  # fmt: skip
Operation = Literal["read", "list", "create", "update", "delete", "upsert"]
Action = Literal[
    "app", "router", "route", "chain", "use", "hook", "mount", "mounted", "plugin", "shared", "prefix",
    "entry", "connection", "procedure", "procedure-use", "procedure-input", "procedure-end",
    "procedure-router", "decorator", "list", "setting", "decorate", "validator", "static",
    "next", "store", "load", "metadata", "emit", "listen", "assert", "equal", "policy", "wrap", "join", "url",
    "pick", "omit", "get", "set-header", "schema", "parse", "safe-parse", "check", "check-result", "table",
    "condition", "sql", "builder", "authenticate", "compose", "model", "ambient", "dispatch",
    "matched", "sessions", "record", "sift",
]  # fmt: skip


class Row(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """What one access path is. A place is an argument and its members: `0`, `1.where`, or `*` for all."""

    gives: str = ""
    """The type of the member itself."""
    returns: str = ""
    """The type of a call's result or of an instance; `this` for the receiver."""
    part: str = ""
    """The type of an object of which each request has one."""
    source: SourceKind | None = None
    identity: Literal["", "maybe", "certain", "presumed", "claimed"] = ""
    is_called: bool = field(default=False, name="called")
    """Whether `part`, `source` and `identity` describe a call's result rather than the member."""
    constant: str | None = None
    guard: Literal["", "sign-in", "secret", "role"] = ""
    """The call refuses, or gives middleware that does."""
    optional: dict[str, str] = {}
    """From a place to the constants, parted by spaces, with which the guard refuses nobody."""
    decided_by: str = ""
    """The place of a callback whose answer takes the place of the guard's own."""
    spares: tuple[str, ...] = ()
    """The starts of the paths that such a guard always lets through."""
    sink: Hazard | None = None
    at: tuple[str, ...] = ("0",)
    needs: Literal["", "markup", "sql", "composed", "text", "no-root", "page", "joined", "no-options"] = ""
    passes: Literal["", "nothing", "same", "text"] = ""
    makes: tuple[Quality, ...] = ()
    proves: tuple[Quality, ...] | None = None
    refutes: tuple[Quality, ...] = ()
    """What a false answer shows of the first argument."""
    demands: tuple[Quality, ...] = ()
    """What holds of the places `at` afterwards, since the call throws otherwise."""
    calls: tuple[str, ...] = ()
    """The types of the parameters of a callback; `this` for the receiver, `result` for what it returns."""
    responds: Literal["", "now", "value"] = ""
    """`value` if the response takes effect only when it is returned."""
    status: str = ""
    """The place of the status code, or the code itself."""
    content: str = ""
    """The place of what the caller is sent."""
    throws: bool = False
    is_async: bool = field(default=False, name="async")
    query: Operation | None = None
    table: str = ""
    where: tuple[str, ...] = ()
    data: tuple[str, ...] = ()
    select: str = ""
    does: Action | None = None
    """An adapter, for what the other fields cannot say."""
    method: str = ""
    handlers: str = ""
    kind: str = "http"
    schemas: dict[str, SourceKind] = {}


class Handlers(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """How a framework calls a handler or middleware."""

    parameters: tuple[str, ...]
    """Types, or `input` for what the caller sends, `next`, and `-` for anything else."""
    goes_on: Literal["next", "return", "truthy"] = "next"
    """How middleware lets a request through."""
    result: Literal["data", "page", "nothing"] = "data"
    """What a handler's returned string becomes: HTML for `page`, and for `data` if a header says so."""
    is_ordered: bool = field(default=True, name="ordered")
    """Middleware runs only before the routes that are added after it."""
    is_exact: bool = field(default=False, name="exact")
    """The path of middleware is no prefix: it takes a `*` to cover those below."""
    leaks: bool = False
    """A router's middleware also runs before later routes of its parent."""
    receiver: str = ""
    """The type of `this`."""
    context: str = ""
    """The type of the object that middleware adds to."""


class Convention(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """Exports that a framework calls because of the file that they are in."""

    pattern: str
    """A regular expression. Its groups are `root`, `path` and `method`."""
    exports: dict[str, str]
    """From a name to its method. The members of an object count too."""
    handlers: str
    kind: str = "http"
    family: str = ""
    """Middleware runs before the routes of the same family under the same root."""
    is_middleware: bool = field(default=False, name="middleware")
    directive: str = ""
    """A text that the file must hold."""
    dependency: str = ""
    """A package that the nearest package.json must name."""
    is_flat: bool = field(default=False, name="flat")
    """Dots part the segments, and `$` starts a parameter."""
    is_table: bool = field(default=False, name="table")
    """Its default export lists the files that have the `exports`, as `{ path, file, children }`."""


class AutoImport(Struct, frozen=True, forbid_unknown_fields=True):
    dependency: str
    package: str
    folders: tuple[str, ...]


class LibraryFile(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    packages: dict[str, str] = {}
    """From specifiers, parted by spaces, to a type. `name/*` takes all below it."""
    servers: tuple[str, ...] = ()
    """The packages whose importers may declare routes."""
    frameworks: tuple[str, ...] = ()
    """A package that depends on one of these is expected to have routes."""
    programs: tuple[str, ...] = ()
    """Those with an option that runs a command or writes a file. `git:clone` names one of their commands."""
    types: dict[str, dict[str, Row]] = {}
    """Each key is access paths, parted by spaces: `()` for the value itself, `*` for any one name."""
    extends: dict[str, tuple[str, ...]] = {}
    handlers: dict[str, Handlers] = {}
    files: tuple[Convention, ...] = ()
    auto_imports: tuple[AutoImport, ...] = ()
