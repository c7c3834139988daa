"""Guards that are there but let a request through: the faults that one function's own text shows."""

from collections.abc import Iterator

from crossguard.resolver.body import Block, Function, walk_own
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.guards.catches import swallowed_rejections
from crossguard.review.checks.guards.fallbacks import literal_secrets
from crossguard.review.checks.guards.lapse import Lapse
from crossguard.review.checks.guards.promises import unawaited_checks
from crossguard.review.checks.guards.skipped import skipped_comparisons

__all__ = ["Lapse", "lapses_in"]


def lapses_in(linker: Linker, file: ParsedFile, owner: Function | Block) -> Iterator[Lapse]:
    """`owner` is a function or the module. Functions inside it are left out."""
    nodes = list(walk_own(owner))
    if isinstance(owner, Function):
        yield from skipped_comparisons(file, owner, nodes)
        yield from swallowed_rejections(file, owner, nodes)
    yield from unawaited_checks(linker, file, nodes)
    yield from literal_secrets(linker, file, nodes)
