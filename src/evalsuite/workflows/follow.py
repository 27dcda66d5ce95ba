"""`evalsuite monitor --follow`: SLOs over a sliding window of a live log."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from evalsuite.config.suite import Job
from evalsuite.engine.driver import run_each, work_on
from evalsuite.engine.prepared import Prepared
from evalsuite.engine.stored import tally_of
from evalsuite.metrics.windows import ALL, slo_states
from evalsuite.problems import refuse
from evalsuite.records.findings import SloState
from evalsuite.records.results import TrialRecord
from evalsuite.records.sample import SIGNALS
from evalsuite.records.slo import Slo
from evalsuite.records.transcript import Transcript
from evalsuite.samples.formats import STDIN, files_of, format_of
from evalsuite.samples.tail import Tail
from evalsuite.workflows.monitor import group_of, validate_suite, watched_rules

MOST_RECORDS = 200_000
States = dict[str, dict[str, SloState]]
"""For each group, each SLO's state."""


def _counted_part(record: TrialRecord) -> TrialRecord:
    """Only what the metrics need."""
    return TrialRecord(
        id="",
        trial=0,
        status=record.status,
        score=record.score,
        checks=[structs.replace(check, reason="", warning=None, details=None) for check in record.checks],
        tags=record.tags,
        transcript=Transcript(**{name: getattr(record.transcript, name) for name in (*SIGNALS, "ttft_ms")}),
        source="",
    )


def follow(prepared: Prepared, width: float, by: str | None, interval: float) -> Iterator[States]:
    """Yields the states every `interval` seconds, for ever."""
    validate_suite(prepared)
    # A live log has no first sample to look at yet, and one odd record must not end the watch.
    suite, config = prepared.suite, prepared.config
    prepared = Prepared(suite, config, prepared.selection, False, signals_only=not suite.checks, on_unusable="error")
    planner = prepared.planner
    rules = structs.replace(watched_rules(prepared), is_log=True)
    if not rules.allows_errors:
        rules = structs.replace(rules, slos=[*rules.slos, Slo("error_rate", "error_rate", max=0)])
    for source in prepared.suite.sources:
        if source.inline or (source.pattern != STDIN and format_of(files_of(source)[0]) in ("xlsx", "yaml")):
            raise refuse("cannot-follow", source.node.place)
        if source.conversation:
            raise refuse("cannot-follow.conversation", source.node["conversation"].place)
    tails = [Tail(replace(source, since=None), planner.stream.headers(source)) for source in prepared.suite.sources]
    recent: deque[tuple[float, str, TrialRecord]] = deque(maxlen=MOST_RECORDS)
    groups = {ALL: None}

    def remember(record: TrialRecord, job: Job) -> None:
        groups[group := group_of(job.sample, by, groups)] = None
        recent.append((record.transcript.timestamp or time.time(), group, _counted_part(record)))

    def fresh_jobs() -> Iterator[Job]:
        for tail in tails:
            for origin, rows in tail.news():
                for sample in planner.stream.from_rows(tail.source, origin, rows, endless=True):
                    is_recent = (sample.get("timestamp") or time.time()) >= time.time() - width
                    if is_recent and (job := planner.job(sample.without("trial"))):
                        yield job
                prepared.suite.problems.raise_if_any()
                planner.tags.clear()

    while True:
        run_each(prepared, work_on(prepared, fresh_jobs()), remember)
        cutoff = time.time() - width
        while recent and recent[0][0] < cutoff:
            recent.popleft()
        records: dict[str, list[TrialRecord]] = {name: [] for name in groups}
        for moment, group, record in recent:
            for name in {ALL, group} if moment >= cutoff else ():
                records[name].append(record)
        yield {name: slo_states(tally_of(own, rules)) for name, own in records.items()}
        time.sleep(interval)
