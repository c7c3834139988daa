"""Whether the name that a string is given to makes it a secret."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TELLING = re.compile(
    r"""(secret|passw(?:or)?d|passphrase|pwd|\bpass|\bpw|token|credential|salt|pepper
        |(?:api|app|access|account|private|priv|service|sign|signing|encryption|crypto|cipher|aes|auth|master
           |hmac|jwt|session|webhook|license|admin)\ ?key)s?\b""",
    re.VERBOSE,
)
_ABOUT_A_SECRET = re.compile(
    r"""\b(?:name|header|field|column|param|cookie|prefix|suffix|type|kind|scheme|algorithm|encoding|format
        |url|uri|path|file|route|endpoint|env|var|id|arn|issuer|audience|scope|ttl|expiry|expires|expiration
        |lifetime|duration|label|title|text|message|error|hint|placeholder|description|pattern|regex|query|sql
        |template|subject|event|status|class|icon|color|mode|policy|required|invalid|storage)s?\b""",
    re.VERBOSE,
)
_SWITCHES = frozenset({"true", "false", "null", "undefined", "include", "omit", "same-origin", "bearer"})
_PATH = re.compile(r"(?:/[a-z:-]+)+")
_SHORTEST = 4


def is_named_as_secret(text: str, name: str) -> bool:
    if len(text) < _SHORTEST or (telling := _telling_word(name)) is None:
        return False
    word, is_last = telling
    if text.lower().strip() in _SWITCHES or _PATH.fullmatch(text):
        return False
    # `RESET_PASSWORD = "reset-password"` is a label, and `JWT_SECRET = "secret"` is not.
    letters, spelled = re.sub(r"[_.: -]", "", text).lower(), "".join(_words(name))
    if letters == spelled or (letters != word and spelled.endswith(letters)):
        return False
    if not is_last:
        # `passwordTooShort: "Use ten letters"`, `PASSWORD_RESET = "user.password_reset"`
        return " " not in text and not (letters.isalpha() and word in letters)
    # `password: "Password is too short"`, but `secret: "My long secret"`
    return word == "secret" or not (" " in text and not text[0].islower() and word in text.lower())


@lru_cache(maxsize=4096)
def _telling_word(name: str) -> tuple[str, bool] | None:
    """With whether it ends the name. `signingSecretLive` has one, and `tokenHeader` has none."""
    words = " ".join(_words(name))
    matches = list(_TELLING.finditer(words))
    if not matches or _ABOUT_A_SECRET.search(rest := words[matches[-1].end() :]):
        return None
    return matches[-1][1], rest in ("", " key")


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
