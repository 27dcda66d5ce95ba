"""`evalsuite run`."""

import re
from pathlib import Path
from typing import Any

import click

from evalsuite.cli.console import PATH, strict_option
from evalsuite.core import limits


def _shard(context: click.Context, option: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    if not (parts := re.fullmatch(r"(\d{1,5})/(\d{1,5})", value)) or not 1 <= int(parts[1]) <= int(parts[2]):
        raise click.BadParameter("write it as I/N, with I from 1 to N, such as 2/4.")
    return int(parts[1]), int(parts[2])


@click.command()
@click.argument("suites", nargs=-1, required=True, type=PATH, metavar="SUITE...")
@click.option("--out", type=PATH, metavar="DIR", help="The run's folder. Default: .evalsuite/runs/SUITE/TIME.")
@click.option("--only", multiple=True, metavar="ID", help="Run this sample only. May be repeated.")
@click.option("--tag", "tags", multiple=True, help="Run the samples that have this tag. May be repeated.")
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
@click.option("--shard", callback=_shard, metavar="I/N", help="Run one of N parts; `merge` joins them.")
@click.option("--cluster", metavar="ADDRESS", help="Run on Dask: `local`, or a scheduler's address.")
@click.option("--template", type=PATH, metavar="FILE", help="Also fill in this Jinja template, in the run's folder.")
@click.option("--open", "open_report", is_flag=True, help="Open the report in a browser.")
@click.option("--watch", is_flag=True, help="Run again whenever the suite or its files change.")
@click.option(
    "--format", "output_format", default="text", metavar="NAME", help="text, json, or a reporter such as markdown."
)
def run(suites: tuple[Path, ...], watch: bool, **flags: Any) -> int:
    """Run suites, write their reports, and gate on them."""
    if flags["resume"] and (flags["rescore"] or flags["out"] not in (None, flags["resume"])):
        raise click.UsageError(
            "--resume carries on in the run's own folder, so it goes with neither --rescore nor --out."
        )
    if flags["save_baseline"] and flags["samples"] and not flags["baseline"]:
        raise click.UsageError("A run on other --samples is saved only to a file that --baseline names.")
    if flags["save_baseline"] and flags["baseline"] and len(suites) > 1:
        raise click.UsageError("Several suites cannot be saved to one --baseline file.")
    if watch:
        from evalsuite.cli.watching import watch_suites

        watch_suites(suites, flags["samples"])
    from evalsuite.cli.batch import Batch

    return Batch(list(suites), **flags).run()
