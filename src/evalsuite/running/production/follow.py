"""`evalsuite monitor --follow`: SLOs over a sliding window of a live log."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evalsuite.analysis.tally import Tally
from evalsuite.analysis.windows import slo_states
from evalsuite.core.problems import refuse
from evalsuite.core.records import TrialRecord
from evalsuite.core.sample import SIGNALS
from evalsuite.core.slo import Slo
from evalsuite.running.engine import run_each
from evalsuite.running.prepared import Prepared
from evalsuite.running.production.monitor import ALL, group_of, vet_suite, watched_rules
from evalsuite.samples.formats import STDIN, files_of, format_of
from evalsuite.samples.tail import Tail
from evalsuite.suite.model import Job

MOST_RECORDS = 200_000
States = dict[str, dict[str, dict[str, Any]]]
"""For each group, each SLO's state."""


def follow(prepared: Prepared, width: float, by: str | None, interval: float) -> Iterator[States]:
    """Yields the states every `interval` seconds, for ever."""
    vet_suite(prepared)
    planner = prepared.planner = prepared.new_planner("error")
    planner.signals_only = not prepared.suite.checks  # a live log has no first sample to look at yet
    rules = watched_rules(prepared)
    if not rules.allows_errors:
        rules = replace(rules, slos=[*rules.slos, Slo("error_rate", "error_rate", max=0)])
    for source in prepared.suite.sources:
        if source.inline or (source.pattern != STDIN and format_of(files_of(source)[0]) in ("xlsx", "yaml")):
            raise refuse("--follow reads JSON Lines and CSV logs only.", "", source.node.place)
    tails = [Tail(replace(source, since=None)) for source in prepared.suite.sources]
    # Only what the metrics need is kept, and no more than MOST_RECORDS of that.
    recent: deque[tuple[Any, ...]] = deque(maxlen=MOST_RECORDS)
    groups = {ALL: None}

    def remember(record: TrialRecord, job: Job) -> None:
        signals = tuple(map(record["transcript"].get, SIGNALS))
        checks = tuple(
            (check["name"], check["status"], check["score"], "fallback" in check) for check in record["checks"]
        )
        groups[group := group_of(job.sample, by, groups) if by else ALL] = None
        recent.append(
            (
                signals[-1] or time.time(),
                group,
                record["status"],
                record["score"],
                record.get("tags", ()),
                checks,
                signals,
            )
        )

    def fresh_jobs() -> Iterator[Job]:
        for tail in tails:
            for origin, rows in tail.news():
                for sample in planner.stream.from_rows(tail.source, origin, rows, endless=True):
                    sample.fields.pop("trial", None)
                    if (sample.get("timestamp") or time.time()) >= time.time() - width and (job := planner.job(sample)):
                        yield job
                prepared.suite.problems.raise_if_any()
                planner.tags.clear()

    while True:
        run_each(prepared, ((job, 0, None) for job in fresh_jobs()), remember)
        cutoff = time.time() - width
        while recent and recent[0][0] < cutoff:
            recent.popleft()
        tallies = {name: Tally(rules.successes, by_sample=False) for name in groups}
        for moment, group, status, score, tags, checks, signals in recent:
            results = [
                {"name": n, "status": s, "score": x, "reason": "", **({"fallback": True} if f else {})}
                for n, s, x, f in checks
            ]
            transcript = {name: value for name, value in zip(SIGNALS, signals, strict=True) if value is not None}
            for name in {ALL, group} if moment >= cutoff else ():
                tallies[name].add(
                    {"status": status, "score": score, "tags": tags, "checks": results, "transcript": transcript}
                )
        yield {name: slo_states(rules, tally) for name, tally in tallies.items()}
        time.sleep(interval)
