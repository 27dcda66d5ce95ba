"""Messages and passages in whatever a tool has recorded as a step's input or output."""

import json
from contextlib import suppress
from typing import Any

from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message, read_messages
from evalsuite.records.messages.chat import first_of
from evalsuite.samples.traces.span import Raw
from evalsuite.text.structures import structure_or_text
from evalsuite.values import paths
from evalsuite.values.quoting import as_text

_HOLDERS = ("messages", "generations", "choices", "message", "output", "input", "prompt")
_PASSAGE_KEYS = ("page_content", "pageContent", "content", "text")


def unquoted(value: Any) -> Any:
    """Exports hold JSON inside strings, sometimes twice over."""
    if isinstance(value, str) and len(value) > 1 and value[0] == value[-1] == '"':
        with suppress(ValueError):
            value = json.loads(value)
    return structure_or_text(value)


def _as_call(item: Raw) -> Raw | None:
    """any-agent and Vercel's AI SDK list a reply's calls with no message around them."""
    if name := first_of(item, "tool.name", "toolName"):
        return {"id": item.get("toolCallId"), "name": name, "arguments": first_of(item, "tool.args", "args", "input")}
    return None


def _candidates(value: Any) -> list[Any]:
    if isinstance(value, list):
        calls = [call for item in value if isinstance(item, dict) and (call := _as_call(item))]
        if calls:
            return [{"role": "assistant", "content": "", "tool_calls": calls}]
        is_pair = len(value) == 2 and value[0] in ("user", "human", "assistant", "ai", "system")
        return [value] if is_pair else [message for item in value for message in _candidates(item)]
    if not isinstance(value, dict):
        return []
    if "role" in value or "lc" in value:
        return [value]
    if held := next((found for key in _HOLDERS if (found := _candidates(value.get(key)))), None):
        return held
    return [value] if "type" in value else []


def messages_in(value: Any) -> list[Message]:
    """Those that can be read. The answer or the question may be among them though others cannot."""
    candidates = _candidates(unquoted(value))
    with suppress(Unmeasurable):
        return read_messages(candidates)
    messages: list[Message] = []
    for candidate in candidates:
        with suppress(Unmeasurable):
            messages += read_messages([candidate])
    return messages


def reply_in(value: Any) -> list[Message]:
    """What a model gave. Anything that is no message is its text."""
    value = unquoted(value)
    if value is None or value == "":
        return []
    if messages := messages_in(value):
        return messages
    text = paths.lookup(value, "generations[0][0].text")
    if text is paths.MISSING and isinstance(value, dict) and value.keys() == {"output"}:
        text = value["output"]
    return [{"role": "assistant", "content": as_text(value if text is paths.MISSING else text)}]


def passages_in(value: Any) -> list[str]:
    value = unquoted(value)
    if isinstance(value, list):
        return [passage for item in value for passage in passages_in(item)]
    if isinstance(value, dict):
        inner = first_of(value, *_PASSAGE_KEYS, "documents", "output", "kwargs", "node", "results")
        return [as_text(value)] if inner is None else [inner] if isinstance(inner, str) else passages_in(inner)
    return [as_text(value)] if value else []
