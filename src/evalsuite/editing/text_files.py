"""A file as text that goes back to the same bytes."""

import codecs
import io
import re
from difflib import SequenceMatcher
from pathlib import Path

from evalsuite import limits
from evalsuite.documents.files import reading
from evalsuite.problems import BadValue, refuse, shown_path

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LINE_END = re.compile(r"\r\n|\r|\n")


def read_content(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        content = file.read(limits.EDITED_BYTES + 1)
    if len(content) > limits.EDITED_BYTES:
        raise refuse("file-too-large.editor", path=shown_path(path), megabytes=limits.EDITED_BYTES // 10**6)
    return content


def _mark_and_codec(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    marked = ((mark, codec) for mark, codec in _MARKS.items() if content.startswith(mark))
    return next(marked, (b"", (encoding or "utf-8").removesuffix("-sig")))


def decoded(content: bytes, encoding: str | None = None, errors: str = "strict") -> str:
    """With its line ends as they are. Raises UnicodeError."""
    mark, codec = _mark_and_codec(content, encoding)
    return content.removeprefix(mark).decode(codec, errors)


def encoded_like(content: bytes, text: str, encoding: str | None = None) -> bytes:
    mark, codec = _mark_and_codec(content, encoding)
    try:
        return mark + text.encode(codec)
    except UnicodeEncodeError as error:
        raise BadValue("cannot-edit.encoding", character=ascii(text[error.start])[1:-1], encoding=codec) from None


def lines_of(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at characters that a cell may hold."""
    return io.StringIO(text, newline="").readlines()


def line_end_of(text: str) -> str:
    return found[0] if (found := _LINE_END.search(text)) else "\n"


def with_plain_line_ends(text: str) -> str:
    return _LINE_END.sub("\n", text)


def with_line_ends_of(old: str, new: str) -> str:
    """A browser gives every line one ending. Those that were not edited get their own back."""
    before, after, usual = lines_of(old), lines_of(with_plain_line_ends(new)), line_end_of(old)
    ended = [line.replace("\n", usual) for line in after]
    if len(set(_LINE_END.findall(old))) > 1:
        same = SequenceMatcher(None, list(map(with_plain_line_ends, before)), after).get_matching_blocks()
        for old_start, new_start, size in same:
            ended[new_start : new_start + size] = before[old_start : old_start + size]
    return "".join(ended)
