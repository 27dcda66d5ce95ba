"""OpenAI Chat Completions, and the servers that imitate it."""

import os
from typing import Any

from evalsuite.net.apis import gemini
from evalsuite.net.apis.reply import Json, Reply, count_in
from evalsuite.records.messages import Message, read_messages
from evalsuite.records.messages.shapes import THINKING_KEYS
from evalsuite.records.model_config import ModelConfig

TAKES_ANY_ARGUMENT_NAME = True
_SAID = ("role", "content", "refusal", "tool_calls", "function_call", *THINKING_KEYS)


def address(base: str, model: ModelConfig) -> str:
    return base.removesuffix("/chat/completions") + "/chat/completions"


def headers(model: ModelConfig) -> dict[str, str]:
    azure = {"api-key": model.api_key} if "/openai/" in model.base_url + "/" else {}
    return {"Authorization": f"Bearer {model.api_key}", **azure} if model.api_key else {}


def encode(messages: list[Message]) -> list[Json]:
    return [
        {key: value for key, value in message.items() if key not in ("error", "thinking", "tool_name")}
        for message in messages
    ]


def body(model: ModelConfig, history: list[Json], tools: list[Json], schema: Json | None) -> Json:
    request: Json = {"messages": history}
    if tools:
        request["tools"] = [{"type": "function", "function": tool} for tool in tools]
    if schema:
        request["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "strict": True, "schema": schema},
        }
    if model.params.get("stream"):
        request["stream_options"] = {"include_usage": True}
    return {"model": model.name} | request | model.params


def _first_choices(event: Json) -> list[Json]:
    return [choice for choice in event.get("choices") or () if not choice.get("index")]


def text_in(event: Json) -> str:
    return "".join((choice.get("delta") or {}).get("content") or "" for choice in _first_choices(event))


def _add_piece(piece: Json, calls: list[Json], by_index: dict[Any, Json]) -> None:
    """Gemini leaves `index` out or repeats it, so a new `id` starts a new call too."""
    index, named = piece.get("index"), piece.get("function") or {}
    call = by_index.get(index)
    has_new_id = call is not None and piece.get("id") and call["id"] not in (None, "", piece["id"])
    if call is None or (named.get("name") and (has_new_id or (index is None and not piece.get("id")))):
        calls.append(call := {"id": piece.get("id"), "type": "function", "function": {"name": "", "arguments": ""}})
        by_index[index] = call
    call["function"]["name"] = call["function"]["name"] or named.get("name") or ""
    call["function"]["arguments"] += named.get("arguments") or ""
    # Such as Gemini's `extra_content`, which holds a signature that it wants back.
    call |= {key: value for key, value in piece.items() if value and key not in ("id", "index", "type", "function")}


def message_in(events: list[Json]) -> Json:
    """As far as these chunks go."""
    texts: dict[str, list[str]] = {"content": []}
    calls: list[Json] = []
    by_index: dict[Any, Json] = {}
    details: list[Json] = []
    for delta in (choice.get("delta") or {} for event in events for choice in _first_choices(event)):
        for key in ("content", "refusal", "reasoning_content", "reasoning"):
            if delta.get(key) is not None:
                texts.setdefault(key, []).append(delta[key])
        for piece in delta.get("tool_calls") or ():
            _add_piece(piece, calls, by_index)
        details += delta.get("reasoning_details") or ()
    joined = {key: "".join(pieces) for key, pieces in texts.items()}
    return {"role": "assistant", **joined, "tool_calls": calls, "reasoning_details": details}


def finish_in(events: list[Json]) -> Any:
    reasons = (choice.get("finish_reason") for event in reversed(events) for choice in _first_choices(event))
    return next(filter(None, reasons), None)


def assemble(events: list[Json]) -> Json:
    if (finish := finish_in(events)) is None:
        raise ValueError("the stream ended early")
    usage = next(filter(None, (event.get("usage") for event in reversed(events))), None)
    return {"choices": [{"message": message_in(events), "finish_reason": finish}], "usage": usage}


def _from_gemini(body: Json) -> Reply:
    """Gateways sometimes pass Gemini's own reply through, and still want the next request in OpenAI's shape."""
    reply = gemini.read(body)
    reply.native = encode(reply.messages)
    return reply


def read(body: Json) -> Reply:
    if "candidates" in body:
        return _from_gemini(body)
    choice, usage = body["choices"][0], body.get("usage")
    message: Json = {"role": "assistant", "content": None}
    message |= {
        key: value for key, value in choice["message"].items() if value or (key, value) == ("reasoning_content", "")
    }
    seen = set()
    for call in message.get("tool_calls", ()):
        if not call.get("id") or call["id"] in seen:
            call["id"] = f"call_{os.urandom(6).hex()}"
        seen.add(call["id"])
    sent, written, total = (count_in(usage, f"{part}_tokens") for part in ("prompt", "completion", "total"))
    # Some servers count reasoning only in the total, though it is billed as output.
    written = max(written, total - sent) if sent is not None and written is not None and total else written
    cut_short = "refused" if message.get("refusal") else None
    cached = count_in(usage, "prompt_tokens_details", "cached_tokens") or 0
    said = {key: message[key] for key in _SAID if key in message}
    return Reply(
        read_messages([said]),
        [message],
        sent,
        written,
        cached,
        cut_short=cut_short,
        hosted=("",),  # the old `function_call` has no id to answer
        finish_reason=choice.get("finish_reason"),
    )
