"""Brings an edit into the trees of a running engine, so that start-up need not run again.

Closures and routes hold nodes. Those of an unchanged unit are therefore kept, and only moved.
"""

from typing import Any

from msgspec.structs import force_setattr

from crossguard.resolver.body import Class, Node
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.store.units import Outline, Unit


def graft(own: ParsedFile, edited: ParsedFile) -> None:
    """Makes `own` equal to `edited`. It holds only if no shared work has read a unit that differs."""
    old, new = Outline(own), Outline(edited := edited.copy())
    kept: dict[Node, Node] = {}
    pairs = [(old.top[id_], unit) for id_, unit in new.top.items() if id_ in old.top]
    # All digests are taken while the old nodes still fit the old text.
    for before, after in [(a, b) for a, b in pairs if a.deep_digest and a.digest == b.digest]:
        kept.update(zip(after.roots, before.roots, strict=True))
        _move(before, after)
    module = own.body.module
    statements: list[Any] = module.statements
    statements[:] = [kept.get(node, node) for node in edited.body.module.statements]
    _place(module, edited.body.module)
    force_setattr(edited.body, "module", module)
    own.become(edited.source, edited.body)


def _move(old: Unit, new: Unit) -> None:
    for node, twin in zip(old.nodes, new.nodes, strict=True):
        _place(node, twin)
    for before, after in zip(old.inner.values(), new.inner.values(), strict=True):
        if before.digest == after.digest:
            _move(before, after)
        else:
            assert before.function
            force_setattr(before.function, "body", after.roots[0])


def _place(node: Node, twin: Node) -> None:
    force_setattr(node, "start", twin.start)
    force_setattr(node, "end", twin.end)
    if type(node) is Class and type(twin) is Class:
        force_setattr(node, "header_end", twin.header_end)
