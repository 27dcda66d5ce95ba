"""Did my AI agent get better or worse? These names are the whole Python API; the rest is private."""

from evalsuite.core.harness import current_harness
from evalsuite.core.registry import check, reporter, target
from evalsuite.core.trial import Result, Trial

__all__ = ["Result", "Trial", "check", "current_harness", "reporter", "target"]
