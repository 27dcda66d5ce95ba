"""`report`, `compare` and `merge`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from evalsuite.cli import console
from evalsuite.cli.console import PATH, format_option
from evalsuite.core import kinds
from evalsuite.core.problems import BadValue, as_problems, refuse
from evalsuite.core.slo import Strictness

if TYPE_CHECKING:
    from evalsuite.analysis.comparison import Snapshot
    from evalsuite.store.runs import Run

_BY_SUFFIX = {".html": "html", ".md": "markdown", ".xml": "junit", ".csv": "csv", ".xlsx": "xlsx"}


@click.command()
@click.argument("folder", type=PATH, metavar="RUN")
@click.option(
    "--format",
    "output_format",
    default="text",
    metavar="NAME",
    help="text, json, html, markdown, junit, csv, xlsx, or a plugin's.",
)
@click.option("--out", type=PATH, metavar="FILE", help="Write one report here; the file's ending picks the format.")
@click.option("--template", type=PATH, metavar="FILE", help="Fill in this Jinja template.")
@click.option("--suite", type=PATH, metavar="FILE", help="A suite whose plugins have the reporter.")
@click.option("--open", "open_report", is_flag=True, help="Open the HTML report in a browser.")
def report(
    folder: Path, output_format: str, out: Path | None, template: Path | None, suite: Path | None, open_report: bool
) -> None:
    """Write a stored run's reports again, or export it. RUN may be `latest`."""
    from evalsuite.cli import loading, publishing
    from evalsuite.reports.rendering import render_own
    from evalsuite.reports.terminal import run_lines
    from evalsuite.running.stored import open_run

    run, registry = open_run(folder), loading.registry_with_plugins(suite)
    name = None if output_format in ("text", "json") else output_format
    if out and not template:
        if not (name := name or _BY_SUFFIX.get(out.suffix.lower())):
            raise refuse(
                f"The format of {out} is not clear.", f"End it in one of {', '.join(_BY_SUFFIX)}, or add --format."
            )
    if name == "xlsx" and not out:
        out = run.folder / "results.xlsx"
    if template and (out or output_format == "text"):
        content = render_own(template, run).encode(errors="replace")
    elif name:
        content = publishing.make_report(run, publishing.find_reporter(registry, name))
    else:
        publishing.write_reports(run, registry, template)
        console.show_warnings(as_problems(run.findings.warnings))
        console.show(output_format, run.summary, lambda _: run_lines(run))
        if open_report:
            console.open_in_browser(run.page)
        return
    if out:
        console.write_file(out, content)
        console.show(output_format, run.summary, lambda _: [f"Wrote {out}"])
    else:
        console.say_bytes(content)


def _rate(context: click.Context, option: click.Parameter, value: str) -> float:
    try:
        rate = kinds.read_rate(value)
    except BadValue as error:
        raise click.BadParameter(str(error)) from None
    if option.name == "alpha" and not 0 < rate <= 0.5:
        raise click.BadParameter("it must be above 0, and at most 0.5.")
    return rate


def _side(path: Path) -> "tuple[Snapshot, Run | None]":
    from evalsuite.analysis.comparison import Snapshot
    from evalsuite.running.stored import open_run, recount
    from evalsuite.store.baselines import load_baseline
    from evalsuite.store.runs import RESULTS, SUMMARY

    if path.is_file() and path.name not in (SUMMARY, RESULTS):
        return Snapshot(*load_baseline(path)), None
    run = open_run(path)
    return Snapshot.of(recount(run)), run


@click.command()
@click.argument("before", type=PATH)
@click.argument("after", type=PATH)
@click.option(
    "--max-drop",
    default=str(Strictness.max_drop),
    callback=_rate,
    metavar="RATE",
    help="A larger drop that may be chance is unclear.",
)
@click.option("--alpha", default=str(Strictness.alpha), callback=_rate, metavar="RATE", help="The significance level.")
@click.option("--allow-unclear", is_flag=True, help="Exit 0 on an unclear result.")
@click.option("--out", type=PATH, metavar="FILE", help="Write a side-by-side HTML page.")
@format_option
def compare(
    before: Path, after: Path, max_drop: float, alpha: float, allow_unclear: bool, out: Path | None, output_format: str
) -> int:
    """Say whether AFTER is better or worse than BEFORE. Each is a run or a baseline."""
    from evalsuite.analysis import comparison
    from evalsuite.reports.sides import Side, sides_page
    from evalsuite.reports.terminal import comparison_lines

    (old, old_run), (new, new_run) = _side(before), _side(after)
    found = comparison.compare(old, new, Strictness(max_drop, alpha, allow_unclear))
    # An error counts as not passed, so an incomplete run could pass for a change in the agent.
    incomplete = [run for run in (old_run, new_run) if run and run.findings.verdict == "incomplete"]
    advice = [f"{run.folder} is incomplete: {run.findings.reasons[0]}" for run in incomplete]
    broken = new_run.findings.never_broken if new_run else {}
    advice += [f"{after} breaks `{name}`, which is never a matter of chance." for name in broken]
    found = replace(found, advice=[*found.advice, *advice], fails=found.fails or bool(broken))
    if out:
        console.write_file(out, sides_page([Side(str(before), old_run, None), Side(str(after), new_run, found)]))
    console.show(output_format, found, comparison_lines)
    return 3 if incomplete or found.result == "no_data" or found.mostly_skipped else int(found.fails)


@click.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="RUN...")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="The merged run's folder.")
@format_option
def merge(folders: tuple[Path, ...], out: Path, output_format: str) -> int:
    """Join the shards of a run, and gate on the whole."""
    from evalsuite.cli import loading, publishing
    from evalsuite.core.findings import EXIT_CODES
    from evalsuite.reports.terminal import run_lines
    from evalsuite.running import merge as merging
    from evalsuite.store.runs import Run

    run = merging.merge(
        [Run.open(folder) for folder in folders], out, lambda run: publishing.write_reports(run, loading.registry())
    )
    console.show_warnings(as_problems(run.findings.warnings))
    console.show(output_format, run.summary, lambda _: run_lines(run))
    return EXIT_CODES[run.findings.verdict]
