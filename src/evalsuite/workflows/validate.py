"""`evalsuite validate`: everything that can be known of a suite without a call."""

from typing import Any

from evalsuite.config.suite import Suite
from evalsuite.engine.prepared import Prepared, targets_of
from evalsuite.metrics.gates import gates_of
from evalsuite.problems import Problem, SuiteError, refuse_warnings
from evalsuite.records.run_head import Selection
from evalsuite.samples.stream import COUNTED_AS_ERROR, UNREADABLE_RECORD


def validate_suite(suite: Suite, strict: bool) -> dict[str, Any]:
    for config in targets_of(suite):
        prepared = Prepared(suite, config, Selection())
        samples = len({job.sample.id for job in prepared.jobs()})
    if suite.baseline and not suite.baseline.file.exists():
        fix = "Run with --save-baseline."
        suite.problems.warn("no-baseline", "The baseline does not exist yet.", suite.baseline.place, fix)
    warnings, roles = suite.problems.warnings, prepared.planner.check_roles
    # A run counts an unreadable record and goes on, but here its author is asking what is wrong.
    if unreadable := [warning for warning in warnings if warning.code == UNREADABLE_RECORD]:
        errors = [Problem(w.message.replace(COUNTED_AS_ERROR, ""), w.place, w.fix) for w in unreadable]
        raise SuiteError(*errors, *(warning for warning in warnings if warning not in unreadable))
    if strict:
        refuse_warnings(warnings)
    gates = gates_of(prepared.rules, roles, has_baseline=suite.baseline is not None)
    return {
        "suite": suite.name,
        "samples": samples,
        "checks": list(roles),
        "gates": [gate.to_record() for gate in gates],
        "warnings": [warning.to_record() for warning in warnings],
    }
