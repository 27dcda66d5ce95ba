"""The baseline file: one sorted line for each sample and no timestamp, so that it diffs well."""

from pathlib import Path
from typing import Any

from evalsuite.documents.files import write_atomically
from evalsuite.problems import Place, SuiteError, refuse, shown_path
from evalsuite.records.baseline import Baseline, MetricTotals
from evalsuite.records.results import FORMAT
from evalsuite.records.slo import CHECK_METRIC
from evalsuite.store.runs import GitConflict, read_stored
from evalsuite.values.jsonio import readable

_OPTIONAL_KEYS = {"metrics", "lacking_fields"}


def save_baseline(path: Path, suite: str, baseline: Baseline) -> None:
    fingerprints, metrics = baseline.fingerprints, baseline.metrics
    checks = {match[1]: metrics[name] for name in sorted(metrics) if (match := CHECK_METRIC.fullmatch(name))}
    lines = []
    for sample in sorted(fingerprints):
        entry: dict[str, Any] = {"fingerprint": fingerprints[sample]}
        if sample in metrics["pass_rate"]:
            passes, trials = metrics["pass_rate"][sample]
            entry |= {"passed": f"{passes:g}/{trials}", "score_total": metrics["score"][sample][0]}
        entry["checks"] = {name: "{:g}/{}".format(*rows[sample]) for name, rows in checks.items() if sample in rows}
        if labels := {name: rows[sample] for name, rows in sorted(baseline.labels.items()) if sample in rows}:
            entry["labels"] = labels
        lines.append(f"    {readable(sample)}: {readable(entry)}")
    optional = {"metrics": baseline.figures, "lacking_fields": sorted(baseline.lacking_fields)}
    more = "".join(f'  "{key}": {readable(value, sort_keys=True)},\n' for key, value in optional.items() if value)
    head = f'{{\n  "format": {FORMAT},\n  "suite": {readable(suite)},\n{more}  "samples": {{\n'
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, (head + ",\n".join(lines) + "\n  }\n}\n").encode(errors="replace"))


def may_be_replaced(path: Path) -> bool:
    """Only a baseline may, one that git could not merge included."""
    try:
        return not path.exists() or read_stored(path).keys() - _OPTIONAL_KEYS == {"format", "suite", "samples"}
    except GitConflict:
        return path.suffix == ".json"
    except SuiteError:
        return False


def load_baseline(path: Path, asked_at: Place | None = None) -> Baseline:
    if not path.exists():
        raise refuse("missing-baseline", asked_at, path=shown_path(path))
    stored = read_stored(path, asked_at)
    found = Baseline(metrics=(metrics := MetricTotals({"pass_rate": {}, "score": {}})))

    def share(text: str) -> tuple[int, int]:
        passes, trials = map(int, text.split("/"))
        if not 0 <= passes <= trials > 0:
            raise ValueError(text)
        return passes, trials

    try:
        for sample, entry in stored["samples"].items():
            if "passed" in entry:
                metrics["pass_rate"][sample] = share(entry["passed"])
                metrics["score"][sample] = (float(entry["score_total"]), share(entry["passed"])[1])
            for name, text in entry["checks"].items():
                metrics.setdefault(f"checks.{name}.pass_rate", {})[sample] = share(text)
            for name, pairs in entry.get("labels", {}).items():
                found.labels.setdefault(name, {})[sample] = tuple((str(one), str(other)) for one, other in pairs)
            found.fingerprints[sample] = entry["fingerprint"]
        found.figures = {name: float(value) for name, value in stored.get("metrics", {}).items()}
        found.lacking_fields = set(map(str, stored.get("lacking_fields", ())))
        return found
    except (KeyError, ValueError, TypeError, AttributeError):
        raise refuse("not-a-baseline", asked_at, path=shown_path(path)) from None
