"""A config's prompts."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from evalsuite.i18n import say
from evalsuite.importers.moved import CannotMove, Json, Moved
from evalsuite.importers.promptfoo.config import FILE, Files, is_code, listed, parsed
from evalsuite.importers.promptfoo.nunjucks import names_in
from evalsuite.problems import SuiteError

_FILE_NAME = re.compile(r"[^\s{}]+\.(?:txt|md|j2|jsonl?|ya?ml|csv)")
_JSON_CHAT = re.compile(r'\s*\[\s*(?:\{\s*"|\{%)|\s*\{\{[^{}]*\|\s*dump\s*\}\}\s*\Z')


class Prompt(NamedTuple):
    label: str
    source: Any
    """A text, or a list of chat messages."""
    names: list[str]
    """The variables that it uses."""
    config: Json
    origin: str

    @property
    def is_chat(self) -> bool:
        return isinstance(self.source, list) or _JSON_CHAT.match(self.source) is not None


def _chat_or_text(text: str) -> Any:
    if text.lstrip().startswith(("[", "- role:")):
        with suppress(SuiteError):
            found = parsed(text)
            if isinstance(found, list) and found and all(isinstance(one, dict) and "role" in one for one in found):
                return found
    return text


def _in_file(path: Path, files: Files) -> list[Any]:
    text = files.text(path)
    if path.suffix == ".txt":
        return [part.strip() for part in re.split(r"(?m)^\s*---\s*$", text) if part.strip()]
    if path.suffix == ".csv":
        rows = [row for row in csv.reader(io.StringIO(text)) if row]
        return [row[rows[0].index("prompt")] for row in rows[1:]] if rows and "prompt" in rows[0] else text.splitlines()
    if path.suffix == ".jsonl":
        return [line for line in text.split("\n") if line.strip()]
    with suppress(CannotMove):  # its templates may keep it from being YAML or JSON until they are filled in
        if path.suffix in (".yaml", ".yml", ".json") and isinstance(data := files.data(path), list):
            return [files.value(data)]
    return [text]


def _entries(given: Any) -> Iterator[Json]:
    if isinstance(given, dict):
        yield from ({"raw": name, "label": label} for name, label in given.items())
    for item in listed(given) if not isinstance(given, dict) else ():
        yield item if isinstance(item, dict) else {"raw": item}


def prompts_of(config: Json, files: Files, moved: Moved) -> list[Prompt]:
    prompts = []
    for number, entry in enumerate(_entries(config.get("prompts") or "{{prompt}}")):
        raw = entry.get("raw") or entry.get("id") or ""
        try:
            if isinstance(raw, str) and re.fullmatch(r"(?:\w+://|exec:)[^\n]*|\S+", raw):
                if is_code(raw) or raw.startswith("exec:"):
                    raise CannotMove(say("moved.code"))
            is_a_file = isinstance(raw, str) and (
                raw.startswith(FILE) or re.fullmatch(rf"\w+://\S+|{_FILE_NAME.pattern}", raw)
            )
            for text in [one for path in files.paths(raw) for one in _in_file(path, files)] if is_a_file else [raw]:
                source = _chat_or_text(text) if isinstance(text, str) else text
                label = str(entry.get("label") or "")
                prompts.append(
                    Prompt(label, source, names_in(source), entry.get("config") or {}, str(entry.get("id") or raw))
                )
        except CannotMove as why:
            moved.lose("prompt", f"prompts[{number}]", why)
    return prompts
