"""One pass over a run's results, or over a stretch of them, for what the reports show beside its figures."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import compress
from operator import attrgetter, not_

from evalsuite.metrics.measurements import Scratch
from evalsuite.metrics.windows import Windows, fitting_width
from evalsuite.records.results import WRONG, Outline, TrialRecord
from evalsuite.reports.blame import blame_for
from evalsuite.reports.causes import Causes, Example
from evalsuite.reports.picks import Highest, Share
from evalsuite.store.runs import Run
from evalsuite.values.batches import batches

MOST_TRIALS, WORST_OF_A_RUN = 10_000, 200
MISSED = ("yellow", "red")
_FIRST_FAILURES, _FIRST_ERRORS, _AT_ONCE = 50, 5, 256


class Gathered:
    """A trial is known by where its line starts. Those of consecutive stretches can be merged."""

    def __init__(self, run: Run, is_part: bool) -> None:
        rules, findings, period = run.head.rules, run.findings, run.findings.period
        self.causes = Causes(is_part)
        self.newly_failing: dict[str, Example] = {}
        """The first trial that went wrong, of each sample that did better before."""
        self.failures, self.errors = Share(_FIRST_FAILURES), Share(_FIRST_ERRORS)
        # A log is read over time, so one that is too long is thinned out. Other runs are read from the top.
        failed = findings.counts.failed + findings.counts.errored
        failed += round((1 - (findings.metrics["success_rate"].value or 0)) * findings.metrics["success_rate"].n)
        self.troubled, self.rest = (
            Share(MOST_TRIALS, min(1, MOST_TRIALS / max(size, 1)) if period else 1)
            for size in (failed, findings.counts.trials - failed)
        )
        self.slowest, self.dearest = Highest(WORST_OF_A_RUN), Highest(WORST_OF_A_RUN)
        self.over_a_limit = Highest(MOST_TRIALS)
        self.blamed: dict[str, dict[float | None, Highest]] = {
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
        self.errors.merge(later.errors)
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


class _Pass:
    """Fills a `Gathered`, a batch of trials at a time."""

    def __init__(self, run: Run, found: Gathered) -> None:
        self._rules, self._found, findings = run.head.rules, found, run.findings
        self._newly = set(findings.comparison.newly_failing if findings.comparison else ())
        self._flaky = set(findings.flaky)
        self._blames = {slo.key: blame_for(slo, self._rules) for slo in self._rules.slos}
        self._limits = [
            (attrgetter(f"transcript.{slo.measure}"), slo.max)
            for slo in self._rules.slos
            if slo.measure and slo.max and not slo.metric.endswith(".total")
        ]

    def sort_out(self, offsets: Sequence[int], records: Sequence[Outline | TrialRecord]) -> None:
        found, flaky, failed = self._found, self._flaky, self._rules.logged_failures(records)
        in_trouble = [one.status in WRONG or one.transcript.status in failed or one.id in flaky for one in records]
        found.troubled.add(list(compress(offsets, in_trouble)))
        found.rest.add(list(compress(offsets, map(not_, in_trouble))))
        found.slowest.add([record.transcript.latency_ms for record in records], offsets)
        found.dearest.add([record.transcript.cost_usd for record in records], offsets)
        for offset, record in compress(zip(offsets, records, strict=True), in_trouble):
            if isinstance(record, TrialRecord) and record.went_wrong:
                found.failures.add([offset])
                if record.status == "error":
                    found.errors.add([offset])
                found.causes.add(record, offset)
                if record.id in self._newly:
                    found.newly_failing.setdefault(record.id, Example(record.id, record.trial, offset))

    def blame(self, offsets: Sequence[int], records: Sequence[TrialRecord]) -> None:
        found = self._found
        for value_in, limit in self._limits:
            excess = [value / limit if value and value > limit else None for value in map(value_in, records)]
            found.over_a_limit.add(excess, offsets)
        by_window = found.windows.add(records) if found.windows else {None: list(range(len(records)))}
        for start, places in by_window.items():
            own, own_offsets = [records[place] for place in places], [offsets[place] for place in places]
            for key, blame in self._blames.items():
                found.blamed[key][start].add(blame.ranks(own), own_offsets)


def gather(run: Run, stretch: range | None) -> Gathered:
    work = _Pass(run, found := Gathered(run, is_part=stretch is not None))
    blames_any = bool(found.windows) or any(slo.status in MISSED for slo in run.findings.slos.values())
    for batch in batches(run.placed_records(stretch) if blames_any else run.outlined(stretch), _AT_ONCE):
        offsets, records = zip(*batch, strict=True)
        work.sort_out(offsets, records)
        if blames_any:
            work.blame(offsets, records)
    return found
