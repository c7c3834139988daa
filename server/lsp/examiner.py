"""Takes the snapshot of a file in two steps, so that the checks' findings need not wait for the scope."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace
from crossguard.review.pipeline import Checked, Inspection, Inspector, Skipped
from crossguard.review.project import Project
from crossguard.review.scope.scope import Scope, UnseenReason
from crossguard.server.lsp.snapshot import Fingerprint, Recall, Review, Snapshot
from crossguard.server.lsp.tracking import follow

_log = logging.getLogger(__name__)


class Interrupted(BaseException):
    """It must pass the handlers that turn a fault into a problem of the file."""


class Examiner:
    """Each step has its own inspector. A scope leads back from the callers to its target, and so is lost with
    most edits. What the checks have learnt of the code below the target outlasts them.
    """

    def __init__(self, workspace: Workspace, project: Project) -> None:
        self.workspace, self._project = workspace, project
        self._gives_way: Callable[[], bool] = _never
        self._checks = Inspector(workspace, project)
        self._scopes = self._new_scopes()

    def draft(self, path: str, earlier: Snapshot | None = None, buffers: Collection[str] = ()) -> Snapshot:
        """The checks' findings, with the scope of the earlier snapshot. A skipped file needs no more."""
        try:
            checked = self._checks.check(path)
            if isinstance(checked, Skipped):
                return self._skipped(checked)
            inspection = self._in_earlier_scope(checked, earlier, buffers)
            context = earlier.fingerprint.context if earlier else ""
            fingerprint = replace(Fingerprint.of(_alone(checked.target)), context=context)
            return replace(self._snapshot(inspection, fingerprint), checked=checked)
        except Exception as error:
            self._checks = Inspector(self.workspace, self._project)
            return self._failed(path, error)

    def complete(
        self, draft: Snapshot, budget: int, recall: Recall | None, gives_way: Callable[[], bool] | None = None
    ) -> Snapshot:
        """The workspace must be as it was for the draft. Raises `Interrupted` once `gives_way` says so."""
        if draft.checked is None:
            return draft
        self._gives_way = gives_way or _never
        try:
            scope = self._scopes.scope(draft.path, budget)
            if isinstance(scope, Skipped):
                return self._skipped(scope)
            snapshot = self._snapshot(draft.checked.within(scope), Fingerprint.of(scope))
            stored = recall(scope, snapshot.notes) if recall else None
            return replace(snapshot, recalled=stored and Review(scope, snapshot.fingerprint, *stored))
        except Interrupted:
            self._scopes = self._new_scopes()
            raise
        except Exception as error:
            self._scopes = self._new_scopes()
            return self._failed(draft.path, error)

    def _new_scopes(self) -> Inspector:
        def checkpoint() -> None:
            if self._gives_way():
                raise Interrupted

        return Inspector(self.workspace, self._project, checkpoint)

    def _in_earlier_scope(
        self, checked: Checked, earlier: Snapshot | None, buffers: Collection[str]
    ) -> Inspection:
        """The gaps stay on show, or they would flicker. Only code that did not parse may be mended by now."""
        if earlier is None or not isinstance(before := earlier.inspection, Inspection):
            return checked.within(_alone(checked.target))
        target, old = checked.target, before.scope.target.source
        unseen = tuple(
            replace(item, place=item.place and follow(item.place, old, target.source))
            for item in before.scope.unseen
            if old == target.source or (item.path, item.reason) != (target.path, UnseenReason.UNPARSED)
        )
        scope = replace(before.scope, target=target, unseen=unseen)
        edited = (self.workspace.parsed(path) for path in before.files if path in buffers)
        files = {file.path: file for file in edited if isinstance(file, ParsedFile)}
        return Inspection(
            scope, checked.checks, {**before.files, **files, **checked.files, target.path: target}
        )

    def _snapshot(self, inspection: Inspection, fingerprint: Fingerprint) -> Snapshot:
        path = inspection.scope.target.path
        return Snapshot(
            path=path,
            inspection=inspection,
            is_indexed=self.workspace.is_indexed,
            imports=tuple(self.workspace.imports(path)),
            config_problems=tuple(self.workspace.problems(path)),
            notes=self._project.notes,
            fingerprint=fingerprint,
        )

    def _skipped(self, skipped: Skipped) -> Snapshot:
        path, workspace = skipped.path, self.workspace
        is_private = self._project.excludes(path) or workspace.is_ignored(path)
        return Snapshot(path=path, inspection=skipped, is_indexed=workspace.is_indexed, is_private=is_private)

    def _failed(self, path: str, error: Exception) -> Snapshot:
        _log.exception("Could not inspect %s", path)
        skipped = Skipped(path, f"Crossguard failed on it ({type(error).__name__}); see the server's log")
        return Snapshot(path=path, inspection=skipped, is_indexed=self.workspace.is_indexed)


def _alone(target: ParsedFile) -> Scope:
    return Scope(target, (), (), {target.path: target})


def _never() -> bool:
    return False
