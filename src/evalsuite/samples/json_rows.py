"""Rows from JSON Lines and JSON, without holding the file in memory."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

from evalsuite.core import limits
from evalsuite.core.kinds import describe
from evalsuite.core.problems import Place, refuse
from evalsuite.samples.source import Malformed, Row, Rows
from evalsuite.text.structures import written_float

_CHUNK = 1 << 16
_GAP = re.compile(r"[\s,]*")
_WRAPPERS = ("samples", "data", "records", "rows", "items", "results", "logs", "examples", "cases", "tests")
_SHORTEST_TOO_DEEP = 2 * limits.NESTING
_TOO_LONG = f"One record is longer than the limit of {limits.RECORD_CHARACTERS // 10**6} MB."
_TOO_DEEP = f"This record is nested more than {limits.NESTING} levels deep."


class _RepeatedKey(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise _RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return entries


decoder = json.JSONDecoder(parse_float=written_float, object_pairs_hook=_object)


def bounded_lines(stream: IO[str], name: str) -> Iterator[str]:
    def blocks() -> Iterator[IO[str]]:
        while block := stream.read(_CHUNK):
            room = limits.RECORD_CHARACTERS - len(block.rpartition("\n")[2])
            if len(rest_of_line := stream.readline(room)) == room:
                raise refuse(_TOO_LONG, "Put each record on a line of its own.", Place(name))
            yield io.StringIO(block + rest_of_line)

    return chain.from_iterable(blocks())


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING):
        inside = (item for v in level for item in (v.values() if isinstance(v, dict) else v))
        if not (level := [item for item in inside if isinstance(item, dict | list)]):
            return False
    return True


def _row(value: Any, line: int, text: str) -> Row:
    if type(value) is not dict:
        fix = 'Write each record as {"input": "...", "expected": "..."}.'
        return Malformed(f"A record is a set of named values, but this is {describe(value)}.", fix), line, text
    if len(text) > _SHORTEST_TOO_DEEP and text.count("{") + text.count("[") > limits.NESTING and _too_deep(value):
        return Malformed(_TOO_DEEP), line, text
    return value, line, text


def _invalid(error: Exception) -> Malformed:
    if isinstance(error, _RepeatedKey):
        return Malformed(f"`{error}` is given twice in this record.", "Keep one.")
    if not isinstance(error, json.JSONDecodeError):
        return Malformed(_TOO_DEEP if isinstance(error, RecursionError) else "A number here is too long.")
    near = error.doc[max(0, error.pos - 1) : error.pos + 1]
    fix = "Look for a missing or extra comma, quote or bracket."
    if set(near) & set("“”‘’'：，"):
        fix = 'JSON needs straight double quotes ("), and ordinary colons and commas.'
    return Malformed(f"This is not valid JSON, at character {error.colno}.", fix)


def jsonl_rows(lines: Iterable[str], first_line: int = 1) -> Rows:
    """The lines are decoded with `surrogateescape`: a line torn inside a character is just a malformed line."""
    parse = decoder.raw_decode
    for number, line in enumerate(lines, first_line):
        text = line.strip().lstrip("\ufeff")
        if not text or text[0] == "#":
            continue
        try:
            value, end = parse(text)
            if end != len(text) and text[end:] != ",":
                raise json.JSONDecodeError("Extra data", text, end)
        except (ValueError, RecursionError) as error:
            yield _invalid(error), number, text.encode(errors="replace").decode()
            continue
        if not text.isascii():
            text.encode()  # a whole record that cannot be decoded means that the encoding is wrong
        yield _row(value, number, text)


def json_rows(stream: IO[str], name: str) -> Rows:
    """The items of a list, or objects one after another, or the list inside one wrapping object."""
    buffer, position, line, in_list, count = "", 0, 1, False, 0

    def refill() -> bool:
        nonlocal buffer, position
        if len(buffer) - position > limits.RECORD_CHARACTERS:
            raise refuse(_TOO_LONG, "Save the records as a list, or one on each line.", Place(name, line))
        more = stream.read(max(_CHUNK, len(buffer) - position))
        buffer, position = buffer[position:] + more, 0
        return bool(more)

    while True:
        gap = (_GAP.match(buffer, position) or [""])[0]
        line, position = line + gap.count("\n"), position + len(gap)
        if position == len(buffer):
            if refill():
                continue
            if in_list:
                raise refuse(
                    "The file ends before its list does.", "It was cut short, or lacks a ].", Place(name, line)
                )
            return
        if buffer[position] == "[]"[in_list]:
            in_list, position = not in_list, position + 1
            continue
        try:
            value, end = decoder.raw_decode(buffer, position)
        except (ValueError, RecursionError) as error:
            at = getattr(error, "pos", position)
            cut_off = len(buffer) - at < 16 or "Unterminated" in str(error)
            at -= position
            if cut_off and refill():
                continue
            at += position
            source = buffer[buffer.rfind("\n", 0, at) + 1 : at + 200].partition("\n")[0]
            fault = _invalid(error)
            place = Place(name, line + buffer.count("\n", position, at), source[-400:])
            raise refuse(fault.message, fault.fix, place) from None
        text, position, count = buffer[position:end], end, count + 1
        wrapped = _wrapped(value) if count == 1 and not in_list else None
        yield from (_row(item, line, "") for item in wrapped) if wrapped else [_row(value, line, text)]
        line += text.count("\n")


def _wrapped(value: Any) -> list[Any] | None:
    if not isinstance(value, dict) or value.keys() & {"id", "input", "output", "status", "messages"}:
        return None
    lists = [value[key] for key in _WRAPPERS if isinstance(value.get(key), list)]
    return lists[0] if len(lists) == 1 and all(isinstance(item, dict) for item in lists[0]) else None
