"""The two ways in which things go wrong: a mistake for the author to fix, and a trial that cannot be measured."""

import errno
import os
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import Struct

from evalsuite import limits
from evalsuite.i18n import has_wording, say, say_in
from evalsuite.state import secrets
from evalsuite.state.context import spoken_language

_QUOTED_WIDTH = 160
_PLACES_SHOWN = 4
_WARNINGS_SHOWN = 3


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


class WarningRecord(Struct, frozen=True, omit_defaults=True):
    """A warning as it is stored, with its secrets masked."""

    code: str
    message: str
    file: str | None
    line: int | None
    cell: str = ""
    source: str = ""
    fix: str = ""
    from_results: bool = False
    """Whether counting the run's results again would give it again."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A mistake or a warning. `mistake` and `caution` make one from the catalogue."""

    code: str
    """The same in every language and version, so scripts may rely on it."""
    message: str
    place: Place | None = None
    fix: str = ""
    is_warning: bool = False
    subject: Hashable = field(default=(), compare=False, repr=False)
    """Warnings with one code and one subject have one cause."""
    language: str = field(default_factory=spoken_language, compare=False, repr=False)

    def at(self, place: Place | None) -> "Problem":
        return replace(self, place=place)

    @property
    def file(self) -> str | None:
        return self.place.file if self.place else None

    @property
    def line(self) -> int | None:
        return self.place.line or None if self.place else None

    def __str__(self) -> str:
        head = [str(self.place)] if self.place else []
        lines = [
            ": ".join(
                [*head, say_in(self.language, "word.warning-label") + self.message if self.is_warning else self.message]
            )
        ]
        if self.place and (source := self._source()):
            lines.append(f"  {self.place.line} | {source}")
        if self.fix:
            lines.append(f"  {self.fix}")
        return secrets.hide_in_message("\n".join(lines))

    def _source(self) -> str:
        source = secrets.hide_in_source(self.place.text.rstrip()) if self.place else ""
        return source[:_QUOTED_WIDTH] + ("…" if source[_QUOTED_WIDTH:] else "")

    def to_record(self) -> WarningRecord:
        place, hide = self.place or Place(""), secrets.hide_in_message
        where = self.file or None, self.line, place.cell
        return WarningRecord(self.code, hide(self.message), *where, hide(self._source()), hide(self.fix))

    @classmethod
    def from_record(cls, warning: WarningRecord, is_warning: bool = True) -> "Problem":
        place = Place(warning.file, warning.line or 0, warning.source, warning.cell) if warning.file else None
        return cls(warning.code, warning.message, place, warning.fix, is_warning)


def mistake(key: str, place: Place | None = None, /, fix: str = "", **values: object) -> Problem:
    """The code is the key up to its first point. Without a `fix`, the entry `KEY.fix` gives one if it exists."""
    fix = fix or (say(f"{key}.fix", **values) if has_wording(f"{key}.fix") else "")
    return Problem(key.partition(".")[0], say(key, **values), place, fix)


def caution(key: str, place: Place | None = None, /, fix: str = "", **values: object) -> Problem:
    """A warning. A value called `instance` quotes one case, so warnings that differ only there are shown as one."""
    subject = key, *(str(value) for name, value in values.items() if name != "instance")
    return replace(mistake(key, place, fix, **values), is_warning=True, subject=subject)


class SuiteError(Exception):
    """The suite or the call is wrong: exit 2."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        """The errors, which many warnings would bury. Under --strict, the warnings are the errors."""
        errors = [problem for problem in self.problems if not problem.is_warning]
        warnings = [problem for problem in self.problems if problem.is_warning]
        if not (errors and warnings) or any(error.code == "strict" for error in errors):
            return "\n\n".join(map(str, self.problems))
        key = "screen.errors-first" if len(warnings) <= _WARNINGS_SHOWN else "screen.more-warnings"
        closing = say_in(errors[0].language, key).format(errors=len(errors), more=len(warnings) - _WARNINGS_SHOWN)
        return "\n\n".join([*map(str, [*errors, *warnings[:_WARNINGS_SHOWN]]), closing])


def refuse(key: str, place: Place | None = None, /, fix: str = "", **values: object) -> SuiteError:
    return SuiteError(mistake(key, place, fix, **values))


class BadValue(ValueError):
    """A value is unusable. Whoever catches this knows where it was written."""

    def __init__(self, key: str | Problem, /, fix: str = "", **values: object) -> None:
        self.problem = key if isinstance(key, Problem) else mistake(key, None, fix, **values)
        super().__init__(f"{self.problem.message} {self.problem.fix}".strip())
        self.item: int | None = None
        """Which item of a list is at fault, so that the message can point at its line."""


class Ambiguous(BadValue):
    """A value has two readings. Guessing would misread the whole file, so even a log stops here."""


class Unmeasurable(Exception):
    """This trial or check is an `error`: neither passed nor failed."""


class Hopeless(Unmeasurable):
    """Every further call would end the same way (a bad key, an empty account), so the run stops."""


class Problems:
    """Collects every problem, so that the author sees them all at once: the errors, then a warning for each cause."""

    def __init__(self) -> None:
        self._errors: dict[Problem, None] = {}
        self._warnings: dict[tuple[str, Hashable], dict[Place | None, Problem]] = {}
        self.errors = 0

    def add(self, key: str, place: Place | None = None, /, fix: str = "", **values: object) -> None:
        self.extend([mistake(key, place, fix, **values)])

    def warn(self, key: str, place: Place | None = None, /, fix: str = "", **values: object) -> None:
        self.extend([caution(key, place, fix, **values)])

    def add_bad_value(self, error: BadValue, place: Place | None) -> None:
        self.extend([error.problem.at(place)])

    def extend(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            if problem.is_warning:
                self._note(problem)
                continue
            self.errors += 1
            self._errors[problem] = None
            if self.errors >= limits.PROBLEMS_SHOWN:
                raise SuiteError(*_in_order(self._errors), mistake("too-many-problems"))

    def _note(self, warning: Problem) -> None:
        cause = warning.code, warning.subject
        if cause in self._warnings or len(self._warnings) < limits.PROBLEMS_SHOWN:
            alike = self._warnings.setdefault(cause, {})
            if len(alike) <= _PLACES_SHOWN + 1:
                alike.setdefault(warning.place, warning)

    @property
    def causes(self) -> set[tuple[str, Hashable]]:
        """Of the warnings."""
        return set(self._warnings)

    def note_new_causes(self, other: "Problems") -> None:
        """Takes the warnings of a later part of the same input. Those that both have are told once."""
        for cause, alike in other._warnings.items():
            if cause not in self._warnings:
                self.extend(alike.values())

    @property
    def warnings(self) -> list[Problem]:
        return _in_order([_as_one(*alike.values()) for alike in self._warnings.values()])

    def warning_records(self) -> list[WarningRecord]:
        return [warning.to_record() for warning in self.warnings]

    def raise_if_any(self) -> None:
        if self.errors:
            raise SuiteError(*_in_order(self._errors), *self.warnings)


def _as_one(first: Problem, *others: Problem) -> Problem:
    places = ", ".join(str(other.place) for other in others[:_PLACES_SHOWN])
    places = say("warning.and-later", places=places) if others[_PLACES_SHOWN:] else places
    return replace(first, message=say("warning.also-at", message=first.message, places=places)) if others else first


def _in_order(problems: Collection[Problem]) -> list[Problem]:
    files = list(dict.fromkeys(p.place.file for p in problems if p.place))
    return sorted(problems, key=lambda p: (files.index(p.place.file), p.place.line) if p.place else (-1, 0))


def as_problems(warnings: Iterable[WarningRecord]) -> list[Problem]:
    return list(map(Problem.from_record, warnings))


def refuse_warnings(warnings: list[Problem]) -> None:
    """What --strict does with warnings about the suite."""
    if warnings:
        raise SuiteError(*warnings, mistake("strict"))


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    by_lowercase = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower()[:200], by_lowercase, n=1, cutoff=cutoff)
    return by_lowercase[close[0]] if close else None


def did_you_mean(meant: str) -> str:
    return say("fix.did-you-mean", meant=meant)


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """The likely fix for a word that is not among the choices."""
    choices = list(choices)
    if meant := nearest(word, choices):
        return did_you_mean(meant)
    if otherwise or not choices:
        return otherwise
    shown = ", ".join(choices[:30]) + (", …" if choices[30:] else "")
    return say("fix.choose", choices=shown)


def describe_exception(error: BaseException) -> str:
    if isinstance(error, Unmeasurable | BadValue | SuiteError):
        return str(error)
    if isinstance(error, BaseExceptionGroup):
        return "; ".join(map(describe_exception, error.exceptions))
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def os_reason(error: BaseException) -> str:
    """Why the system refused. It says so in English, so the usual causes have entries of their own."""
    key = f"system.{errno.errorcode.get(getattr(error, 'errno', None) or 0, '').lower()}"
    return say(key) if has_wording(key) else str(getattr(error, "strerror", None) or error)


def shown_path(path: Path) -> str:
    """A path as the user would type it from here."""
    absolute = Path(os.path.abspath(path))
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else path)
