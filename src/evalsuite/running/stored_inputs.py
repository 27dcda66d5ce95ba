"""Gets the question back out of a stored result."""

from typing import Any

from evalsuite.core.records import TrialRecord


def question_of(record: TrialRecord) -> dict[str, Any]:
    """A sample's `input` or `turns`; empty when the record has neither."""
    if record.get("turn_inputs"):
        return {"turns": [{"input": asked} for asked in record["turn_inputs"]]}
    if record.get("input") is not None:
        return {"input": record["input"]}
    spoken = [m for m in record["transcript"].get("messages", ()) if m["role"] != "system"]
    if not (asked := [index for index, message in enumerate(spoken) if message["role"] == "user"]):
        return {}
    return {"input": spoken[0]["content"] if asked[-1] == 0 else spoken[: asked[-1] + 1]}
