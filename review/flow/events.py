"""What one run of a route saw."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from crossguard.resolver.body import Node
from crossguard.review.flow.facts import Passed
from crossguard.review.flow.labels import Key, Kind, Label, Shape, Spot
from crossguard.review.libraries.rows import Hazard, Operation, SourceKind
from crossguard.review.routes.route import Step
from crossguard.review.values.machine import Catch, Frame
from crossguard.review.values.things import NONE, Facts, Labels, Obj, Site, Value


class Reach(NamedTuple):
    """Data arrives at a sink, and nothing known makes it safe there."""

    hazard: Hazard
    label: Label
    sink: Spot


class Column(NamedTuple):
    name: str
    """Empty for an object whose members are not known."""
    labels: Labels
    constants: tuple[str, ...] = ()
    is_granted: bool = False
    """It has this value only for a caller who has a role."""


@dataclass(eq=False)
class Query:
    number: int
    table: str
    operation: Operation | str
    spot: Spot
    facts: Facts = NONE
    conditions: list[Column] = field(default_factory=list)
    data: list[Column] = field(default_factory=list)
    selected: set[str] | None = None
    """None if it gives whole rows."""
    included: set[str] = field(default_factory=set)
    """The relations that it gives whole."""
    assigned: list[Column] = field(default_factory=list)
    """What was put into the row afterwards."""
    has_holes: bool = False
    """Part of its text is not known, and may hold conditions."""
    is_count: bool = False
    is_policed: bool = False
    """The database applies row-level security to it."""
    ties: frozenset[Key] | None = None
    """Of its conditions, once they have been asked for."""
    links: frozenset[Key] | None = None
    is_lookup: bool = False
    """It finds a row by a secret that the caller presented."""
    is_self: bool = False
    """It finds the caller's own account, rather than their team."""
    is_unheeded: bool = False
    """A helper has handed back what it read, and nobody has looked at that."""
    end: Spot | None = None

    @property
    def is_picked(self) -> bool:
        return any(label.kind is Kind.INPUT for column in self.conditions for label in column.labels)

    @property
    def key(self) -> Key:
        return (f"row {self.number}",)


class Refusal(NamedTuple):
    """A test, one side of which refuses the request."""

    spot: Spot
    tests: tuple[Passed, ...]
    step: Step | None
    is_thrown: bool = False
    """A library refuses by throwing, which its caller may mean to catch."""


class Fault(StrEnum):
    NOT_AWAITED = "not-awaited"
    IGNORED = "ignored"
    NO_RETURN = "no-return"
    FAILS_OPEN = "fails-open"
    SKIPPED = "skipped"
    DEFAULT_SECRET = "default-secret"
    UNVERIFIED_TOKEN = "unverified-token"


class Lapse(NamedTuple):
    """A check that has no effect."""

    fault: Fault
    spot: Spot
    check: Site | None
    is_about_rights: bool = False


@dataclass
class Events:
    reaches: dict[Reach, Facts] = field(default_factory=dict)
    defended: set[tuple[Hazard, Spot]] = field(default_factory=set)
    """The sinks that the caller's data reached in a safe form."""
    sinks: dict[Node, set[str]] = field(default_factory=dict)
    """What each call of a sink was a call of, as in `PgClient.query`."""
    queries: list[Query] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    tests: dict[Passed, list[tuple[Spot, Step | None]]] = field(default_factory=dict)
    """Where each outcome was acted on."""
    lapses: list[Lapse] = field(default_factory=list)
    sent: list[tuple[Label, Spot, frozenset[str]]] = field(default_factory=list)
    """The rows in responses, with the members that were taken out."""
    endings: list[Facts] = field(default_factory=list)
    """The facts of each way on which the request was served."""
    unseen: list[str] = field(default_factory=list)
    bounds: set[str] = field(default_factory=set)
    parts: dict[str, Obj] = field(default_factory=dict)
    step: Step | None = None
    handler: Site | None = None
    onward: Catch | None = None
    """Takes the ways on which middleware lets the request through."""
    screens_hosts: bool = False
    open_catches: list[Lapse] = field(default_factory=list)
    """Those after which the current middleware has let the request through."""
    shapes: dict[SourceKind, list[Shape]] = field(default_factory=dict)
    """What the framework has parsed each part of the request with."""
    asked: Facts = NONE
    """What validators have found, for whoever asks them."""
    validated: set[Key] = field(default_factory=set)
    """The fields that they were given."""
    has_sessions: bool = False
    """Middleware has given the caller a session, signed in or not."""
    claims: list[tuple[Spot, Key]] = field(default_factory=list)
    """The tokens that were decoded."""
    leaves_trace: bool = False
    """The steps have changed the request, or proved something of it."""
    keeps_paths: bool = False
    """An upload's parser is told to leave the folders in a file's name."""
    screened: set[Key] = field(default_factory=set)
    demanded: dict[Key, int] = field(default_factory=dict)
    """What tests that refuse have proved of any form of a source."""
    parsed: Facts = NONE
    """What schemas prove if their answers are heeded."""
    heeded: Facts = NONE
    """Those of them after which the request could still be stopped."""
    answers: int = 0
    """How often a response that is no refusal was sent."""
    handed_out: int = 0
    """How often untrusted data has gone into code that is not known."""
    trusts_claims: bool = False
    relations: list[tuple[int, frozenset[Key], Spot]] = field(default_factory=list)
    """What each test tied together, with the number of queries before it."""
    secrets: set[tuple[str, str]] = field(default_factory=set)
    """The columns that were held against something that the caller presented, with their tables."""
    told: set[Query] = field(default_factory=set)
    """The queries of which a response holds something."""
    wrapped: set[Frame] = field(default_factory=set)
    """Those of functions that start-up code handed to a wrapper."""
    middleware: set[Frame] = field(default_factory=set)
    verified: set[Key] = field(default_factory=set)
    early_exits: dict[Frame, list[tuple[int, list[Passed], Spot]]] = field(default_factory=dict)
    """The tests on which a function returned without refusing, each with the position of that exit."""
    sign_ins: set[Passed] = field(default_factory=set)
    """The tests without which an anonymous caller is refused."""
    changed: dict[Key, Obj] = field(default_factory=dict)
    """What has been assigned to the members of the caller's objects: `req.body.ownerId = user.id`."""
    guessed: set[Site] = field(default_factory=set)
    """The calls whose function was found by its name alone."""
    uses: dict[Key, Spot] = field(default_factory=dict)
    """Where each of the caller's values first went into code that is not known."""
    defences: dict[Key, dict[Site, None]] = field(default_factory=dict)
    """Where each source was searched or rewritten."""
    listeners: dict[tuple[Node, str | None], Value] = field(default_factory=dict)
    """What a connection has put on its socket, by call and event. They know that connection's variables."""
    refused_without: set[Site] = field(default_factory=set)
    """The tests that refuse because something is absent."""
    is_download: bool = False
    """A header keeps the browser from running the response."""
    validators: list[Value] = field(default_factory=list)
    count: int = 0
