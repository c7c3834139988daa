"""Workspace paths: relative to the root, with forward slashes. The root itself is the empty string."""

import posixpath
from collections.abc import Iterator
from itertools import product

MODULE_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs")
COMPONENT_SUFFIXES = (".vue", ".svelte", ".astro")
SOURCE_SUFFIXES = tuple(
    "." + "".join(letters)
    for suffix in (*MODULE_SUFFIXES, *COMPONENT_SUFFIXES)
    for letters in product(*zip(suffix[1:], suffix[1:].upper(), strict=True))
)
"""In every case of their letters: Node runs `Cranes.JS` too."""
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


def is_component(path: str) -> bool:
    return path.lower().endswith(COMPONENT_SUFFIXES)


def has_no_suffix(path: str) -> bool:
    """Only the first line of such a file tells whether it is code: see `Source.is_node_program`."""
    return "." not in path.rpartition("/")[2]


def is_installed(path: str) -> bool:
    return "node_modules" in path and "node_modules" in path.split("/")
