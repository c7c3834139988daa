"""The one place that runs git, on a repository whose configuration may be hostile.

Only commands that list or read stored objects are used. `diff`, `status` and `checkout` would run the
repository's filters, text converters and hooks, so files on disk are compared here instead.
"""

import hashlib
import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from crossguard.resolver import limits
from crossguard.resolver.configs.lock_files import LOCK_FILES
from crossguard.resolver.paths import SOURCE_SUFFIXES, has_no_suffix, is_installed
from crossguard.resolver.roots import is_git_root
from crossguard.resolver.source import Source
from crossguard.server.project_file import PROJECT_FILE

Snapshot = Mapping[str, str]
"""The object id of each regular file that can bear on a review, by path."""

_RELEVANT = (*SOURCE_SUFFIXES, ".json", ".jsonc", ".prisma", "pnpm-workspace.yaml", PROJECT_FILE)
_CHUNK_BYTES = 2**16
_TIMEOUT_SECONDS = 120

_SAFE_OPTIONS = (
    *("--no-pager", "--no-replace-objects", "--no-optional-locks"),
    *("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"),
)
# A partial clone fetches what it lacks, with a transport or helper that its configuration names.
_SAFE_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}


class GitError(Exception):
    """A sentence for the user."""


def changed_paths(root: Path) -> list[str]:
    """The files on disk that differ from the last commit, new ones included, sorted."""
    repository = Repository.at(root)
    committed, on_disk = repository.tree(repository.head()), repository.working_tree()
    return sorted(path for path, (_, now) in repository.differences(committed, on_disk).items() if now)


@dataclass(frozen=True)
class _Entry:
    path: str
    blob: str
    is_conflicted: bool
    is_sparse: bool


class Repository:
    """One command's view of a repository: the index and the files on disk are listed once."""

    def __init__(self, git_folder: Path, root: Path | None = None) -> None:
        """Without a root only commits can be read."""
        self._git_folder = git_folder.absolute()
        self._root = (root or git_folder).absolute()
        self._disk_path_of: dict[str, str] = {}

    @classmethod
    def at(cls, root: Path) -> "Repository":
        if not is_git_root(root):
            raise GitError(f"{root} is not a git repository.")
        return cls(root / ".git", root)

    def head(self) -> str | None:
        """None before the first commit."""
        return self._find("HEAD")

    def commit(self, ref: str) -> str:
        if commit := self._find(ref):
            return commit
        if self._find(f"origin/{ref}"):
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
        return {path: blob for (mode, _, blob), path in _records(listing) if _is_reviewed(mode, path)}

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
        return {entry.path: entry.blob for entry in self._entries}

    def working_tree(self) -> Snapshot:
        """Tracked files and new ones that are not ignored. What a sparse checkout leaves out is unchanged."""
        return {entry.path: entry.blob for entry in self._entries if entry.is_sparse} | self.on_disk

    @cached_property
    def on_disk(self) -> dict[str, str]:
        new = os.fsdecode(self._run("ls-files", "-z", "--others", "--exclude-standard")).split("\0")
        paths = {*(entry.path for entry in self._entries), *(p for p in new if _is_relevant(p))}
        algorithm = "sha256" if self._entries and len(self._entries[0].blob) == 64 else "sha1"
        snapshot = {path: blob for path in sorted(paths) if (blob := self._hash_file(path, algorithm))}
        self._disk_path_of = {blob: path for path, blob in snapshot.items()}
        return snapshot

    def differences(self, old: Snapshot, new: Snapshot) -> dict[str, tuple[Source | None, Source | None]]:
        """Both texts of each file that differs in more than its encoding or line ends."""
        paths = sorted(path for path in {*old, *new} if old.get(path) != new.get(path))
        contents = dict(self._contents({side[path] for path in paths for side in (old, new) if path in side}))

        def text(side: Snapshot, path: str) -> Source | None:
            if path not in side:
                return None
            if side[path] not in contents:
                raise GitError(
                    f"This clone lacks the content of {path}, and Crossguard never fetches. "
                    "Clone without --filter, or run git fetch --refetch --no-filter."
                )
            return Source.from_bytes(path, contents[side[path]])

        pairs = {path: (text(old, path), text(new, path)) for path in paths}
        return {path: (before, after) for path, (before, after) in pairs.items() if before != after}

    def source(self, snapshot: Snapshot, path: str) -> Source | None:
        return self.differences({}, {path: snapshot[path]})[path][1] if path in snapshot else None

    def export(self, commit: str, folder: Path) -> None:
        """Writes the commit's code and configuration, less any file that the clone lacks."""
        paths_of: dict[str, list[str]] = {}
        for path, blob in self.tree(commit).items():
            paths_of.setdefault(blob, []).append(path)
        for blob, data in self._contents(paths_of):
            for path in paths_of[blob]:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(data)

    def _find(self, ref: str) -> str | None:
        query = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        found = self._run(*query, may_find_nothing=True).decode().strip()
        return found if found.isalnum() else None

    @cached_property
    def _entries(self) -> list[_Entry]:
        return [
            _Entry(path, blob, is_conflicted=stage != "0", is_sparse=tag == "S")
            for (tag, mode, blob, stage), path in _records(self._run("ls-files", "-z", "-t", "--stage"))
            if _is_reviewed(mode, path)
        ]

    def _hash_file(self, path: str, algorithm: str) -> str | None:
        """None for anything but a regular file that is reached without a link."""
        file = self._root / path
        try:
            status = file.lstat()
            if not stat.S_ISREG(status.st_mode) or not self._is_real_folder(file.parent):
                return None
            digest = hashlib.new(algorithm, b"blob %d\0" % status.st_size, usedforsecurity=False)
            with file.open("rb") as stream:
                while chunk := stream.read(_CHUNK_BYTES):
                    digest.update(chunk)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise GitError(f"{path} cannot be compared: {error.strerror}.") from error
        return digest.hexdigest()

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
        if not (stored := sorted(set(blobs) - self._disk_path_of.keys())):
            return
        with tempfile.TemporaryFile() as reply:
            request = "".join(f"{blob}\n" for blob in stored).encode()
            # Git gives up at an object that it may not fetch. The caller names the file that is missing.
            self._execute(("cat-file", "--batch"), request, reply.fileno())
            total = os.fstat(reply.fileno()).st_size
            reply.seek(0)
            while header := reply.readline().split():
                if len(header) == 3:
                    blob, size, start = header[0].decode(), int(header[2]), reply.tell()
                    if start + size < total:
                        yield blob, _read_blob(reply, blob, size)
                    reply.seek(start + size + 1)

    def _run(self, *arguments: str, may_find_nothing: bool = False) -> bytes:
        done = self._execute(arguments, b"", subprocess.PIPE)
        if done.returncode == 0 or (done.returncode == 1 and may_find_nothing):
            return done.stdout
        raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")

    def _execute(
        self, arguments: tuple[str, ...], request: bytes, output: int
    ) -> subprocess.CompletedProcess[bytes]:
        # Named outright, so that core.worktree cannot point git at another folder.
        folders = ("-C", str(self._root), f"--git-dir={self._git_folder}", f"--work-tree={self._root}")
        try:
            return subprocess.run(
                (_program(), *_SAFE_OPTIONS, *folders, *arguments),
                input=request,
                stdout=output,
                stderr=subprocess.PIPE,
                env=os.environ | _SAFE_ENVIRONMENT,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} gave no answer in {_TIMEOUT_SECONDS} seconds.") from None
        except OSError as error:
            raise GitError(f"git could not be started: {error.strerror}.") from error


def _program() -> str:
    """Never a `git` in the current folder, where a relative entry of PATH, or Windows, would look."""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    for folder in folders:
        if found := shutil.which(os.path.join(folder, "git.exe" if os.name == "nt" else "git")):
            return found
    raise GitError("git is not installed, or is not on the PATH.")


def _read_blob(stream: IO[bytes], blob: str, size: int) -> bytes:
    """A file past the limit is not loaded. Its stand-in is too large as well, and changes with it."""
    return stream.read(size) if size <= limits.FILE_BYTES else blob.encode().ljust(limits.FILE_BYTES + 1)


def _records(listing: bytes) -> Iterator[tuple[list[str], str]]:
    for record in os.fsdecode(listing).split("\0")[:-1]:
        fields, _, path = record.partition("\t")
        yield fields.split(), path


def _is_reviewed(mode: str, path: str) -> bool:
    """Not links and submodules, nor the paths that only a forged tree holds."""
    if not (mode.startswith("100") and _is_relevant(path)):
        return False
    parts = path.replace("\\", "/").split("/")
    return {"", ".", "..", ".git"}.isdisjoint(parts) and not os.path.splitdrive(path)[0]


def _is_relevant(path: str) -> bool:
    """Lock files are large, and only tell which names are packages: the one on disk serves every version."""
    is_of_kind = path.endswith(_RELEVANT) or (bool(path) and has_no_suffix(path))
    return is_of_kind and not path.endswith(LOCK_FILES) and not is_installed(path)
