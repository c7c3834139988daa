"""GraphQL's resolvers: the members of an object that is named `Query` or `Mutation`."""

import re
from collections.abc import Iterator, Sequence

from crossguard.resolver.body import Declare, Node, Object, Property, walk
from crossguard.review.routes.procedures import nearest_context
from crossguard.review.routes.route import Role, Route, Step, has_code
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.modules import Module
from crossguard.review.values.reads import Read
from crossguard.review.values.things import Site, objects, slot

ROOT_TYPE = re.compile(rb"(?:Query|Mutation)(?:\s*:\s*|(?:: [\w.<>\[\]'\" ]+)? = )\{")
_UNSEEN = ("what the server checks before its resolvers",)


def has_resolvers(data: bytes) -> bool:
    return any(not data[found.start() - 1 : found.start()].isalnum() for found in ROOT_TYPE.finditer(data))


def resolver_routes(machine: Evaluator, paths: Sequence[str], contexts: Sequence[Step]) -> Iterator[Route]:
    for module in filter(None, map(machine.modules.load, paths)):
        for root, node in _roots(module):
            with machine.isolated(module.file, read := Read()):
                read.shared.add(module.read)
                fields = machine.evaluate(node, module)
            places = {field.name: field for field in node.properties}
            for name, value in (pair for owner in objects(fields) for pair in owner.slots.items()):
                site = Site(module.file, places.get(name, node))
                if has_code(resolver := slot(value, "resolve") or value):
                    steps = (*nearest_context(contexts, site), Step(Role.HANDLER, resolver, site, "resolver"))
                    yield Route(
                        "resolver", root.upper(), name, site, steps, read, _UNSEEN, module.file.path,
                        is_schema_unseen=True,
                    )  # fmt: skip


def _roots(module: Module) -> Iterator[tuple[str, Object]]:
    for node in walk(module.file.body.module):
        if (name := _name(node)) in ("Query", "Mutation") and isinstance(node, Declare | Property):
            yield from [(name, node.value)] if type(node.value) is Object else ()


def _name(node: Node) -> str:
    if type(node) is Declare and node.bindings:
        return node.bindings[0].name
    return node.name or "" if type(node) is Property else ""
