"""A suite as pytest's items. It runs once, whole, when the first of them does."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from evalsuite import api
from evalsuite.engine.prepared import Prepared, targets_of
from evalsuite.i18n import say
from evalsuite.problems import SuiteError, as_problems
from evalsuite.records.results import Status
from evalsuite.records.run_head import Selection
from evalsuite.reports.figures import reasons_against, verdict_line
from evalsuite.state.context import Context
from evalsuite.state.secrets import hide
from evalsuite.store.runs import Run
from evalsuite.workflows.calls import Call
from evalsuite.workflows.loading import load

_VERDICT = "verdict"


class Suites:
    def __init__(self, config: pytest.Config, paths: list[Path]) -> None:
        if config.getoption("numprocesses", None):
            raise pytest.UsageError(say("pytest.no-workers"))
        self._paths = paths

    def pytest_ignore_collect(self, config: pytest.Config) -> bool | None:
        """A command that names a suite and no tests means that suite alone. A flag in `addopts` adds to the tests."""
        was_typed = any(str(word).startswith("--evalsuite") for word in config.invocation_params.args)
        return True if was_typed and config.args_source is not pytest.Config.ArgsSource.ARGS else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> Iterator[None]:
        suites = [SuiteFile.from_parent(session, path=path.absolute(), nodeid=path.as_posix()) for path in self._paths]
        items += [item for suite in suites for item in session.genitems(suite)]
        yield
        # After -k, -m and --lf have had their say, so that none of them can switch the gate off.
        items += [VerdictItem.from_parent(suite, name=_VERDICT, suite=suite) for suite in suites]


def _samples_by_target(path: Path) -> dict[str, list[str]]:
    suite, found = load(path), {}
    for config in targets_of(suite):
        prepared = Prepared(suite, config, Selection())
        ids = dict.fromkeys(hide(job.sample.id) for job in prepared.jobs())
        # A plain log has records, which are no tests.
        found[config.label] = [] if prepared.rules.is_log else list(ids)
    return found


class _Outcome:
    """One target's run, by sample."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.statuses: dict[str, set[Status]] = defaultdict(set)
        self.objections: dict[str, list[str]] = defaultdict(list)
        with _in_its_language(run):
            for record in () if run.head.rules.is_log else run.records():
                self.statuses[record.id].add(record.status)
                if record.went_wrong:
                    self.objections[record.id] += [f"{reason} ({record.source})" for reason in reasons_against(record)]


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            samples = Call(partial(_samples_by_target, self.path)).result()
        except SuiteError as error:
            raise self.CollectError(str(error)) from None
        for label, ids in samples.items():
            suffix = f"[{label}]" if label else ""
            for sample in ids:
                name = f"{sample} (sample)" if sample + suffix == _VERDICT else sample + suffix
                yield SampleItem.from_parent(self, name=name, suite=self, label=label, sample=sample)

    @cached_property
    def _outcomes(self) -> dict[str, _Outcome] | str:
        """Or why there are none. That is kept too, so that no later item starts the run again."""
        try:
            found = api.run(self.path)
        except (SuiteError, OSError) as error:
            return str(error)
        return {run.head.label: _Outcome(run) for run in (found.runs if isinstance(found, api.Runs) else [found])}

    def outcomes(self) -> dict[str, _Outcome]:
        if isinstance(self._outcomes, str):
            pytest.fail(self._outcomes, pytrace=False)
        return self._outcomes


class _Item(pytest.Item):
    def __init__(self, *, suite: SuiteFile, label: str = "", sample: str = "", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.suite, self.label, self.sample = suite, label, sample

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class SampleItem(_Item):
    def runtest(self) -> None:
        with _in_its_language((outcome := self.suite.outcomes()[self.label]).run):
            self._tell(outcome)

    def _tell(self, outcome: _Outcome) -> None:
        if objections := "\n".join(dict.fromkeys(outcome.objections[self.sample])):
            if outcome.run.verdict == "pass":
                pytest.xfail(say("pytest.accepted", objections=objections))
            pytest.fail(objections, pytrace=False)
        if "pass" not in outcome.statuses[self.sample]:
            pytest.skip(say("pytest.skipped"))


class VerdictItem(_Item):
    def runtest(self) -> None:
        runs = [outcome.run for outcome in self.suite.outcomes().values()]
        if lines := [line for run in runs if run.verdict != "pass" for line in _why_not(run)]:
            pytest.fail("\n".join(lines), pytrace=False)
        for warning in dict.fromkeys(w for run in runs for w in as_problems(run.findings.warnings)):
            self.warn(SuiteWarning(str(warning)))


def _why_not(run: Run) -> list[str]:
    with _in_its_language(run):
        return [verdict_line(run.verdict, run.head.title), *run.findings.reasons, say("screen.report", page=run.page)]


def _in_its_language(run: Run) -> AbstractContextManager[None]:
    return Context(run.head.language).entered()


class SuiteWarning(UserWarning):
    pass
