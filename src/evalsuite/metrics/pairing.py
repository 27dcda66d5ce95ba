"""Two runs' results, matched by sample. Only the samples that differ are kept by name."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from evalsuite.i18n import count, say
from evalsuite.metrics import stats
from evalsuite.metrics.labels import Pairs
from evalsuite.metrics.tally import Tally
from evalsuite.records.baseline import Baseline
from evalsuite.records.results import LACKS_FIELD
from evalsuite.records.slo import TOLERANCE, Slo
from evalsuite.values.quoting import quote

OVERALL = ("pass_rate", "score")
"""The metrics of a whole sample, which every check has a part in."""
_Rows = dict[str, tuple[float, int]]


@dataclass
class Snapshot(Baseline):
    """What a comparison needs of a run."""

    slos: list[Slo] = field(default_factory=list)
    """They say which of the figures over a whole run matter, and in which direction."""
    report_only: set[str] = field(default_factory=set)
    unmeasured: set[str] = field(default_factory=set)
    """Samples with an error, which says nothing about whether the agent changed."""
    first_error: str = ""
    stopped: str = ""
    """Why the run did not finish."""

    @classmethod
    def stored(cls, baseline: Baseline) -> "Snapshot":
        return cls(**vars(baseline))

    @classmethod
    def of(cls, tally: Tally, stopped: str = "", whole: Tally | None = None) -> "Snapshot":
        """With the `whole`, the tally is of some of its samples."""
        ids, overall, whole = list(tally.ids), tally.overall, whole or tally
        if tally.rules.is_log or not tally.trials:  # a plain log has no samples to pair
            return cls({}, {"pass_rate": {}, "score": {}})
        grouped = {"pass_rate": overall.passes_by_sample(), "score": overall.scores_by_sample()}
        grouped |= {f"checks.{name}.pass_rate": series.passes_by_sample() for name, series in tally.checks.items()}
        return cls(
            fingerprints=dict(zip(ids, tally.fingerprints, strict=True)),
            # Rounded as a baseline stores them, so that an unchanged score is exactly unchanged.
            metrics={
                name: {ids[i]: (round(total, 6), n) for i, (total, n) in rows.items()} for name, rows in grouped.items()
            },
            labels={
                name: {ids[i]: pairs for i, pairs in own.by_sample(whole.labelled[name]).items()}
                for name, own in tally.labelled.items()
            },
            figures={name: figure.value for name, figure in tally.own_figures.items() if figure.value is not None},
            slos=tally.rules.slos,
            report_only={f"checks.{name}.pass_rate" for name in tally.report_only},
            unmeasured=set() if whole.has_allowed_errors else tally.errored_samples(),
            lacking_fields=tally.lapses.checks_warned_of(LACKS_FIELD) - tally.report_only,
            first_error=tally.lapses.first_error,
            stopped=stopped,
        )

    def gap(self, unmeasured: int) -> str:
        """Why its results are not the whole picture, if so many of its samples had an error."""
        if not unmeasured:
            return self.stopped
        return say("change.errors", samples=count(unmeasured, "sample"), why=quote(self.first_error, 200))


class Paired:
    """One metric's values, over the samples that both runs have it for."""

    def __init__(self) -> None:
        self.before, self.after, self.changes = Counter[float](), Counter[float](), Counter[float]()
        self.worse: list[str] = []
        self.better: list[str] = []
        self.are_single_trials = True

    def add(self, before: _Rows, after: _Rows, shared: list[str]) -> None:
        ids = [sample for sample in shared if sample in before and sample in after]
        old, new = ([side[sample][0] / side[sample][1] for sample in ids] for side in (before, after))
        changes = [b - a if abs(b - a) > TOLERANCE else 0.0 for a, b in zip(old, new, strict=True)]
        self.before.update(old)
        self.after.update(new)
        self.changes.update(changes)
        self.worse += [sample for sample, change in zip(ids, changes, strict=True) if change < 0]
        self.better += [sample for sample, change in zip(ids, changes, strict=True) if change > 0]
        self.are_single_trials &= {side[sample] for side in (before, after) for sample in ids} <= {(0, 1), (1, 1)}

    def p_value(self) -> float:
        if self.are_single_trials:
            return stats.mcnemar(len(self.worse), len(self.better))
        return stats.paired_test(self.changes)


class Pairing:
    def __init__(self, after: Snapshot, partial: bool) -> None:
        """`after` need only name its metrics. With `partial`, samples that it lacks were not removed."""
        self._partial = partial
        # A baseline has no rows for a check that every answer escaped.
        self._escapable = [f"checks.{name}.pass_rate" for name in sorted(after.lacking_fields)]
        self.metrics = {name: Paired() for name in [*after.metrics, *self._escapable]}
        self.labels: dict[str, Counter[tuple[Pairs, Pairs]]] = {name: Counter() for name in after.labels}
        self.measured: set[str] = set()
        """The metrics that the later run has for any sample."""
        self.added, self.removed, self.edited, self.unmeasured = (list[str]() for _ in range(4))
        self.skipped, self.escaped, self.new_failures = (list[str]() for _ in range(3))
        self.passed_over: dict[str, list[str]] = defaultdict(list)
        """For each metric, the samples that had it before and have only others now."""
        self.compared = self.graded = self.later_samples = self.earlier_errors = self.later_errors = 0

    def add(self, before: Snapshot, after: Snapshot) -> None:
        """All the samples, or the next ones in the order of their ids."""
        old, new, errored = before.fingerprints, after.fingerprints, before.unmeasured | after.unmeasured
        both = sorted(old.keys() & new.keys())
        added, edited = sorted(new.keys() - old.keys()), [sample for sample in both if old[sample] != new[sample]]
        same = [sample for sample in both if old[sample] == new[sample]]
        shared = [sample for sample in same if sample not in errored]
        self.added += added
        self.edited += edited
        self.removed += [] if self._partial else sorted(old.keys() - new.keys())
        self.unmeasured += [sample for sample in same if sample in errored]
        self.compared += len(shared)
        self.later_samples += len(new)
        self.earlier_errors += len(before.unmeasured)
        self.later_errors += len(after.unmeasured)

        passed_before, passes = before.metrics.get("pass_rate", {}), after.metrics.get("pass_rate", {})
        graded = [sample for sample in shared if sample in passed_before]
        self.graded += len(graded)
        self.skipped += [sample for sample in graded if sample not in passes]
        # A sample that no check applied to before has no result to compare with either.
        unproven = sorted([*added, *edited, *(sample for sample in shared if sample not in passed_before)])
        self.new_failures += [s for s in unproven if s in passes and s not in errored and passes[s][0] < passes[s][1]]
        self._add_figures(before, after, shared, [sample for sample in graded if sample in passes])

    def _add_figures(self, before: Snapshot, after: Snapshot, shared: list[str], still_graded: list[str]) -> None:
        self.measured.update(name for name, rows in after.metrics.items() if rows)
        escaped: set[str] = set()
        for name in self.metrics:
            old, new = before.metrics.get(name, {}), after.metrics.get(name, {})
            passed_over = [sample for sample in still_graded if sample in old and sample not in new]
            self.passed_over[name] += passed_over
            if name in self._escapable:
                escaped.update(sample for sample in passed_over if old[sample][0] < old[sample][1])
        self.escaped += sorted(escaped)
        # A gain from escaping a failed check is not the agent's, and would hide as many real losses.
        alike = [sample for sample in shared if sample not in escaped]
        for name, paired in self.metrics.items():
            paired.add(before.metrics.get(name, {}), after.metrics.get(name, {}), alike if name in OVERALL else shared)
        for name, pairs in self.labels.items():
            was, now = before.labels.get(name, {}), after.labels.get(name, {})
            pairs.update((was[sample], now[sample]) for sample in shared if sample in was and sample in now)
