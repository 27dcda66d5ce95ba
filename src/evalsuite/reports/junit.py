"""JUnit XML: a test for each trial, and one for each gate."""

from collections.abc import Iterator
from html import escape

import orjson

from evalsuite.analysis.colours import describe_slo, fails
from evalsuite.core.batches import batches
from evalsuite.core.problems import warnings_of
from evalsuite.core.records import Summary
from evalsuite.core.registry import reporter
from evalsuite.core.text import printable
from evalsuite.reports.figures import caveats, complaints
from evalsuite.store.runs import UNEVENTFUL, Run

_OUTCOMES = {"pass": "", "skipped": "skipped", "fail": "failure", "error": "error", "incomplete": "error"}


def _escaped(text: str) -> str:
    return escape(printable(text)).replace("\n", "&#10;").replace("\r", "&#13;")


def _case(suite: str, name: str, outcome: str = "", message: str = "", detail: str = "") -> str:
    """The suite and the name are already escaped."""
    if not outcome:
        return f'<testcase classname="{suite}" name="{name}"/>\n'
    finding = f'<{outcome} message="{_escaped(message)}">{_escaped(detail)}</{outcome}>'
    return f'<testcase classname="{suite}" name="{name}">{finding}</testcase>\n'


def _gates(summary: Summary) -> list[tuple[str, str, str]]:
    gates = [("verdict", _OUTCOMES[summary["verdict"]], " ".join(summary["reasons"]) + caveats(summary))]
    for key, slo in summary["slos"].items():
        breach = "failure" if fails(slo["status"], summary["rules"]["fail_on"]) else ""
        gates.append((f"SLO {key}", "error" if slo["status"] == "no_data" else breach, describe_slo(key, slo)))
    return gates


def _trials(run: Run, suite: str) -> Iterator[str]:
    is_log, numbered = run.summary["rules"]["signals_only"], run.summary["repeats"] > 1
    for line in run.lines():
        if start := UNEVENTFUL.match(line):
            if not is_log:
                name = start[1].decode() + (f" (trial {int(start[2])})" if numbered else "")
                yield _case(suite, name, "" if start[3] == b"pass" else "skipped")
            continue
        record = orjson.loads(line)
        name = _escaped(record["id"]) + (f" (trial {record['trial']})" if numbered else "")
        if record["status"] in ("fail", "error"):
            reasons = [f"{check}: {reason}" for check, _, reason in complaints(record)] or ["The score is too low."]
            yield _case(suite, name, _OUTCOMES[record["status"]], reasons[0], "\n".join([*reasons, record["source"]]))
        elif not is_log:
            yield _case(suite, name, _OUTCOMES[record["status"]])


@reporter
def junit(run: Run) -> Iterator[str]:
    """For CI systems. A trial that could not be measured is an error, not a failure."""
    summary, counts = run.summary, run.summary["counts"]
    suite, gates = _escaped(summary["suite"]), _gates(summary)
    # A plain log has no tests in it, only records; its unreadable ones are still listed.
    is_log = summary["rules"]["signals_only"]
    tests, skipped = (counts["errored"], 0) if is_log else (counts["trials"], counts["skipped"])
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    yield f'<testsuite name="{suite}" tests="{tests}" failures="{counts["failed"]}" errors="{counts["errored"]}" '
    yield f'skipped="{skipped}" time="{summary.get("seconds", 0)}">\n'
    yield from map("".join, batches(_trials(run, suite))) if tests else ()
    failures, errors = (sum(outcome == kind for _, outcome, _ in gates) for kind in ("failure", "error"))
    yield "</testsuite>\n"
    yield f'<testsuite name="{suite} gates" tests="{len(gates)}" failures="{failures}" errors="{errors}">\n'
    yield from (_case(f"{suite}.gates", _escaped(name), *finding) for name, *finding in gates)
    if warnings := warnings_of(summary):
        text = "\n\n".join(f"[{warning.code}] {warning}" for warning in warnings)
        yield f"<system-err>{_escaped(text)}</system-err>\n"
    yield "</testsuite>\n</testsuites>\n"
