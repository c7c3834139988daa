"""Finds an API in a table that is keyed by package."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from crossguard.resolver.linking.values import CALLED, External

_Entry = TypeVar("_Entry")

GLOBAL = "(global)"
ITSELF = "(itself)"
"""The name for calling what the package exports as a whole: `axios(url)`."""
ANYTHING = "*"


class Table(Generic[_Entry]):
    """Written as `{"package other-package": {"name other.name": entry}}`.

    A package covers its subpaths, and `@scope` its packages. A name matches the end of the way to the API,
    with the calls left out: `query` matches `new Pool().query`. A global must match whole.
    """

    def __init__(self, entries: Mapping[str, Mapping[str, _Entry]]) -> None:
        self.packages: dict[str, dict[str, _Entry]] = {}
        for packages, named in entries.items():
            for package in packages.split():
                known = self.packages.setdefault(package, {})
                known.update({name: entry for names, entry in named.items() for name in names.split()})

    def find(self, api: External) -> _Entry | None:
        words = [step for step in api.path if step != CALLED]
        if not api.package:
            words = words[1:] if words[:1] == ["globalThis"] else words
            return self.packages.get(GLOBAL, {}).get(".".join(words))
        names = (".".join(words[-2:]), words[-1], ANYTHING) if words else (ITSELF, ANYTHING)
        package = api.package
        while package:
            known = self.packages.get(package, {})
            if (name := next((name for name in names if name in known), None)) is not None:
                return known[name]
            package = package.rpartition("/")[0]
        return None
