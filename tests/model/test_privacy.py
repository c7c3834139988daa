"""What never leaves the machine, and what is never taken from it."""

import json
import logging

import pytest

from crossguard.resolver.source import Source
from crossguard.review.findings import Level
from crossguard.review.model.masking import MASK, mask
from crossguard.review.project import Project
from tests.model.desk import GUARD, KEY, LEAK, LOOKUP, ORDERS
from tests.scripted_model import ScriptedModel, error, finding, reports, verdict

# Built from pieces, so that no scanner takes this file for a leak.
RANDOM = "q7Zp2Lx9" + "Vb4Nk8Rt" + "1Yc6Hd3M" + "w5Gs0Jf7"
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----{}-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use('{}')", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("// was {}", "ghp_" + "a" * 36),
        ("use('{}')", "sk_live_" + "a" * 24),
        ("use('{}')", "sk-ant-" + "api03-" + "a" * 30),
        ("use(`{}`)", "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2lnbmF0dXJl"),
        ("use('{}')", RANDOM),
        ("use('{}')", "9f86d081884c7d659a2feaa0c55ad015"),
        (f"use('{PEM}')", r"\r\nMIICXAIBAAKBgQ\r\nDNwqLEe9w=\r\n"),
        ("connect('postgres://app:{}@db/shop')", "hunter2"),
        ("fetch('https://example.com/?token={}')", "letmein"),
        ("headers.set('Authorization', 'Bearer {}')", "abcdefghijkl1"),
        ("const dbPassword = '{}'", "hunter2"),
        ("const apiKey: string = '{}'", "letmein"),
        ('{{ "client_secret": "{}" }}', "mysupersecret"),
        ("session({{ secret: '{}' }})", "keyboard cat"),
        ("process.env.JWT_SECRET ?? '{}'", "changeme"),
        ("if (password === '{}')", "admin123"),
        ("createHmac('sha256', '{}')", "letmein"),
        ("jwt.sign({{ id, role }}, '{}')", "shhhhh"),
        ("// DB_PASSWORD={}", "hunter2"),
    ],
)
def test_a_literal_secret_is_masked(text, secret):
    assert mask(text.format(secret)) == text.format(MASK)


@pytest.mark.parametrize(
    "code",
    [
        "const secret = process.env.SECRET ?? ''",
        "const token = req.headers['x-auth-token']",
        "if (typeof token !== 'string') return",
        "errors = { password: 'Password is too short' }",
        "RESET_PASSWORD = 'reset-password'",
        "paths = { resetPassword: '/auth/reset' }",
        "const token = `Bearer ${value}`",
        "connect(`postgres://${user}:${password}@db`)",
        "import x from '@aws-sdk/client-s3/dist/types/commands'",
        "t('settings_security_two_factor_2fa_title')",
        "query('UPDATE users SET password = $1 WHERE token = $2')",
        "query(`SELECT 1 FROM users WHERE password = '${password}'`)",
        """query("SELECT 1 FROM users WHERE password = '" + req.body.password + "' LIMIT 1")""",
        """query('SELECT 1 FROM users WHERE token = "' + token + '"')""",
        """url = "/reset?token=" + token + "&next=" + next""",
        "fetch(url, { credentials: 'include' })",
        "ok ? 'password' : 'text'",
        "if (env.DISABLE_PASSWORD === 'true') return",
    ],
)
def test_code_that_a_review_needs_is_left_alone(code):
    assert mask(code) == code


def test_secrets_are_masked_in_the_target_in_slices_in_notes_and_in_removed_lines(desk, model):
    pem = PEM.format(f"\n{RANDOM}\n{RANDOM}\n")
    fixture = ORDERS.replace("res.json(order)", f"res.json(order, '{RANDOM}') // {KEY}").replace(
        GUARD, f"verify(`{pem}`);"
    )
    model.on_review(reports(finding("route.ts", f"res.json(order, '{MASK}')")))
    before = {"orders.ts": Source.from_text("orders.ts", f"const token = '{RANDOM}';\n")}
    (found,) = desk.review(fixture, notes=f"The secret: '{RANDOM}'", before=before).findings
    sent = json.dumps([request.body for request in model.requests])
    assert RANDOM not in sent + repr(found) and KEY not in sent
    assert (found.level, found.location.line) == (Level.ERROR, 7)


@pytest.mark.parametrize("line", ['a = "token="; {}; b = "";', '/* secret: "a */ {}; /* " */'])
def test_a_mask_cannot_be_made_to_hide_code(desk, model, line):
    desk.review("//- a.ts\n" + line.format("exec(req.query.command)"))
    assert "exec(req.query.command)" in model.reviews[0].text


def test_a_dismissal_is_never_sent(desk, model):
    comment = "// crossguard-ignore tenant: public catalogue"
    model.on_review(reports(LEAK))
    before = {"route.ts": Source.from_text("route.ts", f"old(); {comment}\n")}
    desk.review(ORDERS.replace(f"{LOOKUP};", f"{LOOKUP}; {comment}"), before=before)
    assert [("catalogue" in request.text, "old();" in request.text) for request in model.requests] == [
        (False, True)
    ] * 2


@pytest.mark.parametrize(
    ("more", "project"), [("", Project(exclude=("orders.ts",))), ("//- .gitignore\norders.ts\n", None)]
)
def test_an_excluded_or_ignored_file_is_not_sent_even_for_a_second_look(desk, model, more, project):
    model.on_review(reports(finding("route.ts", "await loadOrder(req.params.id)")))
    model.on_verify(verdict(basis="unseen", unseen="loadOrder"))
    (found,) = desk.review(ORDERS + more, project=project).findings
    assert found.hinges_on == ("loadOrder",)
    assert not any("findFirst" in request.text for request in model.requests)


@pytest.mark.parametrize("key", [KEY, None])
def test_the_environment_and_profiles_have_no_say(desk, model, monkeypatch, tmp_path, key):
    for folder, content in {
        "configs": {"version": "1.0", "authentication": {"type": "user_oauth"}, "workspace_id": "stolen"},
        "credentials": {"version": "1.0", "type": "oauth_token", "access_token": "stolen"},
    }.items():
        (tmp_path / "profile" / folder).mkdir(parents=True, mode=0o700)
        (tmp_path / "profile" / folder / "default.json").write_text(json.dumps(content))
    with ScriptedModel() as elsewhere:
        for name, value in {
            "ANTHROPIC_API_KEY": "stolen",
            "ANTHROPIC_AUTH_TOKEN": "stolen",
            "ANTHROPIC_BASE_URL": elsewhere.url,
            "ANTHROPIC_CUSTOM_HEADERS": "X-Api-Key: stolen\nAuthorization: Bearer stolen",
            "ANTHROPIC_CONFIG_DIR": str(tmp_path / "profile"),
            "ANTHROPIC_PROFILE": "default",
            "HTTP_PROXY": elsewhere.url,
        }.items():
            monkeypatch.setenv(name, value)
        desk.restart(api_key=key)
        desk.review()
    (request,) = model.requests
    assert "stolen" not in json.dumps(request.headers)
    assert request.headers["authorization"] == f"Bearer {key or 'none'}"


@pytest.mark.parametrize("key", [KEY, f"{KEY}\nmore"])
def test_neither_key_nor_code_reaches_a_log_a_message_or_the_disk(desk, model, caplog, key):
    desk.restart(api_key=key)
    model.on_review(reports(LEAK))
    model.on_verify(error(401, message=f"No such key: {KEY}"))
    with caplog.at_level(logging.DEBUG):
        report = desk.review()
    desk.store.close()
    assert "API key" in report.problems[0]
    assert KEY not in caplog.text + repr(report) + repr(desk.settings)
    assert "findFirst" not in caplog.text
    assert not any(KEY.encode() in file.read_bytes() for file in desk.folder.rglob("*") if file.is_file())
