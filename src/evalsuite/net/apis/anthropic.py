"""Anthropic Messages."""

from evalsuite.net.apis.reply import Json, Reply, count_in
from evalsuite.records.messages import Message, images_in, read_call, read_messages, text_of
from evalsuite.records.model_config import ModelConfig
from evalsuite.text.structures import structure_or_text

TAKES_ANY_ARGUMENT_NAME = False
_DEFAULT_TOKEN_CAP = 4096  # the API requires one; `params` overrides it


def address(base: str, model: ModelConfig) -> str:
    return base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"


def headers(model: ModelConfig) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01", **({"x-api-key": model.api_key} if model.api_key else {})}


def _image(url: str) -> Json:
    kind, marker, data = url.removeprefix("data:").partition(";base64,")
    source = {"type": "base64", "media_type": kind, "data": data} if marker else {"type": "url", "url": url}
    return {"type": "image", "source": source}


def encode(messages: list[Message]) -> list[Json]:
    turns: list[Json] = []
    for message in messages:
        role, text = message["role"], text_of(message)
        blocks: list[Json] = [{"type": "text", "text": text}] if text else []
        blocks += map(_image, images_in(message))
        for entry in message.get("tool_calls", ()):
            call = read_call(entry)
            blocks.append({"type": "tool_use", "id": entry["id"], "name": call.name, "input": call.arguments})
        if role == "tool":
            result = {"tool_use_id": message["tool_call_id"], "content": text, "is_error": "error" in message}
            role, blocks = "user", [{"type": "tool_result", **result}]
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return turns


def body(model: ModelConfig, history: list[Json], tools: list[Json], schema: Json | None) -> Json:
    request: Json = {
        "max_tokens": _DEFAULT_TOKEN_CAP,
        "messages": [turn for turn in history if turn["role"] != "system"],
    }
    if system := [text_of(turn) for turn in history if turn["role"] == "system"]:
        request["system"] = "\n\n".join(system)
    if tools:
        request["tools"] = [
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in tools
        ]
    if schema:
        request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    return {"model": model.name} | request | model.params


def text_in(event: Json) -> str:
    return str((event.get("delta") or {}).get("text") or "")


def assemble(events: list[Json]) -> Json:
    message: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        if event["type"] == "message_start":
            message = event["message"]
        elif event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for key in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                block[key] = block.get(key, "") + event["delta"][key]
        elif event["type"] == "message_delta":
            counts = {key: value for key, value in (event.get("usage") or {}).items() if value is not None}
            message |= event["delta"] | {"usage": message.get("usage", {}) | counts}
    if not message["stop_reason"]:
        raise ValueError("the stream ended early")
    for block in blocks.values():
        if written := block.pop("partial_json", ""):
            block["input"] = structure_or_text(written)
    return message | {"content": list(blocks.values())}


def read(body: Json) -> Reply:
    message, usage = {"role": "assistant", "content": body["content"]}, body.get("usage")
    fresh = count_in(usage, "input_tokens")
    from_cache, to_cache = (count_in(usage, f"cache_{part}_input_tokens") or 0 for part in ("read", "creation"))
    return Reply(
        read_messages([message]),
        [message],
        None if fresh is None else fresh + from_cache + to_cache,
        count_in(usage, "output_tokens"),
        from_cache,
        to_cache,
        finish_reason=body.get("stop_reason"),
        paused=body.get("stop_reason") == "pause_turn",
        hosted={block.get("id") for block in body["content"] if block.get("type") != "tool_use"},
    )
