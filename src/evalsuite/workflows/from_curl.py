"""`evalsuite init --from-curl`."""

import sys
from pathlib import Path

from dotenv import dotenv_values, set_key

from evalsuite import limits
from evalsuite.documents.files import as_text_stream, read_text, reading, writing
from evalsuite.i18n import say
from evalsuite.importers.curl import read_command
from evalsuite.importers.curl_target import Imported, target_for
from evalsuite.problems import BadValue, Place, SuiteError, refuse
from evalsuite.state.context import spoken_language
from evalsuite.workflows.init import Draft, Started, explained, write_starter


def _pasted(source: Path) -> str:
    if str(source) != "-":
        return read_text(source, limits.YAML_BYTES)
    with reading(source):
        return as_text_stream(sys.stdin.buffer).read(limits.YAML_BYTES)


def _own_samples(imported: Imported) -> Draft:
    samples = explained(say("curl.about-samples"), samples=[{"input": imported.question or say("curl.hello")}])
    return Draft([samples, explained(say("curl.about-checks"), checks=["non_empty"])], spoken_language() == "zh")


def _keep_secret(folder: Path, variables: dict[str, str]) -> None:
    ignored, file = folder / ".gitignore", folder / ".env"
    with writing(file):
        if b".env" not in (lines := ignored.read_bytes()).splitlines():
            ignored.write_bytes(lines + b"\n.env\n")
        file.touch(0o600)
        for name, value in variables.items():
            set_key(file, name, value)


def init_from_curl(source: Path, folder: Path, services: list[str], draft: Draft | None = None) -> Started:
    """Without a `draft`, the command's own question is the one sample."""
    try:
        imported = target_for(read_command(_pasted(source)))
    except BadValue as error:
        raise SuiteError(error.problem.at(Place(str(source)))) from None
    file, variables = folder / ".env", imported.variables
    existing = dotenv_values(file, encoding="utf-8-sig") if file.is_file() else {}
    if (suite := folder / "suite.yaml").exists():
        raise refuse("would-overwrite.starter", taken=suite)
    if taken := [name for name, value in variables.items() if value and existing.get(name) not in (None, "", value)]:
        raise refuse("would-overwrite.variable", file=file, names=", ".join(taken))
    target = explained(say("curl.about-target"), target=imported.target)
    started = write_starter(folder, (draft or _own_samples(imported)).files(folder, target), services)
    written, notes = started.files, imported.notes
    if variables:
        _keep_secret(folder, {name: value for name, value in variables.items() if not existing.get(name)})
        written.append(file)
    if blank := [name for name, value in variables.items() if not (value or existing.get(name))]:
        notes.append(say("curl.fill-in", file=file, names=", ".join(blank)))
    if any(variables.values()) and str(source) != "-":
        notes.append(say("curl.delete", source=source))
    return Started(written, [*notes, *started.notes])
