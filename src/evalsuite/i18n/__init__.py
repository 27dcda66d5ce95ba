"""Everything that evalsuite says to a person, in English and in Simplified Chinese.

The catalogues are gettext files. An entry's `msgctxt` is the key by which code asks for it, its `msgid` the English,
and its `msgstr` the Chinese. Help is the exception: its English stands beside what it explains, and is its key.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evalsuite.state.context import spoken_language
from evalsuite.state.language import LANGUAGES

CATALOGUES = ("reasons", "reports", "problems", "editor")
"""Each is read only once a key is not in those before it."""


_TEXT = r'((?:".*"\n)+)'
_ENTRY = re.compile(
    rf"^(?:msgctxt {_TEXT})?msgid {_TEXT}(?:msgid_plural {_TEXT})?msgstr(?:\[0\])? {_TEXT}", re.MULTILINE
)


def _unquoted(lines: str) -> str:
    return "".join(json.loads(line, strict=False) for line in lines.split("\n")[:-1])


class _Wording(NamedTuple):
    """Each as the file quotes it."""

    en: str
    en_plural: str
    zh: str


@cache
def _catalogue(name: str) -> dict[str, _Wording]:
    """A gettext library would take longer over this than the rest of a small run. A test holds the two together."""
    entries = _ENTRY.findall(Path(__file__).with_name(f"{name}.po").read_text(encoding="utf-8"))
    return {key[1:-2] or _unquoted(en): _Wording(en, plural, zh) for key, en, plural, zh in entries}


@cache
def _wording(key: str) -> _Wording | None:
    return next((found for name in CATALOGUES if (found := _catalogue(name).get(key))), None)


class _Patterns(dict[str, str]):
    """One language's wording by key. Each is looked up in the catalogues when it is first wanted."""

    def __init__(self, language: str, is_plural: bool = False) -> None:
        self._language, self._is_plural = language, is_plural

    def __missing__(self, key: str) -> str:
        if (wording := _wording(key)) is None:
            raise LookupError(f"no catalogue has the key {key}")
        english = wording.en_plural if self._is_plural else wording.en
        return self.setdefault(key, _unquoted(wording.zh if self._language == "zh" else english))


_SINGULAR = {language: _Patterns(language) for language in LANGUAGES}
_PLURAL = {language: _Patterns(language, is_plural=True) for language in LANGUAGES}


def has_wording(key: str) -> bool:
    return _wording(key) is not None


def say(key: str, /, **values: object) -> str:
    return _SINGULAR[spoken_language()][key].format_map(values)


def say_in(language: str, key: str) -> str:
    return _SINGULAR[language][key]


def say_in_english(key: str, /, **values: object) -> str:
    """For what a model or a script reads, which must not change with the language."""
    return _SINGULAR["en"][key].format_map(values)


def count(number: float, noun: str) -> str:
    """Such as "3 trials", from the entry `count.NOUN`."""
    return (_SINGULAR if number == 1 else _PLURAL)[spoken_language()][f"count.{noun}"].format(n=number)


def patterns_under(prefix: str, catalogue: str = "reports") -> dict[str, str]:
    """For a page's script, which fills in the values itself."""
    keys = (key for key in _catalogue(catalogue) if key.startswith(prefix))
    return {key.removeprefix(prefix): _SINGULAR[spoken_language()][key] for key in keys}


def translated(english: str) -> str:
    """Help in the spoken language. A plugin's stays as its author wrote it."""
    wording = _catalogue("help").get(english) if spoken_language() == "zh" else None
    return _unquoted(wording.zh) if wording else english
