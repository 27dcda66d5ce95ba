"""One small adapter for each shape of message. A shape that none of them knows is an error."""

from collections.abc import Callable
from typing import Any

from evalsuite.i18n import say
from evalsuite.problems import Unmeasurable
from evalsuite.records.messages.chat import Message, MessageBuilder, first_of, image_address, says_error
from evalsuite.records.messages.thinking import as_sent
from evalsuite.text.structures import is_missing, structure_or_text
from evalsuite.text.thinking import join_thoughts
from evalsuite.values.quoting import as_text, quote

Raw = dict[str, Any]

_ROLES = {
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_TEXT_PARTS = {"text", "input_text", "output_text", "refusal"}
_IMAGE_PARTS = {"image", "image_url", "input_image", "output_image"}
_CALL_PARTS = ("tool_use", "tool_call", "function_call")
_RESULT_PARTS = ("tool_result", "function_result", "tool_call_response")
THINKING_KEYS = ("reasoning_content", "reasoning", "thinking", "reasoning_details")
_SILENT_WORDS = ("audio", "video", "file", "document", "usage", "compaction", "search_result")
_CALL_KEYS = {"tool_calls", "invalid_tool_calls", "tool_call_chunks", "function_call", "tool_call_id", "tool_name"}


def _unknown(value: Any) -> Unmeasurable:
    return Unmeasurable(say("error.unknown-shape", value=quote(value)))


def _role(value: Any) -> str:
    name = value.get("value") if isinstance(value, dict) else value
    if (role := _ROLES.get(str(name).lower())) is None:
        raise _unknown({"role": value})
    return role


def _thought(value: Any) -> str:
    """The words of a reasoning part, however its vendor nests them. Signed or encrypted data has none."""
    if isinstance(value, list):
        return join_thoughts([_thought(item) for item in value])
    if isinstance(value, dict):
        keys = ("thinking", "text", "content", "summary", "reasoningText", *THINKING_KEYS)
        return next(filter(None, (_thought(value.get(key)) for key in keys)), "")
    return value if isinstance(value, str) else ""


def _content(content: Any, out: MessageBuilder) -> None:
    """Text, or typed parts. The vendors' part types do not collide, so one reader serves them all."""
    if isinstance(content, dict) and "type" in content:
        content = [content]
    if not (isinstance(content, list) and content):
        out.text("" if is_missing(content) or content == [] else as_text(content))
        return
    for part in content:
        if isinstance(part, str):
            out.text(part)
        elif isinstance(part, dict):
            _typed_part(part, out) if "type" in part else _gemini_part(part, out)
        else:
            raise _unknown(part)


def _typed_part(part: Raw, out: MessageBuilder) -> None:
    kind = str(part["type"])
    call_id = first_of(part, "call_id", "tool_use_id", "tool_call_id", "id")
    if kind in _TEXT_PARTS:
        out.text(as_text(first_of(part, "text", "refusal", "content") or ""))
    elif kind in _IMAGE_PARTS:
        out.image(image_address(part))
    elif kind in ("data", "uri", "blob"):
        if str(first_of(part, "media_type", "mime_type", "modality")).startswith("image"):
            out.image(image_address(part))
    elif kind.endswith(_CALL_PARTS):
        out.call(call_id, {"name": kind.removesuffix("_tool_call"), **{k: v for k, v in part.items() if v}}
                 if kind.endswith("_tool_call") and "tool_name" not in part else part)  # fmt: skip
    elif kind.endswith(_RESULT_PARTS):
        error = part.get("exception") or says_error(part)
        out.result(call_id, first_of(part, "content", "result", "response", "output"), error)
    elif "think" in kind or "reason" in kind:
        out.thinking(_thought(part))
    elif not any(word in kind for word in _SILENT_WORDS):
        raise _unknown(part)


def _gemini_part(part: Raw, out: MessageBuilder) -> None:
    """Bedrock's parts, which have no `type` either, are read here too."""
    if call := first_of(part, "functionCall", "function_call", "toolUse"):
        out.call(first_of(call, "id", "toolUseId"), call)
    elif result := part.get("toolResult"):
        content = "".join(as_text(first_of(block, "text", "json") or "") for block in result["content"])
        out.result(result.get("toolUseId"), content, result.get("status") == "error")
    elif result := first_of(part, "functionResponse", "function_response"):
        out.result(result.get("id"), result.get("response"))
    elif media := first_of(part, "inlineData", "inline_data"):
        _typed_part({**media, "type": "blob", "mime_type": first_of(media, "mimeType", "mime_type")}, out)
    elif part.get("thought") or "reasoningContent" in part:
        out.thinking(_thought(part.get("reasoningContent", part)))
    elif "text" not in part:
        raise _unknown(part)
    else:
        out.text(part["text"] or "")


def _chat(message: Raw, out: MessageBuilder) -> None:
    """OpenAI Chat Completions and Anthropic Messages."""
    role = _role(message["role"])
    strange = [
        k for k, v in message.items() if v and k not in _CALL_KEYS and ("tool" in k.lower() or "call" in k.lower())
    ]
    if (strange and role == "assistant") or not message.keys() & {"content", "refusal", *_CALL_KEYS, *THINKING_KEYS}:
        raise _unknown(message)
    if role == "tool":
        error = message.get("error") or says_error(message) or message.get("status") == "error"
        out.result(message.get("tool_call_id"), message.get("content"), error)
        return
    out.begin(role)
    if role == "assistant" and (thought := next(filter(None, (_thought(message.get(k)) for k in THINKING_KEYS)), "")):
        out.thinking(thought)
    _content(message.get("content") or message.get("refusal") or message.get("content"), out)
    legacy = [message["function_call"]] if message.get("function_call") else []
    for call in message.get("tool_calls") or legacy:
        out.call(call.get("id") if isinstance(call, dict) else None, call)


def _langchain(message: Raw, out: MessageBuilder) -> None:
    body = first_of(message, "kwargs", "data") or message
    role = str(message["id"][-1]).removesuffix("Message") if "lc" in message else message.get("type")
    calls: Any = [*(body.get("tool_calls") or []), *(body.get("invalid_tool_calls") or [])]
    extras = body.get("additional_kwargs") or {}
    calls = calls or extras.get("tool_calls")
    content = body.get("content")
    if calls and isinstance(content, list):
        # Providers' own blocks repeat the calls that LangChain has already gathered.
        content = [p for p in content if not (isinstance(p, dict) and p.get("type") in _CALL_PARTS)]
    kept = {key: body.get(key) for key in ("tool_call_id", "status")}
    kept |= {key: extras.get(key) for key in ("function_call", *THINKING_KEYS)}
    _chat({**kept, "role": body.get("role") or role, "content": content, "tool_calls": calls}, out)


def _parts(message: Raw, out: MessageBuilder) -> None:
    """Agent Framework (`contents`), OpenTelemetry GenAI and Gemini (`parts`)."""
    out.begin(_role(message["role"]))
    _content(first_of(message, "contents", "parts") or [], out)


def _responses_item(item: Raw, out: MessageBuilder) -> None:
    kind, call_id = item["type"], first_of(item, "call_id", "id")
    if kind == "reasoning":
        if thought := _thought(item):
            out.begin("assistant")
            out.thinking(thought)
    elif kind.endswith("_call_output"):
        out.result(call_id, item.get("output"))
    elif kind.endswith("_call"):
        hosted = {"name": kind.removesuffix("_call"), "arguments": item.get("action")}
        out.call(call_id, item if item.get("name") or kind == "function_call" else hosted)
        if error := item.get("error") or item.get("status") == "failed":
            out.result(call_id, item.get("output"), error)
        elif item.get("output") is not None:
            out.result(call_id, item["output"])


def _pydantic_ai(message: Raw, out: MessageBuilder) -> None:
    out.begin("assistant")
    for part in message["parts"]:
        kind, content = part["part_kind"], part.get("content")
        if kind.endswith("tool-call"):
            out.call(part.get("tool_call_id"), part)
        elif kind.endswith("tool-return"):
            out.result(part.get("tool_call_id"), content, part.get("outcome") in ("failed", "denied"))
        elif kind == "retry-prompt" and part.get("tool_name"):
            out.result(part.get("tool_call_id"), content, True)
        elif kind == "thinking":
            out.thinking(content or "")
        elif kind == "text":
            out.text(content or "")
        elif kind in ("system-prompt", "user-prompt"):
            out.begin(kind.removesuffix("-prompt"))
            for piece in content if isinstance(content, list) else [content]:
                out.text(piece) if isinstance(piece, str) else out.image(image_address(piece))


def _adapter(message: Any, among_responses: bool) -> Callable[[Raw, MessageBuilder], None]:
    if isinstance(message, dict):
        kind = message.get("type")
        if message.get("kind") in ("request", "response") and "parts" in message:
            return _pydantic_ai
        if "lc" in message or (isinstance(kind, str) and (kind.lower() in _ROLES or kind == "chat")):
            if message.keys() & {"content", "data", "kwargs"}:
                return _langchain
        if "role" in message and message.keys() & {"additional_kwargs", "invalid_tool_calls"}:
            return _langchain
        if "role" in message:
            return _parts if message.keys() & {"contents", "parts"} else _chat
        if isinstance(kind, str) and (_is_responses_item(message) or (among_responses and _is_silent(message))):
            return _responses_item
    raise _unknown(message)


def _is_responses_item(item: Any) -> bool:
    kind = str(item.get("type")) if isinstance(item, dict) else ""
    return kind in ("reasoning", "mcp_list_tools") or kind.endswith(("_call", "_call_output"))


def _is_silent(item: Raw) -> bool:
    return not item.keys() & {"content", "text", "name", "arguments", "call_id"}


def read_messages(messages: Any) -> list[Message]:
    if not isinstance(messages := structure_or_text(messages), list):
        raise Unmeasurable(say("error.messages-not-list", messages=quote(messages)))
    # The Responses API keeps adding item types. Beside its known ones, those with no text or call are passed over.
    among_responses = any(
        _is_responses_item(m) or (isinstance(m, dict) and m.get("type") == "message") for m in messages
    )
    out = MessageBuilder()
    for message in messages:
        if isinstance(message, list) and len(message) == 2 and isinstance(message[0], str):
            message = {"role": message[0], "content": message[1]}
        try:
            _adapter(message, among_responses)(message, out)
        except (KeyError, TypeError, AttributeError, IndexError):
            raise _unknown(message) from None
    return out.messages


def as_messages(prompt: Any) -> list[Message]:
    """A sample's input as messages. Data that is not a conversation is one user message."""
    if isinstance(prompt, dict) and isinstance(prompt.get("messages"), list):
        prompt = prompt["messages"]
    if isinstance(prompt, list) and prompt and all(isinstance(item, dict) for item in prompt):
        if all(item.get("type") in (*_TEXT_PARTS, *_IMAGE_PARTS) for item in prompt):
            return read_messages([{"role": "user", "content": prompt}])
        if any("role" in item or item.get("type") in ("human", "ai") for item in prompt):
            return list(map(as_sent, read_messages(prompt)))
    return [] if prompt is None else [{"role": "user", "content": as_text(prompt)}]
