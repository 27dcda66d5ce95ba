"""evalsuite as a library. docs/library.md is its manual."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, overload

from evalsuite.engine import stored as stored_runs
from evalsuite.problems import BadValue, Problem, as_problems, refuse
from evalsuite.records.findings import Verdict
from evalsuite.records.slo import Strictness
from evalsuite.store.runs import Run
from evalsuite.values import kinds
from evalsuite.values.jsonio import loads, stored
from evalsuite.workflows.batch import Watcher
from evalsuite.workflows.calls import Call
from evalsuite.workflows.compare import compare_stored
from evalsuite.workflows.flags import AnyPath, AnySuite, batch_of, source_of
from evalsuite.workflows.validate import validate_suites


@dataclass(frozen=True)
class Runs:
    """The runs of a suite's `targets`. Together they have the gravest verdict of any."""

    runs: list[Run]

    @property
    def verdict(self) -> Verdict:
        return max(self.runs, key=lambda one: one.exit_code).verdict

    @property
    def exit_code(self) -> int:
        return max(one.exit_code for one in self.runs)

    @property
    def folder(self) -> Path:
        return self.runs[0].folder.parent

    @property
    def summary(self) -> dict[str, Any]:
        return {"runs": [one.summary for one in self.runs]}

    def trials(self) -> Iterator[dict[str, Any]]:
        return (trial for one in self.runs for trial in one.trials())


def _lasting(run: Run) -> Run:
    """The caller may change the working directory before reading it."""
    return replace(run, folder=run.folder.absolute())


def _run(suite: AnySuite, flags: dict[str, Any]) -> Any:
    batch = batch_of([suite], Watcher(), **flags)
    if flags.get("dry_run"):
        estimates = batch.estimates()
        return loads(stored({"runs": estimates} if batch.has_several else estimates[0]))
    runs = list(map(_lasting, batch.run()))
    return Runs(runs) if batch.has_several else runs[0]


@overload
def run(suite: AnySuite, *, dry_run: Literal[True], **flags: Any) -> dict[str, Any]: ...
@overload
def run(suite: AnySuite, *, dry_run: Literal[False] = False, **flags: Any) -> Run | Runs: ...
def run(suite: AnySuite, *, language: str | None = None, **flags: Any) -> Any:
    """Runs a suite, given as a path or a mapping, and writes its reports.

    `target` is an agent to use in place of the suite's. The other keywords are the flags of `evalsuite run`: out,
    only, tags, failed, limit, repeats, concurrency, samples, baseline, save_baseline, no_mocks, cache, resume, rescore,
    strict, max_cost, shard, cluster, jobs, stop_early, template, dry_run and language.
    A wrong suite raises SuiteError. A failed gate raises nothing.
    """
    return Call(partial(_run, suite, flags), language, [suite]).result()


@overload
async def run_async(suite: AnySuite, *, dry_run: Literal[True], **flags: Any) -> dict[str, Any]: ...
@overload
async def run_async(suite: AnySuite, *, dry_run: Literal[False] = False, **flags: Any) -> Run | Runs: ...
async def run_async(suite: AnySuite, *, language: str | None = None, **flags: Any) -> Any:
    """The same as `run`, without blocking the event loop."""
    return await Call(partial(_run, suite, flags), language, [suite]).result_async()


def validate(
    suite: AnySuite, *, target: Any = None, strict: bool = False, language: str | None = None
) -> list[Problem]:
    """Checks a suite and all its samples without calling anything. Gives the warnings, and raises as `run` does."""
    return Call(
        lambda: as_problems(validate_suites([source_of(suite, target)], strict).warnings), language, [suite]
    ).result()


def open_run(folder: AnyPath | Run) -> Run:
    """A stored run."""
    return _lasting(Call(partial(stored_runs.open_run, Path(folder)), subjects=[folder]).result())


def compare(
    before: AnyPath | Run,
    after: AnyPath | Run,
    *,
    max_drop: float | str = Strictness.max_drop,
    alpha: float | str = Strictness.alpha,
    allow_unclear: bool = False,
    judge: str | None = None,
    language: str | None = None,
) -> dict[str, Any]:
    """Whether `after` is better or worse than `before`, as `evalsuite compare --format json` gives it."""

    def work() -> Any:
        try:
            strictness = Strictness(kinds.read_rate(max_drop), kinds.read_alpha(alpha), allow_unclear)
        except BadValue as error:
            raise refuse("bad-strictness", error=error) from None
        return loads(stored(compare_stored(Path(before), Path(after), strictness, criterion=judge).comparison))

    comparison: dict[str, Any] = Call(work, language, [before, after]).result()
    return comparison
