"""Builds data from YAML parser events, keeping positions and what was typed.

PyYAML's own constructors would turn `no` into false and `12:30` into 750, and let a repeated key win silently.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from evalsuite import limits
from evalsuite.documents import typing_slips
from evalsuite.documents.files import read_text
from evalsuite.documents.node import Document, Node
from evalsuite.problems import Place, Problems, SuiteError, refuse, shown_path
from evalsuite.text.structures import NUMBER, written_float

Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"true": True, "false": False, "null": None, "": None}
LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


def load_yaml(path: Path, problems: Problems, asked_at: Place | None = None, encoding: str | None = None) -> Node:
    text = read_text(path, limits.YAML_BYTES, asked_at, encoding)
    return parse_yaml(text, Document(shown_path(path), path.parent), problems)


def parse_yaml(text: str, document: Document, problems: Problems) -> Node:
    document.source_lines = LINE_BREAK.split(text)
    try:
        return Node(_Builder(text, document, problems).whole(), document, 1)
    except yaml.YAMLError as error:
        problems.extend(typing_slips.explain_syntax_error(error, document))
        problems.raise_if_any()
        raise


def unquoted_value(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "-0123456789" and (number := NUMBER.fullmatch(text)):
        return written_float(text) if number[1] or number[2] or text == "-0" else int(text)
    return text


def _mappings_in(value: Any) -> list[Any] | None:
    """What `<<` can merge."""
    items = value if isinstance(value, list) else [value]
    return items if all(isinstance(item, dict) for item in items) else None


class _Builder:
    def __init__(self, text: str, document: Document, problems: Problems) -> None:
        self._next: Callable[[], Any] = Parser(text).get_event
        self._document, self._problems = document, problems
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = 0  # values so far, each alias counted in full
        self._deepest = 0
        self._may_have_slips = typing_slips.SUSPECT.search(text) is not None

    def whole(self) -> Any:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            return None
        value = self._value(self._next(), 0)
        self._next()
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and getattr(event, "value", True):
                raise refuse("second-document", self._place(event))
        return value

    def _place(self, event: Any) -> Place:
        return self._document.place(event.start_mark.line + 1)

    def _value(self, event: Any, depth: int, key: str = "", in_brackets: bool = False) -> Any:
        kind, size_before, deepest_before = type(event), self._size, self._deepest
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        self._size += 1
        self._deepest = depth
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self._problems.add("needs-quotes.tag", self._place(event))
        if kind is yaml.ScalarEvent:
            self._size += len(event.value) // 50
            value = self._scalar(event, key, in_brackets)
        elif depth >= limits.NESTING:
            raise self._too_deep(event)
        else:
            value = (
                self._mapping(event, depth + 1) if kind is yaml.MappingStartEvent else self._list(event, depth + 1, key)
            )
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size_before, self._deepest - depth)
        if deepest_before > self._deepest:
            self._deepest = deepest_before
        return value

    def _too_deep(self, event: Any) -> SuiteError:
        return SuiteError(typing_slips.too_deep(self._place(event)))

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise refuse("unknown-anchor", self._place(event), anchor=event.anchor)
        value, size, height = self._anchors[event.anchor]
        self._size += size
        self._deepest = max(self._deepest, depth + height)
        if self._deepest > limits.NESTING:
            raise self._too_deep(event)
        if self._size > limits.YAML_VALUES:
            raise refuse("too-many-aliases", self._place(event), limit=limits.YAML_VALUES)
        return value

    def _scalar(self, event: Any, key: str, in_brackets: bool) -> Any:
        text = event.value
        if self._may_have_slips:
            self._problems.extend(typing_slips.in_scalar(event, key, in_brackets, self._document))
        return text if event.style or event.tag else unquoted_value(text)

    def _list(self, start: Any, depth: int, key: str) -> list[Any]:
        items: list[Any] = []
        lines: dict[Any, int] = {}
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            lines[len(items)] = event.start_mark.line + 1
            item = self._value(event, depth, key, start.flow_style)
            # An empty item is blank text, which leaves None to mean a typed `null`.
            items.append("" if item is None and getattr(event, "value", None) == "" else item)
        self._document.remember(items, lines)
        return items

    def _mapping(self, start: Any, depth: int) -> Any:
        entries: dict[str, Any] = {}
        lines: dict[Any, int] = {}
        inherited: list[Any] = []
        while type(event := self._next()) is not yaml.MappingEndEvent:
            line = event.start_mark.line + 1
            if type(event) is not yaml.ScalarEvent:
                self._value(event, depth)
                self._value(self._next(), depth)
                self._problems.extend([typing_slips.unquoted_braces(self._place(event))])
                inherited.append("{{ output }}")
                continue
            key = event.value
            value = self._value(self._next(), depth, key)
            if key == "<<" and not event.style and (parents := _mappings_in(value)) is not None:
                inherited += parents
            elif key in entries:
                self._problems.add("repeated-key", self._place(event), key=key, line=lines[key])
            else:
                entries[key], lines[key] = value, line
        for parent in inherited:
            if not isinstance(parent, dict):
                return parent  # it stands in for unquoted braces, which have been reported
            entries, lines = parent | entries, self._document.lines[id(parent)] | lines
        self._document.remember(entries, lines)
        return entries
