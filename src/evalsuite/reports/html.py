"""Self-contained pages."""

import base64
import hashlib
import zlib
from contextlib import suppress
from itertools import islice
from typing import Any

from markupsafe import Markup

from evalsuite.i18n import patterns_under
from evalsuite.plugins.registry import reporter
from evalsuite.problems import SuiteError
from evalsuite.reports.overview import LONGEST_TEXT, overview_of
from evalsuite.reports.rendering import TEMPLATES, render
from evalsuite.store.format1 import read_trial
from evalsuite.store.runs import Run

_EARLIER_RUNS = 19
_SHOWN_WITHOUT_SCRIPT = 50


def page(name: str, **values: Any) -> str:
    script = (TEMPLATES / "trials.js").read_text(encoding="utf-8")
    # The page's policy lets this one script run, and nothing load.
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = (TEMPLATES / "page.css").read_text(encoding="utf-8")
    return render(f"{name}.html.j2", style=Markup(style), script=Markup(script), script_hash=allowed, **values)


def _trend(run: Run) -> list[Run]:
    """This suite's whole, finished runs in the folders beside this one."""
    now, found = run.head, []
    with suppress(OSError):
        for folder in islice(sorted(run.folder.absolute().parent.iterdir(), reverse=True), 100):
            with suppress(SuiteError, OSError):
                then = (other := Run.open(folder)).head
                alike = (then.suite, then.label, then.selection) == (now.suite, now.label, now.selection)
                if (
                    alike
                    and then.state == "finished"
                    and then.started <= now.started
                    and not folder.samefile(run.folder)
                ):
                    found.append(other)
            if len(found) == _EARLIER_RUNS:
                break
    return [*sorted(found, key=lambda past: (past.head.started, past.head.folder)), run]


@reporter
def html(run: Run) -> str:
    """One page with everything, which needs no network."""
    overview, findings = overview_of(run), run.findings
    marked = {"newly": findings.comparison.newly_failing if findings.comparison else [], "flaky": findings.flaky}
    return page(
        "run",
        head=run.head,
        run=findings,
        overview=overview,
        trend=_trend(run),
        longest_text=LONGEST_TEXT,
        first_trials=map(read_trial, overview.lines[:_SHOWN_WITHOUT_SCRIPT]),
        packed=base64.b64encode(zlib.compress(b"".join(overview.lines), 1)).decode(),
        marked=marked
        | {
            "words": patterns_under("page."),
            "statuses": patterns_under("status."),
            "successes": run.head.rules.success_statuses,
            "repeats": run.head.repeats,
        },
    )
