"""Tells which holes in a piece of SQL stand where a value can be bound."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from crossguard.resolver.body import Call, Literal, LiteralKind, Node, called_name
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.fixes.layout import code_of
from crossguard.review.fixes.patch import NoFix
from crossguard.review.fixes.strings import (
    Character,
    Hole,
    Piece,
    is_escaped,
    is_string,
    text_of,
    unescaped,
    written,
)
from crossguard.review.fixes.variables import alternatives, shown, uncast
from crossguard.review.libraries.mends import Binding

_HOLE = "\ue000"
_COMPARISONS = frozenset({"=", "==", "<>", "!=", "<", "<=", ">", ">=", "BETWEEN"})
_ARITHMETIC = frozenset("+-*/%")
_BEFORE_NUMBERS = _COMPARISONS | _ARITHMETIC | {"LIMIT", "OFFSET"}
_BEFORE_STRINGS = _COMPARISONS | {"LIKE", "ILIKE", "GLOB", "REGEXP", "~", "~*", "||", "THEN", "ELSE"}
_CLAUSES = ("SELECT", "FROM", "WHERE", "SET", "VALUES", "GROUP BY", "HAVING", "ORDER BY", "LIMIT", "OFFSET")
_DEFINITION = re.compile(
    r"(?i)\s*(alter|attach|begin|comment|copy|create|do|drop|grant|listen|notify|pragma|revoke|set|show|use)\s"
)
_UNTYPED_ARGUMENTS = re.compile(r"CONCAT.*|FORMAT|JSONB?_BUILD_.*|TO_JSONB?")
"""PostgreSQL cannot tell the type of a parameter that is given to one of these."""
_PLACEHOLDER = re.compile(r"\?\??|(?<![\w$])\$\w+|(?<![:\w])[:@][a-zA-Z_]\w*")


@dataclass(frozen=True)
class Slot:
    """The pieces from `first` to `last`, which a placeholder replaces."""

    first: int
    last: int
    value: str
    """The expression to bind."""
    holes: tuple[Hole, ...]
    is_quoted: bool


@dataclass(frozen=True)
class _Token:
    word: str
    """In upper case. For a string or a quoted name, its quote."""
    first: int
    last: int


class SqlText:
    def __init__(self, file: ParsedFile, pieces: Sequence[Piece]) -> None:
        self._file = file
        self._pieces = pieces
        self._text = text_of(pieces, _HOLE)
        self._tokens = _tokens(self._text)

    @property
    def placeholders(self) -> list[tuple[int, str]]:
        """Those that it has already, each with the number of pieces before it."""
        code = [" "] * len(self._text)
        for token in self._tokens:
            if token.word not in "'\"`":
                code[token.first : token.last + 1] = self._text[token.first : token.last + 1]
        return [(match.start(), match[0]) for match in _PLACEHOLDER.finditer("".join(code))]

    def slots(self, untrusted: Collection[Hole], binding: Binding) -> list[Slot]:
        """One for each untrusted hole, and for the other holes in quotes if they can be bound as well."""
        if _DEFINITION.match(self._text) or any(token.word == ";" for token in self._tokens[:-1]):
            raise NoFix("values can be bound only in a single query or change of rows")
        slots = []
        for position, token in enumerate(self._tokens):
            holes = [piece for piece in self._pieces[token.first : token.last + 1] if isinstance(piece, Hole)]
            is_needed = any(hole in untrusted for hole in holes)
            try:
                if holes and token.word in binding.quotes:
                    slots.append(self._string(position, holes))
                elif is_needed:
                    slots.append(self._number(position, holes[0], binding))
            except NoFix:
                if is_needed:
                    raise
        if not {hole for slot in slots for hole in slot.holes}.issuperset(untrusted):
            raise NoFix("the value stands in a comment of the SQL")
        return slots

    def require_inert(self, slots: Sequence[Slot], placeholder: str) -> None:
        """For a library that skips no string: nothing that stays may be taken for a placeholder."""
        bound = {index for slot in slots for index in range(slot.first, slot.last + 1)}
        quoted = [t for t in self._tokens if t.word in "'\"`" and t.first not in bound]
        texts = [self._text[token.first : token.last + 1] for token in quoted]
        lookalike = r"\?" if placeholder == "?" else r"\$[\w$]"
        is_risky = any(re.search(lookalike, text) or (_HOLE in text and text[0] == "'") for text in texts)
        holes = (p for index, p in enumerate(self._pieces) if isinstance(p, Hole) and index not in bound)
        if is_risky or any(is_escaped(self._file, hole.node, "'") for hole in holes):
            raise NoFix("a string that stays in the text could be taken for a placeholder by this library")

    def _string(self, position: int, holes: list[Hole]) -> Slot:
        token, before = self._tokens[position], self._word(position - 1)
        opener = self._opener(position)
        is_listed = before in ("(", ",") and opener is not None and not _UNTYPED_ARGUMENTS.fullmatch(opener)
        is_value = (
            before in _BEFORE_STRINGS or self._ends_range(position) or (is_listed and token.word == "'")
        )
        if not is_value or self._word(position + 1) in (".", "'") or self._clause(position) == "GROUP BY":
            raise self._no_value(position, holes[0])
        if "\\" in self._text[token.first : token.last]:
            raise NoFix("the quoted text holds a backslash, whose meaning depends on the database")
        content = _undoubled(self._pieces[token.first + 1 : token.last], token.word)
        plain = [unescaped(self._file, p, token.word) if isinstance(p, Hole) else p for p in content]
        return Slot(token.first, token.last, written(self._file, plain), tuple(holes), is_quoted=True)

    def _number(self, position: int, hole: Hole, binding: Binding) -> Slot:
        token, before, clause = self._tokens[position], self._word(position - 1), self._clause(position)
        is_inserted = (
            before in ("(", ",") and self._opener(position) in ("VALUES", ",") and clause == "VALUES"
        )
        is_value = (
            before in _BEFORE_NUMBERS or self._ends_range(position) or (before, clause) == (",", "LIMIT")
        )
        # `SELECT * ${rest}` is no product, and PostgreSQL cannot tell the type of `-$1` or `$1 * $2`.
        operand = self._word(position - 2)
        if before in _ARITHMETIC and (_HOLE in operand or operand in (*_BEFORE_NUMBERS, *_CLAUSES, *".,(")):
            raise self._no_value(position, hole)
        is_alone = token.first == token.last and self._word(position + 1) not in (".", "(", "'")
        if not (is_alone and (is_inserted or is_value)) or clause in ("ORDER BY", "GROUP BY"):
            raise self._no_value(position, hole)
        if is_escaped(self._file, hole.node, "'") or any(map(_is_sql, alternatives(self._file, hole.node))):
            raise NoFix(f"`{shown(self._file, hole.node)}` may be a piece of SQL rather than a value")
        # A column converts a string to its own type, and a long id would lose digits as a number.
        is_column = before in ("=", "<>", "!=") and clause in ("", "FROM", "WHERE", "SET")
        is_converted = is_inserted or (is_column and self._is_plain_comparison(position))
        is_text = binding.types == "inferred" or (binding.types == "converted" and is_converted)
        value = f"{'String' if is_text else 'Number'}({code_of(self._file, hole.node)})"
        return Slot(token.first, token.last, value, (hole,), is_quoted=False)

    def _is_plain_comparison(self, position: int) -> bool:
        """`id = 7`, unlike `length(name) = 7` and `id % 2 = 1`."""
        column, before = self._word(position - 2), self._word(position - 3)
        return (column.isidentifier() or column in '"`') and before not in _ARITHMETIC

    def _no_value(self, position: int, hole: Hole) -> NoFix:
        name, clause = shown(self._file, hole.node), self._clause(position)
        if clause in ("ORDER BY", "GROUP BY"):
            return NoFix(
                f"`{name}` stands in {clause}, where a column cannot be bound. "
                "Choose it from a list of those allowed"
            )
        if self._opener(position) == "IN":
            return NoFix(f"`{name}` stands for a list, which needs one placeholder for each item")
        return NoFix(
            f"`{name}` stands for a name or a piece of SQL, which cannot be bound. Choose it from a list"
        )

    def _word(self, position: int) -> str:
        return self._tokens[position].word if 0 <= position < len(self._tokens) else " "

    def _ends_range(self, position: int) -> bool:
        return (self._word(position - 3), self._word(position - 1)) == ("BETWEEN", "AND")

    def _clause(self, position: int) -> str:
        return next((word for word in map(self._word, self._outward(position)) if word in _CLAUSES), "")

    def _opener(self, position: int) -> str | None:
        """The word before the parenthesis that the token stands in."""
        return next((self._word(at - 1) for at in self._outward(position) if self._word(at) == "("), None)

    def _outward(self, position: int) -> Iterator[int]:
        """The tokens before it, the nearest first, without those in parentheses that are closed."""
        depth = 0
        for at in reversed(range(position)):
            if depth == 0:
                yield at
            depth = max(depth + (self._word(at) == ")") - (self._word(at) == "("), 0)


def _tokens(text: str) -> list[_Token]:
    # Importing it takes a tenth of a second, which the editor need not pay at its start.
    from sqlglot import Tokenizer
    from sqlglot.errors import TokenError

    try:
        if re.search(r"\\['\"]|\$\w*\$", text):
            raise TokenError("Each database reads these in its own way.")
        tokens = Tokenizer().tokenize(text.replace("`", '"'))
    except TokenError:
        raise NoFix("the quotes in the SQL could not be read") from None
    return [
        _Token(text[t.start] if text[t.start] in "'\"`" else " ".join(t.text.upper().split()), t.start, t.end)
        for t in tokens
        if t.text or text[t.start] in "'\"`"
    ]


def _undoubled(pieces: Sequence[Piece], quote: str) -> Iterator[Piece]:
    is_second = False
    for piece in pieces:
        if not is_second:
            yield piece
        is_second = not is_second and isinstance(piece, Character) and piece.value == quote


def _is_sql(value: Node) -> bool:
    """`"NULL"`, `null` and `ids.join()` are more than a number."""
    if isinstance(value := uncast(value), Literal):
        return value.kind is not LiteralKind.NUMBER and not value.text.isdecimal()
    return is_string(value) or (isinstance(value, Call) and called_name(value) == "join")
