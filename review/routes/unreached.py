"""Functions that put SQL or a command together. One that no route runs is run on its own."""

import re

from crossguard.resolver.body import Function, Markup, Name, Parameter, walk
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.libraries.rows import SourceKind
from crossguard.review.routes.route import Argument
from crossguard.review.values.things import UNDEFINED, Site

_SPLICED = rb"""[^;]{0,600}?(?:\$\{|["'`]\s*\+|["'`]\.(?:concat|replace))"""
_SQL = (
    rb"select\s(?<![\w<]select\s)(?=[^;<]{0,2000}?\sfrom\s)",
    rb"insert\s+into\s",
    rb"update\s+\S+\s+set\s",
    rb"delete\s+from\s",
    rb"order\s+by\s",
    rb"""where\s(?=\s*(?:\$\{|["'`]|[\w."`]+\s*(?:[=<>]|i?like\s|in\s*\()))""",
)
_COMPOSED_ARGUMENT = rb"""\w*\s*(?:<[^(]*>)?\(\s*(?:`[^`]*\$\{|["'][^\n]*["']\s*\+)"""
_COMMANDS = [
    *(re.compile(words + _SPLICED) for words in _SQL),
    *(re.compile(word + _COMPOSED_ARGUMENT) for word in (b"raw", b"unsafe", b"exec", b"spawn")),
    re.compile(rb"exec(?<![.\w]exec)(?:sync|async|promise|command)?\("),
]
"""For a text in lower case. Each starts with a word, which is found many times sooner than one of several."""
_SHELL_PACKAGES = (b"child_process", b"shelljs", b"execa", b"ssh")
_PROGRAM = re.compile(rb"(?:exec|spawn)\w*\(")
_COMPOSES = re.compile(rb"\$\{|\+|\.(?:concat|join|replace\w*|format)\(")


def may_build_command(code: bytes, whole: bytes) -> bool:
    """By its text, since running every function would double the checks' time. `whole` is its file."""
    lowered = code.lower()
    if any(pattern.search(lowered) for pattern in _COMMANDS):
        return _COMPOSES.search(code) is not None
    has_shell = any(name in whole for name in _SHELL_PACKAGES)
    return has_shell and bool(_PROGRAM.search(lowered) and _COMPOSES.search(code))


def builds_command(file: ParsedFile, function: Function) -> bool:
    data = file.source.data
    # A view renders all that it imports, at great cost. A page that queries is a route.
    return may_build_command(data[function.start : function.end], data) and not any(
        type(node) is Markup for node in walk(function)
    )


def parameters_as_input(file: ParsedFile, function: Function) -> tuple[Argument, ...]:
    return tuple(
        Argument(Site(file, parameter), SourceKind.INPUT if _may_be_text(parameter) else "-", (), UNDEFINED)
        for parameter in function.parameters
    )


def _may_be_text(parameter: Parameter) -> bool:
    name = parameter.type.name if parameter.type else None
    return not (isinstance(name, Name) and name.name in ("number", "boolean", "bigint"))
