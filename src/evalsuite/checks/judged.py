"""Checks that ask a model."""

import asyncio
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Annotated, Any

from evalsuite.checks.grading import Unanswered
from evalsuite.checks.judge_prompt import build_prompt, pairwise_prompt, reply_format, reply_schema
from evalsuite.checks.judge_reply import Unreadable, Verdict, parse_reply
from evalsuite.checks.options import FilledText
from evalsuite.config.suite import Judge
from evalsuite.i18n import say
from evalsuite.net.services import current_services
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Doubted, Result, Trial, scope_value
from evalsuite.problems import Hopeless, Unmeasurable, caution
from evalsuite.records.messages import Message, text_of
from evalsuite.records.slo import TOLERANCE
from evalsuite.samples.fields import RUBRIC
from evalsuite.templating.sandbox import Absent
from evalsuite.values.quoting import as_text, is_blank, shorten


@register("check", from_sample=("rubric", "rubric"), reads_answer=True)
async def rubric(trial: Trial, *, rubric: Annotated[str, RUBRIC], _judge: Judge) -> Result:
    """`judge_model` finds that the answer meets this sentence.

    rubric: What must be true of the answer, in any language. Example: It apologises and offers a next step.
    """
    return await _judged(_judge, rubric, trial)


@register("check", judge_option="judge")
async def judge(trial: Trial, *, judge: FilledText, _judge: Judge) -> Result:
    """A judge passes the answer. The check takes the judge's name.

    judge: One from `judges`, or `correctness`, `faithfulness`, `relevance` or `task_completion`. Example: relevance
    """
    scope = partial(scope_value, trial)
    if _judge.reply:
        try:
            reply = _judge.reply.render(scope)
        except Absent:
            reply = None
        details = {"replies": ["" if reply is None else as_text(reply)]}
        try:
            return _result(_judge, [_read(_judge, details["replies"][0])], details)
        except Unreadable as error:
            raise Unanswered(say("judge.recorded-unreadable", error=error), details) from None
    if _judge.needs == "context" and (is_blank(trial.context) or trial.context == []):
        raise Unmeasurable(say("judge.no-context"))
    return await _judged(_judge, as_text(_judge.prompt.render(scope)) if _judge.prompt else "", trial)


@register("check", reads_answer=True, calls=2, gives_way=True)
async def pairwise(
    trial: Trial, *, against: FilledText, rubric: Annotated[str, RUBRIC] = "Which answer is better?", _judge: Judge
) -> Result:
    """`judge_model` does not prefer another answer to this one. It is asked twice, with the two in either order.

    against: The other answer, usually a template. Example: "{{ old_answer }}"
    rubric: What makes one better. Example: Which is more helpful?
    """
    judge = replace(_judge, labels={"A": 1, "B": 0, "tie": 0.5}, takes_scores=False)
    prompts = [pairwise_prompt(judge, rubric, trial, *two) for two in permutations((trial.output, str(against)))]
    details: dict[str, Any] = {"prompt": "\n\n".join(map(text_of, prompts[0])), "replies": [], "usage": []}
    verdicts: list[Verdict] = []
    for prompt in prompts:
        asked = await asyncio.gather(
            _vote(judge, prompt, (trial.number, len(verdicts)), details), return_exceptions=True
        )
        verdicts += _verdicts(judge, list(asked), details)
    ours = {verdicts[0].value, 1 - verdicts[1].value}
    details["flipped"] = ours == {0, 1}
    score, outcome = (1, "won") if ours == {1} else (0, "lost") if ours == {0} else (0.5, "tied")
    reason = say(f"pairwise.{'flipped' if details['flipped'] else outcome}")
    why = shorten(verdicts[0].reason, 1000)
    reason = say("pairwise.with-reason", outcome=reason, why=why) if why else reason
    is_a_name = str(against).isidentifier() and trial._sample.get(str(against)) is not None
    return Doubted(score > 0, score, reason, details, caution("against-a-name", name=against) if is_a_name else None)


async def _judged(judge: Judge, criterion: str, trial: Trial) -> Result:
    if judge.missing_prompt:
        raise Unanswered(say("judge.no-prompt-file", file=judge.missing_prompt), unreachable=True)
    if judge.lacks_model:
        raise Unanswered(say("judge.no-model"), unreachable=True)
    prompt = build_prompt(judge, criterion, trial)
    details: dict[str, Any] = {"prompt": "\n\n".join(map(text_of, prompt)), "replies": [], "usage": []}
    votes = (_vote(judge, prompt, (trial.number, vote), details) for vote in range(judge.votes))
    return _result(judge, _verdicts(judge, await asyncio.gather(*votes, return_exceptions=True), details), details)


def _verdicts(judge: Judge, outcomes: list[Verdict | BaseException], details: dict[str, Any]) -> list[Verdict]:
    verdicts = []
    any_vote = any(isinstance(outcome, Verdict) for outcome in outcomes)
    for outcome in outcomes:
        if isinstance(outcome, Unreadable):
            raise Unanswered(say("judge.unreadable", why=outcome), details)
        if isinstance(outcome, Hopeless) and not judge.fallback:
            current_services().halt(str(outcome))
        if isinstance(outcome, Unmeasurable):
            # A fallback must not overrule the votes that did come in.
            raise Unanswered(say("judge.unreachable", why=outcome), details, unreachable=not any_vote)
        if isinstance(outcome, BaseException):
            raise outcome
        verdicts.append(outcome)
    return verdicts


async def _vote(judge: Judge, prompt: list[Message], which: tuple[int, int], details: dict[str, Any]) -> Verdict:
    assert judge.model
    services = current_services()
    key = services.cache.key(judge.model, prompt, which)
    if (kept := services.cache.get(key)) is not None:
        details["replies"].append(kept)
        details["cached"] = True
        return _read(judge, kept)
    asking = prompt
    while True:
        reply = await services.ask_judge(judge.model, asking, reply_schema(judge))
        details["replies"].append(reply.text)
        details["usage"].append(reply.usage())
        try:
            if reply.cut_short == "truncated":
                raise Unreadable("judge.cut-off")
            verdict = _read(judge, reply.text)
        except Unreadable as error:
            if asking is not prompt:
                raise
            again = f"That reply cannot be used: {error.for_the_judge}. {reply_format(judge)}"
            asking = [
                *prompt,
                {"role": "assistant", "content": reply.text or "(empty)"},
                {"role": "user", "content": again},
            ]
        else:
            services.cache.put(key, reply.text)
            return verdict


def _read(judge: Judge, reply: str) -> Verdict:
    try:
        return parse_reply(reply, judge.scale, judge.labels)
    except Unreadable:
        if not judge.takes_scores:
            raise
        return parse_reply(reply, judge.scale, None)


def _result(judge: Judge, verdicts: list[Verdict], details: dict[str, Any]) -> Result:
    # The lower median: a pass needs a majority, and the score is one that a judge really gave.
    verdict = sorted(verdicts, key=lambda verdict: verdict.value)[(len(verdicts) - 1) // 2]
    low, high = judge.scale
    given = verdict.label or say("judge.score", value=verdict.value, low=low, high=high, pass_mark=judge.pass_mark)
    if len(verdicts) > 1:
        votes = ", ".join(vote.label or f"{vote.value:g}" for vote in verdicts)
        given += say("judge.votes", votes=votes)
    why = shorten(verdict.reason, 1000)
    reason = say("judge.verdict-with-reason", given=given, why=why) if why else say("judge.verdict", given=given)
    return Result(verdict.value >= judge.pass_mark - TOLERANCE, (verdict.value - low) / (high - low), reason, details)
