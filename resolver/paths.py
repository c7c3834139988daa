"""Workspace paths: relative to the root, with forward slashes. The root itself is the empty string."""

import posixpath
from collections.abc import Iterator

SOURCE_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs")
SCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs")
DECLARATION_SUFFIXES = (".d.ts", ".d.mts", ".d.cts")


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def child(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def join(folder: str, relative: str) -> str:
    """Normalised. The result may lie outside the workspace."""
    path = posixpath.normpath(relative if relative.startswith("/") else child(folder, relative))
    return "" if path == "." else path


def is_outside(path: str) -> bool:
    return path.startswith(("../", "/")) or path == ".."


def is_unicode(path: str) -> bool:
    """False for a name that the system could not decode. No editor, report or import can spell it."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def below(path: str, folder: str) -> str:
    """`path` as seen from a folder that holds it."""
    return path[len(folder) + 1 :] if folder else path


def upward(folder: str) -> Iterator[str]:
    """The folder and each one above it, ending with the root."""
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""


def is_installed(path: str) -> bool:
    return "node_modules" in path and "node_modules" in path.split("/")
