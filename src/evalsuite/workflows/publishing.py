"""Calling reporters."""

from pathlib import Path
from typing import Any

from evalsuite.documents.files import write_file
from evalsuite.plugins.registry import Entry, Registry
from evalsuite.problems import SuiteError, describe_exception, refuse, suggest
from evalsuite.reports.rendering import render_own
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


def write_reports(run: Run, registry: Registry, template: Path | None = None) -> None:
    for name, file in REPORTS.items():
        write_file(run.folder / file, registry.reporters[name].function(run))
    if template:
        name = template.stem if template.suffix in (".j2", ".jinja", ".jinja2") else template.name
        taken = name in (SUMMARY, RESULTS, PLAN) or (run.folder / name).resolve() == template.resolve()
        write_file(run.folder / (f"own-{name}" if taken else name), render_own(template, run))
