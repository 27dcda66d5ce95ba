"""An OpenAI-compatible server on loopback that plays scripts. Each trial has an address of its own."""

import json
import os
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from weakref import WeakValueDictionary

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.net.apis import responses
from evalsuite.net.apis.reply import Json
from evalsuite.net.script import Script, prompt_text
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message
from evalsuite.values.jsonio import dumps

_scripts: WeakValueDictionary[str, Script] = WeakValueDictionary()
_starting = threading.Lock()


def _chat(message: Message, request: Json) -> tuple[Json, list[Json]]:
    """The reply, whole and as a stream's events."""
    finish = "tool_calls" if "tool_calls" in message else "stop"
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    head = {"id": f"chatcmpl-{os.urandom(8).hex()}", "created": 0, "model": request.get("model", "scripted")}
    delta = dict(message)
    if "tool_calls" in message:
        delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(message["tool_calls"])]
    chunk = head | {"object": "chat.completion.chunk"}
    events = [
        chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    return head | {"object": "chat.completion", "choices": choices, "usage": usage}, events


def _response(message: Message, request: Json) -> tuple[Json, list[Json]]:
    items: list[Json] = [
        item | {"id": f"item_{os.urandom(8).hex()}", "status": "completed"} for item in responses.encode([message])
    ]
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    whole = {
        "id": f"resp_{os.urandom(8).hex()}",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": request.get("model", "scripted"),
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "output": items,
        "usage": {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0, **details},
    }
    events: list[Json] = [{"type": "response.created", "response": whole | {"output": [], "status": "in_progress"}}]
    for index, item in enumerate(items):
        at = {"output_index": index, "item_id": item["id"], "content_index": 0}
        events.append({"type": "response.output_item.added", **at, "item": item | {"content": []}})
        for part in item.get("content", ()):
            part["annotations"] = []
            events.append({"type": "response.content_part.added", **at, "part": part | {"text": ""}})
            events.append({"type": "response.output_text.delta", **at, "delta": part["text"], "logprobs": []})
        events.append({"type": "response.output_item.done", **at, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            token, _, route = self.path.partition("?")[0].strip("/").partition("/")
            request = json.loads(self._body())
            if (script := _scripts.get(token)) is None or not route.endswith(("chat/completions", "responses")):
                raise Unmeasurable(say("error.script-address"))
            parts = (request.get(key) for key in ("instructions", "messages", "input"))
            message = script.next_message("\n".join(prompt_text(part) for part in parts if part))
        except (Unmeasurable, ValueError, AttributeError) as error:
            self._send(400, dumps({"error": {"message": str(error), "type": "invalid_request_error"}}))
            return
        whole, events = (_response if route.endswith("responses") else _chat)(message, request)
        if request.get("stream"):
            stream = b"".join(b"data: " + dumps(event) + b"\n\n" for event in events) + b"data: [DONE]\n\n"
            self._send(200, stream, "text/event-stream")
        else:
            self._send(200, dumps(whole))

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(min(int(self.headers.get("Content-Length", 0)), limits.REPLY_BYTES))
        body = b""
        while (size := int(self.rfile.readline(), 16)) and len(body) + size < limits.REPLY_BYTES:
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _send(self, status: int, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request: Any, client_address: Any) -> None:
        """An agent that hangs up, as one that timed out does, is already that trial's error."""


@cache
def _port() -> int:
    server = _Server(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def address_of(script: Script, token: str) -> str:
    """Serves the script for as long as its trial holds it."""
    _scripts[token] = script
    with _starting:
        return f"http://127.0.0.1:{_port()}/{token}/v1"
