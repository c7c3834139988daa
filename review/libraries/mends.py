"""The format of `mends.toml`. A repository cannot add to it, since it decides what code is written."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct

from crossguard.review.libraries.catalogue import built_in


class Binding(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """One way to hand a library a value apart from the SQL. The first that fits a call is taken."""

    calls: str
    """Each a type and an access path, parted by white space."""
    text: str = "0"
    values: str = "1"
    """The place of the array or object. `*` is the arguments after the text."""
    statement: str = ""
    """The methods of the call's result whose arguments are the values."""
    placeholder: Literal["?", "$1", ":name", "tag", "driver", "shown"] = "?"
    """`driver` goes by the project's database, and `shown` by the placeholders that the text has."""
    drops: str = ""
    """For a `tag`: the end of the callee, without which it is the tag."""
    types: Literal["inferred", "converted", "strict"] = "converted"
    """Whether a number may be bound as a string: anywhere, against a column, or nowhere."""
    quotes: str = "'"
    """Those of a string, as against a name."""
    is_textual: bool = False
    """The library replaces what looks like a placeholder inside a string too."""
    shares_names: bool = False
    """A name holds for the whole query, of which the call gives one part."""
    note: str = ""


class Launcher(Struct, frozen=True, forbid_unknown_fields=True):
    """A call that runs a shell."""

    calls: str
    instead: str = ""
    """Its package's export that runs none. Without one, the call runs a shell only if `shell` is set."""


class Mends(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    interpreters: str
    shell_builtins: str
    drivers: dict[str, str]
    launchers: tuple[Launcher, ...]
    bindings: tuple[Binding, ...]

    def bindings_of(self, api: str) -> list[Binding]:
        return [row for row in self.bindings if set(_spellings(api)) & set(row.calls.split())]

    def launcher_of(self, api: str) -> Launcher | None:
        return next((row for row in self.launchers if set(_spellings(api)) & set(row.calls.split())), None)


@cache
def mends() -> Mends:
    text = (files("crossguard.review.libraries") / "mends.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), Mends)


def _spellings(api: str) -> Iterator[str]:
    type_, dot, path = api.partition(".")
    return (base + dot + path for base in built_in().lineage(type_))
