"""Records that must outlast a killed process, one file each. Unlike the store, it drops none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class JournalBusy(Exception):
    """Another process has it open."""


class Journal:
    """Faults of the disk are raised as `OSError`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def locked(self, seconds: float = 0) -> Iterator[None]:
        """For this process alone. After waiting for that many seconds, it raises `JournalBusy`."""
        from filelock import FileLock, Timeout

        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / "lock").acquire(timeout=seconds)
        except Timeout:
            raise JournalBusy from None
        with lock:
            yield

    def read(self) -> dict[str, bytes]:
        return {file.stem: file.read_bytes() for file in sorted(self.folder.glob("*.json"))}

    def write(self, name: str, record: bytes) -> None:
        draft = self.folder / f"{name}.draft"
        with draft.open("wb") as stream:
            stream.write(record)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(self.file(name))

    def remove(self, name: str) -> None:
        self.file(name).unlink(missing_ok=True)

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.json"
