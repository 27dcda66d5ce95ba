"""A config's tests, from wherever they are kept, one for each combination of their variables."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product, zip_longest
from pathlib import Path
from typing import Any

from evalsuite.i18n import say
from evalsuite.importers.moved import CannotMove, Json, Moved
from evalsuite.importers.promptfoo.config import FILE, Files, is_code, listed, with_references
from evalsuite.importers.promptfoo.nunjucks import filled_in
from evalsuite.problems import Problem, refuse
from evalsuite.samples.headers import Headers
from evalsuite.samples.tables import delimited_cells, delimiter_of
from evalsuite.values.jsonio import dumps

_MOST_CASES = 100_000
_SHORT_FORM = re.compile(r"(not-)?([a-z][a-z0-9-]*)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
_OTHER_NAMES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
_WITH_A_USUAL_THRESHOLD = re.compile(r"answer-relevance|context-.*|cost|latency|levenshtein|rouge-n")
_TYPES = re.compile(
    r"i?contains(-(all|any|html|json|sql|xml))?|is-(html|json|refusal|sql|xml|valid-.*)|equals|regex|starts-with|similar"
    r"|cost|latency|levenshtein|rouge-n|bleu|gleu|meteor|word-count|finish-reason|perplexity(-score)?|tool-call-f1"
    r"|(llm|agent|search)-rubric|g-eval|factuality|model-graded-.*|(answer|conversation)-relevance|context-.*|pi"
    r"|classifier|moderation|guardrails|webhook|javascript|python|ruby|skill-used|trace-.*"
)
"""Any other text in an `__expected` cell is the answer itself."""


@dataclass(frozen=True)
class Assertion:
    written: Json
    where: str
    is_default: bool = False


@dataclass(frozen=True)
class Case:
    where: str
    written: Json
    """Merged over `defaultTest`."""
    variables: Json
    assertions: list[Assertion]

    @property
    def options(self) -> Json:
        return self.written.get("options") or {}


def _from_a_cell(text: str) -> Json:
    if text.startswith(FILE) and is_code(text):
        return {"type": "python" if ".py" in text else "javascript", "value": text}
    found = _SHORT_FORM.fullmatch(text)
    kind = found and (_OTHER_NAMES.get(found[2], found[2]) if found[4] is not None else found[2])
    if not (found and kind and _TYPES.fullmatch(kind)):
        return {"type": "equals", "value": text}
    assertion: Json = {"type": (found[1] or "") + kind, "value": (found[4] or "").strip() or None}
    if kind == "similar" or _WITH_A_USUAL_THRESHOLD.fullmatch(kind):
        assertion["threshold"] = float(found[3] or (0.8 if kind == "similar" else 0.75))
    return assertion


def _from_a_row(row: dict[str, str]) -> Json:
    cells = {key.strip(): value for key, value in row.items() if key}
    filled = {key: value.strip() for key, value in cells.items() if value.strip()}
    assertions = [_from_a_cell(text) for key, text in filled.items() if key.lower().startswith("__expected")]
    for key, text in filled.items():
        if place := re.fullmatch(r"__config:__expected(\d*):threshold", key):
            for assertion in assertions[int(place[1] or 1) - 1 :][:1]:
                assertion["threshold"] = text
    return {
        "vars": {key: value for key, value in cells.items() if not key.startswith("__")},
        "assert": [one | {"metric": filled.get("__metric")} for one in assertions],
        "options": {name: cells[f"__{name}"] for name in ("prefix", "suffix") if cells.get(f"__{name}")},
        "metadata": {
            key[11:].removesuffix("[]"): text for key, text in filled.items() if key.startswith("__metadata:")
        },
        **{
            name: filled[f"__{name}"]
            for name in ("description", "threshold", "providerOutput")
            if f"__{name}" in filled
        },
    }


class Cases:
    def __init__(self, config: Json, files: Files, moved: Moved) -> None:
        self._config, self._files, self._moved = config, files, moved
        self.default: Json = next((test for test, _ in self._tests(config.get("defaultTest"), "defaultTest")), {})

    def all(self) -> list[Case]:
        tests = [(test, where, [(test, where)]) for test, where in self._tests(self._config.get("tests"), "tests")]
        for scenario, where in self._tests(self._config.get("scenarios"), "scenarios"):
            own = list(self._tests(scenario.get("tests"), f"{where}.tests")) or [({}, where)]
            for shared in self._tests(scenario.get("config"), f"{where}.config"):
                tests += [(_merged(shared[0], test), at, [shared, (test, at)]) for test, at in own]
        if not (tests or self._config.get("tests")):
            tests = [({}, "defaultTest", [])]
        cases = list(islice((case for test in tests for case in self._cases_of(*test)), _MOST_CASES + 1))
        if len(cases) > _MOST_CASES:
            raise refuse("too-many-tests", limit=_MOST_CASES)
        return cases

    def of_defaults(self) -> Case:
        return Case("defaultTest", self.default, {}, list(self._assertions(self.default, "defaultTest")))

    def _tests(self, given: Any, where: str) -> Iterator[tuple[Json, str]]:
        for number, item in enumerate(listed(given)):
            at = f"{where}[{number}]" if isinstance(given, list) else where
            name = item.get("path") if isinstance(item, dict) else item
            if isinstance(name, str):
                try:
                    for path in self._files.paths(name):
                        yield from self._tests_in(path)
                except CannotMove as why:
                    self._moved.lose(name, at, why)
            elif isinstance(item, dict):
                yield item, at
            elif item is not None:
                self._moved.lose(str(item), at, say("moved.not-a-test"))

    def _tests_in(self, path: Path) -> Iterator[tuple[Json, str]]:
        if path.suffix.lower() == ".csv":
            yield from self._tests_in_table(path)
            return
        data = self._files.data(path)
        for number, test in enumerate(listed(with_references(data, data, Files(path.parent)))):
            if isinstance(test, dict):
                # A row of JSON that has none of a test's keys is its variables.
                is_a_test = not test.keys().isdisjoint(("vars", "assert", "options", "tests", "providerOutput"))
                yield test if is_a_test else {"vars": test}, f"{path.name}[{number}]"
            elif test is not None:
                self._moved.lose(str(test), f"{path.name}[{number}]", say("moved.not-a-test"))

    def _tests_in_table(self, path: Path) -> Iterator[tuple[Json, str]]:
        lines = list(io.StringIO(self._files.text(path)))
        filled = [number for number, line in enumerate(lines) if line.strip()]
        start = next((number for number in filled if "__expected" in lines[number].lower()), min(filled, default=0))
        try:
            delimiter = delimiter_of(lines[start : start + 1], Headers(), ",")
        except UnicodeError:
            raise CannotMove(say("moved.not-text", file=path.name)) from None
        header: list[str] = []
        for cells, line, _ in delimited_cells(lines[start:], delimiter, path.name, start + 1):
            where = f"{path.name}:{line}"
            if isinstance(cells, Problem):
                self._moved.lose("row", where, cells.message)
            elif not header:
                header = cells
            elif any(map(str.strip, cells[len(header) :])):
                self._moved.lose("row", where, say("too-many-cells", cells=len(cells), width=len(header)))
            elif any(map(str.strip, cells)):
                yield _from_a_row(dict(zip_longest(header, cells, fillvalue=""))), where

    def _assertions(self, test: Json, where: str) -> Iterator[Assertion]:
        for number, written in enumerate(listed(test.get("assert"))):
            at = f"{where}.assert[{number}]"
            try:
                found = self._files.value(written) if isinstance(written, str) else written
            except CannotMove as why:
                self._moved.lose(str(written), at, why)
                continue
            for one in listed(found):
                yield Assertion(one if isinstance(one, dict) else {"type": str(one)}, at, test is self.default)

    def _cases_of(self, test: Json, where: str, parts: list[tuple[Json, str]]) -> Iterator[Case]:
        written = _merged(self.default, test)
        if not (written.get("options") or {}).get("disableDefaultAsserts"):
            parts = [(self.default, "defaultTest"), *parts]
        assertions = [assertion for part in parts for assertion in self._assertions(*part)]
        try:
            variables = {name: value for part in (self.default, test) for name, value in self._variables(part).items()}
            expands = not (written.get("options") or {}).get("disableVarExpansion")
            choices = [self._values_of(value, expands) for value in variables.values()]
        except CannotMove as why:
            self._moved.lose("vars", where, say("moved.whole-test", why=why))
            return
        for values in product(*choices):
            yield Case(where, written, _resolved(dict(zip(variables, values, strict=True))), assertions)

    def _variables(self, test: Json) -> Json:
        given = test.get("vars") or {}
        parts = (
            [given]
            if isinstance(given, dict)
            else [self._files.value(FILE + str(name).removeprefix(FILE)) for name in listed(given)]
        )
        return {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}

    def _values_of(self, value: Any, expands: bool) -> list[Any]:
        if expands and isinstance(value, list) and value and isinstance(value[0], str):
            return [one for item in value for one in self._values_of(item, False)]
        if not (isinstance(value, str) and value.startswith(FILE)):
            return [value]
        files, paths = self._files, self._files.paths(value)
        return [
            dumps(files.data(p)).decode() if p.suffix in (".yaml", ".yml") else files.text(p).strip() for p in paths
        ]


def _merged(base: Json, test: Json) -> Json:
    both = base | test
    for key in ("vars", "options", "metadata"):
        if isinstance(base.get(key), dict) and isinstance(test.get(key) or {}, dict):
            both[key] = base[key] | (test.get(key) or {})
    return both


def _resolved(variables: Json) -> Json:
    """A variable's text may use the others, and loses its last line break."""
    variables = {
        name: value.removesuffix("\n") if isinstance(value, str) else value for name, value in variables.items()
    }

    def resolve(value: Any) -> Any:
        uses = re.findall(r"\{\{\s*(\w+)", value) if isinstance(value, str) else []
        try:
            return filled_in(value, variables) if uses and variables.keys() >= set(uses) else value
        except CannotMove:
            return value

    return {name: resolve(value) for name, value in variables.items()}
