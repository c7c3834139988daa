"""An application's own rules, as most of its routes show them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crossguard.resolver.body import Declare, Name, Object
from crossguard.resolver.prisma import parse_prisma
from crossguard.resolver.source import Source
from crossguard.review.access.rows import Check, Data, From, Guard, Id, Row
from crossguard.review.flow.conditions import is_id, is_right
from crossguard.review.flow.facts import Requires
from crossguard.review.flow.labels import is_credential_name, is_secret_name
from crossguard.review.flow.safety import HARMLESS
from crossguard.review.flow.tables import table_name

CALLED = frozenset({"http", "procedure", "action", "resolver", "page", "socket"})
"""The kinds of entry point that a caller picks and is answered by."""


HIGH_RIGHT = re.compile(r"(?i)admin|owner|manage|write|edit|update|delete|create")
_PASSWORDS = ("password", "passwordhash", "hashedpassword", "passworddigest")
_MANY_ROUTES = 12


class Use(NamedTuple):
    row: Row
    data: Data


def column_name(column: str) -> str:
    return column.rpartition(".")[2].replace("_", "").lower()


def role_tests(row: Row) -> list[Guard | Check]:
    tests: list[Guard | Check] = [*row.guards, *(check for check in row.checks if not check.is_shared)]
    return [test for test in tests if test.requires is Requires.ROLE]


def rights_of(row: Row) -> frozenset[tuple[str, ...]]:
    """What each of its checks of a role tests."""
    return frozenset(test.detail for test in role_tests(row))


class Policy:
    def __init__(self, rows: Sequence[Row], schemas: Iterable[Source]) -> None:
        self.rows = [row for row in rows if row.kind in CALLED]
        self.uses: defaultdict[str, list[Use]] = defaultdict(list)
        self.groups: defaultdict[str, list[Row]] = defaultdict(list)
        self.owner_columns: defaultdict[str, set[str]] = defaultdict(set)
        self.personal_columns: set[str] = set()
        """The names of those that hold the identity's own key."""
        self.columns: defaultdict[str, set[str]] = defaultdict(set)
        self.relations: dict[tuple[str, str], str] = {}
        self.secrets: defaultdict[str, set[str]] = defaultdict(set)
        self.tokens: defaultdict[str, set[str]] = defaultdict(set)
        """The columns that only their names give away as credentials."""
        self.ids: defaultdict[str, list[tuple[Row, Id]]] = defaultdict(list)
        """Where the routes of signed-in callers take each id."""
        self._stored: defaultdict[str, set[str]] = defaultdict(set)
        """The columns that are surely there, unlike those that only a schema of the input names."""
        self.identities: set[str] = set()
        """The tables that the identity is a row of."""
        self.subjects: set[str] = set()
        """Of those, the ones whose rows hold a caller's rights or password, unlike a team's."""
        self.rights = {column_name(name) for row in rows for name in row.rights if is_right(name)}
        for row in self.rows:
            self._take(row)
        for schema in schemas:
            self._take_schema(schema)
        self.writers = [row for row in self.rows if any(data.is_write for data in row.data)]
        guarded = [row for row in self.rows if row.is_signed_in]
        counts = Counter(right for row in guarded for right in rights_of(row))
        self._usual = {right for right, n in counts.items() if n >= max(_MANY_ROUTES, 0.4 * len(guarded))}
        plain = [rights_of(row) for row in guarded if not _has_relation(row)]
        self.universal = {r for r in self._usual if sum(r in own for own in plain) >= 0.8 * len(plain)}
        """The rights that so many routes ask for that they are part of signing in."""
        tenants = {name for names in self.owner_columns.values() for name in names}
        self.subjects = {
            t for t in self.identities if self.secrets[t] or t.endswith(("user", "account", "member"))
        }
        for table, names in self.columns.items():
            self.owner_columns[table] |= names & tenants
            self.secrets[table] |= {name for name in names & self._stored[table] if name in _PASSWORDS}
            self.tokens[table] = set(filter(is_credential_name, names))

    def privileges(self, row: Row) -> frozenset[tuple[str, ...]]:
        """Its rights, less the `isAdmin ||` that stands before many a test of ownership."""
        return rights_of(row) - (self._usual if _has_relation(row) else self.universal)

    def table_of(self, name: str) -> str:
        """The table that `invoiceId` or `parent_invoice_id` points into. Empty if none is known."""
        words = re.findall(r"[A-Z]?[a-z0-9]+", name)[:-1]
        spellings = (table_name("".join(words[start:])) for start in range(len(words)))
        return next((table for table in spellings if table in self.columns), "")

    def is_owned(self, table: str) -> bool:
        is_scoped = any(use.data.is_tied for use in self.picks(table))
        return is_scoped or bool(self.owner_columns.get(table)) or table in self.identities

    def picks(self, table: str) -> list[Use]:
        """Where a route of a signed-in caller selects rows of the table."""
        return [
            use
            for use in self.uses.get(table, ())
            if use.data.operation != "create"
            and (use.row.is_signed_in or use.data.is_tied)
            and not use.data.is_identity
        ]

    def _take(self, row: Row) -> None:
        self.groups[row.group].append(row)
        for own in row.ids if row.is_signed_in else ():
            self.ids[column_name(own.name)].append((row, own))
        for table, column in row.secrets:
            self.secrets[table].add(column_name(column))
        for data in row.data:
            if not data.is_shared:
                self.uses[data.table].append(Use(row, data))
            for condition in (*data.conditions, *data.written):
                name = column_name(condition.column)
                is_plain = "." not in condition.column and bool(name)
                self.columns[data.table].update([name] if is_plain else [])
                if not condition.key or condition.safe & HARMLESS == HARMLESS:
                    self._stored[data.table].add(name)
                if condition.origin is From.IDENTITY and name == "id" and is_plain:
                    self.identities.add(data.table)
                elif (
                    is_plain
                    and name not in ("id", f"{data.table}id")
                    and _is_owner(condition.origin, condition.column, condition in data.written)
                ):
                    self.owner_columns[data.table].add(name)
                    self.personal_columns.update([name] if condition.origin is From.IDENTITY else [])
                if (
                    condition in data.written
                    and condition.safe & HARMLESS == HARMLESS
                    and is_secret_name(name)
                    and "hash" in name
                ):
                    self.secrets[data.table].add(name)

    def _take_schema(self, schema: Source) -> None:
        for model in parse_prisma(schema).body.module.statements:
            if type(model) is Declare and type(model.value) is Object:
                table = table_name(model.bindings[0].name)
                for field in model.value.properties:
                    if field.name and field.type and type(field.type.name) is Name:
                        self.columns[table].add(column_name(field.name))
                        self._stored[table].add(column_name(field.name))
                        self.relations[table, field.name] = table_name(field.type.name.name)


def _is_owner(origin: From, column: str, is_written: bool) -> bool:
    is_key = is_id(column) or column in ("user", "owner", "author", "account")
    return is_key and (origin is From.IDENTITY or (origin is From.CHECKED and not is_written))


def _has_relation(row: Row) -> bool:
    return any(guard.requires is Requires.RELATION for guard in row.guards)
