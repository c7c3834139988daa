"""Which files a review of many takes, and which of those are worth a model's time."""

from collections.abc import Iterable

from crossguard.resolver.body import Declare, DeclareKind, Imported, Name, Node
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import is_within
from crossguard.resolver.workspace import Workspace
from crossguard.review.roles import is_test
from crossguard.review.scope.views import is_pure_view


def files_under(workspace: Workspace, folders: Iterable[str]) -> set[str]:
    """Those that are not ignored.

    Links are followed. A folder that may not be listed or is ignored, and a link that leads outside the
    workspace, stand in for their files, so that they are reported as not read.
    """
    files: set[str] = set()
    left = list(folders)
    links = dict(workspace.links()) if left else {}
    while left:
        folder = left.pop()
        found = (*workspace.paths(), *workspace.closed_folders())
        files.update(path for path in found if is_within(path, folder))
        for link in [link for link in links if is_within(link, folder)]:
            left.append(real := links.pop(link))
            files.update([real] if real == link or workspace.is_ignored(real) else [])
    return files


def why_needless(file: ParsedFile) -> str | None:
    """Why the model gets this file only when it is named."""
    if is_test(file.path):
        return "it is a test"
    if not file.body.hidden and all(map(_runs_nothing, file.body.module.statements)):
        return "it holds only types and re-exports"
    return "it is a view with no logic" if is_pure_view(file) else None


def _runs_nothing(statement: Node) -> bool:
    return isinstance(statement, Declare) and (
        statement.kind in (DeclareKind.IMPORT, DeclareKind.TYPE)
        or (statement.kind is DeclareKind.EXPORT and isinstance(statement.value, Imported | Name))
    )
