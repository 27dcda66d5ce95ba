"""A unique id for each sample."""

from typing import Any

from evalsuite.problems import Problem, Problems, mistake
from evalsuite.records.sample import Origin, Sample
from evalsuite.values.jsonio import digest

_MOST_LINES = 1 << 40  # a file and a line share one number, which keeps a million ids small
_IDENTIFYING = {"id", "input", "turns", "messages", "simulated_user"}


class Ids:
    """Gives each sample its id, and refuses one that is taken."""

    def __init__(self, problems: Problems, may_repeat: bool | None = None) -> None:
        """While `may_repeat` is None, repeats wait for `settle`."""
        self._problems, self._may_repeat = problems, may_repeat
        self._repeats: list[Problem] = []
        self._lines: dict[Any, int] = {}
        self._origins: list[Origin] = []
        self._file_start = 0
        self._copies: dict[Any, int] = {}

    def settle(self, may_repeat: bool) -> None:
        self._may_repeat, repeats, self._repeats = may_repeat, self._repeats, []
        self._problems.extend([] if may_repeat else repeats)

    def forget(self) -> None:
        """Frees their memory once the last sample is read."""
        self._lines, self._copies = {}, {}

    def assign(self, sample: Sample) -> str:
        fields = sample.fields
        name, trial = sample.id or _derived_id(sample.identifying_fields()), fields.get("trial")
        key = (name, trial) if trial else name
        if key in self._lines:
            if sample.id and not self._may_repeat:
                file, line = divmod(self._lines[key], _MOST_LINES)
                self._repeats.append(
                    mistake("repeated-id", sample.place("id"), name=name, first=self._origins[file].label(line))
                )
                if self._may_repeat is False:
                    self.settle(may_repeat=False)
            first, stem = key, name
            while key in self._lines:
                self._copies[first] = copy = self._copies.get(first, 1) + 1
                name = f"{stem}-{copy}"
                key = (name, trial) if trial else name
            if not fields.keys() & _IDENTIFYING:
                # Every row of a bare log lands here, and the counter alone keeps those ids apart.
                return name
        if not self._origins or self._origins[-1] is not sample.origin:
            self._file_start = len(self._origins) * _MOST_LINES
            self._origins.append(sample.origin)
        self._lines[key] = self._file_start + sample.line
        return name


def _derived_id(fields: dict[str, Any]) -> str:
    if "input" in fields:
        return digest(fields["input"])
    if "turns" in fields:
        return digest([turn.get("input") for turn in fields["turns"]])
    if "simulated_user" in fields:
        return digest(fields["simulated_user"]["goal"])
    for message in fields.get("messages", ()):
        if isinstance(message, dict) and (message.get("role") or message.get("type")) in ("user", "human"):
            return digest(message.get("content") or message)
    return "row"
