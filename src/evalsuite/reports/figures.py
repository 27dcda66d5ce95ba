"""What every report picks from a run, and its words and marks for a result."""

from typing import Any

from evalsuite.core.records import Summary, TrialRecord, breaches_in
from evalsuite.core.slo import CHECK_METRIC, STATUS_METRIC, TAG_METRIC
from evalsuite.core.text import count

VERDICTS = {"pass": "Passed", "fail": "Failed", "incomplete": "Could not measure"}
MARKS = {
    **dict.fromkeys(("pass", "green", "improved", "yes"), "✓"),
    **dict.fromkeys(("fail", "red", "regressed", "no"), "✗"),
    **dict.fromkeys(("error", "incomplete", "yellow"), "!"),
    **dict.fromkeys(("no_data", "unclear", "unknown"), "?"),
    **dict.fromkeys(("skipped", "unchanged"), "–"),
}


def complaints(record: TrialRecord) -> list[tuple[str, str, str]]:
    """Who objected to a trial, how, and why."""
    if "error" in record:
        return [
            *((c["name"], "fail", c["reason"]) for c in breaches_in(record)),
            ("no answer", "error", record["error"]),
        ]
    return [(c["name"], c["status"], c["reason"]) for c in record["checks"] if c["status"] in ("fail", "error")]


def caveats(summary: Summary) -> str:
    """What stands beside the verdict wherever that is shown, such as " (2 warnings)"."""
    warnings, cached = len(summary["warnings"]), summary.get("cached", 0)
    parts = [count(warnings, "warning")] * bool(warnings) + [f"{count(cached, 'answer')} from the cache"] * bool(cached)
    return f" ({', '.join(parts)})" if parts else ""


def breakdown(summary: Summary, kind: str) -> list[dict[str, Any]]:
    """A row for each of the "checks" or "tags"."""
    metrics, changes = summary["metrics"], summary.get("comparison", {}).get("metrics", {})
    form = CHECK_METRIC if kind == "checks" else TAG_METRIC
    names = [match[1] for match in map(form.fullmatch, metrics) if match and match[2] == "pass_rate"]
    return [
        {"name": name, "change": changes.get(f"{kind}.{name}.pass_rate")}
        | {part: metrics.get(f"{kind}.{name}.{part}") for part in ("pass_rate", "score", "fallback_rate")}
        for name in names
    ]


def statuses(metrics: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The figure of each status that occurred."""
    named = ((STATUS_METRIC.fullmatch(name), figure) for name, figure in metrics.items())
    return {match[1]: figure for match, figure in named if match and figure["value"]}


def headline_metrics(summary: Summary) -> dict[str, dict[str, Any]]:
    metrics, k = summary["metrics"], summary["repeats"]
    names = ["pass_rate", "score", *([f"pass^{k}", f"pass@{k}"] if k > 1 else []), "success_rate", "latency_ms.p50"]
    names += ["latency_ms.p95", "cost_usd.total", "tokens.total"]
    hidden = {"pass_rate", "score"} if summary["rules"]["signals_only"] else set()
    return {name: metrics[name] for name in names if metrics.get(name, {}).get("n") and name not in hidden}
