"""The classes of flow, the ways that a value takes, and who can reach it."""

from tests.map.cases import express, handler, table

# A handler's body with the flow, its safe twin, and the finding.
CLASSES = {
    "an operator object": ("User.findOne({ name: x })", "User.findOne({ name: String(x) })", "nosqli error"),
    "$where": (
        "User.find({ $where: `this.a == '${x}'` })",
        "User.find({ a: { $eq: x } })",
        "nosqli error",
    ),
    "Supabase's or": (
        'supabase.from("a").select().or(`name.eq.${x}`)',
        'supabase.from("a").select().eq("name", x)',
        "nosqli error",
    ),
    "a template": ('require("ejs").render(x)', 'require("ejs").render("<%= x %>", { x })', "template error"),
    "a deserialiser": ('require("node-serialize").unserialize(x)', "JSON.parse(x)", "deserialization error"),
    "nested keys": (
        "const all = {}; all[x][req.body.key] = req.body.value",
        "const all = new Map(); all.get(x).set(req.body.key, req.body.value)",
        "pollution error",
    ),
    "a pattern": ('new RegExp(x).test("a")', 'new RegExp(_.escapeRegExp(x)).test("a")', "redos warning"),
    "a pattern with nested repeats": (r"/^(\w+\s?)+$/.test(x)", r"/^\w+(\s\w+)*$/.test(x)", "redos warning"),
    "an option": ('cp.spawn("curl", [x])', 'cp.spawn("curl", ["--", x])', "command information"),
    "an option, for one command of a program": (
        'cp.spawn("git", ["clone", x])',
        'cp.spawn("git", ["add", x])',
        "command information",
    ),
    "a program": ("cp.spawn(x, [])", 'cp.spawn("echo", [x])', "command error"),
    "an archive": (
        'for (const e of new Zip(req.file.buffer).getEntries()) fs.writeFileSync("out/" + e.entryName, "")',
        'for (const e of new Zip(req.file.buffer).getEntries()) fs.writeFileSync("a", e.getData())',
        "path warning",
    ),
    "a bare string that is sent": ("res.send(req.query.x)", "res.json(req.query.x)", "xss error"),
    "an upload's own path": (
        'fs.readFileSync("up/" + req.body.name)',
        "fs.readFileSync(req.file.path)",
        "path error",
    ),
    "sendFile": ("res.sendFile(path.join('/www', x))", "res.sendFile('/www/' + x)", "path error"),
    "execa": (
        'require("execa").execaCommand(`ls ${x}`, { shell: true })',
        'require("execa").execaCommand(`ls ${x}`)',
        "command error",
    ),
    "Markdown": (
        'res.send(require("marked").parse(x))',
        'res.send(require("markdown-it")().render(x))',
        "xss error",
    ),
}

WAYS = {
    "lodash": 'cp.exec(_.get(req.body, "a.b"))',
    "qs": 'cp.exec(require("qs").parse(x).a)',
    "dispatch by a computed key": 'const k = "a", all = { [k]: (v) => cp.exec(v) }; all[x](x)',
    "a match": "/(.*)/.test(x); cp.exec(RegExp.$1)",
    "a gathered body": 'let s = ""; req.on("data", (c) => { s += c; }); req.on("end", () => cp.exec(s))',
}

HANDOVERS = {
    "the request": "app.use((req, res, next) => { req.job = req.query.x; next(); });"
    'app.get("/a", (req, res) => cp.exec(req.job));',
    "res.locals": "app.use((req, res, next) => { res.locals.job = req.query.x; next(); });"
    'app.get("/a", (req, res) => cp.exec(res.locals.job));',
    "app.param": 'app.param("id", (req, res, next, id) => { req.job = id; next(); });'
    'app.get("/:id", (req, res) => cp.exec(req.job));',
}

DOUBTFUL = {
    "an unknown package": 'app.get("/a", (req, res) => cp.exec(require("mangle")(req.query.x)));',
    "an emitter": """import { EventEmitter } from "events";
        const bus = new EventEmitter();
        bus.on("job", (job) => cp.exec(job.line));
        app.get("/a", (req, res) => bus.emit("job", { line: req.query.x }));""",
    "a queue": """import { Queue, Worker } from "bullmq";
        const jobs = new Queue("jobs");
        new Worker("jobs", async (job) => cp.exec(job.data.line));
        app.get("/a", (req, res) => jobs.add("run", { line: req.query.x }));""",
    "a column": """app.post("/a", (req, res) => prisma.task.create({ data: { line: req.body.x } }));
        app.get("/b", async (req, res) => { cp.exec((await prisma.task.findFirst()).line); });""",
}

# A package that the application depends on, a component's path, and its text.
COMPONENTS = {
    "Vue": (
        "nuxt",
        "pages/a.vue",
        '<script setup>const route = useRoute()</script><template><p v-html="route.query.x"/></template>',
    ),
    "Svelte": (
        "@sveltejs/kit",
        "src/routes/+page.svelte",
        '<script>import { page } from "$app/stores"</script>{@html $page.url.searchParams.get("x")}',
    ),
    "Astro": ("astro", "src/pages/a.astro", "---\nconst { x } = Astro.params\n---\n<p set:html={x}/>"),
}

REACH = {
    "anyone": ("", "fs.readFileSync(req.query.x)", "Anyone", "high"),
    "a user": ("signedIn,", "fs.readFileSync(req.query.x)", "Any signed-in user", "high"),
    "a role": ("signedIn, staff,", "fs.readFileSync(req.query.x)", "A caller behind `staff`", "medium"),
    "a host, for anyone": ("", "fetch(req.query.x)", "Anyone", "high"),
    "a host, for a user": ("signedIn,", "fetch(req.query.x)", "Any signed-in user", "medium"),
    "a host, for a role": ("signedIn, staff,", "fetch(req.query.x)", "A caller behind `staff`", "low"),
}
CP = 'import cp from "child_process";\n'


@table("faulty, safe, expected", CLASSES)
def test_a_class_and_its_safe_twin(application, faulty, safe, expected):
    assert application.findings(handler(faulty)) == [expected]
    assert application.findings(handler(safe)) == []


@table("member", {"url": "req.url", "path": "req.path"})
def test_the_address_keeps_its_dots(application, member):
    code = f'app.get("/*", (req, res) => require("fs").readFileSync("www" + {member}));'
    assert application.findings(express(code)) == ["path error"]


@table("body", WAYS)
def test_a_value_is_followed(application, body):
    assert application.findings(handler(body)) == ["command error"]


@table("code", HANDOVERS)
def test_a_value_is_followed_from_middleware(application, code):
    assert application.findings(express(CP + code)) == ["command error"]


@table("code", DOUBTFUL)
def test_a_value_comes_out_less_certain(application, code):
    assert application.findings(express(CP + code)) == ["command warning"]


@table("package, path, text", COMPONENTS)
def test_a_value_is_followed_into_a_component(application, package, path, text):
    application.load(f'//- package.json\n{{ "dependencies": {{ "{package}": "*" }} }}\n//- {path}\n{text}\n')
    assert [(found.defect_class, found.level) for found in application.inspector.flows()] == [
        ("xss", "error")
    ]


@table("guards, sink, who, severity", REACH)
def test_who_can_reach_a_flow_sets_its_severity(application, guards, sink, who, severity):
    application.load(express(f'import fs from "fs"; app.get("/a", {guards} (req, res) => {{ {sink}; }});'))
    (finding,) = application.inspector.flows()
    assert (finding.explanation.partition(" can ")[0], finding.severity) == (who, severity)


def test_a_row_of_a_table_with_a_computed_name_is_not_the_callers(application):
    read = "const { rows } = await db.query(`SELECT * FROM ${process.env.TABLE}`);"
    assert not application.findings(handler(read + "cp.exec(`ls ${rows[0].folder}`)"))


def test_a_stored_list_is_as_safe_as_its_elements(application):
    code = express("""
        import cp from "node:child_process";
        import { z } from "zod";
        const body = z.object({ flags: z.array(z.string().regex(/^[a-z]+$/)) });
        app.post("/a", (req) => prisma.job.create({ data: { flags: body.parse(req.body).flags } }));
        app.get("/a", async () => cp.exec(`ls ${(await prisma.job.findFirst()).flags.join(" ")}`));""")
    assert not application.findings(code)
    assert application.findings(code.replace(".regex(/^[a-z]+$/)", "")) == ["command warning"]
