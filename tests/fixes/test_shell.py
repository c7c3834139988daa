import json
import shutil
import subprocess

import pytest

from tests.fixes.mending import mended, outcomes, reason, route

EXEC, EXEC_FILE = 'import { exec } from "child_process";', 'import { execFile } from "child_process";'
WHOLE = 'import cp from "node:child_process";'
PROMISIFY = 'import { promisify } from "util";\n'

MENDS = [
    (EXEC, "exec(`git log ${a} --since=${b}`, (error) => res.end());",
     EXEC_FILE, 'execFile("git", ["log", String(a), `--since=${b}`], (error) => res.end());'),
    (EXEC, 'exec("git log " + a);\nexec("git gc");',
     'import { exec, execFile } from "child_process";', 'execFile("git", ["log", String(a)]);\nexec("git gc");'),
    ('import { exec, execFile } from "child_process";', "exec(`ls ${a}`);", EXEC_FILE, 'execFile("ls", [String(a)]);'),
    ('const { exec: run } = require("child_process");', "run(`ls ${a}`);",
     'const { execFile } = require("child_process");', 'execFile("ls", [String(a)]);'),
    (WHOLE, "cp.execSync(`git commit -m 'A $b' \"${a}\" ''`, { cwd: '/' });",
     WHOLE, 'cp.execFileSync("git", ["commit", "-m", "A $b", String(a), ""], { cwd: \'/\' });'),
    (WHOLE, "cp.exec(`git tag \"${a.replace(/\"/g, '\\\\\"')}\"`);", WHOLE, 'cp.execFile("git", ["tag", String(a)]);'),
    (WHOLE, "const command = `ls ${a}`;\ncp.exec(command);", WHOLE, 'const args = [String(a)];\ncp.execFile("ls", args);'),
    (WHOLE, "cp.spawn(`ls ${a}`, { shell: true, cwd: '/' });", WHOLE, "cp.spawn(\"ls\", [String(a)], { cwd: '/' });"),
    (WHOLE, "let command = 'ls';\nif (a) command += ` -I '${a}'`;\ncommand += ' -l ' + b;\ncp.exec(command);",
     WHOLE, 'let args: string[] = [];\nif (a) args.push("-I", String(a));\nargs.push("-l", String(b));\ncp.execFile("ls", args);'),
    (WHOLE, "cp.spawn(`ls ${a}`, { shell: true });", WHOLE, 'cp.spawn("ls", [String(a)]);'),
    (WHOLE, "cp.spawn('ls', ['-l', a], { shell: true });", WHOLE, "cp.spawn('ls', ['-l', a]);"),
    (f"{PROMISIFY}{EXEC}\nconst execAsync = promisify(exec);", "await execAsync(`ls ${a}`);\nawait execAsync(`du ${b}`);",
     f"{PROMISIFY}{EXEC_FILE}\nconst execFileAsync = promisify(execFile);", 'await execFileAsync("ls", [String(a)]);\nawait execFileAsync("du", [String(b)]);'),
]  # fmt: skip

DECLINED = [
    ("exec(`cat ${a} | wc -l`);", "the shell's '|'"),
    ("exec(`ls ${a}/*`);", "the shell's '*'"),
    ('exec(`ls "$HOME/${a}"`);', "the shell's '$'"),
    ("exec(`${a} --version`);", "the program itself is not fixed"),
    ("exec(`LANG=C ls ${a}`);", "only a shell can run"),
    ("exec(`cd ${a}`);", "only a shell can run"),
    ("exec(`ssh host ls ${a}`);", "ssh may run its arguments as code"),
    ("exec(`docker exec box /bin/sh -c '${a}'`);", "sh may run its arguments as code"),
    ("const flags = b ? '-l -a' : '';\nexec(`ls ${flags} ${a}`);", "several arguments or for none"),
    ("exec(`ls ${a.join(' ')}`);", "several arguments or for none"),
    ('const safe = a.replace(/"/g, \'\\\\"\');\nexec(`ls "${safe}"`);', "escaped by hand"),
    (
        'function tidy(text) { return text.replace(/"/g, \'\\\\"\'); }\nexec(`ls "${tidy(a)}"`);',
        "escaped by hand",
    ),
    ("function flag(text) { return `-n ${text}`; }\nexec(`ls ${flag(a)} ${b}`);", "several places"),
    ("exec(`ls ${a}`, { shell: '/bin/zsh' });", "a shell of its own"),
    ("let command = 'ls -';\ncommand += a;\nexec(command);", "several places"),
    ("let command = 'ls';\ncommand += ` ${a}`;\nconsole.log(command);\nexec(command);", "logged as well"),
    ("exec(a);", "the whole text"),
]


@pytest.mark.parametrize(("head", "before", "new_head", "after"), MENDS)
def test_a_command_becomes_a_program_with_arguments(application, head, before, new_head, after):
    assert mended(application, route(before, head)) == {"app.ts": route(after, new_head)}


@pytest.mark.parametrize(("body", "words"), DECLINED)
def test_what_needs_a_shell_is_explained(application, body, words):
    assert words in reason(application, route(body, EXEC))


def test_a_launcher_that_others_share_is_left_alone(application):
    shared = f"//- run.ts\n{PROMISIFY}{EXEC}\nexport const run = promisify(exec);\n//- app.ts\n"
    assert "made in other code" in reason(
        application, shared + route("run(`ls ${a}`);", 'import { run } from "./run";')
    )


@pytest.mark.parametrize(
    ("command", "is_noted"), [("ls ${a}", True), ("ls -- ${a}", False), ("ls ./${a}", False)]
)
def test_it_says_if_a_value_can_still_be_an_option(application, command, is_noted):
    (fix,) = outcomes(application, route(f"exec(`{command}`);", EXEC))
    assert any("starts with a dash" in note for note in fix.notes) is is_noted


def test_it_names_the_values_that_the_shell_would_have_split(application):
    (fix,) = outcomes(application, route("exec(`ls -- ${a} '${b}'`);", EXEC))
    assert fix.notes == ("Spaces in `a` no longer part arguments.",)


@pytest.mark.skipif(not shutil.which("node"), reason="It needs Node.")
def test_the_program_gets_the_arguments_that_the_shell_gave_it(application):
    body = "res.json(String(cp.execSync(`printf '[%s]' x\"y z\" '${a}' --n=${b} \"\" 'é\\\\t'`)));"
    texts = [route(body, WHOLE), mended(application, route(body, WHOLE))["app.ts"]]

    def output(text, **query):
        request = f"{{ query: {json.dumps(query)} }}, {{ json: console.log }}"
        express = f"const express = () => ({{ get: (_, handle) => handle({request}) }});"
        script = text.replace('import express from "express";', express)
        return subprocess.check_output(["node", "--input-type=module"], input=script, text=True)

    assert [output(text, a="p q", b="7") for text in texts] == ["[xy z][p q][--n=7][][é\\t]\n"] * 2
    assert output(texts[1], a="'", b="$(echo 7)") == "[xy z]['][--n=$(echo 7)][][é\\t]\n"
