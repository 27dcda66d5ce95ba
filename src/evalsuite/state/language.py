"""Which language a command or a call speaks."""

import os
import re

LANGUAGES = {"en": "en|english|英文|英语", "zh": "zh|cn|chinese|中文|简体中文|汉语"}
"""Each with the names that people give it."""
VARIABLE = "EVALSUITE_LANGUAGE"


def language_called(name: object) -> str | None:
    """A region or an encoding may follow, as in zh-CN or zh_CN.UTF-8."""
    first_part = re.split("[-_.]", name.strip().lower())[0] if isinstance(name, str) else ""
    return next((language for language, names in LANGUAGES.items() if first_part in names.split("|")), None)


def choose_language(asked: str | None = None, of_subject: str | None = None) -> str | None:
    """The caller's wish comes first, then the suite's or the run's, then the environment's."""
    return asked or of_subject or language_called(os.environ.get(VARIABLE))
