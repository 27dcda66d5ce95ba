"""What `run` was asked to do, and what --resume makes of that."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from evalsuite.problems import refuse
from evalsuite.records.results import WRONG
from evalsuite.records.run_head import RunHead, Selection
from evalsuite.store.runs import SUMMARY, Run
from evalsuite.store.writer import never_began


@dataclass
class Options:
    selection: Selection = field(default_factory=Selection)
    out: Path | None = None
    baseline: Path | None = None
    save_baseline: bool = False
    cache: bool = False
    resume: Path | None = None
    rescore: Path | None = None
    failed: Path | None = None
    """A run, until its failures have become the selection."""
    max_cost: float | None = None
    cluster: str | None = None
    jobs: int | None = None
    stop_early: bool = False
    dry_run: bool = False
    strict: bool = False
    beside_baseline: bool = False
    """Another of the suite's targets is being saved as the baseline, so this one has none to be held to."""


def refuse_rescoring_in_place(source: Path | None, out: Path | None) -> None:
    if source and out and source.resolve() == out.resolve():
        raise refuse("would-overwrite.rescore")


def carrying_on(options: Options) -> Options:
    """The options that finish the run under --resume, in the way in which it was started."""
    if not (folder := options.resume):
        return options
    if never_began(folder):
        head = Run.open(folder).head if (folder / SUMMARY).exists() else None
        # A finished run's summary is what was left of yesterday's when we were stopped.
        return starting_like(replace(options, out=folder), head if head and head.state == "running" else None)
    run = Run.open(folder)
    if run.head.rescored_from and run.head.state != "finished":
        # Judges' replies are cached, so grading the same answers again pays for nothing twice.
        return starting_like(replace(options, out=run.folder), run.head)
    return replace(options, strict=options.strict or run.head.rules.strict)


def starting_like(options: Options, begun: RunHead | None, sibling: str = "") -> Options:
    """For a fresh start with the choices of a run that began: this one, or another of the same command."""
    options = replace(options, resume=None)
    if begun is None:
        return options
    options.selection = options.selection.or_else(begun.selection)
    options.strict = options.strict or begun.rules.strict
    if source := begun.rescored_from:
        assert options.out
        options.rescore = (options.out / source.folder).resolve()
        if sibling:
            options.rescore = options.rescore.with_name(sibling)
        elif not options.rescore.is_dir() or Run.open(options.rescore).head.started != source.started:
            raise refuse("rescored-run-gone", out=options.out, rescore=options.rescore)
    return options


def with_failures_of(options: Options, folders: list[Path]) -> Options | None:
    """None if no sample went wrong in these runs."""
    runs = map(Run.open, folders)
    names = list(dict.fromkeys(trial.id for run in runs for _, trial in run.outlined() if trial.status in WRONG))
    return replace(options, failed=None, selection=structs.replace(options.selection, failed=names)) if names else None
