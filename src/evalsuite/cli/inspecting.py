"""`try`, `replay` and `audit`: testing one input, and the suite itself."""

from pathlib import Path

import click

from evalsuite.cli import console
from evalsuite.cli.commands import cli
from evalsuite.cli.console import PATH, format_option, page_option
from evalsuite.problems import as_problems
from evalsuite.values.jsonio import stored


@cli.command("try")
@click.argument("suite", type=PATH)
@click.argument("texts", nargs=-1, required=True, metavar="TEXT...")
@click.option("--target", "label", metavar="NAME", help="Which of the suite's `targets`. Default: the first.")
@format_option
def try_(suite: Path, texts: tuple[str, ...], label: str | None, output_format: str) -> int:
    """Send each TEXT to a suite's agent as a turn, and show the raw reply beside what was read from it."""
    from msgspec.structs import asdict

    from evalsuite.records.findings import EXIT_CODES
    from evalsuite.reports.tried import tried_lines
    from evalsuite.workflows.trying import try_turns

    tried = try_turns(suite, list(texts), label)
    if output_format == "json":
        more = {"turns": tried.turns, "error": tried.error or None, "advice": tried.advice}
        console.put_bytes(stored(asdict(tried.transcript) | more, indent=True))
    else:
        console.show(output_format, tried, tried_lines)
    return EXIT_CODES["incomplete" if tried.error else "pass"]


@cli.command()
@click.argument("suite", type=PATH)
@click.argument("sample_id", metavar="ID")
@click.option(
    "--from",
    "source",
    required=True,
    type=PATH,
    metavar="RUN_OR_LOG",
    help="A run, a log, or a suite that reads a log.",
)
@click.option("--trial", type=int, help="Which of the run's repeats. Default: the first.")
@click.option("--target", "label", metavar="NAME", help="Which of the suite's `targets`. Default: the first.")
@click.option("--no-mocks", is_flag=True, help="Ignore mock_responses, and use the real model.")
@format_option
def replay(
    suite: Path, sample_id: str, source: Path, trial: int | None, label: str | None, no_mocks: bool, output_format: str
) -> int:
    """Run one past input through today's target, and show which checks dropped."""
    from evalsuite.records.findings import EXIT_CODES
    from evalsuite.reports.inspected import replay_lines
    from evalsuite.workflows import replay as replaying

    found = replaying.replay(suite, sample_id, source, trial, label, no_mocks)
    console.show_warnings(as_problems(found.warnings))
    console.show(output_format, found, replay_lines)
    return EXIT_CODES[found.verdict]


@cli.command()
@click.argument("suite", type=PATH)
@click.option("--run", "--from", "folder", type=PATH, metavar="RUN", help="Also damage this run's passing answers.")
@click.option("--judges", is_flag=True, help="Ask the judges too. This costs calls.")
@page_option
@format_option
def audit(suite: Path, folder: Path | None, judges: bool, out: Path | None, output_format: str) -> int:
    """Find the samples that a silent, echoing or refusing agent would pass."""
    from evalsuite.records.findings import EXIT_CODES
    from evalsuite.reports.inspected import audit_lines
    from evalsuite.workflows import audit as auditing

    found = auditing.audit(suite, folder, judges, out)
    console.show_warnings(as_problems(found.warnings))
    console.show(output_format, found, audit_lines)
    return EXIT_CODES[found.verdict]
