"""Prints a patch as a unified diff that holds no secret and cannot act on the terminal."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import click

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Span
from crossguard.resolver.standalone import parse_alone
from crossguard.resolver.workspace import Workspace
from crossguard.review.findings import Finding
from crossguard.server.cli.redaction import masked, secret_spans
from crossguard.server.cli.terminal import one_line, printable
from crossguard.server.saved_files import SavedFile, lines_of

_CONTEXT = 3


class PatchPrinter:
    """The workspace and the findings are those before any fix."""

    def __init__(self, workspace: Workspace, findings: Sequence[Finding]) -> None:
        self._workspace = workspace
        self._findings = findings
        self._inexact: set[str] = set()

    def print(self, old: SavedFile, new: SavedFile, prefix: str) -> None:
        for line in self._diff(old, new):
            text = line.removesuffix("\n").removesuffix("\r")
            shown = printable(prefix + text)
            click.echo(shown + line[len(text) :], nl=False)
            if shown != prefix + text or old.encoding != "utf-8":
                self._inexact.add(old.path)

    def cautions(self) -> Iterator[str]:
        if paths := ", ".join(sorted(self._inexact)):
            yield f"The patch of {paths} is shown masked or recoded, so only --apply can write it."

    def _diff(self, old: SavedFile, new: SavedFile) -> Iterator[str]:
        name = one_line(old.path)
        yield from (f"--- a/{name}\n", f"+++ b/{name}\n")
        before, after = self._masked_lines(old), self._masked_lines(new)
        for group in SequenceMatcher(None, old.lines, new.lines).get_grouped_opcodes(_CONTEXT):
            (_, first, _, start, _), (_, _, last, _, end) = group[0], group[-1]
            yield f"@@ -{first + 1},{last - first} +{start + 1},{end - start} @@\n"
            if (before[first:last], after[start:end]) != (old.lines[first:last], new.lines[start:end]):
                self._inexact.add(old.path)
            for kind, first, last, start, end in group:
                yield from _marked(" " if kind == "equal" else "-", before[first:last])
                yield from _marked("+", () if kind == "equal" else after[start:end])

    def _masked_lines(self, file: SavedFile) -> tuple[str, ...]:
        """A secret that a fix has moved may no longer look like one, so those of the original are sought."""
        source, original = file.source, self._workspace.parsed(file.path)
        parsed = parse_alone(source)
        spans = secret_spans(parsed, ()) if isinstance(parsed, ParsedFile) else [(0, len(source.data))]
        if isinstance(original, ParsedFile) and isinstance(parsed, ParsedFile):
            evident = secret_spans(original, ())
            for start, end in secret_spans(original, self._findings):
                line = original.source.line_of(start)
                if (start, end) not in evident or original.source.lines(line, line) not in source.text():
                    spans += _occurrences(parsed, original.source.data[start:end])
        lines = zip(file.lines, lines_of(source.text()), lines_of(masked(source, spans).text()), strict=True)
        return tuple(saved if plain == hidden else hidden for saved, plain, hidden in lines)


def _occurrences(file: ParsedFile, secret: bytes) -> Iterator[Span]:
    pattern = re.compile(re.escape(secret))
    for start, end in (*file.body.strings, *file.body.comments) if secret else ():
        yield from (match.span() for match in pattern.finditer(file.source.data, start, end))


def _marked(mark: str, lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line if line.endswith("\n") else f"{mark}{line}\n"
        if not line.endswith(("\n", "\r")):
            yield "\\ No newline at end of file\n"
