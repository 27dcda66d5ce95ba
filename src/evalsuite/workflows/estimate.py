"""`--dry-run`: what a run would call and about what it would cost, with no call made."""

from collections import Counter

from msgspec.structs import replace

from evalsuite.acting.stage import Stage
from evalsuite.config.suite import Job
from evalsuite.engine.prepared import Prepared
from evalsuite.engine.simulator import PROMPT
from evalsuite.i18n import say
from evalsuite.net.prices import ANSWER_TOKENS, VERDICT_TOKENS, cost_of, likely_output, likely_tokens
from evalsuite.net.services import Services
from evalsuite.net.stopwatch import Stopwatch
from evalsuite.problems import Unmeasurable
from evalsuite.records.previews import Estimate, Size
from evalsuite.store.runs import Run
from evalsuite.targets.agent import Conversation
from evalsuite.targets.model import ModelAgent

JUDGE_INSTRUCTION_TOKENS = 200


def _agent_costs(prepared: Prepared, job: Job, services: Services) -> list[float | None]:
    """A cost for each call of one trial."""
    agent, turns = prepared.agent, job.turns or [job.sample]
    if user := job.sample.fields.get("simulated_user"):
        turns = [replace(job.sample, fields={"input": user["goal"]} | job.sample.fields)] * user["max_turns"]
    if prepared.recorded or (prepared.script_of(job) and agent.model):
        return []
    if not (isinstance(agent, ModelAgent) and agent.model):
        return [0.0 if prepared.script_of(job) else None] * len(turns)
    costs, sent = [], likely_tokens([tool.declaration for tool in prepared.world.tools.values()])
    talk = Conversation(job.sample, 0, services, None, Stopwatch(), Stage(prepared.world, job.sample))
    for turn in turns:
        try:
            sent += likely_tokens(agent.opening(turn, talk))
        except Unmeasurable:
            continue
        for _ in range(min(agent.max_steps, 2 if prepared.world.tools or prepared.world.mcp else 1)):
            costs.append(cost_of(agent.model, sent, written := likely_output(agent.model, ANSWER_TOKENS)))
            sent += written
    return costs


def _user_costs(prepared: Prepared, job: Job) -> list[float | None]:
    """For a conversation that takes all the turns that it may."""
    user, model = job.sample.fields.get("simulated_user"), prepared.suite.user_model
    if not (user and model) or prepared.recorded or prepared.user_script_of(job):
        return []
    told, written = likely_tokens(PROMPT + user["goal"]), likely_output(model, VERDICT_TOKENS)
    first = int("input" in job.sample.fields)
    return [cost_of(model, told + n * (written + ANSWER_TOKENS), written) for n in range(first, user["max_turns"] + 1)]


def estimate(prepared: Prepared, earlier: Run | None, rescoring: bool) -> Estimate:
    """With an `earlier` run, what it already holds is not counted."""
    answered, settled = Counter[str](), Counter[str]()
    for record in earlier.records() if earlier else ():
        answered[record.id] += not record.error
        settled[record.id] += record.status != "error" and not rescoring
    services, ids = Services(0), set()
    payers = ["target", "judges", *(["user"] if prepared.suite.user_model else [])]
    calls, dollars, unknown, trials = dict.fromkeys(payers, 0), dict.fromkeys(payers, 0.0), set(), 0
    for job in prepared.jobs():
        ids.add(job.sample.id)
        trials += (times := len(prepared.trial_numbers(job)))
        evidence = likely_tokens(job.sample.fields) + JUDGE_INSTRUCTION_TOKENS + ANSWER_TOKENS * (not prepared.recorded)
        judged = [
            cost_of(
                judge.model,
                evidence + likely_tokens(judge.prompt.source if judge.prompt else ""),
                likely_output(judge.model, VERDICT_TOKENS),
            )
            for step in job.steps
            if step.options is not None and (judge := step.check.judge) and judge.model and judge.can_be_asked
            for _ in range(judge.votes)
        ]
        of_each = _agent_costs(prepared, job, services), judged, _user_costs(prepared, job)
        for who, costs in zip(payers, of_each, strict=False):
            done = settled[job.sample.id] if who == "judges" else times if rescoring else answered[job.sample.id]
            costs *= times - done
            calls[who] += len(costs)
            dollars[who] += sum(cost or 0 for cost in costs)
            if None in costs:
                unknown.update([who])
    return Estimate(
        suite=prepared.suite.name,
        label=prepared.config.label,
        counts=Size(len(ids), trials),
        warnings=prepared.suite.problems.warning_records(),
        calls=calls,
        cost_usd={who: None if who in unknown else total for who, total in dollars.items()},
        assumes=say("estimate.assumptions", answer_tokens=ANSWER_TOKENS, verdict_tokens=VERDICT_TOKENS)
        + (say("estimate.all-turns") if "user" in payers else ""),
    )
