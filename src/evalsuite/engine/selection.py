"""Which of a suite's samples a run takes: --only, --failed, --tag, --limit and --shard."""

from collections.abc import Iterator
from hashlib import blake2b

from evalsuite.config.suite import Job
from evalsuite.planning.planner import Planner
from evalsuite.problems import Problems, refuse, suggest
from evalsuite.records.run_head import Selection
from evalsuite.values.quoting import first_few
from evalsuite.values.spilling import SpillingDict

_MOST_SUGGESTED_FROM = 10_000


def _wants(selection: Selection, failed: set[str], job: Job) -> bool:
    named = (not selection.only or job.sample.id in selection.only) and (not failed or job.sample.id in failed)
    return named and (not selection.tags or not set(selection.tags).isdisjoint(job.sample.get("tags") or ()))


def selected_jobs(selection: Selection, planner: Planner, all_shards: blake2b, problems: Problems) -> Iterator[Job]:
    """`all_shards` is fed every selected sample, this shard's or not, so that shards can be shown to match."""
    positions = SpillingDict()
    taken = 0
    others: list[str] = []
    failed = set(selection.failed)
    for job in planner.jobs():
        name = job.sample.id
        if not _wants(selection, failed, job):
            if len(others) < _MOST_SUGGESTED_FROM:
                others.append(name)
        elif (position := positions.get(name)) is not None or taken != selection.limit:
            if position is None:
                positions.put(name, position := taken)
                taken += 1
            all_shards.update(f"{name}\n{job.fingerprint}\n".encode(errors="replace"))
            if not selection.shard or position % selection.shard[1] == selection.shard[0] - 1:
                yield job
    for tag in set(selection.tags) - planner.tags:
        raise refuse("unknown-tag", fix=suggest(tag, sorted(planner.tags)), tag=tag)
    for name in (name for name in selection.only if positions.get(name) is None and name not in others):
        raise refuse("unknown-id", fix=suggest(name, others), name=name)
    if taken and not (selection.only or selection.tags or selection.limit):
        if gone := [name for name in selection.failed if positions.get(name) is None]:
            problems.warn("failed-sample-gone", names=first_few(gone))
    if not taken and others:
        raise refuse("nothing-selected.failed" if failed else "nothing-selected")
