"""Reads one check, in any of its three spellings."""

from functools import cache

from evalsuite.config.judge_reader import built_in_judges, find_judge
from evalsuite.config.keys import COMMON_OPTIONS, HOMES
from evalsuite.config.suite import Check, Judge, Suite
from evalsuite.documents.conform import conform, read_template, shape_fix
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.plugins.registry import Entry
from evalsuite.plugins.trial import YIELDING_NAMES
from evalsuite.problems import BadValue, Problems, suggest
from evalsuite.records.slo import MEASURES, is_metric
from evalsuite.samples.fields import lacks_its_key
from evalsuite.templating.templates import is_template
from evalsuite.values import kinds, spellings
from evalsuite.values.kinds import Schema


@cache
def options_schema(entry: Entry) -> Schema:
    required = [key for key in entry.options.get("required", ()) if key != entry.sample_option]
    schema = kinds.with_rules(kinds.section(entry.options["properties"] | COMMON_OPTIONS, *required), *entry.rules)
    if option := entry.measurement:
        no_template = {"not": {"type": "string", "pattern": spellings.TEMPLATE}}
        return kinds.with_rules(schema, kinds.forbidding("constant-formula", option, **{option: no_template}))
    return schema


def _spelling(node: Node, suite: Suite) -> tuple[Entry, Node] | None:
    """The check's type, and its options as a mapping."""
    problems, known = suite.problems, suite.registry.checks
    written = {node.value: node[""]} if isinstance(node.value, str) else dict(node.entries())
    if not written:
        problems.add("not-a-check", node.place, found=kinds.describe(node.value))
        return None
    name = next((key for key in written if key in known), next(iter(written)))
    if name not in known:
        fix = suggest(name, known, say("unknown-check.see-list"))
        if name in suite.judges:
            fix = say("unknown-check.is-a-judge", name=name)
        elif name in ("type", "name", "check") and (meant := written[name].value) in list(known):
            fix = say("unknown-check.name-first", meant=meant)
        problems.add("unknown-check", written[name].place, fix=shape_fix(name, fix), name=name)
        return None
    entry, value = known[name], written.pop(name)
    for key, stray in written.items():
        inside = say("option-beside-check.indent", name=name, key=key)
        fix = say("option-beside-check.own-dash") if key in known else inside
        problems.add("option-beside-check", stray.place, fix=fix, key=key, name=name)
    if written:
        return None
    if isinstance(value.value, dict):
        return entry, value
    if value.value is None:
        return entry, value.holding({})
    if entry.main_option is None:
        options = say("word.or").join(f"`{key}`" for key in list(entry.options["properties"])[:2])
        fix = (
            say("bare-value.name-option", options=options, name=name)
            if options
            else say("bare-value.name-only", name=name)
        )
        problems.add("bare-value", value.place, fix=fix, name=name)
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
    check.answer_names |= suite.state_names
    if entry.reads_state and not suite.world:
        problems.extend([lacks_its_key(entry.name).at(node.place)])
    if entry.is_for_people and suite.root["reviews"].value is None:
        problems.add("no-reviews", node.place)
    for key in ("weight", "required", "negate", "share", "when", "field"):
        if key in options:
            setattr(check, "examines" if key == "field" else key, options.pop(key))
    check.options = options
    if check.negate and entry.takes("_negated"):
        options["_negated"] = True
    for key, child in given.entries():
        if key in schema["properties"] and is_template(child.value):
            _add_template(check, key, child, problems)
    if entry.measurement in given.value and not any(t.names for t in check.per_trial.values()):
        if problems.errors == before:
            problems.add("constant-formula", node.place)
    if entry.from_sample and given.value.keys().isdisjoint((entry.sample_option, *entry.instead_of_sample)):
        check.from_field = entry.from_sample[1]
    if entry.takes("_judge"):
        _attach_judge(check, given, suite)
    if check.named and (is_metric(check.name) or check.name in set(MEASURES) - YIELDING_NAMES):
        problems.add("name-is-a-metric.check", given["name"].place, name=check.name)
    if problems.errors == before and entry.validate and not (check.per_sample or check.per_trial or check.from_field):
        try:
            entry.validate(entry.defaults | options, check.negate)
        except BadValue as error:
            problems.add_bad_value(error, node.place)
    return check if problems.errors == before else None


def _add_template(check: Check, key: str, node: Node, problems: Problems) -> None:
    if (key in COMMON_OPTIONS and key not in ("when", "field")) or key == check.entry.judge_option:
        problems.add("cannot-be-template", node.place, key=key)
    elif (template := read_template(node, problems)) is None:
        return
    elif key == "when":
        check.when = template
    elif key == "field":
        check.examines = template
    # A formula is the measurement itself, so one that cannot be worked out is an error of the trial.
    elif template.names & check.answer_names or key == check.entry.measurement:
        check.per_trial[key] = template
    else:
        check.per_sample[key] = template


def _attach_judge(check: Check, given: Node, suite: Suite) -> None:
    if (option := check.entry.judge_option) is None:
        model = suite.embedding_model if check.entry.model_key == "embedding_model" else suite.judge_model
        judge = Judge(check.entry.name, labels={"pass": 1, "fail": 0}, takes_scores=True, model=model)
        judge.votes = check.entry.calls
        judge.lacks_model = judge.model is None
    elif (name := check.options.get(option)) is None:
        return
    elif found := find_judge(name, suite):
        judge = found
        check.name = check.name if check.named else name
    else:
        fix = suggest(name, [*suite.judges, *built_in_judges().value], say("unknown-judge.define"))
        suite.problems.add("unknown-judge", given[option].place, fix=fix, name=name)
        return
    if judge.lacks_model and not judge.fallback and suite.root[check.entry.model_key].value is None:
        is_judge = check.entry.model_key == "judge_model"
        suite.problems.add("no-judge-model" if is_judge else "no-embedding-model", check.node.place, name=judge.name)
    check.judge = check.options["_judge"] = judge
