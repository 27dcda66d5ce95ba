"""OpenAI Chat Completions, and the servers that imitate it."""

import os
from typing import Any

from evalsuite.net.apis.reply import Json, Reply, count_in
from evalsuite.records.messages import Message, read_messages
from evalsuite.records.messages.shapes import THINKING_KEYS
from evalsuite.records.model_config import ModelConfig

_SAID = ("role", "content", "refusal", "tool_calls", "function_call", *THINKING_KEYS)


def path(base: str) -> str:
    return base.removesuffix("/chat/completions") + "/chat/completions"


def headers(model: ModelConfig) -> dict[str, str]:
    azure = {"api-key": model.api_key} if "/openai/" in model.base_url + "/" else {}
    return {"Authorization": f"Bearer {model.api_key}", **azure} if model.api_key else {}


def encode(messages: list[Message]) -> list[Json]:
    return [{key: value for key, value in message.items() if key not in ("error", "thinking")} for message in messages]


def body(history: list[Json], tools: list[Json], schema: Json | None) -> Json:
    request: Json = {"messages": history}
    if tools:
        request["tools"] = [{"type": "function", "function": tool} for tool in tools]
    if schema:
        request["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "strict": True, "schema": schema},
        }
    return request


def assemble(events: list[Json]) -> Json:
    message: Json = {"role": "assistant", "content": ""}
    calls: dict[Any, Json] = {}
    finish = usage = None
    for event in events:
        usage = event.get("usage") or usage
        for choice in (choice for choice in event.get("choices") or () if not choice.get("index")):
            delta, finish = choice.get("delta") or {}, choice.get("finish_reason") or finish
            for key in ("content", "refusal", "reasoning_content", "reasoning"):
                message[key] = message.get(key, "") + (delta.get(key) or "")
            for piece in delta.get("tool_calls") or ():
                empty = {"id": piece.get("id"), "type": "function", "function": {"name": "", "arguments": ""}}
                function = calls.setdefault(piece.get("index", len(calls)), empty)["function"]
                function["name"] = function["name"] or piece.get("function", {}).get("name") or ""
                function["arguments"] += piece.get("function", {}).get("arguments") or ""
    if finish is None:
        raise ValueError("the stream ended early")
    return {
        "choices": [{"message": message | {"tool_calls": list(calls.values())}, "finish_reason": finish}],
        "usage": usage,
    }


def _from_gemini(body: Json) -> Json:
    """Gateways sometimes pass Gemini's own reply through."""
    candidate, usage = body["candidates"][0], body.get("usageMetadata", {})
    message = read_messages([candidate["content"]])[0]
    tokens = {"prompt_tokens": usage.get("promptTokenCount"), "completion_tokens": usage.get("candidatesTokenCount")}
    return {"choices": [{"message": message, "finish_reason": candidate.get("finishReason")}], "usage": tokens}


def read(body: Json) -> Reply:
    body = _from_gemini(body) if "candidates" in body else body
    choice, usage = body["choices"][0], body.get("usage")
    message: Json = {"role": "assistant", "content": None}
    message |= {key: value for key, value in choice["message"].items() if value}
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
        finish_reason=choice.get("finish_reason"),
    )
