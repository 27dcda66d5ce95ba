"""A row for each trial."""

from collections.abc import Iterator
from typing import Any

from evalsuite import limits
from evalsuite.documents.sheets import csv_pieces, write_sheet
from evalsuite.i18n import has_wording, say
from evalsuite.plugins.registry import reporter
from evalsuite.problems import refuse
from evalsuite.reports.figures import breakdown, complaints, status_word
from evalsuite.samples.headers import names_to_write
from evalsuite.state.context import current
from evalsuite.store.runs import Run

_SIGNALS = ("latency_ms", "cost_usd", "input_tokens", "output_tokens")


def _table(run: Run) -> tuple[list[str], Iterator[list[Any]]]:
    """Its header and its rows."""
    checks = [row.name for row in breakdown(run.findings, "checks")]

    def rows() -> Iterator[list[Any]]:
        for record in run.records():
            transcript, results = record.transcript, {c.name: status_word(c.status) for c in record.checks}
            yield [
                *(record.id, record.trial, status_word(record.status), record.score, record.input, record.expected),
                transcript.output,
                "\n".join(f"{check}: {reason}" for check, _, reason in complaints(record)),
                *map(results.get, checks),
                "; ".join(record.tags),
                *(getattr(transcript, signal) for signal in _SIGNALS),
                record.source,
            ]

    own = names_to_write(run.head.headers, current().language)

    def named(*keys: str) -> list[str]:
        return [own.get(key) or (say(f"header.{key}") if has_wording(f"header.{key}") else key) for key in keys]

    header = named("id", "trial", "result", "score", "input", "expected", "output", "reasons")
    header += [*(say("header.of-check", name=name) for name in checks), *named("tags", *_SIGNALS, "source")]
    return header, rows()


@reporter
def csv(run: Run) -> Iterator[bytes]:
    """A table that Excel opens with its Chinese intact."""
    return csv_pieces(*_table(run))


@reporter
def xlsx(run: Run) -> bytes:
    """An Excel workbook."""
    if (trials := run.findings.counts.trials) > limits.EXPORTED_ROWS:
        raise refuse("too-many-rows", trials=trials, most=limits.EXPORTED_ROWS)
    return write_sheet(".xlsx", *_table(run))
