"""Vectors from an OpenAI-compatible endpoint. Texts that are wanted at about the same time share a request."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from evalsuite.i18n import say
from evalsuite.net.apis import APIS, raise_if_error
from evalsuite.net.cache import Cache
from evalsuite.net.failures import Rejected
from evalsuite.net.incoming import Incoming
from evalsuite.net.transport import Request
from evalsuite.problems import Unmeasurable
from evalsuite.records.model_config import ModelConfig
from evalsuite.text.structures import is_number

Vector = list[float]
Send = Callable[[Request, Callable[[Incoming], Awaitable[Any]]], Awaitable[Any]]
_GATHERING_SECONDS = 0.01
_MOST_TEXTS, _MOST_CHARACTERS = 64, 100_000


async def _body_of(incoming: Incoming) -> Any:
    await incoming.follow(lambda event: event.is_done)
    try:
        raise_if_error(body := json.loads(incoming.text))
    except (ValueError, AttributeError):
        raise Unmeasurable(say("error.bad-vectors")) from None
    return body


def _vectors_in(body: Any, texts: int) -> list[Vector]:
    try:
        by_index = {item.get("index", at): item["embedding"] for at, item in enumerate(body["data"])}
        vectors = [by_index[index] for index in range(texts)]
        if all(vector and all(map(is_number, vector)) for vector in vectors):
            return vectors
    except (LookupError, TypeError, AttributeError):
        pass
    raise Unmeasurable(say("error.bad-vectors"))


class Embeddings:
    def __init__(self, model: ModelConfig, cache: Cache, send: Send) -> None:
        self._model, self._cache, self._send = model, cache, send
        self._gathered: list[str] = []
        self._batch: asyncio.Task[dict[str, Vector | Unmeasurable]] | None = None
        self._under_way: dict[str, asyncio.Task[dict[str, Vector | Unmeasurable]]] = {}

    async def of(self, texts: list[str]) -> list[Vector]:
        kept = {text: self._cache.get(self._key(text)) for text in texts}
        batches = {text: self._batch_for(text) for text in kept if kept[text] is None}
        for text, batch in batches.items():
            if isinstance(found := (await asyncio.shield(batch))[text], Unmeasurable):
                raise found
            kept[text] = found
        return [kept[text] for text in texts]

    def _key(self, text: str) -> str:
        return self._cache.key(self._model, "embedding", text)

    def _batch_for(self, text: str) -> "asyncio.Task[dict[str, Vector | Unmeasurable]]":
        if text not in self._under_way:
            is_full = len(self._gathered) >= _MOST_TEXTS or sum(map(len, self._gathered)) > _MOST_CHARACTERS
            if self._batch is None or is_full:
                self._gathered = []
                self._batch = asyncio.create_task(self._when_gathered(self._gathered))
            self._gathered.append(text)
            self._under_way[text] = self._batch
        return self._under_way[text]

    async def _when_gathered(self, texts: list[str]) -> dict[str, Vector | Unmeasurable]:
        await asyncio.sleep(_GATHERING_SECONDS)
        if texts is self._gathered:
            self._batch = None
        found = await self._fetched(texts)
        for text in texts:
            del self._under_way[text]
        return found

    async def _fetched(self, texts: list[str]) -> dict[str, Vector | Unmeasurable]:
        model = self._model
        base, _, query = model.base_url.partition("?")
        address = base.rstrip("/").removesuffix("/embeddings") + "/embeddings" + (query and f"?{query}")
        body = {"model": model.name, "input": texts, "encoding_format": "float", **model.params}
        request = Request(address, body, APIS["openai"].headers(model) | model.headers, model.retries)
        try:
            vectors = _vectors_in(await self._send(request, _body_of), len(texts))
        except Unmeasurable as error:
            # One text that is too long, or a server that takes only ten, must not cost the others their results.
            if texts[1:] and isinstance(error, Rejected):
                return await self._fetched(texts[: len(texts) // 2]) | await self._fetched(texts[len(texts) // 2 :])
            return dict.fromkeys(texts, error)
        for text, vector in zip(texts, vectors, strict=True):
            self._cache.put(self._key(text), vector)
        return dict(zip(texts, vectors, strict=True))
