"""Answers that are already in the samples."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from evalsuite.acting.world import World
from evalsuite.config.suite import Job
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.problems import BadValue, Unmeasurable
from evalsuite.records.results import Answer
from evalsuite.records.sample import ANSWER_PARTS, INTERIM, SIGNALS, Sample
from evalsuite.records.transcript import Transcript, ends_in_silence, from_parts, join_turns
from evalsuite.targets.agent import Agent, Setup
from evalsuite.values.kinds import read_milliseconds
from evalsuite.values.quoting import as_text

_TOOL_KEYS, _SIGNALS = {"messages", "tool_calls"}, frozenset(SIGNALS)
_NOTHING = Transcript()


@register("target", reads_samples=True)
def recorded(*, _setup: Setup) -> Agent:
    """Runs nothing: the samples hold the answers."""
    return Recorded(_setup.world)


class Recorded(Agent):
    def __init__(self, world: World) -> None:
        self._world = world

    def trial_numbers(self, job: Job, repeats: int) -> Sequence[int]:
        return (job.sample.fields.get("trial", 0),)

    def known_answer(self, job: Job) -> Answer:
        try:
            if job.sample.fault:
                raise Unmeasurable(job.sample.fault)
            answer = _conversation_in(job, job.turns) if job.turns else Answer(_transcript_in(job.sample))
            if self._world.has_state:
                return replace(answer, transcript=self._world.played(job.sample, answer.transcript))
            return answer
        except Unmeasurable as error:
            return Answer(_with_signals(_NOTHING, job.sample), error=str(error))


def _conversation_in(job: Job, parts: list[Sample]) -> Answer:
    if not any(turn.fields.keys() & {"output", "messages"} for turn in parts):
        if any(step.turn is not None for step in job.steps):
            raise Unmeasurable(say("error.turn-without-output"))
        return Answer(_transcript_in(job.sample))
    turns = [_transcript_in(turn) for turn in parts]
    return Answer(_with_signals(join_turns([turn.input for turn in parts], turns), job.sample), turns)


def _transcript_in(sample: Sample) -> Transcript:
    fields = sample.fields
    if ANSWER_PARTS.isdisjoint(fields):
        return _with_signals(_NOTHING, sample)
    transcript = from_parts(
        fields | {"thinking": sample.columns["thinking"]} if "thinking" in sample.columns else fields
    )
    if sample.columns and isinstance(interim := sample.columns.get(INTERIM), list):
        transcript = replace(transcript, interim=list(map(as_text, interim)))
    # A whole reply saved under `output` reports its tools as it would have live.
    if type(output := transcript.data) is dict and transcript.tool_calls is None and output.keys() & _TOOL_KEYS:
        inner = from_parts(output)
        transcript = replace(
            transcript,
            output=inner.output if inner.output or ends_in_silence(inner) else transcript.output,
            messages=inner.messages,
            tool_calls=inner.tool_calls,
            thinking=inner.thinking or transcript.thinking,
            reply=inner.reply,
        )
    return _with_signals(transcript, sample)


def _with_signals(transcript: Transcript, sample: Sample) -> Transcript:
    """With the status, latency and so on that the sample records."""
    fields = sample.fields
    if "ttft_ms" in sample.columns:
        # Suites had columns of this name before it was a signal, so any other value stays a plain column.
        with suppress(BadValue):
            transcript = replace(transcript, ttft_ms=read_milliseconds(sample.columns["ttft_ms"]))
    if _SIGNALS.isdisjoint(fields):
        return transcript
    return replace(
        transcript,
        status=fields.get("status", transcript.status),
        latency_ms=fields.get("latency_ms", transcript.latency_ms),
        cost_usd=fields.get("cost_usd", transcript.cost_usd),
        input_tokens=fields.get("input_tokens", transcript.input_tokens),
        output_tokens=fields.get("output_tokens", transcript.output_tokens),
        timestamp=fields.get("timestamp", transcript.timestamp),
    )
