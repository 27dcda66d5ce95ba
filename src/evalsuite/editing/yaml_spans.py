"""Where each part of a YAML text starts and ends."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from evalsuite.documents.yaml_reader import LINE_BREAK, Parser

_BLANKS_AND_COMMENTS = re.compile(r"(?:\s+|#[^\r\n]*)*")
_ANCHOR_AND_TAG = re.compile(r"[&!][^\s,\]}]*(?:[ \t]+[&!][^\s,\]}]*)?")
_COLON = re.compile(r"(?:[ \t]*:)?")
_REST_OF_LINE = re.compile(r"[ \t]*(?:#[^\r\n]*)?")


@dataclass(slots=True)
class Span:
    kind: Literal["scalar", "alias", "mapping", "list"]
    start: int
    end: int
    style: str = ""
    """A scalar's quote or block mark, or "flow" for a collection in brackets."""
    column: int = 0
    """That of a block collection's keys or dashes."""
    anchor_end: int = 0
    entries: list["Entry"] = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return self.kind in ("mapping", "list") and not self.style


@dataclass(slots=True)
class Entry:
    """A key with its value, or a list's item. Outside brackets, it includes the comment that ends its line."""

    key: str | None
    start: int
    key_end: int
    head_end: int
    """After its colon or dash, and its value's anchor."""
    value: Span
    end: int


def spans_of(text: str) -> Span | None:
    """For a text that `parse_yaml` accepts. None if it holds no value."""
    return _Spans(text).whole()


class _Spans:
    def __init__(self, text: str) -> None:
        self._text, self._next = text, Parser(text).get_event
        self._line_starts = [0, *(found.end() for found in LINE_BREAK.finditer(text)), len(text)]

    def whole(self) -> Span | None:
        self._next()
        return None if isinstance(self._next(), yaml.StreamEndEvent) else self._span(self._next())

    def _offset(self, mark: Any) -> int:
        return int(self._line_starts[mark.line] + mark.column)

    def _after(self, pattern: re.Pattern[str], at: int) -> int:
        return found.end() if (found := pattern.match(self._text, at)) else at

    def _span(self, event: Any) -> Span:
        start, end, anchor_end = self._offset(event.start_mark), self._offset(event.end_mark), 0
        if isinstance(event, yaml.AliasEvent):
            return Span("alias", start, end)
        if event.anchor or event.tag:
            anchor_end = self._after(_ANCHOR_AND_TAG, start)
            start = self._after(_BLANKS_AND_COMMENTS, anchor_end)
        if isinstance(event, yaml.ScalarEvent):
            # A block of text ends with the line breaks after it.
            end = start + len(self._text[start:end].rstrip("\r\n ")) if event.style in ("|", ">") else end
            return Span("scalar", min(start, end), end, event.style or "", anchor_end=anchor_end)
        kind: Literal["mapping", "list"] = "mapping" if isinstance(event, yaml.MappingStartEvent) else "list"
        span = Span(kind, start, start, "flow" if event.flow_style else "", anchor_end=anchor_end)
        while not isinstance(inner := self._next(), yaml.CollectionEndEvent):
            span.entries.append(entry := self._entry(inner, span))
            span.end = entry.end
        if span.is_block:
            span.column = start - max(self._text.rfind(mark, max(0, start - 1000), start) for mark in "\r\n") - 1
        else:
            span.end = self._offset(inner.end_mark)
        return span

    def _entry(self, event: Any, parent: Span) -> Entry:
        key, start = None, self._offset(event.start_mark)
        if parent.kind == "mapping":
            key, key_end = getattr(event, "value", None), self._span(event).end
            head_end, event = self._after(_COLON, key_end), self._next()
        elif parent.is_block:
            start = self._after(_BLANKS_AND_COMMENTS, parent.end)
            key_end = head_end = start + 1
        else:
            key_end = head_end = start
        value = self._span(event)
        head_end = max(head_end, value.anchor_end)
        if value.start == value.end:
            value.start = value.end = head_end
        end = self._after(_REST_OF_LINE, value.end) if parent.is_block else value.end
        return Entry(key, start, key_end, head_end, value, end)
