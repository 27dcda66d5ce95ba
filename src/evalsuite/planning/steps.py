"""Makes a check ready for one sample: decides whether it applies, and fills in its options."""

from functools import partial
from typing import Any

from evalsuite.config.suite import Check, Step
from evalsuite.documents.conform import read_value
from evalsuite.i18n import say
from evalsuite.plugins.trial import YIELDING_NAMES
from evalsuite.problems import BadValue, Unmeasurable, suggest
from evalsuite.records.sample import FIELDS, SELF_CHECKING, Sample
from evalsuite.templating.sandbox import Absent
from evalsuite.templating.templates import Scope, Template
from evalsuite.text.lists import split_list
from evalsuite.values.jsonio import digest
from evalsuite.values.kinds import is_true
from evalsuite.values.paths import MISSING


class Lacking(BadValue):
    """The sample does not have something that the check needs."""

    def __init__(self, name: str, sample: Sample) -> None:
        known = [key for key in (*sample.names(), *FIELDS, "data") if key != name]
        fix = say("sample-lacks-field.fill-in")
        if "." not in name and name not in FIELDS and sample.lookup(name) is MISSING:
            fix = suggest(name, known, fix)
        super().__init__("sample-lacks-field", fix, name=name)
        self.name = name


def holds(when: Template, scope: Scope) -> bool:
    """The one rule of `when`: a field or column that is not there is empty, and a key that is not there is false."""

    def lenient(name: str) -> Any:
        return value if (value := scope(name)) is not MISSING else [] if name == "tags" else None

    try:
        return is_true(when.render(lenient))
    except Absent:
        return False


def fill_in(
    check: Check, templates: dict[str, Template], scope: Scope, options: dict[str, Any], separator: str | None
) -> dict[str, Any]:
    """`separator` is that of the sample's file, for a template that hands a cell to an option that takes a list."""
    filled = dict(options)
    for key, template in templates.items():
        value, schema = template.render(scope), check.entry.options["properties"][key]
        if isinstance(value, str) and schema.get("x-kind") in ("texts", "terms") and template.is_one_value:
            value = split_list(value, separator)
        filled[key] = read_value(value, schema)
    return filled


def validate_options(check: Check, options: dict[str, Any]) -> None:
    if check.entry.rules and (check.per_sample or check.per_trial):
        read_value(options, {"allOf": list(check.entry.rules)})
    if check.entry.validate:
        check.entry.validate(check.entry.defaults | options, check.negate)


def shared_step(check: Check) -> Step | None:
    """The one step that serves every sample that has the check's `from_field`, if there is one."""
    field, option = check.from_field, check.entry.sample_option
    if check.varies or check.entry.waits or (field and check.entry.validate):
        return None
    call = partial(check.entry.function, **check.options)
    if field and option:
        return Step(check, check.options, direct=lambda trial: call(trial, **{option: trial._sample.fields[field]}))
    return Step(check, check.options, direct=call)


def in_share(check: Check, sample: Sample) -> bool:
    return check.share == 1 or int(digest(sample.id), 16) < check.share * 2**48


def _read_from_answer(template: Template, check: Check, sample: Sample) -> set[str]:
    names = template.names & check.answer_names
    return {name for name in names if name not in YIELDING_NAMES or sample.lookup(name) is MISSING}


def _applies(check: Check, sample: Sample) -> bool:
    if not in_share(check, sample):
        return False
    if check.from_field in SELF_CHECKING and not sample.fields.get(check.from_field):
        return False
    if isinstance(check.when, bool):
        return check.when
    return bool(_read_from_answer(check.when, check, sample)) or holds(check.when, sample.lookup)


def prepare(check: Check, sample: Sample, turn: int | None = None) -> Step:
    """Raises BadValue when the sample cannot be checked in this way."""
    try:
        return _prepared(check, sample, turn)
    except Lacking as lack:
        # A `when` that waits for the answer, and that also asks for what is lacking, may yet skip the check.
        names = check.when.names if isinstance(check.when, Template) else frozenset()
        if names & check.answer_names and lack.name.partition(".")[0] in names:
            return Step(check, check.options, turn, fault=say("check.sample-lacks", name=lack.name))
        raise


def _prepared(check: Check, sample: Sample, turn: int | None) -> Step:
    try:
        if not _applies(check, sample):
            return Step(check, None, turn)
        options = check.options
        for template in check.templates:
            # A recorded reply that is missing is a broken judge, which is an error of the trial.
            is_reply = check.judge is not None and template is check.judge.reply
            if not is_reply and (name := template.first_lacking(sample.lookup, check.answer_names, blanks_too=True)):
                raise Lacking(name, sample)
        if check.from_field:
            if (value := sample.fields.get(check.from_field)) is None:
                raise Lacking(check.from_field, sample)
            if key := check.entry.sample_option:
                options = options | {key: value}
        if check.per_sample:
            options = fill_in(check, check.per_sample, sample.lookup, options, sample.origin.separator)
        if not check.per_trial and (check.per_sample or check.from_field):
            validate_options(check, options)
    except Absent as absent:
        raise Lacking(absent.name, sample) from None
    except Unmeasurable as error:
        raise BadValue("template-fails", why=error) from None
    if (judge := check.judge) is None:
        return Step(check, options, turn)
    if judge.needs == "expected" and "expected" not in sample.fields:
        raise Lacking("expected", sample)
    return Step(check, options, turn, prepare(judge.fallback, sample, turn) if judge.fallback else None)
