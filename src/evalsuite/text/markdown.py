"""The words that Markdown shows, and where in the source each came from."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evalsuite.text.lazy import lazy_pattern

_SIGNS = "*_`[\\&<>~"
_MARKUP = lazy_pattern(r"[*`\\]|_(?<![^\W_]_)|\][(\[:]|&#?\w+;|<[A-Za-z/]|~~|>(?<![^\s>]>)")
_STYLING_TAG = lazy_pattern(
    r"</?(?:a|b|i|u|s|em|strong|del|ins|mark|code|span|font)(?:\s[^<>]{0,300})?>", re.IGNORECASE
)
_BREAKING_TAG = lazy_pattern(r"<br\s*/?>|</?p>", re.IGNORECASE)
_ITEM_NUMBER = re.compile(rb"\s*[0-9]+[.)]")
_INLINE = ("Emphasis", "Strong", "Link", "Image")
# CommonMark leaves the marks of 请**“保证”**送达 in the text, though its writer meant bold.
# 2**3 and 138****5678 keep theirs.
_UNPAIRED = lazy_pattern(r"\*\*(?<!\*\*\*)\*?(?!\*)|~~|\*(?=[“「《（【])|\*(?<=[”」》）】：，。！？]\*)")


class _Piece(NamedTuple):
    text: str
    start: int
    end: int
    """Both count UTF-8 bytes of the source, as the parser does."""


def has_markup(text: str) -> bool:
    """The signs are quick to look for, and most answers have none. An `order_id` or a `[2]` is no markup."""
    return any(map(text.__contains__, _SIGNS)) and _MARKUP.search(text) is not None


class Shown:
    """A text without its emphasis, code marks, link addresses, escapes and entities."""

    def __init__(self, markdown: str) -> None:
        self._source = markdown.encode(errors="replace")
        self._pieces = list(_pieces(self._source))
        self.text = _UNPAIRED.sub(_hidden, "".join([piece.text for piece in self._pieces]))

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """The part of the source that gave `text[start:end]`."""
        return self._source_position(start, is_end=False), self._source_position(end, is_end=True)

    def _source_position(self, position: int, is_end: bool) -> int:
        for piece in self._pieces:
            if position < len(piece.text) + is_end:
                is_verbatim = self._source[piece.start : piece.end].decode() == piece.text
                edge = piece.end if is_end and not is_verbatim else piece.start
                return len(self._source[:edge].decode()) + position * is_verbatim
            position -= len(piece.text)
        return len(self._source.decode())


def _hidden(marks: re.Match[str]) -> str:
    """Zero-width spaces, which are read as nothing and keep every later position as it was."""
    around = marks.string[max(0, marks.start() - 1) : marks.start()] + marks.string[marks.end() : marks.end() + 1]
    is_operator = len(around) == 2 and around.isascii() and around.isalnum()
    return marks[0] if is_operator else "\u200b" * len(marks[0])


def _pieces(source: bytes) -> Iterator[_Piece]:
    import pyromark

    is_indented = False
    events: Iterator[tuple[Any, Any]] = pyromark.events_with_range(source.decode())
    for event, span in events:
        start, end = span["start"], span["end"]
        kind, value = next(iter(event.items())) if isinstance(event, dict) else (event, "")
        if kind == "Html" or (kind == "Text" and is_indented):
            yield _Piece(_line_of_prose(value), start, end)
        elif kind in ("Text", "Code"):
            yield _Piece(value, start, end)
        elif kind == "InlineHtml":
            yield _Piece(_without_tags(value), start, end)
        elif kind not in ("Start", "End"):
            yield _Piece("\n", start, end)
        else:
            is_indented = kind == "Start" and value == {"CodeBlock": "Indented"}
            yield from _edge(source, next(iter(value)) if isinstance(value, dict) else value, kind, start, end)


def _edge(source: bytes, element: str, side: str, start: int, end: int) -> Iterator[_Piece]:
    """What is left of the start or the end of an element."""
    position = start if side == "Start" else end
    if element not in _INLINE:
        yield _Piece("\n", position, position)
    # The answer "42." is an empty list item to a parser, and the stars of 2*3*4 are emphasis.
    if (element, side) == ("Item", "Start") and (number := _ITEM_NUMBER.match(source, start)):
        yield _Piece(f"{number[0].decode()} ", start, number.end())
    elif element == "Emphasis":
        mark = start if side == "Start" else end - 1
        if mark and re.fullmatch(rb"[0-9]\*[0-9]", source[mark - 1 : mark + 2]):
            yield _Piece("*", mark, mark + 1)


def _without_tags(markup: str) -> str:
    return _STYLING_TAG.sub("", _BREAKING_TAG.sub("\n", markup))


def _line_of_prose(line: str) -> str:
    """In a reply, a line that is indented or starts with a tag is seldom code, so its markup is read too."""
    import pyromark

    # The word in front makes a paragraph of any line.
    events: Iterator[Any] = pyromark.events(f"x {line}")
    words = [
        _without_tags(value) if kind == "InlineHtml" else value
        for event in events
        if isinstance(event, dict)
        for kind, value in event.items()
        if kind in ("Text", "Code", "InlineHtml")
    ]
    return "".join(words)[2:] + "\n"
