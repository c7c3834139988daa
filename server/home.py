"""Where the user's own files are kept: outside every repository."""

import os
from pathlib import Path

import platformdirs

_APPLICATION = "crossguard"


def settings_file() -> Path:
    return (_chosen_home() or platformdirs.user_config_path(_APPLICATION, appauthor=False)) / "settings.toml"


def facts_folder() -> Path:
    return _cache_folder() / "index"


def unsafe_facts_folder() -> Path:
    """Release 0.1 kept the words of every file here, secrets among them."""
    return _cache_folder() / "facts"


def reviews_folder() -> Path:
    return _cache_folder() / "reviews"


def ledger_folder() -> Path:
    return _state_folder() / "ledger"


def consent_folder() -> Path:
    return _state_folder() / "consent"


def batches_folder() -> Path:
    return _state_folder() / "batches"


def hooks_folder() -> Path:
    return _state_folder() / "hooks"


def pause_folder() -> Path:
    return _state_folder() / "paused"


def overviews_folder() -> Path:
    return _state_folder() / "overviews"


def bench_folder() -> Path:
    return _state_folder() / "bench"


def _cache_folder() -> Path:
    home = _chosen_home()
    return home / "cache" if home else platformdirs.user_cache_path(_APPLICATION, appauthor=False)


def _state_folder() -> Path:
    """Apart from the cache, so that a disk cleaner cannot reset the day's spending."""
    return _chosen_home() or platformdirs.user_state_path(_APPLICATION, appauthor=False)


def _chosen_home() -> Path | None:
    chosen = os.environ.get("CROSSGUARD_HOME")
    return Path(os.path.expanduser(chosen)).absolute() if chosen else None
