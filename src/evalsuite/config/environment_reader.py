"""Reads `environment`."""

import gzip
import zlib
from pathlib import Path
from typing import Any

from evalsuite import limits
from evalsuite.config.acting_keys import ENVIRONMENT, HOOKS
from evalsuite.config.keys import HOMES
from evalsuite.config.suite import Suite, WorldConfig
from evalsuite.documents.conform import conform
from evalsuite.documents.files import as_text_stream, reading
from evalsuite.documents.node import Node
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.i18n import say
from evalsuite.problems import Place, SuiteError, refuse, shown_path
from evalsuite.text.structures import decoder
from evalsuite.values import kinds


def _json_in(path: Path, asked_at: Place) -> Any:
    with reading(path, asked_at), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as binary:
        try:
            text = as_text_stream(binary).read(limits.STATE_BYTES + 1)  # type: ignore[arg-type]
        except (zlib.error, EOFError):
            raise OSError(say("cannot-read.compressed")) from None
    if len(text) > limits.STATE_BYTES:
        raise refuse("bad-state.too-large", asked_at, path=shown_path(path), megabytes=limits.STATE_BYTES // 10**6)
    try:
        return decoder.decode(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 0)
        place = Place(shown_path(path), line, text.split("\n")[line - 1] if line else "")
        raise refuse("bad-state.json", place) from None


def _state(node: Node, suite: Suite) -> dict[str, Any]:
    if not isinstance(state := node.value or {}, dict):
        suite.files.append(path := node.document.folder / state)
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        state = load_yaml(path, suite.problems, node.place).value if is_yaml else _json_in(path, node.place)
    if not isinstance(state, dict) or limits.is_too_deep(state):
        raise refuse("bad-state", node.place, found=kinds.describe(state))
    return state


def read_environment(node: Node, suite: Suite) -> WorldConfig | None:
    if node.value is None:
        return None
    if isinstance(node.value, dict):
        # A state is data, in which `${` means nothing.
        expand = suite.environment.expand
        node = node.holding({k: expand(v, suite.problems) if k in ("mcp", *HOOKS) else v for k, v in node.entries()})
    settings = conform(node, ENVIRONMENT, suite.problems, HOMES) or {}
    config = WorldConfig(node, settings)
    try:
        config.state = _state(node["state"], suite) if "state" in settings else None
    except SuiteError as error:
        suite.problems.extend(error.problems)
    return config
