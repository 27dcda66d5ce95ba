"""The files that `init` writes."""

import json
import os
import shlex
from importlib.metadata import distribution
from pathlib import Path

from evalsuite.config.schema import suite_schema
from evalsuite.documents.files import write_file
from evalsuite.problems import refuse
from evalsuite.state.context import spoken_language
from evalsuite.values.jsonio import stored
from evalsuite.workflows import loading

_STARTERS = Path(__file__).parents[1] / "starters"
_SCHEMA_LINE = b"# yaml-language-server: $schema=suite.schema.json\n"
_IGNORED = b".evalsuite/\n.env\n__pycache__/\n~$*\n"


def _install_source() -> str:
    """Where this copy came from, if CI can install from there too."""
    origin = json.loads(distribution("evalsuite").read_text("direct_url.json") or "{}")
    public = "vcs_info" in origin and origin["url"].startswith("https://") and "@" not in origin["url"]
    return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}" if public else "${{ vars.EVALSUITE_SOURCE }}"


def _filled(name: str, suite: Path) -> bytes:
    text = (_STARTERS / name).read_text(encoding="utf-8")
    quoted = shlex.quote(Path(os.path.relpath(suite)).as_posix())
    return text.replace("SUITE_PATH", quoted).replace("INSTALL_SOURCE", _install_source()).encode()


def starter_files(starter: str) -> dict[str, bytes]:
    # A language's folder holds the files that differ in that language.
    sources = sorted((_STARTERS / starter).glob("*")) + sorted((_STARTERS / starter / spoken_language()).glob("*"))
    return {path.name: path.read_bytes() for path in sources if path.is_file()}


def write_starter(folder: Path, own: dict[str, bytes], github: bool, pre_commit: bool) -> list[Path]:
    """`own` are the suite's files. Beside an existing suite, --github and --pre-commit add only their own."""
    files: dict[Path, bytes] = {}
    suite = folder / "suite.yaml"
    if not (suite.exists() and (github or pre_commit)):
        files = {folder / name: content for name, content in own.items()}
        files[suite] = _SCHEMA_LINE + files[suite]
        files[folder / "suite.schema.json"] = stored(suite_schema(loading.registry()), indent=True)
        if not (folder / ".gitignore").exists():
            files[folder / ".gitignore"] = _IGNORED
    if github:
        files[Path(".github/workflows/evalsuite.yml")] = _filled("workflow.yml", suite)
    if pre_commit:
        files[Path(".pre-commit-config.yaml")] = _filled("pre-commit.yaml", suite)
    if taken := [str(path) for path in files if path.exists()]:
        raise refuse("would-overwrite.starter", taken=", ".join(taken))
    for path, content in files.items():
        write_file(path, content)
    return list(files)
