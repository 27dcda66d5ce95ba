"""The flags of `run`, as the command line and the library both give them."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from evalsuite import limits
from evalsuite.engine.options import Options
from evalsuite.problems import BadValue, Place, SuiteError, refuse
from evalsuite.records.run_head import Selection, read_shard
from evalsuite.values.quoting import between
from evalsuite.workflows.batch import Batch, Watcher
from evalsuite.workflows.loading import SuiteSource

AnyPath = str | PathLike[str]
AnySuite = AnyPath | Mapping[str, Any]


def source_of(
    suite: AnySuite, target: Any = None, samples: AnyPath | None = None, concurrency: int | None = None
) -> SuiteSource:
    if isinstance(suite, Mapping):
        own = suite.get("target")
        if not isinstance(own, str | Mapping | None):  # the agent itself stands where its name would
            suite, target = {**suite, "target": None}, own if target is None else target
    named = suite if isinstance(suite, Mapping) else Path(suite)
    return SuiteSource(named, None if samples is None else fspath(samples), target, concurrency)


def batch_of(
    suites: Iterable[AnySuite],
    watcher: Watcher,
    *,
    target: Any = None,
    out: AnyPath | None = None,
    only: str | int | Iterable[str | int] = (),
    tags: str | Iterable[str] = (),
    failed: AnyPath | None = None,
    limit: int | None = None,
    repeats: int | None = None,
    concurrency: int | None = None,
    samples: AnyPath | None = None,
    baseline: AnyPath | None = None,
    save_baseline: bool = False,
    no_mocks: bool = False,
    cache: bool = False,
    resume: AnyPath | None = None,
    rescore: AnyPath | None = None,
    strict: bool = False,
    dry_run: bool = False,
    max_cost: float | None = None,
    shard: str | tuple[int, int] | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    stop_early: bool = False,
    template: AnyPath | None = None,
) -> Batch:
    _refuse_bad_count("limit", limit)
    _refuse_bad_count("repeats", repeats, limits.REPEATS)
    _refuse_bad_count("concurrency", concurrency, limits.CONCURRENCY)
    _refuse_bad_count("jobs", jobs, limits.JOBS)
    if max_cost is not None and not (isinstance(max_cost, int | float) and max_cost > 0):
        raise refuse("bad-argument.max-cost")
    options = Options(
        Selection(_texts(only), _texts(tags), limit, _shard(shard), repeats, bool(no_mocks)),
        out=_path(out),
        baseline=_path(baseline),
        save_baseline=save_baseline,
        cache=cache,
        resume=_path(resume),
        rescore=_path(rescore),
        failed=_path(failed),
        max_cost=max_cost,
        cluster=cluster,
        jobs=jobs,
        stop_early=bool(stop_early),
        dry_run=dry_run,
        strict=bool(strict),
    )
    return Batch(
        [source_of(suite, target, samples, concurrency) for suite in suites], options, watcher, _path(template)
    )


def _refuse_bad_count(name: str, value: int | None, most: int | None = None) -> None:
    if value is not None and (type(value) is not int or value < 1 or value > (most or value)):
        wanted = between("1", f"{most:,}" if most else None)
        raise refuse("bad-argument.count", name=name, wanted=wanted, value=value)


def _shard(shard: str | tuple[int, int] | None) -> tuple[int, int] | None:
    try:
        return None if shard is None else read_shard("/".join(_texts(shard)))
    except BadValue as error:
        raise SuiteError(error.problem.at(Place("shard="))) from None


def _texts(given: str | int | Iterable[Any] | None) -> list[str]:
    return [str(given)] if isinstance(given, str | int) else list(map(str, given or ()))


def _path(given: AnyPath | None) -> Path | None:
    return None if given is None else Path(given)
