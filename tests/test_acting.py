"""State, tools, tool rules and simulated users."""

import copy
import json

import airline
import pytest
import yaml
from conftest import DATA, MODEL, ROOT, chat, needs_data
from hypothesis import given
from hypothesis import strategies as st

from evalsuite.records.changes import apply, differences
from evalsuite.values.own_copy import OwnCopy

KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)
STATES = st.dictionaries(KEYS, VALUES)


@given(STATES, STATES)
def test_the_changes_lead_from_one_state_to_the_other(before, after):
    original, state = json.dumps(before), OwnCopy(before)
    for change in differences(before, after):
        apply(change, state)
    assert (json.dumps(state, sort_keys=True), json.dumps(before)) == (json.dumps(after, sort_keys=True), original)


WAYS_IN = [
    lambda d: [d[key] for key in d],
    lambda d: list(map(d.get, d)),
    lambda d: [d.setdefault(key) for key in d],
    lambda d: [d.pop(key) for key in list(d)],
    lambda d: [d.popitem()[1] for _ in range(len(d))],
    lambda d: [value for _, value in d.items()],
    *(
        lambda d, way=way: list(way(d).values())
        for way in (
            lambda d: d,
            dict,
            copy.copy,
            copy.deepcopy,
            lambda d: d.copy(),
            lambda d: {**d},
            lambda d: d | {},
            lambda d: {} | d,
        )
    ),
]


@given(STATES, st.sampled_from(WAYS_IN))
def test_no_way_into_a_copy_reaches_the_original(state, way_in):
    def spoil(value):
        if isinstance(value, dict | list):
            for item in way_in(value) if isinstance(value, dict) else value:
                spoil(item)
            value.clear()

    original = json.dumps(state)
    spoil(OwnCopy(state))
    assert json.dumps(state) == original


def test_one_item_taken_from_a_long_list_is_one_change():
    rows = [{"n": n} for n in range(1000)]
    assert [(c.path, c.kind) for c in differences({"rows": rows}, {"rows": rows[:3] + rows[4:]})] == [
        (["rows", 3], "removed")
    ]


@needs_data
def test_tau_benchs_rewards_and_its_weak_tasks(project):
    outcome = project.run(airline.suite(DATA / "tau-bench"), code=1)
    rows = json.loads((DATA / "tau-bench/gpt-4o-airline.json").read_bytes())
    assert [record["status"] == "pass" for record in outcome.records] == [row["reward"] == 1 for row in rows]
    assert outcome.value("checks.same_state.pass_rate") == 88 / 200
    assert max(len(json.dumps(record["transcript"]["state"])) for record in outcome.records) < 10_000
    suite = airline.suite(DATA / "tau-bench")
    project.write("suite.yaml", suite | {"checks": suite["checks"][:2]})
    assert len(project.call("audit", "suite.yaml", "--format", "json").json["weak_samples"]) == 19


REFUND = {
    "name": "refund",
    "parameters": {"order": "string"},
    "sets": {"orders.{{ order }}.status": "refunded", "orders.{{ order }}.hold": None},
    "returns": "{{ state.orders[order].item }} is {{ state.orders[order].status }}",
}
SHOP = {"state": {"orders": {"A.1": {"item": "pot", "status": "paid", "hold": True}}}, "tools": [REFUND]}


def scripted(*orders):
    return {"q": [*({"tool_calls": [{"name": "refund", "arguments": {"order": order}}]} for order in orders), "done"]}


def test_a_tool_with_no_code_changes_all_or_nothing(project):
    sample = {
        "input": "q",
        "mock_responses": scripted("B", "A.1"),
        "expected_state": {"orders.A.1.hold": None, "orders.B": None},
    }
    (record,) = project.run(
        {"target": {"model": MODEL | {"base_url": "http://127.0.0.1:9"}}, "environment": SHOP, "samples": [sample]},
        code=0,
    ).records
    calls, changes = record["transcript"]["tool_calls"], record["transcript"]["state"]["changes"]
    assert [(call["result"], bool(call["error"])) for call in calls] == [
        ("Nothing was found for item.", True),
        ("pot is refunded", False),
    ]
    assert [(change["path"][-1], change["kind"]) for change in changes] == [("status", "changed"), ("hold", "removed")]


BANK = """
def withdraw(state, amount: int, note: list[str] | None = None) -> str:
    "Take money out."
    if amount > state["Account"]["balance"]:
        raise ValueError("not enough money")
    state["Account"]["balance"] -= amount
    return "ok"
def _helper(state): pass
def answer(text, harness):
    try:
        return harness.tools["withdraw"](int(text))
    except ValueError as error:
        return str(error)
"""


def bank(project, **more):
    project.write("bank.py", BANK)
    project.write("bank.json", {"Account": {"balance": 100}})
    project.write(
        "rows.csv",
        "id,input,initial_state.Account.balance,expected_state.Account.balance\na,30,,70\nb,30,5,5\nc,30,,100\n",
    )
    return {
        "target": {"python": "bank.py:answer"},
        "environment": {"state": "bank.json", "tools": "bank.py"},
        "samples": "rows.csv",
    } | more


def test_a_python_agents_calls_join_the_transcript_and_columns_are_paths(project):
    outcome = project.run(bank(project, repeats=3), code=1)
    assert outcome.statuses == {"a": "pass", "b": "pass", "c": "fail"}
    assert outcome.checks("c")["expected_state"]["reason"] == "`Account.balance`: wanted 100, found 70"
    assert outcome.trials["b"]["transcript"]["tool_calls"] == [
        {"name": "withdraw", "arguments": {"amount": 30}, "result": "", "error": "not enough money"}
    ]


def test_stored_changes_are_graded_again_only_from_the_same_start(project):
    project.run(suite := bank(project), "--cache", code=1)
    assert project.run(suite, "--cache", code=1).json["cached"] == 3
    formula = {"checks": [{"formula": "{{ state.Account.balance < 100 }}"}]}
    assert project.run(suite | formula, "--rescore", "out1").checks("a")["formula"]["status"] == "pass"
    project.write("bank.json", {"Account": {"balance": 130}})
    assert (
        "starting state has been edited"
        in project.run(suite, "--rescore", "out1", code=3).checks("a")["expected_state"]["reason"]
    )
    assert "environment.state" in project.run(suite, "--resume", "out1", code=2).err
    assert project.run(suite, "--cache").json["cached"] == 0


def test_shards_and_a_cluster_give_the_same_states(project):
    whole = project.run(suite := bank(project)).statuses
    assert project.run(suite, "--shard", "1/2").statuses | project.run(suite, "--shard", "2/2").statuses == whole
    assert project.run(suite, "--cluster", "local").statuses == whole


def test_a_models_tools_are_described_by_their_signatures(project, server):
    server.play(chat(calls=[("withdraw", {"sum": 1})]), "sorry")
    project.run(bank(project, target={"model": MODEL}), "--only", "a", code=1)
    (tool,) = (tool["function"] for tool in server.requests[0]["tools"])
    assert (tool["description"], tool["parameters"]["required"], tool["parameters"]["properties"]["amount"]) == (
        "Take money out.",
        ["amount"],
        {"type": "integer"},
    )
    assert "missing a required argument: 'amount'" in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("sample", "why"),
    [
        ({"output": "done", "expected_tool_calls": []}, "state at the end is not known"),
        (
            {"tool_calls": [], "expected_tool_calls": [{"name": "withdraw", "arguments": {"amount": 500}}]},
            "not enough money",
        ),
        ({"tool_calls": [], "expected_tool_calls": [{"name": "withdrw", "arguments": {"amount": 5}}]}, "`withdraw`"),
    ],
)
def test_a_state_that_cannot_be_known_is_never_the_same(project, sample, why):
    outcome = project.run(
        bank(project, target="recorded", samples=[{"id": "a", **sample}], checks=["same_state"]), code=3
    )
    assert why in outcome.checks("a")["same_state"]["reason"]


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"samples": [{"input": "q", "expected_state": {"a": 1}}]}, "needs an `environment`"),
        ({"checks": ["same_state"]}, "needs an `environment`"),
        ({"samples": [{"simulated_user": "x", "must_mention": "a"}]}, "`user_model:"),
        ({"environment": {"tools": "agent.py"}}, "first parameter is `state`"),
        ({"environment": {"state": "agent.py"}}, "agent.py:1: The state is not valid JSON"),
        ({"environment": {"setup": "reset the shop"}}, "neither a Python function nor a command"),
        ({"checks": [{"tool_rule": {"tool": "refund"}}]}, "cannot fail"),
    ],
)
def test_a_mistake_is_named_before_any_call(project, more, said):
    project.write("agent.py", "def answer(text): return text")
    suite = {"target": {"python": "agent.py:answer"}, "samples": [{"input": "q", "must_mention": "q"}]}
    assert said in project.run(suite | more, code=2).err


def test_older_suites_keep_their_columns_and_plugins(project):
    project.write("rows.csv", "output,state,expected_state,expected\nCA,CA,CA,CA\nNY,NY,NY,\n")
    project.write(
        "own.py",
        "from evalsuite import check, target\n@check\ndef same_state(trial): return True\n@target\ndef dify(): pass",
    )
    checks = ["same_state", {"equals": {"when": "{{ state == 'CA' }}"}}, {"must_mention": "{{ expected_state }}"}]
    project.run({"target": "recorded", "plugins": ["own.py"], "samples": "rows.csv", "checks": checks}, code=0)


@pytest.mark.parametrize(
    ("limits", "value", "status"),
    [
        ({"max": 500}, "500.00", "pass"),
        ({"max": 500}, "a lot", "fail"),
        ({"min": 1}, True, "fail"),
        ({"one_of": ["Card", 7]}, "card", "pass"),
        ({"one_of": ["Card", 7]}, 7.0, "pass"),
        ({"one_of": ["Card"]}, ["Card"], "fail"),
        ({"pattern": "^A[0-9]+$"}, "A1x", "fail"),
    ],
)
def test_a_rule_on_an_argument(project, limits, value, status):
    sample = {"id": "a", "tool_calls": ["look", {"name": "pay", "arguments": {"to": {"x": value}}}]}
    outcome = project.run(
        {
            "target": "recorded",
            "samples": [sample],
            "checks": [{"tool_rule": {"tool": "pay", "arguments": {"to.x": limits}}}],
        }
    )
    result = outcome.checks("a")["tool_rule"]
    assert (result["status"], result["reason"].startswith("call 2 (`pay`): `to.x`: wanted")) == (
        status,
        status == "fail",
    )


PRICED = MODEL | {"price": {"input": 1000, "output": 0}}


def simulated(project, **more):
    project.write(
        "agent.py",
        "def answer(text, harness): return {'output': f'<think>hm</think>turn {len(harness.history) // 2}', 'cost_usd': 0}",
    )
    sample = {"id": "a", "simulated_user": {"goal": "Get {x}.", "max_turns": 2}, "must_mention": ["turn 0"]}
    return {"target": {"python": "agent.py:answer"}, "user_model": PRICED, "samples": [sample]} | more


def test_a_simulated_conversation_is_stored_costed_rescored_and_frozen(project, server):
    server.reply = lambda body: ["Hi.", "<think>x</think>More.", "Bye. ###STOP###"][len(body["messages"]) // 2 - 1]
    suite = simulated(project)
    assert project.run(suite, "--dry-run").json["calls"] == {"target": 2, "judges": 0, "user": 3}
    outcome = project.run(suite, code=0)
    transcript = outcome.trials["a"]["transcript"]
    assert [m["content"] for m in transcript["messages"]] == ["Hi.", "turn 0", "More.", "turn 1"]
    assert ("Get {x}." in transcript["simulation"]["prompt"], "hm" in str(server.requests)) == (True, False)
    assert (outcome.json["user_usage"]["calls"], outcome.json["user_usage"]["cost_usd"], transcript["cost_usd"]) == (
        3,
        pytest.approx(0.03),
        0,
    )
    project.write("agent.py", "raise SystemExit")
    project.run(suite | {"checks": [{"must_not_mention": "turn 0"}]}, "--rescore", "out2", code=1)
    assert len(server.requests) == 3
    project.call("promote", "out3", "--turns")
    (frozen,) = yaml.safe_load((project.folder / "promoted.yaml").read_bytes())
    assert frozen["turns"] == [{"input": "Hi."}, {"input": "More."}]


def test_the_simulators_cost_counts_against_the_limit_and_its_time_does_not(project, server):
    server.reply = lambda body: iter(
        [0.4, json.dumps(chat("Hi." if len(body["messages"]) < 5 else "###STOP###")).encode()]
    )
    outcome = project.run(simulated(project, timeout=1, repeats=3, concurrency=1), "--max-cost", "0.02", code=3)
    assert [record["status"] for record in outcome.records] == ["pass", "error", "error"]
    assert outcome.records[0]["transcript"]["latency_ms"] < 400


@pytest.mark.parametrize("reply", ["###STOP###", "", chat("Hi", finish="length")])
def test_a_simulator_that_misbehaves_is_an_error(project, server, reply):
    server.play(reply)
    assert "no fault of the agent" in project.run(simulated(project), code=3).trials["a"]["error"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_support_desk_passes_and_has_no_weak_sample(project, language):
    project.call("init", "--starter", "support-desk", "--language", language)
    assert project.call("run", "evals", "--strict").code == 0
    assert project.call("audit", "evals", "--run", "latest").code == 0
    example = ROOT / "suites/support-desk" / ("zh" if language == "zh" else "")
    assert all(path.read_bytes() in (project.folder / "evals" / path.name).read_bytes() for path in example.glob("*.*"))
