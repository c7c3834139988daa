"""Objects that describe a tool for a model, which some registry hands its arguments later."""

import re
from collections.abc import Iterator

from crossguard.resolver.body import Function, Literal, Object, walk
from crossguard.review.libraries.rows import SourceKind
from crossguard.review.routes.route import ANY, Role, Route, Step
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.modules import Module
from crossguard.review.values.reads import Read
from crossguard.review.values.things import UNKNOWN, Site

TOOL_SCHEMA = re.compile(rb"(?:inputSchema|input_schema|parameters)\s*[:,]")
_RUN = re.compile(rb"(?:handler|execute)\s*(?:[:(])")
_SCHEMAS = ("inputSchema", "input_schema", "parameters")
_UNSEEN = ("what registers the tool",)


def has_tools(data: bytes) -> bool:
    return b"description" in data and bool(_RUN.search(data) and TOOL_SCHEMA.search(data))


def tool_routes(machine: Evaluator, module: Module) -> Iterator[Route]:
    file = module.file
    for node in walk(file.body.module):
        members = {one.name: one.value for one in node.properties} if type(node) is Object else {}
        function = members.get("handler") or members.get("execute")
        declared = next(filter(None, map(members.get, _SCHEMAS)), None)
        if "description" not in members or declared is None or type(function) is not Function:
            continue
        with machine.isolated(file, read := Read()):
            read.shared.add(module.read)
            schema, handler = machine.evaluate(declared, module), machine.evaluate(function, module)
        site, name = Site(file, function), members.get("name")
        steps = (
            Step(Role.SCHEMA, schema, site, "input", source=SourceKind.INPUT),
            Step(Role.HANDLER, handler, site, "input", UNKNOWN),
        )
        title = name.text if type(name) is Literal else ""
        yield Route("tool", ANY, title, site, steps, read, _UNSEEN, file.path, is_schema_unseen=True)
