"""JUnit XML: a test for each trial, and one for each gate."""

from collections.abc import Iterator
from html import escape

from evalsuite.metrics.colours import describe_slo, fails
from evalsuite.plugins.registry import reporter
from evalsuite.problems import as_problems
from evalsuite.records.results import TrialRecord
from evalsuite.reports.figures import caveats, reasons_against
from evalsuite.store.runs import Run
from evalsuite.values.batches import batches
from evalsuite.values.quoting import printable

_OUTCOMES = {"pass": "", "skipped": "skipped", "fail": "failure", "error": "error", "incomplete": "error"}


def _escaped(text: str) -> str:
    return escape(printable(text)).replace("\n", "&#10;").replace("\r", "&#13;")


def _case(suite: str, name: str, outcome: str = "", message: str = "", detail: str = "") -> str:
    """The suite and the name are already escaped."""
    if not outcome:
        return f'<testcase classname="{suite}" name="{name}"/>\n'
    finding = f'<{outcome} message="{_escaped(message)}">{_escaped(detail)}</{outcome}>'
    return f'<testcase classname="{suite}" name="{name}">{finding}</testcase>\n'


def _gates(run: Run) -> list[tuple[str, str, str]]:
    findings = run.findings
    gates = [
        (
            "verdict",
            _OUTCOMES[findings.verdict],
            " ".join(findings.reasons) + caveats(findings.warnings, findings.cached),
        )
    ]
    for key, slo in findings.slos.items():
        breach = "failure" if fails(slo.status, run.head.rules.fail_on) else ""
        gates.append((f"SLO {key}", "error" if slo.status == "no_data" else breach, describe_slo(key, slo)))
    return gates


def _trials(run: Run, suite: str) -> Iterator[str]:
    is_log, numbered = run.head.rules.is_log, run.head.repeats > 1
    for _, record in run.outlined():
        if is_log and not isinstance(record, TrialRecord):
            continue
        name = _escaped(record.id) + (f" (trial {record.trial})" if numbered else "")
        if isinstance(record, TrialRecord):
            reasons = reasons_against(record)
            yield _case(suite, name, _OUTCOMES[record.status], reasons[0], "\n".join([*reasons, record.source]))
        else:
            yield _case(suite, name, _OUTCOMES[record.status])


@reporter
def junit(run: Run) -> Iterator[str]:
    """For CI systems. A trial that could not be measured is an error, not a failure."""
    counts = run.findings.counts
    suite, gates = _escaped(run.head.suite), _gates(run)
    # A plain log has no tests in it, only records; its unreadable ones are still listed.
    is_log = run.head.rules.is_log
    tests, skipped = (counts.errored, 0) if is_log else (counts.trials, counts.skipped)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    yield f'<testsuite name="{suite}" tests="{tests}" failures="{counts.failed}" errors="{counts.errored}" '
    yield f'skipped="{skipped}" time="{run.head.seconds or 0}">\n'
    yield from map("".join, batches(_trials(run, suite))) if tests else ()
    failures, errors = (sum(outcome == kind for _, outcome, _ in gates) for kind in ("failure", "error"))
    yield "</testsuite>\n"
    yield f'<testsuite name="{suite} gates" tests="{len(gates)}" failures="{failures}" errors="{errors}">\n'
    yield from (_case(f"{suite}.gates", _escaped(name), *finding) for name, *finding in gates)
    if warnings := as_problems(run.findings.warnings):
        text = "\n\n".join(f"[{warning.code}] {warning}" for warning in warnings)
        yield f"<system-err>{_escaped(text)}</system-err>\n"
    yield "</testsuite>\n</testsuites>\n"
