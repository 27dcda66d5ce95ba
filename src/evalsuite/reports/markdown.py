"""A summary that fits a pull-request comment."""

from evalsuite.i18n import say
from evalsuite.plugins.registry import reporter
from evalsuite.reports.overview import overview_of
from evalsuite.reports.rendering import render
from evalsuite.store.runs import Run

_LONGEST_COMMENT = 60_000  # GitHub takes 65,536 characters


@reporter
def markdown(run: Run) -> str:
    """The verdict, the figures and the first failures."""
    text = render("run.md.j2", head=run.head, run=run.findings, overview=overview_of(run)) + "\n"
    if len(text) > _LONGEST_COMMENT:
        return text[: text.rindex("\n", 0, _LONGEST_COMMENT)] + "\n\n" + say("report.cut-short") + "\n"
    return text
