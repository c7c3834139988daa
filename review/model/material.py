"""All that a model is shown of a scope: its text, its digest, and the way back from a quote to the source."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from crossguard.resolver.body import Block, Function, Node, Property, walk
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source, Span
from crossguard.review.findings import Place, Quote
from crossguard.review.model.difference import Difference, compare
from crossguard.review.model.listing import Listing
from crossguard.review.model.masking import MASK, mask
from crossguard.review.model.naming import aliases, imports
from crossguard.review.scope.lines import Lines
from crossguard.review.scope.scope import Scope
from crossguard.review.secrets.literals import secrets_in

_QUOTED = re.compile(r'\("(.*?)"\)')


class TokenRun(Struct, frozen=True, array_like=True):
    """A run of code tokens. It means the same code in every material with the same `code_digest`."""

    path: str
    first: int
    last: int
    is_removed: bool = False


class Material:
    """No model is shown a comment, so none can sway it. The reviewer alone gets the project's notes."""

    def __init__(
        self, scope: Scope, notes: str, before: Mapping[str, Source | None], key: str | None
    ) -> None:
        self.scope = scope
        self._notes, self._before, self._key = notes, before, key
        ranges: dict[str, list[Lines]] = {scope.target.path: list(scope.target_lines)}
        for piece in scope.slices:
            ranges.setdefault(piece.path, []).append((piece.start, piece.end))
        self._listings = {path: Listing.of_file(scope.files[path], ranges[path], key) for path in ranges}
        self._changes = {
            path: compare(before[path], listing, key) if path in before else Difference()
            for path, listing in self._listings.items()
        }

    def of(self, scope: Scope) -> "Material":
        return Material(scope, self._notes, self._before, self._key)

    @property
    def paths(self) -> frozenset[str]:
        """The files whose code is shown, under their earlier names too, and those that the map tells of."""
        earlier = (source.path for path in self._listings if (source := self._before.get(path)))
        mapped = (path for note in self.scope.overview for path in note.paths)
        return frozenset((*self._listings, *earlier, *mapped))

    @property
    def is_change(self) -> bool:
        return any(change.added or change.removed for change in self._changes.values())

    @cached_property
    def reviewer_text(self) -> str:
        notes = [f"> {line}" for line in mask(self._notes, self._key).strip().splitlines()]
        heading = ["", "# The project's notes on its conventions"] if notes else []
        return "\n".join((*self._lines, *self._answer_lines(), *heading, *notes, ""))

    @cached_property
    def verifier_text(self) -> str:
        return "\n".join((*self._lines, ""))

    @cached_property
    def code_digest(self) -> str:
        """Of what the verifier sees, but for line numbers and layout."""
        code = [
            (path, is_removed, [(token.text, token.follows_break) for token in listing.code])
            for path, is_removed, listing in self._sides()
        ]
        changes = [self._change_recipe(path) for path in sorted(self._changes)]
        names = sorted(
            (piece.path, piece.symbol, also) for piece in self.scope.slices if (also := aliases(piece))
        )
        return digest(
            code, changes, names, sorted(self._imports.items()), self._map_lines(), self._unseen_lines()
        )

    @cached_property
    def digest(self) -> str:
        """Of what the reviewer sees, but for line numbers and layout."""
        return digest(self.code_digest, self._answer_lines(), self._notes.split())

    def find(self, path: str | None, quote: str, least: int = 1) -> list[TokenRun]:
        """Where the quote stands in the shown lines of `path`, or of any file. Removed lines come last."""
        named = path and path.strip().removeprefix("./")
        return [
            TokenRun(shown, first, last, is_removed)
            for shown, is_removed, listing in self._sides()
            if named in (None, shown)
            for first, last in listing.find(quote, least)
        ]

    def nearest(self, marks: list[TokenRun], line: int) -> TokenRun | None:
        def distance(mark: TokenRun) -> tuple[bool, int]:
            place = self.place(mark)
            return mark.is_removed, max(place.line - line, line - place.end_line, 0)

        return min(marks, key=distance, default=None)

    def mark_of_line(self, path: str, line: int) -> TokenRun | None:
        listing = self._listings.get(path)
        indices = listing.code_between(*listing.source.span_of_lines(line, line)) if listing else ()
        return TokenRun(path, indices[0], indices[-1]) if indices else None

    def span(self, mark: TokenRun) -> Span:
        """In the file as it is now. A file without code has the one mark at its start."""
        listing = self._listings[mark.path]
        if not mark.is_removed:
            return _span(listing, mark)
        removed = self._listing(mark)
        line = self._changes[mark.path].line_in_place_of(removed.source.line_of(_span(removed, mark)[0]))
        start, end = listing.source.span_of_lines(*[min(line, listing.source.line_count)] * 2)
        text = listing.source.data[start:end]
        return end - len(text.lstrip()) if text.strip() else start, start + len(text.rstrip())

    def place(self, mark: TokenRun, note: str = "") -> Place:
        return Place.of(self._listings[mark.path].source, *self.span(mark), note)

    def quote(self, mark: TokenRun) -> Quote:
        listing = self._listing(mark)
        return Quote(self.place(mark), listing.code_text(*_span(listing, mark)).strip(), mark.is_removed)

    def symbol(self, mark: TokenRun) -> str:
        file = self.scope.files[mark.path]
        return file.symbol(file.node_at(self.span(mark)[0]))

    def statement(self, mark: TokenRun) -> str:
        """The statement around the mark, up to any block in it. Unlike a quote, it never varies by roll."""
        listing = self._listings[mark.path]
        span = _statement_head(self.scope.files[mark.path], self.span(mark)[0])
        text = "".join(listing.code[index].text for index in listing.code_between(*span))
        return "".join(text.split()).rstrip(";")

    def _listing(self, mark: TokenRun) -> Listing:
        return (mark.is_removed and self._changes[mark.path].removed) or self._listings[mark.path]

    def _sides(self) -> Iterator[tuple[str, bool, Listing]]:
        """The target first, then in an order that does not depend on the ranking."""
        paths = sorted(self._listings, key=lambda path: (path != self.scope.target.path, path))
        yield from ((path, False, self._listings[path]) for path in paths)
        yield from ((path, True, removed) for path in paths if (removed := self._changes[path].removed))

    @cached_property
    def _imports(self) -> dict[str, list[str]]:
        return {path: imports(self.scope, path) for path in self._listings}

    def _change_recipe(self, path: str) -> object:
        """Which tokens were added, and before which token lines were removed."""
        listing, change = self._listings[path], self._changes[path]

        def tokens(first: int, last: int) -> Sequence[int]:
            return listing.code_between(*listing.source.span_of_lines(first, last))

        shown = (line for first, last in listing.ranges for line in range(first, last + 1))
        added = sorted(index for line in shown if line in change.added for index in tokens(line, line))
        ends = (listing.source.span_of_lines(1, line - 1)[1] for line in change.removed_before)
        return added, list(map(listing.count_before, ends))

    @cached_property
    def _lines(self) -> list[str]:
        return list(self._write_lines())

    def _write_lines(self) -> Iterator[str]:
        """The most relevant file first. Each line of code has a margin, so none can pass for a heading."""
        for path, listing in self._listings.items():
            role = "Target" if path == self.scope.target.path else "Slices of"
            yield f"# {role} {self._plain(path)}"
            if self._imports[path]:
                yield self._plain(f"Imports {'; '.join(self._imports[path])}")
            whys = {piece.start: piece for piece in self.scope.slices if piece.path == path}
            change = self._changes[path]
            for first, last in listing.ranges:
                if first > 1:
                    yield "..."
                for number in range(first, last + 2):
                    if change.removed and number in change.removed_before:
                        removed = (change.removed.line(old) for old in change.removed_before[number])
                        yield from (f"- {text}" for text in removed if text)
                    if piece := whys.get(number):
                        also = "".join(f", imported as {name}" for name in aliases(piece))
                        yield self._plain(f"## {piece.symbol}{also}: {piece.why}")
                    if number <= last and (text := listing.line(number)):
                        yield f"{number}{'+' if number in change.added else '|'} {text}"
            yield ""
        if routes := self._map_lines():
            yield from ("# The map", *routes, "")
        yield "# Unseen"
        yield from self._unseen_lines() or ["Nothing."]

    def _map_lines(self) -> list[str]:
        return [f"* {self._plain(note.text)}" for note in self.scope.overview]

    def _answer_lines(self) -> list[str]:
        lines = [self._plain(f"* {ask.kind} {ask.name}: {answer}") for ask, answer in self.scope.answers]
        return ["", "# Asked for", *lines] if lines else []

    def _unseen_lines(self) -> list[str]:
        groups: dict[tuple[str, str], set[str]] = {}
        for item in self.scope.unseen:
            reason = f"{item.reason}, used by the target" if item.direct else item.reason
            groups.setdefault((item.path, reason), set()).add(item.symbol)
        return [
            self._plain(f"In {path} ({reason}): {', '.join(sorted(symbols))}")
            for (path, reason), symbols in sorted(groups.items())
        ]

    def _plain(self, text: str) -> str:
        """A statement such as `setPassword("...")` is named by its first literal, which may be a secret."""
        text = _QUOTED.sub(lambda match: f'("{MASK}")' if match[1] in self._secrets else match[0], text)
        return " ".join(mask(text, self._key).split())

    @cached_property
    def _secrets(self) -> set[str]:
        return {file.source.text(*span) for file in self.scope.files.values() for span in secrets_in(file)}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _span(listing: Listing, mark: TokenRun) -> Span:
    if not listing.code:
        return 0, 0
    first, last = listing.code[mark.first], listing.code[mark.last]
    end = max(first.end, last.end)
    return first.start, end - listing.source.data.endswith(b"\n", first.start + 1, end)


def _statement_head(file: ParsedFile, offset: int) -> Span:
    def is_statement(node: Node) -> bool:
        is_member = isinstance(node, Property) and file.enclosing(node, Function) is None
        return is_member or isinstance(file.parent(node), Block)

    inner = file.node_at(offset)
    statement = next((node for node in (inner, *file.ancestors(inner)) if is_statement(node)), None)
    if statement is None or isinstance(inner, Block):
        return file.source.span_of_lines(*[file.source.line_of(offset)] * 2)
    braces = (node.start for node in walk(statement) if isinstance(node, Block) and node.start > offset)
    return statement.start, next(
        (at for at in braces if file.source.data.startswith(b"{", at)), statement.end
    )
