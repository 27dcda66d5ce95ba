"""`review` and `calibrate`: people's verdicts."""

import shlex
from pathlib import Path

import click

from evalsuite.cli import console
from evalsuite.cli.commands import cli
from evalsuite.cli.console import PATH, format_option, page_option, suite_option
from evalsuite.i18n import count, say
from evalsuite.problems import as_problems, refuse


@cli.command()
@click.argument("folder", type=PATH, metavar="RUN")
@click.argument("more_marks", nargs=-1, type=PATH, metavar="")
@click.option("--sheet", type=PATH, metavar="FILE", help="Write the answers that need a look, as .xlsx or .csv.")
@click.option("--all", "passes_too", is_flag=True, help="Also put in those that a judge passed.")
@click.option("--marks", multiple=True, type=PATH, metavar="FILE...", help="Add filled sheets to the reviews file.")
@click.option("--reviewer", metavar="NAME", help="For rows that name none. Default: the name of the sheet's file.")
@suite_option
@format_option
def review(
    folder: Path,
    more_marks: tuple[Path, ...],
    sheet: Path | None,
    passes_too: bool,
    marks: tuple[Path, ...],
    reviewer: str | None,
    suite: Path | None,
    output_format: str,
) -> None:
    """Have people mark a run's answers. Their marks decide `review`, and override judges."""
    from evalsuite.workflows.review import import_marks, write_review_sheet

    run = shlex.quote(str(folder))
    if sheet and not (marks or more_marks):
        written = write_review_sheet(folder, sheet, suite, passes_too)
        key = "review.wrote" if written.rows else "review.wrote-nothing"
        advice = say(key, answers=count(written.rows, "answer"), sheet=shlex.quote(str(sheet)), run=run)
        console.show(output_format, written, lambda _: [advice])
    elif marks and not sheet:
        found = import_marks(folder, [*marks, *more_marks], suite, reviewer)
        console.show_warnings(as_problems(found.warnings))
        added = say("review.added", added=found.added, file=found.file, already=found.already_there)
        console.show(
            output_format, found, lambda _: [added, say("review.next", suite=shlex.quote(found.suite), run=run)]
        )
    else:
        raise refuse("sheet-or-marks")


@cli.command()
@click.argument("folder", type=PATH, metavar="RUN")
@click.argument("more_labels", nargs=-1, type=PATH, metavar="")
@click.option("--check", "name", required=True, metavar="NAME", help="The judge, or any other check.")
@click.option(
    "--labels",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="People's labels: the columns id and label (pass or fail). May be repeated.",
)
@click.option("--sheet", type=PATH, metavar="FILE", help="Write answers for people to label, as .xlsx or .csv.")
@click.option("--size", type=click.IntRange(1), default=100, show_default=True, help="The answers in that sheet.")
@click.option("--seed", type=int, default=0, help="Another number picks other answers.")
@suite_option
@page_option
@format_option
def calibrate(
    folder: Path,
    more_labels: tuple[Path, ...],
    name: str,
    labels: tuple[Path, ...],
    sheet: Path | None,
    size: int,
    seed: int,
    suite: Path | None,
    out: Path | None,
    output_format: str,
) -> None:
    """Measure a judge against people's labels, and the marks in the suite's reviews file. It gates nothing."""
    from evalsuite.reports.inspected import calibration_lines
    from evalsuite.workflows.calibrate import against_labels, labelling_sheet

    labels += more_labels
    if not sheet:
        measured = against_labels(folder, name, list(labels), suite, out)
        console.show_warnings(as_problems(measured.warnings))
        console.show(output_format, measured, calibration_lines)
    elif not labels:
        found = labelling_sheet(folder, name, sheet, size, seed)
        advice = say("calibration.wrote-sheet", rows=found.rows, sheet=sheet)
        console.show(output_format, found, lambda _: [advice])
    else:
        raise refuse("sheet-or-labels")
