"""`retrieval`, `rouge`, `meaning` and `pairwise`, against trec_eval, rouge-score and a real embedding model."""

import json
import os

import pytest
from conftest import DATA, MODEL, needs_data
from hypothesis import given
from hypothesis import strategies as st

from evalsuite.checks.retrieval import score_of
from evalsuite.text.overlap import edits_between, f_measure, words_of

EMBEDDINGS = os.environ.get("EVALSUITE_TEST_EMBEDDING_URL")
IDS = st.sampled_from([f"d{n}" for n in range(12)])
WORDS = "the cat cats sat sitting On a mat. don't 30 3.5 e-mail returned returns, (free)".split()  # noqa: SIM905
TEXTS = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)


@given(st.lists(IDS, min_size=1, unique=True), st.dictionaries(IDS, st.integers(1, 3), min_size=1), st.integers(1, 15))
def test_the_measures_are_trec_evals(ranked, gains, k):
    import pytrec_eval

    names = {f"recall_{k}": ("recall", k), f"P_{k}": ("precision", k), f"ndcg_cut_{k}": ("ndcg", k)}
    names |= {f"map_cut_{k}": ("map", k), "recip_rank": ("mrr", None), "map": ("map", None), "ndcg": ("ndcg", None)}
    names |= {"set_P": ("precision", None), "set_recall": ("recall", None)}
    run = {"q": {name: -float(rank) for rank, name in enumerate(ranked)}}
    wanted = pytrec_eval.RelevanceEvaluator({"q": gains}, set(names)).evaluate(run)["q"]
    assert {name: score_of(measure, ranked, gains, cut) for name, (measure, cut) in names.items()} == pytest.approx(
        wanted
    )


@needs_data
def test_trec_evals_published_figures(project):
    wanted = {("mrr", None): 0.4064, ("precision", 10): 0.3, ("recall", 100): 0.498, ("ndcg", 10): 0.3016}
    checks = [{"retrieval": {"name": measure, "measure": measure} | ({"k": k} if k else {})} for measure, k in wanted]
    outcome = project.run({"target": "recorded", "samples": str(DATA / "trec/queries.jsonl"), "checks": checks})
    assert {key: round(outcome.value(f"checks.{key[0]}.score"), 4) for key in wanted} == wanted


def test_ids_may_be_listed_in_any_usual_way(project):
    cells = ["7;8;8;9", '"7, 8, 9"', "7、8、9", '"7\n8\n9"', '"[7, 8, 9]"', "\"['7', '8', '9']\""]
    rows = "".join(f"s{n},x,{cell},8;1\n" for n, cell in enumerate(cells))
    project.write("rows.csv", f"id,output,retrieved,relevant\n{rows}none,x,,8\nunknown,x,8,\n".encode())
    outcome = project.run({"target": "recorded", "samples": "rows.csv", "checks": [{"retrieval": "map"}]})
    assert [(r["status"], r["score"]) for r in outcome.records] == [("fail", 0.25)] * 6 + [("fail", 0), ("error", 0)]


@given(TEXTS, TEXTS, st.sampled_from(["rouge1", "rouge2", "rougeL"]), st.booleans())
def test_rouge_is_rouge_scores(wanted, found, variant, stem):
    from rouge_score.rouge_scorer import RougeScorer

    theirs = RougeScorer([variant], use_stemmer=stem).score(wanted, found)[variant].fmeasure
    assert f_measure(variant, words_of(wanted, stem), words_of(found, stem)) == pytest.approx(theirs)


def test_rouge_reads_chinese_by_character():
    assert words_of("30天内退货，Free！", False) == ["30", "天", "内", "退", "货", "free"]


@given(st.text("abc天", max_size=12), st.text("abc天", max_size=12), st.integers(0, 8))
def test_the_edit_distance_is_levenshteins(one, other, most):
    from rapidfuzz.distance import Levenshtein

    assert min(edits_between(one, other, most), most + 1) == Levenshtein.distance(one, other, score_cutoff=most)


def vectors(body):
    data = [{"index": n, "embedding": [1, 0] if "yes" in text else [0.6, 0.8]} for n, text in enumerate(body["input"])]
    return {"data": data[::-1]}


def meaning(outputs, **more):
    samples = [{"id": f"s{n}", "output": output, "expected": "yes"} for n, output in enumerate(outputs)]
    suite = {"target": "recorded", "samples": samples, "checks": [{"meaning": {"min": 0.8}}]}
    return suite | {"embedding_model": MODEL} | more


def test_meaning_batches_and_caches_its_calls(project, server):
    server.reply, outputs = vectors, [f"{word} {n}" for n in range(20) for word in ("yes", "no")]
    outcome = project.run(meaning(outputs, concurrency=40), "--cache", code=1)
    assert [outcome.trials[f"s{n}"]["score"] for n in range(40)] == [1, 0.6] * 20
    assert sorted(text for body in server.requests for text in body["input"]) == sorted([*outputs, "yes"])
    assert (calls := len(server.requests)) <= 10 and server.heads[0][0] == "/v1/embeddings"
    assert project.run(None, "--cache").statuses == outcome.statuses and len(server.requests) == calls


def test_a_text_that_the_model_refuses_costs_no_other_its_result(project, server):
    server.reply = lambda body: (400, {"error": {"message": "too long"}}) if "long" in body["input"] else vectors(body)
    outcome = project.run(meaning(["yes", "long", "yes!", " "]), code=3)
    assert outcome.statuses == {"s0": "pass", "s1": "error", "s2": "pass", "s3": "fail"}


@pytest.mark.parametrize("reply", [{"data": []}, {"data": [{"embedding": [0, 0]}] * 2}, b"<html>", "a chat reply"])
def test_a_reply_without_vectors_is_an_error(project, server, reply):
    server.play(reply)
    assert project.run(meaning(["so"]), code=3).statuses == {"s0": "error"}


def test_meaning_needs_a_mark_and_a_model(project, server):
    assert "min" in project.run(meaning(["a"], checks=["meaning"]), code=2).err
    assert "embedding_model" in project.run(meaning(["a"], embedding_model=None), code=2).err


@pytest.mark.skipif(not EMBEDDINGS, reason="no embedding model; EVALSUITE_TEST_EMBEDDING_URL gives its address")
def test_a_real_model_sees_the_topic_and_not_the_facts(project):
    answers = {
        "chinese": "订单已经退款了。",
        "paraphrase": "You have got your money back.",
        "contradiction": "The order has not been refunded.",
        "unrelated": "It will rain in Oslo tomorrow.",
    }
    samples = [{"id": key, "output": text, "expected": "The order has been refunded."} for key, text in answers.items()]
    outcome = project.run(meaning([], samples=samples, embedding_model={"name": "any", "base_url": EMBEDDINGS}))
    score = {name: trial["score"] for name, trial in outcome.trials.items()}
    assert score["chinese"] > 0.8 > score["paraphrase"] > 0.3 > score["unrelated"], score
    assert score["contradiction"] > score["paraphrase"], score


def prefers_good(body):
    """It goes by position when neither answer is good or bad."""
    prompt = json.dumps(body["messages"])
    a, b = sorted(
        word for word in ((prompt.find(one), one) for one in ("g00d", "b4d", "s0s0", "pl41n")) if word[0] >= 0
    )
    return "B" if b[1] == "g00d" or a[1] == "b4d" else "A"


def test_pairwise_asks_in_both_orders(project, server):
    server.reply = lambda body: "unsure" if "odd" in json.dumps(body) else prefers_good(body)
    samples = [{"id": text, "input": "q", "output": text} for text in ("g00d", "b4d", "s0s0", "odd")]
    suite = {"target": "recorded", "samples": samples, "judge_model": MODEL, "vars": {"old": "pl41n"}}
    outcome = project.run(suite | {"checks": [{"pairwise": "{{ old }}"}]}, code=3)
    found = {name: (trial["status"], trial["score"]) for name, trial in outcome.trials.items()}
    assert found == {"g00d": ("pass", 1), "b4d": ("fail", 0), "s0s0": ("pass", 0.5), "odd": ("error", 0)}
    assert outcome.value("checks.pairwise.flip_rate") == pytest.approx(1 / 3)


def test_compare_asks_a_judge_which_run_is_better(project, server):
    def run(*outputs):
        project.write(
            "rows.jsonl", [{"id": f"s{n}", "input": f"q{n}", "output": text} for n, text in enumerate(outputs)]
        )
        project.run({"target": "recorded", "samples": "rows.jsonl", "judge_model": MODEL, "checks": ["non_empty"]})

    def compare(*runs, by="Which is kinder?"):
        return project.call("compare", *runs, "--judge", by, "--format", "json", "--out", "page.html")

    run(*["pl41n"] * 20)
    run(*["g00d"] * 16, "b4d", "s0s0", "s0s0", "pl41n")
    server.reply = prefers_good
    found = (outcome := compare("out1", "out2")).json["pairwise"]
    assert (outcome.code, found["result"], found["wins"], found["ties"], found["lost"]) == (
        0,
        "improved",
        16,
        3,
        ["s16"],
    )
    assert 0.5 < found["win_rate"]["low"] < found["win_rate"]["value"] == 0.875 < found["win_rate"]["high"]
    assert found["flip_rate"]["value"] == pytest.approx(2 / 19) and len(server.requests) == 38
    assert "kinder" in json.dumps(server.requests[0]) and "87.5%" in (project.folder / "page.html").read_text("utf-8")
    assert compare("out2", "out1").code == 1
    server.play("unsure")
    assert compare("out1", "out2", by="Which is shorter?").code == 3


def test_compare_shows_the_judge_every_turn(project, server):
    for first in ("g00d", "b4d"):
        turns = [{"input": "q", "output": first}, {"input": "Thanks", "output": "Bye"}]
        project.run(
            {"target": "recorded", "samples": [{"turns": turns}], "judge_model": MODEL, "checks": ["non_empty"]}
        )
    server.reply = prefers_good
    assert (
        project.call("compare", "out1", "out2", "--judge", "Better?", "--format", "json").json["pairwise"]["losses"]
        == 1
    )


def test_a_live_agent_cannot_pass_retrieval_on_a_column_or_its_own_word(project):
    sample = {"input": "Search is down.", "vars": {"retrieved": ["a"], "relevant": ["a"]}}
    suite = {"target": "echo", "samples": [sample], "checks": [{"retrieval": "recall"}]}
    project.run(suite, code=1)
    outcome = project.run(suite | {"samples": [{"input": '{"retrieved": ["z"], "relevant": ["z"]}'}]})
    assert [warning["code"] for warning in outcome.json["warnings"]] == ["relevant-from-agent"]


def test_pairwise_stays_blind_and_notices_missing_braces(project, server):
    server.play("tie")
    suite = {"target": "recorded", "samples": [{"output": "a", "expected": "b"}], "judge_model": MODEL}
    project.run(suite | {"checks": [{"pairwise": "{{ expected }}"}]}, code=0)
    assert "<<<reference" not in json.dumps(server.requests)
    assert project.run(suite | {"checks": [{"pairwise": "expected"}]}).json["warnings"][0]["code"] == "against-a-name"
