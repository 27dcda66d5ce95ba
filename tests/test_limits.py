"""The limits of docs/limits.md, on either side of each."""

import io
import json

import pytest

from evalsuite import limits
from evalsuite.checks import call_comparer
from evalsuite.checks.tools import tool_call_args_match
from evalsuite.plugins.trial import Trial
from evalsuite.problems import SuiteError
from evalsuite.records.transcript import from_parts
from evalsuite.samples.json_rows import json_rows

DEEP = '{"a":' * 150 + "1" + "}" * 150
LINES = "x" * 999 + "\n"
TOO_MUCH = {
    "wrapped.json": (lambda: f'{{"samples": [{{"output": "x", "vars": {DEEP}}}]}}', "nested more than 100"),
    "cell.csv": (lambda: 'output,notes\nx,"' + DEEP.replace('"', '""') + '"', "nested more than 100"),
    "text.jsonl": (lambda: json.dumps({"output": "x", "vars": DEEP}), "nested more than 100"),
    "record.json": (lambda: json.dumps([{"output": "x" * 60_000_000}]), "limit of 50 MB"),
    "chinese.jsonl": (lambda: '{"output": "' + "晴" * 20_000_000 + '"}\n{"output": "x"}', "limit of 50 MB"),
    "record.csv": (lambda: f'output,notes\n"{LINES * 30_000}","{LINES * 30_000}"', "limit of 50 MB"),
    "chinese.yaml": (lambda: "- output: " + "晴" * 8_000_000, "limit of 20 MB"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_input_past_a_limit_is_refused(project, name):
    content, words = TOO_MUCH[name]
    project.write(name, content().encode())
    assert words in project.run({"target": "recorded", "samples": name, "checks": "non_empty"}, code=2).err
    (project.folder / name).unlink()


def test_a_wrapped_list_may_be_larger_than_a_record(project):
    rows = [{"id": n, "output": "x" * 100_000} for n in range(700)]
    path = project.write("big.json", json.dumps({"version": {"n": [1]}, "samples": rows, "total": 700}).encode())
    project.write("suite.yaml", {"target": "recorded", "samples": "big.json", "checks": "non_empty"})
    assert project.call("validate", "suite.yaml", "--format", "json").json["suites"][0]["samples"] == 700
    path.unlink()


@pytest.mark.parametrize(
    ("ending", "words"), [(', "id": 1}', "One record"), (', "rows": []}', "One record"), ("", "cut short")]
)
def test_a_large_object_that_is_no_wrapper_after_all_is_refused(monkeypatch, ending, words):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    with pytest.raises(SuiteError, match=words):
        list(json_rows(io.StringIO('{"samples": ' + json.dumps([{"a": "x" * 100}] * 2000) + ending), "x"))


def test_an_answer_nested_past_the_limit_spoils_one_trial(project):
    project.write(
        "agent.py",
        """
        import json
        def answer(task):
            text = '{"a":' * task["depth"] + "1" + "}" * task["depth"]
            parts = {"text": {"output": text}, "data": json.loads(text), "call": {"tool_calls": [{"name": "a", "arguments": text}]}}
            return parts[task["in"]]
        """,
    )
    samples = [
        {"id": f"{part} {n}", "input": {"in": part, "depth": n}}
        for part in ("text", "data", "call")
        for n in (50, 150, 300)
    ]
    outcome = project.run(
        {"target": {"python": "agent.py:answer"}, "samples": samples, "checks": [{"latency": {"max": "1h"}}]}
    )
    assert outcome.statuses == {
        sample["id"]: "pass" if sample["input"]["depth"] == 50 else "error" for sample in samples
    }


@pytest.mark.parametrize("order", ["any", "in_order"])
def test_matching_many_calls_reads_each_one_once(monkeypatch, order):
    keyed, value_key = [], call_comparer.value_key
    monkeypatch.setattr(call_comparer, "value_key", lambda value, **how: keyed.append(value) or value_key(value, **how))
    calls = [{"name": "find", "arguments": {"id": n}} for n in range(500)]
    trial = Trial(None, from_parts({"tool_calls": calls}))
    assert tool_call_args_match(trial, order=order, _expected=calls).passed
    assert len(keyed) == 2 * len(calls)
