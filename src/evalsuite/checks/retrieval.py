"""How good a ranked list of documents is, as trec_eval measures it."""

import math
from typing import Annotated, Any, Literal

from evalsuite.checks.options import PassingRate
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Doubted, Result, Trial
from evalsuite.problems import Unmeasurable, caution
from evalsuite.records.slo import TOLERANCE
from evalsuite.records.transcript import from_parts
from evalsuite.templating.sandbox import Absent
from evalsuite.text.lists import split_list
from evalsuite.text.structures import is_number
from evalsuite.values import kinds
from evalsuite.values.jsonio import structure_or_literal
from evalsuite.values.quoting import as_text, first_few, is_blank, quote

Measure = Literal["recall", "precision", "mrr", "ndcg", "map"]


def _ids(listed: Any, trial: Trial) -> list[str]:
    """In order, each once. A document may be a mapping with an `id`."""
    listed = structure_or_literal(listed)
    separator = trial._sample.origin.separator
    if isinstance(listed, str) and not separator:
        listed = listed.replace(",", ";").replace("，", ";")
    items = (
        split_list(listed, separator) if isinstance(listed, str) else listed if isinstance(listed, list) else [listed]
    )
    items = [item["id"] if isinstance(item, dict) and "id" in item else item for item in items]
    if odd := next((item for item in items if isinstance(item, dict | list)), None):
        raise Unmeasurable(say("retrieval.not-an-id", found=quote(odd)))
    return list(dict.fromkeys(str(as_text(item)).strip() for item in items if not is_blank(item)))


def _gains(relevant: Any, trial: Trial) -> dict[str, float]:
    """A mapping gives each document a grade, and 0 is not relevant."""
    if isinstance(graded := structure_or_literal(relevant), dict) and all(map(is_number, graded.values())):
        return {str(name).strip(): grade for name, grade in graded.items() if grade > 0}
    return dict.fromkeys(_ids(relevant, trial), 1)


def _discounted(gains: list[float]) -> float:
    return math.fsum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def score_of(measure: Measure, ranked: list[str], gains: dict[str, float], k: int | None) -> float:
    ranks = [rank for rank, name in enumerate(ranked[:k], 1) if name in gains]
    match measure:
        case "recall":
            return len(ranks) / len(gains)
        case "precision":
            return len(ranks) / (k or len(ranked) or 1)
        case "mrr":
            return 1 / ranks[0] if ranks else 0
        case "map":
            return math.fsum(found / rank for found, rank in enumerate(ranks, 1)) / len(gains)
        case "ndcg":
            best = sorted(gains.values(), reverse=True)[:k]
            return _discounted([gains.get(name, 0) for name in ranked[:k]]) / _discounted(best)


def _is_recorded(trial: Trial) -> bool:
    """Whether the answer is the one that the sample holds, and so belongs with the sample's other columns."""
    held, given = from_parts(trial._sample.fields), trial._transcript
    return held.output == given.output if held.data is None else held.data == given.data


def _retrieved_in(trial: Trial) -> Any:
    """Beside a live agent, a column is from some earlier day, and would pass whatever the agent did."""
    data, sample = trial.data, trial._sample
    if isinstance(data, dict) and data.get("retrieved") is not None:
        return data["retrieved"]
    if not _is_recorded(trial) or ((column := sample.get("retrieved")) is None and "retrieved" not in sample.columns):
        raise Absent("retrieved")
    return column or []


@register("check", gives_way=True)
def retrieval(
    trial: Trial,
    *,
    measure: Measure,
    k: Annotated[int | None, {**kinds.INTEGER, "minimum": 1}] = None,
    retrieved: Any = None,
    relevant: Any = None,
    min: PassingRate = 0.5,
) -> Result:
    """The documents that were retrieved are the relevant ones. The score is the measure, as trec_eval defines it.

    measure: What to measure. Example: recall
    k: Only the first this many count. Example: 10
    retrieved: A template for their ids, best first. Default: the column or key. Example: "{{ data.sources }}"
    relevant: The same for the right ids, or for a mapping of ids to grades. Example: "{{ gold }}"
    min: The lowest score that passes. Example: 0.8
    """
    doubt = None
    if relevant is None and (trial._sample.get("relevant") is not None or "relevant" in trial._sample.columns):
        relevant = trial._sample.get("relevant")
    elif relevant is None and isinstance(trial.data, dict):
        relevant = trial.data.get("relevant")
        doubt = None if _is_recorded(trial) else caution("relevant-from-agent")
    if not (gains := _gains(relevant, trial)):
        raise Unmeasurable(say("retrieval.none-relevant"))
    ranked = _ids(_retrieved_in(trial) if retrieved is None else retrieved, trial)
    score, shown = score_of(measure, ranked, gains, k), set(ranked[:k])
    reason = say("retrieval.score", measure=f"{measure}@{k}" if k else measure, score=score, min=min)
    missed = [name for name in gains if name not in shown]
    reason += say("retrieval.missed", ids=first_few(missed)) if missed else ""
    return Doubted(score >= min - TOLERANCE, score, reason, warning=doubt)
