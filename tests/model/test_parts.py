"""A large target is reviewed a few routes at a time, and the model is given the map."""

import pytest

from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.reviewer import estimate
from crossguard.review.project import Project
from crossguard.review.report import Status
from tests.scripted_model import finding, reports

COUNT = 16
PACKAGE = '//- package.json\n{"dependencies": {"express": "5"}}\n'
STEPS = "  res.locals.total += Number(req.query.amount) * RATE;\n" * 24


def route(name):
    return f'app.get("/{name}", (req, res) => {{\n{STEPS}  res.json({name}(req.query.id));\n}});\n'


def shop(names, helper="return id;"):
    imports = "".join(f'import {{ {name} }} from "./finders";\n' for name in names)
    finders = "".join(f"export function {name}(id) {{ {helper} }}\n" for name in names)
    head = 'import express from "express";\nconst app = express();\nconst RATE = 2;\n'
    return f"//- shop.ts\n{imports}{head}{''.join(map(route, names))}//- finders.ts\n{finders}{PACKAGE}"


NAMES = [f"find{number}x" for number in range(COUNT)]


def test_each_route_is_in_one_part_with_the_code_that_it_names(desk, model):
    assert desk.review(shop(NAMES)).status is Status.COMPLETE
    assert len(model.reviews) >= 3
    for name in NAMES:
        (text,) = (request.text for request in model.reviews if name in request.text)
        assert all(code in text for code in (f"res.json({name}(", f"function {name}(", "const RATE = 2"))
        assert f"* GET /{name}: no guard found" in text


@pytest.mark.parametrize(
    "edited",
    [
        shop(NAMES).replace("res.json(find5x(", f"{STEPS}  res.send(find5x("),
        shop(NAMES).replace("function find5x(id) { return id", "function find5x(id) { return id + 1"),
    ],
    ids=["a route", "its helper"],
)
def test_an_edit_pays_for_one_part(desk, model, edited):
    model.on_review(reports(finding("shop.ts", "res.json(find12x(req.query.id))")))
    first, second = desk.review(shop(NAMES)), desk.review(edited)
    assert second.spending.requests == 1
    assert second.spending.dollars < first.spending.dollars / 2
    assert [found.id for found in second.findings] == [found.id for found in first.findings] != []


def test_a_defect_that_each_part_words_anew_stays_one_finding(desk, model):
    def wording(request):
        return reports(finding("shop.ts", "const RATE = 2", title=f"Wording {len(model.reviews)}"))

    model.on_review(wording)
    assert len(desk.review(shop(NAMES)).findings) == 1
    edited = shop(NAMES).replace("res.json(find5x(", "res.send(find5x(")
    assert len(desk.review(edited).findings) == 1


def test_routes_whose_code_does_not_fit_together_get_a_budget_each(desk):
    fixture = shop(NAMES[:4], "id += 1; " * 100)
    scope = desk.inspect(fixture, budget=2_000).scope
    assert [len(part.slices) for part in scope.parts] == [2, 2]
    assert (scope.is_degraded, len(scope.slices)) == (False, 4)
    assert estimate(scope, desk.settings, ReviewOptions()).requests == 4
    assert desk.inspect(fixture).scope.parts == ()


MAP = """
//- show.ts
import { app, db } from "./app";
app.get("/orders/:id", async (req, res) => {
  res.json(await db.order.findFirst({ where: { id: req.params.id } }));
});
//- app.ts
import express from "express";
import { PrismaClient } from "@prisma/client";
export const app = express();
export const db = new PrismaClient();
//- private/drop.ts
import jwt from "jsonwebtoken";
import { app, db } from "../app";
const signedIn = (key) => (req, res, next) => {
  req.user = jwt.verify(req.headers.authorization, key);
  if (!req.user) return res.sendStatus(401);
  next();
};
app.delete("/orders/:id", signedIn("Zq8w-not-for-the-model"), async (req, res) => {
  res.json(await db.order.deleteMany({ where: { id: req.params.id, ownerId: req.user.id } }));
});
"""


def test_the_map_tells_how_other_routes_treat_the_table_without_their_code(desk, model):
    desk.review(MAP)
    text = model.reviews[0].text
    assert "* GET /orders/:id: no guard found; read order where id from caller" in text
    assert "* Elsewhere, DELETE /orders/:id: guarded by signedIn (sign-in); delete order where " in text
    assert "ownerId from identity" in text
    assert "Zq8w" not in text and "deleteMany" not in text


def test_the_map_is_part_of_the_key(desk, model):
    desk.review(MAP)
    desk.review(MAP.replace("res.json(await db.order.deleteMany", "res.send(await db.order.deleteMany"))
    assert len(model.reviews) == 1
    desk.review(MAP.replace(", ownerId: req.user.id", ""))
    assert len(model.reviews) == 2


def test_the_map_tells_nothing_of_an_excluded_file(desk, model):
    asked = []
    desk.review(MAP, objection=lambda paths: asked.extend(paths))
    desk.review(MAP, project=Project(exclude=("private/",)))
    assert "private/drop.ts" in asked
    assert ["DELETE" in request.text for request in model.reviews] == [True, False]
