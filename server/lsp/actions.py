"""Code actions on findings and on gaps in coverage."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

from lsprotocol import types as lsp

from crossguard.resolver.imports import Import, ImportStatus
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.dismissals import dismissal_insertion
from crossguard.review.findings import Place
from crossguard.review.pipeline import Inspection
from crossguard.review.scope.scope import Unseen, UnseenReason
from crossguard.server.lsp.diagnostics import finding_diagnostic, gap_diagnostic
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.marks import Mark, gaps_in, marks_in
from crossguard.server.lsp.positions import width
from crossguard.server.lsp.prose import one_line
from crossguard.server.lsp.target import Target

REASON_PROMPT = "Write your reason in the comment. Until then it dismisses nothing."


class Command(StrEnum):
    REVIEW_FILE = "crossguard.reviewFile"
    DEEP_REVIEW = "crossguard.deepReview"
    REVIEW_WITH_UNSEEN = "crossguard.reviewWithUnseen"
    REVIEW_CHANGED = "crossguard.reviewChanged"
    REVIEW_WORKSPACE = "crossguard.reviewWorkspace"
    LIST_FINDINGS = "crossguard.listFindings"
    CLEAR_FINDINGS = "crossguard.clearFindings"
    SHOW_SCOPE = "crossguard.showScope"
    SHOW_STATUS = "crossguard.showStatus"
    PAUSE = "crossguard.pause"
    CANCEL = "crossguard.cancel"
    GIVE_CONSENT = "crossguard.giveConsent"
    WITHDRAW_CONSENT = "crossguard.withdrawConsent"
    OPEN = "crossguard.open"
    OPEN_GUARD = "crossguard.openGuard"
    LIST_ROUTES = "crossguard.listRoutes"
    DISMISS = "crossguard.dismiss"


def actions(folder: Folder, path: str, selection: lsp.Range, *, has_model: bool) -> list[lsp.CodeAction]:
    """Those of every mark on the selected lines: a cursor is seldom exactly on one."""
    offers: list[tuple[lsp.CodeAction, lsp.Diagnostic]] = []
    for mark in marks_in(folder, path):
        if _shares_line(mark.range, selection):
            found = [*_for_finding(folder, mark)]
            found += _reviews(folder, mark.target, _hinges(mark)) if has_model else []
            found += _dismissal(folder, path, mark)
            offers += [(action, finding_diagnostic(folder, mark)) for action in found]
    if target := folder.targets.get(path):
        for gap in gaps_in(folder, target):
            if _shares_line(gap.range, selection):
                found = [action for item in gap.items for action in _for_unseen(folder, target, item)]
                found += _reviews(folder, target, list(gap.items)) if has_model else []
                offers += [(action, gap_diagnostic(gap)) for action in found]
    by_title: dict[str, lsp.CodeAction] = {}
    for action, diagnostic in offers:
        action.diagnostics = [diagnostic]
        by_title.setdefault(action.title, action)
    return list(by_title.values())


def as_commands(offers: list[lsp.CodeAction], *, can_edit: bool) -> list[lsp.Command]:
    """For a client that takes no code action literals. There the server must ask for the edit."""
    commands = []
    for offer in offers:
        assert offer.command and offer.command.arguments
        if not (offer.edit and offer.edit.changes):
            commands.append(offer.command)
        elif can_edit:
            ((edit,),), cursor = offer.edit.changes.values(), offer.command.arguments[0]
            commands.append(lsp.Command(offer.title, Command.DISMISS, arguments=[edit, cursor]))
    return commands


def _for_finding(folder: Folder, mark: Mark) -> Iterator[lsp.CodeAction]:
    finding, target = mark.finding, mark.target
    if not mark.is_at_defect:
        defect = _opening(folder, target, "the defect", finding.location)
        defect.is_preferred = True
        yield defect
    if finding.guard:
        yield _opening(folder, target, "the guard", finding.guard)
    if mark.is_at_defect and finding.anchor.path != finding.location.path:
        yield _opening(folder, target, "the call that reaches this", finding.anchor)
    for item in _hinges(mark):
        if item.reason is UnseenReason.UNRESOLVED and item.place:
            yield _opening(folder, target, f"the unresolved import of {item.symbol}", item.place)
        yield from _for_unseen(folder, target, item)


def _hinges(mark: Mark) -> list[Unseen]:
    unseen = mark.target.report.unseen if mark.target.report else ()
    return [item for item in unseen if item.symbol in mark.finding.hinges_on]


def _for_unseen(folder: Folder, target: Target, item: Unseen) -> Iterator[lsp.CodeAction]:
    if item.reason is not UnseenReason.UNRESOLVED:
        if item.path != target.path:
            line = item.withheld[0].start if item.withheld else 1
            yield _opening(folder, target, f"the unseen {item.symbol}", Place.start_of(item.path, line))
        return
    for each in target.snapshot.imports if target.snapshot else ():
        for holder, config in _dead_ends(each, item.path):
            if holder:
                yield _opening(
                    folder, target, f"the unresolved re-export of {item.path}", Place.start_of(holder)
                )
            if config:
                yield _opening(folder, target, f"the configuration for {item.path}", Place.start_of(config))


def _dead_ends(each: Import, specifier: str) -> Iterator[tuple[str | None, str | None]]:
    """The barrel in which `specifier` leads nowhere, if there is one, and the config in charge."""
    if each.specifier == specifier and each.resolution.status is ImportStatus.UNRESOLVED:
        yield None, each.resolution.config
        return
    for lookup in each.names.values():
        yield from (
            (way.path, way.resolution.config) for way in lookup.departures if way.specifier == specifier
        )


def _reviews(folder: Folder, target: Target, unseen: list[Unseen]) -> list[lsp.CodeAction]:
    if target.snapshot is None or target.snapshot.is_private:
        return []
    offers = [("Deep review of " + target.path.rpartition("/")[2], Command.DEEP_REVIEW)]
    if target.review and not target.is_review_current:
        offers.insert(0, ("Review again", Command.REVIEW_FILE))
    if any(item.withheld for item in unseen):
        offers.insert(0, ("Review again with the unseen code", Command.REVIEW_WITH_UNSEEN))
    return [_action(title, command, folder.uri_of(target.path)) for title, command in offers]


def _dismissal(folder: Folder, path: str, mark: Mark) -> Iterator[lsp.CodeAction]:
    """LSP has no way to ask for text, so the cursor is put in a comment that holds once it has a reason."""
    finding, buffer = mark.finding, folder.buffers.get(path)
    file = _parsed(mark.target, path)
    if buffer is None or file is None or file.source != buffer.source:
        return
    place = finding.location if mark.is_at_defect else finding.anchor
    offset, text = dismissal_insertion(file, place, finding.defect_class, "")
    point = folder.locate(Place.of(file.source, offset, offset), {}).range
    lead = "".join(text.partition(": ")[:2])
    cursor = lsp.Position(point.start.line, point.start.character + width(lead, folder.encoding))
    title = f"Dismiss this {finding.defect_class} finding with a reason"
    action = _action(title, Command.OPEN, lsp.Location(buffer.uri, lsp.Range(cursor, cursor)), REASON_PROMPT)
    action.edit = lsp.WorkspaceEdit({buffer.uri: [lsp.TextEdit(point, text)]})
    yield action


def _parsed(target: Target, path: str) -> ParsedFile | None:
    inspection = target.snapshot.inspection if target.snapshot else None
    return inspection.files.get(path) if isinstance(inspection, Inspection) else None


def _opening(folder: Folder, target: Target, what: str, place: Place) -> lsp.CodeAction:
    name = folder.name(place, target.sources)
    location = folder.locate(replace(place, end_line=place.line, end_column=place.column), target.sources)
    return _action(f"Open {what} ({name})", Command.OPEN, location, one_line(f"See {what} at {name}."))


def _action(title: str, command: Command, *arguments: object) -> lsp.CodeAction:
    title = one_line(title)
    return lsp.CodeAction(
        title, lsp.CodeActionKind.QuickFix, command=lsp.Command(title, command, arguments=arguments)
    )


def _shares_line(first: lsp.Range, second: lsp.Range) -> bool:
    return first.start.line <= second.end.line and second.start.line <= first.end.line
