"""The one way from a front to the model. It owns the settings, consent and exclusions."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from crossguard.review.model.budget import daily_cap
from crossguard.review.model.channel import Patience
from crossguard.review.model.faults import Halt
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.providers.choice import EDITOR_ONLY
from crossguard.review.model.providers.editor import AskEditor
from crossguard.review.model.settings import ModelSettings, Provider
from crossguard.review.project import Project
from crossguard.review.report import Outcome
from crossguard.review.scope.scope import Scope
from crossguard.server.assembly import open_batches, open_ledger, open_reviewer, open_reviews
from crossguard.server.consent import has_consent
from crossguard.server.privacy import Privacy
from crossguard.server.settings import Settings

if TYPE_CHECKING:
    from crossguard.review.model.batch.dispatch import Watch

NO_KEY = "No key is set, so no model reviews the code. `crossguard doctor` lists the ways to set one up."


class Service:
    """`review` and `recall` may be used from any thread."""

    def __init__(
        self,
        settings: Settings,
        read_settings: Callable[[], Settings],
        *,
        is_trusted: bool = False,
        max_cost: float | None = None,
        patience: Patience | None = None,
        ask_editor: AskEditor | None = None,
    ) -> None:
        """`read_settings` gives them as they are now. `is_trusted` is consent for this run."""
        self.settings = settings
        self._read_settings, self._is_trusted, self._max_cost = read_settings, is_trusted, max_cost
        self._reviewer = open_reviewer(settings, max_cost, patience=patience, ask_editor=ask_editor)
        self._is_out_of_reach = settings.model.provider is Provider.EDITOR and ask_editor is None

    @property
    def has_model(self) -> bool:
        return self.settings.has_model and not self._is_out_of_reach

    @property
    def halt(self) -> Halt | None:
        return self._reviewer.halt

    def resume(self) -> None:
        self._reviewer.resume()

    def has_consent(self, root: Path) -> bool:
        return self._is_trusted or has_consent(root, self.settings.model.base_url)

    @property
    def why_no_model(self) -> str | None:
        """A sentence, if there is more to say than that no key is set."""
        return f"{EDITOR_ONLY.message} {EDITOR_ONLY.remedy}" if self._is_out_of_reach else self.settings.doubt

    def obstacle(self, root: Path) -> str | None:
        """Why no code of the workspace may be sent now, with the remedy."""
        return self._obstacle(root, Privacy(root))

    def review(
        self, root: Path, scope: Scope, options: ReviewOptions, base: Project | None = None
    ) -> Outcome:
        """A review can wait for minutes, so all that allowed it is asked again before each request.

        `base` is the project before the change under review.
        """
        return self._reviewer.review(scope, replace(options, objection=partial(self._objection, root, base)))

    def review_in_batches(
        self,
        root: Path,
        scopes: Sequence[Scope],
        options: ReviewOptions,
        base: Project | None,
        watch: "Watch",
    ) -> list[Outcome]:
        """Raises `JournalBusy` or `BatchStopped`. Consent and exclusions are asked before each batch."""
        from crossguard.review.model.batch.rounds import review_in_batches

        journal = open_batches(root, self.settings.model.base_url)
        with journal.locked(), open_reviews(self.settings) as store:
            return review_in_batches(
                scopes,
                replace(options, objection=partial(self._objection, root, base)),
                settings=self.settings.model,
                store=store,
                ledger=open_ledger(),
                journal=journal,
                max_cost=self._max_cost,
                watch=watch,
            )

    def recall(self, scope: Scope, options: ReviewOptions) -> Outcome | None:
        """The stored review of this code. It sends nothing, so it needs no consent."""
        return self._reviewer.recall(scope, options)

    def _obstacle(self, root: Path, privacy: Privacy) -> str | None:
        if not self.has_model:
            return self.why_no_model or NO_KEY
        if not self.has_consent(root):
            remedy = "Run `crossguard trust`, or pass --trust to `crossguard review`."
            return f"There is no consent to send this code to {self.settings.model.base_url}. {remedy}"
        return privacy.obstacle()

    def _objection(self, root: Path, base: Project | None, paths: Collection[str]) -> str | None:
        now = self._read_settings()
        if not (now.has_model and _allows(now.model, self.settings.model)):
            return "The endpoint, the key or the budget has changed since it began. Review it again."
        privacy = Privacy(root, base)
        reasons = (
            f"{path} was not sent: {reason}." for path in sorted(paths) if (reason := privacy.reason(path))
        )
        return self._obstacle(root, privacy) or next(reasons, None)


def _allows(now: ModelSettings, at_first: ModelSettings) -> bool:
    cap = daily_cap(at_first)
    is_lowered = getattr(now, cap.setting) < getattr(at_first, cap.setting)
    return now.base_url == at_first.base_url and not is_lowered
