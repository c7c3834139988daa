"""The server as a process, seen through its raw streams."""

import json
import os
import signal
import subprocess
import sys
from multiprocessing.connection import wait
from pathlib import Path

import pytest

from crossguard.server.home import facts_folder, ledger_folder, reviews_folder
from tests.fixture import write_files
from tests.lsp.editor import PATIENCE, SERVER
from tests.lsp.processes import family
from tests.lsp.shop import INJECTION, ROUTE

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc and waits on process descriptors")


class Wire:
    def __init__(self, command=SERVER, **options):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.process.kill()
        self.process.__exit__(*details)

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self):
        """Fails on anything that is not a message."""
        headers = dict(line.split(b": ") for line in iter(self.process.stdout.readline, b"\r\n"))
        assert set(headers) <= {b"Content-Length", b"Content-Type"}
        return json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))

    def ask(self, message):
        self.send(message)
        return next(reply for reply in iter(self.receive, None) if "method" not in reply)

    def start_on(self, root, process_id=None):
        write_files(root, INJECTION)
        params = {"capabilities": {}, "rootUri": root.as_uri(), "processId": process_id}
        self.ask({"id": 0, "method": "initialize", "params": params})
        self.send({"method": "initialized", "params": {}})
        document = {"uri": (root / ROUTE).as_uri(), "languageId": "typescript", "version": 1}
        document["text"] = (root / ROUTE).read_text()
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        assert self.receive()["method"] == "textDocument/publishDiagnostics"


def command(name, *arguments):
    return {"method": "workspace/executeCommand", "params": {"command": name, "arguments": arguments}}


def test_every_request_is_answered(root):
    start = {"line": 0, "character": 0}
    web_page = {"uri": "https://example.com", "range": {"start": start, "end": start}}
    refused = [
        ({"method": "textDocument/hover", "params": {"position": "here"}}, -32602),
        ({"method": "textDocument/hover"}, -32602),
        ({"method": "no/such"}, -32601),
        ({"method": "initialized", "params": {}}, -32600),
        ({"method": "initialize", "params": {"capabilities": {}}}, -32600),
        ({"method": 7}, -32600),
        ({"method": "shutdown", "jsonrpc": "1.0"}, -32600),
        (command("no.such"), -32602),
        (command("crossguard.reviewFile", 7), -32602),
        (command("crossguard.showScope", "file:///elsewhere.txt"), -32602),
        (command("crossguard.open"), -32602),
        (command("crossguard.open", web_page, ""), -32602),
    ]
    with Wire() as wire:
        assert wire.ask({"id": "early", "method": "shutdown"})["error"]["code"] == -32002
        wire.start_on(root)
        for number, (request, code) in enumerate(refused):
            reply = wire.ask({"id": number, **request})
            assert (reply["id"], reply["error"]["code"]) == (number, code), request
        assert wire.ask(b"{not json")["error"]["code"] == -32700
        assert wire.ask(b"[]")["error"]["code"] == -32600
        wire.send({"method": "textDocument/didOpen", "params": {"jsonrpc": 1}})
        far = {"textDocument": {"uri": (root / ROUTE).as_uri()}, "position": {"line": 999, "character": 999}}
        assert wire.ask({"id": 1, "method": "textDocument/hover", "params": far})["result"] is None
        assert wire.ask({"id": 2, "method": "shutdown"})["result"] is None
        assert wire.ask({"id": 3, "method": "textDocument/hover", "params": far})["error"]["code"] == -32600
        wire.send({"method": "exit"})
        assert wire.process.wait(PATIENCE) == 0


def test_nothing_but_protocol_reaches_stdout(root):
    noisy = (
        "import os, crossguard.server.lsp.main as main\n"
        "create = main.create_server\n"
        "main.create_server = lambda: (print('noise', flush=True), os.system('echo noise'), create())[-1]\n"
        "main.serve()"
    )
    with Wire([sys.executable, "-c", noisy], stderr=subprocess.PIPE) as wire:
        wire.start_on(root)
        assert wire.process.stderr.readline() == wire.process.stderr.readline() == b"noise\n"


def test_a_key_in_a_malformed_message_reaches_no_log(root):
    with Wire(stderr=subprocess.PIPE) as wire:
        params = {"capabilities": 7, "initializationOptions": {"api_key": "the-secret"}}
        reply = wire.ask({"id": 1, "method": "initialize", "params": params})
        assert "the-secret" not in f"{reply['error']} {wire.process.communicate(timeout=PATIENCE)}"


@on_linux
@pytest.mark.parametrize("end", ["stdin closes", "editor dies", "SIGTERM", "SIGKILL"])
def test_no_process_outlives_its_editor(root, end):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as editor, Wire() as wire:
        wire.start_on(root, editor.pid)
        descriptors = [os.pidfd_open(each) for each in family(wire.process.pid)]
        assert len(descriptors) > 1
        if end == "stdin closes":
            wire.process.stdin.close()
        elif end == "editor dies":
            editor.kill()
        else:
            wire.process.send_signal(getattr(signal, end))
        for descriptor in descriptors:
            assert wait([descriptor], PATIENCE)
            os.close(descriptor)


async def test_the_checks_go_on_and_spending_stops_when_every_store_is_damaged(start_with_model, model):
    editor = await start_with_model(INJECTION)
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    await editor.quit()
    for folder in (facts_folder(), reviews_folder(), ledger_folder()):
        for file in filter(Path.is_file, folder.rglob("*")):
            file.write_bytes(b"garbage" * 1000)

    editor = await start_with_model()
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.until(lambda: editor.statuses and editor.statuses[-1]["state"] == "halted")
    assert [each.code for each in await editor.checked(ROUTE)] == ["sqli"]
    assert "the ledger cannot be read" in (await editor.run("showStatus"))["text"]
    assert len(model.reviews) == 1


@on_linux
async def test_a_worker_that_is_killed_is_replaced(start):
    editor = await start(INJECTION)
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "Checks only")
    for worker in family(editor.process.pid)[1:]:
        os.kill(worker, signal.SIGKILL)
    editor.edit(ROUTE, "res.json", "res.send")
    assert [each.code for each in await editor.checked(ROUTE)] == ["sqli"]
