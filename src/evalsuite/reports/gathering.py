"""One pass over a run's results, or over a stretch of them, for what the reports show beside its figures."""

from collections import defaultdict
from functools import partial
from operator import attrgetter

from evalsuite.metrics.measurements import Scratch
from evalsuite.metrics.windows import Windows, fitting_width
from evalsuite.records.results import WRONG, TrialRecord
from evalsuite.reports.blame import blame_for
from evalsuite.reports.causes import Causes, Example
from evalsuite.reports.picks import Highest, Share
from evalsuite.store.runs import Run

MOST_TRIALS, WORST_OF_A_RUN = 10_000, 200
MISSED = ("yellow", "red")
_FIRST_FAILURES = 50


class Gathered:
    """A trial is known by where its line starts. Those of consecutive stretches can be merged."""

    def __init__(self, run: Run, is_part: bool) -> None:
        rules, findings, period = run.head.rules, run.findings, run.findings.period
        self.causes = Causes(is_part)
        self.newly_failing: dict[str, Example] = {}
        """The first trial that went wrong, of each sample that did better before."""
        self.failures = Share(_FIRST_FAILURES)
        # A log is read over time, so one that is too long is thinned out. Other runs are read from the top.
        failed = findings.counts.failed + findings.counts.errored
        failed += round((1 - (findings.metrics["success_rate"].value or 0)) * findings.metrics["success_rate"].n)
        self.troubled, self.rest = (
            Share(MOST_TRIALS, min(1, MOST_TRIALS / max(size, 1)) if period else 1)
            for size in (failed, findings.counts.trials - failed)
        )
        self.slowest, self.dearest = Highest(WORST_OF_A_RUN), Highest(WORST_OF_A_RUN)
        self.over_a_limit = Highest(MOST_TRIALS)
        self.blamed: dict[str, dict[float, Highest]] = {
            slo.key: defaultdict(partial(Highest, WORST_OF_A_RUN)) for slo in rules.slos
        }
        """By SLO and by the start of a window."""
        span = period[1] - period[0] if period and rules.slos else 0
        scratch = None if is_part else Scratch()
        self.windows = Windows(rules, fitting_width(span), run.head.repeats > 1, scratch) if span else None

    def merge(self, later: "Gathered") -> None:
        self.causes.merge(later.causes)
        self.newly_failing |= {name: one for name, one in later.newly_failing.items() if name not in self.newly_failing}
        self.failures.merge(later.failures)
        self.troubled.merge(later.troubled)
        self.rest.merge(later.rest)
        self.slowest.merge(later.slowest)
        self.dearest.merge(later.dearest)
        self.over_a_limit.merge(later.over_a_limit)
        for key, by_window in later.blamed.items():
            for start, highest in by_window.items():
                self.blamed[key][start].merge(highest)
        if self.windows and later.windows:
            self.windows.merge(later.windows)


def gather(run: Run, stretch: range | None) -> Gathered:
    rules, findings, found = run.head.rules, run.findings, Gathered(run, is_part=stretch is not None)
    newly, flaky = set(findings.comparison.newly_failing if findings.comparison else ()), set(findings.flaky)
    ranks = [(blame_for(slo, rules).rank, found.blamed[slo.key]) for slo in rules.slos]
    limits = [
        (attrgetter(f"transcript.{slo.measure}"), slo.max)
        for slo in rules.slos
        if slo.measure and slo.max and not slo.metric.endswith(".total")
    ]
    blames_any = bool(found.windows) or any(slo.status in MISSED for slo in findings.slos.values())
    for offset, record in run.outlined(blames_any, stretch):
        went_wrong = record.status in WRONG
        (found.troubled if went_wrong or record.id in flaky or rules.logs_a_failure(record) else found.rest).add(offset)
        found.slowest.add(record.transcript.latency_ms, offset)
        found.dearest.add(record.transcript.cost_usd, offset)
        if not isinstance(record, TrialRecord):
            continue
        if went_wrong:
            found.failures.add(offset)
            found.causes.add(record, offset)
            if record.id in newly:
                found.newly_failing.setdefault(record.id, Example(record.id, record.trial, offset))
        if blames_any:
            for value_in, limit in limits:
                if (value := value_in(record) or 0) > limit:
                    found.over_a_limit.add(value / limit, offset)
            start = found.windows.add(record) if found.windows else None
            for rank_of, by_window in ranks:
                if (rank := rank_of(record)) is not None:
                    by_window[-1 if start is None else start].add(rank, offset)
    return found
