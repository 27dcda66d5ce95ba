"""`validate`, `init`, `checks`, `schema` and `import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from evalsuite.cli import console
from evalsuite.cli.commands import cli
from evalsuite.cli.console import PATH, format_option, strict_option
from evalsuite.i18n import say, translated
from evalsuite.problems import SuiteError, as_problems, refuse, suggest
from evalsuite.state.context import current
from evalsuite.values.jsonio import readable
from evalsuite.workflows import STARTERS


@cli.command()
@click.argument("suites", nargs=-1, required=True, type=PATH, metavar="SUITE...")
@strict_option
@format_option
def validate(suites: tuple[Path, ...], strict: bool, output_format: str) -> None:
    """Check suites and all their samples, without calling anything, and say what a run must meet to pass."""
    from evalsuite.reports.terminal import validation_lines
    from evalsuite.workflows.loading import SuiteSource
    from evalsuite.workflows.validate import validate_suites

    found = validate_suites([SuiteSource(path) for path in suites], strict)
    console.show_warnings(as_problems(found.warnings))
    console.show(output_format, found, validation_lines)


@cli.command()
@click.argument("folder", type=PATH, default="evals")
@click.option(
    "--starter", type=click.Choice(STARTERS), default="chatbot", show_default=True, help="What to start from."
)
@click.option(
    "--from-curl",
    "curl",
    type=PATH,
    metavar="FILE",
    help="Test the agent that this cURL command asks; - is standard input.",
)
@click.option("--from", "table", type=PATH, metavar="FILE", help="Write the suite for this workbook or CSV file.")
@click.option(
    "--ci",
    multiple=True,
    type=click.Choice(["github", "gitlab", "jenkins"]),
    help="Also write this service's pipeline.",
)
@click.option("--github", is_flag=True, help="The same as --ci github.")
@click.option("--pre-commit", is_flag=True, help="Also write a pre-commit hook that validates the suite.")
@format_option
def init(
    folder: Path,
    starter: str,
    curl: Path | None,
    table: Path | None,
    ci: tuple[str, ...],
    github: bool,
    pre_commit: bool,
    output_format: str,
) -> None:
    """Write a suite to start from, in FOLDER (default: evals). It runs at once, with no key."""
    from evalsuite.workflows.from_curl import Pasted, init_from_curl
    from evalsuite.workflows.init import starter_files, write_starter

    suite = folder / "suite.yaml"
    services = list(dict.fromkeys([*ci, *["github"] * github, *["pre-commit"] * pre_commit]))
    if table:
        _init_from_table(table, folder, curl, services, output_format)
        return
    started = (
        init_from_curl(Pasted.read(curl), folder, services)
        if curl
        else write_starter(folder, starter_files(starter), services)
    )
    lines = [*_wrote(started.files), *started.notes, say("init.try" if curl else "init.next", suite=suite)]
    console.show(output_format, {"files": list(map(str, started.files))}, lambda _: lines)


def _wrote(files: list[Path]) -> list[str]:
    return [*(say("screen.wrote", path=path) for path in files), ""]


def _init_from_table(table: Path, folder: Path, curl: Path | None, services: list[str], output_format: str) -> None:
    from evalsuite.reports.lines import line_of
    from evalsuite.reports.terminal import reading_lines
    from evalsuite.workflows.from_curl import Pasted
    from evalsuite.workflows.from_table import init_from_table

    found, suite = init_from_table(table, folder, Pasted.read(curl) if curl else None, services), folder / "suite.yaml"
    with current().speaking(found.language):
        is_broken = not all(problem.is_warning for problem in found.problems)
        lines = [*_wrote(found.started.files), *reading_lines(found.tables), ""]
        lines += [f"- {line_of(note, 1000)}" for note in found.started.notes]
        problems = [problem.to_record() for problem in found.problems]
        summary = {"files": list(map(str, found.started.files)), "tables": found.tables, "problems": problems}
        console.show(output_format, summary, lambda _: lines)
        if found.problems:
            console.complain(f"\n{SuiteError(*found.problems)}")
        if output_format == "text":
            console.put("\n" + say("table.fix-first" if is_broken else "init.next", suite=suite))


@cli.command()
@click.argument("name", required=False)
@click.option("--suite", type=PATH, metavar="FILE", help="Include this suite's plugins.")
@format_option
def checks(name: str | None, suite: Path | None, output_format: str) -> None:
    """List the checks, or explain one."""
    from evalsuite.config.as_typed import with_help_translated
    from evalsuite.config.keys import COMMON_OPTIONS
    from evalsuite.config.schema import example_of
    from evalsuite.reports.lines import table
    from evalsuite.workflows import loading

    registry = loading.registry_with_plugins(suite)
    known = registry.metrics | registry.checks
    if name and name not in known:
        raise refuse("unknown-check", fix=suggest(name, known), name=name)
    described = {
        key: {
            "summary": translated(e.summary),
            "main_option": e.main_option,
            "options": with_help_translated(e.options)["properties"],
            "example": example_of(e),
        }
        for key, e in known.items()
        if name in (None, key)
    }

    def lines(_: Any) -> Iterator[str]:
        if not name:
            yield from table([[key, described[key]["summary"]] for key in registry.checks])
            yield say("help.metrics")
            yield from table([[key, translated(entry.summary)] for key, entry in registry.metrics.items()])
            yield say("help.explain-one")
            return
        example = described[name]["example"]
        written = name if example == {} else f"{name}: {readable(example)}"
        written = f"- {written}" if name in registry.checks else f"metrics: {{NAME: {{{name}: {readable(example)}}}}}"
        yield f"{name}: {described[name]['summary']}\n\n  {written}\n"
        for title, options in (
            (say("help.options"), described[name]["options"]),
            (say("help.common-options"), COMMON_OPTIONS if name in registry.checks else {}),
        ):
            if options:
                yield say("word.labelled", label=title, text="").rstrip()
            yield from table([[key, explained(option)] for key, option in options.items()])

    tables = {"checks": registry.checks, "metrics": registry.metrics}
    by_kind = {kind: {key: described[key] for key in own if key in described} for kind, own in tables.items()}
    console.show(output_format, by_kind, lines)


def explained(option: dict[str, Any]) -> str:
    parts = [translated(option["description"])]
    if choices := ", ".join(map(str, option.get("enum", ()))):
        parts.append(say("help.choices", choices=choices))
    if "default" in option:
        parts.append(say("help.default", default=readable(option["default"])))
    return " ".join(parts)


@cli.command()
@click.argument("suite", type=PATH, required=False)
@click.option("--suite", "named_suite", type=PATH, hidden=True)
@format_option
def schema(suite: Path | None, named_suite: Path | None, output_format: str) -> None:
    """Print the JSON Schema of suites, for an editor. With a SUITE, its plugins are included."""
    from evalsuite.config.schema import suite_schema
    from evalsuite.workflows import loading

    console.show("json", suite_schema(loading.registry_with_plugins(suite or named_suite)), list)


@cli.command("import")
@click.argument("file", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="DIR", help="The folder for the new suite.")
@click.option("--target", metavar="FILE.py:NAME", help="The agent, for an ADK eval set. It is not loaded.")
@format_option
def import_(file: Path, out: Path, target: str | None, output_format: str) -> int:
    """Turn a promptfoo config or a Google ADK eval set into a suite. Exit 1 means that a part could not move."""
    from evalsuite.workflows.importing import import_suite

    found = import_suite(file, out, target)
    for loss in found.not_imported:
        console.complain(say("moved.mark", what=loss.what, where=loss.where, why=loss.why))
    console.complain(say("moved.next", suite=found.suite))
    console.show("json", found, list)
    return int(bool(found.not_imported))
