"""Keeps track of the user's Python files that one context has imported, so that it can take them out again.

Python has one table of modules for a whole process, and two suites may each have a tools.py of their own. So contexts
whose folders have a module's name in common take turns.
"""

import importlib
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import ModuleType

_turns = threading.Condition()
_names_in_use: dict["UserModules", set[str]] = {}


def _module_names(folder: Path) -> set[str]:
    with suppress(OSError):
        return {path.stem for path in folder.iterdir() if path.suffix == ".py" or any(path.glob("*.py"))}
    return set()


class UserModules:
    def __init__(self, outer: "UserModules | None" = None) -> None:
        """`outer` belongs to a run whose agent or check has made this call, and that is waiting for it."""
        self._outers: list[UserModules] = [outer, *outer._outers] if outer else []
        self.folders: list[str] = []
        self._loaded_before: set[str] = set()

    def search_in(self, folder: Path) -> None:
        if (name := str(folder.resolve())) in self.folders:
            return
        names = _module_names(folder)
        with _turns:
            # Waiting while it holds a folder could leave two contexts waiting for each other.
            if not self.folders:
                _turns.wait_for(
                    lambda: all(
                        names.isdisjoint(used) for owner, used in _names_in_use.items() if owner not in self._outers
                    )
                )
                self._loaded_before = set(sys.modules)
            _names_in_use.setdefault(self, set()).update(names)
            self.folders.append(name)
            sys.path.insert(0, name)

    def files(self) -> dict[str, Path]:
        """The file of each loaded module that was found in one of the folders."""
        found = {}
        for name, module in list(sys.modules.items()) if self.folders else ():
            file = Path(vars(module).get("__file__") or "") if isinstance(module, ModuleType) else Path()
            top = name.partition(".")[0]
            if top != "evalsuite" and any(self._holds(folder, top, file) for folder in self.folders):
                found[name] = file
        return found

    def hidden(self) -> dict[Path, str]:
        """The folders' files that cannot be imported, each with the file that the process has loaded under its name."""
        found: dict[Path, str] = {}
        for folder in map(Path, self.folders):
            for name in _module_names(folder) & self._loaded_before - sys.stdlib_module_names:
                other = Path(getattr(sys.modules.get(name), "__file__", None) or folder)
                if (
                    "site-packages" not in other.parts
                    and other != folder
                    and not self._holds(str(folder), name, other.resolve())
                ):
                    found |= dict.fromkeys((folder / f"{name}.py", folder / name / "__init__.py"), str(other))
        return found

    @staticmethod
    def _holds(folder: str, top: str, file: Path) -> bool:
        """A file whose name was taken is loaded under that name with a suffix."""
        is_file = str(file.parent) == folder and file.stem in (top, top.rpartition("_")[0])
        return is_file or Path(folder, top) in file.parents

    def forget(self) -> None:
        """Leaves the modules that the process had loaded by itself."""
        with _turns:
            for name in self.files().keys() - self._loaded_before:
                # Python's cached bytecode would hide an edit of the same length, made within the same second.
                with suppress(OSError):
                    os.unlink(vars(sys.modules.pop(name)).get("__cached__") or "")
            for folder in self.folders:
                with suppress(ValueError):  # the user's code may have taken it out
                    sys.path.remove(folder)
            self.folders.clear()
            importlib.invalidate_caches()
            _names_in_use.pop(self, None)
            _turns.notify_all()
