"""Whether the trials that are left could still save a run. Each, and each error, is taken to go well."""

import math
from collections.abc import Iterator, Mapping

from msgspec import Struct

from evalsuite.i18n import say
from evalsuite.metrics import stats
from evalsuite.metrics.colours import passing_range
from evalsuite.metrics.gates import Evidence, Failed, gates_of
from evalsuite.metrics.measurements import Ordered
from evalsuite.metrics.tally import Tally
from evalsuite.metrics.wording import limit_of, points, value_of
from evalsuite.records.baseline import Baseline
from evalsuite.records.findings import Metric
from evalsuite.records.slo import REPEAT_METRIC, TOLERANCE, Role, Slo, Strictness


class _AfterZeros(Struct):
    zeros: int
    values: Ordered

    def __len__(self) -> int:
        return self.zeros + len(self.values)

    def __getitem__(self, rank: int) -> float:
        return 0 if rank < self.zeros else self.values[rank - self.zeros]


class Prospects(Struct):
    trials: int
    most_samples: int
    """Both are of the whole run."""
    repeats: int
    checks: Mapping[str, Role]
    baseline: tuple[Baseline, Strictness] | None

    def lost_gates(self, tally: Tally) -> list[str]:
        """Why it must fail, if it must."""
        evidence = Evidence(tally, tally.counts(), {}, None, [])
        final = (gate for gate in gates_of(tally.rules, self.checks, self.baseline is not None) if gate.is_final)
        lost = [found.reason for gate in final for found in gate.judge(evidence) if isinstance(found, Failed)]
        return [*lost, *self._lost_slos(tally), *self._lost_to_baseline(tally)]

    def _lost_slos(self, tally: Tally) -> Iterator[str]:
        metrics = tally.metrics() if tally.rules.slos else {}
        # Too many errors make a run incomplete, which is no failed gate.
        for slo in (slo for slo in tally.rules.slos if slo.metric != "error_rate"):
            if (figure := metrics[slo.metric]).value is None or figure.n < slo.min_count:
                continue
            low, high = self._reach(slo, figure, tally)
            least, most = passing_range(slo, tally.rules.fail_on)
            if high < least or low > most:
                best = value_of(slo.metric, high if high < least else low)
                yield say("run.slo-lost", key=slo.key, best=best, limit=limit_of(slo))

    def _reach(self, slo: Slo, figure: Metric, tally: Tally) -> tuple[float, float]:
        """The lowest and the highest that the figure can end at."""
        left, value, kind = self.trials - tally.trials, figure.value or 0, slo.figure
        if slo.measure and tally.outcomes["error"]:
            return 0, math.inf  # asking again would change what was measured
        if slo.measure:
            values = _AfterZeros(left, tally.signals[slo.measure].ordered())
            if kind.startswith("p"):
                return stats.percentile(values, float(kind[1:])), math.inf
            return (values.values.total / len(values) if kind == "mean" else value), math.inf
        if streak := REPEAT_METRIC.fullmatch(slo.metric):
            return 0, self._best_streak(tally, streak[1] == "^", int(streak[2]))
        if slo.of and (slo.of in tally.rules.own_metrics or not kind.startswith(("accuracy", "recall."))):
            return -math.inf, math.inf  # it is no plain share of trials
        hits, size = value * figure.n, figure.n + figure.missing + left
        return hits / size, (hits + figure.errors + figure.missing + left) / size

    def _finished(self, tally: Tally) -> dict[str, tuple[float, int]]:
        """The passes and trials of each sample that has had them all, with no error."""
        ids, errored = list(tally.ids), tally.errored_samples()
        rows = tally.overall.passes_by_sample().items()
        return {ids[i]: row for i, row in rows if row[1] == self.repeats and ids[i] not in errored}

    def _best_streak(self, tally: Tally, needs_all: bool, k: int) -> float:
        size, samples = self.repeats, max(self.most_samples, 1)
        passes = [int(won) for won, _ in self._finished(tally).values()] if size >= k else []
        missed = (
            1 - stats.all_pass(size, won, k) if needs_all else stats.all_pass(size, size - won, k) for won in passes
        )
        return 1 - math.fsum(missed) / samples

    def _lost_to_baseline(self, tally: Tally) -> Iterator[str]:
        if not (self.baseline and (before := self.baseline[0].metrics.get("pass_rate"))):
            return
        (baseline, strictness), now = self.baseline, self._finished(tally)
        edited = {name for name, at in tally.ids.items() if baseline.fingerprints.get(name) != tally.fingerprints[at]}
        changes = [
            (now[name][0] / self.repeats if name in now and name not in edited else 1) - passes / trials
            for name, (passes, trials) in before.items()
        ]
        best, worse, better = math.fsum(changes) / len(changes), changes.count(-1), changes.count(1)
        are_single = self.repeats == 1 and all(trials == 1 for _, trials in before.values())
        is_sure = are_single and best < 0 and stats.mcnemar(worse, better) <= strictness.alpha
        if is_sure or (best < -strictness.max_drop - TOLERANCE and not strictness.allow_unclear):
            yield say("run.baseline-lost", size=points(best))
