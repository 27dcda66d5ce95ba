"""Weights, metrics, SLOs, fragments, presets and exit codes."""

import pytest

THREE_OF_FOUR = [
    {"id": str(n), "output": "x" * (n > 0), "latency_ms": 100 * n, "tags": ["odd"] * (n % 2)} for n in range(4)
]


def suite(**more):
    return {"target": "recorded", "samples": THREE_OF_FOUR, "checks": ["non_empty"], **more}


@pytest.mark.parametrize(
    ("more", "colour", "code"),
    [
        ({"slos": {"pass_rate": {"min": "75%"}}}, "green", 0),
        ({"slos": {"non_empty": {"min": 0.85}}}, "yellow", 1),
        ({"slos": {"pass_rate": {"min": 0.85}}, "fail_on": "red"}, "yellow", 0),
        ({"slos": {"pass_rate": {"min": 0.8, "margin": 0}}, "fail_on": "red"}, "red", 1),
        ({"slos": {"pass_rate": {"min": 0.5, "min_count": 5}}}, "no_data", 3),
        ({"slos": {"tags.odd.pass_rate": {"min": 1}}}, "green", 0),
        ({"slos": {"latency_ms.p50": {"max": "0.15s"}}}, "green", 1),
        ({"slos": {"latency_ms.p99.9": {"max": 280}}}, "yellow", 1),
        ({"slos": {"cost_usd.mean": {"max": 1}}}, "no_data", 3),
    ],
)
def test_slo(project, more, colour, code):
    assert [slo["status"] for slo in project.run(suite(**more), code=code).json["slos"].values()] == [colour]


def test_errors_stay_in_the_denominator_and_outrank_failures(project):
    samples = [{"id": "ok", "tool_calls": ["a"]}, {"id": "no", "tool_calls": []}, {"id": "silent", "output": "x"}]
    base = {"target": "recorded", "samples": samples, "checks": ["tool_calls_present"]}
    outcome = project.run(base, code=3)
    assert outcome.json["metrics"]["pass_rate"] == pytest.approx(
        {"value": 1 / 3, "n": 3, "errors": 1, "low": 0.0615, "high": 0.7923}, abs=1e-4
    )
    project.run(base | {"slos": {"error_rate": {"max": 0.5}}}, code=1)
    project.run(base | {"slos": {"error_rate": {"max": 0.5}, "pass_rate": {"min": 0.3}}}, code=0)
    project.run(base | {"slos": {"error_rate": {"max": 0.1}, "pass_rate": {"min": 0.3}}}, code=3)


def test_weights_required_and_report_only(project):
    outcome = project.run(
        """
        target: recorded
        samples: [{id: most, output: a b}, {id: vetoed, output: a}, {id: little, output: b}]
        checks:
          - keyword_check: {name: A, keywords: [a]}
          - keyword_check: [b]
          - tool_calls_present: {weight: 0}
        scorer: {weights: {A: 3}, required: [keyword_check], pass_score: 75%}
        """
    )
    assert {name: (t["status"], t["score"]) for name, t in outcome.trials.items()} == {
        "most": ("pass", 1),
        "vetoed": ("fail", 0.75),
        "little": ("fail", 0.25),
    }


def test_a_run_in_which_no_check_applied_is_not_green(project):
    assert (
        project.run(suite(checks=[{"non_empty": {"when": "{{ id == 'z' }}"}}]), code=3).json["counts"]["skipped"] == 4
    )


def test_fragments_are_replaced_by_name(project):
    project.write(
        "parts/base.yaml",
        "vars: {word: z}\nchecks: [{keyword_check: {name: k, keywords: [q]}}, non_empty]\nslos: {score: {min: 1}}",
    )
    project.write("parts/more.yaml", "use: [base.yaml]\nslos: {pass_rate: {min: 50%}}")
    checks = [{"keyword_check": {"name": "k", "keywords": ["{{ word }}"]}}, "non_empty"]
    outcome = project.run(
        suite(use=["parts/more.yaml"], vars={"word": "x"}, checks=checks, slos={"score": "off"}), code=0
    )
    assert list(outcome.checks("1")) == ["k", "non_empty", "non_empty_2"]
    assert list(outcome.json["slos"]) == ["pass_rate"]


def test_selecting_samples(project):
    assert list(project.run(suite(), "--only", "2", "--only", "3", code=0).trials) == ["2", "3"]
    assert list(project.run(None, "--tag", "odd", "--limit", "1").trials) == ["1"]
    assert "Did you mean `odd`" in project.run(None, "--tag", "od", code=2).err
    project.run(None, "--only", "9", code=2)
    project.write("other.csv", "id,output\nz,fine\n")
    assert list(project.run(None, "--samples", "other.csv", code=0).trials) == ["z"]


def test_five_dim_with_other_spellings_and_gaps(project):
    truth = {
        "top1_category": "DB_POOL",
        "overall_confidence_at_least": "low",
        "detail": {"keywords_in_hypothesis": ["category", "pool"]},
    }
    cause = {"category": "db pool", "supporting_specialists": ["log", "Log"]}
    samples = [
        {
            "id": "renamed",
            "ground_truth": truth,
            "output": {"result": {"top_root_causes": [cause], "overall_confidence": "odd"}},
        },
        {"id": "nothing", "ground_truth": {"primary_category": "X"}, "output": {"result": {"hypotheses": []}}},
    ]
    outcome = project.run(
        {"use": ["five_dim"], "vars": {"conclusion_field": "result"}, "target": "recorded", "samples": samples}, code=1
    )
    assert [c["score"] for c in outcome.trials["renamed"]["checks"]] == [1, 1, 1, 0, 0.5]
    assert [c["status"] for c in outcome.trials["nothing"]["checks"]] == ["fail"] * 4 + ["pass"]


def test_coding_agent_scores(project):
    output = {
        "build_passed": True,
        "iterations": 4,
        "patches": [{"risk": "Medium", "hunks": ["a", "b", "c", "d", "e"]}],
    }
    sample = {"id": "a", "ground_truth": {"patch_count": 4, "hunks": 4}, "tool_calls": [], "output": output}
    outcome = project.run({"use": ["coding_agent"], "target": "recorded", "samples": [sample]}, code=0)
    assert [c["score"] for c in outcome.trials["a"]["checks"]] == [1, 1, 0.25, 0.75, 0.5, 0.75]
    assert outcome.trials["a"]["score"] == pytest.approx(0.775)


def test_several_suites_keep_their_own_code_and_give_the_gravest_code(project):
    for name in ("one", "two"):
        project.write(f"{name}/words.py", f"WORD = {name!r}")
        project.write(f"{name}/agent.py", "def answer(q):\n    import words\n    return words.WORD")
        project.write(
            f"{name}/suite.yaml",
            {"target": {"python": "agent.py:answer"}, "samples": [{"input": "?", "must_mention": "one"}]},
        )
    outcome = project.call("run", "one/suite.yaml", "two", "--out", "both", "--format", "json")
    assert (outcome.code, [run["verdict"] for run in outcome.json["runs"]]) == (1, ["pass", "fail"])
    assert len(list(project.folder.glob("both/*/run.json"))) == 2


def test_a_latency_slo_does_not_make_a_sheet_a_log(project):
    chosen = {"target": "recorded", "samples": "rows.csv", "slos": {"latency_ms.p95": {"max": 9}}}
    for rows, code in (("x,x,1\nx,,1", 2), ("x,,1\nx,x,1", 2), ("x,x,1\nx,y,1", 1)):
        project.write("rows.csv", "output,must_mention,latency_ms\n" + rows)
        outcome = project.run(chosen, code=code)
    assert "fingerprint" in outcome.records[0]


def test_errors_do_not_keep_a_check_under_its_max(project):
    checks = ["non_empty", {"cost": {"max": 1, "weight": 0, "name": "cheap"}}]
    assert (
        project.run(suite(checks=checks, slos={"cheap": {"max": 0.1}}), code=3).json["slos"]["cheap"]["status"]
        == "no_data"
    )


def test_a_misspelt_ground_truth_key_draws_a_warning(project):
    sample = {"output": {}, "ground_truth": {"primary_category": "X", "keywords_in_hypotesis": ["a"]}}
    assert (
        "`keywords_in_hypothesis`?" in project.run({"use": "five_dim", "target": "recorded", "samples": [sample]}).err
    )
