"""Takes the snapshot of a file in two steps, so that the checks' findings need not wait for the scope."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from crossguard.resolver.imports import Import
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Unreadable
from crossguard.resolver.workspace import Workspace
from crossguard.review.checker import Checker
from crossguard.review.pipeline import Checked, Inspection, Inspector, Skipped
from crossguard.review.project import Project
from crossguard.review.scope.scope import Scope, UnseenReason
from crossguard.server.git_ignores import GitIgnores
from crossguard.server.lsp.base import NO_BASE, Base
from crossguard.server.lsp.route_map import FileRoutes, ShownRoute, all_routes, routes_in
from crossguard.server.lsp.snapshot import Fingerprint, Recall, Review, Snapshot
from crossguard.server.lsp.tracking import follow
from crossguard.server.privacy import Privacy
from crossguard.server.reviewed import Reviewed, reviewed

_log = logging.getLogger(__name__)


class Interrupted(BaseException):
    """It must pass the handlers that turn a fault into a problem of the file."""


class Examiner:
    """Each step has its own inspector, since a scope that is interrupted takes its inspector with it."""

    def __init__(
        self, workspace: Workspace, project: Project, checker: Checker | None = None, base: Base = NO_BASE
    ) -> None:
        self.workspace, self._project, self.base = workspace, project, base
        self._checker = checker or Checker(workspace, library=project.library)
        self._git = GitIgnores()
        self._gives_way: Callable[[], bool] = _never
        self.forget()

    def forget(self) -> None:
        """Lets go of every file that was read so far."""
        self._checks = Inspector(self.workspace, self._project, checker=self._checker)
        self._scopes = self._new_scopes()

    def draft(self, path: str, earlier: Snapshot | None = None, edits: Collection[str] = ()) -> Snapshot:
        """The checks' findings, with the scope of the earlier snapshot. A skipped file needs no more."""
        try:
            checked = self._checks.check(path)
            if isinstance(checked, Skipped):
                return self._skipped(checked)
            checked = replace(checked, checks=self.base.marked(checked.checks))
            alone = _alone(checked.target)
            if earlier is None:
                # Its imports can lead to hundreds of files that the checks did not need, so they wait too.
                return replace(
                    self._snapshot(checked.within(alone), Fingerprint.of(alone), ()), checked=checked
                )
            fingerprint = replace(earlier.fingerprint, target=Fingerprint.of(alone).target)
            imports = self.workspace.imports(path)
            snapshot = self._snapshot(_in_earlier_scope(checked, earlier), fingerprint, imports)
            return replace(
                snapshot,
                checked=checked,
                just_broken=self._just_broken(earlier, edits),
                routes=earlier.routes,
            )
        except Exception as error:
            self._checks = Inspector(self.workspace, self._project, checker=self._checker)
            return self._failed(path, error)

    def complete(
        self, draft: Snapshot, budget: int, recall: Recall | None, gives_way: Callable[[], bool] | None = None
    ) -> Snapshot:
        """The workspace must be as it was for the draft. Raises `Interrupted` once `gives_way` says so.

        There is a `recall` if a model is set up. The scope is then the one that may be sent.
        """
        if draft.checked is None:
            return draft
        self._gives_way = gives_way or _never
        try:
            scope = self._scopes.scope(draft.path, budget)
            if isinstance(scope, Skipped):
                return self._skipped(scope)
            sent = Privacy(self.workspace.root, git=self._git).sendable(scope) if recall else scope
            scope, withheld = (scope, sent.reason) if isinstance(sent, Skipped) else (sent, None)
            fingerprint = replace(Fingerprint.of(scope), model=recall.model if recall else "")
            snapshot = self._snapshot(
                draft.checked.within(scope), fingerprint, self.workspace.imports(draft.path)
            )
            stored = recall.find(scope, snapshot.notes, self.base) if recall and not withheld else None
            recalled = Review(scope, snapshot.fingerprint, *stored) if stored else None
            return replace(
                snapshot,
                recalled=recalled,
                withheld=withheld,
                just_broken=draft.just_broken,
                routes=self._routes_in(draft.checked),
            )
        except Interrupted:
            self._scopes = self._new_scopes()
            raise
        except Exception as error:
            self._scopes = self._new_scopes()
            return self._failed(draft.path, error)

    def glance(self, path: str) -> Reviewed:
        """What the command line's checks say of it. Most files need no parse for that."""
        return reviewed(self._project, self._unscoped(path))

    def without_scope(self, path: str) -> Snapshot:
        """The same, for showing. It is parsed here, as no other thread may do that later."""
        self.workspace.parsed(path)
        if isinstance(inspection := self._unscoped(path), Skipped):
            return self._skipped(inspection)
        return self._snapshot(inspection, Fingerprint("", ""), ())

    def _unscoped(self, path: str) -> Inspection | Skipped:
        try:
            found = self._checks.inspect_without_scope(path)
        except Exception as error:
            self._checks = Inspector(self.workspace, self._project, checker=self._checker)
            return self._failed(path, error).inspection
        return found if isinstance(found, Skipped) else replace(found, checks=self.base.marked(found.checks))

    def routes(self) -> list[ShownRoute] | None:
        """None until the first map is made."""
        return all_routes(self.workspace, self._checks.routes()) if self._checker.is_ready else None

    def _routes_in(self, checked: Checked) -> FileRoutes:
        """A file alone does not show the guards that are mounted before it, so this waits for the map."""
        if not (self._checker.is_ready and checked.checks.stages):
            return FileRoutes()
        return routes_in(self.workspace, self._checks.routes(), checked.target)

    def _new_scopes(self) -> Inspector:
        def checkpoint() -> None:
            if self._gives_way():
                raise Interrupted

        return Inspector(self.workspace, self._project, checkpoint, self._checker)

    def _just_broken(self, earlier: Snapshot, edits: Collection[str]) -> frozenset[str]:
        """A file that did not parse before the edits either cannot be why a finding is gone."""
        before = earlier.inspection.files if isinstance(earlier.inspection, Inspection) else {}
        sound = (path for path in edits if earlier.depends_on(path) and not _is_broken(before.get(path)))
        return frozenset(
            path for path in {*sound, *earlier.just_broken} if _is_broken(self.workspace.parsed(path))
        )

    def _snapshot(
        self, inspection: Inspection, fingerprint: Fingerprint, imports: Sequence[Import]
    ) -> Snapshot:
        path = inspection.scope.target.path
        return Snapshot(
            path=path,
            inspection=inspection,
            is_indexed=self._checker.is_ready,
            imports=tuple(imports),
            config_problems=tuple(self.workspace.problems(path)),
            notes=self._project.notes,
            fingerprint=fingerprint,
        )

    def _skipped(self, skipped: Skipped) -> Snapshot:
        path, workspace = skipped.path, self.workspace
        is_private = self._project.excludes(path) or workspace.is_ignored(path)
        return Snapshot(
            path=path, inspection=skipped, is_indexed=self._checker.is_ready, is_private=is_private
        )

    def _failed(self, path: str, error: Exception) -> Snapshot:
        _log.exception("Could not inspect %s", path)
        skipped = Skipped(path, f"Crossguard failed on it ({type(error).__name__}); see the server's log")
        return Snapshot(path=path, inspection=skipped, is_indexed=self._checker.is_ready)


def _in_earlier_scope(checked: Checked, earlier: Snapshot) -> Inspection:
    """The gaps stay on show, or they would flicker. Only code that did not parse may be mended by now."""
    if not isinstance(before := earlier.inspection, Inspection):
        return checked.within(_alone(checked.target))
    target, old = checked.target, before.scope.target.source
    unseen = tuple(
        replace(item, place=item.place and follow(item.place, old, target.source))
        for item in before.scope.unseen
        if old == target.source or (item.path, item.reason) != (target.path, UnseenReason.UNPARSED)
    )
    scope = replace(before.scope, target=target, unseen=unseen)
    return replace(checked.within(scope), files={**before.files, **checked.files, target.path: target})


def _is_broken(file: ParsedFile | Unreadable | None) -> bool:
    return isinstance(file, ParsedFile) and bool(file.body.hidden)


def _alone(target: ParsedFile) -> Scope:
    return Scope(target, (), (), {target.path: target})


def _never() -> bool:
    return False
