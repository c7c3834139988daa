"""Express, as people write it."""

from tests.map.cases import SIGNED_IN, STAFF, express, outline, table

OK = "const ok = (q, s) => s.json({});\n"
GUARDS = f'//- guards.ts\nimport jwt from "jsonwebtoken";\nexport {SIGNED_IN}'

IN_ONE_FILE = {
    "guards in order": ('app.post("/a/:id", signedIn, staff, ok);', ["POST /a/:id guarded signedIn staff"]),
    "guards in an array": ('app.put("/a", [signedIn, staff], ok);', ["PUT /a guarded signedIn staff"]),
    "middleware added after a route": (
        'app.get("/a", ok); app.use(signedIn); app.get("/b", ok);',
        ["GET /a anonymous", "GET /b guarded signedIn"],
    ),
    "middleware under a prefix": (
        'app.use("/a", signedIn); app.get("/a/x", ok); app.get("/ab", ok);',
        ["GET /a/x guarded signedIn", "GET /ab anonymous"],
    ),
    "a chain": (
        'app.route("/a").get(ok).delete(signedIn, ok);',
        ["DELETE /a guarded signedIn", "GET /a anonymous"],
    ),
    "a table": (
        """for (const { verb, url, steps } of [
          { verb: "get", url: "/a", steps: [] }, { verb: "post", url: "/b", steps: [signedIn] },
        ]) app[verb](url, ...steps, ok);""",
        ["GET /a anonymous", "POST /b guarded signedIn"],
    ),
    "opting out by path": (
        """const gate = (req, res, next) => req.path === "/a" ? next() : signedIn(req, res, next);
        app.use(gate); app.get("/a", ok); app.get("/b", ok);""",
        ["GET /a anonymous", "GET /b guarded gate"],
    ),
    "a guard in name only": (
        'const requireAuth = (req, res, next) => next(); app.get("/a", requireAuth, ok);',
        ["GET /a anonymous"],
    ),
    "an optional sign-in": (
        """function viewer(req, res, next) {
          if (req.cookies.t) req.user = jwt.verify(req.cookies.t, process.env.KEY);
          next();
        }
        app.get("/a", viewer, ok);""",
        ["GET /a anonymous"],
    ),
    "an unknown package's middleware": (
        'import gate from "gatehouse"; app.get("/a", gate(), ok);',
        ["GET /a unknown"],
    ),
    "a wrapper of the project's own": (
        """const secured = (url, handler) => app.post("/v1" + url, signedIn, handler);
        secured("/a", ok);""",
        ["POST /v1/a guarded signedIn"],
    ),
    "a factory called twice": (
        """function crud(...steps) { const r = express.Router(); r.get("/:id", ...steps, ok); return r; }
        app.use("/a", crud()); app.use("/b", crud(signedIn));""",
        ["GET /a/:id anonymous", "GET /b/:id guarded signedIn"],
    ),
    "a class with bound methods": (
        """class Notes { show(req, res) { res.json({}); } }
        class Api {
          router = express.Router();
          constructor(private notes: Notes) {
            this.router.get("/:id", signedIn, this.notes.show.bind(this.notes));
          }
        }
        app.use("/notes", new Api(new Notes()).router);""",
        ["GET /notes/:id guarded signedIn"],
    ),
    "one router on two mounts": (
        'const r = express.Router(); r.get("/x", ok); app.use("/a", r); app.use("/b", signedIn, r);',
        ["GET /a/x anonymous", "GET /b/x guarded signedIn"],
    ),
}

ACROSS_FILES = {
    "mounts several files up": (
        f"export {STAFF}"
        """
//- notes.ts
import { Router } from "express";
export const notes = Router();
notes.delete("/:id", (req, res) => res.json({}));
//- office.ts
import { Router } from "express";
import { staff } from "./guards";
import { notes } from "./notes";
export default Router().use("/notes", staff, notes);
//- api.ts
import { Router } from "express";
import { signedIn } from "./guards";
import office from "./office";
export const api = Router();
api.use(signedIn);
api.use("/office", office);
//- main.ts
import express from "express";
import { api } from "./api";
express().use("/api", api).listen(80);
""",
        ["DELETE /api/office/notes/:id guarded signedIn staff"],
    ),
    "an app passed down in CommonJS": (
        """
//- notes.js
module.exports = function (server, base) { server.get(base + "/notes", (q, s) => s.json([])); };
//- main.js
const app = require("express")();
require("./notes")(app, "/open");
const { signedIn } = require("./guards");
app.use(signedIn);
require("./notes")(app, "/own");
""",
        ["GET /open/notes anonymous", "GET /own/notes guarded signedIn"],
    ),
}


@table("code, expected", IN_ONE_FILE)
def test_routes_in_one_file(application, code, expected):
    assert list(map(outline, application.routes(express(OK + code)))) == expected


@table("files, expected", ACROSS_FILES)
def test_routes_across_files(application, files, expected):
    assert list(map(outline, application.routes(GUARDS + files))) == expected


def test_a_guard_says_what_it_requires(application):
    (row,) = application.routes(express(OK + 'app.get("/a", signedIn, staff, ok);'))
    assert [(guard.symbol, guard.requires) for guard in row.guards] == [
        ("signedIn", "sign-in"),
        ("staff", "role"),
    ]
