"""Keeps keys and header values out of everything that is stored or shown."""

import json
import re
from typing import Any

from msgspec import Struct, structs

from evalsuite.state.context import current, known_secrets

MASK = "[hidden]"
# Shorter values ("x", "none") are placeholders, and masking them would damage ordinary text.
_SHORTEST = 6
_SECRET_LINE = re.compile(
    r"""(?i)((?:api[-_ ]?key|authorization)["']?[\s:：=]+|(?:\b|_)(?:key|token|secret|headers)["']?\s*[:：=]\s*)"""
    r"""(?![\s"']*\$\{)(?=\S).*"""
)
_KEY_LIKE = re.compile(r"(?<=Bearer )[\w.-]{8,}|\bsk-[\w-]{8,}")

_PLAIN_WORD = re.compile(r"[A-Z]?[a-z_. -]{1,24}")
_OUR_TEXTS = {
    *("verdict", "state", "role", "type", "name", "turn_of", "metric", "key", "code", "test", "fail_on", "cut_short"),
    *("reasons", "notes", "summary", "advice", "rule", "message", "fix", "success_statuses"),
}
"""Keys whose values we write. Whatever these quote of the user's was masked when it was put in."""
_OUR_WORDS = {
    *("skipped", "success", "truncated", "refused", "waiting", "yellow", "no_data"),
    *("regressed", "unclear", "improved", "unchanged"),
}
_THEIR_DATA = {
    "expected",
    "vars",
    "context",
    "data",
    "arguments",
    "result",
    "details",
    "description",
    "changes",
    "inputs",
}


def register(value: str) -> None:
    """Hide this value from now on, also without its scheme ("Bearer") and as JSON would escape it."""
    value, known = value.strip(), current().secrets
    for form in (value, value.rpartition(" ")[2], json.dumps(value)[1:-1]):
        if len(form) >= _SHORTEST and form not in known:
            known.append(form)
    known.sort(key=len, reverse=True)


def hide(text: str) -> str:
    for secret in known_secrets():
        text = text.replace(secret, MASK)
    return text


def part_of(text: str, start: int, end: int) -> str:
    """`text[start:end]`, with any secret that it cuts through masked. A piece of one would not be recognised later."""
    for secret in known_secrets():
        if 0 <= (at := text.find(secret, max(0, start - len(secret) + 1))) < start:
            return MASK + part_of(text, min(end, at + len(secret)), end) if start < end else ""
        if 0 <= (at := text.find(secret, max(0, end - len(secret) + 1))) < end:
            return part_of(text, start, at) + MASK if start < end else ""
    return text[start:end]


def hide_within(value: Any, key: str = "", is_theirs: bool = False) -> Any:
    """A copy of a record or of JSON-like data with every secret masked.

    A header's value may be a plain word, such as `status`. That is masked in what users and agents wrote, but never in
    a key or in our own words. Any other secret is masked wherever it stands.
    """
    if isinstance(value, str):
        is_ours = not is_theirs and (key in _OUR_TEXTS or (key in ("status", "result") and value in _OUR_WORDS))
        return _hide_all_but_words(value) if is_ours else hide(value)
    is_theirs = is_theirs or key in _THEIR_DATA
    if isinstance(value, dict):
        return {_hide_all_but_words(name): hide_within(item, name, is_theirs) for name, item in value.items()}
    if isinstance(value, Struct):
        fields = structs.asdict(value).items()
        return structs.replace(value, **{name: hide_within(item, name, is_theirs) for name, item in fields})
    if isinstance(value, list):
        return [hide_within(item, key, is_theirs) for item in value]
    return value


def _hide_all_but_words(text: str) -> str:
    for secret in known_secrets():
        if secret in text and not _PLAIN_WORD.fullmatch(secret):
            text = text.replace(secret, MASK)
    return text


def hide_in_source(line: str) -> str:
    """A suite's line fit to quote, even when the suite is too broken to tell what its secrets are."""
    return hide(_SECRET_LINE.sub(rf"\1{MASK}", line))


def hide_in_message(message: str) -> str:
    """A mistyped key may be quoted as an unknown word before anything has registered it."""
    return hide(_KEY_LIKE.sub(MASK, message))


def was_masked(encoded: bytes) -> bool:
    return MASK.encode() in encoded
