"""`${NAME}` in the parts of a suite that reach a service, and the secrets that those parts hold."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from evalsuite.documents.files import explaining_failures, refuse_outside
from evalsuite.documents.node import Node
from evalsuite.problems import BadValue, Problems
from evalsuite.records.model_config import ModelConfig
from evalsuite.state import secrets

WEB_ADDRESS = r"^https?://[^\s/]"
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
SECRET_NAME = re.compile(r"(?:key|token|secret|password|passwd|credentials?|signature|sig|auth)$", re.IGNORECASE)
PLAIN_HEADERS = ("content-type", "accept", "user-agent", "accept-language", "anthropic-version", "origin", "referer")


class _Vendor(NamedTuple):
    address: str
    address_variable: str
    key_variables: tuple[str, ...]


_VENDORS = {
    "openai": _Vendor("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)),
    "anthropic": _Vendor("https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)),
    "gemini": _Vendor(
        "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    ),
    "bedrock": _Vendor(
        "https://bedrock-runtime.{region}.amazonaws.com",
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        ("AWS_BEARER_TOKEN_BEDROCK",),
    ),
}


def variables_in(folder: Path) -> dict[str, str]:
    if not (file := folder / ".env").is_file():
        return {}
    from dotenv import dotenv_values

    refuse_outside(file.resolve().parent)
    with explaining_failures(file):
        return {name: value for name, value in dotenv_values(file, encoding="utf-8-sig").items() if value}


class Environment:
    """The process's variables, over those of a `.env` beside the suite."""

    def __init__(self, folder: Path, given: dict[str, str] | None = None) -> None:
        self.used: dict[str, str] = {}
        """The variables that the suite has read, which a cluster's workers need too."""
        self._values = variables_in(folder)
        self._values |= {name: value for name, value in os.environ.items() if value} | (given or {})
        for name in (name for vendor in _VENDORS.values() for name in vendor.key_variables):
            secrets.register(self._values.get(name, ""))

    def get(self, name: str) -> str:
        self.used[name] = self._values.get(name, "").strip()
        return self.used[name]

    def expand(self, node: Node, problems: Problems) -> Node:
        def expand_text(text: Node) -> str:
            def value(reference: re.Match[str]) -> str:
                name, default = reference.groups()
                if SECRET_NAME.search(name):
                    secrets.register(self.get(name))
                if not self.get(name) and default is None:
                    problems.add("unset-variable", text.place, name=name)
                    return reference[0]
                return self.get(name) or default or ""

            return _VARIABLE.sub(value, text.value)

        expanded = node.with_texts(expand_text)
        for secret in secrets_in(expanded.value):
            secrets.register(secret)
        return expanded

    def model(self, settings: dict[str, Any]) -> ModelConfig:
        api = settings.get("api", "openai")
        vendor = _VENDORS[api.removesuffix("-responses")]
        usual = vendor.address.format(region=self.get("AWS_REGION") or self.get("AWS_DEFAULT_REGION") or "us-east-1")
        address = settings.get("base_url") or self.get(vendor.address_variable) or usual
        check_address(address)
        key = settings.get("api_key", next(filter(None, map(self.get, vendor.key_variables)), "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise BadValue("bad-key")
        lacks_key = vendor.key_variables[0] if not key and address.startswith(usual) else ""
        chosen = {"api": api, "base_url": address, "api_key": key, "lacks_key": lacks_key}
        return ModelConfig(**settings | chosen)


def check_address(address: str) -> None:
    if "${" not in address and not re.match(WEB_ADDRESS, address):
        raise BadValue("bad-address", address=address)
    if "${" not in address and "{{" not in address and _split(address) is None:
        raise BadValue("bad-address.characters")


def _split(address: str) -> SplitResult | None:
    try:
        return urlsplit(address)
    except ValueError:
        return None


def secrets_in(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            if key == "headers" and name.lower() == "cookie":
                yield from re.findall(r"=([^;\s{$]{12,})", str(item))
            yield from secrets_in(item, "api_key" if key == "headers" and name.lower() not in PLAIN_HEADERS else name)
    elif key == "api_key" and not re.search(r"\$\{|\{\{", str(value)):
        yield str(value)
    elif key in ("url", "base_url") and isinstance(value, str) and (address := _split(value)):
        for secret in (address.password or "", *(v for k, v in parse_qsl(address.query) if SECRET_NAME.search(k))):
            yield from (secret, unquote(secret))
