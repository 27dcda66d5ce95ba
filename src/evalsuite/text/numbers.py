"""Numbers as people write them, in an answer, an expected value or a cell."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple
from unicodedata import normalize

from evalsuite.text import digits
from evalsuite.text.lazy import lazy_pattern
from evalsuite.text.looks import plain_characters
from evalsuite.text.markdown import Shown, has_markup
from evalsuite.text.places import with_places


class Number(NamedTuple):
    value: Decimal
    written: str
    is_percent: bool = False
    """Then `value` is the 15 of 15%."""


_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}
# 千克 and 百帕 are units, 十分 is "very", and 万能 is a word.
_PLACE = r"(?:[万萬](?![事能圣岁])|[亿億]|千(?![克米瓦卡焦帕赫伏牛]|字节)|百(?![分帕度])|十(?=[万萬亿億]))"
_SIGN = r"(?:(?<![0-9A-Za-z)\]%-])-[$€£¥]?|(?<![0-9胜欺正抱辜])负|零下)"
_NUMBER = lazy_pattern(
    rf"""(?=[-0-9.负零百]) (?P<sign>{_SIGN})? (?P<percent_of>百分之)?
    (?: (?<![0-9/.,]) (?:(?P<whole>[0-9]{{1,3}})\ )?
        (?!(?:19|20)[0-9][0-9]/) (?P<above>[1-9][0-9]{{0,14}}|0)
        (?P<gap>\ ?) / (?P=gap) (?P<below>[1-9][0-9]{{0,14}}) (?![0-9]|[/.,][0-9])
      | (?P<run>{digits.RUN} | (?<![0-9A-Za-z.])\.[0-9]+)
        (?: [eE](?P<exponent>[-+]?[0-9]{{1,3}})(?![0-9A-Za-z])
          | \ ?[×x*]\ ?10\^\{{?(?P<power>[-+]?[0-9]{{1,3}})\}}?
          | \ ?[多余]?(?P<places>{_PLACE}{{1,3}} (?:零?[0-9]{{1,4}}{_PLACE}{{1,2}}){{0,8}}
                         (?:零?[0-9]{{1,4}}(?![0-9.,]*[0-9]))?)
          | (?P<scales>(?:[\ -](?i:{"|".join(_SCALES)})s?(?![A-Za-z])){{1,2}})
        )?
    ) (?P<percent>\ ?%|\ (?i:per\ ?cent)(?![A-Za-z]))?""",
    re.VERBOSE,
)
_SCALE = lazy_pattern(rf"\ ?{_PLACE}|[ -](?i:{'|'.join(_SCALES)})s?(?![A-Za-z])")
# Most answers end in a number that has nothing on either side to change its value.
_BARE = lazy_pattern(
    rf"(?:\A|(?<=[^/x][ \n]))\$?([0-9]++(?:\.[0-9]++)?+)(?!\W?(?i:%|per|{'|'.join(_SCALES)}))(?=[^0-9]*\Z)"
)
_TO_LAST_DIGIT = lazy_pattern(r".*[0-9]", re.DOTALL)
_PLAIN = lazy_pattern(r"-?[0-9]+(?:\.[0-9]+)?")
_DIGIT = lazy_pattern(r"\d")
# Digits that a reader does not take for the answer: citation marks, web addresses, and the power of a unit.
_CITATION = lazy_pattern(
    r"(?P<lead>(?:[=是为]|[Aa]nswer(?: is)?|答案)[:：]? ?)?"
    r"(?:\[(?:\^|citation:|doc ?|source:? ?)?[0-9]{1,3}(?:[,，-] ?[0-9]{1,3}){0,20}\](?:\([^()\s]{0,2000}\))?"
    r"|【[0-9]{1,3}(?:[:†,，、-][^】\n]{0,80})?】)"
)
_ASIDE = lazy_pattern(r"https?://[!-~]+|\^(?<=[A-Za-z}]\^)\{?[23]\}?")
_GROUPING = lazy_pattern(r"[\xa0\u2009\u202f'](?<=[0-9].)(?=[0-9]{3}(?![0-9]))")
_VULGAR = lazy_pattern("[¼-¾⅐-⅞]")
_LATEX = (
    (lazy_pattern(r"\{,\}"), ","),
    (lazy_pattern(r"\\!|\\,(?<=[0-9]\\,)(?=[0-9]{3})"), ""),
    (lazy_pattern(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]{0,200})\}"), r"\1"),
    (lazy_pattern(r"\\times|\\cdot"), "×"),
    (lazy_pattern(r"\\[\[\](),; ]"), " "),
    (lazy_pattern(r"\\(?=[%$])"), ""),
)
_LATEX_FRACTION = lazy_pattern(r"\\[dt]?frac\s*(?:\{\s*(-?[0-9]+)\s*\}|([0-9]))\s*(?:\{\s*([0-9]+)\s*\}|([0-9]))")
_BOXED = lazy_pattern(r"\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}")


def has_a_scale(text: str, end: int) -> bool:
    """Whether the digits that end here are followed by 万, million or the like."""
    return _SCALE.match(text, end) is not None


def last_number(text: str, decimal: str = ".") -> Number | None:
    """The number that a text gives as its answer: the last that is boxed, else the last."""
    # Most answers end in a bare number, for which none of the readings below need be tried.
    if decimal == "." and text.isascii() and (last := _TO_LAST_DIGIT.match(text)) and not has_markup(text):
        if bare := _BARE.match(text, text.rfind(" ", 0, last.end()) + 1):
            return Number(Decimal(bare[1]), bare[1])
    for boxed in reversed(_BOXED.findall(text)) if "\\boxed" in text else ():
        if number := _last_in(boxed, decimal):
            return number
    return _last_in(text, decimal)


def whole_number(text: str) -> Number | None:
    """The number that a text is, with nothing else in it."""
    if _PLAIN.fullmatch(text):
        return Number(Decimal(text), text)
    text = re.sub(r"(?<=[0-9]) (?=[0-9]{3}\b)", "", _in_plain_digits(text)).strip().strip(" $+")
    if not _DIGIT.search(text):
        number = _last_numeral(text)
    else:
        match = _NUMBER.fullmatch(text := text.removesuffix("."))
        number = _read(match, ".") if match else None
    return number if number and number.written == text else None


def _last_in(text: str, decimal: str) -> Number | None:
    text = _in_plain_digits(text)
    # In "= [42]" and 答案是【42】, the brackets hold the answer.
    uncited = (
        _CITATION.sub(lambda mark: mark[0] if mark["lead"] else " ", text) if "[" in text or "【" in text else text
    )
    prose = _ASIDE.sub(" ", _as_shown(uncited))
    return _last_in_digits(prose, decimal) or _last_numeral(prose) or _last_in_digits(_as_shown(text), decimal)


def _as_shown(text: str) -> str:
    return plain_characters(Shown(text).text) if has_markup(text) else text


def _in_plain_digits(text: str) -> str:
    if "\\" in text or "{,}" in text:
        for pattern, replacement in _LATEX:
            text = pattern.sub(replacement, text)
        text = _LATEX_FRACTION.sub(lambda parts: _apart(parts, "/".join(filter(None, parts.groups()))), text)
    if not text.isascii():
        text = _VULGAR.sub(lambda sign: _apart(sign, normalize("NFKC", sign[0])), plain_characters(text))
        text = text.replace("⁄", "/")
    return _GROUPING.sub("", text)


def _apart(replaced: re.Match[str], fraction: str) -> str:
    """1½ must become 1 1/2, not 11/2."""
    return " " * replaced.string[replaced.start() - 1 : replaced.start()].isdecimal() + fraction


def _last_in_digits(text: str, decimal: str) -> Number | None:
    for line in _lines_from_last(text):
        if matches := list(_NUMBER.finditer(line)):
            return _read(matches[-1], decimal)
    return None


def _lines_from_last(text: str) -> Iterator[str]:
    return filter(_DIGIT.search, reversed(text.split("\n")))


def _last_numeral(text: str) -> Number | None:
    if text.isascii():
        return None
    from evalsuite.text.chinese_numerals import numerals_from_last

    return next((Number(*numeral) for numeral in numerals_from_last(text)), None)


def _read(match: re.Match[str], decimal: str) -> Number:
    start, is_percent = match.start(), bool(match["percent"] or match["percent_of"])
    if match["above"]:
        value = Decimal(match["above"]) / Decimal(match["below"])
        if match["whole"] and value < 1:
            value += int(match["whole"])
        elif match["whole"]:
            start = match.start("above")
    else:
        value, first_digit = _last_of_run(match, decimal)
        start = start if first_digit == match.start("run") else first_digit
        if exponent := match["exponent"] or match["power"]:
            value = value.scaleb(int(exponent))
        elif match["places"]:
            value = with_places(value, match["places"])
        for scale in re.findall("|".join(_SCALES), (match["scales"] or "").lower()):
            value *= _SCALES[scale]
    is_negative = match["sign"] and start == match.start()
    return Number(value.copy_negate() if is_negative else value, match.string[start : match.end()], is_percent)


def _last_of_run(match: re.Match[str], decimal: str) -> tuple[Decimal, int]:
    """The last number in a run of digits, and where it starts. A version or a date ends in its last part."""
    if match["run"][0] == ".":
        return Decimal(match["run"]), match.start("run")
    *_, (start, end) = digits.numbers_in_run(match.string, *match.span("run"))
    value = digits.value_of(match.string[start:end], decimal)
    assert value is not None
    return value, start
