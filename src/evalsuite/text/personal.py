"""Finds and masks personal data: phone numbers, Chinese ID numbers, bank cards and email addresses."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from evalsuite.text.lazy import lazy_pattern

KINDS = ("phone", "id_card", "bank_card", "email")
_BLANK = "\u200b"
"""Stands in for what a reader does not see, so that every character keeps its position."""
_EVEN = str.maketrans(
    {
        **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
        **dict.fromkeys("‐‑‒–—―−﹣·•", "-"),
        **dict.fromkeys("\u200c\u200d\u2060\ufeff\xad", _BLANK),
    }
)
_SPELT_OUT = lazy_pattern(r"(?:[零〇幺一二三四五六七八九][ -]?){11,}")
_AS_DIGITS = str.maketrans("零〇幺一二三四五六七八九", "001123456789")
_MARKUP = lazy_pattern(r"(?<!\*)\*\*(?!\*)|`|\\(?=[-_.+(*])|&nbsp;")
_LIST_NUMBER = lazy_pattern(r"(?m)(?:^|(?<=[:;。]))[ \t]*[1-9]\d?\.(?=1[3-9]\d{9}(?!\d)|\d{15,19})")
"""Chinese has no space after it."""
_GAP = rf"[\s()/_{_BLANK}-]{{1,6}}|\."
_RUN = lazy_pattern(rf"\d+(?:(?:{_GAP})\d+)*(?:[\s{_BLANK}-]{{0,3}}[Xx](?![A-Za-z\d]))?")
_GROUP = lazy_pattern(r"\d+[Xx]?|[Xx]")
_DATE = lazy_pattern(r"(?:19|20)\d\d([-/.])\d\d?\1\d\d?(?:\s\d\d?)?$")
_PART_OF_A_CODE = lazy_pattern(r"(?i)(?<!tel)(?<!phone)(?<!wx)(?<!vx)(?<=[a-z$¥€£*])$")
_PRICE_OR_CODE = lazy_pattern(r"[A-Za-z%*]| ?(?:元|美元|[万亿](?!先生|女士|小姐|经理|总|老师)|=)")
_EMAIL = lazy_pattern(
    rf"(?<![A-Za-z\d._%+{_BLANK}-])[A-Za-z\d._%+{_BLANK}-]{{1,80}}(?:@| @ | ?[\[(]at[\])] ?)"
    rf"(?:[A-Za-z\d{_BLANK}-]{{1,63}}(?:\.| \. | ?[\[(]dot[\])] ?)){{1,8}}(?!png|jpe?g|svg|gif|webp)[A-Za-z]{{2,24}}"
)
_ENDS_IN_A_MASK = lazy_pattern(rf"[A-Za-z\d](?:\*+|{_BLANK}{{2}})$|\*{{3}}$")
_FEWEST, _MOST, _MOST_GROUPS = 8, 19, 6


class Found(NamedTuple):
    kind: str
    value: str
    """The same however it was spelt."""
    start: int
    end: int

    def masked(self) -> str:
        if self.kind == "email":
            return f"{self.value[0]}***{self.value[self.value.index('@') :]}"
        return (
            f"{self.value[:3]}{'*' * (len(self.value) - 7)}{self.value[-4:]}"
            if self.value[10:]
            else f"******{self.value[-4:]}"
        )


def _evened(text: str) -> str:
    """It has the same length."""
    if not text.isascii():
        text = _SPELT_OUT.sub(lambda run: run[0].translate(_AS_DIGITS), text.translate(_EVEN))
        text = _LIST_NUMBER.sub(lambda number: "#" * len(number[0]), text)
    return _MARKUP.sub(lambda mark: _BLANK * len(mark[0]), text)


def _ascii(digits: str) -> str:
    return digits if digits.isascii() else "".join(str(unicodedata.decimal(one, one)) for one in digits)


def _emails(text: str) -> Iterator[Found]:
    for match in _EMAIL.finditer(text) if "@" in text or "at]" in text or "at)" in text else ():
        address = re.sub(r"[\[(]dot[\])]", ".", re.sub(r"[\[(]at[\])]", "@", match[0]))
        address = re.sub(rf"[\s{_BLANK}]", "", address).lstrip("._-").lower()
        is_masked = _ENDS_IN_A_MASK.search(text, max(0, match.start() - 20), match.start())
        if not (is_masked or address[0] == "@" or re.search(rf"[A-Za-z\d]{_BLANK}{{2}}[A-Za-z\d]*@", match[0])):
            yield Found("email", address, match.end() - len(match[0].lstrip(f"._-{_BLANK}")), match.end())


def _numbers_in(text: str, run: re.Match[str]) -> Iterator[Found]:
    """A run may be one number, spaced in any way, or several that stand side by side."""
    from evalsuite.text.personal_numbers import what_number

    groups = list(_GROUP.finditer(text, run.start(), run.end()))
    taken = 0
    for first, group in enumerate(groups):
        for chosen in _stretches(groups, first) if group.start() >= taken else ():
            start, end = group.start(), chosen[-1].end()
            before = text[max(0, start - 40) : start].replace(_BLANK, " ")
            if _stands_alone(text, start, end) and (number := what_number([_ascii(one[0]) for one in chosen], before)):
                yield Found(*number, start, taken := end)
                break


def _stretches(groups: list[re.Match[str]], first: int) -> list[list[re.Match[str]]]:
    """The groups from `first` on that may be one number, longest first."""
    # In a long row of small numbers, some neighbours would make a phone number by chance.
    longer = takewhile(lambda group: len(group[0]) > 2, groups[first + 1 : first + _MOST_GROUPS])
    usual = [groups[first], *longer]
    whole = [groups] if first == 0 and len(usual) < len(groups) <= _MOST else []
    stretches = [*whole, *(usual[:size] for size in range(len(usual), 0, -1))]
    return [one for one in stretches if _FEWEST <= sum(len(group[0]) for group in one) <= _MOST]


def _stands_alone(text: str, start: int, end: int) -> bool:
    """It is no part of a decimal, a sum, a date, a price, a code or a masked number."""
    from evalsuite.text.personal_numbers import names_a_number

    if (points := text.count(".", start, end)) == 1 or _DATE.match(text, start, end):
        return False
    if not points and names_a_number(text[max(0, start - 40) : start]) and not re.match(r"[*%]", text[end : end + 1]):
        return text[start - 1] != "*" and not re.match(r"\d\.", text[start - 2 : start])
    if not points and (re.match(r"\d\.", text[max(0, start - 2) : start]) or re.match(r"\.\d", text[end : end + 2])):
        return False
    is_emphasis = text[start - 1 : start] == text[end : end + 1] == "*"
    return is_emphasis or not (
        _PART_OF_A_CODE.search(text, max(0, start - 6), start) or _PRICE_OR_CODE.match(text, end)
    )


def personal_data(text: str) -> list[Found]:
    """In the order in which it stands."""
    text = _evened(text)
    emails = list(_emails(text))
    runs = (run for run in _RUN.finditer(text) if len(run[0]) >= _FEWEST)
    numbers = [found for run in runs for found in _numbers_in(text, run)]
    # An address such as 13800138000@qq.com is one thing.
    apart = [one for one in numbers if not any(email.start <= one.start < email.end for email in emails)]
    return sorted([*emails, *apart], key=lambda found: found.start)


def masked(text: str) -> str:
    for found in reversed(personal_data(text)):
        text = text[: found.start] + found.masked() + text[found.end :]
    return text


class Known:
    """Personal data that is no secret, because the user gave it or the suite allows it."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._domains = tuple(one.strip().lower() for one in allowed if one.strip().startswith("@"))
        self._values: set[str] = set()
        for text in allowed:
            self.add(text)

    def add(self, text: str) -> None:
        """Any digits count, since a user does not say what kind of number they are."""
        text = _evened(text)
        self._values.update(found.value for found in _emails(text))
        self._values.update(_ascii("".join(_GROUP.findall(run))).upper() for run in _RUN.findall(text))

    def __contains__(self, found: Found) -> bool:
        if found.kind == "email":
            return found.value in self._values or found.value.endswith(self._domains)
        return any(found.value in value for value in self._values)
