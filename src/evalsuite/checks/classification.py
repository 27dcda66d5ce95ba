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
    return None if is_blank(value) else shorten(str(as_text(value)).strip(), 200)


@register("metric", shorthand=False, labels_trials=True)
def classification(trial: Trial, *, predicted: Any = "{{ output }}", actual: Any = "{{ expected }}") -> Result:
    """Accuracy, kappa, precision, recall and F1 of answers that are labels. A wrong label also fails its trial.

    predicted: A template that gives the agent's label. Example: "{{ data.intent }}"
    actual: A template that gives the right one. Example: "{{ intent }}"
    """
    if (wanted := _label(actual)) is None:
        raise Unmeasurable(say("check.sample-lacks", name="actual"))
    is_right = not is_blank(predicted) and bool(equals(examining(trial, predicted), value=actual).passed)
    found = wanted if is_right else _label(predicted)
    reason = say("check.wanted-found", wanted=quote(wanted), found=quote(found or ""))
    return Result(
        is_right, None, say("value.equal", value=quote(wanted)) if is_right else reason, {"labels": (wanted, found)}
    )


def with_labels(result: CheckRecord, step: Step) -> CheckRecord:
    """A trial that gave no label is a wrong answer for its actual one."""
    if not step.check.entry.labels_trials or result.status == "skipped":
        return result
    labels = result.details["labels"] if result.details else (_label((step.options or {}).get("actual")), None)
    return replace(result, labels=labels, details=None)
