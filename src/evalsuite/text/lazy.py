"""Patterns that are compiled when they are first used."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, method := getattr(re.compile(self.pattern, self._flags), name))
        return method


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Compiling all of this package's patterns takes a tenth of a small run, and most runs use few of them."""
    return cast(re.Pattern[str], _Lazy(source, flags))
