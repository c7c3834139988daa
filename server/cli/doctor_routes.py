"""What `crossguard doctor` holds the map against: the dependencies, and the repository's declarations."""

import json
from collections.abc import Iterator, Sequence

from crossguard.resolver.paths import folder_of, is_within
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Row
from crossguard.review.libraries.catalogue import OWN_FILE, with_library
from crossguard.review.project import Project
from crossguard.review.roles import is_auxiliary


def frameworks_without_routes(
    workspace: Workspace, project: Project, routes: Sequence[Row]
) -> Iterator[tuple[str, list[str]]]:
    """Each package.json below which no route lies, with the server frameworks that it names."""
    known = {name for library in with_library(project.library).libraries for name in library.frameworks}
    # A handler with no path was only presumed to be one, so its framework was not understood.
    placed = {ref.path for row in routes if row.pattern for ref in (row.location, row.handler)}
    for manifest in sorted(workspace.other_paths("package.json")):
        if project.excludes(manifest) or is_auxiliary(manifest):
            continue
        named = sorted(known & _dependencies(workspace, manifest))
        if named and not any(is_within(path, folder_of(manifest)) for path in placed):
            yield manifest, named


def idle_declarations(workspace: Workspace, project: Project) -> Iterator[str]:
    """A sentence for each declared file or export that does not exist."""
    library, paths = project.library, set(workspace.paths())
    names = [name for spelled in (*library.packages, *library.servers) for name in spelled.split()]
    for path in dict.fromkeys(name.removeprefix(OWN_FILE) for name in names if name.startswith(OWN_FILE)):
        if path not in paths:
            yield f"[library] names {OWN_FILE}{path}, which is no source file of the workspace"
        elif not workspace.is_commonjs(path):
            declared = {name or "default" for name in with_library(library).declared_in(path)}
            if missing := sorted(declared.difference(workspace.exported_names(path))):
                yield f"[library] names {', '.join(missing)}, which {path} does not export"


def _dependencies(workspace: Workspace, manifest: str) -> set[str]:
    """SvelteKit and others that compile the application are development dependencies."""
    source = workspace.source(manifest)
    try:
        content = json.loads(source.text()) if isinstance(source, Source) else None
    except (ValueError, RecursionError):
        return set()
    tables = map(content.get, ("dependencies", "devDependencies")) if isinstance(content, dict) else ()
    return {name for table in tables if isinstance(table, dict) for name in table}
