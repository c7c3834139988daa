"""The one place that runs git, on a repository whose configuration may be hostile."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crossguard.resolver.roots import find_root

_TIMEOUT_SECONDS = 120
_SAFE_OPTIONS = (
    *("--no-pager", "--no-replace-objects", "--no-optional-locks"),
    *("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"),
)
# A partial clone fetches what it lacks, with a transport or helper that its configuration names.
_SAFE_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}


class GitError(Exception):
    """A sentence for the user."""


@dataclass(frozen=True)
class Git:
    folder: Path
    """The absolute path of a work tree's root, or of a bare repository."""

    def run(self, *arguments: str, request: bytes = b"", may_find_nothing: bool = False) -> bytes:
        done = self.execute(arguments, request, subprocess.PIPE)
        if done.returncode == 0 or (done.returncode == 1 and may_find_nothing):
            return done.stdout
        raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")

    def execute(
        self, arguments: Sequence[str], request: bytes, output: int
    ) -> subprocess.CompletedProcess[bytes]:
        # The work tree is named outright, so that core.worktree cannot point git at another folder.
        folders = ("-C", str(self.folder), f"--work-tree={self.folder}")
        try:
            return subprocess.run(
                (_program(), *_SAFE_OPTIONS, *folders, *arguments),
                input=request,
                stdout=output,
                stderr=subprocess.PIPE,
                env=self._environment(),
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} gave no answer in {_TIMEOUT_SECONDS} seconds.") from None
        except OSError as error:
            raise GitError(f"git could not be started: {error.strerror}.") from error

    def _environment(self) -> dict[str, str]:
        environment = os.environ | _SAFE_ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(self.folder.parent)}
        # Git must find the repository itself, or it would not ask `safe.directory` who may own it.
        environment.pop("GIT_DIR", None)
        # The index that git hands a hook is that of the current folder's repository, and not a submodule's.
        if "GIT_INDEX_FILE" in environment and find_root(Path.cwd()) != self.folder.resolve():
            del environment["GIT_INDEX_FILE"]
        return environment


def _program() -> str:
    """Never a `git` in the current folder, where a relative entry of PATH, or Windows, would look."""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    for folder in folders:
        if found := shutil.which(os.path.join(folder, "git.exe" if os.name == "nt" else "git")):
            return found
    raise GitError("git is not installed, or is not on the PATH.")
