"""The models' protocols. Each module builds requests and reads replies, and nothing else."""

import json
from typing import Any, Protocol

from evalsuite.i18n import say
from evalsuite.net.apis import anthropic, bedrock, chat, gemini, responses
from evalsuite.net.apis.reply import Json, Reply
from evalsuite.net.events import Event
from evalsuite.net.failures import Retryable, failure
from evalsuite.net.timed_text import TimedText
from evalsuite.net.transport import Request
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message
from evalsuite.records.model_config import ModelConfig
from evalsuite.values.quoting import quote


class Api(Protocol):
    TAKES_ANY_ARGUMENT_NAME: bool

    def address(self, base: str, model: ModelConfig) -> str: ...
    def headers(self, model: ModelConfig) -> dict[str, str]: ...
    def encode(self, messages: list[Message]) -> list[Json]: ...
    def body(self, model: ModelConfig, history: list[Json], tools: list[Json], schema: Json | None) -> Json: ...
    def text_in(self, event: Json) -> str: ...
    def assemble(self, events: list[Json]) -> Json: ...
    def read(self, body: Json) -> Reply: ...


APIS: dict[str, Api] = {
    "openai": chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "bedrock": bedrock,
}


def build_request(model: ModelConfig, history: list[Json], tools: list[Json], schema: Json | None = None) -> Request:
    api = APIS[model.api]
    base, _, query = model.base_url.partition("?")
    address = api.address(base.rstrip("/"), model)
    address += f"{'&' if '?' in address else '?'}{query}" if query else ""
    return Request(address, api.body(model, history, tools, schema), api.headers(model) | model.headers, model.retries)


def raise_if_error(body: Json, url: str = "") -> None:
    """Some servers answer 200, and put the error in the body or in the middle of a stream."""
    if error := body.get("error") or (body.get("type") == "error" and body):
        code: Any = error.get("code") if isinstance(error, dict) else None
        passing = any(word in str(error) for word in ("overloaded", "server_error", "api_error", "rate_limit"))
        status = code if isinstance(code, int) and 400 <= code < 600 else 500 if passing else 200
        raise failure(status, {"error": error}, {}, url=url)


def read_reply(api_name: str, text: str, events: list[Event] | None = None, url: str = "") -> Reply:
    """`events` are those of a reply that came as a stream."""
    api, said = APIS[api_name], TimedText()
    try:
        if events is None:
            body = json.loads(text)
            body = body[0] if isinstance(body, list) and "error" in body[0] else body
        else:
            events = [event for event in events if event.text.strip() and not event.is_done]
            for event in events:
                raise_if_error(event.data, url)
                said.add(api.text_in(event.data), event.at_ms)
            body = api.assemble([event.data for event in events])
        raise_if_error(body, url)
        reply = api.read(body)
    except Unmeasurable:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Retryable(say("error.partial-reply", api=api_name, text=quote(text, 200))) from None
    reply.first_text_ms = said.first_ms
    return reply
