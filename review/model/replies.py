"""What the model is asked to reply, and how a reply is read. Nothing in a reply is trusted yet."""

import json
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from crossguard.review.findings import DefectClass, Severity
from crossguard.review.model.faults import NoAnswer
from crossguard.review.scope.scope import Ask, AskKind

MOST_FINDINGS = 100
"""Of one reply. Each costs time to merge and money to verify."""
MOST_ASKS = 8

_T = TypeVar("_T")
_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*["}]')
_MOST_OBJECTS = 50


class Citation(Struct, frozen=True):
    path: str = ""
    line: int = 0
    code: str = ""


class Claim(Struct, frozen=True, kw_only=True):
    """A finding in the reviewer's words."""

    path: str = ""
    line: int = 0
    code: str = ""
    symbol: str = ""
    defect_class: DefectClass = msgspec.field(name="class", default=DefectClass.OTHER)
    cwe: int | None = None
    title: str
    explanation: str = ""
    remedy: str = ""
    severity: Severity
    entry: Citation | None = None
    guard: Citation | None = None


class Basis(StrEnum):
    SHOWN = "shown"
    ABSENCE = "absence"
    UNSEEN = "unseen"


class Ruling(StrEnum):
    UPHELD = "upheld"
    REFUTED = "refuted"


class Blamed(Struct, frozen=True):
    symbol: str = ""
    path: str = ""


class Verdict(Struct, frozen=True, kw_only=True):
    id: int
    quotes: tuple[Citation, ...] = ()
    explanation: str = ""
    basis: Basis
    unseen: Blamed | None = None
    verdict: Ruling


def _object(**properties: object) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def _one_of(choices: Iterable[StrEnum]) -> dict[str, object]:
    return {"type": "string", "enum": [choice.value for choice in choices]}


def _optional(schema: object) -> dict[str, object]:
    return {"anyOf": [schema, {"type": "null"}]}


def _list(schema: object) -> dict[str, object]:
    return {"type": "array", "items": schema}


# A model writes the fields in this order, so the evidence stands before the judgement.
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_CITATION = _object(path=_TEXT, line=_NUMBER, code=_TEXT)
REVIEW_SCHEMA = _object(
    findings=_list(
        _object(
            path=_TEXT,
            line=_NUMBER,
            code=_TEXT,
            symbol=_TEXT,
            **{"class": _one_of(DefectClass)},
            cwe=_optional(_NUMBER),
            title=_TEXT,
            explanation=_TEXT,
            remedy=_TEXT,
            severity=_one_of(Severity),
            entry=_optional(_CITATION),
            guard=_optional(_CITATION),
        )
    ),
    asks=_list(_object(kind=_one_of(AskKind), name=_TEXT, path=_TEXT)),
)
VERIFY_SCHEMA = _object(
    verdicts=_list(
        _object(
            id=_NUMBER,
            quotes=_list(_object(path=_TEXT, code=_TEXT)),
            explanation=_TEXT,
            basis=_one_of(Basis),
            unseen=_optional(_object(symbol=_TEXT, path=_TEXT)),
            verdict=_one_of(Ruling),
        )
    )
)


def read_claims(text: str) -> tuple[list[Claim], str | None]:
    """The findings that can be read, and a sentence on any others. Raises `NoAnswer`."""
    items = _items(text, "findings")
    claims = [
        claim for item in items if (claim := _convert(_mend_claim(item), Claim)) and claim.title.strip()
    ]
    if items and not claims:
        raise NoAnswer("The findings in the model's reply are not in the form that was asked for.")
    distinct = list(dict.fromkeys(claims))
    if len(distinct) > MOST_FINDINGS:
        problem = f"The model's reply holds {len(distinct):,} findings; the first {MOST_FINDINGS} were read."
        return distinct[:MOST_FINDINGS], problem
    if unreadable := len(items) - len(claims):
        return distinct, f"{unreadable} of the findings in the model's reply could not be read."
    return distinct, None


def read_asks(text: str) -> list[Ask]:
    """Those that can be read. A reply without any is a whole reply."""
    try:
        asks = (_convert(_tidy(item), Ask) for item in _items(text, "asks"))
        return [Ask(ask.kind, ask.name[:200], ask.path[:400]) for ask in asks if ask][:MOST_ASKS]
    except NoAnswer:
        return []


def read_verdicts(text: str) -> dict[int, Verdict]:
    """By id, without those that are malformed or that another contradicts. Raises `NoAnswer`."""
    by_id: dict[int, list[Verdict]] = {}
    for item in _items(text, "verdicts"):
        if verdict := _convert(_tidy(item), Verdict):
            by_id.setdefault(verdict.id, []).append(verdict)
    return {number: given[0] for number, given in by_id.items() if len(set(given)) == 1}


def _items(text: str, name: str) -> list[Any]:
    """A server that ignores the schema lets a model put prose, a code fence or its thoughts around the JSON.

    An empty list may be the model's echo of the format, so it does not stand for a list that is broken.
    """
    text = _THOUGHTS.sub("", text).encode("utf-8", "replace").decode()
    objects: list[dict[str, Any]] = []
    position = 0
    for _ in range(_MOST_OBJECTS):
        if (start := _OBJECT_START.search(text, position)) is None:
            break
        try:
            _, position = json.JSONDecoder().raw_decode(text, start.start())
            objects.append(msgspec.json.decode(text[start.start() : position]))
        except (ValueError, RecursionError, msgspec.DecodeError):
            position = start.end()
    lists = [items for reply in objects if isinstance(items := reply.get(name), list)]
    if not objects or (not any(lists) and len(re.findall(rf'"{name}"\s*:\s*\[', text)) > len(lists)):
        raise NoAnswer("The model's reply is not valid JSON.")
    if not lists:
        raise NoAnswer(f"The model's reply holds no list of {name}.")
    return [item for items in lists for item in items]


def _tidy(item: object) -> dict[str, Any]:
    fields = {name: value for name, value in item.items() if value is not None} if type(item) is dict else {}
    for name in ("class", "severity", "basis", "verdict", "kind"):
        if isinstance(fields.get(name), str):
            fields[name] = fields[name].strip().lower()
    return fields


def _mend_claim(item: object) -> dict[str, Any]:
    """A server may ignore the schema, and a slip in a detail is no reason to lose a finding."""
    fields = _tidy(item)
    if fields.get("class") not in list(DefectClass):
        fields["class"] = DefectClass.OTHER
    for name in ("cwe", "line"):
        number = re.match(r"(?:CWE-)?([0-9]{1,7})\b", str(fields.pop(name, "")))
        if number:
            fields[name] = int(number[1])
    for name in ("entry", "guard"):
        fields[name] = _convert(fields.get(name), Citation)
    return fields


def _convert(item: object, kind: type[_T]) -> _T | None:
    try:
        return msgspec.convert(item, kind, strict=False)
    except msgspec.ValidationError:
        return None
