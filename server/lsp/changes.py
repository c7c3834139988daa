"""What a change amounts to, in words, from the report of `crossguard review --diff HEAD`."""

from crossguard.review.report import Status
from crossguard.server.lsp.comparison import Comparison
from crossguard.server.wording import counted, some_of


def verdict(name: str, comparison: Comparison) -> list[str]:
    if not comparison.files:
        return [f"There is no changed or affected file to review in {name}.", *comparison.summary.notes]
    affected = len(comparison.change.affected)
    new = [
        finding
        for finding in comparison.findings
        if finding.introduced and finding.dismissal is None and not finding.known
    ]
    files = f"{counted(len(comparison.files) - affected, 'changed file')} and {affected:,} affected"
    lists = {
        "Blocking": [
            f"{finding.title.rstrip('.')} ({finding.location.path}:{finding.location.line})"
            for finding in new
            if finding.blocks
        ],
        **{f"Routes {verb}": titles for verb, titles in comparison.change.routes.items()},
        "New dismissals": [f"{place.path}:{place.line}" for place in comparison.change.new_dismissals],
        "Not reviewed": [file.path for file in comparison.files if file.status == Status.SKIPPED],
    }
    return [
        f"{files} in {name}, with {counted(len(new), 'new finding')} of the checks.",
        *(f"{heading}: {some_of(names)}." for heading, names in lists.items() if names),
        *comparison.summary.notes,
    ]
