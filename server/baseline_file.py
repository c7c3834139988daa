"""The file that holds a baseline. It comes with the repository, so nothing in it is trusted."""

import json
from collections.abc import Iterable

import msgspec

from crossguard.resolver import limits
from crossguard.resolver.source import Source, Unreadable
from crossguard.review.known import KnownFlow, KnownFlows

VERSION = 1
SIZE_LIMIT = limits.FILE_BYTES


class BaselineError(Exception):
    """A sentence for the user."""


class _Header(msgspec.Struct):
    crossguard_baseline: int


class _Baseline(_Header):
    flows: tuple[KnownFlow, ...]


def parse_baseline(label: str, source: Source | Unreadable | None) -> KnownFlows:
    if source is None:
        raise BaselineError(f"There is no baseline {label}.")
    if isinstance(source, Unreadable):
        raise BaselineError(f"The baseline {label} was not read: {source.detail}.")
    if len(source.data) > SIZE_LIMIT:
        raise BaselineError(f"The baseline {label} was not read: it is larger than {SIZE_LIMIT // 1000} kB.")
    try:
        # Unlike msgspec, json names the line of a merge conflict, and takes the name of any file.
        document = json.loads(source.data)
        if msgspec.convert(document, _Header).crossguard_baseline > VERSION:
            raise BaselineError(f"The baseline {label} was written by a later release. Upgrade Crossguard.")
        return KnownFlows(msgspec.convert(document, _Baseline).flows)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BaselineError(f"{label} is not a baseline: {str(error)[:200]}.") from error


def baseline_text(flows: Iterable[KnownFlow]) -> str:
    """Sorted, and one flow to a line, so that a diff shows what was set aside and merges seldom clash."""
    rows = ",\n".join(f"  {json.dumps(msgspec.to_builtins(flow))}" for flow in sorted(flows))
    return f'{{"crossguard_baseline": {VERSION}, "flows": [\n{rows}\n]}}\n'
