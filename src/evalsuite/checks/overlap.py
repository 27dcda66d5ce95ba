"""Checks on how near an answer is to a reference: in its words, its characters, or its meaning."""

import math
from typing import Annotated, Literal

from evalsuite.checks.expected import acceptable_texts
from evalsuite.checks.grading import Unanswered
from evalsuite.checks.options import Filled, FilledText, PassingRate
from evalsuite.config.suite import Judge
from evalsuite.i18n import say
from evalsuite.net.services import current_services
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial
from evalsuite.problems import Hopeless, Unmeasurable
from evalsuite.records.slo import TOLERANCE
from evalsuite.templating.sandbox import Absent
from evalsuite.text.overlap import edits_between, f_measure, words_of
from evalsuite.values import kinds
from evalsuite.values.quoting import quote, quote_all


@register("check", from_sample=("value", "expected"), reads_answer=True, gives_way=True)
def rouge(
    trial: Trial,
    *,
    value: Filled,
    variant: Literal["rouge1", "rouge2", "rougeL"] = "rouge1",
    min: PassingRate = 0.5,
    stem: bool = False,
) -> Result:
    """The answer shares enough words with the value. The score is ROUGE's F-measure, with Chinese by character.

    value: The text, or a list of acceptable ones. Default: the sample's `expected`. Example: Returns are free.
    variant: Whether to count single words, pairs of words, or the longest sequence that both have.
    min: The lowest score that passes. Example: 0.6
    stem: Take forms of an English word, such as "return" and "returned", as one. Example: true
    """
    found = words_of(trial.output, stem)
    scores = {text: f_measure(variant, words_of(text, stem), found) for text in acceptable_texts(value, trial.output)}
    closest, score = max(scores.items(), key=lambda item: item[1])
    reason = say("overlap.score", measure=variant, score=score, closest=quote(closest), min=min)
    return Result(score >= min - TOLERANCE, score, reason)


@register("check", from_sample=("value", "expected"), reads_answer=True, gives_way=True)
def edit_distance(
    trial: Trial, *, value: FilledText, max: Annotated[int, {**kinds.INTEGER, "minimum": 0, "maximum": 1000}] = 5
) -> Result:
    """The answer is only a few characters away from the value. Case and spaces count.

    value: The text. Default: the sample's `expected`. Example: Oslo
    max: The most characters that may have to be added, removed or changed. Example: 2
    """
    texts = acceptable_texts(value, trial.output) if isinstance(value, list) else [value]
    for text in texts:
        if edits_between(str(text), trial.output, max) <= max:
            if not trial.output.strip():  # it is near to every short text, and must pass neither way round
                raise Absent("output", say("overlap.blank"))
            return Result(True, None, say("overlap.near", value=quote(text), max=max))
    return Result(False, None, say("overlap.far", value=quote_all(texts), max=max))


def _cosine(one: list[float], other: list[float]) -> float:
    if len(one) != len(other) or not (length := math.hypot(*one) * math.hypot(*other)):
        raise Unmeasurable(say("error.bad-vectors"))
    return math.fsum(a * b for a, b in zip(one, other, strict=True)) / length


@register("check", from_sample=("value", "expected"), reads_answer=True, model_key="embedding_model", gives_way=True)
async def meaning(trial: Trial, *, value: Filled, min: PassingRate, _judge: Judge) -> Result:
    """The answer is about the same thing as the value, by `embedding_model`. A contradiction often scores above a
    paraphrase, so check facts with a judge. The score is the cosine.

    value: The text, or a list of acceptable ones. Default: the sample's `expected`. Example: Returns are free.
    min: The lowest score that passes. It depends on the model, so choose it from your own results. Example: 0.8
    """
    assert _judge.model
    if not trial.output.strip():
        return Result(False, 0.0, say("overlap.blank"))
    texts = list(map(str, acceptable_texts(value, trial.output)))
    try:
        found, *wanted = await current_services().embeddings(_judge.model).of([trial.output, *texts])
    except Unmeasurable as error:
        if isinstance(error, Hopeless):
            current_services().halt(str(error))
        raise Unanswered(str(error), {"replies": []}) from None
    score, closest = max((max(0.0, _cosine(found, vector)), text) for vector, text in zip(wanted, texts, strict=True))
    reason = say("overlap.score", measure=say("overlap.cosine"), score=score, closest=quote(closest), min=min)
    return Result(score >= min - TOLERANCE, round(score, 9), reason)
