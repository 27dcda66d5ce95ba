"""`validate`, `init`, `checks` and `schema`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from evalsuite.cli import console
from evalsuite.cli.commands import cli
from evalsuite.cli.console import PATH, format_option, strict_option
from evalsuite.i18n import say, translated
from evalsuite.problems import as_problems, refuse, suggest
from evalsuite.values.jsonio import readable

STARTERS = ("chatbot", "tool-agent", "retrieval", "support-desk", "production")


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
@click.option("--github", is_flag=True, help="Also write a GitHub Actions workflow.")
@click.option("--pre-commit", is_flag=True, help="Also write a pre-commit hook that validates the suite.")
@format_option
def init(folder: Path, starter: str, curl: Path | None, github: bool, pre_commit: bool, output_format: str) -> None:
    """Write a suite to start from, in FOLDER (default: evals). It runs at once, with no key."""
    from evalsuite.workflows.init import starter_files, write_starter

    suite = folder / "suite.yaml"
    if curl:
        from evalsuite.workflows.from_curl import init_from_curl

        written, notes = init_from_curl(curl, folder, github, pre_commit)
        notes.append(say("init.try", suite=suite))
    else:
        written = write_starter(folder, starter_files(starter), github, pre_commit)
        notes = [say("init.next", suite=suite)]
    lines = [*(say("screen.wrote", path=path) for path in written), "", *notes]
    if github:
        lines.append(say("init.github"))
    console.show(output_format, {"files": list(map(str, written))}, lambda _: lines)


@cli.command()
@click.argument("name", required=False)
@click.option("--suite", type=PATH, metavar="FILE", help="Include this suite's plugins.")
@format_option
def checks(name: str | None, suite: Path | None, output_format: str) -> None:
    """List the checks, or explain one."""
    from evalsuite.config.as_typed import with_help_translated
    from evalsuite.config.keys import COMMON_OPTIONS
    from evalsuite.config.schema import example_of
    from evalsuite.reports.terminal import table
    from evalsuite.workflows import loading

    known = loading.registry_with_plugins(suite).checks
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
            yield from table([[key, check["summary"]] for key, check in described.items()])
            yield say("help.explain-one")
            return
        example = described[name]["example"]
        yield f"{name}: {described[name]['summary']}\n\n  - {name}{f': {readable(example)}' if example != {} else ''}\n"
        for title, options in (
            (say("help.options"), described[name]["options"]),
            (say("help.common-options"), COMMON_OPTIONS),
        ):
            if options:
                yield say("word.labelled", label=title, text="").rstrip()
            yield from table([[key, explained(option)] for key, option in options.items()])

    console.show(output_format, {"checks": described}, lines)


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
