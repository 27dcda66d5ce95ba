"""Loading suites for a command."""

from pathlib import Path

from evalsuite import reports
from evalsuite.core.problems import refuse, suggest
from evalsuite.core.registry import Registry
from evalsuite.core.run_head import Selection
from evalsuite.running.prepared import Prepared, built_ins, targets_of
from evalsuite.suite.loader import load_suite
from evalsuite.suite.model import Suite
from evalsuite.suite.source_reader import replaced_by
from evalsuite.suite.user_code import load_plugins


def registry() -> Registry:
    known = built_ins()
    for module in reports.MODULES:
        known.add(module)
    return known


def load(path: Path, samples: str | None = None) -> Suite:
    suite = load_suite(path / "suite.yaml" if (path / "suite.yaml").is_file() else path, registry())
    if samples:
        suite.sources = replaced_by(samples, suite.sources)
    return suite


def registry_with_plugins(suite: Path | None) -> Registry:
    """The installed plugins, and those of a suite. Its other problems do not matter here."""
    from evalsuite.core.problems import Problems
    from evalsuite.documents.yaml_reader import load_yaml

    known, problems = registry(), Problems()
    load_plugins(known, load_yaml(suite, Problems())["plugins"].items() if suite else [], problems)
    problems.raise_if_any()
    return known


def prepare(
    path: Path, label: str | None = None, samples: str | None = None, *, calls_agent: bool, no_mocks: bool = False
) -> Prepared:
    """A suite with one of its targets: the first, unless one is named."""
    suite = load(path, samples)
    configs = [config for config in targets_of(suite) if label in (None, config.label)]
    if not configs:
        raise refuse(
            f"The suite has no target called `{label}`.", suggest(str(label), [t.label for t in suite.targets])
        )
    return Prepared(suite, configs[0], Selection(no_mocks=no_mocks), calls_agent)
