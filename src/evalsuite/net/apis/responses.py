"""OpenAI Responses."""

from evalsuite.net.apis.chat import headers as headers
from evalsuite.net.apis.reply import Json, Reply, count_in
from evalsuite.records.messages import Message, images_in, read_messages, text_of
from evalsuite.records.model_config import ModelConfig

TAKES_ANY_ARGUMENT_NAME = True


def address(base: str, model: ModelConfig) -> str:
    return base.removesuffix("/responses") + "/responses"


def encode(messages: list[Message]) -> list[Json]:
    items: list[Json] = []
    for message in messages:
        text, images = text_of(message), images_in(message)
        if message["role"] == "tool":
            items.append({"type": "function_call_output", "call_id": message["tool_call_id"], "output": text})
        elif images:
            parts = [
                {"type": "input_text", "text": text},
                *({"type": "input_image", "image_url": url} for url in images),
            ]
            items.append({"role": message["role"], "content": parts})
        elif message["role"] == "assistant":
            if text:
                items.append(
                    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
                )
        else:
            items.append({"role": message["role"], "content": text})
        items += [{"type": "function_call", "call_id": c["id"], **c["function"]} for c in message.get("tool_calls", ())]
    return items


def body(model: ModelConfig, history: list[Json], tools: list[Json], schema: Json | None) -> Json:
    request: Json = {"input": history}
    if tools:
        request["tools"] = [{"type": "function", "strict": False, **tool} for tool in tools]
    if schema:
        request["text"] = {"format": {"type": "json_schema", "name": "verdict", "strict": True, "schema": schema}}
    return {"model": model.name} | request | model.params


def text_in(event: Json) -> str:
    return str(event["delta"]) if event.get("type") == "response.output_text.delta" else ""


def assemble(events: list[Json]) -> Json:
    endings = ("response.completed", "response.incomplete", "response.failed")
    final: Json = [event["response"] for event in events if event.get("type") in endings][-1]
    return final


def read(body: Json) -> Reply:
    items, usage = body["output"], body.get("usage")
    if body.get("status") not in (None, "completed", "incomplete"):
        raise ValueError("the response is not finished")
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    filtered = (body.get("incomplete_details") or {}).get("reason") == "content_filter"
    refused = filtered or any(part["type"] == "refusal" for part in parts)
    return Reply(
        read_messages(
            [item for item in items if item["type"] in ("message", "reasoning") or item["type"].endswith("_call")]
        ),
        items,
        count_in(usage, "input_tokens"),
        count_in(usage, "output_tokens"),
        count_in(usage, "input_tokens_details", "cached_tokens") or 0,
        cut_short="refused" if refused else "truncated" if body.get("status") == "incomplete" else None,
        hosted={item.get("call_id") or item.get("id") or "" for item in items if item["type"] != "function_call"},
    )
