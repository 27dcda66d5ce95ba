"""What each command prints for a person."""

import unicodedata
from collections.abc import Iterator
from typing import Any

import click
from msgspec.structs import asdict

from evalsuite.i18n import count, has_wording, say
from evalsuite.metrics.colours import describe_slo
from evalsuite.metrics.windows import Monitoring, gravest_first
from evalsuite.metrics.wording import dimension, format_time, interval_of, limit_of, value_of
from evalsuite.records.findings import Comparison, Metric, SloState
from evalsuite.records.inspections import Audit, Calibration, Replay
from evalsuite.records.previews import ColumnReading, Estimate, TableReading, Validations
from evalsuite.reports.explanations import explain
from evalsuite.reports.figures import (
    MARKS,
    breakdown,
    caveats,
    complaints,
    headline_metrics,
    phrase_for,
    status_word,
    statuses,
    verdict_line,
)
from evalsuite.reports.overview import overview_of
from evalsuite.reports.sides import Side
from evalsuite.store.runs import Run
from evalsuite.values.quoting import first_few, printable, shorten

Lines = Iterator[str]
_COLOURS = {"✓": "green", "✗": "red", "!": "yellow", "?": "yellow"}
_FAILURES_SHOWN = _BREACHES_SHOWN = 20


def line_of(text: Any, width: int = 400) -> str:
    """Users' text on one line, unable to steer the terminal or to pass as a CI command."""
    return shorten(" ".join(printable(str(text)).split()), width).replace("::", ":\u200b:").replace("##[", "##\u200b[")


def marked(status: str, text: str = "") -> str:
    return click.style(f"{MARKS[status]} {text or status_word(status)}", _COLOURS.get(MARKS[status]))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in click.unstyle(text))


def table(rows: list[list[str]]) -> Lines:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield (
            "  "
            + "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )
    if rows:
        yield ""


def _figure(label: str, metric: str, figure: Metric) -> list[str]:
    interval = interval_of(metric, figure)
    errors = f", {count(figure.errors, 'error')}" if figure.errors else ""
    return [
        line_of(label),
        value_of(metric, figure.value),
        interval and f"(95%: {interval})",
        f"n={figure.n:,}{errors}",
    ]


def _slos(slos: dict[str, SloState]) -> Lines:
    return table(
        [[marked(s.status), line_of(key), value_of(s.metric, s.value), limit_of(s)] for key, s in slos.items()]
    )


def _verdict(title: str, verdict: str, reasons: list[str], beside: str) -> Lines:
    yield click.style(marked(verdict, verdict_line(verdict, line_of(title) + beside)), bold=True)
    yield from (f"  {line_of(reason, 900)}" for reason in reasons)


def reading_lines(tables: list[TableReading]) -> Lines:
    """How each column was read. Tables that are alike are shown once."""
    alike: dict[tuple[ColumnReading, ...] | None, list[str]] = {}
    for one in tables:
        title = f"{one.file} [{one.sheet}]" if one.sheet else one.file
        alike.setdefault(None if one.columns is None else tuple(one.columns), []).append(line_of(title))
    for columns, titles in alike.items():
        if columns is not None:
            yield "  " + say("columns.of", tables=_some(titles))
            rows = [[line_of(column.column, 40), "→", _use_of(column.read_as)] for column in columns]
            yield from (f"  {line}" for line in table(rows) if line)
    if None in alike:
        yield "  " + say("columns.unread-sheets", tables=_some(alike[None]))


def _use_of(name: str | None) -> str:
    if name in (None, "conversation", "template", "where"):
        return say(f"columns.by.{name or 'nothing'}")
    return say("columns.field", name=name, what=say(f"field.{name}")) if has_wording(f"field.{name}") else str(name)


def validation_lines(found: Validations) -> Lines:
    for suite in found.suites:
        size = f"{count(suite.samples, 'sample')}{say('word.comma')}{count(len(suite.checks), 'check')}"
        yield f"✓ {suite.file}: {size}{caveats(suite.warnings)}"
        yield from reading_lines(suite.tables)
        for title, is_gated in ((say("screen.to-pass"), True), (say("screen.not-gated"), False)):
            rules = [f"    - {line_of(gate.rule)}" for gate in suite.gates if gate.gated == is_gated]
            yield from [f"  {title}", *rules] if rules else ()


def run_lines(run: Run) -> Lines:
    head, findings, failures = run.head, run.findings, overview_of(run).failures
    counts, comparison = findings.counts, findings.comparison
    # After an early stop, the one cause is the message; a thousand copies of it are not.
    shown = [r for r in failures if head.state != "stopped" or r.status == "fail"][:_FAILURES_SHOWN]
    for record in shown:
        trial = say("screen.trial", trial=record.trial) if head.repeats > 1 else ""
        yield f"{marked(record.status, line_of(record.id, 80) + trial)}  {line_of(record.source)}"
        yield from (f"    {line_of(check)}: {line_of(reason)}" for check, _, reason in complaints(record))
    if shown:
        more = counts.failed + counts.errored - len(shown)
        yield say("screen.more", more=more) + "\n" if more else ""
    rows = [_figure(name, name, figure) for name, figure in headline_metrics(head, findings).items()]
    yield from table(
        rows
        + [_figure(say("screen.check", name=row.name), "rate", row.pass_rate) for row in breakdown(findings, "checks")]
    )
    yield from _slos(findings.slos)
    notes = [*findings.notes, *(comparison.advice if comparison else ())]
    if findings.flaky:
        notes.append(say("screen.flaky", names=_some(findings.flaky)))
    if comparison and comparison.newly_failing:
        notes.append(say("screen.newly-failing", names=_some(comparison.newly_failing)))
    for key, judged in (("screen.judges", findings.judge_usage), ("screen.users", findings.user_usage)):
        if not (judged and judged.calls):
            continue
        cost = say("screen.unknown-cost") if judged.cost_usd is None else value_of("cost_usd.total", judged.cost_usd)
        notes.append(
            say(
                key,
                calls=count(judged.calls, "call"),
                tokens=judged.input_tokens + judged.output_tokens,
                cost=cost,
            )
        )
    yield from _verdict(head.title, findings.verdict, findings.reasons, caveats(findings.warnings, findings.cached))
    yield from (f"  {line_of(note)}" for note in notes)
    awaits_people = any(check.is_waiting for record in failures for check in record.checks)
    could_pass = counts.errored and not findings.never_broken and not awaits_people
    if not head.recorded and (head.state != "finished" or could_pass):
        yield "  " + say("screen.resume", folder=run.folder)
    yield "  " + say("screen.report", page=run.page)


def _some(names: list[str]) -> str:
    return line_of(first_few(names, 8))


def comparison_lines(comparison: Comparison) -> Lines:
    yield click.style(marked(comparison.result, line_of(comparison.summary)), bold=True)
    yield from (f"  {line_of(advice)}" for advice in comparison.advice)
    yield ""
    yield from table(
        [
            [
                marked(f.result),
                line_of(dimension(name)),
                f"{value_of(name, f.before)} → {value_of(name, f.after)}",
                f"p={f.deciding_p:.3g}",
                f"n={f.n:,}",
            ]
            for name, f in comparison.metrics.items()
        ]
    )
    yield from ["  " + say("explain.p")] if comparison.metrics else ()
    for title, samples in (
        (say("report.newly-failing"), comparison.newly_failing),
        (say("report.newly-passing"), comparison.newly_passing),
    ):
        if samples:
            yield "  " + say("word.labelled", label=title, text=_some(samples))


def side_by_side_lines(sides: list[Side]) -> Lines:
    names = ("pass_rate", "score", "latency_ms.p50", "latency_ms.p95", "cost_usd.total")
    rows = [[line_of(s.name), *(value_of(n, s.run.findings.metrics[n].value) for n in names)] for s in sides if s.run]
    yield from table([["", *names], *rows])
    first = line_of(sides[0].name)
    for side in sides:
        if side.comparison:
            yield "  " + say(
                "screen.against", name=line_of(side.name), first=first, summary=line_of(side.comparison.summary)
            )


def estimate_lines(found: Estimate) -> Lines:
    counts, title = found.counts, line_of(f"{found.suite} {found.label}")
    yield (
        say("estimate.head", title=title, samples=count(counts.samples, "sample"), trials=count(counts.trials, "trial"))
    )
    for who, calls in found.calls.items():
        cost = found.cost_usd[who]
        dollars = (
            say("estimate.unknown") if cost is None else say("estimate.about", value=value_of("cost_usd.total", cost))
        )
        yield "  " + say(f"estimate.{who}", calls=count(calls, "call"), dollars=dollars)
    yield "  " + say("estimate.assumes", assumes=found.assumes)


def replay_lines(found: Replay) -> Lines:
    rows = [
        [line_of(c.name), marked(c.before or "skipped"), "→", marked(c.after), line_of(c.reason)] for c in found.checks
    ]
    yield from table(rows)
    for title, diff in ((say("replay.answer"), found.answer_diff), (say("replay.calls"), found.tool_calls_diff)):
        yield say("word.labelled", label=title, text="").rstrip() if diff else say("replay.unchanged", title=title)
        for line in diff:
            yield (
                click.style(f"  {line[0]} {line_of(line[1:], 2000)}", {"+": "green", "-": "red"}.get(line[0]))
                if line[0] != "@"
                else "  …"
            )
    after = found.after
    if found.not_run:
        yield say("replay.not-run", names=_some(found.not_run))
    reasons = [say("replay.dropped", names=", ".join(found.dropped))] if found.dropped else []
    reasons += [say("replay.improved", names=", ".join(found.improved))] if found.improved else []
    if after.error or after.status == "skipped":
        reasons.append(after.error or say("replay.no-check"))
    yield ""
    yield from _verdict(found.id, found.verdict, reasons, caveats(found.warnings))


def audit_lines(found: Audit) -> Lines:
    for weak in found.weaknesses[:50]:
        yield f"{marked('fail', line_of(weak.id))}  {line_of(weak.source)}"
        agents = say("word.or").join(map(phrase_for, weak.passed_by))
        yield "    " + say("audit.passed-by", agents=agents)
    yield from (
        marked("yellow", say("audit.contradiction")) + f"  {_some(c.ids)}: {line_of(c.reason)}"
        for c in found.contradictions[:50]
    )
    yield from (marked("yellow", say("audit.same-input")) + f"  {_some(ids)}" for ids in found.duplicates[:50])
    for name, why in list(found.unmeasured.items())[:5]:
        yield marked("error", line_of(name)) + "  " + say("audit.untried", why=line_of(why))
    if resting := found.resting_on_judges:
        yield marked("unknown", say("audit.judge-alone")) + "  " + say("audit.ask-judges", names=_some(resting))
    if damage := found.damage:
        yield "\n" + say("audit.caught")
        yield from table(
            [
                _figure(phrase_for(name), "rate", figure)
                for name, figure in {"all": damage.caught, **damage.by_kind}.items()
            ]
        )
        if damage.never_fail:
            yield say("audit.never-failed", names=_some(damage.never_fail))
    reason = say("audit.headline", weak=len(found.weak_samples), samples=count(found.samples, "sample"))
    advice = [say("audit.advice")] if found.weak_samples else []
    yield from _verdict(
        say("audit.subject", suite=found.suite), found.verdict, [reason, *advice], caveats(found.warnings)
    )


def calibration_lines(found: Calibration) -> Lines:
    cells = {key: f"{value:,}" for key, value in asdict(found.confusion).items()}
    yield click.style(marked(found.fit, found.summary), bold=True) + "\n"
    yield from table(
        [
            ["", say("calibration.judge-pass"), say("calibration.judge-fail")],
            [say("calibration.people-pass"), cells["both_pass"], cells["only_people_pass"]],
            [say("calibration.people-fail"), cells["only_judge_passes"], cells["both_fail"]],
        ]
    )
    names = ("agreement", "kappa", "sensitivity", "specificity", "judged_pass_rate", "corrected_pass_rate")
    yield from table(
        [
            _figure(say(f"calibration.{n}"), "score" if n == "kappa" else n, figure)
            for n in names
            if (figure := getattr(found, n))
        ]
    )
    for name in (name for name in names if getattr(found, name)):
        yield "  " + say("word.labelled", label=say(f"calibration.{name}"), text=explain(name))
    yield ""
    if found.reviewers:
        yield say("calibration.reviewers")
    for pair in found.reviewers:
        yield "  " + say("calibration.pair", first=line_of(pair.first), second=line_of(pair.second))
        figures = [("agreement", "rate", pair.agreement), ("kappa", "score", pair.kappa)]
        yield from table([["", *_figure(say(f"calibration.{n}"), unit, figure)] for n, unit, figure in figures])
    if found.disputed:
        yield "  " + say("calibration.disputed", names=_some(found.disputed))
    if found.errors:
        yield "  " + say("calibration.no-verdict", answers=count(found.errors, "labelled-answer"))
    if found.unmatched:
        yield "  " + say("calibration.unmatched", names=_some(found.unmatched))
    for case in found.disagreements[:10]:
        yield "  " + say(
            "calibration.disagreement",
            id=line_of(case.id),
            label=status_word(case.label),
            reason=line_of(case.reason, 160),
        )
    if more := found.disagreements[10:]:
        yield "  " + say("calibration.more", disagreements=count(len(more), "more-disagreement"))


def monitor_lines(found: Monitoring) -> Lines:
    for name, group in found.groups.items():
        yield click.style(
            say(
                "word.labelled",
                label=say("word.all") if name == "all" else line_of(name),
                text=count(group.records, "record"),
            ),
            bold=True,
        )
        windows = group.windows[-48:]
        yield from table(
            [
                [
                    marked(s.status),
                    line_of(key),
                    value_of(s.metric, s.value),
                    limit_of(s),
                    "".join(click.style(MARKS[c := w.slos[key].status], _COLOURS[MARKS[c]]) for w in windows),
                ]
                for key, s in group.slos.items()
            ]
        )
    if seen := statuses(found.metrics):
        shares = line_of(", ".join(f"{name} {value_of('rate', figure.value)}" for name, figure in seen.items()))
        yield say("monitor.statuses", shares=shares)
    yield (say("monitor.marks", minutes=found.window_seconds / 60) if found.period else say("monitor.no-windows"))
    for breach in gravest_first(found.breaches)[:_BREACHES_SHOWN]:
        what, began = describe_slo(breach.slo, breach), format_time(breach.began)
        if breach.ended is None:
            yield "  " + line_of(say("monitor.ongoing", group=breach.group, began=began, what=what))
        else:
            yield "  " + line_of(
                say("monitor.ended", group=breach.group, began=began, ended=format_time(breach.ended), what=what)
            )
    if more := found.breaches[_BREACHES_SHOWN:]:
        yield "  " + say("monitor.more", more=len(more))
    yield ""
    yield from _verdict(found.suite, found.verdict, found.reasons, caveats(found.warnings))
