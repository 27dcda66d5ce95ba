"""What the editor lets a suite do."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


def is_private(path: Path) -> bool:
    """A file of keys, or one of git's, whose settings may hold a token."""
    names = [part.lower().rstrip(". ") for part in path.parts]  # as Windows and macOS read them
    return any(name == ".git" or name.startswith(".env") for name in names) or path.suffix.lower() == ".env"


@dataclass(frozen=True)
class Confinement:
    folder: Path
    """With its links resolved."""
    unsaved: Mapping[Path, bytes] = field(default_factory=dict)
    """What is read in place of these files."""
    runs_code: bool = False

    def allows(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self.folder) and not is_private(real.relative_to(self.folder))
