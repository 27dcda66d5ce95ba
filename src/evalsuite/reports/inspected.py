"""What `replay`, `audit` and `calibrate` print."""

import click
from msgspec.structs import asdict

from evalsuite.i18n import count, say
from evalsuite.records.inspections import Audit, Calibration, Replay
from evalsuite.reports.explanations import explain
from evalsuite.reports.figures import caveats, phrase_for, status_word
from evalsuite.reports.lines import Lines, figure_row, line_of, marked, some_of, table, verdict_lines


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
        yield say("replay.not-run", names=some_of(found.not_run))
    reasons = [say("replay.dropped", names=", ".join(found.dropped))] if found.dropped else []
    reasons += [say("replay.improved", names=", ".join(found.improved))] if found.improved else []
    if after.error or after.status == "skipped":
        reasons.append(after.error or say("replay.no-check"))
    yield ""
    yield from verdict_lines(found.id, found.verdict, reasons, caveats(found.warnings))


def audit_lines(found: Audit) -> Lines:
    for weak in found.weaknesses[:50]:
        yield f"{marked('fail', line_of(weak.id))}  {line_of(weak.source)}"
        agents = say("word.or").join(map(phrase_for, weak.passed_by))
        yield "    " + say("audit.passed-by", agents=agents)
    yield from (
        marked("yellow", say("audit.contradiction")) + f"  {some_of(c.ids)}: {line_of(c.reason)}"
        for c in found.contradictions[:50]
    )
    yield from (marked("yellow", say("audit.same-input")) + f"  {some_of(ids)}" for ids in found.duplicates[:50])
    for name, why in list(found.unmeasured.items())[:5]:
        yield marked("error", line_of(name)) + "  " + say("audit.untried", why=line_of(why))
    if resting := found.resting_on_judges:
        yield marked("unknown", say("audit.judge-alone")) + "  " + say("audit.ask-judges", names=some_of(resting))
    if damage := found.damage:
        yield "\n" + say("audit.caught")
        yield from table(
            [
                figure_row(phrase_for(name), "rate", figure)
                for name, figure in {"all": damage.caught, **damage.by_kind}.items()
            ]
        )
        if damage.never_fail:
            yield say("audit.never-failed", names=some_of(damage.never_fail))
    reason = say("audit.headline", weak=len(found.weak_samples), samples=count(found.samples, "sample"))
    advice = [say("audit.advice")] if found.weak_samples else []
    yield from verdict_lines(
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
            figure_row(say(f"calibration.{n}"), "score" if n == "kappa" else n, figure)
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
        yield from table([["", *figure_row(say(f"calibration.{n}"), unit, figure)] for n, unit, figure in figures])
    if found.disputed:
        yield "  " + say("calibration.disputed", names=some_of(found.disputed))
    if found.errors:
        yield "  " + say("calibration.no-verdict", answers=count(found.errors, "labelled-answer"))
    if found.unmatched:
        yield "  " + say("calibration.unmatched", names=some_of(found.unmatched))
    for case in found.disagreements[:10]:
        yield "  " + say(
            "calibration.disagreement",
            id=line_of(case.id),
            label=status_word(case.label),
            reason=line_of(case.reason, 160),
        )
    if more := found.disagreements[10:]:
        yield "  " + say("calibration.more", disagreements=count(len(more), "more-disagreement"))
