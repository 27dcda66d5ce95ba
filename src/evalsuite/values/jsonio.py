"""Writing JSON: whatever an agent returns can be stored."""

import dataclasses
import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from hashlib import blake2b
from typing import Any

import msgspec
import orjson

from evalsuite import limits
from evalsuite.problems import BadValue
from evalsuite.state import secrets
from evalsuite.state.context import known_secrets
from evalsuite.text.structures import NUMBER, WrittenFloat, decoder, structure_or_text, written_float


def plain(value: Any, depth: int = 0) -> Any:
    """A JSON-like copy of any value: models and dataclasses become mappings, the rest text."""
    if isinstance(value, float) and not math.isfinite(value):
        return None  # as it will be stored
    if value is None or type(value) in (bool, float, WrittenFloat):
        return value
    if depth > 2 * limits.NESTING:
        raise BadValue("too-deep.data")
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


def as_builtins(value: Any) -> Any:
    """Records as dicts and lists."""
    return msgspec.to_builtins(value, enc_hook=_encode_other)


def _as_written(value: Any) -> Any:
    if isinstance(value, WrittenFloat) and NUMBER.fullmatch(value.text):
        return msgspec.Raw(value.text.encode())
    return _encode_other(value)


_encoder = msgspec.json.Encoder(enc_hook=_as_written)
loads: Callable[[bytes | bytearray], Any] = msgspec.json.Decoder(float_hook=written_float).decode
"""The way back from `dumps`."""


def dumps(value: Any) -> bytes:
    """Numbers keep their digits, so that a stored answer grades as it did live."""
    try:
        return _encoder.encode(value)
    except (TypeError, ValueError):
        # JSON cannot hold half an emoji, or a key that is not text. Agents produce both.
        return _encoder.encode(_encodable(value))


def _encodable(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        fields = msgspec.structs.asdict(value).items()
        return msgspec.structs.replace(value, **{name: _encodable(item) for name, item in fields})
    if isinstance(value, list):
        return list(map(_encodable, value))
    if isinstance(value, dict):
        return {plain(str(key)): _encodable(item) for key, item in value.items()}
    return plain(value)


def holds_a_secret(encoded: bytes | bytearray) -> bool:
    return any(secret.encode(errors="replace") in encoded for secret in known_secrets())


def stored(value: Any, *, indent: bool = False) -> bytes:
    """One line (or an indented page) of JSON for a file or the screen, with secrets masked."""
    if holds_a_secret(encoded := dumps(value)):
        encoded = dumps(secrets.hide_within(loads(encoded)))
    return (msgspec.json.format(encoded) if indent else encoded) + b"\n"


def stored_lines(values: Sequence[Any]) -> bytes:
    """The same, a line for each value."""
    with suppress(TypeError, ValueError):
        if not holds_a_secret(lines := _encoder.encode_lines(values)):
            return lines
    return b"".join(map(stored, values))


def readable(value: Any, sort_keys: bool = False) -> str:
    return json.dumps(
        plain(value) if sort_keys else value, ensure_ascii=False, default=_encode_other, sort_keys=sort_keys
    )


def _with_long_integers_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_long_integers_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_long_integers_as_text, value))
    return str(value) if type(value) is int and not -(10**17) < value < 10**18 else value


def digest(value: Any, size: int = 6) -> str:
    """Ids and fingerprints are made with this, so the bytes that it hashes, which orjson writes, must never change."""
    try:
        encoded = orjson.dumps(value, _encode_other, orjson.OPT_SORT_KEYS)
    except TypeError:
        encoded = orjson.dumps(_with_long_integers_as_text(plain(value)), _encode_other, orjson.OPT_SORT_KEYS)
    return blake2b(encoded, digest_size=size).hexdigest()


def nests_too_deeply(text: str) -> bool:
    """Whether a text is JSON that is nested past the limit."""
    if not (limits.may_be_too_deep(text) and text.lstrip()[:1] in "[{"):
        return False
    try:
        return limits.is_too_deep(decoder.decode(text))
    except (ValueError, RecursionError) as error:
        return isinstance(error, RecursionError)


def structure_or_literal(value: Any) -> Any:
    """The same, also for Python's spelling with single quotes, which pandas and LangChain write."""
    value = structure_or_text(value)
    if isinstance(value, str) and value[:1] in ("{", "[") and "'" in value and len(value) < 100_000:
        import ast

        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return plain(ast.literal_eval(value))
    return value
