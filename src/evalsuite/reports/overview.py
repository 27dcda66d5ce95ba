"""One pass over a run's results, gathering what the reports show beside its figures."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import Any

from evalsuite.i18n import say
from evalsuite.metrics.windows import Windows, breaches, fitting_width
from evalsuite.records.results import WRONG, TrialRecord
from evalsuite.reports.figures import complaints
from evalsuite.store.format1 import read_trial
from evalsuite.store.runs import Run
from evalsuite.values.jsonio import dumps, loads
from evalsuite.values.quoting import shorten

MOST_TRIALS, MOST_BYTES, LONGEST_TEXT = 10_000, 20_000_000, 8000
_EXAMPLES, _CAUSES_OF_A_CHECK, _FIRST = 8, 40, 50
# What is left of a reason without its values and later clauses tells its kind.
_PARTICULARS = re.compile(r'(; |；).*|"[^"]*"?|[\[{].*|\d[\d,.]*', re.DOTALL)


@dataclass
class Cause:
    """Failures of one check for one kind of reason."""

    check: str
    status: str
    reason: str
    is_rest: bool
    """Whether it gathers the kinds that a check has beyond the limit."""
    count: int = 0
    examples: list[tuple[str, int]] = field(default_factory=list)


def _clipped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item) for item in value]
    return shorten(value, LONGEST_TEXT) if isinstance(value, str) else value


def _clipped_line(line: bytes) -> bytes:
    return dumps(_clipped(loads(line))) + b"\n" if len(line) > LONGEST_TEXT else line


class _Shelf:
    """Lines for the page, up to its limits."""

    def __init__(self) -> None:
        self.lines: list[bytes] = []
        self.size = 0
        self.full = False

    def add(self, line: bytes) -> None:
        line = _clipped_line(line)
        if self.size + len(line) <= MOST_BYTES:
            self.lines.append(line)
            self.size += len(line)
        self.full = len(self.lines) >= MOST_TRIALS or self.size + len(line) > MOST_BYTES

    def filled_from(self, other: "_Shelf") -> list[bytes]:
        if self.full:
            return self.lines
        fitting = bisect_right(list(accumulate(map(len, other.lines))), MOST_BYTES - self.size)
        return self.lines + other.lines[: min(fitting, MOST_TRIALS - len(self.lines))]


class Overview:
    def __init__(self, run: Run) -> None:
        rules, period = run.head.rules, run.findings.period
        self.failures: list[TrialRecord] = []
        self._causes: dict[tuple[str, str, str | None], Cause] = {}
        self._per_check: Counter[str] = Counter()
        span = period[1] - period[0] if period and rules.slos else 0
        windows = Windows(rules, fitting_width(span)) if span else None

        urgent, others = _Shelf(), _Shelf()
        for line, record in run.outlined(whole=windows is not None):
            if isinstance(record, TrialRecord):
                if windows:
                    windows.add(record)
                if record.went_wrong:
                    self._note(record, line)
            shelf = urgent if record.status in WRONG or rules.logs_a_failure(record) else others
            if not shelf.full:
                shelf.add(line)

        self.lines = urgent.filled_from(others)
        self.causes = sorted(
            self._causes.values(), key=lambda cause: (cause.status != "error", cause.is_rest, -cause.count)
        )
        self.windows = windows.judged(*period) if windows and period else []
        self.window_seconds = windows.width if windows else 0
        self.breaches = breaches(self.windows, run.findings.slos)

    def _note(self, record: TrialRecord, line: bytes) -> None:
        if len(self.failures) < _FIRST:
            self.failures.append(read_trial(_clipped_line(line)))
        for check, status, reason in complaints(record):
            key: tuple[str, str, str | None] = (check, status, _PARTICULARS.sub("", reason[:200]))
            if key not in self._causes:
                self._per_check[check] += 1
                if self._per_check[check] > _CAUSES_OF_A_CHECK:
                    key, reason = (check, status, None), say("report.other-reasons")
            if (cause := self._causes.get(key)) is None:
                cause = self._causes[key] = Cause(check, status, shorten(reason, 300), key[2] is None)
            cause.count += 1
            if len(cause.examples) < _EXAMPLES:
                cause.examples.append((record.id, record.trial))


@lru_cache(maxsize=1)
def overview_of(run: Run) -> Overview:
    return Overview(run)
