"""`evalsuite run`."""

from pathlib import Path
from typing import Any

import click

from evalsuite import limits
from evalsuite.cli import console
from evalsuite.cli.commands import cli
from evalsuite.cli.console import PATH, strict_option
from evalsuite.cli.usage import read_with
from evalsuite.problems import as_problems
from evalsuite.records.run_head import read_shard
from evalsuite.values.jsonio import stored


@cli.command()
@click.argument("suites", nargs=-1, required=True, type=PATH, metavar="SUITE...")
@click.option("--out", type=PATH, metavar="DIR", help="The run's folder. Default: .evalsuite/runs/SUITE/TIME.")
@click.option("--only", multiple=True, metavar="ID", help="Run this sample only. May be repeated.")
@click.option("--tag", "tags", multiple=True, help="Run the samples that have this tag. May be repeated.")
@click.option("--failed", type=PATH, metavar="RUN", help="Run only the samples that failed or errored in this run.")
@click.option("--limit", type=click.IntRange(1), help="Run the first N samples.")
@click.option("--repeats", type=click.IntRange(1, limits.REPEATS), help="Trials for each sample.")
@click.option("--concurrency", type=click.IntRange(1, limits.CONCURRENCY), help="Trials at a time.")
@click.option("--samples", metavar="PATH", help="Use this file or glob in place of the suite's; - is standard input.")
@click.option("--baseline", type=PATH, metavar="FILE", help="Compare with this baseline.")
@click.option("--save-baseline", is_flag=True, help="Write the baseline in place of comparing with it.")
@click.option("--no-mocks", is_flag=True, help="Ignore mock_responses, and use the real model.")
@click.option("--cache", is_flag=True, help="Reuse the target's answers to the same requests.")
@click.option("--resume", type=PATH, metavar="RUN", help="Finish this run: its unfinished and errored trials.")
@click.option("--rescore", type=PATH, metavar="RUN", help="Grade this run's answers again, without the agent.")
@strict_option
@click.option("--dry-run", is_flag=True, help="Count the trials and calls and estimate the cost, with no call made.")
@click.option("--max-cost", type=click.FloatRange(0, min_open=True), metavar="DOLLARS", help="Stop once this is spent.")
@click.option("--shard", callback=read_with(read_shard), metavar="I/N", help="Run one of N parts; `merge` joins them.")
@click.option("--cluster", metavar="ADDRESS", help="Run on Dask: `local`, or a scheduler's address.")
@click.option("--jobs", type=click.IntRange(1, limits.JOBS), help="Processes for recorded answers. Default: the cores.")
@click.option("--stop-early", is_flag=True, help="Start no more trials once the run can no longer pass.")
@click.option("--template", type=PATH, metavar="FILE", help="Also fill in this Jinja template, in the run's folder.")
@click.option("--open", "open_report", is_flag=True, help="Open the report in a browser.")
@click.option("--watch", is_flag=True, help="Run again whenever the suite or its files change.")
@click.option(
    "--format", "output_format", default="text", metavar="NAME", help="text, json, or a reporter such as markdown."
)
def run(suites: tuple[Path, ...], watch: bool, output_format: str, open_report: bool, **flags: Any) -> int:
    """Run suites, write their reports, and gate on them."""
    if watch:
        from evalsuite.cli.watching import watch_suites

        watch_suites(suites, flags["samples"])
    from evalsuite.cli.run_screen import Screen
    from evalsuite.reports.terminal import estimate_lines
    from evalsuite.workflows.flags import batch_of

    batch = batch_of(suites, screen := Screen(output_format), **flags)
    if flags["dry_run"]:
        estimates = batch.estimates()
        console.show_warnings([warning for found in estimates for warning in as_problems(found.warnings)])
        findings = {"runs": estimates} if batch.has_several else estimates[0]
        console.show(output_format, findings, lambda _: (line for e in estimates for line in estimate_lines(e)))
        return 0
    runs = batch.run()
    if output_format == "json":
        summaries = [one.summary for one in runs]
        console.put_bytes(stored({"runs": summaries} if batch.has_several else summaries[0], indent=True))
    if open_report and runs[-1].head.state != "interrupted":
        for page in screen.side_by_side_pages or [one.page for one in runs]:
            console.open_in_browser(page)
    return max(one.exit_code for one in runs)
