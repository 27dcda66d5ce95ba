"""Writing JSON: whatever an agent returns can be stored."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum
from hashlib import blake2b
from typing import Any

import orjson

from evalsuite.core import limits, secrets
from evalsuite.core.problems import BadValue
from evalsuite.text.structures import WrittenFloat, structure_or_text

_PAGE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_INDENT_2


def plain(value: Any, depth: int = 0) -> Any:
    """A JSON-like copy of any value: models and dataclasses become mappings, the rest text."""
    if value is None or type(value) in (bool, float, WrittenFloat):
        return value
    if depth > 2 * limits.NESTING:
        raise BadValue("The data is nested too deeply, or contains itself.")
    if isinstance(value, Enum):
        return plain(value.value, depth + 1)
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Mapping):
        return {plain(str(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    for method in ("model_dump", "to_dict", "tolist"):
        if callable(getattr(value, method, None)) and not isinstance(value, type):
            return plain(getattr(value, method)(), depth + 1)
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name), depth + 1) for field in dataclasses.fields(value)}
    return str(value)


def _encode_other(value: Any) -> Any:
    return float(value) if isinstance(value, float) else plain(value)


def dumps(value: Any, option: int = 0) -> bytes:
    try:
        return orjson.dumps(value, _encode_other, option)
    except TypeError:
        # orjson refuses half an emoji, keys that are not text and integers past 64 bits. Agents produce all three.
        text = json.dumps(plain(value), ensure_ascii=False, sort_keys=bool(option & orjson.OPT_SORT_KEYS))
        return orjson.dumps(json.loads(text, parse_int=_storable_integer), None, option)


def _storable_integer(digits: str) -> int | str:
    return int(digits) if len(digits) < 19 else digits


def _holds_a_secret(encoded: bytes | bytearray) -> bool:
    return any(secret.encode(errors="replace") in encoded for secret in secrets.known)


def stored(value: Any, *, indent: bool = False) -> bytes:
    """One line (or an indented page) of JSON for a file or the screen, with secrets masked."""
    option = _PAGE if indent else orjson.OPT_APPEND_NEWLINE
    encoded = dumps(value, option)
    return dumps(secrets.hide_within(orjson.loads(encoded)), option) if _holds_a_secret(encoded) else encoded


def stored_lines(values: Sequence[Any]) -> bytearray:
    """The same, a line for each value."""
    # Added one at a time, as each of orjson's results holds on to a buffer many times its size.
    lines = bytearray()
    for value in values:
        lines += dumps(value, orjson.OPT_APPEND_NEWLINE)
    return bytearray().join(map(stored, values)) if _holds_a_secret(lines) else lines


def readable(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=_encode_other)


def digest(value: Any, size: int = 6) -> str:
    return blake2b(dumps(value, orjson.OPT_SORT_KEYS), digest_size=size).hexdigest()


def structure_or_literal(value: Any) -> Any:
    """The same, also for Python's spelling with single quotes, which pandas and LangChain write."""
    value = structure_or_text(value)
    if isinstance(value, str) and value[:1] in ("{", "[") and "'" in value and len(value) < 100_000:
        import ast

        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return plain(ast.literal_eval(value))
    return value
