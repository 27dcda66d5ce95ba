"""JUnit XML: a test for each trial, and one for each gate."""

from collections.abc import Iterator
from html import escape

import orjson

from evalsuite.analysis.verdict import describe_slo, fails
from evalsuite.core.records import Summary
from evalsuite.core.registry import reporter
from evalsuite.core.text import printable
from evalsuite.reports.overview import UNEVENTFUL, complaints
from evalsuite.store.runs import Run


def _escaped(text: str) -> str:
    if text.isalnum():
        return text
    return escape(text if text.isprintable() else printable(text)).replace("\n", "&#10;").replace("\r", "&#13;")


def _case(suite: str, name: str, outcome: str = "", message: str = "", detail: str = "") -> str:
    start = f'<testcase classname="{suite}" name="{_escaped(name)}"'
    if not outcome:
        return f"{start}/>\n"
    return f'{start}><{outcome} message="{_escaped(message)}">{_escaped(detail)}</{outcome}></testcase>\n'


def _gates(summary: Summary) -> list[tuple[str, str, str]]:
    gates = [
        (
            "verdict",
            {"pass": "", "fail": "failure", "incomplete": "error"}[summary["verdict"]],
            " ".join(summary["reasons"]),
        )
    ]
    for key, slo in summary["slos"].items():
        outcome = (
            "error"
            if slo["status"] == "no_data"
            else "failure"
            if fails(slo["status"], summary["rules"]["fail_on"])
            else ""
        )
        gates.append((f"SLO {key}", outcome, describe_slo(key, slo)))
    return gates


@reporter
def junit(run: Run) -> Iterator[str]:
    """For CI systems. A trial that could not be measured is an error, not a failure."""
    summary, counts = run.summary, run.summary["counts"]
    suite, gates = _escaped(summary["suite"]), _gates(summary)
    # A plain log has no tests in it, only records; its unreadable ones are still listed.
    is_log, numbered = summary["rules"]["signals_only"], summary["repeats"] > 1
    tests, skipped = (counts["errored"], 0) if is_log else (counts["trials"], counts["skipped"])
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    yield f'<testsuite name="{suite}" tests="{tests}" failures="{counts["failed"]}" errors="{counts["errored"]}" '
    yield f'skipped="{skipped}" time="{summary.get("seconds", 0)}">\n'
    for line in run.lines() if tests else ():
        if start := UNEVENTFUL.match(line):
            if not is_log:
                name = orjson.loads(start[1]) + (f" (trial {int(start[2])})" if numbered else "")
                yield _case(suite, name, "" if start[3] == b"pass" else "skipped")
            continue
        record = orjson.loads(line)
        reasons = [f"{check}: {reason}" for check, _, reason in complaints(record)] or ["The score is too low."]
        name = record["id"] + (f" (trial {record['trial']})" if numbered else "")
        yield _case(
            suite,
            name,
            "error" if record["status"] == "error" else "failure",
            reasons[0],
            "\n".join([*reasons, record["source"]]),
        )
    failures, errors = (sum(outcome == kind for _, outcome, _ in gates) for kind in ("failure", "error"))
    yield "</testsuite>\n"
    yield f'<testsuite name="{suite} gates" tests="{len(gates)}" failures="{failures}" errors="{errors}">\n'
    yield from (_case(f"{suite}.gates", *gate) for gate in gates)
    yield "</testsuite>\n</testsuites>\n"
