"""What a call cost. Without a price the cost is unknown, never zero."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from evalsuite.records.model_config import ModelConfig
from evalsuite.values.jsonio import readable

ANSWER_TOKENS, VERDICT_TOKENS = 300, 80
"""What an estimate takes a reply to have."""
_HOSTED_ONLY = re.compile(r"gpt-\d|o\d|claude-|gemini-")


def likely_tokens(value: Any) -> int:
    # Three bytes a token is near the mark for Chinese, and on the safe side for English.
    return len(readable(value).encode(errors="replace")) // 3


def likely_output(model: ModelConfig, usual: int) -> int:
    caps = (model.params.get(key) for key in ("max_tokens", "max_completion_tokens", "max_output_tokens"))
    return min([usual, *(cap for cap in caps if isinstance(cap, int))])


def cost_of(
    model: ModelConfig, sent: int | None, written: int | None, from_cache: int = 0, to_cache: int = 0
) -> float | None:
    if sent is None or written is None:
        return None
    if price := model.price:
        cached = from_cache * price.get("cached_input", price["input"])
        return ((sent - from_cache) * price["input"] + cached + written * price["output"]) / 1e6
    for address in _ways_to_look_up(model.name, model.base_url):
        return _listed_price(model.name, address, sent, written, min(from_cache, sent), to_cache)
    return None


@lru_cache
def _ways_to_look_up(name: str, base_url: str) -> list[str | None]:
    # A model on this machine has no vendor's price, unless it is a vendor's model behind a local gateway.
    if urlsplit(base_url).hostname in ("localhost", "127.0.0.1", "::1") and not _HOSTED_ONLY.match(name):
        return []
    ways = [base_url, None] if _HOSTED_ONLY.match(name) else [base_url]
    return [address for address in ways if _listed_price(name, address, 1, 1, 0, 0) is not None]


def _listed_price(
    name: str, address: str | None, sent: int, written: int, from_cache: int, to_cache: int
) -> float | None:
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=sent, output_tokens=written, cache_read_tokens=from_cache, cache_write_tokens=to_cache)
    try:
        return float(calc_price(usage, name, provider_api_url=address).total_price)
    except (LookupError, ValueError):
        return None
