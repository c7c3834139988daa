"""An edit reaches all that may depend on it, and little else, since each file reached is inspected twice."""

import pytest

from crossguard.resolver.source import Source
from crossguard.review.change.parts import parts_of
from crossguard.review.change.reach import within_reach
from tests.fixture import inspecting

HELPERS = """
    //- lib.ts
    const LIMIT = 10;
    export const capped = (n) => Math.min(n, LIMIT);
    export const other = () => 1;
    //- index.ts
    export * from "./lib";
    export { capped as bounded } from "./lib";
    //- service.ts
    import { capped } from "./index";
    export const page = (n) => capped(n);
    export const title = () => "Books";
    //- pages.ts
    import { page } from "./service";
    page(1);
    //- titles.ts
    import { title } from "./service";
    title();
    //- renamed.ts
    import { bounded } from "./index";
    bounded(1);
    //- whole.ts
    import * as all from "./index";
    all.capped(1);
    //- others.ts
    import { other } from "./lib";
    other();
"""
EXPRESS = """
    //- package.json
    { "dependencies": { "express": "5" } }
    //- app.ts
    import express from "express";
    import { harden } from "./harden";
    import { loans } from "./loans";
    import { fines } from "./fines";
    const app = express();
    harden(app);
    app.use("/loans", loans);
    app.use("/fines", fines);
    //- harden.ts
    import { session } from "./session";
    export function harden(app) { const guard = session(); app.use(guard); }
    //- session.ts
    export const session = () => (req, res, next) => (req.user ? next() : res.sendStatus(401));
    //- loans.ts
    import { Router } from "express";
    import { lend } from "./lend";
    export const loans = Router();
    loans.post("/", audited, lend);
    //- lend.ts
    export const lend = (req, res) => res.json({ days: 14 });
    //- fines.ts
    import { Router } from "express";
    export const fines = Router();
    fines.get("/", (req, res) => res.json([]));
"""
NEST = """
    //- package.json
    { "dependencies": { "@nestjs/common": "11", "@nestjs/core": "11" } }
    //- app.ts
    import { Core } from "./core";
    import { Fines } from "./fines";
    @Module({ imports: [Core], controllers: [Fines] }) export class App {}
    //- core.ts
    import { APP_GUARD } from "@nestjs/core";
    import { Guard } from "./guard";
    import { Loans } from "./loans";
    @Module({ controllers: [Loans], providers: [{ provide: APP_GUARD, useClass: Guard }] })
    export class Core {}
    //- guard.ts
    export class Guard { canActivate() { return false; } }
    //- loans.ts
    @Controller("loans") export class Loans {}
    //- fines.ts
    @Controller("fines") export class Fines {}
"""
COMMONJS = """
    //- lib.js
    function capped(n) { return Math.min(n, 10); }
    module.exports = { capped };
    //- service.js
    exports.page = (n) => require("./lib").capped(n);
    //- pages.js
    const { page } = require("./service");
    page(1);
"""
REGISTRY = """
    //- registry.ts
    export const drivers = new Map();
    drivers.set("disk", (name) => read(basename(name)));
    //- files.ts
    import { drivers } from "./registry";
    drivers.get("disk")("a");
"""
PRISMA = """
    //- schema.prisma
    model Loan {
      days Int
    }
    model Fine {
      cents Int
    }
    //- loans.ts
    export const loans = () => db.loan.findMany();
    //- fines.ts
    export const fines = () => db.fine.findMany();
"""
CASES = {
    "a constant": (HELPERS, "lib.ts", "10", "99", "lib pages renamed service whole"),
    "a new function": (HELPERS, "titles.ts", "title();", "title();\nexport const more = 1;", "titles"),
    "a comment": (HELPERS, "lib.ts", "const LIMIT", "// Rows.\nconst LIMIT", "lib"),
    "code put in a comment": (REGISTRY, "registry.ts", "drivers.set", "// drivers.set", "files registry"),
    "a star": (HELPERS, "index.ts", 'export * from "./lib";', "", "index pages service whole"),
    "a handler": (EXPRESS, "lend.ts", "14", "28", "app lend loans"),
    "a route's middleware": (EXPRESS, "loans.ts", "audited, ", "", "app lend loans"),
    "an installed guard": (EXPRESS, "session.ts", "req.user", "true", "app fines harden lend loans session"),
    "a controller": (NEST, "loans.ts", '"loans"', '"books"', "app core loans"),
    "a global guard": (NEST, "guard.ts", "false", "true", "app core fines guard loans"),
    "CommonJS": (COMMONJS, "lib.js", "10", "99", "lib pages service"),
    "a model": (PRISMA, "schema.prisma", "days Int", "days String", "loans"),
}


@pytest.mark.parametrize(("fixture", "path", "old", "new", "expected"), CASES.values(), ids=list(CASES))
def test_an_edit_reaches(tmp_path, fixture, path, old, new, expected):
    with inspecting(tmp_path, fixture) as inspector:
        workspace = inspector.workspace
        workspace.overlay(path, Source.from_text(path, (tmp_path / path).read_text().replace(old, new)))
        later = parts_of(workspace, path)
        workspace.remove_overlay(path)
        reached = within_reach(workspace, {path: later})
    assert " ".join(sorted(each.partition(".")[0] for each in reached)) == expected
