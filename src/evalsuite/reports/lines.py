"""The pieces of what is printed in a terminal: safe text, marks, tables and verdicts."""

import unicodedata
from collections.abc import Iterator
from typing import Any

import click

from evalsuite.i18n import count
from evalsuite.metrics.wording import interval_of, value_of
from evalsuite.records.findings import Metric
from evalsuite.reports.figures import MARKS, status_word, verdict_line
from evalsuite.values.quoting import first_few, printable, shorten

Lines = Iterator[str]
_COLOURS = {"✓": "green", "✗": "red", "!": "yellow", "?": "yellow"}


def line_of(text: Any, width: int = 400) -> str:
    """Users' text on one line, unable to steer the terminal or to pass as a CI command."""
    return shorten(" ".join(printable(str(text)).split()), width).replace("::", ":\u200b:").replace("##[", "##\u200b[")


def some_of(names: list[str]) -> str:
    return line_of(first_few(names, 8))


def mark_of(status: str) -> str:
    return click.style(MARKS[status], _COLOURS[MARKS[status]])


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


def figure_row(label: str, metric: str, figure: Metric) -> list[str]:
    interval = interval_of(metric, figure)
    errors = f", {count(figure.errors, 'error')}" if figure.errors else ""
    return [
        line_of(label),
        value_of(metric, figure.value),
        interval and f"(95%: {interval})",
        f"n={figure.n:,}{errors}",
    ]


def verdict_lines(title: str, verdict: str, reasons: list[str], beside: str) -> Lines:
    yield click.style(marked(verdict, verdict_line(verdict, line_of(title) + beside)), bold=True)
    yield from (f"  {line_of(reason, 900)}" for reason in reasons)
