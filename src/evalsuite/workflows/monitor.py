"""`evalsuite monitor`: SLOs by time window and by a field."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from evalsuite.config.suite import Job
from evalsuite.documents.files import reading, write_file
from evalsuite.engine.driver import run_each, work_on
from evalsuite.engine.prepared import Prepared
from evalsuite.i18n import say
from evalsuite.metrics.colours import describe_slo, fails
from evalsuite.metrics.measurements import Scratch
from evalsuite.metrics.tally import Tally
from evalsuite.metrics.verdict import decide
from evalsuite.metrics.windows import (
    ALL,
    MOST_WINDOWS,
    OTHERS,
    UNNAMED,
    Group,
    Monitoring,
    Windows,
    breaches,
    gravest_first,
    group_title,
    slo_states,
)
from evalsuite.metrics.wording import format_time
from evalsuite.problems import refuse, suggest
from evalsuite.records.results import FORMAT, TrialRecord
from evalsuite.records.run_head import Rules
from evalsuite.records.sample import Sample
from evalsuite.records.slo import Slo
from evalsuite.reports.pages import page
from evalsuite.samples.mapping import column_or_path
from evalsuite.state import secrets
from evalsuite.values.jsonio import as_builtins, stored
from evalsuite.values.paths import MISSING
from evalsuite.values.quoting import as_text, is_blank

MOST_GROUPS = 200
_MOST_MARKS, _COUNTED_AT_ONCE = 20_000, 256


def validate_suite(prepared: Prepared) -> None:
    suite = prepared.suite
    suite.problems.raise_if_any()
    if not prepared.recorded:
        raise refuse("monitor-needs-log", suite.root["target"].place)
    if own := next((slo for slo in suite.slos if slo.of in suite.own_metrics), None):
        raise refuse("monitor-own-metric", own.place, key=own.key)
    if not suite.slos:
        raise refuse("monitor-needs-slos", suite.root.place)


def watched_rules(prepared: Prepared) -> Rules:
    """A dashboard shows only SLOs, so each rule under `never` is one too, and a single breach turns it red."""
    rules = prepared.rules
    names = dict.fromkeys(check.name for check in prepared.suite.checks if check.is_never)
    added = [Slo(name, f"checks.{name}.pass_rate", min=1) for name in names if all(s.key != name for s in rules.slos)]
    return replace(rules, slos=[*rules.slos, *added])


def group_of(sample: Sample, by: str | None, known: Any) -> str:
    """`ALL` for a record that counts only in the whole log."""
    if not by:
        return ALL
    if (value := sample.lookup(by)) is MISSING:
        value = column_or_path(sample.columns, by)
    is_unnamed = value is MISSING or is_blank(value)
    if is_unnamed and sample.fault:  # broken lines would make a group of nothing but errors
        return ALL
    name = UNNAMED if is_unnamed else as_text(value)
    name = f"({ALL})" if name == ALL else name
    return name if name in known or len(known) <= MOST_GROUPS else OTHERS


def monitor(prepared: Prepared, width: float, by: str | None) -> Monitoring:
    validate_suite(prepared)
    if prepared.may_spend:
        prepared.validate()
    by_sample = prepared.planner.has_numbered_trials
    found = _monitored(prepared, width, by, by_sample)
    if prepared.planner.has_numbered_trials and not by_sample:  # which shows only as they are read
        return _monitored(Prepared(prepared.suite, prepared.config, prepared.selection, False), width, by, True)
    return found


def _monitored(prepared: Prepared, width: float, by: str | None, by_sample: bool) -> Monitoring:
    rules, scratch = watched_rules(prepared), Scratch()

    def new_group() -> tuple[Tally, Windows]:
        return Tally(rules, by_sample, scratch), Windows(rules, width, by_sample, scratch)

    groups = {ALL: new_group()}
    columns: dict[str, None] = {}

    waiting: dict[str, list[TrialRecord]] = defaultdict(list)

    def add(record: TrialRecord, job: Job) -> None:
        if not columns:
            columns.update(dict.fromkeys(job.sample.names()))
        waiting[ALL].append(record)
        if (name := group_of(job.sample, by, groups)) != ALL:
            if name not in groups:
                groups[name] = new_group()
            waiting[name].append(record)
        if len(waiting[ALL]) == _COUNTED_AT_ONCE:
            count_waiting()

    def count_waiting() -> None:
        for name, records in waiting.items():
            for counter in groups[name]:
                counter.add(records)
        waiting.clear()
        whole = groups[ALL][0]
        if whole.latest - whole.earliest > width * MOST_WINDOWS:
            raise refuse(
                "too-many-windows",
                earliest=format_time(whole.earliest),
                latest=format_time(whole.latest),
                most_windows=MOST_WINDOWS,
            )

    halted = run_each(prepared, work_on(prepared, prepared.jobs()), add)
    count_waiting()
    if by and groups.keys() == {ALL, UNNAMED}:
        raise refuse("unknown-column.by", fix=suggest(by, columns), by=by)
    findings = decide(prepared.rules, groups[ALL][0], stopped=halted, known=prepared.suite.problems.warnings)
    judged = {
        name: Group(tally.trials, slo_states(tally), windows.judged(*findings.period) if findings.period else [])
        for name, (tally, windows) in sorted(groups.items(), key=lambda item: (item[0] != ALL, item[0]))
    }
    found = [breach for name, group in judged.items() for breach in breaches(group.windows, group.slos, name)]
    # A breach that is still going on, or that the whole hides in one group, fails too.
    failing = [
        ("" if b.group == ALL else f"{group_title(b.group)}, ")
        + say("run.breach-since", began=format_time(b.began), state=describe_slo(b.slo, b))
        for b in found
        if b.ended is None and fails(b.status, rules.fail_on)
    ] + [
        f"{group_title(name)}: {describe_slo(key, slo)}"
        for name, group in judged.items()
        for key, slo in group.slos.items()
        if name != ALL and fails(slo.status, rules.fail_on)
    ]
    if failing and findings.verdict == "pass":
        findings = replace(findings, verdict="fail", reasons=failing)
    else:
        findings = replace(findings, reasons=[*findings.reasons, *failing])
    return Monitoring(
        **asdict(findings), suite=prepared.suite.name, window_seconds=width, by=by, groups=judged, breaches=found
    )


class _Kept(msgspec.Struct):
    """What tells the JSON of `monitor` from any other."""

    verdict: str
    window_seconds: float


def files_for(out: Path) -> list[Path]:
    """A page, JSON, or a folder with both. The JSON may replace only what `monitor` gave before."""
    if out.suffix.lower() in (".html", ".htm", ".json"):
        paths = [out]
    elif out.is_file() or out.suffix.lower() in (".csv", ".xlsx", ".md", ".txt", ".pdf"):
        raise refuse("bad-argument.monitor-out", path=out)
    else:
        paths = [out / "monitor.json", out / "monitor.html"]
    for path in (path for path in paths if path.suffix.lower() == ".json" and path.is_file() and path.stat().st_size):
        try:
            with reading(path):
                msgspec.json.decode(path.read_bytes(), type=_Kept)
        except ValueError:
            raise refuse("would-overwrite.input", path=path) from None
    return paths


def keep(found: Monitoring, paths: list[Path]) -> None:
    for path in paths:
        if path.suffix.lower() == ".json":
            write_file(path, stored({"format": FORMAT} | as_builtins(found), indent=True))
        else:
            shown = max(24, _MOST_MARKS // sum(len(group.slos) for group in found.groups.values()))
            hidden = secrets.hide_within(found)
            write_file(
                path,
                page(
                    "monitor",
                    found=hidden,
                    group_title=group_title,
                    breaches=gravest_first(hidden.breaches),
                    shown=shown,
                ),
            )
