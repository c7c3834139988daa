"""Follows names, members and calls to the code behind them."""

from collections.abc import Sequence

from crossguard.resolver.body import Member, Name, Node
from crossguard.resolver.linking.values import Code, Gap, Values
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace


class Linker:
    """Answers on demand and remembers, for one revision of the workspace. Order is deterministic."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def values(self, file: ParsedFile, node: Node) -> Values:
        """What an expression, binding or property may stand for; for a `Type`, what has that type.

        For a callee these are the functions that may run, implementations of an interface included.
        """
        raise NotImplementedError

    def declarations(self, file: ParsedFile, reference: Name | Member) -> Sequence[Code | Gap]:
        """Where a name or member is declared, through imports and barrels, inheritance and dispatch.

        For a name this is a `Declare` or `Parameter` (or the `Property` or `Assign` of a CommonJS export).
        For a member it is a `Property`, a field `Parameter`, an `Assign` to it, or a namespace's `Declare`.
        Something from a package has none: `values` names it.
        """
        raise NotImplementedError
