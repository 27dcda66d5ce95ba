"""Reads one check, in any of its three spellings."""

from functools import cache

from evalsuite.config.judge_reader import built_in_judges, find_judge
from evalsuite.config.keys import COMMON_OPTIONS, HOMES
from evalsuite.config.suite import Check, Judge, Suite
from evalsuite.documents.conform import conform, read_template, shape_fix
from evalsuite.documents.node import Node
from evalsuite.plugins.registry import Entry
from evalsuite.plugins.trial import ANSWER_NAMES
from evalsuite.problems import BadValue, Problems, suggest
from evalsuite.records.slo import MEASURES, is_metric
from evalsuite.templating.templates import is_template
from evalsuite.values import kinds
from evalsuite.values.kinds import Schema

_BRACES_FIX = 'Put it in braces and quotes: "{{ ... }}".'


@cache
def options_schema(entry: Entry) -> Schema:
    required = [key for key in entry.options.get("required", ()) if key != entry.sample_option]
    return kinds.section(entry.options["properties"] | COMMON_OPTIONS, *required)


def _spelling(node: Node, suite: Suite) -> tuple[Entry, Node] | None:
    """The check's type, and its options as a mapping."""
    problems, known = suite.problems, suite.registry.checks
    written = {node.value: node[""]} if isinstance(node.value, str) else dict(node.entries())
    if not written:
        message = f"A check is a name, or a name with options, but this is {kinds.describe(node.value)}."
        problems.add(message, node.place, "For example: `- non_empty` or `- keyword_check: [a, b]`.")
        return None
    name = next((key for key in written if key in known), next(iter(written)))
    if name not in known:
        fix = suggest(name, known, "`evalsuite checks` lists them.")
        if name in suite.judges:
            fix = f"To use that judge, write `- judge: {name}`."
        elif name in ("type", "name", "check") and (meant := written[name].value) in list(known):
            fix = f"Write `- {meant}:`, with its options under it."
        problems.add(f"There is no check called `{name}`.", written[name].place, shape_fix(name, fix))
        return None
    entry, value = known[name], written.pop(name)
    for key, stray in written.items():
        inside = f"Put it inside the check: `- {name}: {{{key}: ...}}`, or on a line indented further than `{name}`."
        fix = "Start each check with a dash of its own." if key in known else inside
        problems.add(f"`{key}` stands beside `{name}`, not under it.", stray.place, fix)
    if written:
        return None
    if isinstance(value.value, dict):
        return entry, value
    if value.value is None:
        return entry, value.holding({})
    if entry.main_option is None:
        options = " or ".join(f"`{key}`" for key in list(entry.options["properties"])[:2])
        fix = f"Name the option ({options}): `{name}: {{option: value}}`." if options else f"Write just `- {name}`."
        problems.add(f"`{name}` does not take a bare value.", value.place, fix)
        return None
    return entry, value.holding({entry.main_option: value})


def read_check(node: Node, suite: Suite, of_a_sample: bool = False) -> Check | None:
    if (spelling := _spelling(node, suite)) is None or (check := check_from(*spelling, node, suite)) is None:
        return None
    # What a sample forbids, it forbids throughout its conversation. The suite's own checks see the last answer.
    if check.entry.takes("_every_turn") and (of_a_sample or check.from_field) and not (check.examines or check.negate):
        check.options["_every_turn"] = True
    return check


def check_from(entry: Entry, given: Node, node: Node, suite: Suite) -> Check | None:
    """`given` holds its options, and `node` is the whole of it."""
    problems, before = suite.problems, suite.problems.errors
    schema = options_schema(entry)
    options = conform(given, schema, problems, HOMES, templates=True)
    check = Check(entry, node, options.pop("name", entry.name), "name" in given.value)
    for key in ("weight", "required", "negate", "share", "when", "field"):
        if key in options:
            setattr(check, "examines" if key == "field" else key, options.pop(key))
    if isinstance(check.when, str):
        try:
            check.when = kinds.read_boolean(check.when)
        except BadValue:
            problems.add("`when` takes a template.", given["when"].place, _BRACES_FIX)
    check.options = options
    if check.negate and entry.takes("_negated"):
        options["_negated"] = True
    for key, child in given.entries():
        if key in schema["properties"] and is_template(child.value):
            _add_template(check, key, child, problems)
    if entry.measurement in given.value and not any(t.names for t in check.per_trial.values()):
        if problems.errors == before:
            problems.add("This formula looks at nothing, so it always gives the same result.", node.place, _BRACES_FIX)
    if entry.from_sample and given.value.keys().isdisjoint((entry.sample_option, *entry.instead_of_sample)):
        check.from_field = entry.from_sample[1]
    if entry.takes("_judge"):
        _attach_judge(check, given, suite)
    if check.named and (is_metric(check.name) or check.name in MEASURES):
        problems.add(f"`{check.name}` is the name of a metric.", given["name"].place, "Call the check something else.")
    if problems.errors == before and entry.validate and not (check.per_sample or check.per_trial or check.from_field):
        try:
            entry.validate(entry.defaults | options, check.negate)
        except BadValue as error:
            problems.add(error.message, node.place, error.fix)
    return check if problems.errors == before else None


def _add_template(check: Check, key: str, node: Node, problems: Problems) -> None:
    if (key in COMMON_OPTIONS and key not in ("when", "field")) or key == check.entry.judge_option:
        problems.add(f"`{key}` cannot be a template.", node.place, "Write its value.")
    elif (template := read_template(node, problems)) is None:
        return
    elif key == "when":
        check.when = template
    elif key == "field":
        check.examines = template
    # A formula is the measurement itself, so one that cannot be worked out is an error of the trial.
    elif template.names & ANSWER_NAMES or key == check.entry.measurement:
        check.per_trial[key] = template
    else:
        check.per_sample[key] = template


def _attach_judge(check: Check, given: Node, suite: Suite) -> None:
    if (option := check.entry.judge_option) is None:
        judge = Judge(check.entry.name, labels={"pass": 1, "fail": 0}, takes_scores=True, model=suite.judge_model)
        judge.lacks_model = judge.model is None
    elif (name := check.options.get(option)) is None:
        return
    elif found := find_judge(name, suite):
        judge = found
        check.name = check.name if check.named else name
    else:
        fix = suggest(name, [*suite.judges, *built_in_judges().value], "Define it under `judges`, or use `rubric`.")
        suite.problems.add(f"There is no judge called `{name}`.", given[option].place, fix)
        return
    if judge.lacks_model and not judge.fallback and suite.root["judge_model"].value is None:
        fix = "Add `judge_model: {name: ...}` at the top of the suite."
        suite.problems.add(f"`{judge.name}` needs a model to judge with.", check.node.place, fix)
    check.judge = check.options["_judge"] = judge
