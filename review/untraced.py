"""Finds raw SQL and shell commands that are built from a parameter in functions that no route ran."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from crossguard.resolver.body import Assign, Class, Declare, Function, Markup, Name, Parameter, Property, walk
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Span
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.reading import row_of
from crossguard.review.access.rows import Flow, Ref
from crossguard.review.findings import DefectClass
from crossguard.review.flow.runner import Runner
from crossguard.review.flow.tracker import Tracker
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.libraries.rows import Hazard, SourceKind
from crossguard.review.report import Untraced
from crossguard.review.roles import is_test
from crossguard.review.routes.conventions import Packages
from crossguard.review.routes.route import ANY, Argument, Role, Route, Step
from crossguard.review.rules.code import Code
from crossguard.review.store.searched import Searched
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.reads import Read
from crossguard.review.values.things import HOLE, UNDEFINED, UNKNOWN, Closure, Constructor, Site, one

_CLASSES = {Hazard.SQL: DefectClass.SQLI, Hazard.SHELL: DefectClass.COMMAND}
_WORTH_RUNNING = re.compile(
    rb"(?i)(?<![\w<])(select\s[^;]{0,2000}?\sfrom|insert\s+into|update\s+\S+\s+set|delete\s+from|order\s+by|where\s)"
    rb"|(?<![a-z])(?-i:exec|spawn|raw|unsafe)\w*\s*[(<]|(?-i:Exec|Spawn|Raw|Unsafe)\w*\s*[(<]|(?<!use)query\s*\("
)
_HINTS = [
    re.compile(pattern)
    for pattern in (
        *(
            rb"select\s",
            rb"insert\s+into",
            rb"update\s+\S+\s+set",
            rb"delete\s+from",
            rb"order\s+by",
            rb"where\s",
        ),
        *(word + rb"\w*\s*[(<]" for word in (b"exec", b"spawn", b"raw", b"unsafe")),
        rb"query\s*\(",
    )
]
"""One of these matches wherever `_WORTH_RUNNING` does. Each starts with a word, which is found quickly."""
_COMPOSES = re.compile(rb"\$\{|\+|\.(?:concat|join|replace\w*|format)\(")
"""With `_WORTH_RUNNING`: running every function as if it were a handler would double the checks' time."""


class UntracedSearch:
    """Serves one revision of the workspace."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue, checkpoint: Callable[[], None]) -> None:
        self._workspace = workspace
        self._catalogue = catalogue
        self._checkpoint = checkpoint
        self._code = Code(workspace)
        self._searched = Searched(workspace, catalogue)

    def within(self, target: ParsedFile, has_run: Collection[Ref]) -> tuple[Untraced, ...]:
        lowered = target.source.data.lower()
        if not any(hint.search(lowered) for hint in _HINTS):
            return ()
        known = self._searched.open_functions(target.source)
        if known is not None and all(_is_within(span, has_run) for span in known):
            return ()
        # The evaluator knows a function by its node, and the target may be only a glance at the file.
        if not isinstance(file := self._workspace.parsed(target.path), ParsedFile):
            return ()
        found: dict[int, Untraced] = {}
        read, open_functions = Read(), []
        for function in _candidates(file):
            is_open = _is_within(span := (function.start, function.end), has_run)
            for flow in () if is_open else self._flows(file, function, read):
                if flow.hazard in _CLASSES and not flow.table and _holds(file, function, flow.splice):
                    defect = flow.sink if _holds(file, function, flow.sink) else flow.splice or flow.sink
                    place, is_open = self._code.place(defect), True
                    found[place.line] = Untraced(_CLASSES[flow.hazard], self._code.symbol(defect), place)
            open_functions += [span] if is_open else []
        if open_functions != known:
            self._searched.keep(file.source, open_functions, read)
        return tuple(found[line] for line in sorted(found))

    def _flows(self, file: ParsedFile, function: Function, whole: Read) -> tuple[Flow, ...]:
        """Runs it as a handler whose every parameter is the caller's."""
        machine, read = self._machine, Read()
        if (module := machine.modules.load(file.path)) is None:
            return ()
        whole.shared |= {read, module.read}
        outer = file.enclosing(function, Class)
        owner = file.parent(outer) if outer else None
        with machine.isolated(file, read):
            is_top_level = isinstance(owner, Declare) and file.parent(owner) is file.body.module
            values = (
                machine.modules.value(module, owner) if isinstance(owner, Declare) and is_top_level else ()
            )
            made = next((atom.thing for atom in values if type(atom.thing) is Constructor), None)
            this = machine.instances.singleton(made) if made else UNKNOWN
            closure = Closure(machine.state.clock, file, function, made.scope if made else module)
        arguments = tuple(
            Argument(Site(file, given), SourceKind.INPUT if _may_be_text(given) else "-", (), UNDEFINED)
            for given in function.parameters
        )
        site = Site(file, function)
        step = Step(Role.HANDLER, one(closure), site, "express", this, arguments=arguments)
        route = Route("job", ANY, HOLE, site, (step,), read)
        assert isinstance(machine.domain, Tracker)
        return row_of(route, Runner(machine, machine.domain.context).run(route, read), read).flows

    @cached_property
    def _machine(self) -> Evaluator:
        return Evaluator(
            self._workspace,
            lambda machine: Tracker(machine, self._catalogue),
            Packages(self._workspace, self._catalogue).auto_import,
            is_test,
            self._checkpoint,
        )


def _is_within(span: Span, functions: Collection[Ref]) -> bool:
    return any(ref.start <= span[0] and span[1] <= ref.end for ref in functions)


def _candidates(file: ParsedFile) -> Iterator[Function]:
    data = file.source.data
    for node in file.nodes if _WORTH_RUNNING.search(data) else ():
        if (
            type(node) is Function
            and node.parameters
            and isinstance(file.parent(node), Declare | Assign | Property)
            and _COMPOSES.search(data, node.start, node.end)
            and _WORTH_RUNNING.search(data, node.start, node.end)
            # A view renders all that it imports, at great cost. A page that queries is a route.
            and not any(type(inner) is Markup for inner in walk(node))
        ):
            yield node


def _holds(file: ParsedFile, function: Function, ref: Ref | None) -> bool:
    return ref is not None and ref.path == file.path and function.start <= ref.start < function.end


def _may_be_text(parameter: Parameter) -> bool:
    name = parameter.type.name if parameter.type else None
    return not (isinstance(name, Name) and name.name in ("number", "boolean", "bigint"))
