"""Which of a suite's samples a run takes: --only, --tag, --limit and --shard."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from hashlib import blake2b
from typing import Any

from evalsuite.core.problems import refuse, suggest
from evalsuite.suite.model import Job
from evalsuite.suite.planner import Planner

_MOST_SUGGESTED_FROM = 10_000


@dataclass
class Selection:
    """Which trials to run, and how. A resumed run keeps the one that it began with."""

    only: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    limit: int | None = None
    shard: list[int] | None = None
    repeats: int | None = None
    no_mocks: bool = False

    @property
    def filters(self) -> bool:
        return bool(self.only or self.tags or self.limit or self.shard)

    def or_else(self, earlier: dict[str, Any]) -> "Selection":
        return Selection(**{key: value or earlier[key] for key, value in asdict(self).items()})

    def _wants(self, job: Job) -> bool:
        named = not self.only or job.sample.id in self.only
        return named and (not self.tags or not set(self.tags).isdisjoint(job.sample.get("tags") or ()))

    def jobs(self, planner: Planner, all_shards: blake2b) -> Iterator[Job]:
        """`all_shards` is fed every selected sample, this shard's or not, so that shards can be shown to match."""
        positions: dict[str, int] = {}
        others: list[str] = []
        for job in planner.jobs():
            name = job.sample.id
            if not self._wants(job):
                if len(others) < _MOST_SUGGESTED_FROM:
                    others.append(name)
            elif name in positions or len(positions) != self.limit:
                position = positions.setdefault(name, len(positions))
                all_shards.update(f"{name}\n{job.fingerprint}\n".encode(errors="replace"))
                if not self.shard or position % self.shard[1] == self.shard[0] - 1:
                    yield job
        for tag in set(self.tags) - planner.tags:
            raise refuse(f"No sample has the tag `{tag}`.", suggest(tag, sorted(planner.tags)))
        for name in (name for name in self.only if name not in positions and name not in others):
            raise refuse(f"No sample has the id `{name}`.", suggest(name, others))
        if not positions and others:
            raise refuse("--only and --tag together select no sample.", "Drop one of them.")
