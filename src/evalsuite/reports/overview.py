"""What the reports show beside a run's figures: its causes, its windows, and the trials worth reading."""

import math
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import cached_property
from weakref import WeakKeyDictionary

from evalsuite.metrics.windows import Breach, breaches, gravest_first
from evalsuite.processes.workers import WorkerLost, Workers, ahead
from evalsuite.records.results import TrialRecord
from evalsuite.reports.blame import blame_for
from evalsuite.reports.gathering import MISSED, MOST_TRIALS, WORST_OF_A_RUN, Gathered, gather
from evalsuite.reports.picks import Highest
from evalsuite.store.runs import Run

_WORST_OF_A_WINDOW = 30
_STRETCH_BYTES = 6_000_000


class Overview:
    def __init__(self, run: Run, found: Gathered) -> None:
        rules, period = run.head.rules, run.findings.period
        self._run, self._found = run, found
        self.causes, self.newly_failing = found.causes, found.newly_failing
        self.blames = {slo.key: blame_for(slo, rules) for slo in rules.slos}
        self.windows = found.windows.judged(*period) if found.windows and period else []
        self.window_seconds = found.windows.width if found.windows else 0
        self.breaches = gravest_first(breaches(self.windows, run.findings.slos))

    def records_during(self, breach: Breach) -> int:
        return sum(w.records for w in self.windows if breach.began <= w.start < (breach.ended or math.inf))

    @cached_property
    def failures(self) -> list[TrialRecord]:
        """The first ones. A few errors lead, since one alone leaves a run incomplete, however far down it is."""
        offsets = dict.fromkeys([*self._found.errors.offsets, *self._found.failures.offsets])
        return list(self._run.records_at(list(offsets)).values())

    def picked(self, most: int = MOST_TRIALS) -> tuple[list[int], list[int]]:
        """For a page: the trials that a reader came for, the most telling first, and then others."""
        wanted = [example.offset for example in self.newly_failing.values()]
        for key, by_window in self._found.blamed.items():
            if self._run.findings.slos[key].status in MISSED:
                wanted += Highest.among(by_window.values(), WORST_OF_A_RUN)
        for window in reversed(self.windows):
            for key in (key for key, slo in window.slos.items() if slo.status in MISSED):
                wanted += Highest.among([self._found.blamed[key][window.start]], _WORST_OF_A_WINDOW)
        extremes = [
            offset
            for part in (self._found.slowest, self._found.dearest)
            for offset in Highest.among([part], WORST_OF_A_RUN)
        ]
        examples = [example.offset for cause in self.causes.in_order() for example in cause.examples]
        troubled, rest = self._found.troubled.offsets, self._found.rest.offsets
        room = most - len({*wanted, *examples, *extremes})
        over = Highest.among([self._found.over_a_limit], max(room // 2, room - len(troubled), 0))
        troubled = sorted({*examples, *over, *_thinned(troubled, room - len(over), bool(self._run.findings.period))})
        wanted = list(dict.fromkeys([*wanted, *troubled]))[:most]
        taken = set(wanted)
        extremes = [offset for offset in dict.fromkeys(extremes) if offset not in taken]
        taken.update(extremes)
        rest = [offset for offset in rest if offset not in taken]
        rest = sorted(extremes + _thinned(rest, most - len(taken), bool(self._run.findings.period)))
        return wanted, rest[: most - len(wanted)]


def _thinned(offsets: list[int], most: int, evenly: bool) -> list[int]:
    if not evenly or len(offsets) <= most:
        return offsets[: max(most, 0)]
    return [offsets[step * len(offsets) // most] for step in range(most)]


def _merged(run: Run, parts: Iterable[Gathered]) -> Gathered:
    whole = Gathered(run, is_part=False)
    for part in parts:
        whole.merge(part)
    return whole


def _gathered(run: Run, workers: Workers | None) -> Gathered:
    """The stretches are the same with or without workers, and so is the page."""
    if (stretches := run.stretches(_STRETCH_BYTES)) == [None]:
        return gather(run, None)
    if workers and workers.size > 1:
        with suppress(WorkerLost):
            sent = ahead((workers.submit(gather, run, stretch) for stretch in stretches), workers)
            return _merged(run, (pending.result() for pending in sent))
    return _merged(run, (gather(run, stretch) for stretch in stretches))


_by_run: WeakKeyDictionary[Run, Overview] = WeakKeyDictionary()


def gather_ahead(run: Run, workers: Workers | None) -> None:
    """Every report of a run shares one pass over its results. A reporter has no workers to give it."""
    if run not in _by_run:
        # Of a copy, since an entry that held its own key would never be dropped.
        _by_run[run] = Overview(copy(run), _gathered(run, workers))


def overview_of(run: Run) -> Overview:
    gather_ahead(run, None)
    return _by_run[run]
