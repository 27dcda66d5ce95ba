"""Calling reporters."""

from pathlib import Path
from typing import Any

from evalsuite.documents.files import write_file
from evalsuite.i18n import say_in
from evalsuite.plugins.registry import Entry, Registry
from evalsuite.problems import SuiteError, describe_exception, refuse, suggest
from evalsuite.processes.workers import Workers
from evalsuite.reports.overview import gather_ahead
from evalsuite.reports.rendering import render_own
from evalsuite.state.language import LANGUAGES
from evalsuite.store.runs import PLAN, REPORTS, RESULTS, SUMMARY, Run


def find_reporter(registry: Registry, name: str) -> Entry:
    if not (entry := registry.reporters.get("markdown" if name == "md" else name)):
        raise refuse("unknown-format", fix=suggest(name, ["text", "json", *registry.reporters]), name=name)
    return entry


def make_report(run: Run, reporter: Entry) -> bytes:
    try:
        content: Any = reporter.function(run)
        return content if isinstance(content, bytes) else "".join(content).encode(errors="replace")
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


def refuse_replacing_a_table(path: Path) -> None:
    """An export may replace an earlier one, but never a workbook of samples or a sheet of people's marks."""
    if path.suffix.lower() not in (".csv", ".xlsx") or not path.is_file() or not path.stat().st_size:
        return
    from evalsuite.samples.mark_files import headers_in

    ours = [[say_in(language, f"header.{name}") for name in ("trial", "result", "score")] for language in LANGUAGES]
    if not ((headers := headers_in(path)) and all(header[1:4] in ours for header in headers)):
        raise refuse("would-overwrite.table", path=path)
