"""Reads `metrics`."""

from functools import cache

from evalsuite.config.check_reader import check_from
from evalsuite.config.keys import COMMON_OPTIONS, HOMES
from evalsuite.config.suite import RunMetric, Suite
from evalsuite.documents.conform import conform
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.plugins.registry import Entry
from evalsuite.problems import suggest
from evalsuite.records.slo import MEASURES, is_metric
from evalsuite.templating.templates import is_template
from evalsuite.values import kinds
from evalsuite.values.kinds import Schema

_AS_A_CHECK = ("weight", "required", "when")


@cache
def metric_schema(entry: Entry) -> Schema:
    common = {key: COMMON_OPTIONS[key] for key in _AS_A_CHECK if entry.labels_trials}
    return kinds.section(entry.options["properties"] | common, *entry.options.get("required", ()))


def read_metric(name: str, node: Node, suite: Suite) -> None:
    problems, known, before = suite.problems, suite.registry.metrics, suite.problems.errors
    written = list(node.value) if isinstance(node.value, dict) else [node.value] * isinstance(node.value, str)
    if len(written) != 1 or written[0] not in known:
        fix = suggest(written[0], known) if len(written) == 1 else say("unknown-metric.kind-fix", name=name)
        problems.add("unknown-metric.kind", node.place, fix=fix, name=name)
        return
    if is_metric(name) or name in (*MEASURES, "checks", "tags", "status") or "." in name:
        problems.add("name-is-a-metric.metric", node.place, name=name)
    entry, given = known[written[0]], node[written[0]]
    if not isinstance(given.value, dict):
        given = given.holding({entry.main_option or "": given} if given.value is not None else {})
    options = conform(given, metric_schema(entry), problems, HOMES, templates=entry.labels_trials)
    suite.metrics[name] = RunMetric(entry, options, node)
    suite.grading.append({"metrics": {name: node.value}})
    if entry.labels_trials and problems.errors == before:
        _add_as_a_check(name, entry, given, suite)


def _add_as_a_check(name: str, entry: Entry, given: Node, suite: Suite) -> None:
    usual = {key: Node(value, given.document, given.line) for key, value in entry.defaults.items()}
    given = given.holding(usual | dict(given.entries()))
    for key in (key for key in usual if not is_template(given[key].value)):
        suite.problems.add("not-a-template.label", given[key].place, key=key, value=given[key].value)
    if given["predicted"].value == given["actual"].value:
        suite.problems.add("same-labels", given["predicted"].place)
    if check := check_from(entry, given, given, suite):
        check.name, check.named = name, True
        suite.checks.append(check)
