"""The files with which a CI service runs a suite, and a git hook validates it."""

import json
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from evalsuite.i18n import say

_TEMPLATES = Path(__file__).parents[1] / "starters/ci"
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_COMMENT = re.compile(r"(?m)(^|\s)#.*")
_KEYS_OF_APIS = {"anthropic": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY", "bedrock": "AWS_BEARER_TOKEN_BEDROCK"}


@dataclass(frozen=True)
class _Service:
    file: str
    template: str
    own_source: str = ""
    """How it spells the variable EVALSUITE_SOURCE."""
    secret_line: str = ""
    usual_secrets: tuple[str, ...] = ()
    """Those that are passed on in any case, where an unset one does no harm."""
    in_a_string: Callable[[str], str] = str
    quote: str = ""


_SERVICES = {
    "github": _Service(
        ".github/workflows/evalsuite.yml",
        "github.yml",
        "${{ vars.EVALSUITE_SOURCE }}",
        "          NAME: ${{ secrets.NAME }}\n",
        ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"),
    ),
    "gitlab": _Service(".gitlab-ci.yml", "gitlab.yml", "$EVALSUITE_SOURCE"),
    "jenkins": _Service(
        "Jenkinsfile",
        "jenkins.groovy",
        "\"${env.EVALSUITE_SOURCE ?: ''}\"",
        "        NAME = credentials('NAME')\n",
        in_a_string=lambda text: text.replace("\\", "\\\\").replace("'", "\\'"),
        quote="'",
    ),
    "pre-commit": _Service(".pre-commit-config.yaml", "pre-commit.yaml"),
}


def _public_source() -> str | None:
    """Where this copy came from, if CI can install from there too."""
    origin = json.loads(distribution("evalsuite").read_text("direct_url.json") or "{}")
    is_public = "vcs_info" in origin and origin["url"].startswith("https://") and "@" not in origin["url"]
    return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}" if is_public else None


def _secrets_of(suite_text: str) -> list[str]:
    """What the suite reads from the environment, since CI has no .env file."""
    text = _COMMENT.sub("", suite_text)
    names = _VARIABLE.findall(text)
    if re.search(r"\b(judge_|user_)?model:", text) and "api_key" not in text and "mock_responses" not in text:
        names += [key for api, key in _KEYS_OF_APIS.items() if re.search(rf"api:\s*{api}", text)] or ["OPENAI_API_KEY"]
    return list(dict.fromkeys(names))


def pipeline(name: str, suite: Path, suite_text: str) -> tuple[Path, bytes, list[str]]:
    """A file, its content, and what is left for the user to do."""
    service, secrets, source = _SERVICES[name], _secrets_of(suite_text), _public_source()
    passed_on = dict.fromkeys([*service.usual_secrets, *secrets])
    values = {
        "SUITE_PATH": service.in_a_string(shlex.quote(Path(os.path.relpath(suite)).as_posix())),
        "INSTALL_SOURCE": f"{service.quote}{source}{service.quote}" if source else service.own_source,
        "SECRET_LINES\n": "".join(service.secret_line.replace("NAME", secret) for secret in passed_on),
    }
    template = (_TEMPLATES / service.template).read_text(encoding="utf-8")
    content = re.sub("|".join(values), lambda blank: values[blank[0]], template)
    notes = []
    if service.own_source:
        notes += [] if source else [say(f"init.source.{name}")]
        notes += [say(f"init.secrets.{name}", names=", ".join(secrets))] if secrets else []
        notes += [say("init.schedule-gitlab")] if name == "gitlab" else []
    return Path(service.file), content.encode(), notes
