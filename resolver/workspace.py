"""The incremental import graph of one root folder."""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crossguard.resolver.configs.catalog import Catalog
from crossguard.resolver.configs.overview import Overview
from crossguard.resolver.configs.packages import Packages
from crossguard.resolver.configs.tsconfigs import Tsconfigs
from crossguard.resolver.discovery import Discovery
from crossguard.resolver.disk import digest_of
from crossguard.resolver.exports import Exports, source_path
from crossguard.resolver.facts import FileFacts
from crossguard.resolver.files import Changes, Files, Kind, content_input
from crossguard.resolver.graph import Graph
from crossguard.resolver.ignoring import AskGit
from crossguard.resolver.imports import Departure, Import, Lookup, Resolution
from crossguard.resolver.indexing import Indexer
from crossguard.resolver.library import Library
from crossguard.resolver.memo import Memo
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import (
    SOURCE_SUFFIXES,
    child,
    folder_of,
    has_no_suffix,
    is_installed,
    is_outside,
    join,
    upward,
)
from crossguard.resolver.source import Source, Unreadable
from crossguard.resolver.specifiers import Specifiers
from crossguard.resolver.stored_facts import FactStore, StoredFacts

_LINKS = Exports.links.__qualname__
_LASTING_ANSWERS = (_LINKS, Discovery.sources.__qualname__, Discovery.ending_with.__qualname__)
_REMEMBERED_EDITS = 64


@dataclass(frozen=True)
class _Edit:
    revision: int
    path: str
    shape_before: Hashable


class Workspace:
    """Paths are relative to `root`, with forward slashes. For use by one thread at a time.

    Questions that look downward (`imports`, `lookup`, `parsed`) read just the files they need and never wait
    for the index. Those that look upward (`importers`, `users`, `subtypes`) answer from what is indexed.
    """

    root: Path
    revision: int
    """Rises whenever any answer may have changed."""
    store: FactStore | None
    """Also for what others derive from the files."""

    def __init__(
        self,
        root: Path,
        store: FactStore | None = None,
        aliases: Mapping[str, Sequence[str]] = {},
        ask_git: AskGit = lambda _: None,
    ) -> None:
        """Reads nothing yet. `aliases` are extra `paths` entries whose targets start at `root`."""
        self.root = root.resolve()
        self.store = store
        self.revision = 0
        self._memo = Memo()
        self._files = Files(self.root, self._memo)
        self._discovery = Discovery(self._files, ask_git)
        self._catalog = Catalog(self._files)
        self._packages = Packages(self._files, self._discovery, self._catalog)
        self._tsconfigs = Tsconfigs(self._files, self._catalog, self._packages)
        self._configs = Overview(self._files, self._catalog, self._packages, self._tsconfigs)
        self._specifiers = Specifiers(self._files, self._packages, self._tsconfigs, aliases)
        self._stored = StoredFacts(self._files.root, store)
        self._library = Library(self._files, self._stored)
        self._exports = Exports(self._files, self._library, self._specifiers)
        self._graph = Graph(self._exports)
        self._indexer = Indexer(self._discovery, self._library, self._stored, self._graph)
        self._edits: deque[_Edit] = deque()
        self._reshaped_at = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the workers and saves the facts."""
        self._library.close()
        self._stored.close()

    def leave_store(self) -> None:
        """For a forked process, which must not use its parent's connection."""
        self._stored.leave_store()

    def index(self, seconds: float | None = None, progress: Callable[[int, int], None] | None = None) -> bool:
        """Indexes for about `seconds`, or to the end. Workers go on between calls. True once done."""
        was_complete = self._indexer.is_complete
        is_done = self._indexer.run(seconds, progress)
        if not was_complete:
            self.revision = self._reshaped_at = self.revision + 1
        return is_done

    @property
    def is_indexed(self) -> bool:
        return self._indexer.is_complete

    @property
    def parse_count(self) -> int:
        """How many times a file has been parsed for this workspace."""
        return self._library.parse_count

    def overlay(self, path: str, content: Source | None) -> None:
        """Puts a buffer, or another revision's content, over the disk. None hides the file. Configs too."""
        if not is_outside(real := self._real(path)):
            content = Source(real, content.data) if content and content.path != real else content
            self._take_in(self._files.put_overlay(real, content))

    def remove_overlay(self, path: str) -> None:
        spelled = join("", path)
        self._take_in(
            self._files.remove_overlay(spelled if spelled in self._files.overlays else self._real(path))
        )

    def is_overlaid(self, path: str) -> bool:
        return self._real(path) in self._files.overlays

    def refresh(self, paths: Iterable[str]) -> None:
        """Takes in that these files or folders were created, changed or deleted on disk."""
        spelled = {path for path in (join("", path) for path in paths) if not is_outside(path)}
        self._take_in(self._files.refresh(spelled))
        # Now that each link on the way is current, what it leads to may have changed as well.
        entries = [child(self._real(folder_of(path)), path.rpartition("/")[2]) for path in spelled]
        self._take_in(self._files.refresh({*entries, *map(self._real, spelled)} - spelled))
        if self._discovery.ask_git_again():
            self._list_afresh()

    def admit(self, paths: Iterable[str]) -> None:
        """Counts these files as tracked, like those of another revision. Git never ignores a tracked file."""
        if self._discovery.admit(paths):
            self._list_afresh()

    def edited_since(self, revision: int) -> Collection[str] | None:
        """The files whose content changed. None if an import, export, heritage or mention may differ now."""
        if revision < self._reshaped_at:
            return None
        shapes = {edit.path: edit.shape_before for edit in reversed(self._edits) if edit.revision > revision}
        return list(shapes) if all(self._shape(path) == shape for path, shape in shapes.items()) else None

    def paths(self) -> Sequence[str]:
        """Every TypeScript and JavaScript file that is not ignored, sorted."""
        return self._discovery.sources()

    def is_source(self, path: str) -> bool:
        """Whether it is of a kind that `paths` lists."""
        if not has_no_suffix(path):
            return path.endswith(SOURCE_SUFFIXES)
        return isinstance(source := self.source(path), Source) and source.is_node_program

    def links(self) -> Mapping[str, str]:
        """Where each symbolic link leads, if to a folder or to code; to itself if that lies outside the root.

        What lies outside is not looked at, so there the name must tell.
        """
        found = {}
        for link in self._discovery.links():
            real, kind = self._files.locate(link)
            if is_outside(real) and (has_no_suffix(link) or link.endswith(SOURCE_SUFFIXES)):
                found[link] = link
            elif not is_installed(real) and (kind is Kind.FOLDER or (kind and self.is_source(real))):
                found[link] = real
        return found

    def closed_folders(self) -> Sequence[str]:
        """Those that are not ignored and may not be listed, so that `paths` lacks their files."""
        return [folder for folder in self._discovery.folders() if folder in self._files.closed_folders]

    def other_paths(self, suffix: str) -> Sequence[str]:
        """Files of another kind that are not ignored, sorted: `.prisma`, `package.json`."""
        return self._discovery.ending_with(suffix)

    def is_ignored(self, path: str) -> bool:
        return self._discovery.is_ignored(join("", path))

    def is_matched(self, path: str) -> bool:
        """Whether it is ignored, or would be if it were not tracked."""
        return self._discovery.is_matched(join("", path))

    def is_started(self, path: str) -> bool:
        """Whether the file's package.json names it as `main`, or runs it in its `start` script."""
        manifest = next(iter(self._packages.around(folder_of(path))), None)
        spellings = path, path.rpartition(".")[0]
        return bool(
            manifest and any(join(manifest.folder, word) in spellings for word in manifest.started if word)
        )

    def source(self, path: str) -> Source | Unreadable:
        """The text of any file inside the workspace."""
        real = self._real(path)
        if isinstance(body := self._library.recent_body(real), ParsedFile):
            return body.source
        source = self._files.read(real)
        if not self._files.has_drifted(real):
            return source
        # The file has changed with no word of it, and offsets from the old facts would not fit this text.
        self.refresh([real])
        return self._files.read(real)

    def digest(self, path: str) -> str:
        """Changes with the content. A file that is indexed is not read for it."""
        return self._files.known_digest(path) or digest_of(self.source(path))

    def parsed(self, path: str) -> ParsedFile | Unreadable:
        """The same object for as long as the file is unchanged, and recently used or still held."""
        real = self._real(path)
        if (body := self._library.recent_body(real)) is not None:
            return body
        if isinstance(source := self.source(real), Unreadable):
            return source
        self._library.load_bodies([source])
        body = self._library.recent_body(real)
        assert body is not None
        return body

    def is_intact(self, path: str) -> bool:
        """Whether it is known, without a parse, that its body facts can be read and hide nothing."""
        return self._stored.is_intact(real := self._real(path), self.digest(real))

    def find_intact(self, paths: Iterable[str]) -> None:
        """Settles `is_intact` for many files side by side, which costs little more than parsing them."""
        if self.store is not None:
            self._library.find_intact(self._real(path) for path in paths if not self.is_intact(path))

    def glance(self, path: str) -> ParsedFile | Unreadable:
        """As `parsed`, for a caller that seldom needs the body and does not compare nodes."""
        if self._library.recent_body(real := self._real(path)) is None and self.is_intact(real):
            source = self.source(real)
            if isinstance(source, Source) and self._stored.is_intact(real, source.digest):
                return self._library.unparsed(source)
        return self.parsed(real)

    def obstacle(self, path: str) -> Unreadable | None:
        """Why the imports and exports of a file are unknown, if they are."""
        facts = self._library.facts(self._real(path))
        return facts if isinstance(facts, Unreadable) else None

    def is_commonjs(self, path: str) -> bool:
        facts = self._library.facts(self._real(path))
        return isinstance(facts, FileFacts) and facts.is_commonjs

    def damaged_line(self, path: str) -> int | None:
        """The first line whose import or export a syntax error hides."""
        facts = self._library.facts(self._real(path))
        return None if isinstance(facts, Unreadable) else facts.damaged_line

    def preload(self, paths: Iterable[str]) -> None:
        """Reads the body facts of many files side by side, ahead of `parsed`."""
        missing = (path for path in map(self._real, paths) if self._library.recent_body(path) is None)
        self._library.load_bodies(
            source for source in map(self.source, missing) if isinstance(source, Source)
        )

    def reading_ahead(self, paths: Iterable[str]) -> AbstractContextManager[None]:
        """Meanwhile an idle core reads the bodies of these files, in order, for `parsed` to find."""
        return self._library.reading_ahead(paths)

    def imported_paths(self, path: str) -> list[str]:
        return [target for link in self._exports.links(self._real(path)) if (target := source_path(link))]

    def resolve(self, importer: str, specifier: str) -> Resolution:
        importer = self._real(importer)
        facts = self._library.facts(importer)
        for position, fact in enumerate(facts.imports if isinstance(facts, FileFacts) else ()):
            if fact.specifier == specifier:
                return self._exports.links(importer)[position]
        return self._specifiers.resolve_all("" if is_outside(importer) else importer, [(specifier, False)])[0]

    def lookup(self, path: str, name: str) -> Lookup:
        """What `path` exports as `name`. `module.exports = x` and `export = x` count as `default`."""
        return self._exports.lookup(self._real(path), name)

    def exported_names(self, path: str) -> Sequence[str]:
        """Through stars too."""
        return sorted(self._exports.names(self._real(path)))

    def imports(self, path: str) -> Sequence[Import]:
        path = self._real(path)
        facts, links = self._library.facts(path), self._exports.links(path)
        if isinstance(facts, Unreadable):
            return ()
        pairs = list(zip(facts.imports, links, strict=True))
        self._library.load(target for fact, link in pairs if fact.names and (target := source_path(link)))
        found = []
        for fact, link in pairs:
            if target := source_path(link):
                names = {name: self._exports.lookup(target, name) for name in fact.names}
            else:
                names = {
                    name: Lookup((), (Departure(path, fact.specifier, name, link),)) for name in fact.names
                }
            found.append(
                Import(fact.specifier, fact.line, fact.start, fact.end, fact.is_type_only, link, names)
            )
        return sorted(found, key=lambda one: one.start)

    def importers(self, path: str) -> Sequence[str]:
        """The files with an import that resolves to `path`, sorted."""
        return self._current_graph().importers(self._real(path))

    def package_importers(self, specifier: str) -> Sequence[str]:
        """The files that import exactly this specifier from a package, sorted."""
        return self._current_graph().package_importers(specifier)

    def users(self, path: str, name: str | None = None) -> Sequence[str]:
        """The files that import what `path` exports as `name` (or anything of it), through barrels, sorted.

        Those that take a whole namespace holding it count. Barrels that only pass it on do not.
        """
        return self._current_graph().users(self._real(path), name)

    def subtypes(self, path: str, name: str) -> Sequence[str]:
        """The files whose heritage names the class or type declared as `name` in `path`, sorted.

        Heritage is `extends` and `implements`, and the annotation or `satisfies` of a top-level constant.
        """
        facts = self._library.facts(path := self._real(path))
        return () if isinstance(facts, Unreadable) else self._current_graph().subtypes(path, facts, name)

    def mentioning(self, member: str) -> Sequence[str]:
        """The files that may define or use a member of this name, sorted. A superset is allowed."""
        return self._current_graph().mentioning(member)

    def configs(self) -> Sequence[str]:
        """The tsconfig, jsconfig and workspace files that were read."""
        return self._configs.paths(self._folders(None))

    def problems(self, path: str | None = None) -> Sequence[str]:
        """Sentences on broken configs: those that bear on `path`, or all."""
        return self._configs.problems(self._folders(path), None if path is None else self._real(path))

    def _real(self, path: str) -> str:
        if path in self._graph.files:
            return path
        return self._files.real_path(join("", path))

    def _folders(self, path: str | None) -> Sequence[str]:
        if path is None:
            return self._discovery.folders()
        return [] if is_outside(real := self._real(path)) else list(upward(folder_of(real)))

    def _current_graph(self) -> Graph:
        self._indexer.catch_up()
        return self._graph

    def _shape(self, path: str) -> Hashable:
        if not path.endswith(SOURCE_SUFFIXES):
            return None
        facts = self._library.facts(path)
        if isinstance(facts, Unreadable):
            return facts
        return facts.shape(), frozenset(self._graph.asked_words(facts))

    def _list_afresh(self) -> None:
        dropped = self._discovery.forget_git()
        self.revision = self._reshaped_at = self.revision + 1
        self._indexer.mark_stale(asked[1] for asked in dropped if asked[0] == _LINKS)
        self._indexer.mark_listing_stale()

    def _take_in(self, changes: Changes) -> None:
        changes.entries.update(self._library.missing_within(changes.folders))
        if not (changed := changes.edited | changes.entries):
            return
        code = {path for path in changes.edited if path.endswith(SOURCE_SUFFIXES)}
        dropped = self._memo.forget(Changes(changes.entries, changes.folders, changes.edited - code).inputs())
        self._record(changes, dropped)
        dropped += self._memo.forget(map(content_input, code))
        for path in changed:
            self._library.forget(path)
        self._indexer.mark_stale([*changed, *(asked[1] for asked in dropped if asked[0] == _LINKS)])
        self._indexer.mark_listing_stale()
        self._memo.sweep(_LASTING_ANSWERS)

    def _record(self, changes: Changes, dropped: list[tuple[str, ...]]) -> None:
        """Raises the revision, unless all that changed is ignored and unread, as a log file is."""
        is_reshaped = any(not asked[0].startswith(Discovery.__name__) for asked in dropped) or any(
            path in self._library.known or not self.is_ignored(path) for path in changes.entries
        )
        if not is_reshaped and not changes.edited:
            return
        self.revision += 1
        code = {path for path in changes.edited if path.endswith(SOURCE_SUFFIXES)}
        if is_reshaped or (dropped and changes.edited) or not code <= self._library.known.keys():
            self._reshaped_at = self.revision
        else:
            self._edits.extend(_Edit(self.revision, path, self._shape(path)) for path in changes.edited)
        while len(self._edits) > _REMEMBERED_EDITS:
            self._reshaped_at = max(self._reshaped_at, self._edits.popleft().revision)
