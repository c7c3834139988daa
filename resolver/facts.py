"""Index facts: the little that is kept in memory for every file of the workspace."""

import zlib
from collections.abc import Hashable, Iterable

from msgspec import Struct

LOCAL = -1
"""In place of the position of an import: the name is declared in this file."""

_WORD_BYTES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_$" else ord(" ") for byte in range(256)
)


class ImportFact(Struct, array_like=True, gc=False):
    specifier: str
    line: int
    start: int
    end: int
    names: tuple[str, ...] = ()
    """As the other module exports them."""
    passed_on: tuple[str, ...] = ()
    """Those of `names` that the file exports again and has no other use for."""
    takes_all: bool = False
    """The file holds the whole namespace."""
    is_reexport: bool = False
    is_type_only: bool = False
    is_require: bool = False


class Declared(Struct, array_like=True, gc=False, tag=0):
    """An export whose code is in this file."""

    line: int
    offset: int
    name: str = ""
    """The declared identifier, if there is one."""
    is_type: bool = False


class Forwarded(Struct, array_like=True, gc=False, tag=1):
    """An export that stands for an import: for one of its names, or without one for its namespace."""

    position: int
    name: str | None


class Heritage(Struct, array_like=True, gc=False, frozen=True):
    """A dotted name that a class, an interface or a constant takes its type from."""

    position: int
    names: tuple[str, ...]
    """The first is the name that the other module exports, or with `LOCAL` the declared name."""


class FileFacts(Struct, array_like=True, gc=False):
    """A position is an index into `imports`."""

    imports: list[ImportFact]
    exports: dict[str, Declared | Forwarded]
    stars: list[int]
    """The positions of the imports whose every name is exported again."""
    heritage: list[Heritage]
    words: bytes
    """The `word_hashes` of the text, each with a space on both sides."""
    is_commonjs: bool = False
    damaged_line: int | None = None
    """Where a syntax error may hide an export."""

    def shape(self) -> Hashable:
        """Equal for two versions of a file if every import, export and heritage leads to the same place."""
        return (
            tuple((i.specifier, i.names, i.passed_on, i.takes_all, i.is_require) for i in self.imports),
            tuple(
                (name, e.name, e.is_type) if isinstance(e, Declared) else (name, e.position, e.name)
                for name, e in self.exports.items()
            ),
            tuple(self.stars),
            tuple(self.heritage),
            self.is_commonjs,
            self.damaged_line is None,
        )


def words_of(data: bytes) -> list[bytes]:
    return data.translate(_WORD_BYTES).split()


def word_hashes(words: Iterable[bytes]) -> list[bytes]:
    """Any word may be a secret, and facts are stored. 24 bits find a name, and cannot give a word back."""
    return [b"%06x" % (checksum & 0xFFFFFF) for checksum in map(zlib.crc32, set(words))]
