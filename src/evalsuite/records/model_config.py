"""Which model to call, and how."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelConfig:
    name: str
    api: str
    base_url: str
    api_key: str = field(default="", repr=False)
    params: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    retries: int = 4
    price: dict[str, float] | None = None
    lacks_key: str = ""
    """The variable that should hold the key, when the address is a vendor's and no key was given."""
