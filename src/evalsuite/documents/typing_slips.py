"""The slips that people make in YAML, each with its cause and fix in plain words."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from evalsuite import limits
from evalsuite.documents.node import Document
from evalsuite.problems import Place, Problem, caution, mistake

SUSPECT = re.compile(r"\S[ \t]+#|[“”‘’，、]|\\[bfv]")
"""A file without any of these needs no look at each of its values."""
FULL_WIDTH_COLON = re.compile(r"^[\s-]*[A-Za-z_][\w.^@]*\s*：|[{,]\s*[A-Za-z_]\w*：", re.ASCII)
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


def unquoted_braces(place: Place) -> Problem:
    if "{{" not in place.text:
        return mistake("key-not-text", place)
    return mistake("unquoted-template", place)


def too_deep(place: Place | None = None) -> Problem:
    return mistake("too-deep", place, limit=limits.NESTING)


def in_scalar(event: Any, key: str, in_brackets: bool, document: Document) -> Iterator[Problem]:
    """Slips that YAML accepts, and reads differently from what was meant."""
    text, end = event.value, event.end_mark
    if event.style:
        if event.style == '"' and key in ("regex", "pattern") and "\b" in text:
            yield mistake("backslash-in-quotes.control", document.place(end.line + 1))
        return
    rest = document.source_lines[end.line][end.column :] if end.line < len(document.source_lines) else ""
    if comment := re.match(r"[ \t]+#( ?)([^\s#])", rest):
        sentence, spaced, digit = " " in text, bool(comment[1]), comment[2].isdigit()
        if (sentence and digit) if spaced else (digit or sentence or key in _PROSE_KEYS):
            yield mistake("hash-starts-comment", document.place(end.line + 1), text=text)
    if re.fullmatch(r"[“”][^“”]*[“”]|‘[^‘]*’", text):
        yield mistake("curly-quotes", document.place(end.line + 1))
    elif in_brackets and re.search("[，、]", text):
        yield caution("full-width-comma", document.place(end.line + 1), instance=text)


def _slip_on(line: str, complaint: str) -> Problem | None:
    """The known slip that this line shows, if any."""
    value = (_VALUE.match(line) or [line, ""])[1]
    quoted = value[:1] in "\"'"
    if re.match(r" *(- *)?\t", line):
        return mistake("tab-indent")
    if re.match(r" *(- *)?[\u3000\u00a0]", line):
        return mistake("odd-space.indent")
    if re.match(r"[\s-]*\w+:[\u3000\u00a0]", line):
        return mistake("odd-space.after-colon")
    if line.startswith("```"):
        return mistake("code-fence")
    if FULL_WIDTH_COLON.match(line):
        return mistake("full-width-colon")
    if value[:1] in ("“", "”", "‘") or (value[:1] == '"' and value.count('"') == 1 and "”" in value):
        return mistake("curly-quotes")
    if value.startswith("{{"):
        return mistake("unquoted-template")
    if value.startswith("{%") or (value[:1] in "[{" and re.search(r"[^\"' ] *\$?\{\{|[^\"']\$\{", value)):
        return mistake("unquoted-template.inside")
    if "escape" in complaint or "hexdecimal" in complaint:
        return mistake("backslash-in-quotes")
    if re.match(r"\s*(- +)*[A-Za-z_]\w*:[^\s:/]", line):
        return mistake("missing-space.colon")
    if re.match(r"\s*-[^\s\d-]", line):
        return mistake("missing-space.dash")
    if value and not quoted and value[0] not in "[{#" and re.search(r":( |$)", value) and value != line.strip(" -"):
        return mistake("colon-in-text", value=value)
    if value[:1] in tuple("@`%*&|>") and value.strip() not in ("|", ">", "|-", ">-"):
        return mistake("needs-quotes", mark=value[0], text=value)
    if value and quoted and re.match(r"""("(\\.|[^"\\])*"|'(''|[^'])*')\s*[^\s#:,\]}]""", value):
        return mistake("text-after-quote")
    if re.match(r"\[[^\]]*\]\s*[^\s#,\]}]", value):
        return mistake("needs-quotes.bracket", value=value)
    return None


def explain_syntax_error(error: yaml.YAMLError, document: Document) -> Iterator[Problem]:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        invisible = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
        line = next((n for n, text in enumerate(document.source_lines, 1) if invisible.search(text)), 1)
        place = Place(document.name, line, invisible.sub("�", document.place(line).text))
        yield mistake("control-character", place)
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
            yield slip.at(document.place(line))
            return
    unclosed = next((n for n in range(began, at + 1) if _opens_quote(document.place(n).text)), None)
    if "quoted" in context or unclosed:
        yield mistake("unclosed-quote", document.place(unclosed or began))
    elif "flow" in context:
        opening, closing = "[]" if "sequence" in context else "{}"
        yield mistake("unclosed-bracket", document.place(began), opening=opening, closing=closing)
    elif "simple key" in context:
        yield mistake("line-without-key", document.place(began))
    else:
        yield mistake("bad-indentation", document.place(at))


def _opens_quote(line: str) -> bool:
    value = (_VALUE.match(line) or [line, ""])[1]
    return value[:1] in ('"', "'") and value.count(value[0]) == 1
