"""The record of each day's spending, shared by every process of the user.

Money is written down before it is spent, so a process that dies can only overstate the total. Each day has
a file of its own: one that cannot be trusted stops spending until midnight, and is never taken for empty.
"""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path

_VERSION = 1
_SCHEMA = f"""
    CREATE TABLE entries (id INTEGER PRIMARY KEY, unit TEXT NOT NULL, amount INTEGER NOT NULL, echo INTEGER);
    PRAGMA user_version = {_VERSION};
"""
"""`echo` is the negated amount: SQLite does not notice damage inside a row."""


class Unit(StrEnum):
    MICRODOLLARS = "microdollars"
    TOKENS = "tokens"


@dataclass(frozen=True)
class Entry:
    """A row of the ledger. It counts toward the day on which it was made."""

    file: Path
    id: int
    unit: Unit


class OverBudget(Exception):
    """The amount would take the total past the cap."""

    def __init__(self, room: int) -> None:
        self.room = room
        """The most that would have fitted."""


class LedgerUnusable(Exception):
    """Damaged, locked, read-only, on a full disk or from a later release. The message is a sentence."""


def _utc_today() -> date:
    """Each process may have a time zone of its own, and all must agree on the day."""
    return datetime.now(UTC).date()


class Ledger:
    """Holds nothing open, and may be used from any thread."""

    def __init__(
        self, folder: Path, today: Callable[[], date] = _utc_today, lock_timeout: float = 5.0
    ) -> None:
        self.folder = folder
        self._today = today
        self._lock_timeout = lock_timeout

    def spent_today(self) -> float | None:
        """Dollars, reservations included. None if the ledger cannot be read."""
        try:
            return self.total(Unit.MICRODOLLARS) / 1e6
        except LedgerUnusable:
            return None

    def total(self, unit: Unit) -> int:
        """Today's, reservations included. Raises `LedgerUnusable`."""
        file = self._file_of_today()
        if not os.path.exists(file):
            return 0
        with self._transaction(file, "DEFERRED") as database:
            return _total(database, unit)

    def reserve(self, unit: Unit, amount: int, cap: int) -> Entry:
        """Raises `OverBudget` if today's total would pass `cap`, or `LedgerUnusable`."""
        file = self._file_of_today()
        with self._transaction(file, "IMMEDIATE") as database:
            _require_room(_total(database, unit), amount, cap)
            row = database.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?)", (unit, amount, -amount))
            return Entry(file, row.lastrowid or 0, unit)

    def revise(self, entry: Entry, amount: int, cap: int | None = None) -> None:
        """Raises as `reserve` does. What was really spent is recorded without a cap."""
        with self._transaction(entry.file, "IMMEDIATE") as database:
            row = database.execute("SELECT amount FROM entries WHERE id = ?", (entry.id,)).fetchone()
            if row is None:
                raise sqlite3.DatabaseError("a reservation has gone")
            if cap is not None:
                _require_room(_total(database, entry.unit) - row[0], amount, cap)
            database.execute(
                "UPDATE entries SET amount = ?, echo = ? WHERE id = ?", (amount, -amount, entry.id)
            )

    def _file_of_today(self) -> Path:
        return self.folder / f"{self._today().isoformat()}.ledger"

    @contextmanager
    def _transaction(self, file: Path, mode: str) -> Iterator[sqlite3.Connection]:
        try:
            if not file.exists():
                _create(file)
            with closing(sqlite3.connect(file, timeout=self._lock_timeout, isolation_level=None)) as database:
                database.execute(f"BEGIN {mode}")
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version != _VERSION:
                    raise sqlite3.DatabaseError("a later release wrote it" if version else "it was emptied")
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError, UnicodeError) as fault:
            raise LedgerUnusable(f"The spending ledger {file} cannot be used: {fault}.") from fault


def _create(file: Path) -> None:
    """The file appears whole or not at all, so an empty one is known to be damaged."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        draft = Path(scratch, file.name)
        with closing(sqlite3.connect(draft)) as database:
            database.executescript(_SCHEMA)
        with suppress(FileExistsError):
            os.link(draft, file)


def _total(database: sqlite3.Connection, unit: Unit) -> int:
    total, faults = database.execute(
        "SELECT sum(amount * (unit = ?)), sum(amount < 0 OR echo IS NOT -amount OR unit NOT IN (?, ?))"
        " FROM entries",
        (unit, *Unit),
    ).fetchone()
    if faults or database.execute("PRAGMA quick_check").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("it is damaged")
    return int(total or 0)


def _require_room(taken: int, amount: int, cap: int) -> None:
    if taken + amount > cap:
        raise OverBudget(cap - taken)
