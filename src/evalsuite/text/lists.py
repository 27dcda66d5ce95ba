"""A list that was typed, pasted or printed into one cell."""

import re
from contextlib import suppress
from typing import Any

from evalsuite.text.cells import Cell
from evalsuite.text.lazy import lazy_pattern
from evalsuite.text.looks import CHINESE, visible
from evalsuite.text.structures import structure_or_text

_LONGEST_PRINTED = 100_000
_LINE_BREAK = lazy_pattern(r"[\r\n\x0b\x85\u2028\u2029]")
_USUAL_SEPARATORS = ";；、\t•"
_OTHER_WIDTH = str.maketrans(",|/;，｜／；", "，｜／；,|/;")
_BULLET = lazy_pattern(rf"(?:[•·▪■●○◦◆‣・※\uf0b7]\s*|[-*+–—]\s+|[-*](?=[{CHINESE}][^*]*\Z))(?=\S)")
_ORDINAL = lazy_pattern(
    rf"(?:(?P<circled>[①-⑳])|(?<![^\s;；{CHINESE}])(?:[(（]?(?P<digits>\d\d?)[)）]|(?P<dotted>\d\d?)[.．、]"
    r"|(?<![^\s;；])(?P<chinese>[一二三四五六七八九十])、|[(]?(?P<letter>[A-Za-z])[.)](?=\s)))[^\S\n]*"
)
_OPENING_QUOTES = "'\"“‘「【"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|“[^”]*”|‘[^’]*’|「[^」]*」|【[^】]*】"""
_PRINTED_ITEM = lazy_pattern(
    rf"[\s,，;；、\[\]]*(?:nan\b|None\b|np\.\w+\((?P<wrapped>{_QUOTED}|[-+.\w]+)\)|(?P<item>{_QUOTED}|-?\d+\.?\d*(?:e[-+]?\d+)?(?![\w-])))"
)
_PRINTED_LIST = lazy_pattern(r"(?:array\()?\[(.*)\](?:,\s*dtype=[^()]*\)|\))?|[({](\s*['\"].*)[)}]", re.DOTALL)
_BARE_BRACKETS = lazy_pattern(r"[\[【]([^\[\]【】]*)[\]】]")
_MAY_SEPARATE = lazy_pattern(rf"[|｜/／，\u3000]|(?<=[{CHINESE}]) +(?=[{CHINESE}])|,(?!\d{{3}}\b)|(?<!\d),")


class MaybeSeveral(str):
    """An item with a comma or the like in it, which its writer may have meant as a separator."""


def split_list(text: str, separator: str | None = None) -> list[Any]:
    """The items. A `separator` is the only one beside line breaks, and takes the place of the usual ones."""
    if isinstance(text, Cell):
        return [text]
    if (printed := printed_list(text)) is not None:
        return printed
    # A Chinese keyboard gives the full-width form of whichever mark the suite names.
    marks = [separator, separator.translate(_OTHER_WIDTH)] if separator else list(_USUAL_SEPARATORS)
    between = re.compile("|".join(map(re.escape, marks)))
    text = text.strip()
    if text[:1] in _OPENING_QUOTES and len(quoted := _items_in(text.rstrip("。")) or []) > 1:
        return quoted
    if (bare := _BARE_BRACKETS.fullmatch(text)) and (between.search(bare[1]) or _LINE_BREAK.search(bare[1])):
        text = bare[1]
    lines = _LINE_BREAK.split(_without_numbering(text))
    items = [_without_bullet(item.strip()) for line in lines for item in between.split(line)]
    if len(items) > 1 and len(items[-1]) > 1:
        items[-1] = items[-1].removesuffix("。")
    items = [MaybeSeveral(item) if not separator and pieces_of(item) else item for item in items]
    # A cell that holds only 、 asks for that character.
    return [item for item in items if visible(item)] or [text] * (text == "、")


def printed_list(text: str) -> list[Any] | None:
    """The list that a text spells as JSON, Python or NumPy print one, or None."""
    if isinstance(parsed := structure_or_text(text), list):
        return parsed
    if len(text) > _LONGEST_PRINTED or not (brackets := _PRINTED_LIST.fullmatch(text := text.strip())):
        return None
    if (items := _items_in((brackets[1] or brackets[2] or "").rstrip(", \n]"))) is not None:
        return items
    nested = _python_value(text)
    return nested if isinstance(nested, list) else None


def _items_in(text: str) -> list[str] | None:
    """For a text that is nothing but quoted items, numbers and missing values."""
    items, position = [], 0
    while item := _PRINTED_ITEM.match(text, position):
        items += [_unquoted(written)] if (written := item["wrapped"] or item["item"]) else []
        position = item.end()
    return items if position == len(text) else None


def _unquoted(item: str) -> str:
    if item[0] not in _OPENING_QUOTES:
        return item.removesuffix(".")
    value = _python_value(item) if "\\" in item else None
    return value if isinstance(value, str) else item[1:-1]


def _python_value(text: str) -> Any:
    import ast

    with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        return ast.literal_eval(text)
    return None


def _without_bullet(item: str) -> str:
    return item[bullet.end() :] if (bullet := _BULLET.match(item)) else item


def _without_numbering(text: str) -> str:
    """Each item on a line of its own, without its number. The 1 of `1.5 kg` and of `1、2、3` numbers nothing."""
    if not _ORDINAL.match(text) and "\n" not in text:
        return text
    marks: list[re.Match[str]] = []
    for mark in _ORDINAL.finditer(text):
        starts_a_line = mark.start() == 0 or text[mark.start() - 1] == "\n"
        is_next = _place_in_list(mark) == (_place_in_list(marks[-1]) + 1 if marks else 1)
        is_set_apart = marks and (mark[0][-1].isspace() or not text[mark.end() : mark.end() + 1].isdecimal())
        if text[mark.end() : mark.end() + 1].strip() and (
            (is_next and (marks or starts_a_line)) or (starts_a_line and is_set_apart)
        ):
            marks.append(mark)
    if all(_may_be_a_number(mark) for mark in marks):
        return text
    starts, ends = [0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), len(text)]
    return "\n".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _place_in_list(mark: re.Match[str]) -> int:
    if mark["circled"] or mark["letter"]:
        return ord(mark["circled"] or mark["letter"].lower()) - ord("①" if mark["circled"] else "a") + 1
    return (
        "一二三四五六七八九十".index(mark["chinese"]) + 1 if mark["chinese"] else int(mark["digits"] or mark["dotted"])
    )


def _may_be_a_number(mark: re.Match[str]) -> bool:
    following = mark.string[mark.end()]
    return bool(mark["dotted"] or mark["chinese"]) and following.isnumeric() and not mark[0][-1].isspace()


def pieces_of(phrase: str) -> list[str]:
    """What a phrase would be split into, had its writer meant a comma, a bar, a slash or a gap as a separator."""
    pieces = [piece.strip(" []【】'\"“”‘’") for piece in _MAY_SEPARATE.split(phrase)]
    return [piece for piece in pieces if any(map(str.isalnum, piece))] if len(pieces) > 1 else []
