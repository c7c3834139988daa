"""The versions of a repository: its commits, its index and the files on disk.

Only commands that list or read stored objects are used. `diff`, `status` and `checkout` would run the
repository's filters, text converters and hooks, so files on disk are compared here instead.
"""

import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from crossguard.resolver import limits
from crossguard.resolver.configs.lock_files import LOCK_FILES
from crossguard.resolver.paths import SOURCE_SUFFIXES, has_no_suffix, is_installed
from crossguard.resolver.roots import is_git_root
from crossguard.resolver.source import Source
from crossguard.server.git_process import Git, GitError
from crossguard.server.project_file import PROJECT_FILE

__all__ = ["LINK", "ON_DISK", "SUBMODULE", "UNTRACKED", "GitError", "Repository", "Snapshot", "Stored"]

LINK, SUBMODULE = "120000", "160000"
ON_DISK = "on disk"
"""Stands for the commit of a submodule that is taken as it is checked out."""
UNTRACKED = "untracked"
"""Stands for that of a repository or work tree that merely lies inside this one."""

_RELEVANT = (*SOURCE_SUFFIXES, ".json", ".jsonc", ".prisma", "pnpm-workspace.yaml", PROJECT_FILE)
_FILE = "100644"
_CHUNK_BYTES = 2**16
_CACHED_STAT = re.compile(r"([^\0]+)\0.*\n +mtime: (\d+):(\d+)\n.*\n.*\n +size: (\d+).*\n")
_MERGED_HEAD = re.compile(r"GITHEAD_([0-9a-f]{40,64})")


class Stored(NamedTuple):
    mode: str
    object: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


Snapshot = Mapping[str, Stored]
"""Each file, link and submodule that can bear on a review, by path."""


@dataclass(frozen=True)
class _Entry:
    path: str
    stored: Stored
    is_conflicted: bool
    is_sparse: bool


class Repository:
    """One command's view of a repository: the index and the files on disk are listed once."""

    def __init__(self, folder: Path) -> None:
        """Of a bare repository only commits can be read."""
        self._root = folder.absolute()
        self._git = Git(self._root)
        self._run = self._git.run
        self._disk_path_of: dict[str, str] = {}

    @classmethod
    def at(cls, root: Path) -> "Repository":
        if not is_git_root(root):
            raise GitError(f"{root} is not a git repository.")
        return cls(root)

    def submodule(self, path: str) -> "Repository | None":
        """None unless it is checked out."""
        folder = self._root / path
        is_there = self._is_real_folder(folder) and is_git_root(folder)
        return Repository(folder) if is_there else None

    def merged_heads(self) -> list[str]:
        """The commits that are being merged into HEAD. Git runs its hook before it writes MERGE_HEAD."""
        (file,) = self.own_files("MERGE_HEAD")
        written = file.read_text(errors="replace").split() if file.is_file() else []
        named = [match[1] for match in map(_MERGED_HEAD.fullmatch, os.environ) if match]
        return list(filter(None, map(self.find, written or named)))

    def head(self) -> str | None:
        """None before the first commit."""
        return self.find("HEAD")

    def commit(self, ref: str) -> str:
        if commit := self.find(ref):
            return commit
        if self.find(f"origin/{ref}"):
            raise GitError(f"This repository has no branch {ref}. Did you mean origin/{ref}?")
        if self.is_shallow():
            raise GitError(f"This shallow clone has no commit {ref}. Fetch it, or run git fetch --unshallow.")
        raise GitError(f"This repository has no commit, branch or tag {ref}.")

    def is_shallow(self) -> bool:
        return self._run("rev-parse", "--is-shallow-repository").strip() == b"true"

    def merge_base(self, one: str, other: str) -> str | None:
        return self._run("merge-base", one, other, may_find_nothing=True).decode().strip() or None

    def tree(self, commit: str | None) -> Snapshot:
        """Empty for None."""
        listing = self._run("ls-tree", "-r", "-z", "--full-tree", commit) if commit else b""
        return {
            path: Stored(mode, name)
            for (mode, _, name), path in _records(listing)
            if _is_reviewed(mode, path)
        }

    def file_at(self, commit: str | None, path: str) -> Source | None:
        """Of any kind. None if the commit, or the clone, lacks it."""
        query = ("ls-tree", "-z", "--full-tree", commit or "", "--", f":(literal){path}")
        records = _records(self._run(*query) if commit else b"")
        return self.sources({found: Stored(mode, blob) for (mode, _, blob), found in records}, [path]).get(
            path
        )

    def indexed_paths(self) -> list[str]:
        """Of every kind, submodules too."""
        return os.fsdecode(self._run("ls-files", "-z")).split("\0")[:-1]

    def setting(self, name: str, kind: str) -> str | None:
        value = self._run("config", "-z", f"--type={kind}", "--get", name, may_find_nothing=True)
        return os.fsdecode(value[:-1]) if value else None

    def own_files(self, *names: str) -> list[Path]:
        """Where git keeps these. A linked worktree shares some of them with the main one."""
        listing = self._run("rev-parse", *(word for name in names for word in ("--git-path", name)))
        return [self._root / line for line in os.fsdecode(listing).split("\n")[: len(names)]]

    def index(self) -> Snapshot:
        if conflict := next((entry for entry in self._entries if entry.is_conflicted), None):
            raise GitError(f"{conflict.path} has a merge conflict. Resolve it and stage the file.")
        return {entry.path: entry.stored for entry in self._entries}

    def working_tree(self) -> Snapshot:
        """Tracked files and new ones that are not ignored. What a sparse checkout leaves out is unchanged."""
        return {entry.path: entry.stored for entry in self._entries if entry.is_sparse} | self.on_disk

    @cached_property
    def on_disk(self) -> dict[str, Stored]:
        new = os.fsdecode(self._run("ls-files", "-z", "--others", "--exclude-standard")).split("\0")[:-1]
        indexed = {entry.path: entry.stored for entry in self._entries}
        # A repository that was cloned into this one is listed as a folder.
        paths = {*indexed, *(path.rstrip("/") for path in new if _is_relevant(path))}
        snapshot = {
            path: found for path in sorted(paths) if (found := self._look_at(path, indexed.get(path)))
        }
        differing = [
            path for path in snapshot.keys() & indexed if snapshot[path].object != indexed[path].object
        ]
        for path in self._untouched(self.filtered(path for path in differing if snapshot[path].is_file)):
            snapshot[path] = indexed[path]
            self._disk_path_of[indexed[path].object] = path
        return snapshot

    def filtered(self, paths: Iterable[str]) -> list[str]:
        """Those that git stores through a filter such as git-crypt's, so that their blobs may be no code."""
        if not (request := b"".join(os.fsencode(path) + b"\0" for path in paths)):
            return []
        reply = os.fsdecode(self._run("check-attr", "-z", "--stdin", "filter", request=request)).split("\0")
        drivers = zip(reply[:-1:3], reply[2::3], strict=True)
        return [path for path, driver in drivers if driver not in ("unspecified", "unset", "set")]

    def sources(self, snapshot: Snapshot, paths: Iterable[str]) -> dict[str, Source]:
        """The text of each of these that is a file there, less those that the clone lacks."""
        blobs = {path: snapshot[path].object for path in paths if path in snapshot and snapshot[path].is_file}
        contents = dict(self._contents(set(blobs.values())))
        return {
            path: Source.from_bytes(path, contents[blob]) for path, blob in blobs.items() if blob in contents
        }

    def export(self, commit: str, folder: Path) -> None:
        """Writes the commit's code and configuration, less any file that the clone lacks."""
        paths_of: dict[str, list[str]] = {}
        for path, stored in self.tree(commit).items():
            if stored.is_file:
                paths_of.setdefault(stored.object, []).append(path)
        for blob, data in self._contents(paths_of):
            for path in paths_of[blob]:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(data)

    def find(self, ref: str) -> str | None:
        """The commit, if the clone has it."""
        query = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        found = self._run(*query, may_find_nothing=True).decode().strip()
        return found if found.isalnum() else None

    @cached_property
    def _entries(self) -> list[_Entry]:
        return [
            _Entry(path, Stored(mode, blob), is_conflicted=stage != "0", is_sparse=tag == "S")
            for (tag, mode, blob, stage), path in _records(self._run("ls-files", "-z", "-t", "--stage"))
            if _is_reviewed(mode, path)
        ]

    def _look_at(self, path: str, indexed: Stored | None) -> Stored | None:
        """None for what git would not store, and for what is reached through a link."""
        file = self._root / path
        try:
            status = file.lstat()
            if not self._is_real_folder(file.parent):
                return None
            if stat.S_ISLNK(status.st_mode):
                target = os.fsencode(os.readlink(file))
                return Stored(LINK, self._hash(len(target), [target]))
            if stat.S_ISDIR(status.st_mode):
                if indexed is None or indexed.mode != SUBMODULE:
                    return Stored(SUBMODULE, UNTRACKED) if is_git_root(file) else None
                return Stored(SUBMODULE, ON_DISK) if is_git_root(file) else indexed
            if not stat.S_ISREG(status.st_mode):
                return None
            with file.open("rb") as stream:
                if has_no_suffix(path) and not Source(path, stream.peek()).is_node_program:
                    return indexed
                blob = self._hash(status.st_size, iter(lambda: stream.read(_CHUNK_BYTES), b""))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            if has_no_suffix(path) and indexed is None:
                return None
            raise GitError(f"{path} cannot be compared: {error.strerror}.") from error
        self._disk_path_of[blob] = path
        return Stored(_FILE, blob)

    def _hash(self, size: int, chunks: Iterable[bytes]) -> str:
        algorithm = "sha256" if self._entries and len(self._entries[0].stored.object) == 64 else "sha1"
        digest = hashlib.new(algorithm, b"blob %d\0" % size, usedforsecurity=False)
        for chunk in chunks:
            digest.update(chunk)
        return digest.hexdigest()

    def _untouched(self, paths: Collection[str]) -> Iterator[str]:
        """Those whose time and size are as the index notes them. Git, too, then spares itself the filter."""
        listing = os.fsdecode(self._run("ls-files", "-z", "--debug")) if paths else ""
        noted = {path: tuple(map(int, numbers)) for path, *numbers in _CACHED_STAT.findall(listing)}
        for path in paths:
            status = (self._root / path).lstat()
            if noted.get(path) == (*divmod(status.st_mtime_ns, 10**9), status.st_size):
                yield path

    def _is_real_folder(self, folder: Path) -> bool:
        while folder != self._root:
            if folder.is_symlink():
                return False
            folder = folder.parent
        return True

    def _contents(self, blobs: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Leaves out those that the clone lacks."""
        for blob in self._disk_path_of.keys() & blobs:
            with (self._root / self._disk_path_of[blob]).open("rb") as stream:
                yield blob, _read_blob(stream, blob, os.fstat(stream.fileno()).st_size)
        wanted = set(blobs) - self._disk_path_of.keys()
        for blob, data in self._stored_contents(sorted(wanted)):
            wanted.remove(blob)
            yield blob, data
        if wanted:
            # Git gives up at an object that it may not fetch, so those after it are asked for again.
            present = self._run(
                "cat-file", "--batch-check=%(objectname)", "--batch-all-objects", "--unordered"
            )
            yield from self._stored_contents(sorted(wanted.intersection(present.decode().split())))

    def _stored_contents(self, blobs: list[str]) -> Iterator[tuple[str, bytes]]:
        if not blobs:
            return
        with tempfile.TemporaryFile() as reply:
            request = "".join(f"{blob}\n" for blob in blobs).encode()
            self._git.execute(("cat-file", "--batch"), request, reply.fileno())
            total = os.fstat(reply.fileno()).st_size
            reply.seek(0)
            while header := reply.readline().split():
                if len(header) == 3:
                    blob, size, start = header[0].decode(), int(header[2]), reply.tell()
                    if start + size < total:
                        yield blob, _read_blob(reply, blob, size)
                    reply.seek(start + size + 1)


def _read_blob(stream: IO[bytes], blob: str, size: int) -> bytes:
    """A file past the limit is not loaded. Its stand-in is too large as well, and changes with it."""
    return stream.read(size) if size <= limits.FILE_BYTES else blob.encode().ljust(limits.FILE_BYTES + 1)


def _records(listing: bytes) -> Iterator[tuple[list[str], str]]:
    for record in os.fsdecode(listing).split("\0")[:-1]:
        fields, _, path = record.partition("\t")
        yield fields.split(), path


def _is_reviewed(mode: str, path: str) -> bool:
    """Not the paths that only a forged tree holds."""
    if not (_is_relevant(path) or (mode == SUBMODULE and not is_installed(path))):
        return False
    parts = path.replace("\\", "/").split("/")
    return {"", ".", "..", ".git"}.isdisjoint(parts) and not os.path.splitdrive(path)[0]


def _is_relevant(path: str) -> bool:
    """Lock files are large, and only tell which names are packages: the one on disk serves every version."""
    is_of_kind = path.endswith(_RELEVANT) or has_no_suffix(path)
    return is_of_kind and not path.endswith(LOCK_FILES) and not is_installed(path)
