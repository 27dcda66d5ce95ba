"""ROUGE, and the edit distance."""

import unicodedata
from collections import Counter
from functools import cache
from typing import Any

from evalsuite.text.lazy import lazy_pattern
from evalsuite.text.likeness import common_length
from evalsuite.text.looks import UNSPACED

_BY_CHARACTER = f"{UNSPACED}\uac00-\ud7af"
_WORD = lazy_pattern(rf"[{_BY_CHARACTER}]|(?:[^\W_{_BY_CHARACTER}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])+")
_LONGEST_UNSTEMMED = 3


@cache
def _stemmer() -> Any:
    import snowballstemmer

    return snowballstemmer.stemmer("porter")


def words_of(text: str, stem: bool = False) -> list[str]:
    words: list[str] = _WORD.findall(unicodedata.normalize("NFKC", text).lower())
    if not stem:
        return words
    return [_stemmer().stemWord(word) if word[_LONGEST_UNSTEMMED:] and word.isascii() else word for word in words]


def f_measure(variant: str, wanted: list[str], found: list[str]) -> float:
    if variant == "rougeL":
        shared, total = common_length(*sorted((wanted, found), key=len)), len(wanted) + len(found)
    else:
        size = int(variant[-1])
        one, other = (Counter(zip(*(words[at:] for at in range(size)), strict=False)) for words in (wanted, found))
        shared, total = (one & other).total(), one.total() + other.total()
    return 2 * shared / total if shared else 0.0


def edits_between(one: str, other: str, most: int) -> int:
    """Anything above `most` is given as `most` + 1, which spares all but a narrow band of the usual table."""
    if abs(len(one) - len(other)) > most:
        return most + 1
    row = {column: column for column in range(most + 1)}
    for line, character in enumerate(one, 1):
        above, row = row, {0: line}
        for column in range(max(1, line - most), min(len(other), line + most) + 1):
            kept = above.get(column - 1, most + 1) + (character != other[column - 1])
            row[column] = min(kept, above.get(column, most) + 1, row.get(column - 1, most) + 1)
    return min(row.get(len(other), most + 1), most + 1)
