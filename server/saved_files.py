"""Patches a file in the form in which it was saved, and writes several files, all or none."""

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Self

from crossguard.resolver.source import Source
from crossguard.review.fixes.patch import Patch

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_BOM = "\ufeff"


class Refused(Exception):
    """The message is a sentence that names the file and the cause."""


@dataclass(frozen=True)
class SavedFile:
    path: str
    encoding: str
    lines: tuple[str, ...]
    """With their own line ends, and the BOM. A byte that is not valid stands as a surrogate."""

    @classmethod
    def read(cls, root: Path, path: str) -> Self:
        try:
            if (root / path).resolve() != root.resolve() / path or not (root / path).is_file():
                raise Refused(f"{path} is no longer a file of the workspace.")
            raw = (root / path).read_bytes()
            encoding = _UTF16.get(raw[:2], "utf-8")
            return cls(path, encoding, tuple(lines_of(raw.decode(encoding, "surrogateescape"))))
        except OSError as error:
            raise Refused(f"{path} cannot be read ({error.strerror}).") from None
        except UnicodeError:
            raise Refused(f"{path} is not valid UTF-16.") from None

    @property
    def raw(self) -> bytes:
        return "".join(self.lines).encode(self.encoding, "surrogateescape")

    @property
    def source(self) -> Source:
        return Source.from_bytes(self.path, self.raw)

    def line_end(self, index: int = 0) -> str:
        """That of this line, or of the nearest one before it that has one."""
        ends = (line[len(line.rstrip("\r\n")) :] for line in reversed(self.lines[: index + 1]))
        return next(filter(None, ends), "\n")

    def patched(self, patch: Patch) -> Self:
        """Each line that the patch leaves alone keeps its bytes."""
        if self.source != patch.before:
            raise Refused(f"{self.path} has changed since it was reviewed.")
        old, new = lines_of(patch.before.text()), lines_of(patch.after.text())
        bom = _BOM if self.lines[0].startswith(_BOM) else ""
        saved, lines = [self.lines[0].removeprefix(bom), *self.lines[1:]], list[str]()
        for kind, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes():
            if kind == "equal":
                lines += saved[first:last]
            elif re.search("[\udc80-\udcff]", "".join(saved[first:last])):
                raise Refused(f"Line {first + 1} of {self.path} is not valid UTF-8. Save the file as UTF-8.")
            else:
                lines += (line.replace("\n", self.line_end(first)) for line in new[start:end])
        return replace(self, lines=(bom + lines[0], *lines[1:]))


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def write_all(root: Path, changes: Sequence[tuple[SavedFile, SavedFile]]) -> None:
    """Takes each file as it was read, and as it is to be. If one cannot be written, none is."""
    drafts: list[Path] = []
    done: list[tuple[Path, Path]] = []
    path = ""
    try:
        pairs = []
        for old, new in changes:
            file = root / (path := old.path)
            if not (os.access(file, os.W_OK) and file.stat().st_mode & 0o222):
                raise Refused(f"{path} is read-only.")
            pairs.append((file, _draft(file, new.raw, drafts), _draft(file, old.raw, drafts)))
        for old, _ in changes:
            if SavedFile.read(root, old.path) != old:
                raise Refused(f"{old.path} has changed since it was reviewed.")
        for file, draft, backup in pairs:
            path = file.relative_to(root).as_posix()
            done.append((file, backup))
            os.replace(draft, file)
        done.clear()
    except OSError as error:
        raise Refused(f"{path} cannot be written ({error.strerror}).") from None
    finally:
        for file, backup in done:
            with suppress(OSError):
                os.replace(backup, file)
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _draft(file: Path, content: bytes, drafts: list[Path]) -> Path:
    """Beside the file, so that it can take the file's place in one step."""
    descriptor, name = tempfile.mkstemp(prefix=".crossguard-", dir=file.parent)
    drafts.append(Path(name))
    with open(descriptor, "wb") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(descriptor)
    shutil.copymode(file, name)
    with suppress(AttributeError, OSError):
        os.chown(name, file.stat().st_uid, file.stat().st_gid)
    return Path(name)
