"""Digests that tell whether a target, a request or the grading has changed.

Runs store all but the cache's, so what goes into those must stay as it is.
"""

import re
from hashlib import blake2b
from pathlib import Path
from typing import Any

from evalsuite.core.jsonio import digest, plain
from evalsuite.llm.cache import Cache
from evalsuite.suite.model import Job, Suite
from evalsuite.suite.user_code import user_modules
from evalsuite.targets.agent import Agent, Setup
from evalsuite.targets.python import PythonAgent

_NOT_THE_AGENT = ("api_key", "headers", "retries", "price")


def _hash_of(path: Path) -> str:
    return blake2b(path.read_bytes()).hexdigest()


def _uses_harness(agent: Agent, files: list[Path]) -> bool:
    if not isinstance(agent, PythonAgent):
        return False
    return agent.takes_harness or any(b"current_harness" in path.read_bytes() for path in files)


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
            parts["the model behind harness.llm"] = [model.name, model.base_url, model.params]
    parts |= {name: _hash_of(path) for name, path in setup.files.items()}
    return {name: digest(plain(value)) for name, value in parts.items()}


def of_grading(suite: Suite) -> str:
    used = (suite.judge_model, *(judge.model for judge in suite.judges.values()))
    models = sorted({digest([model.name, model.params]) for model in used if model})
    return digest([suite.grading, models, [_hash_of(path) for path in suite.files if path.suffix == ".py"]])


def request(setup: Setup, agent: Agent, job: Job, script: Any) -> Any:
    """What the target is given of a sample."""
    sample = job.sample
    names = sorted({"input", "vars", *(name for template, _ in setup.templates for name in template.names)})
    seen = [list(map(part.get, names)) for part in job.turns or [sample]]
    # A Python agent can read the sample, and a command is told its id.
    more = None if agent.uses_http else [sample.id, sample.get("context"), sample.get("ground_truth"), sample.columns]
    return [seen, more, script]


def _agent_code(setup: Setup) -> list[Path]:
    """The user's loaded modules. A plugin counts only if they import it, so that editing a check costs no calls."""
    plugins = {path.resolve() for path in setup.suite.files if path.suffix == ".py"}
    own = {path for path in user_modules().values() if path.is_file()} - plugins | set(setup.files.values())
    text = "\n".join(path.read_bytes().decode(errors="replace") for path in own)
    return sorted(own | {path for path in plugins if re.search(rf"(import|from)\s.*\b{re.escape(path.stem)}\b", text)})


class CacheKeys:
    """A miss costs only a call, so these mind more than a resumed run does."""

    def __init__(self, setup: Setup, agent: Agent, identity: dict[str, str]) -> None:
        # Headers can choose a version of the agent.
        headers = [part.get("headers") for part in setup.config.options.values() if isinstance(part, dict)]
        self._target: list[Any] = [identity, headers]
        self._sees_sample = False
        if isinstance(agent, PythonAgent):
            code = _agent_code(setup)
            self._target.append(list(map(_hash_of, code)))
            self._sees_sample = _uses_harness(agent, code)

    def key(self, job: Job, request: Any, number: int) -> str:
        return Cache.key(self._target, [request, job.sample.fields] if self._sees_sample else request, number)
