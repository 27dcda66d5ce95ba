"""`evalsuite validate`: everything that can be known of a suite without a call."""

from dataclasses import replace
from pathlib import Path

from evalsuite.config.suite import Suite
from evalsuite.engine.prepared import Prepared, targets_of
from evalsuite.metrics.gates import gates_of
from evalsuite.problems import Problem, SuiteError, refuse_warnings
from evalsuite.records.previews import Validation, Validations
from evalsuite.records.run_head import Selection
from evalsuite.samples.stream import UNREADABLE_RECORD
from evalsuite.workflows.loading import SuiteSource


def validate_suites(sources: list[SuiteSource], strict: bool) -> Validations:
    """Raises SuiteError with the problems of them all."""
    problems: list[Problem] = []
    found: list[Validation] = []
    for source in sources:
        try:
            found.append(validation_of(source.load(), strict, source.suite if isinstance(source.suite, Path) else None))
        except SuiteError as error:
            problems += error.problems
    if problems:
        raise SuiteError(*dict.fromkeys(problems))
    return Validations(True, found, [warning for one in found for warning in one.warnings])


def validation_of(suite: Suite, strict: bool, named: Path | None = None, *, imports_agent: bool = True) -> Validation:
    for config in targets_of(suite):
        prepared = Prepared(suite, config, Selection(), calls_agent=imports_agent or not config.is_users_code)
        samples = len({job.sample.id for job in prepared.jobs()})
    if suite.baseline and not suite.baseline.file.exists():
        suite.problems.warn("no-baseline", suite.baseline.place)
    warnings, roles = suite.problems.warnings, prepared.planner.check_roles
    # A run counts an unreadable record and goes on, but here its author is asking what is wrong.
    if unreadable := [warning for warning in warnings if warning.code == UNREADABLE_RECORD]:
        errors = [replace(warning, is_warning=False) for warning in unreadable]
        raise SuiteError(*errors, *(warning for warning in warnings if warning not in unreadable))
    if strict:
        refuse_warnings(warnings)
    gates = gates_of(prepared.rules, roles, has_baseline=suite.baseline is not None)
    return Validation(
        file=str(named or suite.path),
        suite=suite.name,
        samples=samples,
        checks=list(roles),
        gates=[gate.to_record() for gate in gates],
        tables=[table.reading() for table in prepared.planner.stream.tables if table.has_cells],
        warnings=[warning.to_record() for warning in warnings],
    )
