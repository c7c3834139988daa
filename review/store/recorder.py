"""Turns what one engine has read into questions with their answers, which hold no nodes."""

from collections import Counter
from collections.abc import Iterable, Iterator

from crossguard.resolver.body import Function
from crossguard.resolver.stored_facts import ADDRESS_WITH_CREDENTIALS
from crossguard.review.access.refs import ref
from crossguard.review.access.rows import Ref
from crossguard.review.engine import Engine
from crossguard.review.flow.runner import step_name
from crossguard.review.routes.route import Route
from crossguard.review.store.keys import Keys
from crossguard.review.store.memory import Memory, Result, Slot, Work
from crossguard.review.store.mounting import gives_only_routers
from crossguard.review.store.questions import (
    MOUNTED,
    OF_RESOLVER,
    PROJECT,
    Answers,
    Implied,
    Question,
    survey_answer,
)
from crossguard.review.store.refs import refs_in
from crossguard.review.store.units import digest
from crossguard.review.values.reads import Asked, Read


class Recorder:
    def __init__(self, engine: Engine, memory: Memory, answers: Answers) -> None:
        self.engine = engine
        self.answers = answers
        self.routes: list[Route] = []
        """One for each slot."""
        self.works: dict[Read, Work] = {}
        """The shared work that lives in this engine."""
        self._memory = memory
        self._journal = engine.machine.journal
        self._surveys: dict[str, str] = {}
        self._routers: dict[Read, str] = {}
        """The statements of the files that give only routers, with their paths."""

    def start(self) -> None:
        """Runs start-up, and gives each route the result of its earlier self if that still stands."""
        engine, memory = self.engine, self._memory
        placed, self.routes = len(engine.routes), [*engine.routes, *engine.presumed]
        self._surveys = self._surveyed()
        for path, writers in self._journal.writers.items():
            if module := engine.machine.modules.loaded.get(path):
                module.read.shared |= writers
        self._routers = {
            module.read: path
            for path, module in engine.machine.modules.loaded.items()
            if module and gives_only_routers(module, is_commonjs=engine.workspace.is_commonjs(path))
        }
        asked = [question for question in memory.answers if question[0] == Implied.EFFECTS]
        memory.take_in({question: self._effects(*question[1:]) for question in asked})
        known = {slot.key: slot.result for slot in memory.slots}
        keys, counts, slots = Keys(self.answers, self._journal), Counter[str](), []
        for position, route in enumerate(self.routes):
            counts[key := keys.key(route)] += 1
            key = f"{key} {counts[key]}"
            slots.append(Slot(key, ref(route.site), position >= placed, known.get(key)))
        lapses = tuple(engine.start_up_lapses())
        questions = [*self._scans(), *self._anchored(refs_in([lapses, [slot.site for slot in slots]]))]
        start_up = self._work([engine.machine.run.read, *self._journal.paths], questions)
        memory.start_up, memory.slots, memory.lapses = start_up, slots, lapses
        memory.surveyed = set(self._surveys)

    def result(self, position: int) -> Result:
        route, read = self.routes[position], Read()
        row, lapses = self.engine.run(route, read)
        loaded = self.engine.machine.modules.loaded
        read.is_request = True
        read.shared.update(module.read for step in route.steps if (module := loaded.get(step.site.file.path)))
        names = {*row.unseen, *(guard.symbol for guard in row.guards)}
        questions = list(self._anchored(refs_in((row, lapses))))
        for place in (ref(step.site) for step in route.steps if names and step_name(step) in names):
            questions += self._anchored([place])
            if anchor := self._memory.anchors.get(place):
                questions.append((Implied.SPELLING.value, place.path, f"{anchor[0]} {anchor[1]}"))
        return Result(row, lapses, self._work([read], questions))

    def _work(self, reads: Iterable[Read], questions: Iterable[Question]) -> Work:
        pending: list[Read] = []
        own, shared = self._folded(reads, pending)
        work = Work(self._answered([*own, *questions]), shared)
        while pending:
            read = pending.pop()
            self.works[read].shared |= self._folded(read.shared - self._mounted(read), pending)[1]
        return work

    def _folded(self, reads: Iterable[Read], pending: list[Read]) -> tuple[list[Question], set[Work]]:
        """The questions of the requests among them, and the shared work behind them."""
        questions: list[Question] = []
        shared: set[Work] = set()
        unseen = list(seen := set(reads))
        while unseen:
            read = unseen.pop()
            if read in self.works:
                shared.add(self.works[read])
            elif not read.is_request and (read.questions or read in self._journal.paths):
                asked = self._answered(self._asked(read))
                shared.add(self.works.setdefault(read, self._memory.shared(asked)))
                pending.append(read)
            else:
                questions += self._asked(read) if read.is_request else ()
                unseen += (new := read.shared - seen)
                seen |= new
        return questions, shared

    def _mounted(self, read: Read) -> set[Read]:
        """The files that this shared work has loaded for their routers, and that have done nothing to it."""
        path = self._journal.paths.get(read)
        routers = read.shared & self._routers.keys() if path and not read.is_request else ()
        writers = self._journal.writers.get(path or "", ())
        return {router for router in routers if self._routers[router] != path and router not in writers}

    def _asked(self, read: Read) -> Iterator[Question]:
        yield from ((Implied.EFFECTS.value, self._routers[router], MOUNTED) for router in self._mounted(read))
        for asked, path, name in read.questions:
            if not ADDRESS_WITH_CREDENTIALS.search(name):
                yield asked.value, path, name
            if asked is Asked.STATEMENTS:
                yield Implied.EFFECTS.value, path, ""
        for function, file in read.called.items():
            yield from self._of_body(Implied.DEEP if read.is_request else Implied.SIZE, file.path, function)
        for site in () if read.is_request else read.functions:
            assert type(site.node) is Function
            yield from self._of_body(Implied.UNIT, site.file.path, site.node)
        if not (read.is_request or read.questions):
            yield Implied.PLACE.value, self._journal.paths.get(read, ""), ""

    def _of_body(self, kind: Implied, path: str, function: Function) -> Iterator[Question]:
        if function.body is not None:
            unit = outline.body_of(function) if (outline := self.answers.outline(path)) else None
            yield (kind.value, path, unit.id) if unit else (Implied.CONTENT.value, path, "")

    def _anchored(self, refs: Iterable[Ref]) -> Iterator[Question]:
        """A place can be found again for as long as its unit is unchanged."""
        anchors = self._memory.anchors
        for place in refs:
            outline = None if place in anchors else self.answers.outline(place.path)
            if anchor := anchors.get(place) or (outline and outline.anchor(place.start, place.end)):
                anchors[place] = anchor
                yield Implied.UNIT.value, place.path, anchor[0]
            else:
                yield Implied.CONTENT.value, place.path, ""

    def _answered(self, questions: Iterable[Question]) -> frozenset[Question]:
        asked, memory = frozenset(questions), self._memory
        for question in [question for question in asked if question not in memory.answers]:
            kind, path, name = question
            if kind == Implied.EFFECTS:
                memory.answers[question] = self._effects(path, name)
            else:
                is_survey = kind == Implied.SURVEY
                memory.answers[question] = self._surveys[path] if is_survey else self.answers.answer(question)
            if kind not in OF_RESOLVER and path and path not in memory.digests:
                memory.digests[path] = self.engine.workspace.digest(path)
        return asked

    def _surveyed(self) -> dict[str, str]:
        fields = vars(self.engine.survey)
        with_handlers = set(self.engine.with_handlers)
        lists: dict[str, dict[str, list[object]]] = {path: {} for path in with_handlers}
        for name, entries in fields.items():
            for entry in entries:
                path = entry if isinstance(entry, str) else entry[0]
                lists.setdefault(path, {}).setdefault(name, []).append(entry)
        return {path: survey_answer(own, has_handlers=path in with_handlers) for path, own in lists.items()}

    def _scans(self) -> Iterator[Question]:
        """Start-up looks through these files, besides running parts of them."""
        yield PROJECT
        for path, answer in self._surveys.items():
            yield Implied.SURVEY.value, path, ""
            if answer != survey_answer({}, has_handlers=True):
                yield Asked.DECLARATIONS.value, path, ""
        found = self.engine.survey
        searched = (*found.declaring, *found.contexts, *found.resolvers, *found.graphql)
        yield from ((Implied.LANDMARKS.value, path, "") for path in searched)
        yield from ((Implied.SIGNATURES.value, path, "") for path in self.engine.with_handlers)

    def _effects(self, path: str, name: str) -> str:
        if name == MOUNTED:
            module = self.engine.machine.modules.loaded.get(path)
            return MOUNTED if module and module.read in self._routers else ""
        writers = sorted(map(self._journal.label, self._journal.writers.get(path, ())))
        functions = self._journal.passed.get(path, ())
        outline = self.answers.outline(path) if functions else None
        passed = sorted(unit.id for function in functions if outline and (unit := outline.body_of(function)))
        return digest(writers, passed, path in self.engine.machine.focus)
