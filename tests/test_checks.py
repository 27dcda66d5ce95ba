"""Every check, through one run of the command line."""

import pytest
from conftest import Project


def call(name, error=None, **arguments):
    return {"name": name, "arguments": arguments, "error": error}


def calls(wanted, made):
    return {
        "expected_tool_calls": [{"name": c["name"], "arguments": c["arguments"]} for c in wanted],
        "tool_calls": made,
    }


A, B = call("a", x=1), call("b")
IMAGE = [{"role": "user", "content": [{"type": "image", "source": {"data": "AA"}}]}]
# The check, the answer (or the whole sample), the status, and the score where it is not 0 or 1.
CASES = [
    ({"keyword_check": ["CAFÉ", "晴"]}, "cafe\u0301 晴", "pass"),
    ({"keyword_check": ["a", "z"]}, "a", "fail", 0.5),
    ({"keyword_check": {"keywords": ["a", "z"], "min_ratio": "50%"}}, "a", "pass", 0.5),
    ({"keyword_check": {"keywords": ["a", "z"], "mode": "any", "negate": True}}, "a", "fail", 0.5),
    ({"keyword_check": {"keywords": ["A"], "case_sensitive": "yes"}}, "a", "fail"),
    ({"keyword_check": {"keywords": ["cat"], "whole_word": True}}, "category", "fail"),
    ({"keyword_check": {"keywords": ["晴", "25", "C++"], "whole_word": True}}, "今天晴气温25度 C++.", "pass"),
    ({"must_not_mention": ["x", "y"]}, "only y", "fail"),
    ({"must_not_mention": ["x"]}, "", "pass"),
    ("contains_expected", {"output": "0 left", "expected": 0}, "pass"),
    ({"non_empty": 3}, " ab ", "fail"),
    ("non_empty", {"output": {}}, "fail"),
    ({"equals": "Yes"}, " yes\n", "pass"),
    ("equals", {"output": '```json\n{"b": 2.0, "a": [1]}\n```', "expected": {"a": [1], "b": 2}}, "pass"),
    ("equals", {"output": {"a": True}, "expected": {"a": 1}}, "fail"),
    ({"equals": {"value": "1", "field": "a.b[1]"}}, {"output": {"a": {"b": [0, 1.0]}}}, "pass"),
    ({"equals": {"value": "x", "field": "city"}}, 'Sure: {"city": "X"}.', "pass"),
    ({"equals": {"value": "x", "field": "city", "negate": True}}, "no JSON", "fail"),
    ({"one_of": ["a", "b"]}, "B", "pass"),
    ({"one_of": ["a", "b"]}, "a b", "fail"),
    ({"starts_with": "dear"}, " Dear you", "pass"),
    ({"ends_with": "?"}, "Right.", "fail"),
    ({"regex": r"T-\d+"}, "t-1", "fail"),
    ({"regex": r"T-\d+"}, "see T-1", "pass"),
    ({"number": 4.5}, "3 at $4.50.", "pass"),
    ({"number": -3}, "2-3", "fail"),
    ({"number": -3}, "气温-３度", "pass"),
    ({"number": {"value": "about 1,200", "tolerance": 1}}, "1201", "pass"),
    ({"number": {"min": 0, "max": 5}}, "6", "fail"),
    ({"number": 1}, "none", "fail"),
    ({"number": "12345678901234567890"}, "12345678901234567891", "fail"),
    ({"length": {"min": 4, "max": 4, "unit": "words"}}, "天气 is good。", "pass"),
    ({"length": {"max": 2, "unit": "items", "field": "a"}}, {"output": {"a": [1, 2, 3]}}, "fail"),
    ("is_json", "```json\n[1]\n```", "pass"),
    ("is_json", '{"a": NaN}', "fail"),
    ({"json_schema": {"schema": {"type": "object", "required": ["a"]}}}, '{"b": 1}', "fail"),
    ({"json_schema": {"schema": {"type": "object", "required": ["a"]}}}, {"output": {"a": 1}}, "pass"),
    ({"json_schema": {"schema": {"$ref": "other.json"}}}, "{}", "error"),
    ({"rank_at_least": "medium"}, "高", "pass"),
    ({"rank_at_least": {"value": "b", "levels": ["a", "b"]}}, "A", "fail"),
    ({"similarity": "苏州今天晴"}, "苏州明天晴", "pass", 0.8),
    ({"formula": "{{ data['items'] | length == data.n }}"}, {"output": {"items": [1], "n": 1}}, "pass"),
    ({"formula": "{{ data.items > 0 }}"}, {"output": {"n": 1}}, "fail"),
    ({"formula": "{{ data.n / 10 }}"}, {"output": {"n": 4}}, "fail", 0.4),
    ({"formula": "{{ data.n }}"}, {"output": {"n": 4}}, "error"),
    ({"formula": "{{ (output ~ 'an') | float }}"}, "n", "error"),
    ({"formula": "{{ output }}"}, "words", "error"),
    ({"formula": "{{ ground_truth.a == 1 }}"}, {"output": "", "ground_truth": {"detail": {"a": 1}}}, "pass"),
    ({"non_empty": {"when": "{{ 'x' in tags }}"}}, "", "skipped"),
    ({"latency": {"max": "1s"}}, {"latency_ms": 1000}, "pass"),
    ({"latency": {"max": 5, "negate": True}}, "no latency", "error"),
    ({"cost": {"max": 0}}, {"cost_usd": 0.001}, "fail"),
    ({"tool_called_check": ["A", "b"]}, {"tool_calls": [A]}, "fail"),
    ({"must_call": ["A"]}, {"tool_calls": [A]}, "pass"),
    ({"must_not_call": ["a"]}, {"tool_calls": [A]}, "fail"),
    ({"must_not_call": ["a"]}, "says nothing about tools", "error"),
    ("tool_calls_present", {"tool_calls": []}, "fail"),
    ("tool_calls_present", {"tool_calls": "none"}, "fail"),
    ({"must_not_call": "a"}, {"tool_calls": "[{'name': 'a'}]"}, "fail"),
    ({"must_not_call": "a"}, {"tool_calls": "a(x=1)"}, "error"),
    ({"must_not_call": "a"}, {"messages": [{"role": "tool", "name": "a", "content": "done"}]}, "error"),
    ({"must_not_call": "a"}, {"messages": [{"role": "assistant", "content": "", "invalid_tool_calls": [A]}]}, "fail"),
    ("tool_success", {"tool_calls": [A, call("b", error="no")]}, "fail", 0.5),
    ("tool_success", {"tool_calls": []}, "pass"),
    ({"tool_call_count": {"max": 1}}, {"tool_calls": [A, B]}, "fail"),
    ("tool_call_args_match", calls([A, B], [B, call("a", x=1.0, y=2)]), "pass"),
    ("tool_call_args_match", calls([A], [call("a", x="1")]), "fail"),
    ("tool_call_args_match", calls([A, A], [A]), "fail", 0.5),
    ("tool_call_args_match", calls([], [A]), "fail"),
    ({"tool_call_args_match": {"order": "in_order"}}, calls([A, B], [B, A]), "fail", 0.5),
    ({"tool_call_args_match": {"extra_calls": False}}, calls([A], [A, B]), "fail", 1),
    ({"tool_call_args_match": {"extra_arguments": False}}, calls([A], [call("a", x=1, y=2)]), "fail"),
    ({"tool_call_args_match": {"ignore_arguments": ["x"]}}, calls([A], [call("a", x=2)]), "pass"),
    ("has_image_content", {"messages": IMAGE}, "pass"),
    ("has_image_content", "text", "fail"),
    ("tool_calls_present", {"messages": [{"speaker": "bot", "said": "hi"}]}, "error"),
    ("tool_calls_present", {"messages": [{"role": "assistant", "content": "", "toolCalls": [A]}]}, "error"),
]


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    samples = [
        {"id": str(index), "checks": [check], **({"output": answer} if isinstance(answer, str) else answer)}
        for index, (check, answer, *_) in enumerate(CASES)
    ]
    return Project(tmp_path_factory.mktemp("checks")).run({"target": "recorded", "samples": samples}, code=3).trials


@pytest.mark.parametrize("index", range(len(CASES)), ids=lambda index: str(CASES[index][0])[:40])
def test_check(trials, index):
    _, _, status, *score = CASES[index]
    (result,) = trials[str(index)]["checks"]
    assert result["status"] == status, result["reason"]
    assert result["score"] == pytest.approx(score[0] if score else {"pass": 1, "skipped": None}.get(status, 0))
    assert result["reason"]


def test_text_is_what_was_typed(project):
    outcome = project.run(
        """
        target: recorded
        vars: {flag: no, count: 3}
        samples:
          - {id: 007, output: "no 007 1.10 12:30 null 0x1F", must_mention: [no, 007, 1.10, "12:30", null, 0x1F]}
          - {id: 1.10, output: v1.1, must_mention: 1.10}
          - {id: typed, output: "{{ 6*7 }}", checks: [{formula: "{{ flag == 'no' and count == 3 and '42' not in output }}"}]}
        """
    )
    assert outcome.statuses == {"007": "pass", "1.10": "fail", "typed": "pass"}


def test_a_failed_formula_shows_both_sides(project):
    outcome = project.run(
        {
            "target": "recorded",
            "samples": [{"id": "a", "output": {"n": 1}}],
            "checks": [{"formula": "{{ data.n >= 2 }}"}],
        }
    )
    assert outcome.checks("a")["formula"]["reason"] == "wanted at least 2, found 1"


def test_a_rows_own_expectation_is_not_the_agents_field(project):
    project.write(
        "rows.jsonl",
        [{"id": "a", "output": "sorry", "city": "Oslo"}, {"id": "b", "output": '{"city": "Oslo"}', "city": "Oslo"}],
    )
    suite = {
        "target": "recorded",
        "samples": "rows.jsonl",
        "checks": [{"equals": {"field": "city", "value": "{{ city }}"}}],
    }
    assert project.run(suite).statuses == {"a": "fail", "b": "pass"}
