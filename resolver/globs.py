"""Path patterns as regular expressions that cannot be made to backtrack without end.

The usual translation takes exponential time on `*a*a*a*a*a*b`, and patterns come from the repository.
"""

import re
from collections.abc import Iterable

_TOKEN = re.compile(r"\\(.)|\[([!^]?)(\]?(?:\[:[a-z]+:\]|\\.|[^\]/]){0,200}+)\]|(\*+)|(.)", re.DOTALL)
_MEMBER = re.compile(r"\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_BRACES = re.compile(r"\{([^{},]*(?:,[^{},]*){1,30})\}")
_MOST_GROUPS = 2
_FOLDERS = "(?:[^/]+/)*"


def compile_globs(globs: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    """Matches a path, with a slash appended, that any of the globs describes."""
    return re.compile("|".join(_translate(glob) for glob in globs) or "(?!)", re.DOTALL | flags)


def expand_braces(glob: str) -> list[str]:
    """`{apps,libs}/*` as two globs. Only the first few groups are expanded."""
    globs = [glob]
    for _ in range(_MOST_GROUPS):
        globs = [
            one[: group.start()] + option + one[group.end() :] if group else one
            for one in globs
            for group in [_BRACES.search(one)]
            for option in (group[1].split(",") if group else [""])
        ]
    return globs


def _translate(glob: str) -> str:
    runs = [""]
    for segment in glob.split("/"):
        if segment == "**":
            runs.append("")
        else:
            runs[-1] += _translate_segment(segment) + "/"
    return _joined(runs, _FOLDERS) + r"\Z"


def _translate_segment(segment: str) -> str:
    runs = [""]
    for escaped, negation, members, stars, plain in _TOKEN.findall(segment):
        if stars:
            runs.append("")
        elif plain == "?":
            runs[-1] += "[^/]"
        elif escaped or plain:
            runs[-1] += re.escape(escaped or plain)
        else:
            runs[-1] += _character_class(members, bool(negation))
    return _joined(runs, "[^/]*")


def _character_class(members: str, is_negated: bool) -> str:
    listed = "".join(
        _POSIX_CLASSES.get(name, "") if name else f"{re.escape(low)}-{re.escape(max(low, high))}"
        for name, low, high in _MEMBER.findall(members)
    )
    if is_negated:
        return f"[^/{listed}]"
    return f"(?!/)[{listed}]" if listed else "(?!)"


def _joined(runs: list[str], wildcard: str) -> str:
    """The earliest place for each middle run is as good as any, so the match never goes back on it."""
    if len(runs) == 1:
        return runs[0]
    first, *middle, last = runs
    return first + "".join(f"(?>{wildcard}?{run})" for run in middle) + wildcard + last
