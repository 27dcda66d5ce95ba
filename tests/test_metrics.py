"""Figures over a whole run, against scikit-learn's and PandaLM's."""

import random
import warnings

import pytest
from benchmarks import simulate
from conftest import DATA, needs_data, tries
from hypothesis import assume, given
from hypothesis import strategies as st

from evalsuite.metrics.labels import Labelled

INTENT = {"target": "recorded", "samples": "rows.jsonl", "metrics": {"intent": {"classification": {}}}}
PAIRS = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcx")), min_size=1, max_size=40)


def rows_of(project, *groups):
    """Each group is an actual label, a predicted one, and how many rows have them."""
    pairs = [(actual, given) for actual, given, times in groups for _ in range(times)]
    project.write("rows.jsonl", [{"id": f"s{n}", "expected": a, "output": p} for n, (a, p) in enumerate(pairs)])


@given(PAIRS)
def test_the_figures_are_scikit_learns(pairs):
    from sklearn import metrics

    actual, predicted = zip(*pairs, strict=True)
    assume(len({*actual, *predicted}) > 1)
    labelled, labels = Labelled(), sorted(set(actual))
    for sample, pair in enumerate(pairs):
        labelled.add(sample, pair, False)
    with warnings.catch_warnings(action="ignore"):
        each = metrics.precision_recall_fscore_support(actual, predicted, labels=labels, zero_division=0)
        wanted = {"accuracy": metrics.accuracy_score(actual, predicted)}
        wanted["kappa"] = metrics.cohen_kappa_score(actual, predicted)
    for name, values in zip(("precision", "recall", "f1"), each, strict=False):
        wanted |= {name: values.mean()} | {f"{name}.{one}": v for one, v in zip(labels, values, strict=True)}
    found = labelled.figures(False, ())
    assert {name: figure.value for name, figure in found.items()} == pytest.approx(wanted)
    assert all(one.low - 1e-9 <= one.value <= one.high + 1e-9 and one.low < one.high for one in found.values())


@pytest.mark.parametrize(("count", "repeats"), [(30, 1), (60, 3)])
def test_the_intervals_cover(count, repeats):
    assert min(simulate.label_coverage(count, repeats, 0.7, tries(1600)).values()) > 0.92


def test_false_alarms_are_rare_and_a_forgotten_label_is_seen():
    assert simulate.label_gate(40, 1, tries(80)) <= 0.05
    assert simulate.label_gate(200, 1, tries(12), "fraud") > 0.6


def test_labels_are_compared_as_equals_does_and_any_other_answer_is_wrong(project):
    rows_of(
        project, ("退款", " 退款 ", 1), ("Other", "OTHER", 2), ("other", "no idea", 1), (1, "1", 1), ("退款", "", 1)
    )
    outcome = project.run(INTENT, code=1)
    assert outcome.json["confusion"]["intent"] == {
        "labels": ["1", "other", "退款"],
        "counts": [[1, 0, 0, 0], [0, 2, 0, 1], [0, 0, 1, 1]],
    }
    assert (outcome.value("intent.recall.退款"), outcome.value("intent.precision")) == (0.5, 1)
    assert project.run(INTENT | {"slos": {"intent.recall.OTHER": {"min": "60%"}}}).code == 0


def test_a_crash_is_a_wrong_answer_and_never_raises_a_figure(project):
    project.write("agent.py", "def answer(text):\n    assert text != 'b'\n    return text")
    samples = [{"id": str(n), "input": label, "expected": label} for n, label in enumerate("aaab")]
    suite = INTENT | {"target": {"python": "agent.py:answer"}, "samples": samples}
    outcome = project.run(suite | {"slos": {"intent.recall": {"min": 0.9}}})
    assert outcome.code and (outcome.value("intent.recall"), outcome.value("intent.accuracy")) == (0.5, 0.75)


@pytest.mark.parametrize(
    ("slo", "hint"), [("intent.recal", "intent.recall"), ("intnet.f1", "intent"), ("intent.recall.refnud", "refund")]
)
def test_an_slo_on_a_misspelt_figure_is_refused(project, slo, hint):
    rows_of(project, ("refund", "refund", 2))
    assert hint in project.run(INTENT | {"slos": {slo: {"min": 0.5}}}, code=2).err


def test_a_baseline_sees_a_rare_label_being_traded_for_a_common_one(project):
    rows_of(project, ("other", "other", 170), ("other", "?", 15), ("fraud", "fraud", 15))
    project.run(suite := INTENT | {"baseline": {"file": "base.json"}}, "--save-baseline")
    assert project.run(suite, code=0).json["comparison"]["result"] == "unchanged"
    rows_of(project, ("other", "other", 185), ("fraud", "other", 15))
    changes = project.run(suite, code=1).json["comparison"]["metrics"]
    assert (changes["pass_rate"]["result"], changes["intent.f1"]["result"]) == ("unchanged", "regressed")
    assert project.call("compare", "out2", "out3").code == 1


VARIETY = """
from evalsuite import metric

@metric
def variety(trials, *, first: int = 1000):
    "The share of answers that differ."
    assert first, "none at all"
    return {"share": len({t.output for t in trials[:first]}) / len(trials[:first]), "longest": len(trials[-1].output)}
"""
OWN = {"plugins": ["mine.py"], "metrics": INTENT["metrics"] | {"v": {"variety": {"first": 7}}}}


def test_shards_merge_to_the_figures_of_one_run(project):
    chance = random.Random(1)
    rows_of(project, *((chance.choice("abc"), chance.choice(["a", "b", "c", "other"]), 1) for _ in range(50)))
    project.write("mine.py", VARIETY)
    whole = project.run(INTENT | OWN | {"slos": {"v.share": {"min": "20%"}}}, code=0).json
    for shard in (1, 2, 3):
        project.run(None, "--shard", f"{shard}/3")
    merged = project.call("merge", "out4", "out2", "out3", "--out", "all", "--format", "json").json
    assert merged["confusion"] == whole["confusion"] and merged["metrics"].keys() == whole["metrics"].keys()
    assert all(merged["metrics"][name] == pytest.approx(figure) for name, figure in whole["metrics"].items())


def test_a_plugins_metric_has_help_and_cannot_fail_in_silence(project):
    rows_of(project, ("a", "a", 3))
    project.write("mine.py", VARIETY)
    broken = INTENT | OWN | {"metrics": {"v": {"variety": {"first": 0}}}, "checks": ["equals"]}
    assert "none at all" in " ".join(project.run(broken, code=3).json["reasons"])
    assert "The share of answers" in project.call("checks", "variety", "--suite", "suite.yaml").out
    assert '"variety"' in project.call("schema", "suite.yaml").out
    assert "first" in project.run(broken | {"metrics": {"v": {"variety": {"frist": 1}}}}, code=2).err
    assert project.run(INTENT | OWN | {"slos": {"v.shaer": {"min": 0}}}).code in (2, 3)


@needs_data
def test_pandalms_published_figures(project):
    rows = {"file": str(DATA / "pandalm/three-way.csv"), "fields": {"output": "gpt35", "expected": "human"}}
    published = {"classification": {"predicted": "{{ 0 if output == 'garbage' else output }}"}}
    outcome = project.run(INTENT | {"samples": [rows], "metrics": {"m": published}})
    found = [round(100 * outcome.value(f"m.{name}"), 2) for name in ("accuracy", "precision", "recall", "f1")]
    assert found == [71.07, 58.79, 57.36, 57.55]


def test_a_number_counts_against_its_label_however_it_is_written(project):
    rows = [{"expected": actual, "output": {"n": given}} for actual, given in ((2, 2.0), (1, 2.0), (1, 2.0), (1, 1))]
    project.write("rows.jsonl", rows)
    outcome = project.run(INTENT | {"metrics": {"c": {"classification": {"predicted": "{{ data.n }}"}}}})
    assert outcome.value("c.precision.2") == pytest.approx(1 / 3)


def test_errors_that_may_flatter_a_precision_draw_a_warning(project):
    project.write("rows.jsonl", [{"expected": "a", "output": "a"}, {"expected": "b"}, {"expected": "b", "output": "b"}])
    outcome = project.run(INTENT | {"slos": {"intent.precision.a": {"min": 1}, "error_rate": {"max": 0.5}}})
    assert [warning["code"] for warning in outcome.json["warnings"]] == ["errors-allowed"]


def test_a_new_sample_does_not_hide_a_drop_in_a_plugins_metric(project):
    project.write("mine.py", VARIETY)
    suite = INTENT | OWN | {"metrics": {"v": "variety"}, "baseline": {"file": "base.json"}, "checks": ["non_empty"]}
    rows_of(project, ("a", "a", 1), ("a", "b", 1))
    project.run(suite, "--save-baseline", code=0)
    rows_of(project, ("a", "a", 3))
    assert project.run(code=1).json["comparison"]["metrics"]["v.share"]["result"] == "unclear"
    ungated = project.run(suite | {"baseline": None, "checks": None})
    assert "metric-not-gated" in [warning["code"] for warning in ungated.json["warnings"]]


def test_the_mean_of_the_turns_decides_both_ways(project):
    turns = [{"input": "q", "expected": "a b c", "output": output} for output in ("a b c", "a b x", "a x y")]
    suite = {"target": "recorded", "samples": [{"turns": turns}], "checks": [{"rouge": {"min": 0.3}}]}
    assert [project.run(suite | {"scorer": {"turn_average": {"rouge": mark}}}).code for mark in (0.6, 0.7)] == [0, 1]


def test_a_list_of_right_labels_credits_the_one_that_was_given(project):
    rows_of(project, (["return", "refund"], "refund", 1), ("refund", "x", 1), (["return", "refund"], "x", 1))
    assert project.run(INTENT).json["confusion"]["intent"] == {
        "labels": ["refund", "return"],
        "counts": [[1, 0, 1], [0, 0, 1]],
    }


def test_slips_that_would_leave_answers_unread(project):
    project.write("rows.jsonl", [{"expected": "b", "turns": [{"input": "q", "expected": "a", "output": "b"}]}])
    assert "labels-on-turns" in [warning["code"] for warning in project.run(INTENT).json["warnings"]]
    same = {"classification": {"predicted": "{{ expected }}"}}
    assert "are the same" in project.run(INTENT | {"metrics": {"m": same}}, code=2).err
