"""The one question that the editor asks before a workspace's code leaves the machine."""

from collections.abc import Callable
from pathlib import Path

from crossguard.review.model.settings import ModelSettings
from crossguard.server.consent import ConsentNotSaved, grant_consent, has_refused, refuse_consent
from crossguard.server.lsp.client import Client

ALLOW, NOT_NOW, NEVER = "Allow", "Not now", "Never"


class ConsentPrompt:
    def __init__(self, client: Client, answered: Callable[[], None]) -> None:
        self._client, self._answered = client, answered
        self._asked: set[tuple[Path, str]] = set()
        self._open: set[tuple[Path, str]] = set()

    def is_open(self, root: Path, model: ModelSettings) -> bool:
        return (root, model.base_url) in self._open

    def ask_once(self, root: Path, model: ModelSettings) -> None:
        if (root, model.base_url) not in self._asked and not has_refused(root, model.base_url):
            self.ask(root, model)

    def ask(self, root: Path, model: ModelSettings) -> None:
        """Also after a refusal: for a user who has asked for a review."""
        if self.is_open(root, model):
            return
        self._asked.add((root, model.base_url))
        self._open.add((root, model.base_url))
        question = (
            f"May code from {root} be sent to {model.base_url} for review by {model.model}? "
            f"That is each file you save and the code it uses, for at most ${model.daily_budget:.2f} a day. "
            "The built-in checks run either way."
        )
        self._client.ask(question, (ALLOW, NOT_NOW, NEVER), lambda choice: self._record(root, model, choice))

    def _record(self, root: Path, model: ModelSettings, choice: str | None) -> None:
        self._open.discard((root, model.base_url))
        try:
            if choice == ALLOW:
                grant_consent(root, model.base_url)
            elif choice == NEVER:
                refuse_consent(root, model.base_url)
        except ConsentNotSaved as error:
            self._client.warn(f"{error} No code is sent.")
        self._answered()
