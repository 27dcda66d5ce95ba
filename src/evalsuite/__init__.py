"""Did my AI agent get better or worse? These names are the whole Python API; the rest is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalsuite.api import compare, open_run, run, run_async, validate
    from evalsuite.plugins.harness import current_harness
    from evalsuite.plugins.registry import check, metric, reporter, target
    from evalsuite.plugins.trial import Result, Trial
    from evalsuite.problems import SuiteError

__all__ = [
    "Result",
    "SuiteError",
    "Trial",
    "check",
    "compare",
    "current_harness",
    "metric",
    "open_run",
    "reporter",
    "run",
    "run_async",
    "target",
    "validate",
]
_HOMES = {
    **dict.fromkeys(("compare", "open_run", "run", "run_async", "validate"), "api"),
    **dict.fromkeys(("check", "metric", "reporter", "target"), "plugins.registry"),
    **dict.fromkeys(("Result", "Trial"), "plugins.trial"),
    "current_harness": "plugins.harness",
    "SuiteError": "problems",
}


def __getattr__(name: str) -> Any:
    """Each is imported on first use, because pytest loads this package for its plugin in every project."""
    if name not in _HOMES:
        raise AttributeError(f"module 'evalsuite' has no attribute {name!r}")
    return getattr(import_module(f"evalsuite.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
