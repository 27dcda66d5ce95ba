"""Keeps keys out of every reply. Each gets a stand-in that turns back into it, so a file can be edited around it."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from evalsuite.config.environment import SECRET_NAME, secrets_in, variables_in
from evalsuite.editing.yaml_edits import content_of
from evalsuite.problems import SuiteError, refuse

_NO_KEY = re.compile(r".{0,7}|[A-Z]?[a-z]{1,11}(?:[_ ][a-z]{1,11})*|.*(?:\$\{|\{\{|••••).*", re.DOTALL)
"""Hiding a short text or a plain word would damage everything else that has it."""
_LIKE_A_NAME = re.compile(r"[A-Za-z_. /-]{1,24}")
_IN_ANY_TEXT = re.compile(
    r"(?:api[-_]?key|authorization|token|secret|password)"
    r"""["']?[ \t]*[:：=][ \t]*["']?(?:Bearer |Basic )?([\w.+/=~-]+)"""
    r"|\bBearer ([\w.+/=~-]+)|\b(sk-[\w-]+)|://[^\s:/@]+:([^\s/@]+)@",
    re.IGNORECASE | re.ASCII,
)
_LIKE_A_KEY = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=~-]{20,}", re.ASCII)
_STAND_IN = re.compile("••••[0-9a-f]{8}")


def _found_in(text: str) -> Iterable[str]:
    return ("".join(groups) for groups in _IN_ANY_TEXT.findall(text))


class Veil:
    def __init__(self) -> None:
        self._salt = os.urandom(16)
        self._by_source: dict[str, list[str]] = {}
        self._hidden: dict[str, str] = {}
        self._keep("", _keys_among(dict(os.environ)))

    def _keep(self, source: str, found: Iterable[str]) -> None:
        self._by_source[source] = [secret for secret in map(str.strip, found) if not _NO_KEY.fullmatch(secret)]

    def learn_text(self, source: str, text: str) -> None:
        self._keep(source, _found_in(text))

    def learn_suite(self, path: Path, text: str) -> None:
        """Also the keys in the .env files from its folder upwards."""
        self.learn_text(str(path), text)
        with suppress(SuiteError, ValueError):  # no YAML, or an address that cannot be split
            headers = (one.rpartition(" ")[2] for one in secrets_in(content_of(text).value))
            self._keep(f"settings of {path}", (one for one in headers if not _LIKE_A_NAME.fullmatch(one)))
        self.learn_folder(path.parent)

    def learn_folder(self, folder: Path) -> None:
        for above in (folder, *folder.parents):
            with suppress(SuiteError):
                self._keep(str(above / ".env"), _keys_among(values := variables_in(above)) + _long_among(values))

    @property
    def keys(self) -> list[str]:
        """Longest first."""
        return sorted({key for keys in list(self._by_source.values()) for key in keys}, key=len, reverse=True)

    def hide(self, encoded: str) -> str:
        """In JSON."""
        for secret in self.keys:
            if (written := json.dumps(secret, ensure_ascii=False)[1:-1]) in encoded:
                stand_in = "••••" + blake2b(secret.encode(errors="replace"), digest_size=4, key=self._salt).hexdigest()
                self._hidden[stand_in] = written
                encoded = encoded.replace(written, stand_in)
        return encoded

    def reveal(self, encoded: str) -> str:
        if not self._hidden.keys() >= set(_STAND_IN.findall(encoded)):  # it would be saved in place of the key
            raise refuse("stale-stand-in")
        return _STAND_IN.sub(lambda found: self._hidden[found[0]], encoded)


def _keys_among(variables: dict[str, str]) -> list[str]:
    keys = [value for name, value in variables.items() if SECRET_NAME.search(name)]
    return keys + [found for value in variables.values() for found in _found_in(value)]


def _long_among(variables: dict[str, str]) -> list[str]:
    return [value for value in variables.values() if _LIKE_A_KEY.fullmatch(value)]
