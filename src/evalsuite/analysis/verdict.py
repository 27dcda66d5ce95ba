"""The gates of a run, and the verdict that they add up to."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from evalsuite.analysis.series import Metric
from evalsuite.analysis.tally import Tally
from evalsuite.analysis.wording import limit_of, value_of
from evalsuite.core.records import TrialRecord
from evalsuite.core.slo import SUCCESS, TOLERANCE, Slo
from evalsuite.core.text import count, first_few
from evalsuite.text.looks import comparable

_BINS = 24
EXIT_CODES = {"pass": 0, "fail": 1, "incomplete": 3}


@dataclass
class Rules:
    """Everything that turns results into a verdict. A run stores it, so that shards can be judged once merged."""

    slos: list[Slo] = field(default_factory=list)
    fail_on: str = "yellow"
    success_statuses: list[str] = field(default_factory=lambda: [SUCCESS])
    is_log: bool = False
    """Stored as `signals_only`."""

    def to_json(self) -> dict[str, Any]:
        return {
            "slos": [asdict(slo) | {"place": None} for slo in self.slos],
            "fail_on": self.fail_on,
            "success_statuses": self.success_statuses,
            "signals_only": self.is_log,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Rules":
        slos = [Slo(**slo) for slo in stored["slos"]]
        return cls(slos, stored["fail_on"], stored["success_statuses"], stored["signals_only"])

    @cached_property
    def successes(self) -> frozenset[str]:
        return frozenset(map(comparable, self.success_statuses))

    def logs_a_failure(self, record: TrialRecord) -> bool:
        status = record["transcript"].get("status")
        return status is not None and comparable(status) not in self.successes

    def tally(self) -> Tally:
        return Tally(self.successes, by_sample=not self.is_log)

    def metrics(self, tally: Tally) -> dict[str, Metric]:
        return tally.metrics(slo.metric for slo in self.slos)


def colour(slo: Slo, figure: Metric) -> str:
    if (value := figure["value"]) is None or figure["n"] < slo.min_count:
        return "no_data"
    # Errors count as not passed, which must not be a way to stay under a `max`.
    if slo.on_check_results and slo.max is not None and value <= slo.max < value + figure["errors"] / figure["n"]:
        return "no_data"
    miss = max(0 if slo.min is None else slo.min - value, 0 if slo.max is None else value - slo.max)
    return "green" if miss <= TOLERANCE else "yellow" if miss <= slo.margin + TOLERANCE else "red"


def colour_slos(slos: list[Slo], metrics: dict[str, Metric]) -> dict[str, dict[str, Any]]:
    judged = {}
    for slo in slos:
        figure = metrics[slo.metric]
        limits = {key: limit for key in ("min", "max") if (limit := getattr(slo, key)) is not None}
        found = {"value": figure["value"], "n": figure["n"], "status": colour(slo, figure)}
        judged[slo.key] = {**limits, **found, "metric": slo.metric, "margin": slo.margin, "min_count": slo.min_count}
    return judged


def describe_slo(key: str, slo: dict[str, Any]) -> str:
    if slo["status"] == "no_data":
        too_few = f"has {count(slo['n'], 'record')}, and needs {slo['min_count']:,}"
        return f"{key} {too_few if 0 < slo['n'] < slo['min_count'] else 'could not be measured'} (no_data)."
    return f"{key} is {value_of(slo['metric'], slo['value'])}; it must be {limit_of(slo)} ({slo['status']})."


def fails(status: str, fail_on: str) -> bool:
    return status in ("red", fail_on)


def decide(
    rules: Rules, tally: Tally, *, comparison: dict[str, Any] | None = None, saving: bool = False, stopped: str = ""
) -> dict[str, Any]:
    """The part of run.json that follows from the results. With `saving`, this run becomes the baseline."""
    metrics, counts = rules.metrics(tally), tally.counts()
    slos = colour_slos(rules.slos, metrics)
    unmeasured, failed = [stopped] * bool(stopped), []
    if counts["errored"] and not any(slo.metric == "error_rate" for slo in rules.slos):
        unmeasured.append(f"{counts['errored']:,} of {count(counts['trials'], 'trial')} could not be measured.")
    gated = any(slo.on_check_results for slo in rules.slos)
    applied = any(series.size for series in tally.checks.values()) if gated else counts["passed"] or counts["failed"]
    if not counts["trials"]:
        unmeasured.append("There is nothing to measure (no_data).")
    elif tally.checks and not (applied or unmeasured):
        unmeasured.append("No check applied to any sample (no_data).")
    for key, slo in slos.items() if counts["trials"] else ():
        breached = fails(slo["status"], rules.fail_on)
        # Errors are not results, so too many of them make a run incomplete, not failed.
        if slo["status"] == "no_data" or (slo["metric"] == "error_rate" and slo["status"] != "green"):
            unmeasured.append(describe_slo(key, slo))
        elif breached:
            failed.append(describe_slo(key, slo))
    if comparison:
        if comparison["result"] == "no_data":
            unmeasured.append(comparison["summary"])
        elif comparison["fails"]:
            failed.insert(0, comparison["summary"])
        if not gated and (new := comparison["new_failures"]):
            failed.append(f"Samples with no baseline result must pass, and {len(new):,} did not: {first_few(new)}.")
    elif counts["failed"] and not (gated or saving):
        failed.insert(
            0, f"{counts['failed']:,} of {count(counts['trials'], 'trial')} failed, and every trial must pass."
        )
    verdict = "incomplete" if unmeasured else "fail" if failed else "pass"
    reasons = [*unmeasured, *failed] or _why_it_passed(counts, slos, comparison)
    return {
        "verdict": verdict,
        "reasons": reasons,
        "counts": counts,
        "metrics": metrics,
        "slos": slos,
        **({"comparison": comparison} if comparison else {}),
        "flaky": tally.flaky(),
        "notes": _notes(tally),
        "judge_usage": _judge_usage(tally),
        "distributions": {name: _histogram(values) for name, values in tally.signals.items() if values},
        "period": [tally.earliest, tally.latest] if tally.earliest <= tally.latest else None,
    }


def _why_it_passed(counts: dict[str, int], slos: dict[str, Any], comparison: dict[str, Any] | None) -> list[str]:
    reasons = [comparison["summary"]] if comparison else []
    if counts["passed"] or counts["failed"]:
        checked = counts["trials"] - counts["skipped"]
        reasons.append(f"{counts['passed']:,} of {count(checked, 'trial')} passed.")
    missed = [
        f"{describe_slo(key, slo)} Only red fails this suite." for key, slo in slos.items() if slo["status"] != "green"
    ]
    return reasons + (missed or ["Every SLO is met."] * bool(slos))


def _notes(tally: Tally) -> list[str]:
    notes = [
        f"{name}: the fallback stood in for the judge in {series.fallbacks:,} of {count(series.size, 'trial')}."
        for name, series in tally.checks.items()
        if series.fallbacks
    ]
    notes += [f"{name} applied to no sample." for name, series in tally.checks.items() if not series.size]
    wording = {
        "truncated": "Replies truncated at the token limit",
        "refused": "Replies that the model refused to give",
        "cached": "Answers taken from the cache",
        "retries": "Requests that had to be tried again",
    }
    return notes + [f"{words}: {tally.notes[key]:,}." for key, words in wording.items() if tally.notes[key]]


def _histogram(values: Sequence[float]) -> dict[str, Any]:
    """The last bin also holds the highest 1%, so that one outlier cannot flatten the picture."""
    ordered = sorted(values)
    low, high = ordered[0], ordered[math.ceil((len(ordered) - 1) * 0.99)]
    edges = [0, *(bisect_left(ordered, low + (high - low) * i / _BINS) for i in range(1, _BINS)), len(ordered)]
    return {"low": low, "high": high, "counts": [end - start for start, end in pairwise(edges)]}


def _judge_usage(tally: Tally) -> dict[str, Any]:
    usage = tally.judge_usage
    cost = None if usage["unpriced"] or not usage["calls"] else usage["cost_usd"]
    return {key: usage[key] for key in ("calls", "input_tokens", "output_tokens")} | {"cost_usd": cost}
