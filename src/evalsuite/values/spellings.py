"""How people may spell a number, a rate or a word, as patterns for a JSON Schema.

An editor must accept every value that the reader in `kinds` does. It may accept a few more, such as `1.2.3`, which
`validate` then explains. A schema's patterns can have no flags.
"""

import re
from collections.abc import Iterable

_NUMERAL = "[零〇一二两三四五六七八九十百千万亿]"
_SCALE = "(?: (?:hundred|thousand|million|billion|trillion))"
_FRACTION = rf"\d+ ?/ ?\d+|{_NUMERAL}+分之{_NUMERAL}+"
_DIGIT = f"(?:[0-9０-９]|{_NUMERAL})"
_UNSIGNED = rf"\+?\$?(?:[.．]?{_DIGIT}(?:[.,，．' 点]?{_DIGIT})*(?:[eE][-+]?\d+|{_SCALE}*)\.?|{_FRACTION})"
_WHOLE = (
    rf"\+?(?:[0-9０-９]+(?:[, ]\d{{3}})*(?:\.0{{0,2}})?|"
    rf"[\d.]*{_NUMERAL}(?:\d|{_NUMERAL})*|[\d.]+{_SCALE}+|[\d.]+[eE]\+?\d+)"
)


def _whole(pattern: str) -> str:
    return rf"^\s*(?:{pattern})\s*$"


def any_case(words: Iterable[str]) -> str:
    def letters(word: str) -> str:
        escaped = re.sub(r"[$()*+.?[\\\]^{|}]", r"\\\g<0>", word)
        return re.sub("[A-Za-z]", lambda letter: f"[{letter[0].upper()}{letter[0].lower()}]", escaped)

    return "|".join(map(letters, words))


def one_of(words: Iterable[str]) -> str:
    return _whole(any_case(words))


def duration(units: Iterable[str]) -> str:
    return _whole(rf"{_UNSIGNED}\s*(?:{any_case(units)})?")


FILLED = r"\S"
BLANK = r"^\s*$"
TEMPLATE = r"\{[{%]"
VARIABLE = r"\$\{\w+[:}]"
MAPPING = r"^\s*\{"
LIST = r"^\s*\["
NUMBER = _whole(f"[-−负]?{_UNSIGNED}")
AMOUNT = _whole(_UNSIGNED)
INTEGER = _whole(f"[-−负]?{_WHOLE}")
_PERCENT = r"(?:[1１][0０]{2}(?:[.．][0０]*)?|[0-9０-９]{1,2}(?:[.,．][0-9０-９]*)?|\.\d+) ?[%％]"
_SHARE = rf"[0０零]?[.,．点]{_DIGIT}+|[0０零]\.?|[1１一](?:[.．][0０]*)?|[\d.]+[eE]-\d+"
RATE = _whole(rf"\+?(?:{_PERCENT}|{_SHARE}|{_FRACTION})")
ZERO = r"^\s*[-+]?0*\.?0+\.?\s*[^\d\s.,]*\s*$"
NEGATIVE = r"^\s*[-−负]"
