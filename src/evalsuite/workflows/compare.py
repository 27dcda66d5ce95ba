"""Two runs or baselines, side by side."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evalsuite.documents.files import write_file
from evalsuite.engine.stored import open_run, recount
from evalsuite.i18n import say
from evalsuite.metrics.comparison import Snapshot, compare
from evalsuite.problems import refuse
from evalsuite.records.findings import Comparison
from evalsuite.records.slo import Strictness
from evalsuite.reports.sides import Side, could_not_measure, sides_page
from evalsuite.store.baselines import load_baseline
from evalsuite.store.runs import RESULTS, SUMMARY, Run


class Compared(NamedTuple):
    comparison: Comparison
    exit_code: int
    sides: list[Side]


def _opened(path: Path) -> tuple[Snapshot, Run | None]:
    if path.is_file() and path.name not in (SUMMARY, RESULTS):
        return Snapshot.stored(load_baseline(path)), None
    run = open_run(path)
    gap = say("change.stopped-early", folder=run.folder) if run.findings.saved_trials else run.findings.reasons[0]
    return Snapshot.of(recount(run), "" if run.head.state == "finished" else gap), run


def _with_preference(
    found: Comparison, old: Run | None, new: Run | None, criterion: str, suite: Path | None
) -> Comparison:
    from evalsuite.workflows.preference import preference

    if not (old and new and criterion.strip()):
        raise refuse("flags-clash.judge")
    judged = preference(old, new, criterion, suite)
    leads = judged.result in ("regressed", "no_data") or found.result == "unchanged"
    if not leads or found.fails or (found.result == "no_data" and judged.result != "regressed"):
        return replace(found, pairwise=judged, advice=[judged.summary, *found.advice])
    advice, fails = [found.summary, *found.advice], judged.result == "regressed"
    return replace(found, pairwise=judged, summary=judged.summary, advice=advice, result=judged.result, fails=fails)


def compare_stored(
    before: Path,
    after: Path,
    strictness: Strictness,
    page: Path | None = None,
    criterion: str | None = None,
    suite: Path | None = None,
) -> Compared:
    (old, old_run), (new, new_run) = _opened(before), _opened(after)
    found = compare(old, new, strictness, partial=bool(new_run and new_run.findings.saved_trials))
    incomplete = [run for run in (old_run, new_run) if run and run.findings.verdict == "incomplete"]
    advice = [say("change.incomplete", folder=run.folder, why=run.findings.reasons[0]) for run in incomplete]
    broken = new_run.findings.never_broken if new_run else {}
    found = replace(found, advice=[*found.advice, *advice])
    if broken:  # no statistics can excuse that
        breaches = " ".join(say("change.breach", after=after, name=name) for name in broken)
        found = replace(found, summary=breaches, advice=[found.summary, *found.advice], fails=True)
    if criterion is not None:
        found = _with_preference(found, old_run, new_run, criterion, suite)
    sides = [Side(str(before), old_run, None), Side(str(after), new_run, found)]
    if page:
        write_file(page, sides_page(sides, page.parent))
    return Compared(found, 3 if could_not_measure(sides) else int(found.fails), sides)
