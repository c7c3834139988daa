"""Each rule finds one route that departs from the rest, and is quiet once that route is mended."""

from tests.map.cases import express, replaced, table

SIBLINGS = """
const mine = (req) => ({ id: req.params.id, userId: req.user.id });
app.get("/notes/:id", signedIn, async (req, res) =>
  res.json(await prisma.note.findFirst({ where: mine(req), select: { text: true } })));
app.put("/notes/:id", signedIn, async (req, res) => {
  await prisma.note.updateMany({ where: mine(req), data: { text: req.body.text } });
  res.end();
});
app.post("/notes/:id/pin", signedIn, async (req, res) => {
  await prisma.note.updateMany({ where: mine(req), data: { pinned: true } });
  res.end();
});
"""
REMOVE = "res.json(await prisma.note.delete({ where: { id: req.params.id } }));"
MAY_EDIT = "async function mayEdit(req) { return !!(await prisma.note.findFirst({ where: mine(req) })); }\n"


def route(body, steps="signedIn, "):
    return f'app.delete("/notes/:id", {steps}async (req, res) => {{ {body} }});\n'


# The faulty code, the edit that mends it, and the finding's class, CWE and level.
RULES = {
    "no guard": (
        'app.delete("/notes", async (req, res) => res.json(await prisma.note.deleteMany({})));',
        (
            "async (req, res) => res.json(await prisma.note.deleteMany({})",
            "signedIn, async (req, res) => res.json(await prisma.note.deleteMany({ where: mine(req) })",
        ),
        "authn 306 warning",
    ),
    "a weaker guard": (
        """app.post("/plans", signedIn, staff, async (req, res) =>
          res.json(await prisma.plan.create({ data: { name: req.body.name } })));
        app.put("/plans", signedIn, staff, async (req, res) =>
          res.json(await prisma.plan.updateMany({ data: { name: req.body.name } })));
        app.delete("/plans", signedIn, async (req, res) => res.json(await prisma.plan.deleteMany()));""",
        ('delete("/plans", signedIn,', 'delete("/plans", signedIn, staff,'),
        "authz 862 warning",
    ),
    "another owner's row": (route(REMOVE), ("{ id: req.params.id }", "mine(req)"), "tenant 639 warning"),
    "another owner's rows in a list": (
        'app.get("/notes", signedIn, async (req, res) => res.json(await prisma.note.findMany({})));',
        ("findMany({})", "findMany({ where: { userId: req.user.id } })"),
        "tenant 639 warning",
    ),
    "an identity taken from the request": (
        route(
            "res.json(await prisma.note.deleteMany({ where: { id: req.params.id, userId: req.body.me } }));"
        ),
        ("req.body.me", "req.user.id"),
        "tenant 639 warning",
    ),
    "a branch that another branch's check does not cover": (
        route(
            """if (req.body.action === "archive") {
          await prisma.note.findFirstOrThrow({ where: mine(req) });
          return res.end();
        }"""
            + REMOVE
        ),
        ('if (req.body.action === "archive") {', "{"),
        "tenant 639 warning",
    ),
    "a lookup whose answer is dropped": (
        "const own = (req) => prisma.note.findFirst({ where: mine(req) });\n"
        + route("await own(req);" + REMOVE),
        ("await own(req);", "if (!(await own(req))) return res.sendStatus(404);"),
        "tenant 639 warning",
    ),
    "a guard of a right whose catch carries on": (
        """async function mayRemove(req, res, next) {
          try {
            const member = await prisma.member.findFirst({ where: { userId: req.user.id } });
            if (member.role !== "admin") return res.sendStatus(403);
          } catch { report(); }
          next();
        }
        app.delete("/plans", signedIn, mayRemove, (req, res) => res.end());""",
        ("report();", "return res.sendStatus(500);"),
        "authz 636 error",
    ),
    "an identity that the body overrides": (
        route("res.json(await prisma.note.deleteMany({ where: { userId: req.user.id, ...req.body } }));"),
        ("userId: req.user.id, ...req.body", "...req.body, userId: req.user.id"),
        "tenant 639 warning",
    ),
    "an open read of what only its guarded neighbour reads": (
        """app.post("/hooks", signedIn, async (req, res) => res.json(await prisma.hook.findMany()));
        app.get("/hooks", async (req, res) => res.json(await prisma.hook.findMany()));""",
        ('get("/hooks",', 'get("/hooks", signedIn,'),
        "authn 306 information",
    ),
    "mass assignment": (
        """app.get("/stats", signedIn, staff, (req, res) => res.json({}));
        app.put("/me", signedIn, async (req, res) => {
          await prisma.user.update({ where: { id: req.user.id }, data: req.body });
          res.json({});
        });""",
        ("data: req.body", "data: { bio: req.body.bio }"),
        "authz 915 warning",
    ),
    "exposure": (
        """import bcrypt from "bcrypt";
        app.post("/login", async (req, res) => {
          const user = await prisma.user.findUnique({ where: { email: req.body.email } });
          if (!(await bcrypt.compare(req.body.password, user.passwordHash))) return res.sendStatus(401);
          res.json({});
        });
        app.get("/people", signedIn, async (req, res) => res.json(await prisma.user.findMany({})));""",
        ("findMany({})", "findMany({ select: { name: true } })"),
        "authz 200 information",
    ),
    "a password that is selected by name": (
        """import bcrypt from "bcrypt";
        app.post("/login", async (req, res) => {
          const user = await prisma.user.findUnique({ where: { email: req.body.email } });
          if (!(await bcrypt.compare(req.body.password, user.password))) return res.sendStatus(401);
          res.json({});
        });
        app.get("/people", signedIn, async (req, res) =>
          res.json(await prisma.user.findMany({ select: { name: true, password: true } })));""",
        (", password: true", ""),
        "authz 200 information",
    ),
    "a check that is not awaited": (
        MAY_EDIT + route(f"if (!mayEdit(req)) return res.sendStatus(403); {REMOVE}"),
        ("!mayEdit", "!await mayEdit"),
        "authz 696 error",
    ),
    "a throwing check that is not awaited": (
        MAY_EDIT
        + 'async function insist(req) { if (!(await mayEdit(req))) throw new Error("no"); }\n'
        + route(f"; insist(req); {REMOVE}"),
        ("; insist", "await insist"),
        "authz 696 error",
    ),
    "a check whose answer is ignored": (
        MAY_EDIT + route(f"await mayEdit(req); {REMOVE}"),
        ("await mayEdit(req);", "if (!(await mayEdit(req))) return res.sendStatus(403);"),
        "authz 252 error",
    ),
    "a refusal that does not return": (
        MAY_EDIT + route(f"if (!(await mayEdit(req))) res.sendStatus(403); {REMOVE}"),
        (") res.sendStatus", ") return res.sendStatus"),
        "authz 698 error",
    ),
    "a guard that fails open": (
        """function lax(req, res, next) {
          if (!req.cookies.t) return res.sendStatus(401);
          try { req.user = jwt.verify(req.cookies.t, process.env.KEY); } catch { console.log("bad"); }
          next();
        }
        app.get("/x", lax, async (req, res) => res.json(await prisma.report.findMany()));""",
        ('console.log("bad");', "return res.sendStatus(401);"),
        "authn 636 error",
    ),
    "a webhook with no signature": (
        """import Stripe from "stripe";
        const stripe = new Stripe("");
        app.post("/webhook", async (req, res) => {
          const event = req.body;
          res.json(await prisma.invoice.update({ where: { id: event.id }, data: { paid: true } }));
        });""",
        ("= req.body", "= stripe.webhooks.constructEvent(req.body, req.headers.sig, process.env.HOOK)"),
        "webhook 345 warning",
    ),
    "a comparison that is skipped": (
        """app.post("/tick", (req, res) => {
          const secret = process.env.CRON_SECRET;
          if (secret && req.headers.authorization !== secret) return res.sendStatus(401);
          res.json({});
        });""",
        ("secret &&", "!secret ||"),
        "webhook 636 warning",
    ),
    "a secret with a fallback": (
        """const key = () => process.env.KEY ?? "dev";
        app.get("/token", signedIn, (req, res) => res.json(jwt.sign({ id: req.user.id }, key())));""",
        (' ?? "dev"', ""),
        "authn 798 error",
    ),
    "a token that is only decoded": (
        """app.get("/inbox", async (req, res) => {
          const claims = jwt.decode(req.cookies.t);
          res.json(await prisma.letter.findMany({ where: { userId: claims.sub } }));
        });""",
        ("decode(req.cookies.t)", "verify(req.cookies.t, process.env.KEY)"),
        "authn 347 warning",
    ),
}

RIGHT = {
    "load, then compare": route(
        f"""const note = await prisma.note.findUnique({{ where: {{ id: req.params.id }} }});
        if (note.userId !== req.user.id) return res.sendStatus(403); {REMOVE}"""
    ),
    "a scoped lookup first": route(f"await prisma.note.findFirstOrThrow({{ where: mine(req) }}); {REMOVE}"),
    "a membership, then the checked id": """
        app.get("/teams/:id/notes", signedIn, async (req, res) => {
          const teamId = req.params.id;
          const seat = await prisma.seat.findFirst({ where: { teamId, userId: req.user.id } });
          if (!seat) return res.sendStatus(403);
          res.json(await prisma.note.findMany({ where: { teamId } }));
        });""",
    "staff": route(REMOVE, "signedIn, staff, "),
    "a health check": 'app.get("/health", (req, res) => res.json({ ok: true }));',
    "a share link": """
        app.get("/shared/:token", async (req, res) =>
          res.json(await prisma.note.findFirst({ where: { shareToken: req.params.token },
            select: { text: true } })));""",
}


def verdicts(application, code):
    assert len(application.routes(express(SIBLINGS + code))) > 3
    return {f"{found.defect_class} {found.cwe} {found.level}" for found in application.inspector.flows()}


@table("code, mending, expected", RULES)
def test_a_rule_and_its_quiet_twin(application, code, mending, expected):
    assert expected in verdicts(application, code)
    assert not verdicts(application, replaced(code, *mending))


@table("code", RIGHT)
def test_code_that_is_right_is_quiet(application, code):
    assert not verdicts(application, code)


@table("path", {path: path for path in ("/admin/:id", "/internal/:id", "/publications/:id")})
def test_a_name_never_silences(application, path):
    assert verdicts(application, replaced(route(REMOVE), "/notes/:id", path)) == {"tenant 639 warning"}


def test_a_departure_cites_the_code_that_shows_the_rule(application):
    application.load(express(SIBLINGS + route(REMOVE)))
    (finding,) = application.inspector.flows()
    assert finding.reliability == "unverified"
    assert finding.guard.note == "scoped by userId"
    assert "GET /notes/:id" in finding.explanation


def test_a_guard_that_could_not_be_read_is_missed_where_its_siblings_have_it(application):
    code = express("""
        import { requireLogin } from "@acme/platform";
        app.patch("/plans", requireLogin, (req, res) => res.end());
        app.put("/plans", requireLogin, (req, res) => res.end());
        app.delete("/plans", (req, res) => res.end());
    """)
    assert application.findings(code) == ["authn information"]
    assert not application.findings(replaced(code, 'delete("/plans",', 'delete("/plans", requireLogin,'))
