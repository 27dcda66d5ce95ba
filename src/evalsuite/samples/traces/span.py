"""The one shape that every export's spans take."""

import base64
import re
from typing import Any

from msgspec import Struct

from evalsuite.samples.timestamps import read_timestamp

Raw = dict[str, Any]
FINAL_OUTPUT = "output.is_final"
"""Marks an `output.value` that is the answer whatever its shape, and not the agent's state."""
_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]*)")


class Span(Struct):
    trace_id: str
    id: str
    parent: str
    name: str
    start_ns: int
    end_ns: int
    attributes: Raw
    resource: Raw
    error: str | None
    columns: Raw = {}
    """What a platform says of the whole trace, such as its user."""


class Note(Struct):
    """An event of a span, or a log record that names one. Either may hold messages."""

    trace_id: str
    span_id: str
    name: str
    at_ns: int
    attributes: Raw
    body: Any = None


def read_id(written: str | int | None, digits: int = 16) -> str:
    if isinstance(written, int):
        return f"{written:0{digits}x}" if written else ""
    text = written or ""
    return found[1].lower() if (found := _HEX.fullmatch(text)) else base64.b64decode(text, b"-_").hex()


def read_ns(written: Any) -> int:
    if str(written).isdecimal() and int(written) > 10**17:
        return int(written)
    return round(read_timestamp(written) * 1e6) * 1000
