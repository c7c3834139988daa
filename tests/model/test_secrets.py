"""Which strings are secrets, by the syntax tree and by the forms of keys."""

import pytest

from crossguard.resolver.source import Source
from crossguard.review.model.masking import MASK
from crossguard.review.secrets.literals import looks_like_secret

PLAIN = "quince-marmalade"


def sent(desk, model, code, **options):
    desk.review(f"//- a.tsx\n{code}\n", **options)
    return model.reviews[-1].text.rpartition("# Target")[2]


@pytest.mark.parametrize(
    "code",
    [
        'const signingSecretLive = "%";',
        'const STRIPE_API_KEY_V2 = "%" as const;',
        'const secret = Buffer.from("%", "utf8");',
        'const jwtKey = new TextEncoder().encode(process.env.KEY || "%");',
        'const secret = "%".trim();',
        'use({ apiKey: process.env.KEY ?? "%" });',
        'use({ "client-secret": isLive ? read() : `%` });',
        'use({ secrets: { live: "%" }, password: { default: "%" } });',
        'const apiKeys = new Set(["%", "%"]);',
        'let password: string | null = "%";',
        'class A { private readonly token?: Maybe<string> = "%"; #pwd = "%"; }',
        'function connect(password = "%", { apiKey = "%" } = {}) {}',
        'const { DB_PASS = "%" } = process.env;',
        'this.options["accessToken"] ||= "%";',
        'if ("%" !== req.headers["x-api-key"]) deny();',
        'if (req.get("x-api-key") === "%") allow();',
        'switch (password) { case "%": allow(); }',
        'function getSecret() { return "%"; }',
        'const masterKey = () => "%";',
        'headers.set("x-api-key", "%");',
        'config.get("JWT_SECRET", "%");',
        'const schema = { SESSION_SECRET: z.string().default("%") };',
        'const k = env.K || "%"; jwt.sign({ a: f(1) }, k);',
        'client.setPassword("%");',
        'const view = <Map accessToken="%" />;',
        'enum Keys { WebhookSecret = "%" }',
        'const secret =\n  "%" +\n  "%";',
    ],
)
def test_a_string_under_a_telling_name_is_masked_on_both_sides_of_a_change(desk, model, code):
    shown = sent(desk, model, code.replace("%", PLAIN))
    assert PLAIN not in shown and shown.count(MASK) == code.count("%")
    before = {"a.tsx": Source.from_text("a.tsx", code.replace("%", PLAIN))}
    shown = sent(desk, model, "f();", before=before)
    assert PLAIN not in shown and shown.count(MASK) == code.count("%")


# Built from pieces, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("postgres://app:%@db/shop", "hun/ter2"),
        ("redis://:%@cache", "12/a@b"),
        ("https://app:%@example.com/a", "a/b+c{d=="),
        ("%", "SK" + "0a" * 4 + "b" * 24),
        ("%", "sq0csp-" + "a" * 43),
        ("%", "glrt-" + "a" * 20),
        ("%", "f" * 32 + "-us12"),
        ("https://api.telegram.org/bot%", "123456789:" + "A" * 35),
        ("AccountName=a;%;", "AccountKey=" + "a" * 86 + "=="),
    ],
)
def test_a_secret_is_known_by_its_form(desk, model, text, secret):
    assert f'use("{text.replace("%", MASK)}")' in sent(desk, model, f'use("{text.replace("%", secret)}");')
    assert looks_like_secret(text.replace("%", secret))


@pytest.mark.parametrize(
    "code",
    [
        'const token = req.header("x-auth-token") ?? cookies.get("session");',
        'const secret = config.get("JWT_SECRET");',
        'const password = z.string().min(8, "Too short");',
        'const token = randomBytes(32).toString("base64url");',
        'const token = await db.query("SELECT token FROM t WHERE id = " + id);',
        "const resetToken = `SELECT * FROM t WHERE id = ${id}`;",
        'const tokenType = "access", passwordField = "secret_word", TOKEN_URL = "https://example.com/t";',
        'const fields = { password: { type: "varchar" }, passwordTooShort: "Use ten letters" };',
        'enum Events { PASSWORD_RESET = "user.password_reset" }',
        'if (typeof token === "string") use(passenger ?? "nobody", keyboard || "qwerty");',
        'fetch("http://localhost:3000/users/@me");',
        'table.addColumn("password", "varchar").where("token", "like", pattern);',
        'use({ API_KEYS: "api:keys" });',
        'const mode = "dark"; use(mode);',
    ],
)
def test_what_a_review_needs_is_left_alone(desk, model, code):
    assert code in sent(desk, model, code)


def test_the_heading_of_a_slice_holds_no_secret(desk, model):
    fixture = f"""
        //- route.ts
        export function run(input) {{}}
        //- main.ts
        import {{ run }} from "./route";
        withPassword("{PLAIN}", () => run(1));
    """
    desk.review(fixture)
    assert f'## withPassword("{MASK}")' in model.reviews[0].text and PLAIN not in model.reviews[0].text


def test_one_literal_can_be_asked_about_with_its_name():
    assert [looks_like_secret(PLAIN, name) for name in ("dbPassword", "passwordLabel", "")] == [
        True,
        False,
        False,
    ]
