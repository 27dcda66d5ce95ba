"""A `when` that reads the answer, and so can be settled only once there is one."""

from evalsuite.config.suite import Check
from evalsuite.plugins.trial import ANSWER_NAMES
from evalsuite.problems import Problem
from evalsuite.records.results import LACKS_FIELD
from evalsuite.templating.templates import Scope, Template
from evalsuite.values import paths
from evalsuite.values.paths import MISSING


def skipped_for_a_gap(check: Check, when: Template, scope: Scope) -> Problem | None:
    """An agent that leaves a field out gets past the check, so its author must be told."""
    for chain in when.chains:
        if chain[0] in ANSWER_NAMES and paths.follow(scope(chain[0]), chain[1:]) in (MISSING, None):
            name = ".".join(chain)
            message = f"`{check.name}` was skipped because the answer has no `{name}`, which its `when` reads."
            fix = f"If an answer may leave that out, say so in the `when`: `{name} | default(false)`."
            return Problem(message, check.node.place, fix, LACKS_FIELD)
    return None
