"""The part of the text report that names what was not reviewed, or not seen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from crossguard.review.scope.scope import Unseen, UnseenReason
from crossguard.server.cli.run import Run
from crossguard.server.cli.terminal import one_line, wrapped

_NAMES_WIDTH = 60


def coverage_report(run: Run) -> Iterator[str]:
    """A cause that many files share, such as a server that is down or a package not built, is told once."""
    causes: defaultdict[str, list[str]] = defaultdict(list)
    for file in (file for file in run.files if file.is_incomplete):
        for problem in dict.fromkeys(file.problems):
            causes[problem].append(file.path)
        by_cause: defaultdict[str, list[Unseen]] = defaultdict(list)
        for item in file.gaps:
            by_cause[f"{item.reason}: {item.remedy}"].append(item)
        for cause, items in by_cause.items():
            causes[cause].append(f"{file.path}: {_names(items, file.path)}")
        if hinges := file.hinges.difference(item.symbol for item in file.gaps):
            causes["A finding hinges on code that was not seen."].append(
                f"{file.path}: {', '.join(sorted(hinges))}"
            )
    for cause, lines in causes.items():
        yield from wrapped(cause)
        yield from (f"  {one_line(line)}" for line in lines)


def _names(items: Sequence[Unseen], target: str) -> str:
    """The path of an unresolved item is its specifier, which is what the user must mend."""
    names = list(
        dict.fromkeys(
            f"{item.symbol} ({item.path})"
            if item.reason is not UnseenReason.OVER_BUDGET and item.path != target
            else item.symbol
            for item in items
        )
    )
    fitting = sum(length <= _NAMES_WIDTH for length in accumulate(len(name) + 2 for name in names)) or 1
    return ", ".join(names[:fitting]) + (f" and {len(names) - fitting} more" if names[fitting:] else "")
