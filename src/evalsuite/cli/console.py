"""The screen. Standard output carries our result alone, whatever an agent or a plugin prints."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import click

from evalsuite.i18n import say
from evalsuite.problems import Problem
from evalsuite.records.results import Finished
from evalsuite.state import secrets
from evalsuite.values.jsonio import stored
from evalsuite.values.quoting import printable

_result: IO[str] = sys.stdout

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="With json, only JSON is printed.",
)
strict_option = click.option(
    "--strict", is_flag=True, help="A warning about the suite is exit 2, and one from the run turns a pass into exit 3."
)
PATH = click.Path(path_type=Path)
suite_option = click.option("--suite", type=PATH, metavar="FILE", help="The run's suite, if it has been moved.")
page_option = click.option("--out", type=PATH, metavar="FILE", help="Also write an HTML page.")


class ReaderGone(Exception):
    """Whatever read our output, such as `head`, has had enough. That needs no message."""


def reserve_stdout() -> None:
    """From here on, anything else written to standard output, even by a child process, goes to standard error."""
    global _result
    _result = open(os.dup(1), "w", encoding="utf-8", errors="replace")  # noqa: SIM115 (open until the process ends)
    os.dup2(2, 1)
    sys.stderr.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    sys.stdout = sys.stderr


def result_stream() -> IO[str]:
    return _result


def _echo(content: str | bytes, *, ends_line: bool) -> None:
    try:
        click.echo(content, _result, nl=ends_line, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        raise ReaderGone from None


def put(text: str) -> None:
    """Secrets are masked in the findings that the text was made from, so that our own words stay whole."""
    _echo(text, ends_line=True)


def put_bytes(content: bytes) -> None:
    _echo(content, ends_line=False)


def complain(text: str) -> None:
    click.echo(printable(secrets.hide(text)), sys.stderr)


def show_warnings(warnings: list[Problem]) -> None:
    for warning in warnings:
        complain(f"{warning}\n")


def show(output_format: str, findings: Any, lines: Callable[[Any], Iterable[str]]) -> None:
    if output_format == "json":
        put_bytes(stored(findings, indent=True))
    else:
        put("\n".join(lines(secrets.hide_within(findings))))


def open_in_browser(page: Path) -> None:
    import webbrowser

    webbrowser.open(page.resolve().as_uri())


class Progress:
    """A bar on a terminal once a run has taken a second; in a CI log, a line every half minute."""

    def __init__(self, total: int | None) -> None:
        self._total, self._done, self._bad = total, 0, 0
        self._on_terminal, self._drawn = sys.stderr.isatty(), False
        self._began = time.monotonic()
        self._due = self._began + (1 if self._on_terminal else 30)

    def __call__(self, finished: Finished) -> None:
        self._done += finished.trials
        self._bad += finished.wrong
        if (now := time.monotonic()) < self._due:
            return
        text = say("screen.progress", done=self._done, bad=self._bad)
        if self._total and 0 < self._done <= self._total:
            filled, left = 24 * self._done // self._total, (now - self._began) * (self._total / self._done - 1)
            text = say(
                "screen.progress-bar", bar="#" * filled, done=self._done, total=self._total, bad=self._bad, left=left
            )
        self._due, self._drawn = now + (0.1 if self._on_terminal else 30), self._on_terminal
        click.echo(f"\r{text}\x1b[K" if self._on_terminal else text, sys.stderr, nl=not self._on_terminal)

    def close(self) -> None:
        if self._drawn:
            click.echo("\r\x1b[K", sys.stderr, nl=False)
