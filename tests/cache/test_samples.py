"""Files as the first release wrote them. Later releases must open them, so they are never written anew."""

import shutil
from datetime import date
from pathlib import Path

import pytest

from crossguard.cache.ledger import Ledger, OverBudget, Unit
from crossguard.cache.store import Store


def sample(name, tmp_path):
    return shutil.copytree(Path(__file__).parent / "samples" / name, tmp_path / name)


def test_a_store_of_version_1_is_read_and_written(tmp_path):
    with Store(sample("store-1", tmp_path), 1_000_000) as store:
        assert [*map(store.get, ("text", "bytes", "empty"))] == [b"paid for", bytes(range(256)), b""]
        assert store.put("new", b"x")
        assert (store.usage().entries, store.problem) == (4, None)


def test_a_ledger_of_version_1_still_counts_against_the_cap(tmp_path):
    ledger = Ledger(sample("ledger-1", tmp_path), lambda: date(2026, 12, 1))
    assert (ledger.spent_today(), ledger.total(Unit.TOKENS)) == (0.314, 9_000)
    ledger.reserve(Unit.MICRODOLLARS, 6_000, cap=320_000)
    with pytest.raises(OverBudget):
        ledger.reserve(Unit.MICRODOLLARS, 1, cap=320_000)
