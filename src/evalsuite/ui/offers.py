"""The checks, rules and targets that a suite can use, as plain data that can leave the process that loaded them."""

from typing import Any

from msgspec import Struct

from evalsuite.config.check_reader import options_schema
from evalsuite.config.metric_reader import metric_schema
from evalsuite.config.schema import example_of
from evalsuite.config.target_reader import target_schema
from evalsuite.plugins.registry import Entry, Registry
from evalsuite.values.jsonio import plain
from evalsuite.values.kinds import Schema


class Offer(Struct, frozen=True):
    summary: str
    schema: Schema
    main: str | None
    example: Any
    judge_option: str | None


class Offers(Struct, frozen=True):
    checks: dict[str, Offer]
    never: dict[str, Offer]
    metrics: dict[str, Offer]
    targets: dict[str, Offer]


def _offer(entry: Entry, schema: Schema) -> Offer:
    return Offer(entry.summary, plain(schema), entry.main_option, plain(example_of(entry)), entry.judge_option)


def offers_in(registry: Registry) -> Offers:
    return Offers(
        {name: _offer(entry, options_schema(entry)) for name, entry in registry.checks.items()},
        {name: _offer(entry, entry.options) for name, entry in registry.never.items()},
        {name: _offer(entry, metric_schema(entry)) for name, entry in registry.metrics.items()},
        {name: _offer(entry, target_schema(entry)) for name, entry in registry.targets.items()},
    )
