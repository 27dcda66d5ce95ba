"""GitHub Actions: annotations on the failing samples' lines."""

from collections.abc import Iterator

from evalsuite.reports.figures import reasons_against
from evalsuite.reports.overview import overview_of
from evalsuite.store.runs import Run

_MOST_ANNOTATIONS = 10  # all that GitHub shows for one step


def _escaped(text: str, in_property: bool = False) -> str:
    text = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return text.replace(":", "%3A").replace(",", "%2C") if in_property else text


def annotations(run: Run) -> Iterator[str]:
    for warning in run.findings.warnings[:_MOST_ANNOTATIONS]:
        where = f"file={_escaped(warning.file, True)},line={warning.line or 1}," if warning.file else ""
        yield f"::warning {where}title={warning.code}::{_escaped(warning.message)}"
    level = "warning" if run.findings.verdict == "pass" else "error"
    for record in overview_of(run).failures[:_MOST_ANNOTATIONS]:
        file, _, line = record.source.rpartition(":")
        where = f"file={_escaped(file, True)}" + (f",line={line}" if line.isdecimal() else "")
        message = "\n".join(reasons_against(record))
        yield f"::{level} {where},title={_escaped(record.id, True)}::{_escaped(message)}"
