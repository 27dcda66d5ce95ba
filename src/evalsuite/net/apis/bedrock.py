"""Amazon Bedrock's Converse."""

from urllib.parse import quote

from evalsuite.i18n import say
from evalsuite.net.apis.reply import Json, Reply, count_in
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message, images_in, read_call, read_messages, text_of
from evalsuite.records.model_config import ModelConfig

TAKES_ANY_ARGUMENT_NAME = False
_SAID = {"text", "reasoningContent", "toolUse"}


def address(base: str, model: ModelConfig) -> str:
    return f"{base}/model/{quote(model.name, safe='')}/converse"


def headers(model: ModelConfig) -> dict[str, str]:
    return {"Authorization": f"Bearer {model.api_key}"} if model.api_key else {}


def _image(url: str) -> Json:
    kind, marker, data = url.removeprefix("data:image/").partition(";base64,")
    if not marker:
        raise Unmeasurable(say("error.image-by-address"))
    return {"image": {"format": kind, "source": {"bytes": data}}}


def encode(messages: list[Message]) -> list[Json]:
    turns: list[Json] = []
    for message in messages:
        role, text = message["role"], text_of(message)
        blocks: list[Json] = [{"text": text}] if text else []
        blocks += map(_image, images_in(message))
        for entry in message.get("tool_calls", ()):
            call = read_call(entry)
            blocks.append({"toolUse": {"toolUseId": entry["id"], "name": call.name, "input": call.arguments}})
        if role == "tool":
            result = {"toolUseId": message["tool_call_id"], "content": [{"text": text}]}
            role, blocks = "user", [{"toolResult": result}]
        turns += [{"role": role, "content": blocks}] if blocks else []
    return turns


def _alternating(history: list[Json]) -> list[Json]:
    """Converse refuses two messages of one role in a row."""
    turns: list[Json] = []
    for turn in history:
        if turns and turns[-1]["role"] == turn["role"]:
            turns[-1] = turn | {"content": turns[-1]["content"] + turn["content"]}
        else:
            turns.append(turn)
    return turns


def body(model: ModelConfig, history: list[Json], tools: list[Json], schema: Json | None) -> Json:
    """Few of its models can be held to a schema, so a judge is asked in words alone."""
    request: Json = {"messages": _alternating([turn for turn in history if turn["role"] != "system"])}
    if system := [block for turn in history if turn["role"] == "system" for block in turn["content"]]:
        request["system"] = system
    if tools:
        specs = [
            {"name": t["name"], "description": t["description"] or t["name"], "inputSchema": {"json": t["parameters"]}}
            for t in tools
        ]
        request["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
    given = {key: value for key, value in model.params.items() if key != "stream"}
    return request | given | ({"toolConfig": request["toolConfig"] | given.get("toolConfig", {})} if tools else {})


def text_in(event: Json) -> str:
    return ""


def assemble(events: list[Json]) -> Json:
    raise ValueError("Converse does not stream events")


def read(body: Json) -> Reply:
    blocks, usage = body["output"]["message"]["content"], body.get("usage")
    fresh = count_in(usage, "inputTokens")
    from_cache, to_cache = (count_in(usage, f"cache{part}InputTokens") or 0 for part in ("Read", "Write"))
    cited = [(block.get("citationsContent") or {}).get("content", [block]) for block in blocks]
    return Reply(
        read_messages([{"role": "assistant", "content": [b for group in cited for b in group if b.keys() & _SAID]}]),
        [{"role": "assistant", "content": blocks}] if blocks else [],
        None if fresh is None else fresh + from_cache + to_cache,
        count_in(usage, "outputTokens"),
        from_cache,
        to_cache,
        finish_reason=body.get("stopReason"),
    )
