"""Finds the files that give their importers a router, and nothing else.

The file that mounts them loads them all. Without this, each route would depend on every other router.
"""

from crossguard.resolver.body import Declare, DeclareKind
from crossguard.review.routes.routers import Router
from crossguard.review.values.modules import Module
from crossguard.review.values.things import Obj, Value


def gives_only_routers(module: Module, *, is_commonjs: bool) -> bool:
    """To be asked once start-up has run."""
    if is_commonjs:
        return _is_bare_router(module.commonjs.slots["exports"])
    exported = [
        module.values.get(node, ())
        for node in module.file.body.module.statements
        if type(node) is Declare and node.exported_as is not None and node.kind is not DeclareKind.TYPE
    ]
    return bool(exported) and all(map(_is_bare_router, exported))


def _is_bare_router(value: Value) -> bool:
    """Nothing can be read from it. Its routes and middleware name their own makers."""
    thing = value[0].thing if len(value) == 1 else None
    if type(thing) is not Obj or type(router := thing.role) is not Router:
        return False
    return not (thing.slots or router.is_app or router.decorations or router.reads)
