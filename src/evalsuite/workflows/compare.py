"""Two runs or baselines, side by side."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from evalsuite.documents.files import write_file
from evalsuite.engine.stored import open_run, recount, snapshot_of, tally_of
from evalsuite.i18n import say
from evalsuite.metrics.comparison import compare, skipped_check_warnings
from evalsuite.metrics.pairing import Snapshot
from evalsuite.metrics.tally import Tally
from evalsuite.problems import refuse
from evalsuite.records.findings import Comparison
from evalsuite.records.slo import Strictness
from evalsuite.reports.sides import Side, Standing, sides_page, standing
from evalsuite.store.baselines import load_baseline
from evalsuite.store.matching import Placed, matched_trials
from evalsuite.store.runs import RESULTS, SUMMARY, Run
from evalsuite.workflows.publishing import refuse_replacing_work


class Compared(NamedTuple):
    comparison: Comparison
    standing: Standing
    sides: list[Side]

    @property
    def exit_code(self) -> int:
        return 3 if self.standing == "incomplete" else int(self.comparison.fails)


def _opened(path: Path) -> Run | Snapshot:
    is_baseline = path.is_file() and path.name not in (SUMMARY, RESULTS)
    return Snapshot.stored(load_baseline(path)) if is_baseline else open_run(path)


def _snapshot(run: Run, tally: Tally) -> Snapshot:
    return snapshot_of(tally, run.head, run.findings, run.folder)


def _part(trials: Placed, whole: Tally) -> Snapshot:
    return Snapshot.of(tally_of(trials.values(), whole.rules), whole=whole)


def _compared(old: Run | Snapshot, new: Run | Snapshot, strictness: Strictness) -> Comparison:
    """A baseline is read whole. Two runs need not fit in memory."""
    partial = isinstance(new, Run) and new.head.state != "finished"
    if not (isinstance(old, Run) and isinstance(new, Run)):
        before, after = (_snapshot(side, recount(side)) if isinstance(side, Run) else side for side in (old, new))
        return compare(before, after, strictness, partial)
    earlier, later = recount(old, by_sample=False), recount(new, by_sample=False)
    parts = ((_part(was, earlier), _part(now, later)) for was, now in matched_trials([old, new]))
    return compare(_snapshot(old, earlier), _snapshot(new, later), strictness, partial, parts)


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
    refuse_replacing_work(page)
    found = _compared(old := _opened(before), new := _opened(after), strictness)
    old_run, new_run = (side if isinstance(side, Run) else None for side in (old, new))
    incomplete = [run for run in (old_run, new_run) if run and run.findings.verdict == "incomplete"]
    advice = [say("change.incomplete", folder=run.folder, why=run.findings.reasons[0]) for run in incomplete]
    advice += [warning.message for warning in skipped_check_warnings(found)]
    found = replace(found, advice=[*found.advice, *advice])
    broken = new_run.findings.never_broken if new_run else {}
    if broken:  # no statistics can excuse that
        breaches = " ".join(say("change.breach", after=after, name=name) for name in broken)
        found = replace(found, summary=breaches, advice=[found.summary, *found.advice], fails=True)
    if criterion is not None:
        found = _with_preference(found, old_run, new_run, criterion, suite)
    sides = [Side(str(before), old_run, None), Side(str(after), new_run, found)]
    if page:
        write_file(page, sides_page(sides, page.parent))
    return Compared(found, standing(*sides), sides)
