"""What each command prints for a person."""

import unicodedata
from collections.abc import Iterator
from typing import Any

import click
from msgspec.structs import asdict

from evalsuite.metrics.colours import describe_slo
from evalsuite.metrics.windows import Monitoring
from evalsuite.metrics.wording import dimension, format_time, interval_of, limit_of, value_of
from evalsuite.records.findings import Comparison, Metric, SloState
from evalsuite.records.inspections import Audit, Calibration, Replay
from evalsuite.records.previews import Estimate, Validations
from evalsuite.reports.figures import MARKS, VERDICTS, breakdown, caveats, complaints, headline_metrics, statuses
from evalsuite.reports.overview import overview_of
from evalsuite.reports.sides import Side
from evalsuite.store.runs import Run
from evalsuite.values.quoting import count, first_few, printable, shorten

Lines = Iterator[str]
_COLOURS = {"✓": "green", "✗": "red", "!": "yellow", "?": "yellow"}
_FAILURES_SHOWN = 20


def line_of(text: Any, width: int = 400) -> str:
    """Users' text on one line, unable to steer the terminal or to pass as a CI command."""
    return shorten(" ".join(printable(str(text)).split()), width).replace("::", ":\u200b:").replace("##[", "##\u200b[")


def marked(status: str, text: str = "") -> str:
    return click.style(f"{MARKS[status]} {text or status}", _COLOURS.get(MARKS[status]))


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
    yield click.style(marked(verdict, f"{VERDICTS[verdict]}: {line_of(title)}{beside}"), bold=True)
    yield from (f"  {line_of(reason, 900)}" for reason in reasons)


def validation_lines(found: Validations) -> Lines:
    for suite in found.suites:
        size = f"{count(suite.samples, 'sample')}, {count(len(suite.checks), 'check')}"
        yield f"✓ {suite.file}: {size}{caveats(suite.warnings)}"
        for title, is_gated in (("To pass:", True), ("Not gated:", False)):
            rules = [f"    - {line_of(gate.rule)}" for gate in suite.gates if gate.gated == is_gated]
            yield from [f"  {title}", *rules] if rules else ()


def run_lines(run: Run) -> Lines:
    head, findings, failures = run.head, run.findings, overview_of(run).failures
    counts, comparison = findings.counts, findings.comparison
    # After an early stop, the one cause is the message; a thousand copies of it are not.
    shown = [r for r in failures if head.state != "stopped" or r.status == "fail"][:_FAILURES_SHOWN]
    for record in shown:
        trial = f" (trial {record.trial})" if head.repeats > 1 else ""
        yield f"{marked(record.status, line_of(record.id, 80) + trial)}  {line_of(record.source)}"
        yield from (f"    {line_of(check)}: {line_of(reason)}" for check, _, reason in complaints(record))
    if shown:
        more = counts.failed + counts.errored - len(shown)
        yield f"… and {more:,} more, in the report.\n" if more else ""
    rows = [_figure(name, name, figure) for name, figure in headline_metrics(head, findings).items()]
    yield from table(
        rows + [_figure(f"check {row.name}", "rate", row.pass_rate) for row in breakdown(findings, "checks")]
    )
    yield from _slos(findings.slos)
    notes = [*findings.notes, *(comparison.advice if comparison else ())]
    if findings.flaky:
        notes.append(f"Flaky (both passed and failed): {_some(findings.flaky)}.")
    if comparison and comparison.newly_failing:
        notes.append(f"Newly failing: {_some(comparison.newly_failing)}.")
    if (judged := findings.judge_usage).calls:
        cost = "an unknown cost" if judged.cost_usd is None else value_of("cost_usd.total", judged.cost_usd)
        notes.append(
            f"Judges: {count(judged.calls, 'call')}, {judged.input_tokens + judged.output_tokens:,} tokens, {cost}."
        )
    yield from _verdict(head.title, findings.verdict, findings.reasons, caveats(findings.warnings, findings.cached))
    yield from (f"  {line_of(note)}" for note in notes)
    could_pass = counts.errored and not findings.never_broken
    if not head.recorded and (head.state != "finished" or could_pass):
        yield f"  To run only what is unfinished, add: --resume {run.folder}"
    yield f"  Report: {run.page}"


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
                f"p={f.p_value:.3g}",
                f"n={f.n:,}",
            ]
            for name, f in comparison.metrics.items()
        ]
    )
    for title, samples in (("Newly failing", comparison.newly_failing), ("Newly passing", comparison.newly_passing)):
        if samples:
            yield f"  {title}: {_some(samples)}"


def side_by_side_lines(sides: list[Side]) -> Lines:
    names = ("pass_rate", "score", "latency_ms.p50", "latency_ms.p95", "cost_usd.total")
    rows = [[line_of(s.name), *(value_of(n, s.run.findings.metrics[n].value) for n in names)] for s in sides if s.run]
    yield from table([["", *names], *rows])
    for side in sides:
        if side.comparison:
            yield f"  {line_of(side.name)} against {line_of(sides[0].name)}: {line_of(side.comparison.summary)}"


def estimate_lines(found: Estimate) -> Lines:
    counts = found.counts
    yield (
        f"{line_of(found.suite)} {line_of(found.label)}".strip()
        + f": {count(counts.samples, 'sample')}, {count(counts.trials, 'trial')}. No call was made."
    )
    for who, calls in found.calls.items():
        cost = found.cost_usd[who]
        yield f"  {who}: {count(calls, 'call')}, " + (
            "cost unknown" if cost is None else f"about {value_of('cost_usd.total', cost)}"
        )
    yield f"  The estimate assumes {found.assumes}."


def replay_lines(found: Replay) -> Lines:
    rows = [
        [line_of(c.name), marked(c.before or "skipped"), "→", marked(c.after), line_of(c.reason)] for c in found.checks
    ]
    yield from table(rows)
    for title, diff in (("Answer", found.answer_diff), ("Tool calls", found.tool_calls_diff)):
        yield f"{title}:" if diff else f"{title}: unchanged"
        for line in diff:
            yield (
                click.style(f"  {line[0]} {line_of(line[1:], 2000)}", {"+": "green", "-": "red"}.get(line[0]))
                if line[0] != "@"
                else "  …"
            )
    after = found.after
    if found.not_run:
        yield f"Checks that the suite no longer has for this input: {_some(found.not_run)}"
    reasons = [f"Dropped: {', '.join(found.dropped)}"] * bool(found.dropped)
    reasons += [f"Improved: {', '.join(found.improved)}"] * bool(found.improved)
    reasons += [after.error] if after.error else ["No check applies to this input."] * (after.status == "skipped")
    yield ""
    yield from _verdict(found.id, found.verdict, reasons, caveats(found.warnings))


def audit_lines(found: Audit) -> Lines:
    for weak in found.weaknesses[:50]:
        yield f"{marked('fail', line_of(weak.id))}  {line_of(weak.source)}"
        yield f"    passed by an agent that {' or '.join(weak.passed_by)}"
    yield from (
        f"{marked('yellow', 'contradiction')}  {_some(c.ids)}: {line_of(c.reason)}" for c in found.contradictions[:50]
    )
    yield from (f"{marked('yellow', 'same input')}  {_some(ids)}" for ids in found.duplicates[:50])
    for name, why in list(found.unmeasured.items())[:5]:
        yield f"{marked('error', line_of(name))}  could not be tried on a useless answer: {line_of(why)}"
    if resting := found.resting_on_judges:
        yield f"{marked('unknown', 'only a judge could stop a useless agent')}  {_some(resting)} (--judges asks them)"
    if damage := found.damage:
        yield "\nDamaged answers that the checks caught:"
        yield from table(
            [_figure(name, "rate", figure) for name, figure in {"all": damage.caught, **damage.by_kind}.items()]
        )
        if damage.never_fail:
            yield f"Checks that never failed: {_some(damage.never_fail)}"
    reason = f"A useless agent passes {len(found.weak_samples):,} of {count(found.samples, 'sample')}."
    advice = ["Give each a check on something that only a right answer has."] * bool(found.weak_samples)
    yield from _verdict(f"audit of {found.suite}", found.verdict, [reason, *advice], caveats(found.warnings))


def calibration_lines(found: Calibration) -> Lines:
    cells = {key: f"{value:,}" for key, value in asdict(found.confusion).items()}
    yield click.style(marked(found.fit, found.summary), bold=True) + "\n"
    yield from table(
        [
            ["", "judge: pass", "judge: fail"],
            ["people: pass", cells["both_pass"], cells["only_people_pass"]],
            ["people: fail", cells["only_judge_passes"], cells["both_fail"]],
        ]
    )
    names = ("agreement", "kappa", "sensitivity", "specificity", "judged_pass_rate", "corrected_pass_rate")
    yield from table(
        [
            _figure(n.replace("_", " "), "score" if n == "kappa" else n, figure)
            for n in names
            if (figure := getattr(found, n))
        ]
    )
    if found.errors:
        yield f"  The judge gave no verdict on {count(found.errors, 'labelled answer')}, left out above."
    if found.unmatched:
        yield f"  Labels with no judged answer in this run: {_some(found.unmatched)}"
    for case in found.disagreements[:10]:
        yield f"  {line_of(case.id)}: people say {case.label}; {line_of(case.reason, 160)}"
    if more := found.disagreements[10:]:
        yield f"  … and {count(len(more), 'more disagreement')}; --out FILE.html lists them."


def monitor_lines(found: Monitoring) -> Lines:
    for name, group in found.groups.items():
        yield click.style(f"{line_of(name)}: {count(group.records, 'record')}", bold=True)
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
        yield "Statuses: " + line_of(
            ", ".join(f"{name} {value_of('rate', figure.value)}" for name, figure in seen.items())
        )
    yield (
        f"Each mark is {found.window_seconds / 60:g} minutes, the latest last."
        if found.period
        else "No record has a `timestamp`, so there are no windows."
    )
    for breach in found.breaches[-20:]:
        until = "and goes on" if breach.ended is None else f"to {format_time(breach.ended)}"
        what = describe_slo(breach.slo, breach)
        yield "  " + line_of(f"{breach.group}, from {format_time(breach.began)} {until}: {what}")
    yield ""
    yield from _verdict(found.suite, found.verdict, found.reasons, caveats(found.warnings))
