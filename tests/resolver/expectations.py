"""A fixture states its own answers, in a comment after each import.

`// -> src/a.ts` is where the specifier leads: a path, `external`, `asset` or `unresolved`.
`// x = src/a.ts:3` is where a name is defined. In place of a line, `*` is the whole module.
A name with no definition is `absent`, or `from` the specifiers that it may come from.
"""

import re

from crossguard.resolver.imports import ImportStatus
from crossguard.resolver.workspace import Workspace
from tests.fixture import write_files

_EXPECTATION = re.compile(r" // (?:-> (.+)|(\S+) = (.+))$")


def check(root, fixture, **options):
    paths = write_files(root, fixture)
    with Workspace(root, **options) as workspace:
        workspace.index()
        pairs = [pair for path in paths for pair in _compare(workspace, path)]
    assert pairs, "the fixture expects nothing"
    assert [actual for actual, _ in pairs] == [expected for _, expected in pairs]


def destination(resolution):
    return resolution.path if resolution.status is ImportStatus.SOURCE else resolution.status.value


def whereabouts(lookup):
    if lookup.definitions:
        return " ".join(f"{one.path}:{'*' if one.offset is None else one.line}" for one in lookup.definitions)
    if lookup.departures:
        return "from " + " ".join(one.specifier for one in lookup.departures)
    return "absent"


def destinations(workspace, path):
    return [destination(found.resolution) for found in workspace.imports(path)]


def _compare(workspace, path):
    for number, line in enumerate((workspace.root / path).read_text().split("\n"), 1):
        if match := _EXPECTATION.search(line):
            found = next((one for one in workspace.imports(path) if one.line == number), None)
            if found is None:
                actual = "no import"
            elif match[1]:
                actual = destination(found.resolution)
            else:
                actual = whereabouts(found.names[match[2]]) if match[2] in found.names else "not imported"
            yield f"{path}:{number} {actual}", f"{path}:{number} {match[1] or match[3]}"
