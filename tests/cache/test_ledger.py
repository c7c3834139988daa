import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from datetime import date

import pytest

from crossguard.cache.ledger import Ledger, LedgerUnusable, OverBudget, Unit
from tests.cache.faults import run_on_a_full_disk, run_write_protected

MONEY = Unit.MICRODOLLARS


def on(folder, day=1):
    return Ledger(folder, lambda: date(2026, 12, day), lock_timeout=0.05)


def test_reading_creates_nothing(tmp_path):
    assert (on(tmp_path / "ledger").spent_today(), list(tmp_path.iterdir())) == (0, [])


def test_the_cap_holds_to_the_last_unit(tmp_path):
    ledger = on(tmp_path)
    entry = ledger.reserve(MONEY, 60, cap=100)
    with pytest.raises(OverBudget):
        on(tmp_path).reserve(MONEY, 41, cap=100)
    ledger.reserve(MONEY, 40, cap=100)
    with pytest.raises(OverBudget):
        ledger.revise(entry, 61, cap=100)
    ledger.revise(entry, 10)
    assert (ledger.total(MONEY), ledger.total(Unit.TOKENS)) == (50, 0)


def test_an_entry_is_settled_on_the_day_it_was_made(tmp_path):
    entry = on(tmp_path, 1).reserve(MONEY, 100, cap=100)
    on(tmp_path, 2).revise(entry, 30)
    assert (on(tmp_path, 1).total(MONEY), on(tmp_path, 2).total(MONEY)) == (30, 0)


def test_all_time_zones_share_one_day(tmp_path):
    script = "import pathlib, sys; from crossguard.cache.ledger import *\n"
    script += "Ledger(pathlib.Path(sys.argv[1])).reserve(Unit.MICRODOLLARS, 60, cap=100)"

    def reserve(zone):
        command = [sys.executable, "-c", script, tmp_path]
        return subprocess.run(command, env=os.environ | {"TZ": zone}, capture_output=True, text=True).stderr

    # These two are 26 hours apart, so they never have the same date.
    assert reserve("EAST-14") == ""
    assert "OverBudget" in reserve("WEST+12")


def run_sql(statement):
    def run(file):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute(statement)

    return run


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"junk" * 2_000),
        lambda file: file.write_bytes(file.read_bytes()[:4_096]),
        run_sql("UPDATE entries SET amount = 1"),
        run_sql("PRAGMA user_version = 2"),
    ],
    ids=["emptied", "overwritten", "cut", "a changed amount", "a later release"],
)
def test_a_ledger_that_cannot_be_trusted_allows_nothing_until_the_next_day(tmp_path, damage):
    damage(on(tmp_path).reserve(MONEY, 90, cap=100).file)
    with pytest.raises(LedgerUnusable, match=r"2026-12-01\.ledger"):
        on(tmp_path).reserve(MONEY, 1, cap=100)
    assert on(tmp_path).spent_today() is None
    on(tmp_path, 2).reserve(MONEY, 100, cap=100)


def test_no_damage_lowers_the_total(tmp_path):
    ledger = on(tmp_path)
    file, *_ = {ledger.reserve(MONEY, 1_000 + number, cap=10**6).file for number in range(20)}
    sound, total = file.read_bytes(), ledger.total(MONEY)
    dice = random.Random(0)
    for _ in range(500):
        data = bytearray(sound)
        data[dice.choice([at for at, byte in enumerate(sound) if byte])] = dice.randrange(256)
        file.write_bytes(data)
        with suppress(LedgerUnusable):
            assert ledger.total(MONEY) == total


def test_a_locked_ledger_allows_nothing_until_it_is_free(tmp_path):
    file = on(tmp_path).reserve(MONEY, 1, cap=100).file
    with closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(LedgerUnusable, match="locked"):
            on(tmp_path).reserve(MONEY, 1, cap=100)
    on(tmp_path).reserve(MONEY, 1, cap=100)


USE = """
from datetime import date
from crossguard.cache.ledger import *
def use(folder):
    for day in (1, 2):
        try:
            Ledger(folder, lambda: date(2026, 12, day)).reserve(Unit.MICRODOLLARS, 1, 100)
        except LedgerUnusable:
            print("refused")
"""


@pytest.mark.parametrize("run", [run_on_a_full_disk, run_write_protected])
def test_what_cannot_be_written_down_is_not_allowed(tmp_path, run):
    on(tmp_path).reserve(MONEY, 5, cap=100)
    assert run(USE, tmp_path).split() == ["refused"] * 2
    assert (on(tmp_path, 1).total(MONEY), on(tmp_path, 2).total(MONEY)) == (5, 0)


SPENDER = """
import contextlib, datetime, pathlib, sys
from crossguard.cache.ledger import Ledger, OverBudget, Unit
ledger = Ledger(pathlib.Path(sys.argv[1]), lambda: datetime.date(2026, 12, 1), lock_timeout=60)
with contextlib.suppress(OverBudget):
    while True:
        ledger.reserve(Unit.MICRODOLLARS, 1, int(sys.argv[2]))
        print(flush=True)
"""


def spender(folder, cap):
    return subprocess.Popen([sys.executable, "-c", SPENDER, folder, str(cap)], stdout=subprocess.PIPE)


def test_processes_that_race_spend_exactly_the_cap(tmp_path):
    racers = [spender(tmp_path, 100) for _ in range(3)]
    assert sum(len(racer.communicate()[0].splitlines()) for racer in racers) == 100
    assert [racer.returncode for racer in racers] == [0] * 3


def test_a_process_that_is_killed_can_only_overstate(tmp_path):
    with spender(tmp_path, 10**9) as process:
        granted = len([process.stdout.readline() for _ in range(20)])
        process.kill()
        granted += len(process.stdout.readlines())
    assert on(tmp_path).total(MONEY) in (granted, granted + 1)
