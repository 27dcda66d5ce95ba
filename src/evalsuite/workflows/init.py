"""The files that `init` writes."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from evalsuite import limits
from evalsuite.config.schema import suite_schema
from evalsuite.documents.files import read_text, write_file
from evalsuite.i18n import say
from evalsuite.problems import refuse
from evalsuite.state.context import spoken_language
from evalsuite.values.jsonio import stored
from evalsuite.workflows import loading
from evalsuite.workflows.pipelines import pipeline

_STARTERS = Path(__file__).parents[1] / "starters"
_SCHEMA_LINE = b"# yaml-language-server: $schema=suite.schema.json\n"
_IGNORED = b".evalsuite/\n.env\n__pycache__/\n~$*\n"


@dataclass
class Started:
    files: list[Path]
    notes: list[str] = field(default_factory=list)
    """What is left for the user to do."""


@dataclass(frozen=True)
class Draft:
    """A suite that lacks only its target."""

    parts: list[str]
    is_chinese: bool

    def files(self, folder: Path, target: str) -> dict[str, bytes]:
        language = {"language": "zh"} if self.is_chinese else {}
        head = explained("", name=Path(os.path.abspath(folder)).name or "agent", **language)
        return {"suite.yaml": "\n".join([head, target, *self.parts]).encode(errors="replace")}


def explained(comment: str, **keys: object) -> str:
    """A part of a suite, under its comment."""
    lines = "".join(f"# {line}".rstrip() + "\n" for line in comment.splitlines())
    return lines + (yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=10_000) if keys else "")


def starter_files(starter: str) -> dict[str, bytes]:
    # A language's folder holds the files that differ in that language.
    sources = sorted((_STARTERS / starter).glob("*")) + sorted((_STARTERS / starter / spoken_language()).glob("*"))
    return {path.name: path.read_bytes() for path in sources if path.is_file()}


def write_starter(folder: Path, own: dict[str, bytes], services: list[str]) -> Started:
    """`own` are the suite's files. Beside an existing suite, only the files of the CI `services` are added."""
    files: dict[Path, bytes] = {}
    suite, notes = folder / "suite.yaml", []
    if not (suite.exists() and services):
        files = {folder / name: content for name, content in own.items()}
        files[suite] = _SCHEMA_LINE + files[suite]
        files[folder / "suite.schema.json"] = stored(suite_schema(loading.registry()), indent=True)
        if not (folder / ".gitignore").exists():
            files[folder / ".gitignore"] = _IGNORED
    if taken := [str(path) for path in files if path.exists()]:
        raise refuse("would-overwrite.starter", taken=", ".join(taken))
    for service in services:
        text = files[suite].decode() if suite in files else read_text(suite, limits.YAML_BYTES)
        path, content, to_do = pipeline(service, suite, text)
        if path.exists():
            fix = say("would-overwrite.add-by-hand", content=content.decode())
            raise refuse("would-overwrite.starter", fix=fix, taken=path)
        files[path] = content
        notes += to_do
    for path, content in files.items():
        write_file(path, content)
    return Started(list(files), notes)
