"""A model's thinking, where it comes as tags in the text of a reply."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evalsuite.text.lazy import lazy_pattern
from evalsuite.text.looks import visible
from evalsuite.text.structures import embedded, structure_or_text

_NAMES = "thinking|think|reasoning"
_OPENING = lazy_pattern(rf"[\s\ufeff\u200b]*<({_NAMES})>", re.IGNORECASE)
_TAG = lazy_pattern(r"</?(?:think|thinking)>", re.IGNORECASE)
_CODE = r"```(?:[^`]|`(?!``))*+```|`[^`\n]{1,200}`"
_NAMED = lazy_pattern(rf"<[^\w\s]{{0,6}}(?:{_NAMES})|(?:{_NAMES})[^\w\s]{{0,3}}>", re.IGNORECASE)


class Reply(NamedTuple):
    thinking: str
    answer: str | None
    """None when the reply stops inside its thinking."""


def split_thinking(reply: str) -> Reply | None:
    """None for a reply that has no thinking, which is then all answer."""
    if "<" not in reply:
        return None
    thoughts: list[str] = []
    position = 0
    # Some servers put the opening tag in the prompt, so that the reply has only the closing one.
    if not _OPENING.match(reply) and (closing := next(_tags_in_prose(reply), None)) and "/" in closing[0]:
        thoughts, position = [reply[: closing.start()]], closing.end()
    while opening := _OPENING.match(reply, position):
        closing = next(_outside_code(f"</{opening[1]}>", reply, opening.end(), len(reply)), None)
        # A stray code mark in the thinking can seem to pair with one in the answer.
        closing = closing or re.compile(f"</{opening[1]}>", re.IGNORECASE).search(reply, opening.end())
        if closing is None:
            return Reply(join_thoughts([*thoughts, reply[opening.end() :]]), None)
        thoughts.append(reply[opening.end() : closing.start()])
        position = closing.end()
    return Reply(join_thoughts(thoughts), reply[position:].lstrip()) if thoughts else None


def join_thoughts(thoughts: list[str]) -> str:
    return "\n\n".join(thought.strip() for thought in thoughts if visible(thought).strip())


def without_later_blocks(answer: str) -> str:
    """For a judge's reply, where a block further on is its thinking or a quotation, and so never its verdict."""
    kept, position, opened = [], 0, None
    for tag in _tags_in_prose(answer):
        if "/" not in tag[0]:
            opened = opened or tag
        elif opened:
            kept.append(answer[position : opened.start()])
            position, opened = tag.end(), None
    return "\n".join([*kept, answer[position:]])


def _tags_in_prose(text: str) -> Iterator[re.Match[str]]:
    """The tags that are neither inside JSON nor set as code."""
    if not _TAG.search(text) or not isinstance(structure_or_text(text), str):
        return
    position = 0
    for start, end, _ in [*embedded(text), (len(text), len(text), None)]:
        yield from _outside_code(_TAG.pattern, text, position, start)
        position = end


def _outside_code(tag: str, text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    return (found for found in re.compile(f"{_CODE}|{tag}", re.I).finditer(text, start, end) if found[0][0] == "<")


def names_a_tag(wanted: str) -> bool:
    """Whether a keyword or a pattern is about the tags themselves, and so needs the whole reply."""
    return ("<" in wanted or ">" in wanted) and _NAMED.search(wanted) is not None
