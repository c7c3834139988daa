"""Keeps a repository's regular expression to a form whose cost has a bound."""

import re
import warnings

LONGEST_PATH = 255
_LONGEST_PATTERN = 200
_MOST_REPEATS = 2
_MOST_CHOICES = 6
_LITERAL = re.compile(r"\\\D|\[\^?+\]?+(?:\\.|[^\]\\])*+\]", re.DOTALL)
_GROUP = re.compile(r"\(\?(?::|P<\w+>)")
_LAZY = re.compile(r"(?<=[*+])\?")


def bounded(pattern: str) -> str:
    """It matches from the start of a path, and no long one. Raises `ValueError` for a costly pattern."""
    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(f"the pattern is longer than {_LONGEST_PATTERN} characters")
    operators = _LAZY.sub("", _GROUP.sub("(", _LITERAL.sub("x", pattern)))
    if re.search(r"\(\?|\)[*+]|[{\\]", operators):
        raise ValueError("a pattern cannot have a repeated group, a count, a flag or a look back or ahead")
    if operators.count("*") + operators.count("+") > _MOST_REPEATS:
        raise ValueError(f"a pattern can have at most {_MOST_REPEATS} of * and +")
    if operators.count("|") + operators.count("?") > _MOST_CHOICES:
        raise ValueError(f"a pattern can have at most {_MOST_CHOICES} of | and ?")
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning) as error:
        raise ValueError(f"the pattern is not valid: {error}") from None
    return rf"(?s)\A(?=.{{0,{LONGEST_PATH}}}\Z)(?:{pattern})"
