"""The secrets of a parsed file. The syntax tree tells which name each string is given to."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from crossguard.resolver.body import (
    Array,
    Assign,
    Binary,
    Binding,
    Call,
    Case,
    Cast,
    Conditional,
    Declare,
    Function,
    Literal,
    LiteralKind,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Property,
    Return,
    Switch,
    Template,
    bare,
    called_name,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Span
from crossguard.review.secrets.forms import secrets_in_text
from crossguard.review.secrets.names import is_named_as_secret

_FALLBACKS = frozenset({"??", "||"})
_COMPARISONS = frozenset({"==", "===", "!=", "!=="})
_WRAPPERS = frozenset(
    {"from", "Buffer", "String", "Set", "encode", "decode", "atob", "btoa", "parse", "freeze", "resolve"}
    | {"default", "createSecretKey", "hash", "hashSync", "useState"}
)
"""Calls whose result stands for their first argument."""
_KEY_ARGUMENTS = {"createHmac": 1, "createCipheriv": 1, "createDecipheriv": 1, "createSecretKey": 0}
_KEY_ARGUMENTS |= {"sign": 1, "verify": 1, "cookieParser": 0}
_COMPARERS = frozenset({"timingSafeEqual", "compare", "compareSync"})
_VALUE_FIELDS = frozenset({"value", "default", "defaultValue", "useValue"})
_SETTER = re.compile(r"(?:set|with|hash)[A-Z]")
_KEYED = re.compile(r"(?i)^(?:get|set|append|put|header)|env|config|default")
"""Calls that take a name and then its value."""
_COLLECTION = re.compile(r"(?i)(?:secret|password|key|token)s$")
_MIXED_WORD = re.compile(r"(?=.*[a-z])(?=.*\d)(?!base64|sha\d|utf-?\d)\S{8,}")
_MOST_USES = 20

_known: WeakKeyDictionary[ParsedFile, Sequence[Span]] = WeakKeyDictionary()


def looks_like_secret(text: str, name: str = "") -> bool:
    """Whether a string literal is or holds a secret. `name` is what it is given to, if anything."""
    quoted = b'"%b"' % text.encode("utf-8", "replace")
    return is_named_as_secret(text, name) or any(secrets_in_text(quoted))


def secrets_in(file: ParsedFile) -> Sequence[Span]:
    """In order. One that starts in a string or a comment never covers code."""
    if file not in _known:
        texts = sorted((*file.body.comments, *file.body.strings))
        by_text = (part for span in secrets_in_text(file.source.data) for part in _within(span, texts))
        _known[file] = sorted({*by_text, *_named_secrets(file)})
    return _known[file]


def _named_secrets(file: ParsedFile) -> Iterator[Span]:
    for node in file.nodes:
        if type(node) is Literal and node.kind is LiteralKind.STRING and _is_secret(file, node):
            quote = 0 if isinstance(file.parent(node), Template) else 1
            yield node.start + quote, node.end - quote


def _is_secret(file: ParsedFile, literal: Literal) -> bool:
    user = file.parent(literal)
    is_spliced = (isinstance(user, Template) and len(user.parts) > 1) or (
        isinstance(user, Binary)
        and user.operator == "+"
        and not all(isinstance(side, Literal | Binary) for side in (user.left, user.right))
    )
    # In `token = "SELECT ... " + id`, the text around a value is what a review needs most.
    if is_spliced and not re.fullmatch(r"[\w+/=.!#@-]{8,}", literal.text):
        return False
    names = (name for node in (literal, *_uses(file, literal)) for name in _names(file, node, literal.text))
    return any(is_named_as_secret(literal.text, name) for name in names)


def _uses(file: ParsedFile, literal: Literal) -> Sequence[Node]:
    """After `const k = env.K || "..."`, each `k` stands for the literal."""
    user = next(outer for outer in file.ancestors(literal) if not isinstance(outer, Binary | Cast))
    return file.uses(user.bindings[0])[:_MOST_USES] if isinstance(user, Declare) and user.bindings else ()


def _names(file: ParsedFile, node: Node, text: str) -> Iterator[str]:
    """What the value of `node` is given to, stands in for, or is compared with."""
    match user := file.parent(node):
        case Binding(name=name):
            yield name
        case Declare(bindings=bindings) | Parameter(bindings=bindings):
            yield from (binding.name for binding in bindings if not binding.path)
        case Assign(target=target) if target is not node:
            yield _name_of(target)
        case Property(name=str(name), value=value) if value is node:
            yield name
            if isinstance(holder := file.parent(user), Object):
                outer = _names(file, holder, text)
                yield from outer if name in _VALUE_FIELDS else filter(_COLLECTION.search, outer)
        case Binary(operator=operator, left=left, right=right):
            if operator in _FALLBACKS | _COMPARISONS:
                yield _name_of(left if right is node else right)
            if operator in _FALLBACKS | {"+", "&&"}:
                yield from _names(file, user, text)
        case Cast() | Array() | Template() | Conditional():
            yield from _names(file, user, text)
        case Member() if isinstance(call := file.parent(user), Call) and call.callee is user:
            yield from _names(file, call, text)
        case Call() if user.callee is not node:
            yield from _names_of_argument(file, user, node, text)
        case Return() if " " not in text and (function := file.enclosing(user, Function)):
            yield function.name or ""
            yield from _names(file, function, text)
        case Case() if isinstance(switch := file.parent(user), Switch):
            yield _name_of(switch.value)


def _names_of_argument(file: ParsedFile, call: Call, argument: Node, text: str) -> Iterator[str]:
    """`token = req.header("x-token")` names a secret, and `secret = Buffer.from("...")` holds one."""
    callee, first = called_name(call), call.arguments[0]
    if call.arguments[_KEY_ARGUMENTS.get(callee, len(call.arguments)) :][:1] == [argument]:
        yield "secret"
    if callee in _COMPARERS:
        yield from map(_name_of, call.arguments)
    if argument is first:
        if _SETTER.match(callee):
            yield callee
        if callee in _WRAPPERS or _MIXED_WORD.fullmatch(text):
            yield from _names(file, call, text)
    elif call.arguments[1] is argument and _KEYED.search(callee) and " " not in text:
        # `config.get("JWT_SECRET", "...")`
        yield first.text if isinstance(first, Literal) and " " not in first.text else ""


def _name_of(node: Node) -> str:
    match node := bare(node):
        case Name(name=name) | Member(name=name):
            return name
        case Binary(operator="??" | "||", left=left):
            return _name_of(left)
        case Call(arguments=[first, *_]):
            return first.text if isinstance(first, Literal) else ""
    return ""


def _within(span: Span, texts: Sequence[Span]) -> list[Span]:
    """In `"?token=" + value + "&"`, what looks like an opening quote is a closing one."""
    start, end = span
    first, last = bisect_left(texts, (start + 1,)) - 1, bisect_left(texts, (end,))
    if first < 0 or texts[first][1] < start:
        return [span]
    return [(max(start, left), min(end, right)) for left, right in texts[first:last] if right > start]
