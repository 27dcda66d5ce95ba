"""Replies kept between runs, a file each, so that runs side by side need no lock."""

from contextlib import suppress
from typing import Any

from evalsuite.documents.files import cache_folder, write_atomically
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.results import FORMAT
from evalsuite.state import secrets
from evalsuite.values.jsonio import digest, loads, stored


class Cache:
    def __init__(self) -> None:
        self._folder = cache_folder() / f"replies-{FORMAT}"

    @staticmethod
    def key(*request: Any) -> str:
        parts = [(p.api, p.base_url, p.name, p.params, p.headers) if isinstance(p, ModelConfig) else p for p in request]
        return digest(parts, 20)

    def get(self, key: str) -> Any:
        try:
            return loads((self._folder / key[:2] / key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        path = self._folder / key[:2] / key
        if secrets.was_masked(content := stored(value)):
            return  # the masked text could be graded differently
        # A cache that cannot be written costs a later call, which is no reason to lose this one.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_atomically(path, content)
