"""Building and reading our own messages. They are OpenAI's chat shape, plus `error` on a failed tool's result.

A message that has just been read may also have `thinking`, which a transcript then takes out.
"""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.problems import Unmeasurable
from evalsuite.text.structures import structure_or_text
from evalsuite.text.thinking import join_thoughts
from evalsuite.values.jsonio import nests_too_deeply, structure_or_literal
from evalsuite.values.quoting import as_text, quote

Message = dict[str, Any]
_PLAIN_CALL = {"name", "arguments"}
TOOL_NAME = re.compile(r"\w[\w .:/-]*")
BARE_ARGUMENT = "(unnamed)"
"""The name of a tool's only argument, where a trace has just its value."""
ARGUMENT_KEYS = ("arguments", "args", "kwargs", "input", "parameters")


class ToolCall(Struct, frozen=True, omit_defaults=True):
    name: str
    arguments: Any
    """A mapping, or the text as the model wrote it when that is not valid JSON."""
    result: Any
    error: str | None
    with_previous: bool = False
    """It was made in the same message as the call before it, so the two have no order."""
    lacks_arguments: bool = False
    """Some or all of them were not recorded, so `arguments` has only those that were."""


def says_error(mapping: dict[str, Any]) -> bool:
    return any(mapping.get(key) in (True, "true") for key in ("isError", "is_error"))


def error_in(result: Any) -> str | None:
    """What went wrong, where a tool's result itself says that it is an error, as an MCP server's does."""
    if isinstance(result, str) and ("isError" in result or "is_error" in result):
        result = structure_or_literal(result)
    if not (isinstance(result, dict) and says_error(result)):
        return None
    parts = result["content"] if isinstance(result.get("content"), list) else []
    return " ".join(as_text(p["text"]) for p in parts if isinstance(p, dict) and p.get("text")) or as_text(result)


def first_of(mapping: dict[str, Any], *keys: str) -> Any:
    return next((mapping[key] for key in keys if mapping.get(key) is not None), None)


def _parsed(arguments: Any) -> Any:
    if isinstance(arguments, str) and nests_too_deeply(arguments):
        raise Unmeasurable(say("error.arguments-too-deep", limit=limits.NESTING))
    return structure_or_text(arguments or {})


def read_call(call: Any) -> ToolCall:
    if isinstance(call, str) and TOOL_NAME.fullmatch(call):
        return ToolCall(call, {}, None, None)
    if isinstance(call, dict):
        if call.keys() <= _PLAIN_CALL and type(name := call.get("name")) is str and name:
            return ToolCall(name, _parsed(call["arguments"]) if "arguments" in call else {}, None, None)
        inner = next((call[key] for key in ("function", "custom") if isinstance(call.get(key), dict)), call)
        if name := inner.get("name") or inner.get("tool_name") or inner.get("tool"):
            arguments = inner.get("arguments") or first_of(inner, *ARGUMENT_KEYS)
            result = first_of(call, "result", "output")
            error = call.get("error") or (says_error(call) and (result or "failed")) or error_in(result)
            lacks = call.get("lacks_arguments") is True
            together = call.get("with_previous") is True
            return ToolCall(str(name), _parsed(arguments), result, as_text(error) if error else None, together, lacks)
    raise Unmeasurable(say("error.not-a-call", call=quote(call)))


class MessageBuilder:
    """Collects texts, images, calls and results, in order, into messages."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._role = "assistant"
        self._open: Message | None = None

    def begin(self, role: str) -> None:
        # Thinking that came as an item of its own belongs with what the agent says next.
        pending = self._open
        has_only_thought = (
            pending is not None and pending.keys() == {"role", "content", "thinking"} and not pending["content"]
        )
        self._role, self._open = role, pending if has_only_thought and role == "assistant" else None

    def _message(self, role: str) -> Message:
        if self._open is None or self._open["role"] != role:
            self._open = {"role": role, "content": ""}
            self.messages.append(self._open)
        return self._open

    def text(self, text: str) -> None:
        if self._open and self._open.get("tool_calls") and self._open["content"] and text:
            text = "\n" + text
        message = self._message(self._role)
        if isinstance(message["content"], list):
            message["content"].append({"type": "text", "text": text})
        else:
            message["content"] += text

    def thinking(self, text: str) -> None:
        message = self._message(self._role)
        message["thinking"] = join_thoughts([message.get("thinking", ""), text])

    def image(self, url: str) -> None:
        message = self._message(self._role)
        if isinstance(text := message["content"], str):
            message["content"] = [{"type": "text", "text": text}] if text else []
        message["content"].append({"type": "image_url", "image_url": {"url": url}})

    def call(self, call_id: Any, source: Any) -> None:
        call = read_call(source)
        function = {"name": call.name, "arguments": as_text(call.arguments)}
        entry = {"id": str(call_id or ""), "type": "function", "function": function}
        self._message("assistant").setdefault("tool_calls", []).append(entry)

    def result(self, call_id: Any, content: Any, error: Any = None) -> None:
        self._open = None
        message = self._message("tool")
        message["tool_call_id"] = str(call_id or "")
        parts = content if isinstance(content, list) else []
        if parts and all(isinstance(p, dict) and p.get("type") in ("text", "input_text", "image") for p in parts):
            message["content"] = "".join(part.get("text") or "" for part in parts)
            for part in parts:
                if part["type"] == "image":
                    self.image(image_address(part))
        elif content is not None:
            message["content"] = as_text(content)
        if error := error or error_in(content):
            message["error"] = (text_of(message) or "failed") if error is True else as_text(error)
        self._open = None


def image_address(part: dict[str, Any]) -> str:
    source = first_of(part, "image_url", "source", "image") or part
    if isinstance(source, str):
        return source
    if data := first_of(source, "data", "base64"):
        return f"data:{first_of(source, 'media_type', 'mime_type', 'mimeType') or 'image/png'};base64,{data}"
    return str(first_of(source, "url", "uri", "path", "file_id") or "")


def text_of(message: Message) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def images_in(message: Message) -> list[str]:
    content = message["content"]
    return [] if isinstance(content, str) else [part["image_url"]["url"] for part in content if "image_url" in part]


def last_answer(messages: list[Message]) -> str:
    """The text of the agent's last message. Where that is empty, an earlier "Let me check" does not stand in."""
    return next((text_of(message) for message in reversed(messages) if message["role"] == "assistant"), "")


def calls_in(messages: list[Message]) -> list[ToolCall]:
    """Every call with its result. Servers omit and repeat ids, so a result goes to the nearest open call."""
    calls: list[ToolCall] = []
    waiting: list[tuple[str, int]] = []
    for message in messages:
        if made := message.get("tool_calls"):
            waiting = [(entry["id"], index) for index, entry in enumerate(made, len(calls))] + waiting
            calls += [read_call(made[0]), *(replace(read_call(entry), with_previous=True) for entry in made[1:])]
        if message["role"] == "tool":
            if not calls:
                raise Unmeasurable(say("error.result-without-call"))
            wanted = message.get("tool_call_id")
            exact = (i for i, (call_id, _) in enumerate(waiting) if call_id == wanted)
            loose = (i for i, (call_id, _) in enumerate(waiting) if not call_id or not wanted)
            if (index := next(exact, next(loose, None))) is not None:
                answered = waiting.pop(index)[1]
                calls[answered] = replace(calls[answered], result=text_of(message), error=message.get("error"))
    return calls
