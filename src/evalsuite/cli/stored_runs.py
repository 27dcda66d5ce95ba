"""`report`, `compare` and `merge`."""

from collections.abc import Iterable
from pathlib import Path

import click

from evalsuite.cli import console
from evalsuite.cli.commands import cli
from evalsuite.cli.console import PATH, format_option, suite_option
from evalsuite.cli.usage import read_with
from evalsuite.documents.files import write_file
from evalsuite.i18n import say
from evalsuite.problems import as_problems, refuse
from evalsuite.records.slo import Strictness
from evalsuite.values import kinds

_BY_SUFFIX = {".html": "html", ".md": "markdown", ".xml": "junit", ".csv": "csv", ".xlsx": "xlsx"}


@cli.command()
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
    from evalsuite.engine.stored import open_run
    from evalsuite.reports.rendering import render_own
    from evalsuite.reports.terminal import run_lines
    from evalsuite.store.runs import SUMMARY
    from evalsuite.workflows import loading, publishing

    run, registry = open_run(folder), loading.registry_with_plugins(suite)
    name = None if output_format in ("text", "json") else output_format
    if out and not template:
        if not (name := name or _BY_SUFFIX.get(out.suffix.lower())):
            raise refuse("unclear-format", out=out, endings=", ".join(_BY_SUFFIX), json=run.folder / SUMMARY)
    if name == "xlsx" and not out:
        out = run.folder / "results.xlsx"
    elif out and not template and name in _BY_SUFFIX.values():
        publishing.refuse_replacing_work(out)
    elif out:  # a plugin or a template may write any kind of file
        publishing.refuse_replacing_a_run(out)
    if template and (out or output_format == "text"):
        content: Iterable[bytes] = [render_own(template, run).encode(errors="replace")]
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
        write_file(out, content)
        console.show(output_format, run.summary, lambda _: [say("screen.wrote", path=out)])
    else:
        for piece in content:
            console.put_bytes(piece)


@cli.command()
@click.argument("before", type=PATH)
@click.argument("after", type=PATH)
@click.option(
    "--max-drop",
    default=str(Strictness.max_drop),
    callback=read_with(kinds.read_rate),
    metavar="RATE",
    help="A larger drop that may be chance is unclear.",
)
@click.option(
    "--alpha",
    default=str(Strictness.alpha),
    callback=read_with(kinds.read_alpha),
    metavar="RATE",
    help="The significance level.",
)
@click.option("--allow-unclear", is_flag=True, help="Exit 0 on an unclear result.")
@click.option("--judge", metavar="CRITERION", help="Also ask the suite's `judge_model` which answers are better.")
@suite_option
@click.option("--out", type=PATH, metavar="FILE", help="Write a side-by-side HTML page.")
@format_option
def compare(
    before: Path,
    after: Path,
    max_drop: float,
    alpha: float,
    allow_unclear: bool,
    judge: str | None,
    suite: Path | None,
    out: Path | None,
    output_format: str,
) -> int:
    """Say whether AFTER is better or worse than BEFORE. Each is a run or a baseline."""
    from evalsuite.reports.terminal import comparison_lines
    from evalsuite.workflows.compare import compare_stored

    compared = compare_stored(before, after, Strictness(max_drop, alpha, allow_unclear), out, judge, suite)
    console.show(output_format, compared.comparison, lambda found: comparison_lines(found, compared.standing))
    return compared.exit_code


@cli.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="RUN...")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="The merged run's folder.")
@suite_option
@format_option
def merge(folders: tuple[Path, ...], out: Path, suite: Path | None, output_format: str) -> int:
    """Join the shards of a run, and gate on the whole."""
    from evalsuite.records.findings import EXIT_CODES
    from evalsuite.reports.terminal import run_lines
    from evalsuite.workflows import merge as merging

    run = merging.merge(folders, out, suite)
    console.show_warnings(as_problems(run.findings.warnings))
    console.show(output_format, run.summary, lambda _: run_lines(run))
    return EXIT_CODES[run.findings.verdict]
