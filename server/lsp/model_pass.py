"""The model's part in a review of many files: the estimate, the question, and then a few files at a time."""

import asyncio
from collections.abc import Callable, Iterator

from crossguard.review.findings import Origin
from crossguard.review.model.budget import daily_cap
from crossguard.review.report import Spending
from crossguard.server.lsp.client import Progress
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.overview import Overview
from crossguard.server.lsp.session import Session
from crossguard.server.lsp.snapshot import Depth
from crossguard.server.lsp.survey import Estimate, take_estimate
from crossguard.server.wording import cost, counted

REVIEW, CHECKS_ONLY = "Review", "Checks Only"


class ModelPass:
    """Only the files in which it finds something, or halts, stay in memory. The rest is in the cache."""

    def __init__(
        self, session: Session, folder: Folder, overview: Overview, save: Callable[[], None]
    ) -> None:
        """`save` is called whenever there is more that should outlast a restart."""
        self._session, self._folder, self._overview, self._save = session, folder, overview, save
        self._model = session.reviews.settings.model
        self._estimate = Estimate()
        self._tried: set[str] = set()
        self._reviewed = 0
        self._spending = Spending()

    async def run(self) -> None:
        session, folder = self._session, self._folder
        paths = [path for path, file in self._overview.files.items() if file.stages]
        with session.client.progress(
            f"Estimating the review of {folder.root.name}", folder.cancel_review
        ) as bar:
            self._estimate = await take_estimate(folder.analysis.chores, paths, self._model, bar.count)
        self._take_stored()
        if not (self._estimate.costs and await self._is_wanted()):
            return
        session.reviews.begin(folder)
        # A budget that runs out should have gone to the files that handle requests.
        due = iter(sorted(self._estimate.costs, key=lambda path: path not in self._estimate.entries))
        try:
            with session.client.progress(f"Reviewing {folder.root.name}", folder.cancel_review) as bar:
                async with asyncio.TaskGroup() as workers:
                    for _ in range(session.reviews.settings.concurrency):
                        workers.create_task(self._work(due, bar))
        finally:
            reason = self._obstacle() or "It was cancelled."
            for path in sorted(self._estimate.costs.keys() - self._tried):
                self._overview.take_omission(path, f"Not reviewed by the model. {reason}")

    def _take_stored(self) -> None:
        for path, reason in self._estimate.withheld.items():
            self._overview.take_omission(path, f"Not sent to the model: {reason}.")
        for file in self._estimate.stored:
            self._overview.take_review(file)
            if any(finding.origin is Origin.MODEL for finding in file.flows):
                self._session.keep(self._folder, file.path)
        self._sum_up()

    async def _is_wanted(self) -> bool:
        costs, cached = self._estimate.costs, self._estimate.cached
        total = sum(costs.values(), Spending())
        question = (
            f"The checks of {self._folder.root.name} are done. Shall {self._model.model} review"
            f" {counted(len(costs), 'file')}, for about {cost(total.dollars, total.tokens)}?"
            + (f" The cache has the reviews of {cached:,} more." if cached else "")
            + f" It spends at most {daily_cap(self._model)} a day."
        )
        answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._session.client.ask(
            question,
            (REVIEW, CHECKS_ONLY),
            lambda choice: None if answer.done() else answer.set_result(choice),
        )
        return await answer == REVIEW

    async def _work(self, due: Iterator[str], bar: Progress) -> None:
        for path in due:
            if self._obstacle():
                return
            bar.count(len(self._tried), len(self._estimate.costs))
            await self._review(path)

    async def _review(self, path: str) -> None:
        session, folder = self._session, self._folder
        target = folder.targets.get(path) or session.track(folder, path)
        try:
            outcome = await session.reviews.review(
                folder, target, Depth.CHANGE if folder.base.paths else Depth.PLAIN
            )
            if outcome is None:
                return
            self._tried.add(path)
            self._reviewed += not outcome.has_failed
            self._spending += outcome.spending
            # Hundreds can fail one by one, as on the last cents of a budget. The list names them all.
            if outcome.findings or (outcome.has_failed and session.reviews.halt):
                session.keep(folder, path)
            self._sum_up()
        finally:
            if path not in folder.kept and path not in folder.buffers:
                session.untrack(folder, path)

    def _obstacle(self) -> str | None:
        reviews = self._session.reviews
        if halt := reviews.halt:
            return halt.message
        if not reviews.has_model or reviews.settings.model != self._model:
            return "Its settings changed after the estimate."
        if not (self._folder.has_consent or reviews.is_asking(self._folder)):
            return "There is no consent to send code."
        return None

    def _sum_up(self) -> None:
        cached, spent = self._estimate.cached, cost(self._spending.dollars, self._spending.tokens)
        if cached or self._tried:
            files = f"{cached + self._reviewed:,} of {counted(cached + len(self._estimate.costs), 'file')}"
            self._overview.model_summary = (
                f"{self._model.model} reviewed {files}, {cached:,} of them from the cache, for {spent}."
            )
        self._save()
