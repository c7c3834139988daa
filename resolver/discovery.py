"""Which files belong to the workspace: all that git would not ignore."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from crossguard.resolver.files import Files, Kind
from crossguard.resolver.ignoring import AskGit, FolderRules, GitState, IgnoreRules
from crossguard.resolver.limits import FOLDER_DEPTH
from crossguard.resolver.memo import remembered
from crossguard.resolver.paths import (
    SOURCE_SUFFIXES,
    below,
    child,
    folder_of,
    has_no_suffix,
    is_outside,
    upward,
)
from crossguard.resolver.source import Source

_NEVER_ENTERED = frozenset({".git", ".hg", ".jj", ".svn", "node_modules"})
_WALK_INPUT = "walk"
_GIT_INPUT = "git"


class Discovery:
    """Symbolic links are passed over: what they lead to inside the workspace is found by its real path."""

    def __init__(self, files: Files, ask_git: AskGit = lambda _: None) -> None:
        self.memo = files.memo
        self._files = files
        self._ask_git = ask_git
        self._repositories: dict[str, GitState | None] = {}
        self._admitted: set[str] = set()
        self._is_walked = False
        self._was_asked = False

    @property
    def is_walked(self) -> bool:
        """Whether the index has listed every folder. Until then, no import is worth the wait for that."""
        if not self._is_walked:
            self._was_asked = True
            self.memo.reading.append(_WALK_INPUT)
        return self._is_walked

    def finish_walk(self) -> None:
        self._is_walked = True
        if self._was_asked:
            self.memo.forget([_WALK_INPUT])

    def walk(self) -> Iterator[str]:
        """Each folder that is not ignored, parents first."""
        pending = [""]
        while pending:
            yield (folder := pending.pop())
            pending += reversed(self.folders_in(folder))

    @remembered
    def folders(self) -> Sequence[str]:
        return tuple(self.walk())

    @remembered
    def sources(self) -> Sequence[str]:
        return tuple(sorted(path for folder in self.folders() for path in self.sources_in(folder)))

    @remembered
    def ending_with(self, suffix: str) -> Sequence[str]:
        return tuple(sorted(path for folder in self.folders() for path in self._files_in(folder, (suffix,))))

    @remembered
    def folders_in(self, folder: str) -> Sequence[str]:
        if (rules := self._rules(folder)) is None:
            return ()
        names = sorted(name for name in self._files.subfolders(folder) if name not in _NEVER_ENTERED)
        return tuple(path for name in names if not self._ignores(rules, path := child(folder, name), True))

    @remembered
    def sources_in(self, folder: str) -> Sequence[str]:
        return (*self._files_in(folder, SOURCE_SUFFIXES), *self._programs_in(folder))

    def links(self) -> Iterator[str]:
        """The symbolic links that are not ignored."""
        for folder in self.folders():
            names = (name for name, entry in self._files.listing(folder).items() if isinstance(entry, str))
            yield from (path for name in names if not self.is_ignored(path := child(folder, name)))

    def is_ignored(self, path: str) -> bool:
        if not path:
            return False
        if is_outside(path) or path.count("/") >= FOLDER_DEPTH:
            return True
        folder, _, name = path.rpartition("/")
        if name in _NEVER_ENTERED or (rules := self._rules(folder)) is None:
            return True
        return self._ignores(rules, path, self._files.locate(path) == (path, Kind.FOLDER))

    def is_matched(self, path: str) -> bool:
        """Whether it is ignored, or would be if it were not tracked."""
        rules = None if self.is_ignored(path) else self._rules(folder_of(path))
        return rules is None or rules.matches(path, self._files.locate(path) == (path, Kind.FOLDER))

    def admit(self, files: Iterable[str]) -> bool:
        """Counts these files as tracked. True if one was ignored, so that `forget_git` is due."""
        ignored = list(filter(self.is_ignored, files))
        self._admitted.update(entry for file in ignored for entry in upward(file))
        return bool(ignored)

    def ask_git_again(self) -> bool:
        """True if git now ignores other files, so that `forget_git` is due."""
        earlier = self._repositories
        self._repositories = {folder: self._ask_git(Path(self._files.root, folder)) for folder in earlier}
        return any(self._differs(folder, earlier[folder], now) for folder, now in self._repositories.items())

    def forget_git(self) -> list[tuple[str, ...]]:
        """Returns the questions whose answers were dropped."""
        return self.memo.forget([_GIT_INPUT])

    def _differs(self, folder: str, before: GitState | None, now: GitState | None) -> bool:
        if before is None or now is None or before is now:
            return before is not now
        if (before.excludes, before.ignores_case) != (now.excludes, now.ignores_case):
            return True
        paths = (child(folder, path) for path in before.tracked ^ now.tracked)
        return any(path in self._repositories or self.is_matched(path) for path in paths)

    def _ignores(self, rules: FolderRules, path: str, is_folder: bool) -> bool:
        return rules.matches(path, is_folder) and not self._is_tracked(rules, path)

    def _is_tracked(self, rules: FolderRules, path: str) -> bool:
        git = self._repositories.get(rules.repository)
        return path in self._admitted or (git is not None and below(path, rules.repository) in git.tracked)

    def _programs_in(self, folder: str) -> Iterator[str]:
        for name, entry in self._files.listing(folder).items() if self._rules(folder) is not None else ():
            if (
                entry is Kind.FILE
                and has_no_suffix(name)
                and not self.is_ignored(path := child(folder, name))
            ):
                source = self._files.read(path)
                yield from [path] if isinstance(source, Source) and source.is_node_program else []

    def _files_in(self, folder: str, suffixes: tuple[str, ...]) -> Sequence[str]:
        if (rules := self._rules(folder)) is None:
            return ()
        listing = self._files.listing(folder)
        names = [name for name in listing if name.endswith(suffixes) and listing[name] is Kind.FILE]
        return tuple(path for name in names if not self._ignores(rules, path := child(folder, name), False))

    @remembered
    def _rules(self, folder: str) -> FolderRules | None:
        """None if the folder itself is ignored."""
        rules = FolderRules()
        if folder:
            above, _, name = folder.rpartition("/")
            if folder.count("/") + 1 >= FOLDER_DEPTH or name in _NEVER_ENTERED:
                return None
            if (outer := self._rules(above)) is None or self._ignores(outer, folder, True):
                return None
            rules = replace(outer, is_matched=True) if outer.matches(folder, True) else outer
        else:
            self.memo.reading.append(_GIT_INPUT)
        if not folder or self._files.locate(child(folder, ".git"))[1] is not None:
            rules = self._in_repository(folder, rules)
        if not (lines := self._lines(folder, ".gitignore")):
            return rules
        own = IgnoreRules(lines, folder, ignores_case=rules.ignores_case)
        return replace(rules, files=(own, *rules.files))

    def _in_repository(self, folder: str, outer: FolderRules) -> FolderRules:
        """A parent's rules end at a submodule, and go on in a repository that merely lies inside it."""
        if folder not in self._repositories:
            self._repositories[folder] = self._ask_git(Path(self._files.root, folder))
        git = self._repositories[folder] or GitState(tuple(self._lines(folder, ".git/info/exclude")))
        inherited = () if self._is_tracked(outer, folder) else outer.files
        excludes = IgnoreRules(git.excludes, folder, ignores_case=git.ignores_case)
        return FolderRules((excludes, *inherited), repository=folder, ignores_case=git.ignores_case)

    def _lines(self, folder: str, name: str) -> list[str]:
        path = self._files.find(child(folder, name))
        source = path and self._files.read(path)
        return source.text().split("\n") if isinstance(source, Source) else []
