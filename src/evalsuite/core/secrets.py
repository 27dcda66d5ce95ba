"""Keeps keys and header values out of everything that is stored or shown."""

import json
import re
from typing import Any

MASK = "[hidden]"
# Shorter values ("x", "none") are placeholders, and masking them would damage ordinary text.
_SHORTEST = 6
_SECRET_LINE = re.compile(
    r"""(?i)((?:api[-_ ]?key|authorization)["']?[\s:：=]+|(?:\b|_)(?:key|token|secret|headers)["']?\s*[:：=]\s*)"""
    r"""(?![\s"']*\$\{)(?=\S).*"""
)
_KEY_LIKE = re.compile(r"(?<=Bearer )[\w.-]{8,}|\bsk-[\w-]{8,}")

known: list[str] = []


def register(value: str) -> None:
    """Hide this value from now on, also without its scheme ("Bearer") and as JSON would escape it."""
    value = value.strip()
    for form in (value, value.rpartition(" ")[2], json.dumps(value)[1:-1]):
        if len(form) >= _SHORTEST and form not in known:
            known.append(form)
    known.sort(key=len, reverse=True)


def hide(text: str) -> str:
    for secret in known:
        text = text.replace(secret, MASK)
    return text


def hide_within(value: Any) -> Any:
    """A copy of JSON-like data with every secret masked."""
    if isinstance(value, str):
        return hide(value)
    if isinstance(value, dict):
        return {hide(key): hide_within(item) for key, item in value.items()}
    if isinstance(value, list):
        return [hide_within(item) for item in value]
    return value


def hide_in_source(line: str) -> str:
    """A suite's line fit to quote, even when the suite is too broken to tell what its secrets are."""
    return hide(_SECRET_LINE.sub(rf"\1{MASK}", line))


def hide_in_message(message: str) -> str:
    """A mistyped key may be quoted as an unknown word before anything has registered it."""
    return hide(_KEY_LIKE.sub(MASK, message))


def was_masked(encoded: bytes) -> bool:
    return MASK.encode() in encoded
