"""The slips that people make in YAML, each with its cause and fix in plain words."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from evalsuite import limits
from evalsuite.documents.node import Document
from evalsuite.problems import Place, Problem

SUSPECT = re.compile(r"\S[ \t]+#|[“”‘’，、]|\\[bfv]")
"""A file without any of these needs no look at each of its values."""
FULL_WIDTH_COLON = re.compile(r"^[\s-]*[A-Za-z_][\w.^@]*\s*：|[{,]\s*[A-Za-z_]\w*：", re.ASCII)
FULL_WIDTH_FIX = "Type the ordinary colon and a space, as in `name: value`."

_PROSE_KEYS = {
    "input",
    "output",
    "expected",
    "prompt",
    "system",
    "rubric",
    "description",
    "context",
    "content",
    "value",
}
_KEY = r"[\w.^@\"'-]+"
_VALUE = re.compile(rf"^\s*(?:- +)*(?:{_KEY}: +)?(.*)$")
_BRACES = ("A value that starts with {{ must be in quotes.", 'Write it as "{{ ... }}".')
_CURLY = "Curly quotes do not count as quotes in YAML."
_CURLY_FIX = (
    'Use straight ones: "like this". To keep the curly ones as part of the text, put straight ones around them.'
)


def unquoted_braces(place: Place) -> Problem:
    if "{{" not in place.text:
        return Problem("A key must be plain text.", place, "Put it in quotes.")
    return Problem(_BRACES[0], place, _BRACES[1])


def too_deep(place: Place) -> Problem:
    return Problem(f"This is nested more than {limits.NESTING} levels deep.", place, "Flatten the data.")


def in_scalar(event: Any, key: str, in_brackets: bool, document: Document) -> Iterator[Problem]:
    """Slips that YAML accepts, and reads differently from what was meant."""
    text, end = event.value, event.end_mark
    if event.style:
        if event.style == '"' and key in ("regex", "pattern") and "\b" in text:
            fix = "Put the pattern in single quotes: '\\bword\\b'."
            yield Problem("In double quotes, \\b is a control character.", document.place(end.line + 1), fix)
        return
    rest = document.source_lines[end.line][end.column :] if end.line < len(document.source_lines) else ""
    if comment := re.match(r"[ \t]+#( ?)([^\s#])", rest):
        sentence, spaced, digit = " " in text, bool(comment[1]), comment[2].isdigit()
        if (sentence and digit) if spaced else (digit or sentence or key in _PROSE_KEYS):
            message = f'Everything from ` #` on is a comment, so this value is only "{text}".'
            yield Problem(message, document.place(end.line + 1), "Put the text in quotes, even if a comment follows.")
    if re.fullmatch(r"[“”][^“”]*[“”]|‘[^‘]*’", text):
        yield Problem(_CURLY, document.place(end.line + 1), _CURLY_FIX)
    elif in_brackets and re.search("[，、]", text):
        message = f'"{text}" is one item: a full-width comma does not separate items.'
        fix = "Use , between items. If it is one phrase, put it in quotes."
        yield Problem(message, document.place(end.line + 1), fix, "full-width-comma")


def _slip_on(line: str, complaint: str) -> tuple[str, str] | None:
    """The known slip that this line shows, if any."""
    value = (_VALUE.match(line) or [line, ""])[1]
    quoted = value[:1] in "\"'"
    if re.match(r" *(- *)?\t", line):
        return "This line is indented with a tab.", "Use spaces: two for each level."
    if re.match(r" *(- *)?[\u3000\u00a0]", line):
        return "This line is indented with a full-width or non-breaking space.", "Use ordinary spaces."
    if re.match(r"[\s-]*\w+:[\u3000\u00a0]", line):
        return "The space after the colon is a full-width or non-breaking one.", "Type an ordinary space."
    if line.startswith("```"):
        return "This line is left over from a chat or a web page.", "Remove it, and the one like it at the end."
    if FULL_WIDTH_COLON.match(line):
        return "This is a full-width colon (：).", FULL_WIDTH_FIX
    if value[:1] in ("“", "”", "‘") or (value[:1] == '"' and value.count('"') == 1 and "”" in value):
        return _CURLY, _CURLY_FIX
    if value.startswith("{{"):
        return _BRACES
    if value.startswith("{%") or (value[:1] in "[{" and re.search(r"[^\"' ] *\$?\{\{|[^\"']\$\{", value)):
        return "A value with {{ or ${ in it must be in quotes here.", 'Write it as "{{ ... }}" or "${...}".'
    if "escape" in complaint or "hexdecimal" in complaint:
        return "In double quotes, a backslash starts a special code.", "Use single quotes for patterns and paths."
    if re.match(r"\s*(- +)*[A-Za-z_]\w*:[^\s:/]", line):
        return "A space is missing after the colon.", "Write `name: value`."
    if re.match(r"\s*-[^\s\d-]", line):
        return "A space is missing after the dash.", "Write `- item`."
    if value and not quoted and value[0] not in "[{#" and re.search(r":( |$)", value) and value != line.strip(" -"):
        return "A colon and a space inside text end the text.", f'Put it in quotes: "{value}"'
    if value[:1] in tuple("@`%*&|>") and value.strip() not in ("|", ">", "|-", ">-"):
        return f"Text that starts with {value[0]} must be in quotes.", f'Write "{value}"'
    if value and quoted and re.match(r"""("(\\.|[^"\\])*"|'(''|[^'])*')\s*[^\s#:,\]}]""", value):
        return "Text goes on after its closing quote.", "Put the other kind of quotes around the whole text."
    if re.match(r"\[[^\]]*\]\s*[^\s#,\]}]", value):
        return "Text that starts with [ is read as a list.", f"Put it in quotes: '{value}'"
    return None


def explain_syntax_error(error: yaml.YAMLError, document: Document) -> Iterator[Problem]:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        invisible = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
        line = next((n for n, text in enumerate(document.source_lines, 1) if invisible.search(text)), 1)
        place = Place(document.name, line, invisible.sub("�", document.place(line).text))
        yield Problem("There is an invisible control character here.", place, "Type the line again; save as UTF-8.")
        return
    complaint, context = error.problem or "", error.context or ""
    at = min(error.problem_mark.line + 1, len(document.source_lines))
    began = error.context_mark.line + 1 if error.context_mark else at
    if "depth" in complaint:
        yield too_deep(document.place(at))
        return
    above = next((n for n in range(at - 1, 0, -1) if document.place(n).text.strip()), at)
    inside = "simple key" in context or "quoted" in context or "flow" in context
    for line in (began, at) if inside else (at, above) if "mapping values" in complaint else (at,):
        if slip := _slip_on(document.place(line).text, complaint):
            yield Problem(slip[0], document.place(line), slip[1])
            return
    unclosed = next((n for n in range(began, at + 1) if _opens_quote(document.place(n).text)), None)
    if "quoted" in context or unclosed:
        yield Problem(
            "A quote opens here and is not closed.", document.place(unclosed or began), "Add the closing quote."
        )
    elif "flow" in context:
        opening, closing = "[]" if "sequence" in context else "{}"
        fix = f"Close it with {closing}, and put quotes around text that has , : ? or brackets in it."
        yield Problem(f"What the {opening} here starts cannot be read to its end.", document.place(began), fix)
    elif "simple key" in context:
        yield Problem("This line has no `key:`.", document.place(began), "Add the colon, or indent it under its key.")
    else:
        fix = "Line it up with the lines that it belongs with; what is inside a key goes two spaces further in."
        yield Problem("The indentation of this line does not fit the lines above.", document.place(at), fix)


def _opens_quote(line: str) -> bool:
    value = (_VALUE.match(line) or [line, ""])[1]
    return value[:1] in ('"', "'") and value.count(value[0]) == 1
