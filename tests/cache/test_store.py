import os
import pickle
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from crossguard.cache.store import Store
from tests.cache.faults import run_on_a_full_disk, run_write_protected

LIMIT = 1_000_000


def value(number):
    return b"%04d" % number * 200


@pytest.fixture
def folder(tmp_path):
    """Holds a closed store with a hundred entries."""
    with Store(tmp_path / "store", LIMIT) as store:
        for number in range(100):
            store.put(str(number), value(number))
    return tmp_path / "store"


def test_entries_outlive_the_process_in_a_private_folder(folder):
    with Store(folder, LIMIT) as store:
        assert (store.get("7"), store.get("absent"), store.problem) == (value(7), None, None)
        assert store.put("empty", b"") and store.get("empty") == b""
    assert folder.stat().st_mode & 0o777 == 0o700


def test_it_can_be_measured_and_cleared(folder):
    with Store(folder, LIMIT) as store:
        full = store.usage()
        assert store.clear()
        assert (full.entries, store.usage().entries, store.get("7")) == (100, 0, None)
        assert store.usage().size < full.size


def test_its_size_is_bounded_and_the_oldest_go_first(folder):
    with Store(folder, LIMIT) as store:
        for number in range(100, 160):
            store.put(str(number), bytes(30_000))
        assert not store.put("huge", bytes(LIMIT))
        assert (store.get("0"), store.get("159")) == (None, bytes(30_000))
    assert sum(file.stat().st_size for file in folder.iterdir()) <= LIMIT


def test_one_large_entry_pushes_out_the_others_and_not_itself(tmp_path):
    with Store(tmp_path, LIMIT) as store:
        for name in "abc":
            store.put(name, bytes(400_000))
        assert [store.get(name) is not None for name in "abc"] == [False, True, True]


def test_threads_share_it(folder):
    with Store(folder, LIMIT) as store, ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda number: store.put(f"new {number}", value(number)), range(40)))
        assert [store.get(f"new {number}") for number in range(40)] == [*map(value, range(40))]


class _MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_forged_row_runs_nothing_and_touches_no_file(folder, tmp_path):
    bystander, proof = tmp_path / "bystander", tmp_path / "proof"
    bystander.write_text("private")
    payload = pickle.dumps(_MakesFolder(proof))
    with closing(sqlite3.connect(folder / "cache.db")) as database, database:
        database.execute("UPDATE Cache SET mode = 4, value = ? WHERE key = '1'", (payload,))
        database.execute("UPDATE Cache SET mode = 2, filename = ? WHERE key = '2'", (str(bystander),))
        database.execute("UPDATE Cache SET raw = 0, key = ? WHERE key = '3'", (payload,))
    with Store(folder, LIMIT) as store:
        assert [store.get(key) for key in "123"] == [None] * 3
        store.clear()
    assert (proof.exists(), bystander.exists()) == (False, True)


@pytest.mark.parametrize("content", [b"", b"not a database" * 500])
def test_a_ruined_store_is_set_aside_and_rebuilt(folder, content):
    (folder / "cache.db").write_bytes(content)
    with Store(folder, LIMIT) as store:
        assert store.get("7") is None
        assert store.put("7", b"new") and store.get("7") == b"new"
    assert (folder / "damaged.db").exists() == bool(content)


def test_entries_on_sound_pages_survive_the_rebuilding(folder):
    data = bytearray((folder / "cache.db").read_bytes())
    page = data.index(value(50)) // 4096 * 4096
    data[page : page + 4096] = b"\xaa" * 4096
    (folder / "cache.db").write_bytes(data)
    with Store(folder, LIMIT) as store:
        assert store.get("50") is None
        assert "rebuilt" in store.problem
        assert sum(store.get(str(number)) == value(number) for number in range(100)) >= 95


def test_no_damage_raises_or_gives_a_wrong_value(folder, tmp_path):
    sound = (folder / "cache.db").read_bytes()
    for seed in range(60):
        dice, data = random.Random(seed), bytearray(sound)
        for _ in range(dice.choice([3, 300])):
            data[dice.randrange(dice.choice([16_384, len(data)]))] = dice.randrange(256)
        (copy := tmp_path / str(seed)).mkdir()
        (copy / "cache.db").write_bytes(data[: dice.choice([len(data), len(data), 50_000])])
        with Store(copy, LIMIT, lock_timeout=0) as store:
            assert all(store.get(str(number)) in (None, value(number)) for number in range(0, 100, 3)), seed
            assert store.put("new", b"x") and store.get("new") == b"x", (seed, store.problem)


def test_a_locked_store_is_still_read(folder):
    with closing(sqlite3.connect(folder / "cache.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with Store(folder, LIMIT, lock_timeout=0.05) as store:
            assert (store.put("new", b"x"), store.get("7")) == (False, value(7))
            assert "locked" in store.problem
    assert not (folder / "damaged.db").exists()


def test_a_folder_that_is_removed_under_it_is_made_again(folder):
    with Store(folder, LIMIT) as store:
        store.get("7")
        folder.rename(folder.with_name("gone"))
        assert store.put("new", b"x")
    with Store(folder, LIMIT) as store:
        assert store.get("new") == b"x"


USE = f"""
from crossguard.cache.store import Store
def use(folder):
    with Store(folder, {LIMIT}) as store:
        print(store.put("new", bytes(500_000)), store.get("7")[:4].decode(), store.problem is not None)
"""


@pytest.mark.parametrize("run", [run_on_a_full_disk, run_write_protected])
def test_a_store_that_cannot_be_written_is_still_read_and_left_sound(folder, run):
    assert run(USE, folder) == "False 0007 True"
    with Store(folder, LIMIT) as store:
        assert (store.usage().entries, store.problem) == (100, None)


WRITER = """
import itertools, pathlib, sys
from crossguard.cache.store import Store
store = Store(pathlib.Path(sys.argv[1]), 10**9)
for number in itertools.count():
    assert store.put(f"{sys.argv[2]} {number}", bytes([number % 256]) * 100_000)
    print(number, flush=True)
"""


def test_writers_that_are_killed_lose_nothing_that_was_stored(folder):
    writers = {
        name: subprocess.Popen([sys.executable, "-c", WRITER, folder, name], stdout=subprocess.PIPE)
        for name in "ab"
    }
    stored = {}
    for name, writer in writers.items():
        with writer:
            lines = [writer.stdout.readline() for _ in range(10)]
            writer.kill()
            stored[name] = [int(line) for line in (*lines, *writer.stdout)]
    with Store(folder, 10**9) as store:
        for name, numbers in stored.items():
            assert all(store.get(f"{name} {each}") == bytes([each % 256]) * 100_000 for each in numbers)
        assert (store.get("7"), store.problem) == (value(7), None)
