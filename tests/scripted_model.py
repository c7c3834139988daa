"""A scripted model on loopback, for tests that go through the real SDKs. It speaks each provider's API.

    with ScriptedModel() as model:
        model.on_review(reports(finding("src/a.ts", "db.query(sql)")))
        model.on_verify(verdict(basis="unseen", unseen="requireOwner"))
        ...  # point the product at model.url, with any key
        assert len(model.reviews) == 1

Unless told otherwise it finds nothing, and upholds each finding by quoting its flagged code. As a program it
prints its address and serves until it is ended; `GET /requests` then gives the number of requests so far:

    python tests/scripted_model.py ['{"path": "src/a.ts", "code": "db.query(sql)"}' ...]
"""

import base64
import json
import re
import struct
import sys
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NOTHING = '{"findings": []}'
START = {"type": "message_start", "message": {"usage": {"input_tokens": 5000}}}
_QUESTION = re.compile(r"(/v1/messages|/v1/chat/completions|/invoke-with-response-stream|:streamRawPredict)$")
_FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """All that the model would read."""
        if self.is_chat:
            return "\n".join(message["content"] for message in self.body["messages"])
        blocks = [*self.body["system"], *self.body["messages"][0]["content"]]
        return "\n".join(block["text"] for block in blocks)

    @property
    def is_chat(self):
        return self.path.endswith("/chat/completions")

    @property
    def is_verification(self):
        body = self.body
        form = body["response_format"]["json_schema"] if self.is_chat else body["output_config"]["format"]
        return "verdicts" in form["schema"]["properties"]

    @property
    def claims(self):
        """The findings that a verification is asked about."""
        task = self.text.rpartition("# The findings to check")[2]
        return [json.loads(line) for line in task.split("\n") if line.startswith("{")]


@dataclass(frozen=True)
class Reply:
    """A streamed message, or with `raw` any HTTP response. A function from `Request` to one serves too."""

    text: str = ""
    stop_reason: str | None = "end_turn"
    usage: dict = field(default_factory=dict)
    """Overrides the counts, which otherwise follow the length of the request and the reply."""
    is_cut: bool = False
    status: int = 200
    raw: bytes | None = None
    headers: dict = field(default_factory=dict)
    breaks_with: str | None = None
    """The message of an error that takes the place of the stream's end."""


def finding(path, code, **fields):
    """`code` is the flagged code. `defect_class` stands for the field `class`."""
    return {
        "path": path,
        "line": 1,
        "code": code,
        "symbol": "id",
        "class": fields.pop("defect_class", "tenant"),
        "cwe": 639,
        "severity": "high",
        "title": "Another tenant's row can be read",
        "explanation": "The row is looked up by the id in the request alone.",
        "remedy": "Add the caller's tenant to the condition.",
        "entry": None,
        "guard": None,
    } | fields


def says(value, **fields):
    return Reply(json.dumps(value), **fields)


def reports(*findings, asks=()):
    """Reports those of `findings` whose code is in the request, so that mending the code ends a finding.

    Each of `asks` is a kind, a name and perhaps a path.
    """

    def reply(request):
        sent = "".join(re.sub(r"(?m)^ *\d*[|+-] ", "", request.text).split())
        shown = [each for each in findings if "".join(each["code"].split()) in sent]
        asked = [dict(zip(("kind", "name", "path"), ask, strict=False)) for ask in asks]
        return says({"findings": shown, "asks": asked})

    return reply


def verdict(verdict="upheld", basis="shown", quotes=None, unseen=None, explanation="The code shows it."):
    """The same verdict on every finding. `quotes` are (path, code) pairs, by default the flagged code."""

    def on(claim):
        cited = [(claim["path"], claim["code"])] if quotes is None else quotes
        return {
            "id": claim["id"],
            "quotes": [{"path": path, "code": code} for path, code in cited],
            "explanation": explanation,
            "basis": basis,
            "unseen": unseen and {"symbol": unseen, "path": ""},
            "verdict": verdict,
        }

    return lambda request: says({"verdicts": [on(claim) for claim in request.claims]})


def error(status, kind="api_error", message="Scripted failure.", retry_after="0"):
    body = json.dumps({"type": "error", "error": {"type": kind, "message": message}}).encode()
    return Reply(status=status, raw=body, headers={"retry-after": retry_after})


def events(*given):
    """A stream of exactly these events."""
    body = "".join(f"event: {each.get('type')}\ndata: {json.dumps(each)}\n\n" for each in given)
    return Reply(raw=body.encode(), headers={"content-type": "text/event-stream"})


class Gate:
    """Holds a reply back until `open()`. `reached` is set once a request is waiting."""

    def __init__(self, reply, patience=60):
        self._reply, self._patience = reply, patience
        self._opened = threading.Event()
        self.reached = threading.Event()

    def open(self):
        self._opened.set()

    def __call__(self, request):
        self.reached.set()
        self._opened.wait(self._patience)
        return self._reply


class ScriptedModel:
    def __init__(self):
        self.requests = []
        self.other_routes = {"/v1/messages/count_tokens": Reply(raw=b'{"input_tokens": 1}')}
        self._scripts = {False: [reports()], True: [verdict()]}
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def on_review(self, *replies):
        """One reply for each request, in order. The last one repeats."""
        self._scripts[False] = list(replies)

    def on_verify(self, *replies):
        self._scripts[True] = list(replies)

    @property
    def reviews(self):
        return [request for request in self.requests if not request.is_verification]

    @property
    def verifications(self):
        return [request for request in self.requests if request.is_verification]

    def answer_prompt(self, prompt):
        """As a model of the editor, which gets one text and no schema."""
        wanted = "verdicts" if "# The findings to check" in prompt else "findings"
        form = {"json_schema": {"schema": {"properties": [wanted]}}}
        body = {"messages": [{"content": prompt}], "response_format": form}
        return self.answer(Request("/v1/chat/completions", {}, body))

    def answer(self, request):
        if request.path == "/requests":
            return Reply(raw=str(len(self.requests)).encode())
        if not _QUESTION.search(request.path):
            reply = self.other_routes.get(request.path, Reply(status=404, raw=b"No such page"))
            return reply(request) if callable(reply) else reply
        with self._lock:
            self.requests.append(request)
            script = self._scripts[request.is_verification]
            reply = script.pop(0) if len(script) > 1 else script[0]
        while callable(reply):
            reply = reply(request)
        return reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path.partition("?")[0], headers, body)
        reply = self.server.model.answer(request)
        is_stream = reply.raw is None
        content_type, content = _stream(request, reply) if is_stream else ("application/json", reply.raw)
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in ({"content-type": content_type} | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


def usage_of(request, reply):
    return {"input_tokens": len(request.text) // 3, "output_tokens": len(reply.text) // 3 + 1} | reply.usage


def _stream(request, reply):
    """The content type and the bytes, in the dialect that the request's path asks for."""
    *events, stop, end = (_chunks if request.is_chat else _events)(request, reply)
    failure = {"type": "error", "error": {"type": "overloaded_error", "message": reply.breaks_with}}
    events += [failure] if reply.breaks_with else [] if reply.is_cut else [stop, end]
    if request.path.endswith("/invoke-with-response-stream"):
        return "application/vnd.amazon.eventstream", b"".join(map(_aws_frame, events))
    names = ["" if request.is_chat else f"event: {event['type']}\n" for event in events]
    lines = (f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
    return "text/event-stream", "".join(lines).encode()


def _aws_frame(event):
    if event["type"] == "error":
        fields, payload = (
            {":message-type": "exception", ":exception-type": "throttlingException"},
            event["error"],
        )
    else:
        fields = {":message-type": "event", ":event-type": "chunk"}
        payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    body = headers + json.dumps(payload).encode()
    prelude = struct.pack(">II", len(body) + 16, len(headers))
    frame = prelude + zlib.crc32(prelude).to_bytes(4) + body
    return frame + zlib.crc32(frame).to_bytes(4)


def _chunks(request, reply):
    usage, half = usage_of(request, reply), len(reply.text) // 2
    counts = {"prompt_tokens": usage["input_tokens"], "completion_tokens": usage["output_tokens"]}
    deltas = [{"role": "assistant"}, {"content": reply.text[:half]}, {"content": reply.text[half:]}]
    finish = _FINISH_REASONS.get(reply.stop_reason, reply.stop_reason)
    return [
        *({"choices": [{"index": 0, "delta": delta}]} for delta in deltas),
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        {"choices": [], "usage": counts | reply.usage},
    ]


def _events(request, reply):
    usage = usage_of(request, reply)
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request.body.get("model")}
    half = len(reply.text) // 2
    events = [
        ("message_start", {"message": message | {"content": [], "usage": usage | {"output_tokens": 1}}}),
        ("content_block_start", {"index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
        ("content_block_delta", {"index": 0, "delta": {"type": "thinking_delta", "thinking": "Reading."}}),
        ("content_block_stop", {"index": 0}),
        ("content_block_start", {"index": 1, "content_block": {"type": "text", "text": ""}}),
        ("content_block_delta", {"index": 1, "delta": {"type": "text_delta", "text": reply.text[:half]}}),
        ("content_block_delta", {"index": 1, "delta": {"type": "text_delta", "text": reply.text[half:]}}),
        ("content_block_stop", {"index": 1}),
        (
            "message_delta",
            {"delta": {"stop_reason": reply.stop_reason}, "usage": {"output_tokens": usage["output_tokens"]}},
        ),
        ("message_stop", {}),
    ]
    return [{"type": name} | data for name, data in events]


if __name__ == "__main__":
    with ScriptedModel() as served, suppress(KeyboardInterrupt):
        served.on_review(reports(*(finding(**json.loads(argument)) for argument in sys.argv[1:])))
        print(served.url, flush=True)
        threading.Event().wait()
