"""Several runs' trials, a few samples at a time, however many they have and in whatever order."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from operator import itemgetter

from evalsuite.records.results import TrialRecord
from evalsuite.store.runs import Run
from evalsuite.values.batches import batches
from evalsuite.values.spilling import on_disk, temporary_database

_SAMPLES_AT_ONCE = 200
Placed = dict[int, TrialRecord]
"""By where their lines start."""


def matched_trials(runs: Sequence[Run | None]) -> Iterator[list[Placed]]:
    """For the next samples in the order of their ids, what each run has of them. A plain log has no samples."""
    with on_disk(), closing(temporary_database("trials (id, run, offset)")) as database:
        for number, run in enumerate(runs):
            if run and not run.head.rules.is_log:
                rows = ((trial.id, number, offset) for offset, trial in run.outlined())
                database.executemany("INSERT INTO trials VALUES (?, ?, ?)", rows)
        by_id = groupby(database.execute("SELECT * FROM trials ORDER BY id, offset"), itemgetter(0))
        for samples in batches((list(trials) for _, trials in by_id), _SAMPLES_AT_ONCE):
            offsets: list[list[int]] = [[] for _ in runs]
            for _, number, offset in (trial for trials in samples for trial in trials):
                offsets[number].append(offset)
            yield [run.records_at(own) if run else {} for run, own in zip(runs, offsets, strict=True)]
