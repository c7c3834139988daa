"""`crossguard trust`, `cache` and `doctor`."""

import json
import re

import pytest
from click.testing import CliRunner

from crossguard.cache.ledger import Unit
from crossguard.server import assembly
from crossguard.server import home as folders
from crossguard.server.cli.main import main
from crossguard.server.consent import has_consent, refuse_consent
from crossguard.server.settings import Settings
from tests.fixture import write_files
from tests.scripted_model import ScriptedModel, error

HOSTED = "https://api.anthropic.com"
LOCAL = "http://localhost:11434"
KEY = "sk-dummy-0123456789"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    write_files(
        tmp_path,
        """
        //- .git/HEAD
        //- tsconfig.json
        { "compilerOptions": { "paths": { "@db": ["./src/db.ts"] } } }
        //- src/db.ts
        export const db = {};
        //- src/route.ts
        import { db } from "@db";
        """,
    )
    monkeypatch.chdir(tmp_path / "src")
    return tmp_path


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as served:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", served.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield served


def run(*arguments, code=0, stdin=None):
    result = CliRunner().invoke(main, arguments, input=stdin)
    assert result.exit_code == code, result.output
    assert KEY not in result.output
    return re.sub(" +", " ", result.output)


def test_trust_allows_the_enclosing_workspace_and_the_configured_endpoint(root, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", LOCAL)
    assert f"Code in {root} may now be sent to {LOCAL}" in run("trust")
    assert (has_consent(root, LOCAL), has_consent(root, HOSTED)) == (True, False)


def test_trust_lists_and_revokes(root):
    refuse_consent(root, HOSTED)
    run("trust", "--endpoint", f"{LOCAL}/v1/")
    assert run("trust", "--list") == f"allowed {root} {LOCAL}\nrefused {root} {HOSTED}\n"
    assert f"will not be sent to {LOCAL}" in run("trust", "--revoke")
    assert run("trust", "--list") == "No workspace has consent.\n"
    assert "no consent" in run("trust", "--revoke")


def test_trust_revokes_for_a_folder_that_is_gone(root):
    refuse_consent(root / "gone", HOSTED)
    assert HOSTED in run("trust", "--revoke", str(root / "gone"))


def test_trust_does_not_fall_back_on_the_default_endpoint(root):
    folders.settings_file().write_text('base_url = "localhost:11434"')
    assert "'base_url' must be" in run("trust", code=2)
    assert not has_consent(root, HOSTED)


def test_trust_names_what_stops_it():
    assert "--endpoint must be an http" in run("trust", "--endpoint", "localhost", code=2)
    assert "no file or folder nowhere" in run("trust", "nowhere", code=2)
    folders.consent_folder().write_text("a file in the way")
    assert "could not be saved" in run("trust", code=2)


def test_cache_shows_and_clears_but_keeps_consent_and_spending(root):
    with assembly.open_reviews(Settings()) as reviews, assembly.open_facts() as facts:
        reviews.put("a", b"paid")
        facts.put("b", b"free")
    assembly.open_ledger().reserve(Unit.MICRODOLLARS, 500_000, 10**6)
    run("trust")
    assert re.search("Reviews: 1 entry, .* of 256 MB.*\nFacts: 1 entry", run("cache"))
    run("cache", "clear", "facts")
    assert re.search("Reviews: 1 entry.*\nFacts: 0 entries", run("cache"))
    assert "Cleared the reviews: 1 entry." in run("cache", "clear")
    assert "Reviews: 0 entries" in run("cache")
    assert has_consent(root, HOSTED)
    assert assembly.open_ledger().spent_today() == 0.5


def test_cache_says_when_it_cannot_clear(home):
    (home / "cache").write_text("a file in the way")
    assert "cannot be used" in run("cache", "clear", code=2)


def test_doctor_reports_a_working_set_up_without_sending_code(root, model):
    run("trust")
    report = run("doctor")
    assert re.findall(r"(?m)^ok (\w+)", report) == [
        *("Version", "Settings", "Workspace", "Configs", "Imports", "Routes"),
        *("Consent", "Model", "Budget", "Cache", "Cache"),
    ]
    assert f"{root}: 2 TypeScript or JavaScript files" in report
    assert "Configs tsconfig.json" in report
    assert f"answers at {model.url}" in report
    assert "$0.00 of $2.00" in report
    assert model.requests == []


def test_doctor_leaves_the_endpoint_alone_without_a_key(model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    seen = []
    monkeypatch.setattr(model, "answer", seen.append)
    report = run("doctor")
    assert re.search(
        "note Model no key is set.*\n.*Choose a Model.*\n.*ANTHROPIC_API_KEY.*\n.*openai", report
    )
    assert re.search("note Consent not given.*\n Remedy: Run `crossguard trust`", report)
    assert seen == []


def test_doctor_reports_a_rejected_key_even_if_the_endpoint_repeats_it(model):
    model.other_routes["/v1/messages/count_tokens"] = error(401, "authentication_error", f"Bad key {KEY}")
    assert re.search("fault Model .*key.*\n Remedy: ", run("doctor", code=1))


def test_doctor_takes_an_editors_settings(model):
    settings = json.dumps({"model": "local-coder", "daily_tokens": 50_000})
    assert "0 of 50,000 tokens" in run("doctor", "--settings-from-stdin", stdin=settings)
    assert "not JSON" in run("doctor", "--settings-from-stdin", stdin="{", code=2)


def test_doctor_groups_unresolved_imports_by_cause(root):
    write_files(root, "//- src/broken.ts\n" + "".join(f'import "./gone{n}";\n' for n in range(5)))
    write_files(root, "//- src/bare.ts\n" + "".join(f'import "pack-{name}";\n' for name in "abbcd"))
    report = run("doctor")
    assert "11 imports, 10 unresolved" in report
    assert re.search(r"5 because no file.*\n src/broken.ts:1 ./gone0\n.*\n.*\n Remedy: ", report)
    assert re.search(r'Unresolved 2 because "pack-b".*\n src/bare.ts:2 pack-b\n', report)
    assert re.search(r"and 1 other reason.*\n Remedy: Declare the package", report)
    assert report.count("Declare the package") == 1


@pytest.mark.parametrize(
    ("topic", "complaint", "spoil"),
    [
        ("Settings", "'rolls' must be", lambda root: folders.settings_file().write_text("rolls = 0")),
        ("Project", "not valid TOML", lambda root: (root / ".crossguard.toml").write_text("exclude = [")),
        ("Configs", "tsconfig.json", lambda root: (root / "tsconfig.json").write_text("{ oops")),
        (
            "Budget",
            "$2.00 of",
            lambda root: assembly.open_ledger().reserve(Unit.MICRODOLLARS, 2 * 10**6, 10**7),
        ),
        (
            "Budget",
            "ledger",
            lambda root: assembly.open_ledger().reserve(Unit.TOKENS, 1, 1).file.write_text("x"),
        ),
        ("Cache", "cannot be used", lambda root: folders.facts_folder().parent.write_text("in the way")),
    ],
)
def test_doctor_gives_each_fault_a_remedy(root, topic, complaint, spoil):
    spoil(root)
    assert re.search(f"fault {topic} .*{re.escape(complaint)}.*\n Remedy: ", run("doctor", code=1))


def test_doctor_warns_of_a_home_that_the_repository_could_fill(root, monkeypatch):
    monkeypatch.setenv("CROSSGUARD_HOME", str(root / ".crossguard"))
    assert "CROSSGUARD_HOME is inside the workspace" in run("doctor", code=1)
