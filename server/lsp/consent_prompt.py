"""The one question that the editor asks before a workspace's code leaves the machine."""

from collections.abc import Callable
from pathlib import Path

from crossguard.review.model.budget import daily_cap
from crossguard.review.model.settings import ModelSettings
from crossguard.server.consent import (
    ConsentNotSaved,
    grant_consent,
    has_refused,
    refuse_consent,
    revoke_consent,
)
from crossguard.server.lsp.client import Client

ALLOW, NOT_NOW, NEVER = "Allow", "Not now", "Never"


class ConsentPrompt:
    def __init__(self, client: Client, answered: Callable[[], None]) -> None:
        self._client, self._answered = client, answered
        self._asked: set[tuple[Path, str]] = set()
        self._open: dict[tuple[Path, str], object] = {}
        """A token for the latest question, while it has no answer."""

    def is_open(self, root: Path, model: ModelSettings) -> bool:
        return (root, model.base_url) in self._open

    def ask_once(self, root: Path, model: ModelSettings) -> None:
        if (root, model.base_url) not in self._asked and not has_refused(root, model.base_url):
            self.ask(root, model)

    def ask(self, root: Path, model: ModelSettings) -> None:
        """Also after a refusal, and while the question is open: an editor hides it after a while."""
        subject, token = (root, model.base_url), object()
        self._asked.add(subject)
        self._open[subject] = token

        def take(choice: str | None) -> None:
            # An editor closes the earlier question when the same one comes again.
            if choice is not None or self._open.get(subject) is token:
                self._record(root, model, choice)

        question = (
            f"May code from {root} be sent to {model.base_url} for review by {model.model}? {_terms(model)}"
        )
        self._client.ask(f"{question} The built-in checks run either way.", (ALLOW, NOT_NOW, NEVER), take)

    def give(self, root: Path, model: ModelSettings) -> None:
        if self._record(root, model, ALLOW):
            self._client.inform(f"Code from {root} may now be sent to {model.base_url}. {_terms(model)}")

    def withdraw(self, root: Path, model: ModelSettings) -> None:
        """For every endpoint. The next save does not ask again."""
        self._asked.add((root, model.base_url))
        self._open.pop((root, model.base_url), None)
        try:
            revoke_consent(root)
            self._client.inform(f"Code from {root} will not be sent unless you allow it again.")
        except ConsentNotSaved as error:
            self._client.warn(f"{error} The consent stands.")
        self._answered()

    def _record(self, root: Path, model: ModelSettings, choice: str | None) -> bool:
        self._open.pop((root, model.base_url), None)
        try:
            if choice == ALLOW:
                grant_consent(root, model.base_url)
            elif choice == NEVER:
                refuse_consent(root, model.base_url)
        except ConsentNotSaved as error:
            self._client.warn(f"{error} No code is sent.")
            return False
        finally:
            self._answered()
        return True


def _terms(model: ModelSettings) -> str:
    return f"That is each file you save and the code it uses, for at most {daily_cap(model)} a day."
