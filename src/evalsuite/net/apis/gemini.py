"""Gemini's generateContent."""

import os
from urllib.parse import quote

from evalsuite.net.apis.reply import Json, Reply, count_in
from evalsuite.records.messages import Message, images_in, read_call, read_messages, text_of
from evalsuite.records.model_config import ModelConfig

TAKES_ANY_ARGUMENT_NAME = False
_SAID = {"text", "functionCall", "inlineData"}
_OUR_ID = "unnamed_"
"""Gemini often gives a call no id. It then gets one that starts so, which is never sent."""


def address(base: str, model: ModelConfig) -> str:
    versioned = base if base.rpartition("/")[2].startswith("v1") or "/publishers/" in base else f"{base}/v1beta"
    method = "streamGenerateContent?alt=sse" if model.params.get("stream") else "generateContent"
    return f"{versioned}/models/{quote(model.name.removeprefix('models/'), safe='')}:{method}"


def headers(model: ModelConfig) -> dict[str, str]:
    return {"x-goog-api-key": model.api_key} if model.api_key else {}


def _image(url: str) -> Json:
    kind, marker, data = url.removeprefix("data:").partition(";base64,")
    return {"inlineData": {"mimeType": kind, "data": data}} if marker else {"fileData": {"fileUri": url}}


def _result(message: Message, names: dict[str, str]) -> Json:
    call_id = message["tool_call_id"]
    response = {"error" if "error" in message else "result": text_of(message)}
    own_id = {} if call_id.startswith(_OUR_ID) or call_id in names else {"id": call_id}
    return {
        "functionResponse": {**own_id, "name": message.get("tool_name") or names.get(call_id, ""), "response": response}
    }


def encode(messages: list[Message]) -> list[Json]:
    turns: list[Json] = []
    names: dict[str, str] = {}
    for message in messages:
        role = {"assistant": "model", "tool": "user"}.get(message["role"], message["role"])
        parts: list[Json] = [{"text": text}] if (text := text_of(message)) else []
        parts += map(_image, images_in(message))
        for entry in message.get("tool_calls", ()):
            names[entry["id"]] = (call := read_call(entry)).name
            parts.append({"functionCall": {"name": call.name, "args": call.arguments}})
        if message["role"] == "tool":
            parts = [_result(message, names)]
        if turns and turns[-1]["role"] == role:
            turns[-1]["parts"] += parts
        elif parts:
            turns.append({"role": role, "parts": parts})
    return turns


def body(model: ModelConfig, history: list[Json], tools: list[Json], schema: Json | None) -> Json:
    request: Json = {"contents": [turn for turn in history if turn["role"] != "system"]}
    if system := [part for turn in history if turn["role"] == "system" for part in turn["parts"]]:
        request["systemInstruction"] = {"parts": system}
    if tools:
        declared = [
            {"name": t["name"], "description": t["description"], "parametersJsonSchema": t["parameters"]} for t in tools
        ]
        request["tools"] = [{"functionDeclarations": declared}]
    request |= {key: value for key, value in model.params.items() if key != "stream"}
    if schema:
        wanted = {"responseMimeType": "application/json", "responseJsonSchema": schema}
        request["generationConfig"] = wanted | request.get("generationConfig", {})
    return request


def _candidate(body: Json) -> Json:
    candidate: Json = (body.get("candidates") or [{}])[0]
    return candidate


def _parts(body: Json) -> list[Json]:
    return (_candidate(body).get("content") or {}).get("parts") or []


def text_in(event: Json) -> str:
    return "".join(part.get("text", "") for part in _parts(event) if not part.get("thought"))


def assemble(events: list[Json]) -> Json:
    parts: list[Json] = []
    for part in (part for event in events for part in _parts(event) if part != {"text": ""}):
        # A part with a signature must go back as it came.
        if parts and "text" in part and part.keys() == parts[-1].keys() <= {"text", "thought"}:
            parts[-1] = part | {"text": parts[-1]["text"] + part["text"]}
        else:
            parts.append(part)
    latest = {key: value for event in events for key, value in event.items()}
    reason = next(filter(None, (_candidate(event).get("finishReason") for event in reversed(events))), None)
    if not (reason or _is_blocked(latest)):
        raise ValueError("the stream ended early")
    return latest | {"candidates": [{"content": {"parts": parts}, "finishReason": reason}]}


def _is_blocked(body: Json) -> bool:
    return bool((body.get("promptFeedback") or {}).get("blockReason"))


def _with_id(part: Json) -> Json:
    if (call := part.get("functionCall")) is None or call.get("id"):
        return part
    return {"functionCall": call | {"id": _OUR_ID + os.urandom(6).hex()}}


def read(body: Json) -> Reply:
    if not (_candidate(body) or _is_blocked(body)):
        raise ValueError("the reply has no candidate")
    parts, usage = _parts(body), body.get("usageMetadata")
    sent = count_in(usage, "promptTokenCount")
    written = sum(count_in(usage, f"{part}TokenCount") or 0 for part in ("candidates", "thoughts"))
    return Reply(
        read_messages([{"role": "model", "parts": [_with_id(part) for part in parts if part.keys() & _SAID]}]),
        [{"role": "model", "parts": parts}] if parts else [],
        sent,
        None if sent is None and not written else written,
        count_in(usage, "cachedContentTokenCount") or 0,
        cut_short="refused" if _is_blocked(body) else None,
        finish_reason=_candidate(body).get("finishReason"),
    )
