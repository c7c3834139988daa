"""`crossguard routes`, and what a review makes of the map."""

import json

import pytest

from tests.cli.driver import crossguard, review

LIBRARY = """
//- package.json
{ "dependencies": { "express": "5", "@prisma/client": "6" } }
//- src/app.ts
import express from "express";
import { signedIn } from "./session";
import { endLoan, hours } from "./loans";
const app = express();
app.get("/hours", hours);
app.delete("/loans/:id", signedIn, endLoan);
//- src/session.ts
export function signedIn(req, res, next) {
  if (!req.session.user) return res.sendStatus(401);
  next();
}
//- src/loans.ts
import { remove } from "./store";
import { OPENING } from "./settings";
export const hours = (req, res) => res.json(OPENING);
export const endLoan = async (req, res) => res.json(await remove(req.params.id, req.session.user.id));
//- src/settings.ts
const FIRST = 9;
export const OPENING = { from: FIRST };
export const UNUSED = 1;
//- src/store.ts
import { PrismaClient } from "@prisma/client";
const db = new PrismaClient();
export const remove = (id, userId) => db.loan.deleteMany({ where: { id, userId } });
//- schema.prisma
model Loan {
  days Int
}
model Fine {
  cents Int
}
"""
LOANS = "DELETE /loans/:id"


def routes(*arguments):
    return json.loads(crossguard("routes", "--format", "json", *arguments).stdout)["routes"]


def at(path, line):
    return {"path": f"src/{path}.ts", "line": line}


def test_a_route_is_listed_with_its_guards_and_data(checkout):
    checkout.write(LIBRARY)
    hours, loans = routes()
    assert (hours["path"], hours["access"], hours["guards"]) == ("/hours", "anonymous", [])
    assert (loans["method"], loans["path"], loans["access"]) == ("DELETE", "/loans/:id", "guarded")
    assert (loans["location"], loans["handler"]) == (at("app", 6), at("loans", 4))
    (guard,), (query,) = loans["guards"], loans["data"]
    assert (guard["symbol"], guard["requires"], guard["definition"]) == (
        "signedIn",
        "sign-in",
        at("session", 2),
    )
    assert (query["table"], query["operation"], query["location"]) == ("loan", "delete", at("store", 3))
    assert {own["column"]: own["from"] for own in query["conditions"]}["userId"] == "identity"


def test_the_table_and_its_filters(checkout):
    checkout.write(LIBRARY)
    lines = [" ".join(line.split()) for line in crossguard("routes").stdout.splitlines()]
    assert f"{LOANS} guarded signedIn (sign-in) writes loan src/loans.ts:4" in lines
    assert lines[-1] == "2 routes: 1 guarded, 1 anonymous"
    assert [route["path"] for route in routes("--open")] == ["/hours"]
    assert (len(routes("src/app.ts")), routes("src/store.ts")) == (2, [])


@pytest.mark.parametrize("path", ["src/app.ts", "src/loans.ts", "src/store.ts", "src"])
def test_each_file_on_the_way_shows_a_finding_once(checkout, path):
    checkout.write(LIBRARY.replace("db.loan.deleteMany({ where: { id, userId } })", "eval(id)"))
    assert [row["target"] for row in review(path, exits=1)["findings"]] == ["src/loans.ts"]
    assert review("src/settings.ts", exits=0)["findings"] == []


def test_the_places_in_one_function_are_one_finding(checkout):
    twice = "{\n  eval(id);\n  eval(`${id};`);\n}"
    checkout.write(LIBRARY.replace("db.loan.deleteMany({ where: { id, userId } })", twice))
    (row,) = review(exits=1)["findings"]
    assert [place["line"] for place in (row["location"], *row["also_at"])] == [4, 5]
    assert "Also at: src/store.ts:5" in crossguard("review").stdout
    (result,) = json.loads(crossguard("review", "--format", "sarif").stdout)["runs"][0]["results"]
    assert [place["physicalLocation"]["region"]["startLine"] for place in result["relatedLocations"]] == [
        4,
        5,
    ]


def test_a_lost_guard_blocks_until_it_is_dismissed(checkout):
    checkout.commit(LIBRARY)
    checkout.replace("src/app.ts", "signedIn, endLoan", "endLoan")
    report = review("--diff", "HEAD", exits=1)
    assert [row["title"] for row in report["findings"] if row["blocks"]] == [f"{LOANS} has lost its guard"]
    assert crossguard("review", "--diff", "HEAD").stdout.startswith(f"Routes\n  opened   {LOANS}\n")
    checkout.replace("src/app.ts", "app.delete", "// crossguard-ignore authn: the kiosk calls it\napp.delete")
    assert review("--diff", "HEAD", exits=0)["change"]["new_dismissals"][0]["class"] == "authn"


def test_a_lost_owner_blocks_and_a_moved_guard_does_not(checkout):
    checkout.commit(LIBRARY)
    checkout.replace(
        "src/app.ts", 'app.delete("/loans/:id", signedIn,', 'app.use(signedIn).delete("/loans/:id",'
    )
    assert review("--diff", "HEAD", exits=0)["findings"] == []
    checkout.replace("src/store.ts", "{ id, userId }", "{ id }")
    (row,) = (row for row in review("--diff", "HEAD", exits=1)["findings"] if row["blocks"])
    assert (row["class"], row["location"]["path"], row["introduced"]) == ("tenant", "src/store.ts", True)


def test_a_change_names_what_it_does_to_the_map(checkout):
    checkout.commit(LIBRARY + '//- src/old.ts\nrequire("express")().get("/old", (req, res) => res.end());\n')
    (checkout.root / "src/old.ts").unlink()
    checkout.replace("src/app.ts", '"/hours", hours);', '"/hours", signedIn, hours).post("/new", () => 1);')
    assert review("--diff", "HEAD", exits=0)["change"]["routes"] == {
        "added": ["POST /new"],
        "removed": ["GET /old"],
        "opened": [],
        "closed": ["GET /hours"],
    }


@pytest.mark.parametrize(
    ("path", "old", "new", "affected"),
    [
        ("src/settings.ts", "9", "10", ["src/loans.ts"]),
        ("src/settings.ts", "UNUSED = 1", "UNUSED = 2", []),
        ("src/session.ts", "401", "403", ["src/loans.ts"]),
        ("src/session.ts", "export", "// Of the cookie.\n\nexport", []),
        ("schema.prisma", "days Int", "days String", ["src/loans.ts"]),
        ("schema.prisma", "cents Int", "cents String", []),
    ],
)
def test_an_edit_affects_the_routes_that_read_it(checkout, path, old, new, affected):
    checkout.commit(LIBRARY)
    checkout.replace(path, old, new)
    assert review("--diff", "HEAD")["change"]["affected"] == affected
