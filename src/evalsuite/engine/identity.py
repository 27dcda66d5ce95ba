"""Digests that tell whether a target, a request or the grading has changed.

Runs store all but the cache's, so what goes into those must stay as it is.
"""

import inspect
import os
import re
from pathlib import Path
from typing import Any

from evalsuite.config.suite import Job, Suite
from evalsuite.config.user_code import OUR_CODE
from evalsuite.documents.files import content_hash
from evalsuite.net.cache import Cache
from evalsuite.records.run_head import TargetVersion
from evalsuite.state.context import current
from evalsuite.targets.agent import Agent, Setup
from evalsuite.targets.own_files import uses_name, with_imports
from evalsuite.targets.python import PythonAgent
from evalsuite.values.jsonio import digest, plain

HARNESS_MODEL = "the model behind harness.llm"
"""A key that runs store."""
_NOT_THE_AGENT = ("api_key", "headers", "retries", "price")
_CREDENTIAL = re.compile(
    r"(?i)(?<![a-z])(api|access|app|auth|csrf|xsrf)?"
    r"(auth(orization|entication)?|key|token|secret|password|cookie|session|sign(ature)?|request-?id|trace(parent|state)?)"
    r"(id)?(?![a-z])"
)
"""Headers that may be renewed, or differ on every call, while the agent stays the same."""


def _uses_harness(agent: Agent, files: list[Path]) -> bool:
    if not isinstance(agent, PythonAgent):
        return False
    return agent.takes_harness or any(uses_name(path, "current_harness") for path in files)


def of_target(setup: Setup, agent: Agent) -> dict[str, str]:
    """A digest of each thing that makes the target what it is. Keys are left out: they may change."""
    parts: dict[str, Any] = {}
    for key, value in {"kind": setup.config.entry.name, **setup.config.node.value}.items():
        inner = value if isinstance(value, dict) else {"": value}
        parts |= {f"{key}.{name}".rstrip("."): item for name, item in inner.items() if name not in _NOT_THE_AGENT}
    if model := agent.model:
        parts["model.base_url"] = model.base_url
    if isinstance(agent, PythonAgent) and (model := agent.real_model):
        if _uses_harness(agent, list(setup.files.values())):
            parts[HARNESS_MODEL] = [model.name, model.base_url, model.params]
    if world := setup.suite.world:
        written = {key: value for key, value in world.settings.items() if key != "state"}
        written |= {"mcp": written["mcp"] | {"headers": None}} if "mcp" in written else {}
        parts |= {"environment": written, "environment.state": setup.world.state_digest}
    if model := setup.suite.user_model:
        parts["user_model"] = [model.name, model.base_url, model.params]
    parts |= {name: content_hash(path) for name, path in setup.files.items()}
    return {name: digest(plain(value)) for name, value in parts.items()}


def of_grading(suite: Suite) -> str:
    used = (suite.judge_model, suite.embedding_model, *(judge.model for judge in suite.judges.values()))
    models = sorted({digest([model.name, model.params]) for model in used if model})
    return digest([suite.grading, models, [content_hash(path) for path in suite.files if path.suffix == ".py"]])


def request(setup: Setup, agent: Agent, job: Job, script: Any) -> Any:
    """What the target is given of a sample."""
    sample = job.sample
    names = sorted({"input", "vars", *(name for template, *_ in setup.templates for name in template.names)})
    seen = [list(map(part.get, names)) for part in job.turns or [sample]]
    # A Python agent can read the sample, and a command is told its id.
    more = None if agent.uses_http else [sample.id, sample.get("context"), sample.get("ground_truth"), sample.columns]
    acting = [sample.fields.get(name) for name in ("initial_state", "simulated_user")]
    return [seen, more, script, *(acting if any(acting) else ())]


def _own_files(setup: Setup, agent: Agent) -> set[Path]:
    """A plugin counts only if it is the target or the agent imports it, so that editing a check costs no calls."""
    if not isinstance(agent, PythonAgent):
        code = [path for path in setup.world.files.values() if path.suffix == ".py"]
        return setup.further_files | with_imports(code, [setup.folder.resolve()])
    roots, defined_in = [setup.folder.resolve(), Path.cwd()], Path(inspect.getfile(setup.config.entry.function))
    start = [*setup.files.values(), *([] if defined_in.is_relative_to(OUR_CODE) else [defined_in])]
    loaded = {path.resolve() for path in current().modules.files().values() if path.is_file()}
    return with_imports([*start, *loaded - with_imports(setup.suite.plugin_files(), roots)], roots)


def version_of(setup: Setup, agent: Agent) -> TargetVersion:
    """What else can tell two versions of a target apart. Runs from before this was stored do not have it."""
    folder = setup.folder.resolve()
    files = {
        Path(os.path.relpath(path, folder)).as_posix(): content_hash(path)[:12]
        for path in sorted(_own_files(setup, agent))
    }
    headers = {name: digest(value) for name, value in _headers(setup).items() if not _CREDENTIAL.search(name)}
    return TargetVersion(files, headers)


def _headers(setup: Setup) -> dict[str, Any]:
    """They can choose a version of the agent."""
    sections = (part.get("headers") for part in setup.config.options.values() if isinstance(part, dict))
    return {name: value for headers in sections if isinstance(headers, dict) for name, value in headers.items()}


class CacheKeys:
    """A miss costs only a call, so these mind more than a resumed run does."""

    def __init__(self, setup: Setup, agent: Agent, identity: dict[str, str], version: TargetVersion) -> None:
        self._target = [identity, version.files, _headers(setup)]
        self._sees_sample = _uses_harness(agent, [setup.folder.resolve() / name for name in version.files])

    def key(self, job: Job, request: Any, number: int) -> str:
        return Cache.key(self._target, [request, job.sample.fields] if self._sees_sample else request, number)
