"""Message content that is not on a span, but in its events or in log records."""

from itertools import groupby
from typing import Any

from evalsuite.records.messages.chat import first_of
from evalsuite.samples.traces.conventions import role_of
from evalsuite.samples.traces.payloads import unquoted
from evalsuite.samples.traces.span import Note, Raw, Span

_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
_PART_KEYS = {"type", "text", "toolUse", "toolResult", "reasoningContent"}


def _content(value: Any) -> Any:
    """Text, or a list of parts, which may have been written as JSON and wrapped."""
    if isinstance(value, dict) and (inner := first_of(value, "parts", "content", "message")) is not None:
        return _content(inner)
    parts = unquoted(value)
    are_parts = isinstance(parts, list) and parts and all(isinstance(p, dict) and p.keys() & _PART_KEYS for p in parts)
    return parts if are_parts else value


def _message(fields: Raw, role: str) -> Raw:
    inner = unquoted(fields.get("message"))
    said = inner if isinstance(inner, dict) and inner.keys() & {"content", "tool_calls", "role"} else fields
    content = _content(first_of(said, "content", "message"))
    return {
        "role": role,
        "content": content,
        "tool_calls": unquoted(said.get("tool_calls")),
        "tool_call_id": said.get("id"),
    }


def _messages(note: Note) -> list[tuple[str, Raw]]:
    """Each with the side that it is on. One whose content was not recorded is left out."""
    body = unquoted(note.body)
    fields = note.attributes | (body if isinstance(body, dict) else {})
    if note.name in _ROLES or note.name == _CHOICE:
        role = _ROLES.get(note.name, "assistant")
        found = [("output" if note.name == _CHOICE else "input", _message(fields, role))]
    else:
        # AWS writes a span's whole conversation as one record.
        sides = ((side, fields[side]) for side in ("input", "output") if isinstance(fields.get(side), dict))
        found = [(side, _message(one, one["role"])) for side, held in sides for one in held.get("messages") or ()]
    return [(side, message) for side, message in found if message["content"] or message["tool_calls"]]


def _attributes(span: Span, notes: list[Note]) -> Raw:
    found = [message for note in notes for message in _messages(note)]
    asked, said = ([message for side, message in found if side == wanted] for wanted in ("input", "output"))
    own = {key: value for note in notes for key, value in note.attributes.items() if key.startswith("gen_ai.")}
    if role_of(span) == "tool":
        keys = {"gen_ai.tool.call.arguments": asked, "gen_ai.tool.call.result": said}
        return {key: messages[-1]["content"] for key, messages in keys.items() if messages} | own
    sides = {"gen_ai.input.messages": asked, "gen_ai.output.messages": said}
    return {key: messages for key, messages in sides.items() if messages} | own


def with_notes(spans: dict[str, Span], notes: list[Note]) -> dict[str, Span]:
    """A log with no spans still shows its models' calls."""
    for span_id, group in groupby(sorted(notes, key=lambda note: note.span_id), key=lambda note: note.span_id):
        own = list(group)
        if span_id not in spans:
            if not any(_messages(note) or "gen_ai.output.messages" in note.attributes for note in own):
                continue
            times, chat = [note.at_ns for note in own], {"gen_ai.operation.name": "chat"}
            spans[span_id] = Span(own[0].trace_id, span_id, "", "chat", min(times), max(times), chat, {}, None)
        span = spans[span_id]
        span.attributes = _attributes(span, own) | span.attributes
    return spans
