"""`evalsuite merge`: the shards of a run as one run."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evalsuite.config.suite import BaselineConfig
from evalsuite.engine.baseline import HeldToBaseline
from evalsuite.engine.own_metrics import OwnMetrics
from evalsuite.i18n import say
from evalsuite.metrics.measurements import Scratch
from evalsuite.metrics.tally import Tally
from evalsuite.metrics.verdict import decide, known_before
from evalsuite.problems import Problems, refuse, shown_path
from evalsuite.records.results import FORMAT, TrialRecord
from evalsuite.state.context import current
from evalsuite.store.runs import PLAN, SHARD_BASELINE, Run, read_stored, seen_from
from evalsuite.store.writer import Writer
from evalsuite.values.batches import batches
from evalsuite.workflows.loading import prepare, registry
from evalsuite.workflows.publishing import write_reports
from evalsuite.workflows.suite_files import suite_of

_MUST_AGREE = ("suite", "target", "grading", "rules", "all_samples", "repeats", "baseline")


def _compared(run: Run, key: str) -> Any:
    """Headers are left out, as each job of a CI matrix may send its own."""
    head = run.head
    if key == "target":
        return head.target, sorted(head.target_version.files.values()) if head.target_version else []
    if key == "baseline":
        return head.baseline, head.held_to_baseline
    return getattr(head, key)


def _shard(run: Run) -> tuple[int, int]:
    if not run.head.selection.shard:
        raise refuse("not-a-shard", folder=run.folder)
    return run.head.selection.shard


def _validate(shards: list[Run], out: Path) -> None:
    problems, first, totals = Problems(), shards[0], {_shard(run)[1] for run in shards}
    for run in shards:
        if run.folder.resolve() == out.resolve():
            raise refuse("would-overwrite.shard", folder=run.folder)
        if run.head.state != "finished":
            problems.add("unfinished-shard", folder=run.folder)
            continue
        for key in (key for key in _MUST_AGREE if _compared(run, key) != _compared(first, key)):
            one, other, what = run.folder, first.folder, say(f"shards-differ.{key}")
            problems.add("shards-differ", one=one, other=other, what=what)
    if len(totals) > 1:
        raise refuse("shards-differ.total")
    total, given = totals.pop(), Counter(_shard(run)[0] for run in shards)
    for number in (number for number in range(1, total + 1) if given[number] != 1):
        if given[number]:
            problems.add("repeated-shard", number=number, total=total)
        else:
            problems.add("missing-shard", number=number, total=total)
    problems.raise_if_any()


def _positioned(run: Run, tally: Tally) -> Iterator[tuple[tuple[int, int], TrialRecord]]:
    """Samples were dealt out in turn, so taking one from each shard in turn restores their order."""
    shard, _ = _shard(run)
    for records in batches(run.records()):
        tally.add(records)
        for place, record in enumerate(records, tally.trials - len(records)):
            yield (tally.ids.get(record.id, place), shard), record


def _work_out_own_metrics(shards: list[Run], suite: Path | None, tally: Tally) -> None:
    """They need the suite's plugins and samples."""
    first = shards[0].head
    if (suite := suite_of(shards[0], suite)) is None:
        raise refuse("suite-gone", file=first.file)
    prepared = prepare(suite, first.label or None, calls_agent=False)
    jobs, own_metrics = {job.sample.id: job for job in prepared.jobs()}, OwnMetrics(prepared.suite)
    for record in (record for run in shards for record in run.records()):
        job = jobs.get(record.id)
        if job is None or (job.fingerprint, prepared.grading) != (record.fingerprint, first.grading):
            raise refuse("shards-differ.suite", file=shown_path(suite))
        own_metrics.add([record], [job])
    own_metrics.work_out(tally)


def merge(folders: Iterable[Path], out: Path, suite: Path | None = None) -> Run:
    shards = list(map(Run.open, folders))
    _validate(shards, out)
    first = shards[0].head
    selection = replace(first.selection, shard=None)
    new_tally = partial(Tally, first.rules, bool(first.baseline) or first.repeats > 1, Scratch())
    tally, comparison = new_tally(), None
    plans = [read_stored(run.folder / PLAN)["samples"] for run in shards if (run.folder / PLAN).exists()]
    with closing(Writer(out)) as writer:
        writer.start_afresh()
        parts = {run: new_tally() for run in sorted(shards, key=_shard)}
        for batch in batches(heapq.merge(*map(_positioned, parts, parts.values()), key=itemgetter(0))):
            writer.add([record for _, record in batch])
        for part in parts.values():
            tally.merge(part)
        if first.rules.own_metrics:
            _work_out_own_metrics(shards, suite, tally)
        if first.baseline:
            config = BaselineConfig(shards[0].folder / SHARD_BASELINE, strictness=first.baseline)
            comparison = HeldToBaseline(config).compare(tally, selection.filters)
        known = dict.fromkeys(warning for run in shards for warning in known_before(run.findings))
        seconds = max(run.head.seconds or 0 for run in shards)
        head = replace(first, selection=selection, folder=str(out), seconds=seconds, all_samples=None)
        suite_file = first.suite_file and seen_from(out, shards[0].folder / first.suite_file)
        head = replace(
            head,
            language=current().language,
            suite_file=suite_file,
            samples_version=tally.samples_version(),
            first_target="",
        )
        findings = decide(first.rules, tally, comparison=comparison, known=known)
        writer.begin(head, findings, {"format": FORMAT, "samples": {k: v for p in plans for k, v in p.items()}})
        write_reports(run := writer.finish(head, findings), registry())
    return run
