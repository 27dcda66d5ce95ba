"""A `when` that reads the answer, and so can be settled only once there is one."""

from evalsuite.config.suite import Check
from evalsuite.problems import Problem, caution
from evalsuite.templating.templates import Scope, Template
from evalsuite.values import paths
from evalsuite.values.paths import MISSING


def skipped_for_a_gap(check: Check, when: Template, scope: Scope) -> Problem | None:
    """An agent that leaves a field out gets past the check, so its author must be told."""
    for chain in when.chains:
        if chain[0] in check.answer_names and paths.follow(scope(chain[0]), chain[1:]) in (MISSING, None):
            name = ".".join(chain)
            return caution("when-lacks-field", check.node.place, name=check.name, field=name)
    return None
