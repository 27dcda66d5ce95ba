"""One pass over a run's results, gathering what the reports show beside its figures."""

import math
from collections import defaultdict
from functools import cached_property, lru_cache, partial
from operator import attrgetter

from evalsuite.metrics.windows import Breach, Windows, breaches, fitting_width, gravest_first
from evalsuite.records.results import WRONG, Outline, TrialRecord
from evalsuite.reports.blame import blame_for
from evalsuite.reports.causes import Causes, Example
from evalsuite.reports.picks import Highest, Share
from evalsuite.store.format1 import read_trial
from evalsuite.store.runs import Run

MOST_TRIALS = 10_000
_FIRST_FAILURES, _WORST_OF_A_RUN, _WORST_OF_A_WINDOW = 50, 200, 30
_MISSED = ("yellow", "red")


class Overview:
    def __init__(self, run: Run) -> None:
        rules, findings = run.head.rules, run.findings
        self._run, self._rules, period = run, rules, findings.period
        self.causes = Causes()
        self.newly_failing: dict[str, Example] = {}
        """The first trial that went wrong, of each sample that did better before."""
        self.blames = {slo.key: blame_for(slo, rules) for slo in rules.slos}
        self._newly = set(findings.comparison.newly_failing if findings.comparison else ())
        self._flaky = set(findings.flaky)
        self._failures = Share(_FIRST_FAILURES)
        # A log is read over time, so one that is too long is thinned out. Other runs are read from the top.
        failed = findings.counts.failed + findings.counts.errored
        failed += round((1 - (findings.metrics["success_rate"].value or 0)) * findings.metrics["success_rate"].n)
        self._troubled, self._rest = (
            Share(MOST_TRIALS, min(1, MOST_TRIALS / max(size, 1)) if period else 1)
            for size in (failed, findings.counts.trials - failed)
        )
        self._slowest, self._dearest = Highest(_WORST_OF_A_RUN), Highest(_WORST_OF_A_RUN)
        self._over_a_limit = Highest(MOST_TRIALS)
        self._limits = [
            (attrgetter(f"transcript.{slo.measure}"), slo.max)
            for slo in rules.slos
            if slo.measure and slo.max and not slo.metric.endswith(".total")
        ]
        self._blamed: dict[str, dict[float, Highest]] = {
            key: defaultdict(partial(Highest, _WORST_OF_A_RUN)) for key in self.blames
        }
        span = period[1] - period[0] if period and rules.slos else 0
        self._windows = Windows(rules, fitting_width(span)) if span else None
        self._blames_any = bool(span) or any(slo.status in _MISSED for slo in findings.slos.values())

        for offset, record in run.outlined(whole=self._blames_any):
            self._add(record, offset)

        self.windows = self._windows.judged(*period) if self._windows and period else []
        self.window_seconds = self._windows.width if self._windows else 0
        self.breaches = gravest_first(breaches(self.windows, findings.slos))

    def _add(self, record: Outline | TrialRecord, offset: int) -> None:
        is_troubled = record.status in WRONG or record.id in self._flaky or self._rules.logs_a_failure(record)
        (self._troubled if is_troubled else self._rest).add(offset)
        self._slowest.add(record.transcript.latency_ms, offset)
        self._dearest.add(record.transcript.cost_usd, offset)
        if not isinstance(record, TrialRecord):
            return
        if record.went_wrong:
            self._failures.add(offset)
            self.causes.add(record, offset)
            if record.id in self._newly:
                self.newly_failing.setdefault(record.id, Example(record.id, record.trial, offset))
        if self._blames_any:
            for value_in, limit in self._limits:
                if (value := value_in(record) or 0) > limit:
                    self._over_a_limit.add(value / limit, offset)
            start = self._windows.add(record) if self._windows else None
            for key, blame in self.blames.items():
                self._blamed[key][-1 if start is None else start].add(blame.rank(record), offset)

    def records_during(self, breach: Breach) -> int:
        return sum(w.records for w in self.windows if breach.began <= w.start < (breach.ended or math.inf))

    @cached_property
    def failures(self) -> list[TrialRecord]:
        """The first ones."""
        return list(map(read_trial, self._run.lines_at(self._failures.offsets)))

    def picked(self, most: int = MOST_TRIALS) -> tuple[list[int], list[int]]:
        """For a page: the trials that a reader came for, the most telling first, and then others."""
        wanted = [example.offset for example in self.newly_failing.values()]
        for key, by_window in self._blamed.items():
            if self._run.findings.slos[key].status in _MISSED:
                wanted += Highest.among(by_window.values(), _WORST_OF_A_RUN)
        for window in reversed(self.windows):
            for key in (key for key, slo in window.slos.items() if slo.status in _MISSED):
                wanted += Highest.among([self._blamed[key][window.start]], _WORST_OF_A_WINDOW)
        extremes = [
            offset for part in (self._slowest, self._dearest) for offset in Highest.among([part], _WORST_OF_A_RUN)
        ]
        examples = [example.offset for cause in self.causes.in_order() for example in cause.examples]
        troubled, rest = self._troubled.offsets, self._rest.offsets
        room = most - len({*wanted, *examples, *extremes})
        over = Highest.among([self._over_a_limit], max(room // 2, room - len(troubled), 0))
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


@lru_cache(maxsize=1)
def overview_of(run: Run) -> Overview:
    return Overview(run)
