"""`evalsuite init --from-curl`."""

import sys
from pathlib import Path
from typing import NamedTuple

from dotenv import set_key

from evalsuite import limits
from evalsuite.config.environment import variables_in
from evalsuite.documents.files import as_text_stream, read_text, reading, writing
from evalsuite.i18n import say
from evalsuite.importers.curl import read_command
from evalsuite.importers.curl_target import Imported, target_for
from evalsuite.problems import BadValue, Place, SuiteError, refuse
from evalsuite.state.context import spoken_language
from evalsuite.workflows.init import Draft, Started, explained, write_starter


class Pasted(NamedTuple):
    command: str
    source: str
    file: Path | None = None

    @classmethod
    def read(cls, source: Path) -> "Pasted":
        if str(source) != "-":
            return cls(read_text(source, limits.YAML_BYTES), str(source), source)
        with reading(source):
            return cls(as_text_stream(sys.stdin.buffer).read(limits.YAML_BYTES), str(source))


def _own_samples(imported: Imported) -> Draft:
    samples = explained(say("curl.about-samples"), samples=[{"input": imported.question or say("curl.hello")}])
    return Draft([samples, explained(say("curl.about-checks"), checks=["non_empty"])], spoken_language() == "zh")


def keep_secret(folder: Path, variables: dict[str, str]) -> None:
    """In a .env that git ignores."""
    ignored, file = folder / ".gitignore", folder / ".env"
    with writing(ignored):
        if b".env" not in (lines := ignored.read_bytes() if ignored.exists() else b"").splitlines():
            ignored.write_bytes(lines + b"\n" * bool(lines) + b".env\n")
        file.touch(0o600)
        for name, value in variables.items():
            set_key(file, name, value)


def init_from_curl(pasted: Pasted, folder: Path, services: list[str], draft: Draft | None = None) -> Started:
    """Without a `draft`, the command's own question is the one sample."""
    try:
        imported = target_for(read_command(pasted.command))
    except BadValue as error:
        raise SuiteError(error.problem.at(Place(pasted.source))) from None
    file, variables = folder / ".env", imported.variables
    existing = variables_in(folder)
    if (suite := folder / "suite.yaml").exists():
        raise refuse("would-overwrite.starter", taken=suite)
    if taken := [name for name, value in variables.items() if value and existing.get(name) not in (None, "", value)]:
        raise refuse("would-overwrite.variable", file=file, names=", ".join(taken))
    target = explained(say("curl.about-target"), target=imported.target)
    started = write_starter(folder, (draft or _own_samples(imported)).files(folder, target), services)
    written, notes = started.files, imported.notes
    if variables:
        keep_secret(folder, {name: value for name, value in variables.items() if not existing.get(name)})
        written.append(file)
    if blank := [name for name, value in variables.items() if not (value or existing.get(name))]:
        notes.append(say("curl.fill-in", file=file, names=", ".join(blank)))
    if any(variables.values()) and pasted.file:
        notes.append(say("curl.delete", source=pasted.file))
    return Started(written, [*notes, *started.notes])
