"""The names of the packages that a lock file holds. A search finds them far sooner than a parse would."""

import re

_NAME = rb"((?:@[\w.~-]+/)?[\w.~-]+)"
_NPM = re.compile(rb"node_modules/" + _NAME + rb'": ?\{')
_PATTERNS = {
    "package-lock.json": _NPM,
    "npm-shrinkwrap.json": _NPM,
    "pnpm-lock.yaml": re.compile(rb"\n  ['\"]?/?" + _NAME + rb"(?:@|/\d)"),
    "yarn.lock": re.compile(rb'\n"?' + _NAME + rb"@(?!workspace:)"),
    "bun.lock": re.compile(rb'": \["' + _NAME + rb"@(?!workspace:)"),
}

LOCK_FILES = tuple(_PATTERNS)


def locked_names(lock_file: str, data: bytes) -> frozenset[str]:
    return frozenset(name.decode() for name in _PATTERNS[lock_file].findall(b"\n" + data))
