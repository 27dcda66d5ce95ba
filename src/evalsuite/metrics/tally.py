"""Counts results as they stream by, and gives the metrics. Tallies can be merged."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any
from zlib import crc32

from msgspec.structs import replace

from evalsuite.metrics import stats
from evalsuite.metrics.labels import Labelled
from evalsuite.metrics.lapses import Lapses
from evalsuite.metrics.measurements import Measurements, Scratch
from evalsuite.metrics.series import Series, figure_of, no_figure, rate
from evalsuite.records.findings import Counts, Metric
from evalsuite.records.results import CheckRecord, TrialRecord, across_turns, gravest
from evalsuite.records.run_head import Rules
from evalsuite.records.slo import MEASURES, SIGNAL_METRIC, STATUS_METRIC, TOLERANCE, Role
from evalsuite.records.transcript import SPENDING, Transcript
from evalsuite.text.looks import comparable
from evalsuite.text.structures import is_number

_SIGNAL_FIGURES = ("p50", "p95", "p99", "mean", "max", "total")
_MOST_STATUSES = 200


def _judges_usage(details: Any) -> list[dict[str, Any]]:
    """A plugin's details may have any keys, so only the exact shape that our judges write is counted."""
    usage = details.get("usage") if isinstance(details, dict) and {"prompt", "replies"} <= details.keys() else None
    calls = usage if isinstance(usage, list) else []
    is_ours = all(
        isinstance(call, dict)
        and call.keys() == set(SPENDING)
        and all(v is None or is_number(v) for v in call.values())
        for call in calls
    )
    return calls if is_ours else []


def _count_call(usage: dict[str, Any], total: Counter[str]) -> None:
    total.update({key: value or 0 for key, value in usage.items()}, calls=1, unpriced=int(usage["cost_usd"] is None))


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


class Tally:
    def __init__(self, rules: Rules, by_sample: bool = True, scratch: Scratch | None = None) -> None:
        """Repeats and comparisons need it `by_sample`. Otherwise, and with a `scratch`, its memory is bounded."""
        self.rules = rules
        self.lapses = Lapses(rules)
        self._across_turns: dict[str, Series] = {slo.check: Series() for slo in rules.slos if slo.check}
        """For each check with an SLO, one result a trial however many of its turns have that check."""
        self.roles: dict[str, Role] = {}
        self.by_sample = by_sample and not rules.is_log
        """If not, ids are not kept, and every trial is a sample of its own."""
        self._checksum = 0
        self.ids: dict[str, int] = {}
        self.fingerprints: list[str] = []
        self.outcomes: Counter[str] = Counter()
        self.overall = Series()
        self.checks: dict[str, Series] = defaultdict(Series)
        self.labelled: dict[str, Labelled] = defaultdict(Labelled)
        self.own_figures: dict[str, Metric] = {}
        """Those of plugins' metrics, which are worked out from whole trials and cannot be merged."""
        self.report_only: set[str] = set()
        self.tags: dict[str, Series] = defaultdict(Series)
        self.statuses: Counter[str] = Counter()
        self.signals = {name: Measurements(scratch) for name in MEASURES}
        self.notes: Counter[str] = Counter()
        self.judge_usage: Counter[str] = Counter()
        self.user_usage: Counter[str] = Counter()
        self.earliest, self.latest = math.inf, -math.inf
        self.trials = self._unknown_status = 0
        self._errored = array("I")

    @property
    def samples(self) -> int:
        return len(self.ids) if self.by_sample else self.trials

    def add(self, records: Sequence[TrialRecord]) -> None:
        """It works through a column at a time, so many records at once cost far less than one after another."""
        self.measure(records)
        self.lapses.add(records)
        self.notes["cached"] += sum([record.cached for record in records])
        self.notes["retries"] += sum([record.retries for record in records])

    def measure(self, records: Sequence[TrialRecord]) -> None:
        """Only as far as the metrics need."""
        self.trials += len(records)
        self.outcomes.update([record.status for record in records])
        for record in records:
            if record.status != "skipped" or record.checks or not self.rules.is_log:
                self._add_result(record)
        self._add_signals([record.transcript for record in records])

    def _add_result(self, record: TrialRecord) -> None:
        status, sample = record.status, None
        if not self.by_sample:
            self._checksum += 0 if self.rules.is_log else _checksum(record.id + record.fingerprint)
        elif (sample := self.ids.setdefault(record.id, len(self.ids))) == len(self.fingerprints):
            self.fingerprints.append(record.fingerprint)
        if status != "skipped":
            self.overall.add(sample, status, record.score)
            for tag in record.tags:
                self.tags[tag].add(sample, status, record.score)
        if status == "error":
            self._unknown_status += record.transcript.status is None
            if sample is not None:
                self._errored.append(sample)
        for check in record.checks:
            self._add_check(check, sample)
        if self._across_turns:
            self._add_across_turns(record.checks, sample)

    def _add_check(self, check: CheckRecord, sample: int | None) -> None:
        series, role = self.checks[check.name], self.roles.get(check.name)
        if role is None or (check.weight and not role.weighted) or (check.required and not role.required):
            own = Role(check.weight > 0, check.required, check.never, check.turn_of)
            self.roles[check.name] = role.joined_with(own) if role else own
        if check.warning:
            self.lapses.add_warning(check.name, check.warning)
        if check.status == "skipped":
            return
        series.add(sample, check.status, check.score)
        if check.review and check.is_waiting:
            self.notes["unreviewed"] += 1
        if check.fallback:
            series.fallbacks += 1
        if not (check.weight or check.required):
            self.report_only.add(check.name)
        if check.details and check.is_judged:
            for usage in _judges_usage(check.details):
                _count_call(usage, self.judge_usage)
            if isinstance(flipped := check.details.get("flipped"), bool):
                series.paired += 1
                series.flips += flipped
        if check.labels:
            self.labelled[check.name].add(sample, check.labels, check.status == "error")

    def _add_across_turns(self, checks: list[CheckRecord], sample: int | None) -> None:
        for name, series in self._across_turns.items():
            if turns := across_turns(name, checks):
                series.add(sample, gravest(turns).status, sum(turn.score or 0 for turn in turns) / len(turns))

    def _add_signals(self, transcripts: list[Transcript]) -> None:
        def reported(name: str) -> list[Any]:
            return [value for value in map(attrgetter(name), transcripts) if value is not None]

        self.statuses.update(reported("status"))
        for name, values in self.signals.items():
            values.add(reported(name))
        if moments := reported("timestamp"):
            self.earliest, self.latest = min(self.earliest, *moments), max(self.latest, *moments)
        for simulation in reported("simulation"):
            for usage in simulation.usage:
                _count_call(usage, self.user_usage)
        self.notes.update(reported("cut_short"))

    def merge(self, other: "Tally") -> None:
        """Takes in what another tally of the same rules has counted, such as another shard's."""
        numbers = self._numbers_for(other)
        self.trials += other.trials
        self._checksum += other._checksum
        self._unknown_status += other._unknown_status
        self._errored.extend(numbers[sample] for sample in other._errored)
        self.overall.merge(other.overall, numbers)
        for ours, theirs in (
            (self.checks, other.checks),
            (self.tags, other.tags),
            (self._across_turns, other._across_turns),
        ):
            for name, series in theirs.items():
                ours[name].merge(series, numbers)
        for name, labelled in other.labelled.items():
            self.labelled[name].merge(labelled, numbers)
        for name, role in other.roles.items():
            self.roles[name] = self.roles.get(name, role).joined_with(role)
        for counted, more in (
            (self.outcomes, other.outcomes),
            (self.statuses, other.statuses),
            (self.notes, other.notes),
            (self.judge_usage, other.judge_usage),
            (self.user_usage, other.user_usage),
        ):
            counted.update(more)
        for measure, values in other.signals.items():
            self.signals[measure].merge(values)
        self.report_only |= other.report_only
        self.earliest, self.latest = min(self.earliest, other.earliest), max(self.latest, other.latest)
        self.lapses.merge(other.lapses)

    def _numbers_for(self, other: "Tally") -> Sequence[int]:
        """Our number for each of its samples. One that we do not have yet gets the next."""
        for name, fingerprint in zip(other.ids, other.fingerprints, strict=True):
            if self.ids.setdefault(name, len(self.ids)) == len(self.fingerprints):
                self.fingerprints.append(fingerprint)
        return [self.ids[name] for name in other.ids]

    def counts(self) -> Counts:
        outcomes = self.outcomes
        return Counts(
            self.samples, self.trials, outcomes["pass"], outcomes["fail"], outcomes["error"], outcomes["skipped"]
        )

    def samples_version(self) -> str:
        """The same in whatever order the samples came."""
        named = map(str.__add__, self.ids, self.fingerprints)
        return f"{self._checksum + sum(map(_checksum, named)):x}"

    @property
    def has_allowed_errors(self) -> bool:
        """Whether an SLO allows as many as it has. A comparison then counts them as not passed."""
        limits = [slo.max for slo in self.rules.slos if slo.metric == "error_rate"]
        share = self.outcomes["error"] / self.trials
        return bool(limits) and all(limit is None or share <= limit + TOLERANCE for limit in limits)

    def errored_samples(self) -> set[str]:
        ids = list(self.ids)
        return {ids[sample] for sample in self._errored}

    def flaky(self) -> list[str]:
        """The samples that both passed and failed. An error is neither."""
        if self.trials == self.samples:
            return []
        ids, errors = list(self.ids), Counter(self._errored)
        return sorted(ids[i] for i, (won, n) in self.overall.passes_by_sample().items() if 0 < won < n - errors[i])

    def metrics(self) -> dict[str, Metric]:
        """The standard metrics, and those that the SLOs name."""
        repeated, also = self.trials > self.samples, [slo.metric for slo in self.rules.slos]
        figures: dict[str, Metric] = {}

        def add(prefix: str, series: Series) -> None:
            figures[f"{prefix}pass_rate"] = series.pass_rate(repeated)
            figures[f"{prefix}score"] = series.score(repeated)

        add("", self.overall)
        figures["error_rate"] = self._error_rate(repeated)
        for name, series in self.checks.items():
            add(f"checks.{name}.", self._across_turns.get(name, series))
            figures[f"checks.{name}.fallback_rate"] = rate(series.fallbacks, series.size, series.errors)
            if series.paired:
                figures[f"checks.{name}.flip_rate"] = rate(series.flips, series.paired, series.errors)
        for name, labelled in self.labelled.items():
            of_labels = labelled.figures(repeated, [slo.figure for slo in self.rules.slos if slo.of == name])
            figures |= {f"{name}.{figure}": metric for figure, metric in of_labels.items()}
        figures |= self.own_figures
        for tag in sorted(self.tags):
            add(f"tags.{tag}.", self.tags[tag])
        figures |= self._streaks() if repeated else dict.fromkeys(("pass^1", "pass@1"), figures["pass_rate"])
        figures |= self._status_rates(also) | self._signal_figures(also)
        return figures | {name: no_figure() for name in also if name not in figures}

    def _error_rate(self, repeated: bool) -> Metric:
        errors = self.outcomes["error"]
        figure = rate(errors, self.trials, errors)
        if repeated and self.overall.size:
            grouped, failures = self.overall.passes_by_sample(), Counter(self._errored)
            low, high = stats.mean_interval([failures[sample] for sample in grouped], [n for _, n in grouped.values()])
            figure = replace(figure, low=min(low, errors / self.trials), high=high)
        return figure

    def _streaks(self) -> dict[str, Metric]:
        groups = [(size, int(passes)) for passes, size in self.overall.passes_by_sample().values()]
        figures = {}
        for k in range(1, max((size for size, _ in groups), default=0) + 1):
            every = [stats.all_pass(size, passes, k) for size, passes in groups if size >= k]
            some = [1 - stats.all_pass(size, size - passes, k) for size, passes in groups if size >= k]
            for name, values in ((f"pass^{k}", every), (f"pass@{k}", some)):
                mean = math.fsum(values) / len(values)
                figures[name] = figure_of(mean, len(values), self.overall.errors, stats.mean_interval(values))
        return figures

    def _status_rates(self, also: list[str]) -> dict[str, Metric]:
        seen: Counter[str] = Counter()
        spelling: dict[str, str] = {}
        for status, times in self.statuses.most_common():
            seen[comparable(status)] += times
            spelling.setdefault(comparable(status), status.lower() if status.isupper() or status.istitle() else status)
        errors = self._unknown_status
        n = seen.total() + errors if seen else 0
        names = [spelling[key] for key, _ in seen.most_common(_MOST_STATUSES)]
        names += [match[1] for match in map(STATUS_METRIC.fullmatch, also) if match]
        hits = {"success_rate": sum(seen[status] for status in self.rules.successes)}
        hits |= {f"status.{name}.rate": seen[comparable(name)] for name in names}
        missing = self.trials - n if n else 0
        return {name: replace(rate(times, n, errors), missing=missing) for name, times in hits.items()}

    def _signal_figures(self, also: list[str]) -> dict[str, Metric]:
        figures = {}
        for signal, values in self.signals.items():
            ordered = values.ordered()
            asked = [match[2] for match in map(SIGNAL_METRIC.fullmatch, also) if match and match[1] == signal]
            if signal == "ttft_ms" and not (ordered or asked):
                continue  # most targets do not stream
            size, total = len(ordered), ordered.total
            for name in dict.fromkeys((*_SIGNAL_FIGURES, *asked)):
                if not ordered:
                    value = None
                elif name[0] == "p":
                    value = stats.percentile(ordered, float(name[1:]))
                else:
                    value = ordered[size - 1] if name == "max" else total / size if name == "mean" else total
                figures[f"{signal}.{name}"] = Metric(value, size, 0)
        return figures
