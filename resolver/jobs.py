"""What passes between a workspace and its worker processes."""

from typing import IO

from msgspec import Struct

from crossguard.resolver.body import Body
from crossguard.resolver.disk import Stamp
from crossguard.resolver.facts import FileFacts
from crossguard.resolver.source import Unreadable


class Job(Struct, array_like=True, eq=False):
    root: str
    path: str
    data: bytes | None = None
    """Without it the worker reads the file."""
    known_digest: str = ""
    """Content with this digest is not parsed again."""
    wants_body: bool = False


class Outcome(Struct, array_like=True, gc=False):
    """With neither facts nor an obstacle, the content has the known digest."""

    stamp: Stamp | None
    digest: str
    facts: FileFacts | None = None
    unreadable: Unreadable | None = None
    body: Body | None = None


def write_frame(stream: IO[bytes], payload: bytes) -> None:
    stream.write(len(payload).to_bytes(4) + payload)
    stream.flush()


def read_frame(stream: IO[bytes]) -> bytes | None:
    """None once the other side has gone."""
    header = stream.read(4)
    size = int.from_bytes(header)
    payload = stream.read(size)
    return payload if len(header) == 4 and len(payload) == size else None
