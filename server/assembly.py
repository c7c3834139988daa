"""Puts the layers together with the user's stores, in the same way for both fronts."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from crossguard.cache.journal import Journal
from crossguard.cache.ledger import Ledger
from crossguard.cache.store import Store
from crossguard.resolver.workspace import Workspace
from crossguard.server import home
from crossguard.server.git_ignores import GitIgnores

if TYPE_CHECKING:
    from crossguard.review.model.channel import Patience
    from crossguard.review.model.providers.editor import AskEditor
    from crossguard.review.model.reviewer import ModelReviewer
    from crossguard.review.project import Project
    from crossguard.server.settings import Settings

_MEGABYTE = 1_000_000
_FACTS_LIMIT = 512 * _MEGABYTE


def open_workspace(root: Path, project: Project) -> Workspace:
    return Workspace(root, open_facts(), project.aliases, GitIgnores())


def open_reviewer(
    settings: Settings,
    max_cost: float | None = None,
    cached: bool = True,
    patience: Patience | None = None,
    ask_editor: AskEditor | None = None,
) -> ModelReviewer:
    # Imported here, so that a command that asks no model starts sooner.
    from crossguard.review.model.reviewer import ModelReviewer

    store = open_reviews(settings) if cached else None
    return ModelReviewer(
        settings.model, store, open_ledger(), max_cost, patience=patience, ask_editor=ask_editor
    )


def open_facts() -> Store:
    """Apart from the reviews, so that indexing can never push out what was paid for."""
    shutil.rmtree(home.unsafe_facts_folder(), ignore_errors=True)
    return Store(home.facts_folder(), _FACTS_LIMIT)


def open_reviews(settings: Settings) -> Store:
    return Store(home.reviews_folder(), settings.cache_megabytes * _MEGABYTE)


def open_ledger() -> Ledger:
    return Ledger(home.ledger_folder())


def open_batches(root: Path, endpoint: str) -> Journal:
    return Journal(home.batches_folder() / hashlib.sha256(os.fsencode(f"{root}\0{endpoint}")).hexdigest())
