"""Lines of JSON, compressed into a page so that it stays under 3 MB."""

import base64
import zlib
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from evalsuite.values.jsonio import dumps, holds_a_secret, loads, stored
from evalsuite.values.quoting import shorten

_MOST_PACKED, _MOST_UNPACKED, _STEP = 1_850_000, 24_000_000, 100_000
_LONGEST_LINE, _SHORTEST_CUT = 1_000_000, 240

# Links and causes are found by these.
_NEVER_CUT, _LONGEST_NAME = ("id", "name", "status"), 100_000


class _Squeeze(NamedTuple):
    level: int
    longest_wanted: int
    longest_other: int
    """The characters that are kept of a text."""


_SQUEEZES = (_Squeeze(1, 50_000, 50_000), _Squeeze(6, 50_000, 2000), _Squeeze(6, 8000, 240), _Squeeze(6, 1000, 240))
Lines = Callable[[], Iterable[bytes]]


class Packed(NamedTuple):
    text: str
    lines: list[bytes]
    """Those that it holds."""
    has_all: bool


def pack(wanted: Lines, others: Lines = tuple) -> Packed:
    """Long texts are cut before any line is left out, and those of the `others` before those that are `wanted`."""
    for squeeze in _SQUEEZES:
        parts = ((wanted, squeeze.longest_wanted), (others, squeeze.longest_other))
        compressed, lines, has_all = _filled(
            (_cut(_hidden(line), most) for part, most in parts for line in part()), squeeze.level
        )
        if has_all:
            break
    return Packed(base64.b64encode(compressed).decode(), lines, has_all)


def pack_numbers(groups: dict[str, list[int]]) -> str:
    """Rising numbers, stored as the steps between them, which compress far better."""
    steps = {name: [b - a for a, b in pairwise([0, *numbers])] for name, numbers in groups.items()}
    return base64.b64encode(zlib.compress(dumps(steps))).decode()


def _filled(lines: Iterable[bytes], level: int) -> tuple[bytes, list[bytes], bool]:
    compressor, compressed = zlib.compressobj(level), bytearray()
    held: list[bytes] = []
    size = flushed = 0
    for line in lines:
        if size - flushed + len(line) > _STEP:
            compressed += compressor.flush(zlib.Z_SYNC_FLUSH)
            flushed = size
        if len(line) > _LONGEST_LINE:
            continue  # one giant must not cost the others their place
        if len(compressed) + len(line) // 2 > _MOST_PACKED or size + len(line) > _MOST_UNPACKED:
            return bytes(compressed + compressor.flush()), held, False
        compressed += compressor.compress(line)
        held.append(line)
        size += len(line)
    return bytes(compressed + compressor.flush()), held, True


def _hidden(line: bytes) -> bytes:
    """The editor knows of keys that the run did not."""
    return stored(loads(line)) if holds_a_secret(line) else line


def _cut(line: bytes, longest: int) -> bytes:
    if len(line) <= longest:
        return line
    whole = loads(line)
    short = _shortened(whole, longest)
    cut = line if short == whole else dumps(short | {"is_cut": True}) + b"\n"
    return _cut(cut, longest // 4) if len(cut) > _LONGEST_LINE and longest > _SHORTEST_CUT else cut


def _shortened(value: Any, longest: int) -> Any:
    if isinstance(value, dict):
        return {
            key: item if key in _NEVER_CUT and len(str(item)) <= _LONGEST_NAME else _shortened(item, longest)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_shortened(item, longest) for item in value]
    return shorten(value, longest) if isinstance(value, str) else value
