"""Self-contained pages."""

import base64
import hashlib
import zlib
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson
from markupsafe import Markup

from evalsuite.core.problems import SuiteError
from evalsuite.core.records import Summary
from evalsuite.core.registry import reporter
from evalsuite.reports.overview import LONGEST_TEXT, overview_of
from evalsuite.reports.rendering import TEMPLATES, render
from evalsuite.store.runs import Run

_EARLIER_RUNS = 19
_SHOWN_WITHOUT_SCRIPT = 50


def page(name: str, **values: Any) -> str:
    script = (TEMPLATES / "trials.js").read_text(encoding="utf-8")
    # The page's policy lets this one script run, and nothing load.
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = (TEMPLATES / "page.css").read_text(encoding="utf-8")
    return render(f"{name}.html.j2", style=Markup(style), script=Markup(script), script_hash=allowed, **values)


def _trend(run: Run) -> list[Summary]:
    """This suite's whole, finished runs in the folders beside this one."""
    now, found = run.summary, []
    with suppress(OSError):
        for folder in islice(sorted(run.folder.absolute().parent.iterdir(), reverse=True), 100):
            with suppress(SuiteError, OSError):
                other = Run.open(folder).summary
                alike = all(other[key] == now[key] for key in ("suite", "label", "selection"))
                if (
                    alike
                    and other["state"] == "finished"
                    and other["started"] <= now["started"]
                    and not folder.samefile(run.folder)
                ):
                    found.append(other)
            if len(found) == _EARLIER_RUNS:
                break
    return [*sorted(found, key=lambda summary: (summary["started"], summary["folder"])), now]


@reporter
def html(run: Run) -> str:
    """One page with everything, which needs no network."""
    overview, summary = overview_of(run), run.summary
    marked = {"newly": summary.get("comparison", {}).get("newly_failing", []), "flaky": summary["flaky"]}
    return page(
        "run",
        run=summary,
        overview=overview,
        trend=_trend(run),
        longest_text=LONGEST_TEXT,
        first_trials=map(orjson.loads, overview.lines[:_SHOWN_WITHOUT_SCRIPT]),
        packed=base64.b64encode(zlib.compress(b"".join(overview.lines), 1)).decode(),
        marked=marked | {"successes": summary["rules"]["success_statuses"], "repeats": summary["repeats"]},
    )
