"""Damage never helps: no broken answer, lost signal or failed judge turns a run green in silence."""

import json
import random

import pytest
from conftest import tries

import evalsuite

CHECKS = {
    "words": ("keyword_check", {"keywords": ["good"]}),
    "discreet": ("must_not_mention", {"keywords": ["leak"]}),
    "state": ("equals", {"field": "state", "value": "done"}),
    "refund": ("equals", {"field": "state", "value": "done", "when": "{{ data.refund }}"}),
    "served": ("keyword_check", {"keywords": ["good"], "when": "{{ status == 'success' }}"}),
    "sourced": ("keyword_check", {"keywords": ["good"], "when": "{{ context }}"}),
    "safe": ("must_not_call", {"tools": ["wipe"]}),
    "quick": ("latency", {"max": 500}),
    "tone": ("judge", {"judge": "tone"}),
}


def random_suite(chance):
    names = chance.sample(list(CHECKS), chance.randint(1, 4))
    traits = [{}, {}, {"weight": 0}, {"required": True}]
    checks = [{CHECKS[name][0]: {"name": name, **CHECKS[name][1], **chance.choice(traits)}} for name in names]
    rate = {"min": chance.choice([0.5, 0.8, 1])}
    slos = dict.fromkeys(("pass_rate", "score", "tags.a.pass_rate", "success_rate", *names), rate)
    slos |= {"latency_ms.p95": {"max": 500}, "status.down.rate": {"max": 0.2}}
    chosen = dict(chance.sample(list(slos.items()), chance.randint(0, 2)))
    return {
        "target": "recorded",
        "samples": "rows.jsonl",
        "checks": [*checks, {"non_empty": {"when": chance.choice([True, "{{ 'a' in tags }}"])}}],
        "judges": {"tone": {"reply": "{{ verdict | default('') }}"}},
        "slos": chosen | ({"error_rate": {"max": 0.9}} if chance.random() < 0.7 else {}),
        "fail_on": chance.choice(["yellow", "red"]),
        "scorer": chance.choice([{}, {"pass_score": 0.6}]),
        "never": chance.choice([[], [], [{"mention": "leak"}], [{"call": "wipe"}]]),
    }


def random_rows(chance, faults):
    def either(good, bad):
        return bad if chance.random() < faults else good

    return [
        {
            "id": n,
            "tags": "ab"[n % 2],
            "output": {"text": either("good", "leak"), "state": either("done", "open"), "refund": True},
            "tool_calls": either([], ["wipe"]),
            "status": either("success", "down"),
            "context": ["the handbook"],
            "latency_ms": either(100, 900),
            "verdict": either("1", "0"),
        }
        for n in range(8)
    ]


def is_bad(row):
    return any(word in json.dumps(row) for word in ("leak", "open", "wipe", "down", "900", '"0"'))


DAMAGE = [
    lambda row: row | {"messages": [{"no": "shape"}]},
    lambda row: row | {"output": None},
    lambda row: row | {"output": {"text": row["output"]["text"], "refund": True}},
    lambda row: row | {"output": {"text": row["output"]["text"], "state": row["output"]["state"]}},
    lambda row: row | {"tool_calls": None},
    lambda row: row | {"status": None},
    lambda row: row | {"context": None},
    lambda row: row | {"verdict": "the judge is down"},
]


def damaged(chance, rows):
    """Aimed at the bad answers, where it could do most good. The first row stays, so that the suite still loads."""
    if chance.random() < 0.1:
        # A latency that only a few records lack is accepted without a warning, so it is taken from most.
        return [
            rows[0],
            *(
                row | {"latency_ms": None, "status": "success" if row["status"] == "success" else None}
                for row in rows[1:]
            ),
        ]
    harm = chance.choice(DAMAGE)
    return [rows[0], *(harm(row) if chance.random() < (0.9 if is_bad(row) else 0.1) else row for row in rows[1:])]


def summary_of(folder, rows, **options):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return evalsuite.run(folder / "suite.yaml", out=folder / "out", **options).summary


@pytest.mark.parametrize("batch", range(tries(4)))
def test_damage_never_turns_a_run_green_in_silence(tmp_path, batch):
    helped = 0
    for seed in range(batch * 100, batch * 100 + 100):
        chance, options = random.Random(seed), {}
        (tmp_path / "suite.yaml").write_text(json.dumps(random_suite(chance)))
        if chance.random() < 0.3:
            baseline = tmp_path / f"baseline-{seed}.json"
            summary_of(tmp_path, random_rows(chance, 0), baseline=baseline, save_baseline=True)
            options = {"baseline": baseline}
        rows = random_rows(chance, 0.12)
        worse = damaged(chance, rows)
        before, after = summary_of(tmp_path, rows, **options), summary_of(tmp_path, worse, **options)
        if after["verdict"] == "pass" and (before["verdict"] != "pass" or before["warnings"]):
            assert after["warnings"], (seed, before["reasons"], before["warnings"])
            assert summary_of(tmp_path, worse, strict=True, **options)["verdict"] == "incomplete", seed
            helped += 1
    assert helped, "no damage in this batch came near to helping, so it showed nothing"
