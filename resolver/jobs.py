"""What passes between a workspace and its worker processes."""

import os
from typing import IO

from msgspec import Struct

from crossguard.resolver.body import Body
from crossguard.resolver.disk import Stamp, read_file
from crossguard.resolver.facts import FileFacts
from crossguard.resolver.source import Source, Unreadable


class Job(Struct, array_like=True, eq=False):
    root: bytes
    """As the system spells it, which need not be UTF-8."""
    path: str
    data: bytes | None = None
    """Without it the worker reads the file."""
    known_digest: str = ""
    """Content with this digest is not parsed again."""
    wants_body: bool = False
    wants_facts: bool = True
    """With neither, it only asks whether the file is intact."""

    def read(self) -> tuple[Source | Unreadable, Stamp | None]:
        if self.data is None:
            return read_file(os.fsdecode(self.root), self.path)
        return Source(self.path, self.data), None


class Outcome(Struct, array_like=True, gc=False):
    """With neither facts nor an obstacle, the content has the known digest."""

    stamp: Stamp | None
    digest: str
    facts: FileFacts | None = None
    unreadable: Unreadable | None = None
    body: Body | None = None
    is_intact: bool = False


def write_frame(stream: IO[bytes], payload: bytes) -> None:
    stream.write(len(payload).to_bytes(4) + payload)
    stream.flush()


def read_frame(stream: IO[bytes]) -> bytes | None:
    """None once the other side has gone."""
    header = stream.read(4)
    size = int.from_bytes(header)
    payload = stream.read(size)
    return payload if len(header) == 4 and len(payload) == size else None
