"""A row for each trial."""

from collections.abc import Iterator
from typing import Any

from evalsuite.documents.sheets import write_sheet
from evalsuite.plugins.registry import reporter
from evalsuite.reports.figures import breakdown, complaints
from evalsuite.store.runs import Run

_SIGNALS = ("latency_ms", "cost_usd", "input_tokens", "output_tokens")


def _sheet(run: Run, suffix: str) -> bytes:
    checks = [row.name for row in breakdown(run.findings, "checks")]

    def rows() -> Iterator[list[Any]]:
        for record in run.records():
            transcript, results = record.transcript, {check.name: check.status for check in record.checks}
            yield [
                *(record.id, record.trial, record.status, record.score, record.input, record.expected),
                transcript.output,
                "\n".join(f"{check}: {reason}" for check, _, reason in complaints(record)),
                *map(results.get, checks),
                "; ".join(record.tags),
                *(getattr(transcript, signal) for signal in _SIGNALS),
                record.source,
            ]

    header = ["id", "trial", "result", "score", "input", "expected", "output", "reasons"]
    return write_sheet(suffix, [*header, *(f"check: {name}" for name in checks), "tags", *_SIGNALS, "source"], rows())


@reporter
def csv(run: Run) -> bytes:
    """A table that Excel opens with its Chinese intact."""
    return _sheet(run, ".csv")


@reporter
def xlsx(run: Run) -> bytes:
    """An Excel workbook."""
    return _sheet(run, ".xlsx")
