"""Calling reporters."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from evalsuite.documents.files import begins_otherwise, write_file
from evalsuite.i18n import say_in
from evalsuite.plugins.registry import Entry, Registry
from evalsuite.problems import SuiteError, describe_exception, refuse, suggest
from evalsuite.processes.workers import Workers
from evalsuite.reports.overview import gather_ahead
from evalsuite.reports.rendering import render_own
from evalsuite.state.language import LANGUAGES
from evalsuite.store.runs import PLAN, REPORTS, RESULTS, SUMMARY, Run

_START_OF_A_PAGE = b"<"
_KINDS_OF_WORK = (
    *(".csv", ".xlsx", ".xlsm", ".xls", ".tsv", ".json", ".jsonl", ".ndjson", ".gz"),
    *(".yaml", ".yml", ".py", ".docx", ".pdf"),
)


def find_reporter(registry: Registry, name: str) -> Entry:
    if not (entry := registry.reporters.get("markdown" if name == "md" else name)):
        raise refuse("unknown-format", fix=suggest(name, ["text", "json", *registry.reporters]), name=name)
    return entry


def make_report(run: Run, reporter: Entry) -> Iterator[bytes]:
    """In pieces, since one with a line for each trial may not fit in memory."""
    try:
        content: Any = reporter.function(run)
        has_pieces = isinstance(content, Iterable) and not isinstance(content, str | bytes | Mapping)
        for piece in content if has_pieces else [content]:
            if not isinstance(piece, str | bytes):
                raise refuse("reporter-failed.no-text", name=reporter.name, kind=type(piece).__name__)
            yield piece if isinstance(piece, bytes) else piece.encode(errors="replace")
    except SuiteError:
        raise
    except (Exception, SystemExit) as error:
        raise refuse("reporter-failed", name=reporter.name, why=describe_exception(error)) from error


def write_reports(run: Run, registry: Registry, template: Path | None = None, workers: Workers | None = None) -> None:
    gather_ahead(run, workers)
    for name, file in REPORTS.items():
        write_file(run.folder / file, registry.reporters[name].function(run))
    if template:
        name = template.stem if template.suffix in (".j2", ".jinja", ".jinja2") else template.name
        taken = name in (SUMMARY, RESULTS, PLAN) or (run.folder / name).resolve() == template.resolve()
        write_file(run.folder / (f"own-{name}" if taken else name), render_own(template, run))


def refuse_replacing_a_run(path: Path) -> None:
    if path.name in (SUMMARY, RESULTS, PLAN) and path.is_file() and path.with_name(SUMMARY).is_file():
        raise refuse("would-overwrite.input", path=path)


def refuse_replacing_work(path: Path | None) -> None:
    """A page or an export may replace an earlier one, but never a suite, its samples, a run or people's marks."""
    if not (path and path.suffix.lower() in _KINDS_OF_WORK and begins_otherwise(path, _START_OF_A_PAGE)):
        return
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise refuse("would-overwrite.input", path=path)
    from evalsuite.samples.mark_files import headers_in

    ours = [[say_in(language, f"header.{name}") for name in ("trial", "result", "score")] for language in LANGUAGES]
    if not ((headers := headers_in(path)) and all(header[1:4] in ours for header in headers)):
        raise refuse("would-overwrite.table", path=path)
