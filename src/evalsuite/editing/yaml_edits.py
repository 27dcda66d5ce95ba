"""Gives a YAML text other content, and keeps every character of the parts that are as before."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from evalsuite.documents.node import Document, Node
from evalsuite.documents.yaml_reader import parse_yaml
from evalsuite.editing.text_files import line_end_of
from evalsuite.editing.yaml_spans import Entry, Span, spans_of
from evalsuite.editing.yaml_values import as_lines, in_brackets
from evalsuite.problems import BadValue, Problems, SuiteError, shown_path
from evalsuite.values.jsonio import dumps

_LAST_LINE_BREAK = re.compile(r"(?:\r\n|\r|\n)[ \t]*\Z")
_BLOCK_HEADER = re.compile(r"[|>][-+\d]*([ \t]+#[^\r\n]*)?")


class _Part(NamedTuple):
    """What becomes of one entry."""

    at: int | None
    """Its index among those that are written; None if it is new."""
    key: str | None = None
    old: Any = None
    new: Any = None


def content_of(text: str, path: Path = Path()) -> Node:
    """Raises SuiteError only where the text is no YAML at all."""
    try:
        root = _parsed(text)
    except SuiteError:  # again, so that the problem names the file
        return parse_yaml(text, Document(shown_path(path), path.parent), Problems())
    return replace(root, document=replace(root.document, name=shown_path(path), folder=path.parent))


@lru_cache(maxsize=4)
def _parsed(text: str) -> Node:
    """An edit reads its result back, shows it, and starts the next edit from it."""
    return parse_yaml(text, Document("", Path()), Problems())


def rewritten(text: str, old: Any, new: Any) -> str:
    """`old` is what the text holds. Raises BadValue where only a person can tell how to change it."""
    if _same(old, new):
        return text
    # A block of text would swallow a comment that is indented under it. One in quotes does not.
    for writes_blocks in (True, False):
        editor = _Editor(text, writes_blocks)
        with suppress(SuiteError):
            content = content_of(changed := editor.whole(old, new)).value
            # An alias follows its anchor, and so may change too.
            if _same(content, new) or (editor.changed_an_anchor and _are_alike(content, new)):
                return changed
    raise BadValue("cannot-edit")


def _same(one: Any, other: Any) -> bool:
    if one is other or one != other:
        return one is other
    if isinstance(one, dict):
        return all(_same(item, other[key]) for key, item in one.items())
    return all(map(_same, one, other)) if isinstance(one, list) else dumps(one) == dumps(other)


def _are_alike(one: Any, other: Any) -> bool:
    return type(one) is type(other) and len(one) == len(other)


def _mapping_parts(entries: list[Entry], old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Part]:
    written = {entry.key for entry in entries}
    # A new key in an old one's place is that one under another name.
    renamed = {was: now for was, now in zip(old, new, strict=False) if was not in new and now not in old}
    for at, entry in enumerate(entries):
        if entry.key is None or entry.key not in old:  # `<<`, which brings keys from elsewhere
            yield _Part(at, entry.key)
        elif (key := renamed.get(entry.key, entry.key)) in new:
            yield _Part(at, key, old[entry.key], new[key])
    for key, value in new.items():
        if key not in written and key not in renamed.values() and not (key in old and _same(old[key], value)):
            yield _Part(None, key, new=value)


def _list_parts(old: list[Any], new: list[Any]) -> Iterator[_Part]:
    matcher = SequenceMatcher(None, list(map(dumps, old)), list(map(dumps, new)))
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for was, now in zip_longest(range(old_start, old_end), range(new_start, new_end)):
            if now is not None:
                yield _Part(was, None, None if was is None else old[was], new[now])


class _Editor:
    def __init__(self, text: str, writes_blocks: bool) -> None:
        self._text, self._line_end, self._writes_blocks = text, line_end_of(text), writes_blocks
        self.changed_an_anchor = False

    def whole(self, old: Any, new: Any) -> str:
        text = self._text
        if (span := spans_of(text)) is None or span.start == span.end:
            before = text if text[-1:] in "\r\n" else text + self._line_end
            return before + self._indented(as_lines(new), 0) + self._line_end
        inside = self._collection(span, old, new) or self._indented(as_lines(new), span.column)
        return text[: span.start] + inside + text[span.end :]

    def _indented(self, lines: list[str], column: int) -> str:
        """All but the first, which goes where the text has got to."""
        return self._line_end.join([lines[0], *(line and " " * column + line for line in lines[1:])])

    def _collection(self, span: Span, old: Any, new: Any) -> str | None:
        """None where nothing of the old one can stay."""
        if not (span.entries and new and type(old) is type(new)):
            return None
        parts = list(_list_parts(old, new) if span.kind == "list" else _mapping_parts(span.entries, old, new))
        text, entries = self._text, span.entries
        gaps = ["", *(text[before.end : after.start] for before, after in pairwise(entries))]
        usual_gap = self._line_end + " " * span.column if span.is_block else ", "
        if len(gaps) > 1 and "#" not in gaps[-1]:
            usual_gap = gaps[-1]
        pieces, done = list[str](), 0
        for part in parts:
            if part.at is None:
                pieces += [usual_gap * bool(pieces), self._new_entry(span, part)]
                continue
            gap = self._comments_in(gaps[done : part.at], span) + (gaps[part.at] or usual_gap)
            if not pieces:
                gap = gap.lstrip() if span.is_block else gap.lstrip().removeprefix(",").lstrip()
            pieces += [gap, self._entry(entries[part.at], span, part)]
            done = part.at + 1
        pieces.append(self._comments_in(gaps[done:], span))
        return text[span.start : entries[0].start] + "".join(pieces) + text[entries[-1].end : span.end]

    @staticmethod
    def _comments_in(gaps: list[str], parent: Span) -> str:
        """Those above entries that are removed stay."""
        return "".join(_LAST_LINE_BREAK.sub("", gap) for gap in gaps if "#" in gap and parent.is_block)

    def _new_entry(self, parent: Span, part: _Part) -> str:
        head = "-" * parent.is_block if part.key is None else in_brackets(part.key) + ":"
        last = parent.entries[-1].value
        style = last.style if parent.kind == "list" and last.style == "flow" else ""
        return self._with_value(head, part.new, parent, style, "")

    def _entry(self, entry: Entry, parent: Span, part: _Part) -> str:
        text, value = self._text, entry.value
        key = text[entry.start : entry.key_end] if part.key == entry.key else in_brackets(part.key)
        if _same(part.old, part.new):
            return key + text[entry.key_end : entry.end]
        self.changed_an_anchor |= bool(value.anchor_end)
        if inside := self._collection(value, part.old, part.new):
            return key + text[entry.key_end : value.start] + inside + text[value.end : entry.end]
        lead, tail = text[entry.head_end : value.start], text[value.end : entry.end]
        if value.style in ("|", ">") and (header := _BLOCK_HEADER.match(text, value.start)):
            tail = header[1] or ""
        comments = (lead.rstrip() if "#" in lead and parent.is_block else "") + (tail if "#" in tail else "")
        colon = ":" * (entry.key is not None and entry.key_end == entry.head_end)
        head = key + colon + text[entry.key_end : entry.head_end]
        if value.kind == "scalar" and isinstance(part.new, str) and not lead.strip(" "):
            head += lead[1:]  # people line values up
        style = value.style if value.entries or value.kind == "scalar" else ""
        return self._with_value(head, part.new, parent, style, comments)

    def _with_value(self, head: str, value: Any, parent: Span, style: str, comments: str) -> str:
        is_collection = isinstance(value, dict | list)
        if value is None and head.endswith(":") and parent.is_block:
            return head + comments
        if not parent.is_block or (style == "flow" and is_collection):
            return (head and head + " ") + in_brackets(value, style.removeprefix("flow")) + comments
        is_inner_list = isinstance(value, list) and parent.column > 0
        lines = as_lines(value, style.removeprefix("flow"), may_be_short=is_inner_list)
        if is_collection and lines[0][0] not in "[{":
            column = parent.column + 2
            if head == "-" and self._line_end not in comments:
                return self._indented([f"- {lines[0]}{comments}", *lines[1:]], column)
            return self._indented([head + comments, *lines], column)
        if lines[1:] and not (self._writes_blocks and comments.count("#") < 2 and self._line_end not in comments):
            lines = [in_brackets(value)]
        return self._indented([f"{head} {lines[0]}{comments}", *lines[1:]], parent.column)
