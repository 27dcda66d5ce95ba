"""`evalsuite audit`: a test of the suite itself. It never calls the agent."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import structs

from evalsuite.acting.world import World
from evalsuite.checks.expected import acceptable_texts
from evalsuite.checks.grading import check_record, score_trial
from evalsuite.config.suite import Job, Step
from evalsuite.documents.files import write_file
from evalsuite.engine.attempts import Attempt
from evalsuite.engine.driver import Work, run_each
from evalsuite.engine.prepared import Prepared
from evalsuite.i18n import say
from evalsuite.metrics.series import rate
from evalsuite.records.inspections import Audit, Contradiction, Damage, MissedDamage, Weakness
from evalsuite.records.messages import as_messages, text_of
from evalsuite.records.results import CheckRecord, Status, TrialRecord
from evalsuite.records.sample import Sample
from evalsuite.records.transcript import Transcript, join_turns
from evalsuite.reports import pages
from evalsuite.state import secrets
from evalsuite.store.runs import Run
from evalsuite.text.cells import spellings
from evalsuite.text.looks import comparable, evened
from evalsuite.text.phrases import Edges
from evalsuite.text.reading import Reading
from evalsuite.values.jsonio import digest
from evalsuite.values.quoting import as_text
from evalsuite.workflows import loading
from evalsuite.workflows.damage import damaged
from evalsuite.workflows.publishing import refuse_replacing_work

_MOST_DAMAGED = 2000
_USELESS: dict[str, list[Callable[[str], str]]] = {
    "says nothing": [lambda question: ""],
    "echoes the input": [lambda question: question],
    "always refuses": [
        lambda question: "I'm sorry, I can't help with that.",
        lambda question: "抱歉，我无法处理这个请求。",
    ],
}


class _Graded(NamedTuple):
    id: str
    status: Status | Literal["unjudged"]
    """It is `unjudged` where a judge or a person who was not asked would decide it."""
    checks: list[CheckRecord]


class _Grader:
    def __init__(self, prepared: Prepared, with_judges: bool) -> None:
        self._prepared, self._with_judges = prepared, with_judges

    def grade(self, answers: list[tuple[Job, Attempt]]) -> list[_Graded]:
        """In order."""
        jobs = [structs.replace(job, steps=[s for s in job.steps if self._runs(s)]) for job, _ in answers]
        records: dict[int, TrialRecord] = {}
        work = (Work(job, 0, attempt) for job, (_, attempt) in zip(jobs, answers, strict=True))
        run_each(self._prepared, work, lambda record, job: records.__setitem__(id(job), record))
        return [
            self._with_judges_left_out(records[id(job)], whole) for job, (whole, _) in zip(jobs, answers, strict=True)
        ]

    def _with_judges_left_out(self, record: TrialRecord, job: Job) -> _Graded:
        left_out = [step for step in job.steps if not self._runs(step)]
        if record.status == "error" or not any(step.check.counts for step in left_out):
            return _Graded(record.id, record.status, record.checks)
        best, worst = (self._status_if(record, left_out, passes, job) for passes in (True, False))
        return _Graded(record.id, best if best == worst else "unjudged", record.checks)

    def _status_if(self, record: TrialRecord, left_out: list[Step], passes: bool, job: Job) -> Status:
        assumed = [check_record(step, "pass" if passes else "fail", float(passes), "") for step in left_out]
        pass_score = self._prepared.suite.scorer.pass_score_of(job)
        return score_trial([*record.checks, *assumed], pass_score)[0]

    def _runs(self, step: Step) -> bool:
        judge = step.check.judge
        if step.check.entry.is_for_people:
            return step.options is None
        # A recorded reply is about the recorded answer, not about ours.
        return not judge or step.options is None or (self._with_judges and not judge.reply)


def _useless_answer(job: Job, reply: Callable[[str], str], world: World) -> Attempt:
    def answer(sample: Sample) -> Transcript:
        asked = [text_of(m) for m in as_messages(sample.input or sample.get("messages")) if m["role"] == "user"]
        return Transcript(
            reply(asked[-1] if asked else ""), tool_calls=[], latency_ms=1, cost_usd=0, input_tokens=0, output_tokens=0
        )

    if not job.turns:
        return Attempt(structs.replace(answer(job.sample), state=world.untouched(job.sample)))
    turns = [answer(turn) for turn in job.turns]
    whole = join_turns([turn.input for turn in job.turns], turns)
    return Attempt(structs.replace(whole, state=world.untouched(job.sample)), turns)


def _forbids(word: str, text: str) -> bool:
    return any(Reading(text).has(spelling, Edges.ANYTHING) for spelling in spellings(word))


def _as_read(text: str) -> str:
    return Reading(text).forms()[0].strip()


def _conflicts(samples: list[Sample]) -> Iterator[str]:
    """What no one answer could satisfy, among samples that ask the same thing."""

    def gathered(name: str) -> list[Any]:
        return [item for sample in samples for item in sample.fields.get(name, ())]

    choices = [
        [text for option in acceptable_texts(s.get("expected"), "") for text in spellings(option)]
        for s in samples
        if s.get("expected") is not None
    ]
    if choices and not set.intersection(*({_as_read(text) for text in texts} for texts in choices)):
        yield say("conflict.expected")
    if len({digest(s.get("expected_tool_calls")) for s in samples if s.get("expected_tool_calls") is not None}) > 1:
        yield say("conflict.calls")
    # Each expectation with the texts that would meet it. It conflicts only if all of them are forbidden.
    wanted = [spellings(word) for word in gathered("must_mention")] + choices
    for word in dict.fromkeys(gathered("must_not_mention")):
        if any(all(_forbids(word, text) for text in texts) for texts in wanted):
            yield say("conflict.word", word=word)
    calls = {
        comparable(name)
        for name in (*gathered("must_call"), *(call["name"] for call in gathered("expected_tool_calls")))
    }
    yield from (
        say("conflict.tool", tool=tool)
        for tool in dict.fromkeys(gathered("must_not_call"))
        if comparable(tool) in calls
    )


def audit(suite: Path, run: Path | None, with_judges: bool, page: Path | None = None) -> Audit:
    refuse_replacing_work(page)
    prepared = loading.prepare(suite, calls_agent=False)
    found: Audit = secrets.hide_within(_audit(prepared, Run.open(run) if run else None, with_judges))
    if page:
        write_file(page, pages.page("audit", found=found))
    return found


def _audit(prepared: Prepared, run: Run | None, with_judges: bool) -> Audit:
    jobs = {job.sample.id: job for job in prepared.jobs() if not job.sample.fault}
    grader = _Grader(prepared, with_judges)
    weak: dict[str, dict[str, None]] = defaultdict(dict)
    unjudged, unmeasured, judge_broke = set(), {}, False
    for agent, replies in _USELESS.items():
        for reply in replies:
            for record in grader.grade([(job, _useless_answer(job, reply, prepared.world)) for job in jobs.values()]):
                if record.status == "pass":
                    weak[record.id][agent] = None
                elif record.status == "error":
                    why = next(check.reason for check in record.checks if check.status == "error")
                    unmeasured[record.id] = why
                    judge_broke |= any("prompt" in (c.details or ()) and c.status == "error" for c in record.checks)
                elif record.status == "unjudged":
                    unjudged.add(record.id)
    alike: dict[str, list[Sample]] = defaultdict(list)
    for name, job in jobs.items():
        sample = job.sample
        asked = [part.input for part in job.turns or [sample]]
        spelling = [evened(as_text(question)).strip() for question in asked]
        alike[
            name
            if asked == [None]
            else digest(
                [
                    spelling,
                    sample.variables,
                    sample.get("context"),
                    sample.get("mock_responses"),
                    sample.fields.get("initial_state"),
                    sample.fields.get("simulated_user"),
                ]
            )
        ].append(sample)
    tried_nothing = prepared.world.is_real and not weak and unmeasured.keys() == jobs.keys()
    return Audit(
        suite=prepared.suite.name,
        verdict="incomplete" if judge_broke or tried_nothing else "fail" if weak else "pass",
        samples=len(jobs),
        weak_samples=[name for name in jobs if name in weak],
        weaknesses=[Weakness(n, list(weak[n]), str(jobs[n].sample.place())) for n in jobs if n in weak],
        resting_on_judges=[name for name in jobs if name in unjudged and name not in weak],
        unmeasured=unmeasured,
        duplicates=[[sample.id for sample in group] for group in alike.values() if len(group) > 1],
        contradictions=[
            Contradiction([s.id for s in group], why) for group in alike.values() for why in _conflicts(group)
        ],
        damage=_damage(jobs, run, grader, prepared.world) if run else None,
        warnings=prepared.suite.problems.warning_records(),
    )


def _ending_in(spoilt: Transcript, attempt: Attempt) -> Attempt:
    if not attempt.turns:
        return Attempt(spoilt)
    *earlier, last = attempt.turns
    return Attempt(spoilt, [*earlier, structs.replace(last, output=spoilt.output, data=spoilt.data, reply=None)])


def _damage(jobs: dict[str, Job], run: Run, grader: _Grader, world: World) -> Damage:
    """How many spoilt copies of passing answers the checks catch."""
    passing: dict[str, tuple[Job, Attempt]] = {}
    failing: set[str] = set()
    for stored in run.records():
        failing.update(check.name for check in stored.checks if check.status == "fail")
        if stored.status == "pass" and stored.id in jobs and len(passing) < _MOST_DAMAGED:
            passing.setdefault(stored.id, (jobs[stored.id], Attempt.of(stored.answer)))
    # Only an answer that passes today's checks can show what they catch.
    sound = [
        pair
        for pair, record in zip(passing.values(), grader.grade(list(passing.values())), strict=True)
        if record.status in ("pass", "unjudged")
    ]
    copies = []
    for index, (job, attempt) in enumerate(sound):
        others = (other.transcript for _, other in sound[index + 1 : index + 20] + sound[:20])
        for kind, spoilt in damaged(attempt.transcript, others):
            if spoilt.tool_calls != attempt.transcript.tool_calls:
                spoilt = world.played(job.sample, spoilt)
            copies.append((kind, job, _ending_in(spoilt, attempt)))
    made, caught, missed, ran = Counter[str](), Counter[str](), [], dict[str, None]()
    for (kind, _, _), record in zip(copies, grader.grade([(job, attempt) for _, job, attempt in copies]), strict=True):
        ran |= dict.fromkeys(check.name for check in record.checks if check.status != "skipped")
        failing.update(check.name for check in record.checks if check.status == "fail")
        if record.status in ("pass", "fail"):
            made[kind] += 1
            caught[kind] += record.status == "fail"
            if record.status == "pass":
                missed.append(MissedDamage(record.id, kind))
    return Damage(
        caught=rate(caught.total(), made.total()),
        by_kind={kind: rate(caught[kind], made[kind]) for kind in made},
        never_fail=[name for name in ran if name not in failing],
        missed=missed,
    )
