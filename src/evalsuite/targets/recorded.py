"""Answers that are already in the samples."""

from msgspec.structs import replace

from evalsuite.plugins.registry import target
from evalsuite.records.sample import ANSWER_PARTS, INTERIM, SIGNALS, Sample
from evalsuite.records.transcript import Transcript, ends_in_silence, from_parts
from evalsuite.targets.agent import Agent
from evalsuite.values.quoting import as_text

_TOOL_KEYS, _SIGNALS = {"messages", "tool_calls"}, frozenset(SIGNALS)


@target
def recorded() -> Agent:
    """Runs nothing: the samples hold the answers."""
    return Agent()


def recorded_answer(sample: Sample) -> Transcript:
    fields = sample.fields
    if ANSWER_PARTS.isdisjoint(fields):
        return with_signals(Transcript(), sample)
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
    return with_signals(transcript, sample)


def with_signals(transcript: Transcript, sample: Sample) -> Transcript:
    """With the status, latency and so on that the sample records."""
    fields = sample.fields
    if _SIGNALS.isdisjoint(fields):
        return transcript
    return replace(transcript, **{name: fields[name] for name in SIGNALS if name in fields})
