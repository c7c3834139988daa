"""`--diff` and `--staged` with the built-in checks, on real repositories."""

import shutil

import pytest

from tests.cli.driver import (
    GUARD,
    SAFE,
    SAFE_HELPER,
    UNSAFE,
    UNSAFE_HELPER,
    Checkout,
    crossguard,
    refusal,
    review,
)

SECOND_ROUTE = """
//- src/search.ts
import express from "express";
import { findBooks } from "./books";

express().post("/search", async (request, response) => {
  response.json({ found: await findBooks(request.body.where) });
});
"""
DISMISSAL = "  // crossguard-ignore sqli: the gateway lets only numbers through\n"


def rows(report):
    return [(each["target"], each["introduced"], each["blocks"]) for each in report["findings"]]


def paths(report):
    return [file["path"] for file in report["files"]]


@pytest.fixture(params=["diff", "staged"])
def gate(request, checkout):
    """Reviews whatever was done since the last commit, in each of the two ways."""

    def run(*arguments, exits):
        if request.param == "diff":
            return review("--diff", "HEAD", *arguments, exits=exits)
        checkout.git("add", "--all")
        return review("--staged", *arguments, exits=exits)

    return run


def test_removing_a_guard_in_a_helper_flags_the_untouched_route(checkout, gate):
    checkout.commit(SAFE)
    checkout.replace("src/books.ts", GUARD, "")
    report = gate(exits=1)
    assert rows(report) == [("src/route.ts", True, True)]
    assert (report["change"]["changed"], report["change"]["affected"]) == (["src/books.ts"], ["src/route.ts"])


def test_a_new_route_to_an_old_sink_is_introduced(checkout, gate):
    checkout.commit(UNSAFE)
    checkout.write(SECOND_ROUTE)
    assert rows(gate(exits=1)) == [("src/search.ts", True, True)]


def test_an_existing_finding_is_shown_and_does_not_block(checkout, gate):
    checkout.commit(UNSAFE)
    checkout.replace("src/route.ts", "const app", "const port = 80;\n\nconst app")
    assert rows(gate(exits=0)) == [("src/route.ts", False, False)]
    assert "error (existing)" in crossguard("review", "--diff", "HEAD").stdout


def test_an_entry_point_whose_scope_is_the_same_is_left_alone(checkout, gate):
    checkout.commit(UNSAFE)
    checkout.replace("src/books.ts", "const pool", "export const unrelated = 1;\n\nconst pool")
    checkout.replace("src/books.ts", "  return", "\treturn")
    assert paths(gate(exits=0)) == ["src/books.ts"]


def test_repointing_a_barrel_flags_the_route(checkout, gate):
    barrel = '//- src/books/index.ts\nexport * from "./{}";\n'
    helpers = SAFE_HELPER.replace("books.ts", "books/checked.ts") + UNSAFE_HELPER.replace(
        "books.ts", "books/raw.ts"
    )
    checkout.commit(SAFE.replace(SAFE_HELPER, helpers) + barrel.format("checked"))
    checkout.write(barrel.format("raw"))
    assert rows(gate(exits=1)) == [("src/route.ts", True, True)]


def test_repointing_an_alias_flags_the_route(checkout, gate):
    config = '//- tsconfig.json\n{"compilerOptions": {"paths": {"books": ["./src/books.ts"]}}}\n'
    checkout.commit(
        SAFE.replace('"./books"', '"books"') + UNSAFE_HELPER.replace("books.ts", "raw.ts") + config
    )
    checkout.replace("tsconfig.json", "books.ts", "raw.ts")
    assert rows(gate(exits=1)) == [("src/route.ts", True, True)]


def test_an_implementation_reaches_those_who_know_only_its_interface(checkout, gate):
    checkout.commit("""
        //- package.json
        { "dependencies": { "@nestjs/common": "11", "pg": "8" } }
        //- src/shelves.ts
        export interface Shelves { find(shelf: string): unknown }
        //- src/controller.ts
        import { Controller, Get, Query } from "@nestjs/common";
        import type { Shelves } from "./shelves";
        @Controller()
        export class Books {
          constructor(private shelves: Shelves) {}
          @Get() list(@Query("shelf") shelf: string) { return this.shelves.find(shelf); }
        }
        //- src/stored.ts
        import { Pool } from "pg";
        import type { Shelves } from "./shelves";
        export class Stored implements Shelves {
          find(shelf: string) {
            return new Pool().query("SELECT 1 FROM books WHERE shelf = " + Number(shelf));
          }
        }
    """)
    checkout.replace("src/stored.ts", "Number(shelf)", "shelf")
    assert rows(gate(exits=1)) == [("src/controller.ts", True, True)]


MOUNTED = """
    //- package.json
    { "dependencies": { "express": "5" } }
    //- src/app.ts
    import express from "express";
    import { signedIn } from "./session";
    import { loans } from "./loans";
    const app = express();
    app.use(signedIn);
    app.use("/loans", loans);
    //- src/session.ts
    import { isCurrent } from "./clock";
    export function signedIn(req, res, next) {
      if (!isCurrent(req.session)) return res.sendStatus(401);
      next();
    }
    //- src/clock.ts
    export const isCurrent = (session) => session.until > Date.now();
    //- src/loans.ts
    import { Router } from "express";
    export const loans = Router();
    loans.delete("/:id", (req, res) => res.json({ ended: req.params.id }));
"""


@pytest.mark.parametrize(
    ("path", "old"),
    [("src/app.ts", "app.use(signedIn);"), ("src/session.ts", "!"), ("src/clock.ts", " > Date.now()")],
)
def test_a_change_upstream_reaches_the_routes_behind_it(checkout, path, old):
    checkout.commit(MOUNTED)
    checkout.replace(path, old, "")
    assert "src/loans.ts" in review("--diff", "HEAD")["change"]["affected"]


def test_deleting_a_next_middleware_reaches_the_routes_behind_it(checkout, gate):
    checkout.commit("""
        //- package.json
        { "dependencies": { "next": "15" } }
        //- middleware.ts
        export function middleware(request) {
          if (!request.cookies.get("session")) return new Response(null, { status: 401 });
        }
        //- app/api/loans/route.ts
        export async function DELETE(request: Request) { return Response.json(await request.json()); }
    """)
    (checkout.root / "middleware.ts").unlink()
    assert paths(gate(exits=0)) == ["app/api/loans/route.ts"]


def test_a_rename_introduces_nothing(checkout, gate):
    checkout.commit(UNSAFE)
    (checkout.root / "src").rename(checkout.root / "server")
    checkout.replace("server/books.ts", "const pool", "// Moved.\nconst pool")
    assert rows(gate(exits=0)) == [("server/route.ts", False, False)]


def test_a_rename_hides_nothing(checkout, gate):
    checkout.commit(SAFE)
    (checkout.root / "src").rename(checkout.root / "server")
    checkout.replace("server/books.ts", GUARD, "")
    assert rows(gate(exits=1)) == [("server/route.ts", True, True)]


def test_a_copy_is_new_code(checkout, gate):
    checkout.commit(UNSAFE)
    shutil.copytree(checkout.root / "src", checkout.root / "copy")
    assert rows(gate(exits=1)) == [("copy/route.ts", True, True)]


def test_a_deletion_leaves_its_importer_degraded(checkout, gate):
    checkout.commit(SAFE)
    (checkout.root / "src/books.ts").unlink()
    assert [(file["path"], file["status"]) for file in gate(exits=0)["files"]] == [
        ("src/route.ts", "degraded")
    ]
    gate("--strict", exits=3)


def test_before_the_first_commit_everything_is_new(checkout, gate):
    checkout.write(UNSAFE)
    assert rows(gate(exits=1)) == [("src/route.ts", True, True)]


def test_an_edit_past_the_size_limit_is_reported_as_not_reviewed(checkout, gate):
    checkout.commit("//- bundle.js\n" + "1;\r\n" * 600_000 + "old();")
    checkout.replace("bundle.js", "old", "1;\r\n" * 100_000 + "new")
    assert [file["status"] for file in gate("--strict", exits=3)["files"]] == ["skipped"]


def test_no_change_is_no_fault(checkout, gate):
    checkout.commit(UNSAFE)
    checkout.write("//- README.md\nWords.\n")
    assert paths(gate(exits=0)) == []


def test_paths_narrow_a_change_but_the_current_folder_does_not(checkout, gate, monkeypatch):
    checkout.commit(SAFE + "//- docs/a.md\n")
    checkout.write(UNSAFE)
    monkeypatch.chdir("docs")
    gate(exits=1)
    gate(".", exits=0)


def test_naming_the_edited_helper_keeps_the_routes_that_it_reaches(checkout, gate):
    """This is how lint-staged calls a command."""
    checkout.commit(SAFE + SAFE.replace("src/", "other/"))
    checkout.write(UNSAFE + UNSAFE.replace("src/", "other/"))
    assert paths(gate("src/books.ts", exits=1)) == ["src/books.ts", "src/route.ts"]
    assert paths(gate("src/route.ts", exits=1)) == ["src/route.ts"]


def test_installed_packages_are_no_part_of_a_change(checkout, gate):
    checkout.commit(SAFE)
    checkout.write("//- node_modules/pg/index.js\nexport class Pool {}\n")
    assert paths(gate(exits=0)) == []


def test_a_change_cannot_exclude_itself(checkout, gate):
    checkout.commit(SAFE)
    checkout.write(UNSAFE + '//- .crossguard.toml\nexclude = ["src"]\n')
    assert "edits .crossguard.toml" in gate(exits=1)["summary"]["notes"][0]


def test_a_change_cannot_ignore_itself(checkout, gate):
    checkout.commit(SAFE)
    checkout.write(UNSAFE + "//- .gitignore\nsrc\n")
    assert rows(gate(exits=1)) == [("src/route.ts", True, True)]


def test_a_file_that_was_added_by_force_is_reviewed_and_its_ignored_neighbours_are_not(checkout, gate):
    checkout.commit(UNSAFE + "//- .gitignore\nlogs/\n")
    route = SECOND_ROUTE.replace("./books", "../../books")
    checkout.write("".join(route.replace("search.ts", f"logs/[a] b/{name}") for name in ("in.ts", "out.ts")))
    checkout.git("add", "--force", ":(literal)src/logs/[a] b/in.ts")
    assert rows(gate(exits=1)) == [("src/logs/[a] b/in.ts", True, True)]
    assert paths(review()) == ["src/books.ts", "src/logs/[a] b/in.ts", "src/route.ts"]


def test_the_exclusions_of_the_base_hold(checkout, gate):
    checkout.commit(SAFE + '//- .crossguard.toml\nexclude = ["src"]\n')
    checkout.write(UNSAFE)
    assert [file["status"] for file in gate("--strict", exits=0)["files"]] == ["skipped"]


def test_new_dismissals_are_listed_and_old_ones_are_not(checkout, gate):
    checkout.commit(UNSAFE.replace("  res.json", DISMISSAL + "  res.json"))
    checkout.replace("src/route.ts", "const app", "\nconst app")
    checkout.write(SECOND_ROUTE.replace("  response.json", DISMISSAL + "  response.json"))
    assert gate(exits=0)["change"]["new_dismissals"] == [
        {
            "path": "src/search.ts",
            "line": 5,
            "class": "sqli",
            "reason": "the gateway lets only numbers through",
            "new_flow": None,
        }
    ]
    assert (
        "New dismissals\n  src/search.ts:5  sqli: the gateway"
        in crossguard("review", "--diff", "HEAD").stdout
    )


def test_staged_reads_the_index_and_not_the_disk(checkout):
    checkout.commit(SAFE)
    checkout.write(UNSAFE + SECOND_ROUTE)
    review("--staged", exits=0)
    checkout.git("add", "src/books.ts")
    checkout.write(SAFE.replace("title", "unstaged"))
    (checkout.root / "src/route.ts").unlink()
    assert rows(review("--staged", exits=1)) == [("src/route.ts", True, True)]
    assert "SELECT title" in crossguard("review", "--staged").stdout


def test_a_merge_conflict_in_the_index_is_named(checkout):
    checkout.commit(SAFE)
    checkout.git("switch", "--create", "side")
    checkout.commit(SAFE.replace("Number", "parseInt"))
    checkout.git("switch", "main")
    checkout.commit(SAFE.replace("Number", "parseFloat"))
    checkout.git("read-tree", "-m", "main~1", "main", "side")
    assert "src/books.ts has a merge conflict" in refusal("review", "--staged")


def test_what_others_mended_since_the_branch_began_is_not_laid_at_its_door(checkout):
    checkout.commit(UNSAFE)
    checkout.git("branch", "side")
    checkout.commit(SAFE)
    checkout.git("switch", "side")
    checkout.replace("src/route.ts", '/books",', '/books", ')
    assert rows(review("--diff", "main", exits=0)) == [("src/route.ts", False, False)]


def test_a_shallow_clone_says_what_it_lacks_and_works_once_that_is_fetched(checkout, tmp_path, monkeypatch):
    checkout.commit(SAFE)
    checkout.git("switch", "--create", "side")
    checkout.commit(UNSAFE)
    checkout.git("clone", "--depth", "1", checkout.root.as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    assert "shallow clone has no commit HEAD~1" in refusal("review", "--diff", "HEAD~1")

    Checkout(tmp_path / "shallow").git("fetch", "--depth", "1", "origin", "main:main")
    assert "no common ancestor" in review("--diff", "main", exits=1)["summary"]["notes"][0]


def test_the_merge_commit_of_a_pull_request_needs_a_depth_of_two(checkout, tmp_path, monkeypatch):
    checkout.commit(SAFE)
    checkout.git("switch", "--create", "side")
    checkout.commit(UNSAFE)
    checkout.git("switch", "main")
    checkout.commit("//- other.ts\nexport {};\n")
    checkout.git("merge", "side")
    checkout.git("clone", "--depth", "2", checkout.root.as_uri(), tmp_path / "job")
    monkeypatch.chdir(tmp_path / "job")
    report = review("--diff", "HEAD^1", "--no-model", exits=1)
    assert (paths(report), report["summary"]["notes"]) == (["src/books.ts", "src/route.ts"], [])


def test_a_linked_worktree_and_a_sparse_checkout_work(checkout, tmp_path, monkeypatch):
    checkout.commit(SAFE + "//- far/away.ts\nexport {};\n")
    checkout.git("worktree", "add", tmp_path / "linked")
    linked = Checkout(tmp_path / "linked")
    linked.git("sparse-checkout", "set", "--no-cone", "/package.json", "/src/books.ts")
    linked.write(UNSAFE_HELPER)
    monkeypatch.chdir(linked.root)
    assert rows(review("--diff", "HEAD", exits=1)) == [("src/route.ts", True, True)]


@pytest.mark.parametrize("ref", ["nowhere", "--output=file", "HEAD:src", "^HEAD"])
def test_a_bad_ref_is_named(checkout, ref):
    checkout.commit(SAFE)
    assert f"has no commit, branch or tag {ref}" in refusal("review", f"--diff={ref}")


def test_a_range_and_a_branch_that_is_only_remote_are_put_right(checkout):
    checkout.git("update-ref", "refs/remotes/origin/trunk", checkout.commit(SAFE))
    assert "on disk: --diff main" in refusal("review", "--diff", "main...HEAD")
    assert "Did you mean origin/trunk?" in refusal("review", "--diff", "trunk")


def test_a_change_needs_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "is not a git repository" in refusal("review", "--staged")
