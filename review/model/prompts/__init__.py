"""The prompts, one text file each. Their text is part of every cache key."""

import hashlib
from functools import cache
from importlib.resources import files

LENSES = ("lens-identity", "lens-access", "lens-input", "lens-state")


@cache
def prompt(name: str) -> str:
    return files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8")


def prompt_version() -> str:
    """Changes whenever any prompt does."""
    texts = map(prompt, ("review", "task", "verify", "change", *LENSES))
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]
