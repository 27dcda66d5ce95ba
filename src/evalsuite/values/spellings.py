"""How people may spell a number, a rate or a word, as patterns for a JSON Schema.

They let an editor judge a value as its reader in `kinds` does. A schema's patterns can have no flags.
"""

import re
from collections.abc import Iterable

_NUMERAL = "[零〇一二两三四五六七八九十百千万亿]"
_SCALE = "(?: (?:hundred|thousand|million|billion|trillion))"
_FRACTION = rf"\d+ ?/ ?\d+|{_NUMERAL}+分之{_NUMERAL}+"
_DIGIT = f"(?:[0-9０-９]|{_NUMERAL})"
_UNSIGNED = rf"\+?\$?(?:\.?{_DIGIT}(?:[.,，．' 点]?{_DIGIT})*(?:[eE][-+]?\d+|{_SCALE}*)\.?|{_FRACTION})"
_WHOLE = (
    rf"\+?(?:[0-9０-９]+(?:[, ]\d{{3}})*(?:\.0{{0,2}})?|[\d.]*{_NUMERAL}(?:\d|{_NUMERAL})*|[\d.]+{_SCALE}+|\d+[eE]\d+)"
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
RATE = _whole(rf"(?:100(?:\.0*)?|[0-9０-９]{{1,2}}(?:[.,]\d*)?|\.\d+) ?[%％]|0?[.,]\d+|0\.?|1(?:\.0*)?|{_FRACTION}")
ZERO = r"^\s*[-+]?0*\.?0+\.?\s*[^\d\s.,]*\s*$"
NEGATIVE = r"^\s*[-−负]"
