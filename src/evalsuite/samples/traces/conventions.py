"""What a span's attributes mean, in OpenTelemetry GenAI (new and old), Google ADK and OpenInference."""

import re
from contextlib import suppress
from typing import Any, Literal

from evalsuite.problems import Unmeasurable
from evalsuite.records.messages import Message, read_messages
from evalsuite.records.messages.chat import first_of
from evalsuite.records.messages.shapes import THINKING_KEYS
from evalsuite.records.messages.thinking import thoughts_in
from evalsuite.samples.traces.payloads import messages_in, passages_in, reply_in
from evalsuite.samples.traces.span import Span
from evalsuite.text.structures import structure_or_text
from evalsuite.values.quoting import as_text

HIDDEN = re.compile(r"(?i)__REDACTED__|[\[<](redacted|masked|elided|scrubbed)\b[^\]>]*[\]>]")
_THINKING = ("thinking", "reasoning")
_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content", "call_llm")
_MODEL_KEYS = ("gen_ai.request.model", "gen_ai.prompt.0.role", "gen_ai.completion.0.role", "gen_ai.usage.input_tokens")


def role_of(span: Span) -> Literal["agent", "model", "tool"] | None:
    attributes = span.attributes
    operation, kind = attributes.get("gen_ai.operation.name"), attributes.get("openinference.span.kind")
    names_a_tool = not (operation or kind) and ("gen_ai.tool.name" in attributes or "ai.toolCall.name" in attributes)
    if operation == "execute_tool" or kind == "TOOL" or attributes.get("traceloop.span.kind") == "tool" or names_a_tool:
        # Google ADK adds one span that merges parallel calls, beside each call's own.
        return None if "(merged" in span.name else "tool"
    if operation in ("invoke_agent", "invoke_workflow") or kind in ("AGENT", "CHAIN"):
        return "agent"
    if operation in _MODEL_OPERATIONS or kind == "LLM":
        return "model"
    return "model" if not operation and any(key in attributes for key in _MODEL_KEYS) else None


def content(attributes: dict[str, Any], *keys: str) -> Any:
    value = first_of(attributes, *keys)
    return None if isinstance(value, str) and HIDDEN.fullmatch(value) else value


def _numbered(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """`prefix.N.rest` attributes as a list of {rest: value}, in the order of N."""
    items: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key.removeprefix(prefix).partition(".")
            if index.isdecimal():
                items.setdefault(int(index), {})[rest.removeprefix("message.").removeprefix("tool_call.")] = value
    return [items[index] for index in sorted(items)]


def _flattened(message: dict[str, Any], role: str) -> dict[str, Any]:
    parts: dict[bool, list[str]] = {True: [], False: []}
    for part in _numbered(message, "contents."):
        parts[part.get("message_content.type") in _THINKING].append(content(part, "message_content.text") or "")
    calls = [
        {
            "id": call.get("id"),
            "name": first_of(call, "name", "function.name"),
            "arguments": first_of(call, "arguments", "function.arguments"),
        }
        for call in _numbered(message, "tool_calls.")
    ]
    pieces = [as_text(content(piece, "") or "") for piece in _numbered(message, "content.")]
    text = content(message, "content") or "".join([*parts[False], *pieces])
    thinking = content(message, *THINKING_KEYS) or "\n\n".join(parts[True])
    if message.get("role") in _THINKING:  # OpenLLMetry gives thinking a message of its own
        return {"role": "assistant", "content": "", "tool_calls": calls, "thinking": text}
    said = {"content": text, "tool_calls": calls, "thinking": thinking, "tool_call_id": message.get("tool_call_id")}
    return {"role": message.get("role") or role, **said}


def messages_of(span: Span, side: Literal["input", "output"]) -> list[Message] | None:
    """What went into or came out of a span; None when the content was not recorded."""
    attributes, role = span.attributes, "user" if side == "input" else "assistant"
    if listed := content(attributes, f"gen_ai.{side}.messages"):
        written = [{"role": role, **structure_or_text(m)} for m in structure_or_text(listed)]
        # Of what went in, only the question is wanted, so the rest may be in any shape.
        return messages_in(written) if side == "input" else read_messages(written)
    if side == "output" and role_of(span) == "model" and (reply := reply_in(attributes.get("gen_ai.output"))):
        return reply
    old = "gen_ai.prompt." if side == "input" else "gen_ai.completion."
    flat = [_flattened(m, role) for m in _numbered(attributes, old) or _numbered(attributes, f"llm.{side}_messages.")]
    if any(message["content"] or message["tool_calls"] or message["thinking"] for message in flat):
        return read_messages(flat)
    adk = structure_or_text(attributes.get("gcp.vertex.agent.llm_" + ("request" if side == "input" else "response")))
    if isinstance(adk, dict) and (turns := adk.get("contents") or ([adk["content"]] if adk.get("content") else None)):
        return read_messages([{"role": role, **turn} for turn in turns])
    return _state_with_thinking(span) if side == "output" else None


def _state_with_thinking(span: Span) -> list[Message] | None:
    """An agent's plain output is graded as it stands, unless it is a reply or a conversation with thinking in it."""
    state = structure_or_text(content(span.attributes, "output.value"))
    with suppress(Unmeasurable):
        said = read_messages(state.get("messages") or [state.get("content")]) if isinstance(state, dict) else []
        return said if any(thoughts_in(said)) else None
    return None


def value_of(span: Span, side: Literal["input", "output"]) -> Any:
    """OpenInference's plain input or output, unwrapped when it is a mapping around one text."""
    value = structure_or_text(content(span.attributes, f"{side}.value"))
    keys = (
        ("input", "question", "query")
        if side == "input"
        else ("output", "answer", "result", "generation", "response", "reply")
    )
    inner = first_of(value, *keys) if isinstance(value, dict) else None
    return inner if isinstance(inner, str) else value


def passages_of(span: Span) -> list[str] | None:
    """None for a span that is no retriever's, or whose documents were not recorded."""
    attributes = span.attributes
    if (
        attributes.get("openinference.span.kind") != "RETRIEVER"
        and attributes.get("gen_ai.operation.name") != "retrieval"
    ):
        return None
    if documents := _numbered(attributes, "retrieval.documents."):
        return [as_text(text) for one in documents if (text := content(one, "document.content"))] or None
    found = content(attributes, "gen_ai.retrieval.documents", "output.value")
    return None if found is None else passages_in(found)


def usage_of(span: Span, name: str) -> float | None:
    amount = first_of(span.attributes, *USAGE_KEYS[name])
    if amount is None and name == "cost_usd":
        halves = [span.attributes.get(f"gen_ai.usage.{side}_cost") for side in ("input", "output")]
        return sum(float(half) for half in halves if half) if any(halves) else None
    return None if amount is None else float(amount)


USAGE_KEYS = {
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    "cost_usd": ("gen_ai.usage.cost", "llm.cost.total", "operation.cost"),
}
