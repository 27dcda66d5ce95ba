"""Loading suites for a command or a call."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalsuite import reports
from evalsuite.config.loader import load_suite
from evalsuite.config.source_reader import replaced_by
from evalsuite.config.suite import Suite
from evalsuite.config.user_code import load_plugins
from evalsuite.documents.node import Node
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.engine.prepared import Prepared, built_ins, targets_of
from evalsuite.plugins.registry import Registry
from evalsuite.problems import BadValue, Place, Problems, SuiteError, refuse, suggest
from evalsuite.records.run_head import Selection
from evalsuite.state.context import current
from evalsuite.targets.given import given_target
from evalsuite.values.jsonio import plain
from evalsuite.workflows.languages import language_of
from evalsuite.workflows.suite_files import suite_file

_UNNAMED = "suite"


def registry() -> Registry:
    known = built_ins()
    for module in reports.MODULES:
        known.add(module)
    return known


class SuiteSource(Struct, frozen=True):
    """A suite as a command or a caller names it. It can be loaded more than once."""

    suite: Path | Mapping[str, Any]
    samples: str | None = None
    """A file or glob in place of the suite's."""
    agent: Any = None
    """An agent in place of the suite's target."""
    concurrency: int | None = None

    def speaking(self) -> AbstractContextManager[None]:
        """Several suites in one call each keep their own language."""
        is_missing = isinstance(self.suite, Path) and not os.path.exists(self.suite)
        return current().speaking(current().language if is_missing else language_of([self.suite]))

    def load(self) -> Suite:
        target = None if self.agent is None else given_target(self.agent)
        if isinstance(path := self.suite, Path):
            suite = load_suite(suite_file(path), registry(), target=target)
        else:
            suite = load_suite(Path(_UNNAMED), registry(), content=_as_node(path), target=target)
        sources = replaced_by(self.samples, suite.sources) if self.samples else suite.sources
        return replace(
            suite,
            sources=sources,
            samples_given=self.samples,
            is_as_on_disk=isinstance(path, Path) and target is None and not current().confinement,
            concurrency=self.concurrency or suite.concurrency,
        )


def _as_node(mapping: Mapping[str, Any]) -> Node:
    """Its paths start from the working directory."""
    try:
        return Node.at(plain(mapping), Place(_UNNAMED), Path())
    except BadValue as error:
        raise SuiteError(error.problem.at(Place(_UNNAMED))) from None


def load(path: Path, samples: str | None = None) -> Suite:
    return SuiteSource(path, samples).load()


def registry_with_plugins(suite: Path | None) -> Registry:
    """The installed plugins, and those of a suite. Its other problems do not matter here."""
    known, problems = registry(), Problems()
    root = load_yaml(suite_file(suite), Problems()) if suite else None
    load_plugins(known, root["plugins"].items() if root else [], problems)
    problems.raise_if_any()
    return known


def prepare(
    path: Path, label: str | None = None, samples: str | None = None, *, calls_agent: bool, no_mocks: bool = False
) -> Prepared:
    return with_target(load(path, samples), label, calls_agent=calls_agent, no_mocks=no_mocks)


def with_target(suite: Suite, label: str | None, *, calls_agent: bool, no_mocks: bool) -> Prepared:
    """A suite with one of its targets: the first, unless one is named."""
    configs = [config for config in targets_of(suite) if label in (None, config.label)]
    if not configs:
        raise refuse("unknown-variant", fix=suggest(str(label), [t.label for t in suite.targets]), label=label)
    return Prepared(suite, configs[0], Selection(no_mocks=no_mocks), calls_agent)
