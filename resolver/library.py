"""The facts of each file, at both depths: from memory, from the store or from a worker."""

import os
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from weakref import WeakValueDictionary

from crossguard.resolver.ahead import ReadAhead
from crossguard.resolver.body import Block, Body
from crossguard.resolver.disk import badly_named, digest_of, stamp_of
from crossguard.resolver.facts import FileFacts
from crossguard.resolver.files import Files, content_input
from crossguard.resolver.jobs import Job, Outcome
from crossguard.resolver.limits import PARSED_BYTES
from crossguard.resolver.parsed import DeferredFile, ParsedFile
from crossguard.resolver.paths import is_unicode, upward
from crossguard.resolver.source import Obstacle, Source, Unreadable
from crossguard.resolver.stored_facts import StoredFacts
from crossguard.resolver.workers import Backlog, run_now

_BODIES_PER_WORKER = 4
_WORTH_READING_AHEAD = 50
_SMALLEST_WEIGHT = 1_000


class Library:
    """Takes real paths."""

    def __init__(self, files: Files, stored: StoredFacts) -> None:
        self.parse_count = 0
        self.backlog = Backlog()
        self.known: dict[str, FileFacts | Unreadable] = {}
        self._files = files
        self._root = os.fsencode(files.root)
        self._stored = stored
        self._requested: dict[str, Job] = {}
        self._bodies: OrderedDict[str, ParsedFile | Unreadable] = OrderedDict()
        self._weight = 0
        self._ahead: ReadAhead | None = None
        self._held: WeakValueDictionary[str, ParsedFile] = WeakValueDictionary()
        """Bodies that have not changed, for as long as a caller holds on to them."""

    def facts(self, path: str) -> FileFacts | Unreadable:
        self._files.memo.reading.append(content_input(path))
        if path not in self.known:
            self.load([path])
        return self.known[path]

    def load(self, paths: Iterable[str]) -> None:
        """Makes the index facts of these files known now."""
        if jobs := self._jobs_for(paths):
            for job, outcome in run_now(jobs):
                self._accept(job, outcome)

    def request(self, paths: Iterable[str]) -> None:
        """Has the index facts of these files read in the background."""
        if jobs := self._jobs_for(path for path in paths if path not in self._requested):
            self._requested.update((job.path, job) for job in jobs)
            self._files.being_read.update(job.path for job in jobs)
            self.backlog.add(jobs)

    def collect(self, seconds: float | None) -> list[str]:
        """Takes in some of what was requested, waiting at most so long, and returns those files."""
        finished = self.backlog.collect(seconds)
        for job, outcome in finished:
            if self._requested.get(job.path) is job:
                self._accept(job, outcome)
        return [job.path for job, _ in finished]

    @property
    def is_waiting(self) -> bool:
        return bool(self._requested)

    def recent_body(self, path: str) -> ParsedFile | Unreadable | None:
        if (body := self._bodies.get(path)) is not None:
            self._bodies.move_to_end(path)
        elif (body := self._held.get(path)) is not None:
            self._keep_body(path, body)
        return body

    def load_bodies(self, sources: Iterable[Source]) -> None:
        """Reads as many of the first files as fit in memory together, and at least one."""
        wanted: dict[str, Source] = {}
        room = PARSED_BYTES
        for source in sources:
            known = self.known.get(source.path)
            if isinstance(known, Unreadable) and known.obstacle is Obstacle.LIMIT:
                self._keep_body(source.path, known)
            elif (room := room - max(len(source.data), _SMALLEST_WEIGHT)) >= 0 or not wanted:
                wanted[source.path] = source
            else:
                break
        jobs = []
        for path, source in wanted.items():
            early = self._ahead.outcome(path) if self._ahead and path in self.known else None
            if early and early.body and early.digest == source.digest:
                self._take_body(source, early)
            else:
                jobs.append(
                    Job(self._root, path, source.data, wants_body=True, wants_facts=path not in self.known)
                )
        for job, outcome in run_now(jobs, _BODIES_PER_WORKER) if jobs else ():
            self._take_body(wanted[job.path], outcome)

    @contextmanager
    def reading_ahead(self, paths: Iterable[str]) -> Iterator[None]:
        jobs = [
            Job(self._root, path, wants_body=True, wants_facts=False) for path in paths if is_unicode(path)
        ]
        self._ahead = ReadAhead(jobs) if len(jobs) >= _WORTH_READING_AHEAD else None
        try:
            yield
        finally:
            if self._ahead:
                self._ahead.close()
            self._ahead = None

    def find_intact(self, paths: Iterable[str]) -> None:
        readable = (path for path in paths if isinstance(self.known.get(path), FileFacts))
        jobs = [Job(self._root, path, wants_facts=False) for path in readable]
        for job, outcome in run_now(jobs) if jobs else ():
            self.parse_count += 1
            if outcome.is_intact:
                self._stored.put_intact(job.path, outcome.digest)

    def unparsed(self, source: Source) -> ParsedFile:
        """Its body is read when it is first asked for, on any thread."""

        def read() -> Body:
            ((_, outcome),) = run_now(
                [Job(self._root, source.path, source.data, wants_body=True, wants_facts=False)]
            )
            return outcome.body or Body(Block(0, len(source.data), []), [], [], [(0, len(source.data))])

        return DeferredFile(source, read)

    def missing_within(self, folders: Set[str]) -> list[str]:
        """A folder that appears has no old listing to tell that these files have come with it."""
        unreadable = (path for path, facts in self.known.items() if isinstance(facts, Unreadable))
        return [path for path in unreadable if not folders.isdisjoint(upward(path))] if folders else []

    def forget(self, path: str) -> None:
        self.known.pop(path, None)
        self._held.pop(path, None)
        self._withdraw(path)
        self._drop_body(path)

    def close(self) -> None:
        self.backlog.close()
        self._requested.clear()
        self._files.being_read.clear()

    def _take_body(self, source: Source, outcome: Outcome) -> None:
        path = source.path
        self.parse_count += 1
        if path not in self.known and (facts := outcome.facts or outcome.unreadable):
            self._know(path, facts)
        if outcome.body:
            if not outcome.body.hidden and is_unicode(path):
                self._stored.put_intact(path, source.digest)
            self._keep_body(path, ParsedFile(source, outcome.body))
        elif outcome.unreadable:
            self._keep_body(path, outcome.unreadable)

    def _jobs_for(self, paths: Iterable[str]) -> list[Job]:
        """Settles at once the files that need no worker."""
        files, jobs = self._files, []
        for path in dict.fromkeys(paths):
            if path in self.known:
                continue
            if not is_unicode(path):
                self._know(path, badly_named(path))
                continue
            stored = self._stored.get(path)
            job = Job(self._root, path, known_digest=stored.digest if stored else "")
            if path in files.overlays or not files.is_file(path):
                content = files.read(path)
                if isinstance(content, Unreadable):
                    self._know(path, content)
                    continue
                job.data = content.data
            elif stored and stored.stamp and stored.stamp == stamp_of(files.root, path):
                self._adopt(path, stored)
                continue
            jobs.append(job)
        return jobs

    def _accept(self, job: Job, outcome: Outcome) -> None:
        path = job.path
        if outcome.facts or outcome.unreadable:
            self.parse_count += 1
        elif (stored := self._stored.get(path)) and stored.digest == outcome.digest:
            outcome.facts, outcome.unreadable = stored.facts, stored.unreadable
        else:
            ((job, outcome),) = run_now([Job(job.root, path, job.data)])
            return self._accept(job, outcome)
        if not outcome.digest:
            # The worker died before it could say which version it had read.
            content, outcome.stamp = job.read()
            outcome.digest = digest_of(content)
        if job.data is None and (outcome.unreadable is None or outcome.unreadable.obstacle is Obstacle.LIMIT):
            self._stored.put(path, outcome)
        return self._adopt(path, outcome)

    def _adopt(self, path: str, outcome: Outcome) -> None:
        facts = outcome.facts or outcome.unreadable
        assert facts is not None
        self._files.observe(path, outcome.stamp, outcome.digest)
        self._know(path, facts)

    def _know(self, path: str, facts: FileFacts | Unreadable) -> None:
        self.known[path] = facts
        self._withdraw(path)

    def _withdraw(self, path: str) -> None:
        if self._requested.pop(path, None):
            self._files.being_read.discard(path)
            self.backlog.withdraw(path)

    def _keep_body(self, path: str, body: ParsedFile | Unreadable) -> None:
        self._drop_body(path)
        self._bodies[path] = body
        if isinstance(body, ParsedFile):
            self._held[path] = body
        self._weight += _weight_of(body)
        while self._weight > PARSED_BYTES and len(self._bodies) > 1:
            self._drop_body(next(iter(self._bodies)))

    def _drop_body(self, path: str) -> None:
        if (body := self._bodies.pop(path, None)) is not None:
            self._weight -= _weight_of(body)


def _weight_of(body: ParsedFile | Unreadable) -> int:
    return max(len(body.source.data) if isinstance(body, ParsedFile) else 0, _SMALLEST_WEIGHT)
