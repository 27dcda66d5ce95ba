"""The language of an answer, as far as its script shows it."""

from typing import Annotated, Any

from evalsuite.i18n import has_wording, say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial
from evalsuite.problems import BadValue, Unmeasurable
from evalsuite.records.messages import text_of
from evalsuite.text.scripts import words_by_script
from evalsuite.text.structures import structure_or_text
from evalsuite.values import kinds, spellings
from evalsuite.values.quoting import as_text

_NAMES = {
    "zh": "zh|cn|chinese|中文|汉语",
    "ja": "ja|jp|japanese|日语|日文",
    "ko": "ko|korean|韩语|韩文",
    "en": "en|english|英语|英文",
    "same": "same|相同",
}
_ENOUGH_WORDS = 2
"""A turn with fewer, such as "OK", does not show that the user has changed language."""


def _read_language(value: Any) -> str:
    written = as_text(value).strip().lower().replace("_", "-").partition("-")[0]
    for language, names in _NAMES.items():
        if written in names.split("|"):
            return language
    raise BadValue("unknown-script", name=as_text(value))


_ANY_NAME = spellings.any_case("|".join(_NAMES.values()).split("|"))
_LANGUAGE = kinds.kind("script-name", _read_language, "string", pattern=rf"^\s*(?:{_ANY_NAME})(?:[-_].*)?\s*$")


def _prose(value: Any) -> str:
    """The keys of JSON are no prose."""
    if isinstance(value, dict | list):
        return "\n".join(map(_prose, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def _words(text: str) -> dict[str, float]:
    found = structure_or_text(text)
    return words_by_script(_prose(found) if isinstance(found, dict | list) else text)


def _of_the_user(trial: Trial) -> str:
    asked = [_words(text_of(message)) for message in reversed(trial.messages) if message["role"] == "user"]
    for words in [*(words for words in asked if sum(words.values()) >= _ENOUGH_WORDS), *reversed(asked)]:
        if words:
            return max(words, key=words.__getitem__)
    raise Unmeasurable(say("script.no-question"))


def _called(script: str) -> str:
    return say(f"script.{script}") if has_wording(f"script.{script}") else say("script.other", name=script)


@register("check", reads_answer=True, gives_way=True)
def in_language(trial: Trial, *, language: Annotated[str, _LANGUAGE]) -> Result:
    """The answer's prose is mainly in this language's script. It cannot tell languages that share a script.

    language: `zh`, `ja`, `ko`, `en`, or `same` for that of the question. Example: zh
    """
    wanted = _of_the_user(trial) if language == "same" else language
    if not (words := _words(trial.output)):
        return Result(False, None, say("script.no-words", wanted=_called(wanted)))
    found = max(words, key=lambda script: (words[script], script == wanted))
    if found == wanted:
        return Result(True, None, say("script.right", found=_called(found)))
    return Result(False, None, say("script.wrong", found=_called(found), wanted=_called(wanted)))
