"""Which script a text's prose is mainly written in."""

import re
import unicodedata
from collections import defaultdict

from evalsuite.text.lazy import lazy_pattern

_NOT_PROSE = lazy_pattern(
    r"(?a)```.*?(?:```|\Z)|`[^`\n]*`|\]\([^)\s]*\)|</?[a-zA-Z][^<>\n]*>|(?:https?://|www\.)[!-~]+"
    r"|(?<![\w.@/-])[\w.@/-]{0,200}?(?:[\d_@]|\.[a-z]{2})[\w.@/-]*",
    re.DOTALL,
)
"""Code, addresses, tags, and tokens such as A1042 or report.pdf."""
_CJK = {
    "zh": "\u3400-\u9fff\U00020000-\U0002ffff",
    "ja": "\u3041-\u30fa\u30fc\uff66-\uff9f",
    "ko": "\uac00-\ud7af\u3131-\u318e",
}
_WORD = lazy_pattern(
    "|".join(f"(?P<{name}>[{letters}]+)" for name, letters in _CJK.items()) + rf"|[^\W\d_{''.join(_CJK.values())}]+"
)
_WORDS_IN_A_CHARACTER = 0.6
_WEIGHT_OF_A_NAME = 0.25
"""Chinese answers are full of product names, such as iPhone or My Orders."""
_LEAST_KANA = 0.15


def words_by_script(text: str) -> dict[str, float]:
    """About how many words it has in `zh`, `ja`, `ko`, `en` (Latin letters) and any other script, by Unicode's name."""
    words: defaultdict[str, float] = defaultdict(float)
    for word in _WORD.finditer(_NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", text))):
        if word.lastgroup:
            words[word.lastgroup] += len(word[0]) * _WORDS_IN_A_CHARACTER
        elif (script := unicodedata.name(word[0][0], "").partition(" ")[0].title()) == "Latin":
            words["en"] += 1 if word[0].islower() else _WEIGHT_OF_A_NAME
        else:
            words[script] += 1
    # Japanese is written with Chinese characters too, while Chinese may quote a little kana.
    if words["ja"] and words["ja"] >= _LEAST_KANA * (words["ja"] + words["zh"]):
        words["ja"] += words.pop("zh", 0)
    return {script: amount for script, amount in words.items() if amount}
