"""Code that cannot or may not be shown is named, and degrades the file only if the target uses it."""

import pytest

from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.workspace import Workspace
from crossguard.review.pipeline import Inspector, Skipped
from crossguard.review.project import Project
from tests.fixture import write_files
from tests.scope.library import LIBRARY
from tests.scope.marks import assert_marks_hold, unseen_in

ROUTE = """
        //- route.ts
        import { find } from "./books";
        export const GET = (request) => find(request.id);
"""
GAPS = {
    "a missing file": ("", [("find", "unresolved", True)]),
    "a missing export": ("//- books.ts\nexport const other = 1;", [("find", "no-body", True)]),
    "a renaming barrel": (
        '//- books.ts\nexport { raw as find } from "./gone";',
        [("raw", "unresolved", True)],
    ),
    "a declaration file": (
        "//- books.d.ts\nexport declare function find(id): void;",
        [("find", "no-body", True)],
    ),
    "a syntax error in it": (
        "//- books.ts\nexport function find(id) {\n  if (id ===) { check(; }\n  return id;\n}",
        [("find", "unparsed", True)],
    ),
    "a syntax error beside it": (
        "//- books.ts\nexport function find(id) { return id; }\nexport function other() {\n  let = = 1;\n}",
        [],
    ),
    "a missing file one step on": (
        '//- books.ts\nimport { raw } from "./gone";\nexport const find = (id) => raw(id);',
        [("raw", "unresolved", False)],
    ),
}


def with_route(files):
    return ROUTE.replace("\n        ", "\n") + files


@pytest.mark.parametrize(("files", "unseen"), GAPS.values(), ids=GAPS)
def test_gaps_are_named_with_a_remedy(scope_of, files, unseen):
    scope = scope_of(with_route(files))
    assert unseen_in(scope) == unseen
    assert all(item.remedy for item in scope.unseen)
    assert all(item.place.line == 1 for item in scope.unseen if item.direct)


def test_packages_and_missing_types_degrade_nothing(scope_of):
    scope = scope_of("""
        //- route.ts
        import helmet from "helmet";
        import type { Book } from "./gone";
        export const show = (book: Book) => helmet(book);
    """)
    assert unseen_in(scope) == [("Book", "unresolved", False)]


def test_an_interface_that_nothing_implements_has_no_body(scope_of):
    scope = scope_of("""
        //- route.ts
        import type { Disk } from "./disk";
        export const read = (disk: Disk, name) => disk.read(name);
        //- disk.ts
        export interface Disk { read(name: string): string }
    """)
    assert unseen_in(scope) == [("Disk.read", "no-body", True)]


def test_a_syntax_error_in_the_target_hides_only_its_own_declaration(scope_of):
    fixture = """
        //- route.ts
        import { find } from "./books";
        export function POST(request) {
          if (request ===) { check(; }
        }
        export const GET = (request) => find(request.id);
        //- books.ts
        export const find = (id) => id; // +
    """
    scope = scope_of(fixture)
    assert_marks_hold(scope, fixture)
    assert unseen_in(scope) == [("POST", "unparsed", True)]


def test_a_scope_built_before_the_index_says_that_callers_are_missing(tmp_path):
    write_files(tmp_path, LIBRARY)
    with Workspace(tmp_path) as workspace:
        scope = Inspector(workspace, Project()).scope("src/loans.ts")
    assert "mayBorrow" in {piece.symbol for piece in scope.slices}
    assert [(item.is_upstream, item.direct) for item in scope.unseen] == [(True, False)]


PRIVATE = """
        //- route.ts
        import { Router } from "express";
        import { find } from "./books";
        import { sign } from "./private/keys";
        import { PrismaClient } from "@prisma/client";
        export const router = Router();
        router.get("/", (req) => sign(find(req.id), new PrismaClient().vault.findMany()));
        //- books.ts
        import { pepper } from "./private/keys";
        export const find = (id) => pepper(id);
        //- private/keys.ts
        export const sign = (text) => text + "hidden";
        export const pepper = (text) => text + "hidden";
        //- private/app.ts
        import express from "express";
        import { router } from "../route";
        express().use("/hidden", router);
        //- private/schema.prisma
        model Vault {
          hidden String
        }
"""


@pytest.mark.parametrize(
    ("project", "ignore"),
    [(Project(exclude=("private/",)), ""), (None, "        //- .gitignore\n        private/\n")],
    ids=["excluded", "ignored"],
)
def test_excluded_and_ignored_files_are_never_in_a_scope(scope_of, project, ignore):
    scope = scope_of(PRIVATE + ignore, project=project)
    assert set(scope.widened(scope.unseen).files) == {"route.ts", "books.ts"}
    assert {("sign", "excluded", True), ("pepper", "excluded", False)} <= set(unseen_in(scope))
    assert "hidden" not in repr(scope.slices) + repr(scope.unseen)
    assert isinstance(scope_of(PRIVATE + ignore, project=project, target="private/keys.ts"), Skipped)


def test_cycles_of_every_kind_end(check):
    check("""
        //- route.ts
        import { ping, Hen, loop, router } from "./a";
        export const GET = (request) => [ping(request), new Hen().lay(), loop.next.next.go(), router];
        export function back(request) { return GET(request); }
        //- a.ts
        import { Router } from "express";
        import { back } from "./route";
        import { pong, Egg, other } from "./b";
        export * from "./b";
        export const ping = (value) => pong(back(value)); // +
        export class Hen extends Egg {}
        export const loop = { get next() { return loop; }, go() { return loop.next.go(); } }; // +
        export const router = Router();
        router.use("/a", other);
        //- b.ts
        import { Router } from "express";
        import { ping, Hen, router } from "./a";
        export * from "./a";
        export const pong = (value) => ping(value); // +
        export class Egg extends Hen {}
        export const other = Router();
        other.use("/b", router);
    """)


def test_a_chain_of_a_thousand_calls_is_cut_and_listed(scope_of):
    steps = "".join(f"function step{n}(id) {{ return step{n + 1}(id); }}\n" for n in range(1_000))
    scope = scope_of(with_route(f"//- books.ts\nexport const find = (id) => step0(id);\n{steps}"))
    assert [(reason, direct) for _, reason, direct in unseen_in(scope)] == [("over-budget", False)]


@pytest.mark.parametrize("nest", ["wrap({})", "[{}]", "() => {}", "({}).next()"])
def test_code_nested_past_any_limit_is_unseen(scope_of, nest):
    opening, closing = nest.split("{}")
    deep = f"{opening * 3_000}id{closing * 3_000}"
    scope = scope_of(with_route(f"//- books.ts\nexport const find = (id) => {deep};"))
    assert unseen_in(scope) == [("find", "unparsed", True)]


def test_running_out_of_stack_leaves_the_code_unseen(scope_of, monkeypatch):
    def overflow(*arguments):
        raise RecursionError

    monkeypatch.setattr(Linker, "declarations", overflow)
    scope = scope_of(with_route("//- books.ts\nexport const find = (id) => id;"))
    assert {(reason, direct) for _, reason, direct in unseen_in(scope)} == {("unparsed", True)}


def test_a_type_that_narrows_that_of_a_package_needs_no_body(scope_of):
    scope = scope_of("""
        //- route.ts
        import type { Rows } from "./rows";
        export const read = (rows: Rows, name) => rows.lookUp(name);
        //- rows.ts
        import type { Pool } from "pg";
        export type Rows = Pool & { lookUp(name: string): string };
    """)
    assert scope.unseen == ()


def test_types_that_refer_to_each_other_end(check):
    check("""
        //- route.ts
        import type { Shelf } from "./types";
        export const count = (shelf: Shelf) => shelf.books.length;
        //- types.ts
        export interface Shelf { books: Book[]; above: Shelf; below: Shelf } // +
        export type Book = { shelf: Shelf; sequel: Book; prequel: Book };
    """)
