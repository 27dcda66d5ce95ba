"""What is printed of a suite and its runs: before a run, after it, beside another, and over time."""

import click

from evalsuite.i18n import count, has_wording, say
from evalsuite.metrics.colours import describe_slo
from evalsuite.metrics.windows import Monitoring, gravest_first, group_title
from evalsuite.metrics.wording import dimension, format_time, limit_of, value_of
from evalsuite.records.findings import Comparison, SloState
from evalsuite.records.previews import ColumnReading, Estimate, TableReading, Validations
from evalsuite.reports.figures import breakdown, caveats, complaints, headline_metrics, statuses
from evalsuite.reports.lines import Lines, figure_row, line_of, mark_of, marked, some_of, table, verdict_lines
from evalsuite.reports.overview import overview_of
from evalsuite.reports.sides import Side, Standing
from evalsuite.store.runs import Run

_FAILURES_SHOWN = _BREACHES_SHOWN = 20


def _slos(slos: dict[str, SloState]) -> Lines:
    return table(
        [[marked(s.status), line_of(key), value_of(s.metric, s.value), limit_of(s)] for key, s in slos.items()]
    )


def reading_lines(tables: list[TableReading]) -> Lines:
    """How each column was read. Tables that are alike are shown once."""
    alike: dict[tuple[ColumnReading, ...] | None, list[str]] = {}
    for one in tables:
        title = f"{one.file} [{one.sheet}]" if one.sheet else one.file
        alike.setdefault(None if one.columns is None else tuple(one.columns), []).append(line_of(title))
    for columns, titles in alike.items():
        if columns is not None:
            yield "  " + say("columns.of", tables=some_of(titles))
            rows = [[line_of(column.column, 40), "→", _use_of(column.read_as)] for column in columns]
            yield from (f"  {line}" for line in table(rows) if line)
    if None in alike:
        yield "  " + say("columns.unread-sheets", tables=some_of(alike[None]))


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
    rows = [figure_row(name, name, figure) for name, figure in headline_metrics(head, findings).items()]
    yield from table(
        rows
        + [
            figure_row(say("screen.check", name=row.name), "rate", row.pass_rate)
            for row in breakdown(findings, "checks")
        ]
    )
    yield from _slos(findings.slos)
    notes = [*findings.notes, *(comparison.advice if comparison else ())]
    if findings.flaky:
        notes.append(say("screen.flaky", names=some_of(findings.flaky)))
    if comparison and comparison.newly_failing:
        notes.append(say("screen.newly-failing", names=some_of(comparison.newly_failing)))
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
    yield from verdict_lines(
        head.title, findings.verdict, findings.reasons, caveats(findings.warnings, findings.cached)
    )
    yield from (f"  {line_of(note)}" for note in notes)
    awaits_people = any(check.is_waiting for record in failures for check in record.checks)
    could_pass = counts.errored and not findings.never_broken and not awaits_people
    if not head.recorded and (head.state != "finished" or could_pass):
        yield "  " + say("screen.resume", folder=run.folder)
    yield "  " + say("screen.report", page=run.page)


def comparison_lines(comparison: Comparison, standing: Standing) -> Lines:
    yield click.style(marked(standing, line_of(comparison.summary)), bold=True)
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
            yield "  " + say("word.labelled", label=title, text=some_of(samples))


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


def monitor_lines(found: Monitoring) -> Lines:
    for name, group in found.groups.items():
        yield click.style(
            say(
                "word.labelled",
                label=line_of(group_title(name)),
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
                    "".join(mark_of(w.slos[key].status) for w in windows),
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
        title = group_title(breach.group)
        if breach.ended is None:
            yield "  " + line_of(say("monitor.ongoing", group=title, began=began, what=what))
        else:
            yield "  " + line_of(
                say("monitor.ended", group=title, began=began, ended=format_time(breach.ended), what=what)
            )
    if more := found.breaches[_BREACHES_SHOWN:]:
        yield "  " + say("monitor.more", more=len(more))
    yield ""
    yield from verdict_lines(found.suite, found.verdict, found.reasons, caveats(found.warnings))
