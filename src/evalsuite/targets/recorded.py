"""Answers that are already in the samples."""

from evalsuite.core.registry import target
from evalsuite.core.sample import ANSWER_PARTS, INTERIM, SIGNALS, Sample
from evalsuite.core.text import as_text
from evalsuite.core.transcript import Transcript, ends_in_silence, from_parts
from evalsuite.targets.agent import Agent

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
        transcript.interim = list(map(as_text, interim))
    # A whole reply saved under `output` reports its tools as it would have live.
    if type(output := transcript.data) is dict and transcript.tool_calls is None and output.keys() & _TOOL_KEYS:
        inner = from_parts(output)
        transcript.messages, transcript.tool_calls = inner.messages, inner.tool_calls
        transcript.thinking, transcript.reply = inner.thinking or transcript.thinking, inner.reply
        if inner.output or ends_in_silence(inner):
            transcript.output = inner.output
    return transcript if _SIGNALS.isdisjoint(fields) else with_signals(transcript, sample)


def with_signals(transcript: Transcript, sample: Sample) -> Transcript:
    get = sample.fields.get
    transcript.status, transcript.latency_ms, transcript.cost_usd = get("status"), get("latency_ms"), get("cost_usd")
    transcript.input_tokens, transcript.output_tokens = get("input_tokens"), get("output_tokens")
    transcript.timestamp = get("timestamp")
    return transcript
