"""Rows from JSON Lines and JSON, without holding the file in memory."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

from evalsuite import limits
from evalsuite.documents.typing_slips import too_deep
from evalsuite.i18n import say
from evalsuite.problems import Place, Problem, SuiteError, mistake, refuse
from evalsuite.samples.source import Row, Rows
from evalsuite.text.structures import written_float
from evalsuite.values.kinds import describe

_CHUNK = 1 << 16
_GAP = re.compile(r"[\s,]*")
_WRAPPERS = ("samples", "data", "records", "rows", "items", "results", "logs", "examples", "cases", "tests")
_OF_A_RECORD = {"id", "input", "output", "status", "messages"}
_MEMBER = re.compile(r'[\s{,]*"((?:[^"\\]|\\.)*)"\s*:\s*')
_LIST_OF_RECORDS = re.compile(r"\[\s*\{")


def too_long(place: Place, fix: str) -> SuiteError:
    return refuse("record-too-long", place, fix, megabytes=limits.RECORD_BYTES // 10**6)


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
            room = limits.RECORD_BYTES - len(block.rpartition("\n")[2])
            if len(rest_of_line := stream.readline(room)) == room or limits.is_too_long(rest_of_line):
                raise too_long(Place(name), say("record-too-long.one-a-line"))
            yield io.StringIO(block + rest_of_line)

    return chain.from_iterable(blocks())


def _row(value: Any, line: int, text: str, may_be_too_deep: bool) -> Row:
    if type(value) is not dict:
        return mistake("not-a-record", found=describe(value)), line, text
    if may_be_too_deep and limits.is_too_deep(value):
        return too_deep(), line, text
    return value, line, text


def _invalid(error: Exception) -> Problem:
    if isinstance(error, _RepeatedKey):
        return mistake("repeated-key.record", key=error)
    if not isinstance(error, json.JSONDecodeError):
        return too_deep() if isinstance(error, RecursionError) else mistake("number-too-long")
    near = error.doc[max(0, error.pos - 1) : error.pos + 1]
    fix = say("bad-json.punctuation")
    if set(near) & set("“”‘’'：，"):
        fix = say("bad-json.full-width")
    return mistake("bad-json", fix=fix, column=error.colno)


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
        yield _row(value, number, text, limits.may_be_too_deep(text))


class _TooLong(Exception):
    pass


class _Scanner:
    """Takes one JSON value after another from a stream, holding no more of it than the value needs."""

    def __init__(self, stream: IO[str], name: str) -> None:
        self._stream, self._name = stream, name
        self._buffer, self._position, self.line = "", 0, 1

    def _refill(self) -> bool:
        more = self._stream.read(max(_CHUNK, len(self._buffer) - self._position))
        self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def skip(self, size: int) -> None:
        self.line += self._buffer.count("\n", self._position, self._position + size)
        self._position += size

    def peek(self) -> str:
        """The next character that is no space or comma, or "" at the end."""
        while True:
            self.skip(len((_GAP.match(self._buffer, self._position) or [""])[0]))
            if self._position < len(self._buffer) or not self._refill():
                return self._buffer[self._position : self._position + 1]

    def value(self) -> tuple[Any, str]:
        """The next value and its text. One that is too long is left where it is."""
        while True:
            try:
                value, end = decoder.raw_decode(self._buffer, self._position)
            except (ValueError, RecursionError) as error:
                offset = getattr(error, "pos", self._position) - self._position
                is_cut_off = len(self._buffer) - self._position - offset < 16 or "Unterminated" in str(error)
                if is_cut_off and len(self._buffer) - self._position > limits.RECORD_BYTES:
                    raise _TooLong from None
                if not (is_cut_off and self._refill()):
                    raise self._refusal(error, self._position + offset) from None
            else:
                if limits.is_too_long(text := self._buffer[self._position : end]):
                    raise _TooLong
                self.skip(len(text))
                return value, text

    def _refusal(self, error: Exception, at: int) -> SuiteError:
        buffer, fault = self._buffer, _invalid(error)
        source = buffer[buffer.rfind("\n", 0, at) + 1 : at + 200].partition("\n")[0]
        place = Place(self._name, self.line + buffer.count("\n", self._position, at), source[-400:])
        return SuiteError(fault.at(place))

    def enter_wrapped_list(self) -> bool:
        """Goes past the opening of an object, up to the list of records that it wraps, if it is such an object."""
        position = self._position
        with suppress(ValueError, RecursionError):
            while (member := _MEMBER.match(self._buffer, position)) and member[1] not in _OF_A_RECORD:
                if member[1] in _WRAPPERS and _LIST_OF_RECORDS.match(self._buffer, member.end()):
                    self.skip(member.end() - self._position)
                    return True
                position = decoder.raw_decode(self._buffer, member.end())[1]
        return False

    def leave_wrapper(self) -> None:
        while self.peek() == '"':
            key = self.value()[0]
            self.skip(self.peek() == ":")
            if self.peek() and ((isinstance(self.value()[0], list) and key in _WRAPPERS) or key in _OF_A_RECORD):
                raise _TooLong  # it was one record after all, or has two lists
        if self.peek() != "}":
            raise _cut_short(Place(self._name, self.line))
        self.skip(1)


def _cut_short(place: Place) -> SuiteError:
    return refuse("cut-short", place)


def json_rows(stream: IO[str], name: str) -> Rows:
    """The items of a list, or objects one after another, or the list inside one wrapping object."""
    scanner = _Scanner(stream, name)
    try:
        if scanner.peek() == "{":
            yield from _first_object(scanner, name)
        while start := scanner.peek():
            yield from _items(scanner, name) if start == "[" else [_next_row(scanner)]
    except _TooLong:
        raise too_long(Place(name, scanner.line), say("record-too-long.as-list")) from None


def _next_row(scanner: _Scanner) -> Row:
    line, (value, text) = scanner.line, scanner.value()
    return _row(value, line, text, limits.may_be_too_deep(text))


def _items(scanner: _Scanner, name: str) -> Rows:
    scanner.skip(1)
    while (start := scanner.peek()) != "]":
        if not start:
            raise _cut_short(Place(name, scanner.line))
        yield _next_row(scanner)
    scanner.skip(1)


def _first_object(scanner: _Scanner, name: str) -> Rows:
    """Only all of its keys tell a wrapper from a record, so it is streamed only when it is too long to be a record."""
    try:
        line, (value, text) = scanner.line, scanner.value()
    except _TooLong:
        if not scanner.enter_wrapped_list():
            raise
        yield from _items(scanner, name)
        scanner.leave_wrapper()
        return
    may_be_too_deep, wrapped = limits.may_be_too_deep(text), _wrapped(value)
    yield from (_row(item, line, "" if wrapped else text, may_be_too_deep) for item in wrapped or [value])


def _wrapped(value: Any) -> list[Any] | None:
    if not isinstance(value, dict) or value.keys() & _OF_A_RECORD:
        return None
    lists = [value[key] for key in _WRAPPERS if isinstance(value.get(key), list)]
    return lists[0] if len(lists) == 1 and all(isinstance(item, dict) for item in lists[0]) else None
