"""The three model protocols. Each module builds requests and reads replies, and nothing else."""

import json
from typing import Any, Protocol

from evalsuite.i18n import say
from evalsuite.net.apis import anthropic, chat, responses
from evalsuite.net.apis.reply import Json, Reply
from evalsuite.net.failures import Retryable, failure
from evalsuite.net.transport import Request
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message
from evalsuite.records.model_config import ModelConfig
from evalsuite.values.quoting import quote


class Api(Protocol):
    def path(self, base: str) -> str: ...
    def headers(self, model: ModelConfig) -> dict[str, str]: ...
    def encode(self, messages: list[Message]) -> list[Json]: ...
    def body(self, history: list[Json], tools: list[Json], schema: Json | None) -> Json: ...
    def assemble(self, events: list[Json]) -> Json: ...
    def read(self, body: Json) -> Reply: ...


APIS: dict[str, Api] = {"openai": chat, "openai-responses": responses, "anthropic": anthropic}


def build_request(model: ModelConfig, history: list[Json], tools: list[Json], schema: Json | None = None) -> Request:
    api = APIS[model.api]
    base, mark, query = model.base_url.partition("?")
    body = {"model": model.name, **api.body(history, tools, schema), **model.params}
    if model.api == "openai" and body.get("stream"):
        body.setdefault("stream_options", {"include_usage": True})
    return Request(api.path(base.rstrip("/")) + mark + query, body, api.headers(model) | model.headers, model.retries)


def _events(stream: str) -> list[Json]:
    blocks = (block.split("\n") for block in stream.replace("\r\n", "\n").split("\n\n"))
    payloads = ("\n".join(line[5:] for line in lines if line.startswith("data:")).strip() for lines in blocks)
    return [json.loads(payload) for payload in payloads if payload and payload != "[DONE]"]


def _raise_if_error(body: Json) -> None:
    """Some servers answer 200, and put the error in the body or in the middle of a stream."""
    if error := body.get("error") or (body.get("type") == "error" and body):
        code: Any = error.get("code") if isinstance(error, dict) else None
        passing = any(word in str(error) for word in ("overloaded", "server_error", "api_error", "rate_limit"))
        raise failure(code if isinstance(code, int) and code >= 400 else 500 if passing else 200, {"error": error}, {})


def read_reply(api_name: str, text: str) -> Reply:
    api = APIS[api_name]
    try:
        if text.lstrip().startswith(("data:", "event:", ":")):
            for event in (events := _events(text)):
                _raise_if_error(event)
            body = api.assemble(events)
        else:
            body = json.loads(text)
        _raise_if_error(body)
        return api.read(body)
    except Unmeasurable:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Retryable(say("error.partial-reply", api=api_name, text=quote(text, 200))) from None
