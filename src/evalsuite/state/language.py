"""Which language a command or a call speaks."""

import os
import re

LANGUAGES = {"en": "en|english|英文|英语", "zh": "zh|chinese|中文|简体中文|汉语"}
"""Each with the names that people give it."""
VARIABLE = "EVALSUITE_LANGUAGE"


def language_called(name: object) -> str | None:
    """A region or an encoding may follow, as in zh-CN or zh_CN.UTF-8."""
    first_part = re.split("[-_.]", name.strip().lower())[0] if isinstance(name, str) else ""
    return next((language for language, names in LANGUAGES.items() if first_part in names.split("|")), None)


class LanguageChoice:
    """The caller's wish comes first, then the suite's, then the environment's."""

    def __init__(self, asked: str | None = None) -> None:
        self._asked = asked
        self.follow(None)

    def follow(self, suites: str | None) -> None:
        """Takes up the language of the suite, or of the stored run, that is being worked on now."""
        self.named = self._asked or suites or language_called(os.environ.get(VARIABLE))
        """None where nobody has named one."""
        self.spoken = self.named or "en"
