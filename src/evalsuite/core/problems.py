"""The two ways in which things go wrong: a mistake for the author to fix, and a trial that cannot be measured."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evalsuite.core import limits, secrets

_QUOTED_WIDTH = 160


@dataclass(frozen=True, slots=True)
class Place:
    """A spot in a user's file. A workbook has a `cell`, such as `Sheet1!B4`, to show in place of the line."""

    file: str
    line: int = 0
    text: str = ""
    cell: str = ""

    def __str__(self) -> str:
        within = self.cell or self.line
        return f"{self.file}:{within}" if within else self.file


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    place: Place | None = None
    fix: str = ""
    warning: bool = False

    def __str__(self) -> str:
        head = [str(self.place)] if self.place else []
        lines = [": ".join([*head, *(["warning"] if self.warning else []), self.message])]
        if self.place and self.place.text.strip():
            source = secrets.hide_in_source(self.place.text.rstrip())
            lines.append(f"  {self.place.line} | {source[:_QUOTED_WIDTH]}{'…' if source[_QUOTED_WIDTH:] else ''}")
        if self.fix:
            lines.append(f"  {self.fix}")
        return secrets.hide_in_message("\n".join(lines))


class SuiteError(Exception):
    """The suite or the call is wrong: exit 2."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.problems))


def refuse(message: str, fix: str = "", place: Place | None = None) -> SuiteError:
    return SuiteError(Problem(message, place, fix))


class BadValue(ValueError):
    """A value is unusable. Whoever catches this knows where it was written."""

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(f"{message} {fix}".strip())
        self.message, self.fix = message, fix
        self.item: int | None = None
        """Which item of a list is at fault, so that the message can point at its line."""


class Ambiguous(BadValue):
    """A value has two readings. Guessing would misread the whole file, so even a log stops here."""


class Unmeasurable(Exception):
    """This trial or check is an `error`: neither passed nor failed."""


class Hopeless(Unmeasurable):
    """Every further call would end the same way (a bad key, an empty account), so the run stops."""


class Problems:
    """Collects every problem, so that the author sees them all at once."""

    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}
        self.errors = 0

    def add(self, message: str, place: Place | None = None, fix: str = "") -> None:
        self.extend([Problem(message, place, fix)])

    def warn(self, message: str, place: Place | None = None, fix: str = "") -> None:
        if len(self._found) - self.errors < limits.PROBLEMS_SHOWN:
            self._found[Problem(message, place, fix, warning=True)] = None

    def extend(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self.errors += not problem.warning
            self._found[problem] = None
            if self.errors >= limits.PROBLEMS_SHOWN:
                raise SuiteError(*self._sorted(), Problem("There may be more: fix these, then try again."))

    def take_warnings(self) -> list[Problem]:
        warnings = [problem for problem in self._sorted() if problem.warning]
        self._found = {problem: None for problem in self._found if not problem.warning}
        return warnings

    def raise_if_any(self) -> None:
        if self.errors:
            raise SuiteError(*self._sorted())

    def _sorted(self) -> list[Problem]:
        files = list(dict.fromkeys(p.place.file for p in self._found if p.place))
        return sorted(self._found, key=lambda p: (files.index(p.place.file), p.place.line) if p.place else (-1, 0))


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    by_lowercase = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower()[:200], by_lowercase, n=1, cutoff=cutoff)
    return by_lowercase[close[0]] if close else None


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """The likely fix for a word that is not among the choices."""
    choices = list(choices)
    if match := nearest(word, choices):
        return f"Did you mean `{match}`?"
    if otherwise or not choices:
        return otherwise
    return f"Choose from: {', '.join(choices[:30])}{', …' if choices[30:] else ''}."


def describe_exception(error: BaseException) -> str:
    if isinstance(error, Unmeasurable | BadValue | SuiteError):
        return str(error)
    if isinstance(error, BaseExceptionGroup):
        return "; ".join(map(describe_exception, error.exceptions))
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def shown_path(path: Path) -> str:
    """A path as the user would type it from here."""
    absolute = Path(os.path.abspath(path))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else path)
