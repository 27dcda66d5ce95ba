"""What every report picks from a run, and its words and marks for a result."""

from collections.abc import Sized
from typing import NamedTuple

from evalsuite.i18n import count, has_wording, say
from evalsuite.metrics.wording import dimension
from evalsuite.records.findings import Findings, Metric, MetricChange
from evalsuite.records.results import TrialRecord
from evalsuite.records.run_head import RunHead
from evalsuite.records.slo import CHECK_METRIC, REPEAT_METRIC, STATUS_METRIC, TAG_METRIC

MARKS = {
    **dict.fromkeys(("pass", "green", "improved", "yes"), "✓"),
    **dict.fromkeys(("fail", "red", "regressed", "no"), "✗"),
    **dict.fromkeys(("error", "incomplete", "yellow"), "!"),
    **dict.fromkeys(("no_data", "unclear", "unknown"), "?"),
    **dict.fromkeys(("skipped", "unchanged"), "–"),
}


class Complaint(NamedTuple):
    check: str
    status: str
    reason: str


def verdict_word(verdict: str) -> str:
    return say(f"verdict.{verdict}")


def verdict_line(verdict: str, title: str) -> str:
    return say("verdict.line", verdict=verdict_word(verdict), title=title)


def status_word(status: str) -> str:
    """For any key of MARKS."""
    return say(f"status.{status}")


def metric_title(name: str) -> str:
    if streak := REPEAT_METRIC.fullmatch(name):
        return say("metric.all-pass" if streak[1] == "^" else "metric.any-passes", k=streak[2])
    return say(f"metric.{name}") if has_wording(f"metric.{name}") else dimension(name)


def no_answer() -> str:
    """What stands in a check's place when it was the target that failed."""
    return say("screen.no-answer")


def phrase_for(name: str) -> str:
    """For the names that an audit's JSON gives to useless agents and to kinds of damage."""
    return say("audit." + "-".join(name.replace("'", "").split()))


class Row(NamedTuple):
    """The figures of one check or tag."""

    name: str
    change: MetricChange | None
    pass_rate: Metric
    score: Metric | None
    fallback_rate: Metric | None


def complaints(record: TrialRecord) -> list[Complaint]:
    """Who objected to a trial, how, and why."""
    objecting = record.breaches if record.error else [c for c in record.checks if c.status in ("fail", "error")]
    unanswered = [Complaint(no_answer(), "error", record.error)] if record.error else []
    return [Complaint(check.name, check.status, check.reason) for check in objecting] + unanswered


def reasons_against(record: TrialRecord) -> list[str]:
    """For a trial that went wrong."""
    return [f"{check}: {reason}" for check, _, reason in complaints(record)] or [say("screen.low-score")]


def caveats(warnings: Sized, cached: int = 0) -> str:
    """What stands beside the verdict wherever that is shown, such as " (2 warnings)"."""
    parts = [count(len(warnings), "warning")] if warnings else []
    parts += [say("screen.cached", answers=count(cached, "answer"))] if cached else []
    return say("word.aside", text=say("word.comma").join(parts)) if parts else ""


def breakdown(findings: Findings, kind: str) -> list[Row]:
    """A row for each of the "checks" or "tags"."""
    metrics, changes = findings.metrics, findings.comparison.metrics if findings.comparison else {}
    form = CHECK_METRIC if kind == "checks" else TAG_METRIC
    return [
        Row(
            name,
            changes.get(key),
            metrics[key],
            metrics.get(f"{kind}.{name}.score"),
            metrics.get(f"{kind}.{name}.fallback_rate"),
        )
        for key, name in ((m[0], m[1]) for m in map(form.fullmatch, metrics) if m and m[2] == "pass_rate")
    ]


def statuses(metrics: dict[str, Metric]) -> dict[str, Metric]:
    """The figure of each status that occurred."""
    named = ((STATUS_METRIC.fullmatch(name), figure) for name, figure in metrics.items())
    return {match[1]: figure for match, figure in named if match and figure.value}


def headline_metrics(head: RunHead, findings: Findings) -> dict[str, Metric]:
    metrics, k = findings.metrics, head.repeats
    names = [] if head.rules.is_log else ["pass_rate", "score"]
    names += [f"pass^{k}", f"pass@{k}"] if k > 1 else []
    names += [f"{name}.{figure}" for name in findings.confusion for figure in ("accuracy", "f1", "kappa")]
    names += [name for name in metrics if name.partition(".")[0] in head.rules.own_metrics][:12]
    names += [name for name in metrics if name.startswith("checks.") and name.endswith(".flip_rate")]
    names += ["success_rate", "latency_ms.p50", "latency_ms.p95", "ttft_ms.p50", "cost_usd.total", "tokens.total"]
    return {name: metrics[name] for name in names if name in metrics and metrics[name].n}
