"""A target too large for one request is reviewed in parts."""

import pytest

from crossguard.review.model.splitting import split_target
from tests.scope.marks import unseen_in

COUNT = 8
IMPORTS = "".join(f'import {{ find{n} }} from "./finders";\n' for n in range(COUNT))
FINDERS = "//- finders.ts\n" + "".join(f"export const find{n} = (id) => id;\n" for n in range(COUNT))
BODY = "  id = clean(id);\n" * 8
FUNCTIONS = "".join(
    f"export function show{n}(id) {{\n{BODY}  return find{n}(id);\n}}\n" for n in range(COUNT)
)
METHODS = FUNCTIONS.replace("export function ", "")
CLEAN = "const clean = (id) => id.trim();\n"
LIMIT = 800


def shown_text(part):
    return "".join(part.target.source.lines(*lines) for lines in part.target_lines)


def test_a_small_target_stays_whole(scope_of):
    scope = scope_of(f"//- route.ts\n{IMPORTS}{CLEAN}{FUNCTIONS}{FINDERS}")
    assert split_target(scope, 10_000) == (scope,)


@pytest.mark.parametrize(
    "code", [FUNCTIONS, f"export class Books {{\n{METHODS}}}\n"], ids=["functions", "class"]
)
def test_parts_cover_the_target_and_split_at_declarations(scope_of, code):
    scope = scope_of(f"//- route.ts\n{IMPORTS}{CLEAN}{code}{FINDERS}")
    parts = split_target(scope, LIMIT)
    assert len(parts) > 2
    assert all(len(shown_text(part)) <= LIMIT for part in parts)
    for line in range(1, scope.target.source.line_count + 1):
        assert any(part.shows("route.ts", line) for part in parts)
    for number in range(COUNT):
        (part,) = (each for each in parts if f"show{number}(id) {{\n{BODY}  return" in shown_text(each))
        assert f"import {{ find{number} }}" in shown_text(part)
        assert CLEAN in shown_text(part)
        assert ("class Books" in shown_text(part)) == ("class Books" in code)
        assert [each for each in parts if f"find{number}" in {piece.symbol for piece in each.slices}] == [
            part
        ]


def test_one_function_larger_than_a_request_is_split_between_its_statements(scope_of):
    scope = scope_of(f"//- route.ts\nexport function show(id) {{\n{BODY * 20}}}\n")
    parts = split_target(scope, LIMIT)
    assert sum(shown_text(part).count("clean") for part in parts) == 160
    assert all(shown_text(part).startswith("export function show(id) {") for part in parts)
    assert not any(part.is_degraded for part in parts)


def test_a_line_larger_than_a_request_is_unseen_and_never_cut(scope_of):
    scope = scope_of(f'//- route.ts\nexport const TEXT = "{"x" * LIMIT}";\nexport const SHORT = 1;\n')
    (part,) = split_target(scope, LIMIT)
    assert shown_text(part) == "export const SHORT = 1;\n"
    assert unseen_in(part) == [("TEXT", "over-budget", True)]


def test_every_part_keeps_what_runs_before_the_target(scope_of):
    middleware = "//- middleware.ts\nexport default (request) => request.cookies;\n"
    scope = scope_of(f"//- pages/api/books.ts\n{CLEAN}{FUNCTIONS}export default show0;\n{middleware}")
    assert all(part.shows("middleware.ts", 1) for part in split_target(scope, LIMIT))
