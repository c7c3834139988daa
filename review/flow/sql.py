"""Reads the outline of a SQL statement from its tokens, since a text with holes in it seldom parses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from crossguard.review.values.things import HOLE

EXCLUDED = " (not)"
"""After the name of a column that must differ from the value, which ties nothing to anything."""
_OPERATIONS = {
    "SELECT": "list",
    "INSERT": "create",
    "REPLACE": "create",
    "UPDATE": "update",
    "DELETE": "delete",
}
_PLACEHOLDER = re.compile(
    r"\$(\d+)|\?|(?<![:\w])[:@$](?:\.\.\.)?([a-zA-Z_]\w*)|\{(\w+):\s*\w[^}]*\}|\{\{(\w+)[^}]*\}\}"
)
_COMPARED = re.compile(
    r"""(?i)(\w+)["`\]]?(?:::\w+)?\)?\s*(?:=|<>|!=|<=?|>=?|\bin\b|\bi?like\b)\s*(?:any\s*)?(?:\w*\()?\s*['"%]*\Z"""
)
_CLAUSE = re.compile(r"(?i)\b(where|and|or|on|set|values|limit|offset|order)\b")


@dataclass(frozen=True)
class Statement:
    operation: str
    table: str
    columns: tuple[str, ...]
    """Those that it selects or inserts. Empty for `*`."""
    constants: tuple[tuple[str, str], ...]


@lru_cache(maxsize=4096)
def read_statement(text: str) -> Statement | None:
    # Importing it takes a tenth of a second, which a project without raw SQL need not pay.
    from sqlglot import Tokenizer, TokenType
    from sqlglot.errors import TokenError

    try:
        tokens = Tokenizer().tokenize(text.replace(HOLE, " ? ").replace("`", '"'))
    except TokenError:
        return None
    words = [token.text.upper() if token.token_type is not TokenType.STRING else "'" for token in tokens]
    start = next((position for position, word in enumerate(words) if word in _OPERATIONS), None)
    if start is None or words[0].lstrip("(") not in (*_OPERATIONS, "WITH", "", "?"):
        return None
    operation = _OPERATIONS[words[start]]
    marks = (
        position for position in range(start, len(words) - 1) if words[position] in ("FROM", "INTO", "UPDATE")
    )
    at = next((position + 1 for position in marks if words[position + 1] != "("), None)
    if at is None:
        return None
    at += 2 if words[at + 1 : at + 2] == ["."] and at + 2 < len(words) else 0
    if operation == "create":
        named = range(at + 2, words.index(")", at) if ")" in words[at:] and words[at + 1] == "(" else at)
    else:
        named = range(start + 1, at - 1) if "*" not in words[start:at] or "(" in words[start:at] else range(0)
    columns = tuple(tokens[position].text for position in named if words[position].isidentifier())
    where = words.index("WHERE") if "WHERE" in words else len(words)
    constants = tuple(
        (tokens[position - 2].text, tokens[position].text)
        for position in range(where + 3, len(words))
        if words[position] == "'" and words[position - 1] == "=" and "?" not in tokens[position].text
    )
    return Statement(operation, tokens[at].text, columns, constants)


def placeholders(text: str) -> Iterator[tuple[str, str]]:
    """The text before each, and its name or its position from 0."""
    position = 0
    for match in _PLACEHOLDER.finditer(text):
        name = match[2] or match[3] or match[4] or str(int(match[1]) - 1 if match[1] else position)
        position += match[0] == "?"
        yield text[: match.start()], name


@lru_cache(maxsize=4096)
def column_before(lead: str) -> tuple[str, bool]:
    """The column that a value after `lead` is compared with or given to, and whether it is given."""
    compared, clauses = _COMPARED.search(lead[-80:]), _CLAUSE.findall(lead)
    clause = clauses[-1].lower() if clauses else ""
    if clause == "values" and (row := re.search(r"(?is)values\s*\((.*)", lead)):
        return str(re.sub(r"\([^()]*\)", "", row[1]).count(",")), True
    is_negated = compared is not None and re.search(r"!=|<>", compared[0]) is not None
    return (compared[1] + EXCLUDED * is_negated) if compared else "", clause in (
        "set",
        "values",
        "limit",
        "offset",
        "order",
    )
