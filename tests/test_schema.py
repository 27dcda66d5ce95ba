"""An editor, which has only the published schema, and `validate` agree on generated suites."""

import copy
import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from conftest import ROOT, tries
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalsuite.config import keys
from evalsuite.documents.conform import read_value
from evalsuite.problems import BadValue, SuiteError
from evalsuite.samples.fields import SCHEMAS
from evalsuite.targets.streams.described import STREAM
from evalsuite.values import kinds
from evalsuite.workflows.loading import SuiteSource, registry
from evalsuite.workflows.validate import validate_suites

EDITOR = jsonschema.Draft7Validator(json.loads((ROOT / "schemas/suite.schema.json").read_bytes()))
BEYOND_A_SCHEMA = {
    # What is in other files, or on this machine.
    *("missing-file", "folder-not-file", "cannot-load", "unknown-preset", "missing-program", "unknown-function"),
    *("unknown-encoding", "unknown-zone", "unknown-column", "where-selects-nothing", "no-timestamp"),
    # What one value means beside another, or beside the samples.
    *("min-above-max", "bad-scale", "bad-pass-mark", "unknown-level", "negated-all", "not-inherited", "no-judge-model"),
    *("unknown-judge", "unknown-metric", "unknown-tag", "unknown-name", "sample-lacks-field", "sample-cannot-fail"),
    *(
        "workflow-without-inputs",
        "no-environment",
        "no-user-model",
        "no-reviews",
        "unknown-pii",
        "unsupported-file",
        "no-input",
        "no-output",
        "input-and-turns",
        "repeats-of-recorded",
        "fallback-needs-model",
        "constant-prompt",
    ),
    # What a text says in a language of its own: a template, a pattern, a time, or a schema.
    *("bad-template", "bad-pattern", "cannot-fail", "never-matches-anything", "no-number", "not-a-time"),
    *("bad-json-schema", "unknown-schema-word", "unknown-type"),
}
VALUES = [
    *(None, True, False, 0, 1, 3, -1, 0.5, 2.5, 150, 20_000, "", " ", "two", "soon", "3", "0", "-1", "0.5", "三"),
    *("yes", "No", "RED", "Any", "50%", "0%", "150%", "30s", "0s", "2 minutes", "5 parsecs", "{{ input }}", "${URL}"),
    *([], ["a"], ["a", "b"], [1, 5], [""], [{"a": 1}], {}, {"a": 1}, {"min": 0.5}),
]
MODEL = {
    "name": "m",
    "base_url": "http://127.0.0.1:9",
    "api": "openai",
    "retries": 1,
    "price": {"input": 1, "output": 2},
}
SAMPLE = {"id": "a", "input": "q", "output": "1", "expected": "1", "tool_calls": [], "expected_tool_calls": ["t"]}
SAMPLE |= {"vars": {"gold": "a", "old_answer": "a"}}
BASE = {"target": "recorded", "samples": [SAMPLE], "checks": ["non_empty"], "judge_model": "m", "embedding_model": "e"}
BASE |= {"environment": {}, "user_model": "m", "reviews": "reviews.csv"}


def examples(schema):
    return {key: part["examples"][0] for key, part in schema["properties"].items()}


def good_suites():
    """Between them they have every key. Each comes with the path of the part that it is there for."""
    yield BASE, ()
    top = {"version": 1, "name": "s", "description": "d", "language": "zh", "vars": {}, "fail_on": "red", "repeats": 1}
    for key, value in (top | {"concurrency": 2, "timeout": 5, "use": [], "plugins": []}).items():
        yield BASE | {key: value}, (key,)
    parts = {
        "judge_model": MODEL | {"api_key": "k", "params": {}, "headers": {"A": "b"}},
        "environment": {
            "state": {},
            "tools": [{"name": "t", "sets": {"a": 1}}],
            "setup": "agent.py:answer",
            "teardown": ["true"],
        },
        "scorer": {"weights": {"non_empty": 2}, "pass_score": 0.5},
        "metrics": {"intent": {"classification": {"predicted": "{{ output }}", "actual": "{{ expected }}"}}},
        "embedding_model": {"name": "e", "retries": 1},
        "baseline": examples(keys.BASELINE),
        "judges": {
            "tone": {"prompt": "p", "scale": [1, 5], "votes": 1, "fallback": "non_empty", "model": {"name": "n"}},
            "kind": {"prompt": "p", "labels": {"a": 1, "b": 0}},
            "relevance": {"min": 0.5},
        },
        "slos": {
            "pass_rate": {"min": 0.5, "margin": 0, "min_count": 1},
            "error_rate": {"max": 0.1},
            "latency_ms.p95": {"max": 9},
            "cost_usd.total": {"max": 1},
        },
        "never": [{"mention": ["x"]}, {"call": {"tools": ["t"]}}, {"pattern": "x+"}],
        "checks": [{"non_empty": examples({"properties": keys.COMMON_OPTIONS}) | {"when": True}}],
    }
    for key, part in parts.items():
        yield BASE | {key: part}, (key,)
    for name, entry in registry().checks.items():
        options = examples(entry.options)
        options = {
            key: value for key, value in options.items() if key not in entry.instead_of_sample and key != "levels"
        }
        yield BASE | {"checks": ["is_json", {name: options}]}, ("checks", 1)
    for name in SCHEMAS.keys() - {"turns"}:
        yield BASE | {"samples": [SAMPLE | {name: SCHEMAS[name]["examples"][0]}]}, ("samples", 0, name)
    yield BASE | {"samples": [{"turns": [{"input": "a", "output": "b"}]}]}, ("samples",)
    file = {"file": "rows.csv", "fields": {"input": "q"}, "where": {"q": "a"}, "dates": "day-first", "separator": ","}
    yield (
        BASE | {"samples": [file | {"since": "2020-01-01", "sheet": "s", "encoding": "utf-8", "timezone": "UTC"}]},
        ("samples",),
    )
    tool = {"name": "t", "description": "d", "parameters": {}, "returns": "r"}
    for target in (
        {"python": "agent.py:answer"},
        {"command": ["sh", "-c", "true"]},
        {"http": {"url": "http://127.0.0.1:9", "method": "POST", "headers": {}, "output": "a", "retries": 0}},
        {"http": {"url": "http://127.0.0.1:9", "stream": examples(STREAM), "cookies": True}},
        {"dify": {"url": "http://127.0.0.1:9", "api_key": "k", "app": "chat", "inputs": {}, "output": "a"}},
        {"ag_ui": "http://127.0.0.1:9"},
        {"model": MODEL, "system": "s", "tools": [tool], "max_steps": 2},
    ):
        yield BASE | {"target": target}, ("target",)
    yield BASE | {"target": None, "targets": {"a": {"python": "agent.py:answer"}}}, ("targets",)


def paths_in(value, path):
    yield path
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from paths_in(item, (*path, key))


def at(value, path):
    return at(value[path[0]], path[1:]) if path else value


SPOTS = [(suite, path) for suite, root in good_suites() for path in paths_in(at(suite, root), root) if path]
SPOTS.sort(key=repr)
REMOVED, MISSPELT = "removed", "misspelt"


def changed(suite, path, change):
    holder = at(suite := json.loads(json.dumps(suite)), path[:-1])
    if change == REMOVED or (change == MISSPELT and isinstance(holder, list)):
        del holder[path[-1]]
    elif change == MISSPELT:
        holder[f"{path[-1]}x"] = holder.pop(path[-1])
    else:
        holder[path[-1]] = copy.deepcopy(change)
    return suite


@pytest.fixture
def folder(project, monkeypatch):
    project.write("agent.py", "def answer(text): return text")
    project.write("rows.csv", "q,output,timestamp\na,b,2999-01-01\n")
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("URL", "http://127.0.0.1:9")


def problems_in(suite):
    Path("suite.yaml").write_text(json.dumps(suite), "utf-8")
    try:
        validate_suites([SuiteSource(Path("suite.yaml"))], strict=False)
    except SuiteError as error:
        return [problem for problem in error.problems if not problem.is_warning]
    return []


def disagreement(suite, change):
    problems = problems_in(suite)
    if not EDITOR.is_valid(suite):
        return None if problems else "only the editor objects"
    beyond = BEYOND_A_SCHEMA | ({"unknown-check"} if "scorer" in suite else set())
    # What a template or a variable gives is known only once it is filled in.
    unexplained = [
        problem for problem in problems if problem.code not in beyond and change not in ("{{ input }}", "${URL}")
    ]
    return f"only validate objects: {unexplained[0]!r}" if unexplained else None


def test_the_suites_that_are_changed_below_are_good(folder):
    for suite, _ in good_suites():
        assert (problems_in(suite), EDITOR.is_valid(suite)) == ([], True), suite


@settings(max_examples=tries(1200), suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(SPOTS), st.sampled_from([*VALUES, REMOVED, MISSPELT]))
def test_an_editor_and_validate_agree(folder, spot, change):
    assert disagreement(suite := changed(*spot, change), change) is None, suite


@pytest.mark.parametrize(
    ("line", "is_good"),
    [
        *((line, False) for line in ("repeats: two", "timeout: soon", "samples: []", "target:", "checks: [length]")),
        *((line, False) for line in ("checks: [{non_empty: {weight: -1}}]", "checks: [{keyword_check: []}]")),
        *((line, False) for line in ("slos: {pass_rate: {min: 90}}", "slos: {pass_rate: {margin: 0}}", "language: fr")),
        *((line, False) for line in ("judges: {a: {prompt: p, prompt_file: f}}", "target: {python: agent.py}")),
        *((line, True) for line in ("fail_on: RED", "timeout: 2 minutes", "slos:", "samples: [{Input: q, Output: a}]")),
    ],
)
def test_both_judge_a_common_slip_alike(folder, line, is_good):
    suite = BASE | yaml.safe_load(line)
    assert (EDITOR.is_valid(suite), not problems_in(suite)) == (is_good, is_good)


@pytest.mark.parametrize(
    ("kind", "typed"),
    [(kinds.RATE, text) for text in ("5e-1", "零点五", "０．５", "+50%", "１００％")] + [(kinds.INTEGER, "1.5e3")],
)
def test_an_editor_takes_the_rare_spellings_that_a_reader_does(kind, typed):
    assert kinds.READERS[kind["x-kind"]](typed) in (0.5, 1, 1500)
    assert jsonschema.Draft7Validator(kind).is_valid(typed)


@pytest.mark.parametrize(
    ("schema", "value"), [({"pattern": "^[A-Z]+$"}, "abc"), ({"multipleOf": 2}, 3), ({"not": {"const": 0}}, 0)]
)
def test_any_rule_of_an_options_schema_is_kept_and_named(schema, value):
    with pytest.raises(BadValue, match=f"breaks its rule `{next(iter(schema))}"):
        read_value([value], {"type": "array", "items": schema})
