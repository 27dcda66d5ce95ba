"""Rare ways of writing a suite or an answer, which must neither crash a run nor let it pass."""

import time

import pytest

from evalsuite.config.source_reader import read_since


def test_tiny_numbers_are_told_apart(project):
    answers = {"zero": ("0", "6.626e-34"), "same": ("6.626 × 10^-34", "6.626e-34"), "noise": ("1e-17", "0")}
    samples = [{"id": name, "output": output, "expected": expected} for name, (output, expected) in answers.items()]
    outcome = project.run({"target": "recorded", "samples": samples, "checks": ["number"]}, code=1)
    assert outcome.statuses == {"zero": "fail", "same": "pass", "noise": "pass"}


def test_langchains_function_call_is_one_call(project):
    asked = {"type": "ai", "content": "", "additional_kwargs": {"function_call": {"name": "refund", "arguments": "{}"}}}
    forms = {"alone": asked, "repeated": asked | {"tool_calls": [{"name": "refund", "args": {}}]}}
    samples = [
        {"id": name, "messages": [message, {"type": "ai", "content": "Done"}]} for name, message in forms.items()
    ]
    once = {"tool_rule": {"tool": "refund", "at_least": 1, "at_most": 1}}
    project.run({"target": "recorded", "samples": samples, "checks": [once]}, code=0)


def test_a_merge_without_its_star_is_refused(project):
    suite = """
        target: recorded
        samples: [{output: a secret}]
        checks:
          - must_not_mention:
              <<: strict
              keywords: [secret]
    """
    assert "`<<`" in project.run(suite, code=2).err


def test_a_judges_name_is_not_taken_for_its_weight(project):
    checks = [{"judge": "lightweight"}]
    scorer = {"weights": {"lightweight": 5}, "pass_score": 0.5}
    judges = {"lightweight": {"reply": "{{ verdict }}"}}
    project.write("base.yaml", {"judges": judges, "checks": [*checks, "non_empty"], "scorer": scorer})
    samples = [{"output": "a", "vars": {"verdict": "0"}}]
    project.run({"use": "base.yaml", "target": "recorded", "samples": samples, "checks": checks}, code=1)


def test_an_inherited_slo_on_a_metric_can_be_replaced(project):
    project.write("base.yaml", {"metrics": {"intent": "classification"}, "slos": {"intent.accuracy": {"min": 0.9}}})
    samples = [{"id": label, "output": "a", "expected": label} for label in "ab"]
    for limit in ("off", {"min": 0.5}):
        slos = {"intent.accuracy": limit, "pass_rate": {"min": 0.5}}
        project.run({"use": "base.yaml", "target": "recorded", "samples": samples, "slos": slos}, code=0)


def test_since_that_is_no_time_is_a_mistake(project):
    project.write("log.jsonl", [{"output": "a", "timestamp": "2026-05-01"}])
    samples = {"file": "log.jsonl", "since": "1.2.3"}
    assert "1.2.3" in project.run({"target": "recorded", "samples": samples, "checks": ["non_empty"]}, code=2).err


def test_tiny_bounds_hold(project):
    project.run(
        {"target": "recorded", "samples": [{"output": "1e-10"}], "checks": [{"number": {"max": 1e-12}}]}, code=1
    )


def test_a_blank_answer_is_near_to_no_text_and_a_list_is_a_choice(project):
    answers = {"blank": ("", "Oslo"), "second": ("Trondhiem", ["Kristiansand", "Trondheim"])}
    samples = [{"id": name, "output": output, "expected": expected} for name, (output, expected) in answers.items()]
    outcome = project.run({"target": "recorded", "samples": samples, "checks": ["edit_distance"]}, code=1)
    assert outcome.statuses == {"blank": "fail", "second": "pass"}
    negated = {"target": "recorded", "samples": samples[:1], "checks": [{"edit_distance": {"negate": True}}]}
    project.run(negated, code=1)


def test_an_old_conversation_does_not_vouch_for_a_live_search(project):
    old = {"messages": [{"role": "assistant", "content": "Found"}], "vars": {"retrieved": ["a"], "relevant": ["a"]}}
    suite = {"samples": [old | {"input": "q"}], "checks": [{"retrieval": {"measure": "recall"}}]}
    project.run(suite | {"target": "recorded"}, code=0)
    project.run(suite | {"target": {"echo": "Search is down."}}, code=1)


def test_a_full_width_colon_in_an_address_is_named(project):
    target = {"model": {"name": "m", "base_url": "http://localhost：8000/v1"}}
    assert (
        "full-width colon"
        in project.run({"target": target, "samples": [{"input": "a"}], "checks": ["non_empty"]}, code=2).err
    )


@pytest.mark.parametrize("since", ["2026.03.01", "2026年3月1日", "2026-03-01", "20260301T000000", "1772323200"])
def test_since_takes_a_date_as_a_log_would(since):
    assert read_since(since, None) == 1772323200


def test_since_takes_a_long_duration():
    assert time.time() - read_since("10080m", None) == pytest.approx(7 * 86400, abs=600)
