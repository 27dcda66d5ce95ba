"""Differences in text that a reader does not see, or pays no attention to."""

import unicodedata

from evalsuite.text.lazy import lazy_pattern

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""Scripts written without spaces: each character counts as a word, and none forms a word boundary."""
CHINESE = "\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""Chinese characters, and the Japanese kana that are written among them."""

_INVISIBLE = lazy_pattern("[\xad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]+")
# Full-width, half-width and small forms, mathematical bold and italic, and the radicals that PDF files put for
# Chinese characters. Normalising the whole text would also turn 10² into 102.
_OTHER_FORMS = lazy_pattern("[\uff01-\uff0b\uff0d-\uffee\ufe50-\ufe6b\u2f00-\u2fd5\U0001d400-\U0001d7ff]+")
# It groups thousands in １，２００, 1，200 and 12，000, but 100，200 is two numbers.
_COMMA_IN_WIDE_NUMBER = lazy_pattern(
    "，(?:(?<=[０-９]，)(?=[０-９])|(?<=[0-9]，)(?:(?=0[0-9]{2}(?![0-9]))|(?<![0-9.，][0-9]，)(?=[0-9]{3}(?![0-9]))))"
)
_PLAIN_MARKS = {
    **dict.fromkeys("‘’‚‛ʼ", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
}
_MARK = lazy_pattern(f"[{''.join(_PLAIN_MARKS)}]")
_SPACING = lazy_pattern(r"\s{2,}|[^\S ]")
_SPACE_BY_CHINESE = lazy_pattern(f" (?:(?<=[{CHINESE}] )|(?=[{CHINESE}]))")


def comparable(text: str, case_sensitive: bool = False) -> str:
    """One spelling for texts that are the same characters, however Unicode encodes them."""
    if text.isascii():
        return text if case_sensitive else text.lower()
    text = unicodedata.normalize("NFC", text)
    return text if case_sensitive else unicodedata.normalize("NFC", text.casefold())


def visible(text: str) -> str:
    """The text without its zero-width characters."""
    return text if text.isascii() else _INVISIBLE.sub("", text)


def plain_characters(text: str) -> str:
    """Ordinary letters, digits, quotes and hyphens in place of those that only look different.

    The Chinese comma and full stop stay, because between digits they end a number, where `,` and `.` may not.
    """
    if text.isascii():
        return text
    text = _COMMA_IN_WIDE_NUMBER.sub(",", visible(text))
    text = _OTHER_FORMS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return _MARK.sub(lambda mark: _PLAIN_MARKS[mark[0]], text)


def evened(text: str, case_sensitive: bool = False) -> str:
    """Plain characters, one space for any gap, and none beside a Chinese character."""
    text = _SPACING.sub(" ", plain_characters(text))
    return comparable(text if text.isascii() else _SPACE_BY_CHINESE.sub("", text), case_sensitive)


def with_plain_stops(text: str) -> str:
    """The last step after `evened`. It moves no character, so a position means the same before and after it."""
    return text.replace("，", ",").replace("。", ".")
