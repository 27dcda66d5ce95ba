"""What the editor lets a suite do."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

_SHORTEST_HIDDEN = 4


def is_private(path: Path) -> bool:
    """A file of keys, or one of git's, whose settings may hold a token."""
    names = [part.lower().rstrip(". ") for part in path.parts]  # as Windows and macOS read them
    return any(name == ".git" or name.startswith(".env") for name in names) or path.suffix.lower() == ".env"


class Confinement(Struct, frozen=True):
    folder: Path
    """With its links resolved."""
    unsaved: Mapping[Path, bytes] = {}
    """What is read in place of these files."""
    runs_code: bool = False
    variables: Mapping[str, str] = {}
    """Those of the suite's .env."""

    def without_values(self, message: str) -> str:
        """A message about a setting may quote what .env gave it."""
        for name, value in self.variables.items():
            message = message.replace(value, f"${{{name}}}") if len(value) >= _SHORTEST_HIDDEN else message
        return message

    def allows(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self.folder) and not is_private(real.relative_to(self.folder))
