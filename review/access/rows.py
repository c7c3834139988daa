"""One route's row of the map. It is plain data that points into files, so it can be stored."""

from enum import StrEnum

from msgspec import Struct

from crossguard.review.flow.events import Fault
from crossguard.review.flow.facts import Requires
from crossguard.review.libraries.rows import Hazard
from crossguard.review.values.machine import Interest


class Ref(Struct, frozen=True, array_like=True, order=True):
    """The span of a node."""

    path: str
    start: int
    end: int


class Access(StrEnum):
    GUARDED = "guarded"
    ANONYMOUS = "anonymous"
    UNKNOWN = "unknown"


class From(StrEnum):
    """Where a value in a query comes from."""

    CALLER = "caller"
    IDENTITY = "identity"
    CHECKED = "checked"
    """From the caller, and tied to the identity by a guard or an earlier query."""
    ROW = "row"
    CONSTANT = "constant"


class Guard(Struct, frozen=True, array_like=True):
    symbol: str
    requires: Requires
    location: Ref
    """Where it is applied."""
    definition: Ref
    """The code that refuses."""
    detail: tuple[str, ...] = ()
    is_partial: bool = False
    """It stands on some ways through the route only."""


class Check(Struct, frozen=True, array_like=True):
    """A test that refuses the request on one side."""

    requires: Requires
    detail: tuple[str, ...]
    definition: Ref
    calls: tuple[Ref, ...]
    """From the route to it."""
    is_of_caller: bool
    """It involves who calls, or a secret that they present."""
    is_shared: bool
    """It lies in middleware."""


class Condition(Struct, frozen=True, array_like=True):
    column: str
    origin: From
    key: str = ""
    """The caller's value, as in `params.id`."""
    safe: int = 0
    is_self: bool = False
    """It names the caller as a person."""


class Data(Struct, frozen=True, array_like=True):
    table: str
    operation: str
    location: Ref
    calls: tuple[Ref, ...]
    conditions: tuple[Condition, ...]
    written: tuple[Condition, ...]
    """A column with no name is an object of the caller's whose members are not limited."""
    is_tied: bool
    """Its conditions, or a test of what it read, tie it to the identity."""
    is_shared: bool
    is_identity: bool
    """It finds out who calls."""
    is_count: bool
    is_policed: bool
    has_holes: bool
    is_used_up: bool
    """What it read is not sent to the caller."""
    rights: tuple[tuple[str, ...], ...] = ()
    """What each check of a role on the way to it tests."""

    @property
    def is_write(self) -> bool:
        """Making a missing row of defaults, with nothing of the request in it, is part of reading it."""
        is_default = self.operation == "create" and all(c.origin is From.CONSTANT for c in self.written)
        return self.operation in ("create", "update", "upsert", "delete") and not is_default


class Exposure(Struct, frozen=True, array_like=True):
    """A whole row in a response, one column of it, or a setting."""

    table: str
    """Empty for a setting."""
    location: Ref
    calls: tuple[Ref, ...]
    response: Ref
    is_relation: bool
    removed: tuple[str, ...]
    is_own: bool
    """It is the caller's."""
    column: str = ""


class Flow(Struct, frozen=True, array_like=True):
    hazard: Hazard
    key: str
    source: Ref
    calls: tuple[Ref, ...]
    """Those that hand the data on, in order."""
    splice: Ref | None
    joined: Ref | None
    sink: Ref
    doubt: str
    safe: int
    lead: str
    """Only as much as tells the quotes and the tag that it stands in."""
    table: str
    """For stored data and messages: where it was read from."""
    column: str
    reach: Requires | None
    """The most that a caller needs to get there."""
    is_shared: bool
    defences: tuple[Ref, ...] = ()
    """The tests and replacements that the value met, which were not enough."""
    apis: tuple[str, ...] = ()
    """What the sink may be: each a library's type and the access path from it."""
    schema: Ref | None = None


class Id(Struct, frozen=True, array_like=True):
    """An id that the caller sent, and that the route acts on."""

    name: str
    """Of the column that it is compared with or stored in, else its own."""
    key: str
    is_tied: bool
    is_written: bool
    location: Ref
    """Of its first use."""
    calls: tuple[Ref, ...]


class Lapse(Struct, frozen=True, array_like=True):
    fault: Fault
    location: Ref
    calls: tuple[Ref, ...]
    check: Ref | None
    is_about_rights: bool
    is_shared: bool


class Handover(Struct, frozen=True, array_like=True, order=True):
    """A call that gives a function something of the request, the identity or a row."""

    call: Ref
    function: Ref
    interest: Interest


class Row(Struct, frozen=True, array_like=True):
    kind: str
    method: str
    path: str | None
    pattern: str
    group: str
    location: Ref
    handler: Ref
    access: Access
    unseen: tuple[str, ...] = ()
    guards: tuple[Guard, ...] = ()
    checks: tuple[Check, ...] = ()
    data: tuple[Data, ...] = ()
    exposures: tuple[Exposure, ...] = ()
    flows: tuple[Flow, ...] = ()
    lapses: tuple[Lapse, ...] = ()
    bounds: tuple[str, ...] = ()
    verifies_secret: bool = False
    """It takes a password or a token in the address or the body, as sign-in and share links do."""
    screens_hosts: bool = False
    secrets: tuple[tuple[str, str], ...] = ()
    """The columns that it treats as credentials, with their tables."""
    rights: tuple[str, ...] = ()
    """The members of the identity that its guards read."""
    functions: tuple[Ref, ...] = ()
    """All that it ran."""
    ids: tuple[Id, ...] = ()
    handovers: tuple[Handover, ...] = ()
    steps: tuple[Ref, ...] = ()
    """Where each middleware and schema before the handler is applied, in order."""
    gates: tuple[Check, ...] = ()
    """The tests of a role that refuse nobody, and decide what is done or sent."""
    mounts: tuple[Ref, ...] = ()
    """From the application down to its router."""

    @property
    def is_signed_in(self) -> bool:
        """It is guarded, or looks at who calls though not all of its way was read."""
        knows_caller = bool(self.guards) or any(data.is_tied for data in self.data)
        return self.access is Access.GUARDED or (self.access is Access.UNKNOWN and knows_caller)

    @property
    def title(self) -> str:
        name = self.path or self.pattern.replace("\0", "…") or "(no known path)"
        return (
            f"{self.method} {name}"
            if self.kind in ("http", "page", "middleware") or self.path
            else f"{self.kind} {name}"
        )
