"""What `try` prints: each reply as it came, and what was read from it."""

import click

from evalsuite.i18n import say
from evalsuite.metrics.wording import value_of
from evalsuite.records.changes import path_text
from evalsuite.records.inspections import Tried
from evalsuite.records.transcript import Transcript
from evalsuite.reports.lines import Lines, line_of, marked, table
from evalsuite.values.quoting import as_text

_FIRST_LINES, _LAST_LINES, _WIDTH = 14, 6, 300


def _raw(reply: str) -> Lines:
    lines = [
        f"  │ {line_of(line, 2000 if chr(10) not in reply.strip() else _WIDTH)}"
        for line in reply.split("\n")
        if line.strip()
    ]
    if (left_out := len(lines) - _FIRST_LINES - _LAST_LINES) > 1:
        lines[_FIRST_LINES:-_LAST_LINES] = ["  │ " + say("try.left-out", n=left_out)]
    yield from lines


def _read(transcript: Transcript) -> Lines:
    rows = [[say("try.answer"), transcript.output], [say("try.thinking"), transcript.thinking]]
    for call in transcript.tool_calls or ():
        outcome = f"✗ {call.error}" if call.error else "" if call.result is None else f"→ {as_text(call.result)}"
        rows.append([say("try.call"), f"{call.name}({as_text(call.arguments)}) {outcome}"])
    if not transcript.tool_calls:
        none = say("try.calls-unknown") if transcript.tool_calls is None else say("calls.none")
        rows.append([say("try.call"), none])
    passages = transcript.context if isinstance(transcript.context, list) else [transcript.context]
    rows += [[say("try.context"), as_text(passage)] for passage in passages if passage]
    rows.append([say("try.status"), transcript.status])
    for label, metric, amount in (
        (say("try.latency"), "latency_ms.max", transcript.latency_ms),
        (say("try.first-text"), "ttft_ms.max", transcript.ttft_ms),
        (say("try.tokens"), "tokens.total", transcript.tokens),
        (say("try.cost"), "cost_usd.total", transcript.cost_usd),
    ):
        rows.append([label, None if amount is None else value_of(metric, amount)])
    yield from table([[str(label), line_of(text, 2000) or '""'] for label, text in rows if text is not None])


def _kept_as_lines(text: str) -> Lines:
    """Lines to copy into a suite keep their indentation."""
    yield from (" " * (len(line) - len(line.lstrip(" "))) + line_of(line, 2000) for line in text.split("\n"))


def tried_lines(tried: Tried) -> Lines:
    for turn in tried.turns:
        yield click.style(say("try.sent", text=line_of(turn.input)), bold=True)
        for reply in turn.replies:
            yield say("try.raw")
            yield from _raw(reply)
        if turn.transcript:
            yield say("try.read")
            yield from _read(turn.transcript)
    for change in tried.transcript.state.changes if tried.transcript.state else ():
        yield "  " + line_of(f"{path_text(change.path)}: {as_text(change.before)} → {as_text(change.after)}")
    if tried.error:
        yield marked("error")
        yield from _kept_as_lines(tried.error)
    for advice in tried.advice:
        yield ""
        yield from _kept_as_lines(advice)
