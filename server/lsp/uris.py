"""URIs to paths, however a client spells them."""

import os
import re
from urllib.parse import unquote

_FILE = re.compile(r"file:(?://(?P<host>[^/]*)|(?!//))(?P<path>/.*)", re.IGNORECASE | re.DOTALL)
_DRIVE = re.compile(r"/[A-Za-z]:")


def path_of(uri: str, *, is_windows: bool = os.name == "nt") -> str | None:
    """None unless the URI names a file. A `#` or `?` that a client left unescaped is part of the name."""
    if (match := _FILE.fullmatch(uri)) is None:
        return None
    path = unquote(match["path"], errors="surrogateescape")
    host = "" if match["host"] == "localhost" else unquote(match["host"] or "")
    if "\0" in path:
        return None
    if not is_windows:
        return None if host else path
    if host:
        path = f"//{host}{path}"
    elif _DRIVE.match(path):
        path = path[1].upper() + path[2:]
    return path.replace("/", "\\")


def untitled_name(uri: str) -> str | None:
    """A name for a buffer that has no file yet. Neovim calls such a buffer `file://`."""
    if uri == "file://":
        return "untitled"
    if not uri.startswith("untitled:"):
        return None
    return re.sub(r"[^\w.-]+", "-", unquote(uri.removeprefix("untitled:"))).strip("-") or "untitled"
