"""What a change takes from the routes' protection."""

from crossguard.resolver.source import Source
from crossguard.review.change.change import Change
from crossguard.review.change.impact import assess
from tests.map.cases import express, table

BASE = express("""
    app.get("/notes/:id", signedIn, async (req, res) => {
      res.json(await prisma.note.findFirst({ where: { id: req.params.id, userId: req.user.id } }));
    });
    app.put("/files/:id", signedIn, async (req, res) => {
      const file = await prisma.file.findUnique({ where: { id: req.params.id } });
      if (file.ownerId !== req.user.id) return res.sendStatus(403);
      res.json(await prisma.file.update({ where: { id: file.id }, data: { name: req.body.name } }));
    });
    app.post("/plans", signedIn, staff, async (req, res) => res.json(await prisma.plan.create({ data: {} })));
    app.delete("/plans", signedIn, staff, async (req, res) => res.json(await prisma.plan.deleteMany()));
    app.get("/report", signedIn, async (req, res) => res.json(await prisma.report.findMany()));
    app.post("/tick", async (req, res) => {
      if (req.headers.authorization !== process.env.CRON_SECRET) return res.sendStatus(401);
      res.json(await prisma.job.deleteMany());
    });
    app.get("/news", (req, res) => res.json([]));
""")
REPORT = 'app.get("/report", signedIn,'

LOSSES = {
    "a guard": ({REPORT: 'app.get("/report",'}, "GET /report has lost its guard"),
    "a guard that now comes too late": (
        {REPORT: 'app.get("/report",', 'app.get("/news"': 'app.use("/report", signedIn); app.get("/news"'},
        "GET /report has lost its guard",
    ),
    "a role": (
        {'post("/plans", signedIn, staff,': 'post("/plans", signedIn,'},
        "POST /plans requires less than before",
    ),
    "a secret": (
        {"if (req.headers.authorization !== process.env.CRON_SECRET) return res.sendStatus(401);": ""},
        "POST /tick has lost its guard",
    ),
    "an owner's condition": ({", userId: req.user.id": ""}, "no longer ties note to the caller"),
    "an owner's comparison": (
        {"if (file.ownerId !== req.user.id) return res.sendStatus(403);": ""},
        "no longer ties file to the caller",
    ),
    "a shared guard's test, once for both routes": (
        {'if (req.user.role !== "admin") return res.sendStatus(403);': ""},
        "staff refuses less than before",
    ),
}

NO_LOSSES = {
    "a renamed guard": {"signedIn": "authenticate", "staff": "adminsOnly"},
    "a guard moved to the mount": {REPORT: 'app.use("/report", signedIn); app.get("/report",'},
    "a guard replaced by its equal": {
        REPORT: """import { expressjwt } from "express-jwt";
        app.get("/report", expressjwt({ secret: process.env.KEY }),"""
    },
    "a role moved into the handler": {
        "staff, async (req, res) => res.json(await prisma.plan.deleteMany())": """async (req, res) => {
          if (req.user.role !== "admin") return res.sendStatus(403);
          res.json(await prisma.plan.deleteMany());
        }"""
    },
    "a comparison turned into a condition": {
        "findUnique({ where: {": "findFirst({ where: { ownerId: req.user.id,",
        "file.ownerId !== req.user.id": "!file",
    },
    "a comparison turned into a relation's filter": {
        "if (file.ownerId !== req.user.id) return res.sendStatus(403);": "",
        "findUnique({ where: {": "findFirstOrThrow({ where: { owner: { id: req.user.id },",
    },
    "a comparison turned into an assertion": {
        "if (file.ownerId !== req.user.id) return res.sendStatus(403);": (
            'require("node:assert").strictEqual(file.ownerId, req.user.id);'
        )
    },
    **{
        f"a role tested {how}": {
            'if (req.user.role !== "admin") return res.sendStatus(403);\n  next();': code
        }
        for how, code in {
            "by a switch": """switch (req.user.role) {
                case "admin": return next(); default: res.sendStatus(403); }""",
            "in the argument of next": 'next(req.user.role === "admin" ? undefined : new Error());',
            "by what is missing": """const lacking = ["admin"].filter((role) => req.user.role !== role);
                lacking.length > 0 ? res.sendStatus(403) : next();""",
            "by its rank in a list": """const ranks = ["guest", "admin"];
                ranks.indexOf(req.user.role) >= ranks.indexOf("admin") ? next() : res.sendStatus(403);""",
        }.items()
    },
    "a renamed route": {'"/notes/:id"': '"/memos/:id"'},
}


def impact_of(application, edits, base=BASE):
    application.load(base)
    ((path, before),) = application.sources.items()
    text = before.text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    return assess(application.inspector, Change({path: before}, {path: Source(path, text.encode())}))


@table("edits, title", LOSSES)
def test_lost_protection_is_one_error(application, edits, title):
    (finding,) = impact_of(application, edits).baseline.losses.findings
    assert finding.title.endswith(title)
    assert finding.level == "error"


@table("edits", NO_LOSSES)
def test_protection_that_stays_is_no_finding(application, edits):
    impact = impact_of(application, edits)
    assert (impact.baseline.losses.findings, impact.routes.opened) == ((), ())


def test_a_change_says_what_it_did_to_the_map(application):
    edits = {
        REPORT: 'app.get("/report",',
        'app.get("/news",': 'app.put("/new", (req, res) => res.end()); app.get("/news", signedIn,',
        'app.delete("/plans",': '// app.delete("/plans",',
    }
    routes = impact_of(application, edits).routes
    assert (routes.added, routes.removed) == (("PUT /new",), ("DELETE /plans",))
    assert (routes.opened, routes.closed) == (("GET /report",), ("GET /news",))


def test_a_lost_sanitiser_introduces_its_flow(application):
    base = express('app.get("/a", (req, res) => prisma.$queryRawUnsafe("SELECT " + Number(req.query.n)));')
    baseline = impact_of(application, {"Number(": "String("}, base).baseline
    (finding,) = application.inspector.flows()
    assert (finding.defect_class, baseline.is_introduced(finding)) == ("sqli", True)


ROLES = express("""
    const allow = (roles) => (req, res, next) => roles.includes(req.user.role) ? next() : res.sendStatus(403);
    app.put("/settings", signedIn, allow(["admin"]), async (req, res) =>
      res.json(await prisma.setting.updateMany({ data: { name: req.body.name } })));
    app.get("/team", signedIn, async (req, res) => {
      const team = await prisma.team.findFirst({ where: { id: req.user.teamId } });
      res.json({ name: team.name, invitation: req.user.role === "admin" ? team.invitation : null });
    });
""")
DOUBTFUL_LOSSES = {
    "one more role": {'["admin"]': '["admin", "guest"]'},
    "a test that refuses nobody": {'req.user.role === "admin" ? team.invitation : null': "team.invitation"},
    "a way around a guard": {"=> roles.includes": "=> req.query.preview ? next() : roles.includes"},
}


@table("edits", DOUBTFUL_LOSSES)
def test_a_role_that_decides_less_is_reported(application, edits):
    (finding,) = impact_of(application, edits, ROLES).baseline.losses.findings
    assert finding.title.endswith("less than before")


def test_a_test_of_the_row_that_gives_way_to_a_role_is_no_loss(application):
    base = express("""
        app.get("/users/:id", signedIn, async (req, res) => {
          const user = await prisma.user.findUnique({ where: { id: req.params.id } });
          if (user.role !== "admin") return res.sendStatus(403);
          res.json({ name: user.name });
        });""")
    assert not impact_of(application, {"if (user.role": "if (req.user.role"}, base).baseline.losses.findings
    assert impact_of(application, {'user.role !== "admin"': "false"}, base).baseline.losses.findings


COLUMNS = express("""
    import { z } from "zod";
    app.get("/team", signedIn, async (req, res) => {
      const team = await prisma.team.findFirst({ where: { id: req.user.teamId } });
      res.json({ name: team.name });
    });
    app.get("/mail", signedIn, async (req, res) => {
      const { smtpPassword, ...rest } = await prisma.mail.findFirst();
      res.json(rest);
    });
    app.get("/hooks", signedIn, async (req, res) => {
      const row = await prisma.hook.findFirst();
      const hook = { url: row.url, secret: row.secret };
      if (typeof hook.secret !== "undefined") { delete hook.secret; }
      res.json(hook);
    });
    app.get("/me", signedIn, async (req, res) => {
      const me = await prisma.user.findUnique({ where: { id: req.user.id } });
      res.json({ email: me.email });
    });
    app.put("/me", signedIn, async (req, res) => {
      const data = z.object({ city: z.string() }).parse(req.body);
      await prisma.profile.update({ where: { userId: req.user.id }, data });
      res.end();
    });
""")
WIDER = {
    "a credential is added": ({"name: team.name": "key: team.apiKey"}, "now sends apiKey of team"),
    "a password's hash": ({"name: team.name": "a: team.passwordHash"}, "now sends passwordHash of team"),
    "one is no longer left out": ({"smtpPassword, ...": "..."}, "now sends smtpPassword of mail"),
    "one is no longer deleted": ({"delete hook.secret;": ""}, "now sends secret of hook"),
    "the caller's own password": ({"email: me.email": "hash: me.password"}, "now sends password of user"),
    "a body that skips its schema": (
        {"z.object({ city: z.string() }).parse(req.body)": "req.body"},
        "now lets the caller set any column of profile",
    ),
}
NO_WIDER = {
    "a plain column": {"name: team.name": "name: team.name, plan: team.plan"},
    "whether a credential is set": {"name: team.name": "hasKey: Boolean(team.apiKey)"},
    "the caller's own token": {"email: me.email": "token: me.feedToken"},
    "another test of presence": {'typeof hook.secret !== "undefined"': '"secret" in hook'},
    "one more field in a schema": {"city: z.string()": "city: z.string(), street: z.string()"},
}


@table("edits, title", WIDER)
def test_a_route_that_sends_or_takes_more_is_reported(application, edits, title):
    (finding,) = impact_of(application, edits, COLUMNS).baseline.losses.findings
    assert finding.title.endswith(title)


@table("edits", NO_WIDER)
def test_a_harmless_column_is_not(application, edits):
    assert not impact_of(application, edits, COLUMNS).baseline.losses.findings


def test_a_role_that_decides_the_same_is_not(application):
    edits = {'=== "admin" ? team.invitation : null': '!== "admin" ? null : team.invitation'}
    assert not impact_of(application, edits, ROLES).baseline.losses.findings


UNSCOPED = express("""
    app.get("/stats", signedIn, staff, (req, res) => res.end());
    app.post("/notes", signedIn, async (req, res) => res.json(await prisma.note.create({ data: {} })));
    app.put("/plans", signedIn, async (req, res) => res.json(await prisma.plan.updateMany({ data: {} })));
    app.patch("/plans", signedIn, async (req, res) => res.json(await prisma.plan.updateMany({ data: {} })));
    app.delete("/plans", signedIn, async (req, res) => res.json(await prisma.plan.deleteMany()));
    app.delete("/notes/:id", signedIn, async (req, res) =>
      res.json(await prisma.note.delete({ where: { id: req.params.id } })));
""")
OTHERS_GUARDED = {
    f'{verb}("/plans", signedIn,': f'{verb}("/plans", signedIn, staff,' for verb in ("put", "patch")
}
ATTRIBUTED = {
    "its siblings gain a role": (OTHERS_GUARDED, False),
    "and the route is reworded": (OTHERS_GUARDED | {"deleteMany()": "deleteMany({})"}, False),
    "and the route does more": (
        OTHERS_GUARDED | {"plan.deleteMany()": "plan.deleteMany(), await prisma.bill.deleteMany()"},
        True,
    ),
    "a table gains an owner": ({"create({ data: {}": "create({ data: { userId: req.user.id }"}, True),
}


@table("edits, is_introduced", ATTRIBUTED)
def test_protecting_one_route_does_not_introduce_the_gap_in_another(application, edits, is_introduced):
    assert not application.findings(UNSCOPED)
    baseline = impact_of(application, edits, UNSCOPED).baseline
    flows = application.inspector.flows()
    assert flows
    assert any(map(baseline.is_introduced, flows)) is is_introduced


NOTE = "res.json(await prisma.note.findFirst({ where: { id: req.params.id, userId: req.user.id } }));"
COMPARED = """const note = await prisma.note.findUnique({ where: { id: req.params.id } });
    if (note.userId !== req.user.id) return res.sendStatus(404);
    res.json(note);"""


@table("old, new", {"to a comparison": (NOTE, COMPARED), "to a condition": (COMPARED, NOTE)})
def test_an_owners_check_may_change_its_form(application, old, new):
    assert not impact_of(application, {old: new}, BASE.replace(NOTE, old)).baseline.losses.findings


UNSURE = {
    "a second role in the same test": (
        {'!== "admin"': '!== "admin" && req.user.role !== "editor"'},
        "staff refuses less than before",
    ),
    "a role that is looked up in a table": (
        {'req.user.role !== "admin"': "!({ guest: 1, admin: 2 }[req.user.role] >= 2)"},
        "staff refuses less than before",
    ),
    "a guard that gives way to an unknown package": (
        {REPORT: 'app.get("/report", require("some-package")(),'},
        "GET /report may have lost its guard",
    ),
}


@table("edits, title", UNSURE)
def test_what_may_be_a_loss_is_shown_and_does_not_block(application, edits, title):
    (finding,) = impact_of(application, edits).baseline.losses.findings
    assert (finding.title, finding.reliability) == (title, "unverified")
