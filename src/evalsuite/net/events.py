"""Bytes as they arrive, as events: server-sent events, JSON lines, or one JSON document."""

import re
from typing import Any, Literal, NamedTuple

from evalsuite.text.structures import decoder

DONE = "[DONE]"
_LINE_END = re.compile(rb"\r\n|\r|\n")
_FIELD = re.compile(r"(data|event):")
_BESIDE_EVENTS = re.compile(r"\s*$|:|id:|retry:")
_NAMED_LINE = re.compile(r'([0-9a-k]):(?=["{\[])')
"""Version 4 of Vercel's AI SDK writes lines such as 0:"Hello", and its errors under 3."""
_BETWEEN_VALUES = re.compile(r"[\s\x1e]*")


class Event(NamedTuple):
    name: str
    data: Any
    """Its JSON, or else its text."""
    text: str
    at_ms: float = 0
    """When it arrived, by the trial's stopwatch."""

    @property
    def fields(self) -> dict[str, Any]:
        return self.data if isinstance(self.data, dict) else {}

    @property
    def is_done(self) -> bool:
        return isinstance(self.data, str) and self.data.strip() == DONE

    @property
    def is_error(self) -> bool:
        """It says so in one of the usual ways."""
        fields = self.fields
        kinds = (self.name, *(fields.get(key) for key in ("type", "event", "object", "status")))
        has_failing_code = str(fields.get("code"))[:1] in "45" and len(str(fields.get("code"))) == 3
        says_so = any(kind in ("error", "failed") for kind in kinds) or fields.get("success") is False
        return says_so or has_failing_code or bool(fields.get("error"))

    @property
    def is_garbled(self) -> bool:
        """It starts as a JSON object does, but is not one."""
        return isinstance(self.data, str) and re.match(r'\s*\{\s*"', self.text) is not None


def _values_in(text: str) -> list[tuple[Any, str]]:
    """The JSON values that make up all of a text, each with its own text. Some servers put nothing between them."""
    values, position = [], 0
    while (start := _BETWEEN_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            return []
        values.append((value, text[start:position]))
    return values


def _objects_in(text: str) -> list[tuple[Any, str]]:
    values = _values_in(text) if text.lstrip("\x1e \t\r\n").startswith("{") else []
    return values if all(isinstance(value, dict) for value, _ in values) else []


class EventReader:
    """The first line that says anything decides the framing, because servers' content types are often wrong."""

    def __init__(self) -> None:
        self.framing: Literal["unknown", "sse", "lines", "whole"] = "unknown"
        self._unfinished = bytearray()
        self._after_return = False
        self._lines: list[str] = []
        """The data of the event that is open, or all of a reply that is one document."""
        self._name, self._is_first_line = "", True

    def feed(self, chunk: bytes, at_ms: float = 0) -> list[Event]:
        *ended, rest = _LINE_END.split(chunk.removeprefix(b"\n") if self._after_return else chunk)
        self._after_return = chunk.endswith(b"\r") if chunk else self._after_return
        events = []
        for end in ended:
            events += self._take(self._whole_line(end), at_ms)
        self._unfinished += rest
        return events

    def close(self, at_ms: float = 0) -> list[Event]:
        """The standard drops a last event with no blank line after it, but Coze ends its streams so."""
        events = self._take(self._whole_line(b""), at_ms)
        if self.framing == "sse":
            return events + self._dispatch(at_ms)
        return events + [Event("", value, text, at_ms) for value, text in _objects_in("\n".join(self._lines))]

    def _whole_line(self, end: bytes) -> str:
        line = (self._unfinished + end).decode("utf-8-sig" if self._is_first_line else "utf-8", errors="replace")
        self._unfinished, self._is_first_line = bytearray(), False
        return line

    def _take(self, line: str, at_ms: float) -> list[Event]:
        if self.framing == "unknown" and not _BESIDE_EVENTS.match(line):
            is_json = _objects_in(line) or ((named := _NAMED_LINE.match(line)) and _values_in(line[named.end() :]))
            self.framing = "sse" if _FIELD.match(line) else "lines" if is_json else "whole"
        if self.framing == "sse":
            return self._take_field(line, at_ms)
        if self.framing == "whole":
            self._lines.append(line)
        elif self.framing == "lines" and line.strip():
            name, text = (
                ("error" if named[1] == "3" else named[1], line[named.end() :])
                if (named := _NAMED_LINE.match(line))
                else ("", line)
            )
            return [Event(name, value, own, at_ms) for value, own in _values_in(text) or [(text, text)]]
        return []

    def _take_field(self, line: str, at_ms: float) -> list[Event]:
        if not line:
            return self._dispatch(at_ms)
        field, _, value = line.partition(":")
        if field == "data":
            self._lines.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.strip()
        elif _objects_in(line):
            # A server that fails in mid-stream may write its error with no framing at all.
            return [*self._dispatch(at_ms), *(Event("", value, text, at_ms) for value, text in _objects_in(line))]
        return []

    def _dispatch(self, at_ms: float) -> list[Event]:
        name, lines, self._name, self._lines = self._name, self._lines, "", []
        if not lines:
            return []
        text = "\n".join(lines)
        if len(values := _values_in(text)) == 1 and isinstance(values[0][0], dict | list | str):
            return [Event(name, values[0][0], text, at_ms)]
        # Hand-written servers often leave out the blank line between events.
        if lines[1:] and all(_objects_in(line) or line.strip() == DONE for line in lines):
            return [Event(name, *found, at_ms) for line in lines for found in _objects_in(line) or [(line, line)]]
        return [Event(name, text, text, at_ms)]


def events_in(text: str) -> tuple[list[Event], bool]:
    """Those of a whole reply, and whether it is a stream."""
    reader = EventReader()
    events = [*reader.feed(text.encode(errors="replace")), *reader.close()]
    return events, is_stream(reader, events)


def is_stream(reader: EventReader, events: list[Event]) -> bool:
    """One JSON object is an ordinary reply, and so is one with prose after it."""
    return reader.framing == "sse" or (len(events) > 1 and not _is_prose(events[1]))


def _is_prose(event: Event) -> bool:
    return isinstance(event.data, str) and not (event.name or event.is_garbled or event.is_done)
