"""A review while its cache, its ledger or its own process fails, or while another process spends."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

from crossguard.cache.store import Store
from crossguard.review.findings import Level, Origin
from crossguard.review.report import Status
from tests.fixture import inspecting
from tests.model.desk import LEAK, ORDERS
from tests.scripted_model import Gate, reports, verdict

INJECTION = """
//- app.ts
import { exec } from "node:child_process";
import express from "express";
express().get("/ping", (req, res) => exec(`ping ${req.query.host}`));
"""
REVIEWER = """
import sys
from pathlib import Path
from tests.model.desk import Desk

desk = Desk(Path(sys.argv[1]), sys.argv[2])
desk.restart(daily_budget=float(sys.argv[3]))
inspection = desk.inspect()
desk.recall()
desk.reviewer.probe()
print("ready", file=sys.stderr, flush=True)
print(desk.review(inspection, notes=sys.argv[4]).status, end="")
"""


def reviewing(desk, budget, notes=""):
    command = [sys.executable, "-c", REVIEWER, desk.folder, desk.url, str(budget), notes]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=PIPE, stderr=PIPE, text=True)


def test_two_processes_race_for_the_last_cent(desk, model):
    model.on_review(gate := Gate(reports()))
    racers = [reviewing(desk, 0.2, notes) for notes in "ab"]
    with ThreadPoolExecutor() as pool:
        finishing = as_completed([pool.submit(racer.communicate) for racer in racers])
        loser, _ = next(finishing).result()
        gate.open()
        winner, _ = next(finishing).result()
    assert (loser, winner, len(model.requests)) == ("error", "complete", 1)


def test_processes_that_review_the_same_code_at_once_pay_once(desk, model):
    model.on_review(gate := Gate(reports(LEAK)))
    racers = [reviewing(desk, 2) for _ in range(3)]
    assert [racer.stderr.readline() for racer in racers] == ["ready\n"] * 3
    assert gate.reached.wait(120)
    gate.open()
    assert ([racer.communicate()[0] for racer in racers], len(model.requests)) == (["complete"] * 3, 2)


def test_a_process_killed_in_mid_review_leaves_its_reservation_and_what_it_paid_for(desk, model):
    model.on_review(reports(LEAK))
    model.on_verify(gate := Gate(verdict()), verdict())
    with reviewing(desk, 2) as process:
        assert gate.reached.wait(120)
        process.kill()
    gate.open()
    assert desk.ledger.spent_today() > 0.08
    assert [each.level for each in desk.review().findings] == [Level.ERROR]
    assert (len(model.reviews), len(model.verifications)) == (1, 2)


def test_a_ledger_that_cannot_be_trusted_stops_spending_and_the_cache_and_checks_go_on(desk, model):
    desk.review()
    (file,) = desk.ledger.folder.iterdir()
    file.write_bytes(b"")
    with inspecting(desk.folder / "project", INJECTION) as inspector:
        report = desk.review(inspector.inspect("app.ts"))
    assert (report.status, [each.origin for each in report.findings]) == (Status.ERROR, [Origin.CHECK])
    assert str(file) in desk.reviewer.halt.message
    assert (desk.review().status, len(model.requests)) == (Status.COMPLETE, 1)


def test_a_ledger_that_is_ruined_during_a_review_stops_the_verifier(desk, model):
    def ruin_the_ledger(request):
        next(desk.ledger.folder.iterdir()).write_bytes(b"junk")
        return reports(LEAK)

    model.on_review(ruin_the_ledger)
    report = desk.review()
    assert (report.status, len(report.findings), model.verifications) == (Status.DEGRADED, 1, [])
    assert "ledger" in report.problems[0]


def test_a_ruined_cache_costs_one_more_review_and_then_serves_again(desk, model):
    model.on_review(reports(LEAK))
    findings = desk.review().findings
    desk.store.close()
    desk.store = Store(desk.store.folder.with_name("ruined"), desk.store.size_limit)
    desk.store.folder.mkdir()
    (desk.store.folder / "cache.db").write_bytes(b"junk" * 2_000)
    desk.restart()
    assert desk.review().findings == desk.review().findings == findings
    assert (len(model.reviews), (desk.store.folder / "damaged.db").exists()) == (2, True)


def test_with_a_locked_cache_nothing_is_paid_for_twice_and_the_user_is_told_once(desk, model, caplog):
    model.on_review(reports(LEAK))
    desk.review()
    desk.store.close()
    desk.store = Store(desk.store.folder, desk.store.size_limit, lock_timeout=0.05)
    desk.restart()
    edited = ORDERS.replace("res.json", "res.send")
    with closing(sqlite3.connect(desk.store.folder / "cache.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert [desk.review(each).spending.requests for each in (ORDERS, edited, edited)] == [0, 2, 0]
    (warning,) = caplog.messages
    assert "locked" in warning and "will not outlast" in warning
