"""Runs side by side, for `compare` and `targets`."""

from typing import Any

from evalsuite.reports.html import page
from evalsuite.store.runs import Run

_MOST_FLIPPED = 200
_FIGURES = ("latency_ms.p50", "latency_ms.p95", "cost_usd.total", "tokens.total")


def side(name: str, run: Run | None, comparison: dict[str, Any] | None) -> dict[str, Any]:
    """A baseline has no run: it holds results, but no answers."""
    return {"name": name, "run": run, "comparison": comparison, "metrics": run.summary["metrics"] if run else {}}


def sides_page(sides: list[dict[str, Any]]) -> str:
    comparisons = [side["comparison"] for side in sides[1:]]
    changed = list(
        dict.fromkeys(name for key in ("newly_failing", "newly_passing") for c in comparisons for name in c[key])
    )
    flipped = dict.fromkeys(changed[:_MOST_FLIPPED])
    for index, one in enumerate(sides):
        one["trials"] = {}
        for record in one["run"].trials() if one["run"] else ():
            if record["id"] in flipped and (record["id"] not in one["trials"] or record["status"] != "pass"):
                one["trials"][record["id"]] = record
        if not one["run"]:
            moved = comparisons[max(0, index - 1)]["metrics"]
            one["metrics"] = {
                name: {"value": f["after" if index else "before"], "n": f["n"]} for name, f in moved.items()
            }
    rows = [*dict.fromkeys(name for comparison in comparisons for name in comparison["metrics"]), *_FIGURES]
    rows = [name for name in rows if any(one["metrics"].get(name, {}).get("n") for one in sides)]
    return page("sides", sides=sides, rows=rows, flipped=flipped, left_out=len(changed) - len(flipped))
