"""The shapes that a guard takes, and the ids and credentials that the rules on access look at."""

import pytest

from tests.map.cases import express, replaced, table
from tests.map.test_access_rules import SIBLINGS

ROUTE = 'app.post("/a", signedIn, check, (req, res) => res.end());'
CHECKS = {
    "a refusal after an early way through": """function check(req, res, next) {
        if (req.user.role === "admin") return next();
        res.sendStatus(403);
    }""",
    "a throw after an early return": """function demand(user) {
        if (user.isAdmin) return;
        throw new Error();
    }
    function check(req, res, next) { demand(req.user); next(); }""",
    "a table of rights": """const RIGHTS = { a: { notes: { update: true } }, b: { notes: {} } };
    async function check(req, res, next) {
        const user = await prisma.user.findUnique({ where: { id: req.user.id } });
        if (!RIGHTS[user.role].notes.update) return res.sendStatus(403);
        next();
    }""",
    "what earlier middleware has left": """app.use((req, res, next) => {
        req.principal = jwt.verify(req.headers.authorization, process.env.KEY);
        next();
    });
    function check(req, res, next) { req.principal.role === "admin" ? next() : res.sendStatus(403); }""",
}


@table("check", CHECKS)
def test_a_role_is_known_by_what_refuses(application, check):
    route = application.routes(express(check + ROUTE))[-1]
    assert ("check", "role") in [(guard.symbol, guard.requires) for guard in route.guards]


def test_an_option_that_is_not_given_skips_no_guard(application):
    (route,) = application.routes(
        express("""
        function caller(req, options) {
          if (!options?.isOpen) return jwt.verify(req.headers.authorization, process.env.KEY);
        }
        app.get("/a", (req, res) => res.json(caller(req)));""")
    )
    assert route.access == "guarded"


def titles(application, code):
    application.load(express(SIBLINGS + code))
    return [finding.title for finding in application.inspector.flows()]


TAG = """app.post("/tags", signedIn, async (req, res) => {
  CHECK
  await prisma.tag.create({ data: { noteId: req.body.noteId, name: req.body.name } });
  res.end();
});"""
OWNED = "await prisma.note.findFirstOrThrow({ where: { id: req.body.noteId, userId: req.user.id } });"


def test_an_id_of_something_owned_is_checked_before_it_is_stored(application):
    assert titles(application, replaced(TAG, "CHECK", "")) == [
        "POST /tags takes any noteId that the caller sends"
    ]
    assert titles(application, replaced(TAG, "CHECK", OWNED)) == []


def test_refusing_the_callers_own_id_ties_nothing(application):
    check = "if (req.body.noteId === req.user.id) return res.sendStatus(400);"
    assert len(titles(application, replaced(TAG, "CHECK", check))) == 1


def test_a_membership_that_is_loaded_with_the_row_ties_it(application):
    check = """const include = { readers: { where: { userId: req.user.id } } };
    const note = await prisma.note.findUnique({ where: { id: req.body.noteId }, include });
    if (!note.readers.length) return res.sendStatus(403);"""
    assert titles(application, replaced(TAG, "CHECK", check)) == []


def test_a_column_that_the_route_overwrites_is_not_the_callers(application):
    route = """app.put("/all", signedIn, async (req, res) => {
      SET
      await prisma.note.updateMany({ where: mine(req), data: req.body });
      res.end();
    });"""
    assert len(titles(application, replaced(route, "SET", ""))) == 1
    assert titles(application, replaced(route, "SET", "req.body.userId = req.user.id;")) == []


def test_a_secret_setting_is_not_sent(application):
    route = 'app.get("/setup", (req, res) => res.json({ key: process.env.MAIL_API_KEY }));'
    assert titles(application, route) == ["GET /setup sends the setting MAIL_API_KEY"]
    assert titles(application, replaced(route, "key: ", "isSet: !!")) == []


def test_a_right_to_look_is_not_one_to_change(application):
    routes = """const needs = (right) => (req, res, next) =>
      req.user.permissions.includes(right) ? next() : res.sendStatus(403);
    const clear = async (req, res) => res.json(await prisma.plan.deleteMany());
    app.put("/a", signedIn, needs("plan:write"), (req, res) => clear(req, res));
    app.put("/b", signedIn, needs("plan:write"), (req, res) => clear(req, res));
    app.put("/c", signedIn, needs("plan:read"), (req, res) => clear(req, res));"""
    assert titles(application, routes) == ["PUT /c requires less than its siblings"]
    assert titles(application, replaced(routes, "plan:read", "plan:delete")) == []


def test_a_guard_after_the_handler_guards_nothing(application):
    route = 'const show = (req, res) => res.json({}); app.get("/a", signedIn, show);'
    assert [row.access for row in application.routes(express(route))] == ["guarded"]
    late = replaced(route, "signedIn, show", "show, signedIn")
    assert [row.access for row in application.routes(express(late)) if row.path] == ["anonymous"]


def test_a_condition_that_leaves_a_row_out_does_not_tie_it(application):
    check = "await prisma.note.updateMany({ where: { userId: req.user.id, id: { not: req.body.noteId } } });"
    assert len(titles(application, replaced(TAG, "CHECK", check))) == 1


def test_a_column_that_only_staff_can_fill_is_not_the_callers(application):
    route = """app.get("/stats", signedIn, staff, (req, res) => res.json({}));
    app.put("/me", signedIn, async (req, res) => {
      const data = {};
      if (TEST) data.role = req.body.role;
      await prisma.user.update({ where: { id: req.user.id }, data });
      res.end();
    });"""
    assert len(titles(application, replaced(route, "TEST", "req.body.role"))) == 1
    assert titles(application, replaced(route, "TEST", 'req.user.role === "admin"')) == []


def test_a_query_of_the_handler_is_seen_after_much_work(application):
    work = "const tidy = (user) => { " + "user.name.trim();" * 2000 + " };"
    (row,) = application.routes(
        express(f"""{work}
        function history(id) {{ {"id.trim();" * 40} return prisma.chat.findMany({{ where: {{ id }} }}); }}
        app.get("/a", signedIn, async (req, res) => {{
          tidy(req.user);
          res.json(await history((await prisma.room.findFirst({{}})).chatId));
        }});""")
    )
    assert "chat" in {data.table for data in row.data}


def test_one_of_two_ways_to_sign_in_that_fails_open_opens_the_route(application):
    code = express("""
        async function either(req, res, next) {
          if (req.headers.key) {
            if (req.headers.key !== process.env.API_KEY) return res.sendStatus(401);
          } else {
            try {
              if (!req.headers.authorization) throw new Error();
              req.user = jwt.verify(req.headers.authorization, process.env.KEY);
            } catch (error) { if (error.name === "TokenExpiredError") return res.sendStatus(401); }
          }
          next();
        }
        app.get("/a", either, (req, res) => res.json([]));""")
    assert application.findings(code) == ["authn error"]
    assert not application.findings(replaced(code, 'if (error.name === "TokenExpiredError") ', ""))


SWALLOWED = {
    "a library's": "await jwtVerify(req.headers.authorization, KEY).catch(() => null);",
    "a helper's": "await demand(req).catch((error) => console.log(error));",
    "one in a chain": "await demand(req).then((user) => user.id).catch(() => 0);",
    "by a library's function": "await demand(req).catch(console.error);",
    "by the second argument of then": "await demand(req).then((user) => user.id, () => 0);",
    "by then with no first argument": "await demand(req).then(null, console.error);",
    "inside a combinator": "await Promise.all([demand(req), audit()]).catch(console.error);",
}
HEEDED = {
    "by its result": "if (!(await demand(req).catch(() => null))) return res.sendStatus(401);",
    "by another throw": "await demand(req).catch(() => { throw new Error(); });",
    "by next": "return demand(req).then(() => res.json([])).catch(next);",
    "by next, given to then": "return demand(req).then(() => res.json([]), next);",
    "by reject": "await new Promise((resolve, reject) => demand(req).then(resolve).catch(reject));",
    "by reject, given to then": "await new Promise((resolve, reject) => demand(req).then(resolve, reject));",
    "in the first argument of then": "await audit().then(() => demand(req), () => demand(req));",
    "before there is a promise": "await audit(await demand(req)).catch(console.error);",
}


def access(application, check):
    (route,) = application.routes(
        express(
            """
        import { jwtVerify } from "jose";
        const KEY = process.env.KEY;
        async function audit(user) {}
        async function demand(req) { return jwt.verify(req.headers.authorization, KEY); }
        app.get("/a", async (req, res, next) => { CHECK res.json([]); });""".replace("CHECK", check)
        )
    )
    return route.access


@table("check", SWALLOWED)
def test_a_refusal_that_catch_swallows_is_no_guard(application, check):
    assert access(application, check) == "anonymous"


@table("check", HEEDED)
def test_a_refusal_that_is_heeded_after_catch_is_a_guard(application, check):
    assert access(application, check) == "guarded"


@pytest.mark.parametrize("column", ["id", "uid", "guid", "pk", "noteUid"])
def test_a_row_is_picked_by_any_usual_name_of_a_key(application, column):
    code = f"""app.get("/notes/:key/text", signedIn, async (req, res) =>
      res.json(await prisma.note.findFirst({{ where: {{ {column}: req.params.key, draft: false }} }})));"""
    assert any("gives the caller any note row" in title for title in titles(application, code))


def test_one_missing_return_is_one_finding(application):
    code = """app.post("/purge", signedIn, async (req, res) => {
      if (req.user.role !== "admin") res.sendStatus(403);
      await prisma.log.deleteMany();
    });"""
    assert application.findings(express(code)) == ["authz error"]


def test_a_query_of_no_table_sends_no_setting(application):
    code = 'app.get("/health", async (req, res) => res.json(await prisma.$queryRawUnsafe("SELECT 1")));'
    assert application.findings(express(code)) == []


def test_a_handler_may_ask_whether_a_refusal_was_sent(application):
    code = express("""
        function check(req, res) { if (req.user.role !== "admin") res.sendStatus(403); }
        app.post("/purge", signedIn, async (req, res) => {
          check(req, res);
          if (res.headersSent) return;
          await prisma.log.deleteMany();
        });""")
    assert application.findings(code) == []
    assert application.findings(replaced(code, "if (res.headersSent) return;", "")) == ["authz error"]
