"""The metric `classification`, as far as it concerns one trial. `metrics/labels.py` adds the trials up."""

from typing import Any

from msgspec.structs import replace

from evalsuite.checks.values import equals
from evalsuite.config.suite import Step
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial, examining
from evalsuite.problems import Unmeasurable
from evalsuite.records.results import CheckRecord
from evalsuite.values.quoting import as_text, is_blank, quote, shorten


def _label(value: Any) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # `equals` takes 2.0 for 2, so it must also count against that label
    return None if is_blank(value) else shorten(str(as_text(value)).strip(), 200)


def _first_of(actual: Any) -> Any:
    return next(iter(actual), None) if isinstance(actual, list) else actual


def _is_right(trial: Trial, predicted: Any, actual: Any) -> bool:
    return not is_blank(predicted) and bool(equals(examining(trial, predicted), value=actual).passed)


@register("metric", shorthand=False, labels_trials=True)
def classification(trial: Trial, *, predicted: Any = "{{ output }}", actual: Any = "{{ expected }}") -> Result:
    """Accuracy, kappa, precision, recall and F1 of answers that are labels. A wrong label also fails its trial.

    predicted: A template that gives the agent's label. Example: "{{ data.intent }}"
    actual: A template that gives the right one. Example: "{{ intent }}"
    """
    if isinstance(actual, list) and not isinstance(predicted, list):  # any of them is right
        actual = next((one for one in actual if _is_right(trial, predicted, one)), _first_of(actual))
    if (wanted := _label(actual)) is None:
        raise Unmeasurable(say("check.sample-lacks", name="actual"))
    is_right = _is_right(trial, predicted, actual)
    found = wanted if is_right else _label(predicted)
    reason = say("check.wanted-found", wanted=quote(wanted), found=quote(found or ""))
    return Result(
        is_right, None, say("value.equal", value=quote(wanted)) if is_right else reason, {"labels": (wanted, found)}
    )


def with_labels(result: CheckRecord, step: Step) -> CheckRecord:
    """A trial that gave no label is a wrong answer for its actual one."""
    if not step.check.entry.labels_trials or result.status == "skipped":
        return result
    actual = _first_of((step.options or {}).get("actual"))
    labels = result.details["labels"] if result.details else (_label(actual), None)
    return replace(result, labels=labels, details=None)
