"""Brings the graph up to date with the files, in steps short enough to answer an editor between them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from crossguard.resolver.discovery import Discovery
from crossguard.resolver.facts import FileFacts
from crossguard.resolver.graph import Graph
from crossguard.resolver.library import Library
from crossguard.resolver.stored_facts import StoredFacts

_STEP = 64
"""How many files make one step. A question catches up on as many by itself."""


class Indexer:
    def __init__(self, discovery: Discovery, library: Library, stored: StoredFacts, graph: Graph) -> None:
        self.is_complete = False
        """Whether the graph is up to date, or so nearly that a question can catch up at once."""
        self._discovery = discovery
        self._library = library
        self._stored = stored
        self._graph = graph
        self._members: set[str] = set()
        self._listed: Sequence[str] | None = None
        self._walk: Iterator[str] | None = discovery.walk()
        self._unread: dict[str, None] = {}
        self._awaited: set[str] = set()
        self._ready: dict[str, None] = {}

    def mark_stale(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path in self._members:
                self._graph.remove(path)
                self._awaited.discard(path)
                self._ready.pop(path, None)
                self._unread[path] = None
        self.is_complete &= len(self._unread) <= _STEP

    def mark_listing_stale(self) -> None:
        if self._listed is not None:
            self._take_listing()
            self.is_complete &= len(self._unread) <= _STEP

    def catch_up(self) -> None:
        if self.is_complete and self._unread:
            self._library.load(self._unread)
            while self._unread:
                self._link(self._unread.popitem()[0])

    def run(self, seconds: float | None, progress: Callable[[int, int], None] | None) -> bool:
        """True once nothing is left."""
        deadline = None if seconds is None else time.monotonic() + seconds
        self._library.backlog.yields_to_others = deadline is not None
        self.catch_up()
        while self._step(deadline):
            if progress and self._walk is None:
                left = len(self._unread) + len(self._awaited) + len(self._ready)
                progress(len(self._members) - left, len(self._members))
            if deadline is not None:
                self._discovery.memo.link()
                if time.monotonic() >= deadline:
                    return False
        self.is_complete = True
        return True

    def _step(self, deadline: float | None) -> bool:
        """False if there was nothing to do."""
        if self._unread and (self._walk is None or len(self._unread) >= _STEP):
            self._request(_take(self._unread))
        elif self._walk is not None:
            self._discover(self._walk)
        elif self._ready:
            for path in _take(self._ready):
                self._link(path)
        elif self._awaited:
            self._wait(deadline)
        elif not self.is_complete:
            return self._stored.save_some()
        else:
            return False
        return True

    def _discover(self, walk: Iterator[str]) -> None:
        if (folder := next(walk, None)) is None:
            self._walk = None
            self._discovery.finish_walk()
            self._take_listing()
        else:
            sources = self._discovery.sources_in(folder)
            self._unread.update(dict.fromkeys(sources))
            self._members.update(sources)

    def _take_listing(self) -> None:
        if (listed := self._discovery.sources()) is self._listed:
            return
        self._listed, members = listed, set(listed)
        for path in self._members - members:
            self.mark_stale([path])
            del self._unread[path]
        self._unread.update(dict.fromkeys(sorted(members - self._members)))
        self._members = members
        self._stored.keep_only(members)

    def _request(self, paths: list[str]) -> None:
        self._library.request(paths)
        self._awaited.update(paths)
        self._promote(paths)

    def _wait(self, deadline: float | None) -> None:
        if self._library.is_waiting:
            self._promote(
                self._library.collect(None if deadline is None else max(0, deadline - time.monotonic()))
            )
        else:
            # A question has had the rest read in the meantime.
            self._ready.update(dict.fromkeys(self._awaited))
            self._awaited.clear()

    def _promote(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path in self._library.known and path in self._awaited:
                self._awaited.remove(path)
                self._ready[path] = None

    def _link(self, path: str) -> None:
        if isinstance(facts := self._library.facts(path), FileFacts):
            self._graph.add(path, facts)


def _take(queue: dict[str, None]) -> list[str]:
    return [queue.popitem()[0] for _ in range(min(_STEP, len(queue)))]
