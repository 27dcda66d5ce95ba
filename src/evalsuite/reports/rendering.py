"""The Jinja environments of our reports, and of users' own."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from evalsuite import limits
from evalsuite.documents.files import read_text
from evalsuite.i18n import count, say
from evalsuite.metrics import wording
from evalsuite.metrics.wording import format_time
from evalsuite.problems import Place, as_problems, describe_exception, refuse
from evalsuite.records.findings import EXIT_CODES, Metric, SloState
from evalsuite.records.results import TrialRecord
from evalsuite.reports import figures, links
from evalsuite.reports.blame import cell_group, status_group
from evalsuite.reports.explanations import explain
from evalsuite.state.context import spoken_language
from evalsuite.store.format1 import as_record
from evalsuite.store.runs import Run
from evalsuite.values.jsonio import as_builtins
from evalsuite.values.quoting import as_text, first_few, printable, shorten

TEMPLATES = Path(__file__).with_name("templates")
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])")


def markdown_text(value: Any, width: int = 200) -> str:
    """Text that stays text in a table's cell on GitHub: no markup, link or mention."""
    text = _MARKDOWN_SIGNS.sub(r"\\\g<0>", shorten(" ".join(printable(as_text(value)).split()), width))
    return (
        text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("@", "@&#8203;")
        .replace("://", ":&#8203;//")
    )


class _CompiledTemplates(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Any) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _equip(environment: Environment) -> Environment:
    environment.filters |= {"md": markdown_text, "percent": wording.percent, "shorten": shorten, "text": as_text}
    environment.filters |= {"when": lambda seconds: format_time(seconds)[:16].replace("T", " "), "count": count}
    environment.filters["link"] = links.trial_link
    environment.globals |= {f.__name__: f for f in (wording.value_of, wording.dimension, wording.points)}
    environment.globals |= {"MARKS": figures.MARKS}
    return environment


_READERS_OF_RECORDS = (
    wording.interval_of,
    wording.limit_of,
    figures.breakdown,
    figures.headline_metrics,
    figures.complaints,
    figures.statuses,
    figures.caveats,
    figures.verdict_word,
    figures.status_word,
    figures.no_answer,
    figures.verdict_line,
    figures.metric_title,
    figures.phrase_for,
    links.list_link,
    links.bin_link,
    status_group,
    cell_group,
    explain,
    first_few,
    say,
    spoken_language,
    as_problems,
)


def _for_json(run: Run) -> dict[str, Any]:
    """The same helpers for a user's template, which has JSON where ours have records."""
    return {
        "VERDICTS": {verdict: figures.verdict_word(verdict) for verdict in EXIT_CODES},
        "interval_of": lambda metric, figure: wording.interval_of(metric, as_record(figure, Metric)),
        "limit_of": lambda slo: wording.limit_of(as_record(slo, SloState)),
        "breakdown": lambda _, kind: as_builtins([row._asdict() for row in figures.breakdown(run.findings, kind)]),
        "headline_metrics": lambda _: as_builtins(figures.headline_metrics(run.head, run.findings)),
        "complaints": lambda trial: figures.complaints(as_record(trial, TrialRecord)),
        "statuses": lambda metrics: as_builtins(figures.statuses(as_record(metrics, dict[str, Metric]))),
    }


@cache
def _ours() -> Environment:
    settings: dict[str, Any] = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    # Compiling the templates would otherwise be a fifth of a small run.
    with suppress(OSError, RuntimeError):
        settings["bytecode_cache"] = _CompiledTemplates(pattern="evalsuite-%s.cache")
    ours = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=lambda name: ".html" in (name or ""), **settings)
    ours.globals |= {function.__name__: function for function in _READERS_OF_RECORDS}
    return _equip(ours)


def render(template: str, **values: Any) -> str:
    return _ours().get_template(template).render(**values)


def render_own(path: Path, run: Run) -> str:
    """A user's template sees `run` (run.json) and `trials` (the lines of results.jsonl)."""
    source = read_text(path, limits.YAML_BYTES)
    escaping = bool({".html", ".htm", ".xml", ".svg"} & {suffix.lower() for suffix in path.suffixes})
    environment = _equip(
        SandboxedEnvironment(undefined=StrictUndefined, autoescape=escaping, keep_trailing_newline=True)
    )
    try:
        return environment.from_string(source, _for_json(run)).render(run=run.summary, trials=list(run.trials()))
    except (TemplateError, TypeError, ValueError, ArithmeticError, LookupError) as error:
        import traceback

        frames = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
        line = getattr(error, "lineno", None) or (frames[-1] if frames else None) or 1
        place = Place(str(path), line, [*source.splitlines(), ""][min(line, source.count("\n") + 1) - 1])
        raise refuse("report-template", place, why=describe_exception(error)) from error
