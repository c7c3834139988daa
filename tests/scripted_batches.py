"""The Message Batches API on a scripted model, which answers each request as it would a single one."""

import json
from datetime import UTC, datetime

from tests.scripted_model import Reply, Request, usage_of

ROUTE = "/v1/messages/batches"
EXPIRED, CANCELLED = {"type": "expired"}, {"type": "canceled"}


def errored(kind, message="Scripted failure."):
    return {"type": "errored", "error": {"type": "error", "error": {"type": kind, "message": message}}}


class ScriptedBatches:
    """The model's script may give a result, such as `EXPIRED`, in place of a reply."""

    def __init__(self, model):
        self.batches = {}
        self.polls_until_ended = 0
        self.results_host = model.url
        self.on_create = self.on_poll = lambda request: None
        """Called once the batch exists. A reply that it returns takes the place of the usual one."""
        self._model = model
        model.other_routes[ROUTE] = lambda request: (self._create if request.body else self._list)(request)

    @property
    def sizes(self):
        return [len(results) for results in self.batches.values()]

    def _create(self, request):
        name = f"msgbatch_{len(self.batches) + 1}"
        results = self.batches[name] = [
            {"custom_id": item["custom_id"], "result": self._result(item["params"])}
            for item in request.body["requests"]
        ]
        lines = "\n".join(map(json.dumps, reversed(results))).encode()
        self._model.other_routes[f"{ROUTE}/{name}"] = lambda poll: self.on_poll(poll) or self._poll(name)
        self._model.other_routes[f"{ROUTE}/{name}/results"] = Reply(raw=lines)
        return self.on_create(request) or _json(self._state(name, has_ended=False))

    def _poll(self, name):
        self.polls_until_ended -= 1
        return _json(self._state(name, has_ended=self.polls_until_ended < 0))

    def _list(self, _request):
        return _json(
            {"data": [self._state(name, True) for name in reversed(self.batches)], "has_more": False}
        )

    def _state(self, name, has_ended):
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": name,
            "type": "message_batch",
            "created_at": datetime.now(UTC).isoformat(),
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": counts | {"succeeded" if has_ended else "processing": len(self.batches[name])},
            "results_url": f"{self.results_host}{ROUTE}/{name}/results" if has_ended else None,
        }

    def _result(self, params):
        request = Request("/v1/messages", {}, params)
        if isinstance(reply := self._model.answer(request), dict):
            return reply
        content = [{"type": "thinking", "thinking": ""}, {"type": "text", "text": reply.text}]
        message = {"content": content, "stop_reason": reply.stop_reason, "usage": usage_of(request, reply)}
        return {"type": "succeeded", "message": message}


def _json(value):
    return Reply(raw=json.dumps(value).encode())
