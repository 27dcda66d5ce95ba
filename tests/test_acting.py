"""State, tools, tool rules and simulated users."""

import copy
import json
from typing import Any

import airline
import msgspec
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


PAID = {"orders": {"A1": {"status": "paid", "notes": []}}}
PLAIN_REFUND = {"name": "refund", "parameters": {"order": "string"}, "sets": {"orders.{{ order }}.status": "refunded"}}
STAYS_PAID = {"id": "a", "input": "q", "expected_state": {"orders.A1.status": "paid"}}
REPORTED = {"output": "done", "tool_calls": [{"name": "refund", "arguments": {"order": "A1"}}]}


@pytest.mark.parametrize(("parameters", "status"), [("text", "fail"), ("text, harness", "pass")])
def test_reported_calls_are_played_only_for_an_agent_with_tools_of_its_own(project, parameters, status):
    project.write("agent.py", f"def answer({parameters}): return {REPORTED!r}")
    environment = {"state": PAID, "tools": [PLAIN_REFUND]}
    suite = {"target": {"python": "agent.py:answer"}, "environment": environment, "samples": [STAYS_PAID]}
    assert project.run(suite).statuses == {"a": status}


def played(project, sample, tools=(PLAIN_REFUND,), state=PAID, **more):
    environment = {"state": state, "tools": tools}
    return project.run({"target": "recorded", "environment": environment, "samples": [sample], **more})


def test_the_sample_does_not_fill_in_an_argument_that_the_agent_forgot(project):
    sample = STAYS_PAID | {"vars": {"order": "A1"}, "tool_calls": [{"name": "refund", "arguments": {}}]}
    assert played(project, sample).statuses == {"a": "pass"}


def test_a_path_in_the_initial_state_is_a_path_even_where_the_state_lacks_it(project):
    sample = STAYS_PAID | REPORTED | {"initial_state": {"orders.A1.status": "paid"}}
    assert played(project, sample, state={"shop": "open"}).statuses == {"a": "fail"}


def test_a_recorded_call_that_worked_but_cannot_be_played_is_an_error(project):
    project.write("shop.py", "def refund(state, order): state['orders'][order]['status'] = 'refunded'")
    call = {"name": "refund", "arguments": {"order": "A1", "reason": "late"}, "result": "done"}
    assert "could not be played" in played(project, STAYS_PAID | {"tool_calls": [call]}, "shop.py").trials["a"]["error"]


def test_expecting_only_unknown_tools_draws_a_warning(project):
    sample = {"tool_calls": [], "expected_tool_calls": ["refund_order"]}
    assert [w["code"] for w in played(project, sample, checks=["same_state"]).json["warnings"]] == [
        "no-expected-change"
    ]


def test_a_turn_cannot_read_the_state(project):
    turn = {"input": "q", "output": "a", "checks": [{"non_empty": {"when": "{{ state.orders }}"}}]}
    outcome = played(project, {"turns": [turn]})
    assert (outcome.code, "only at the end" in outcome.err) == (2, True)


def test_a_failed_call_stays_failed_whatever_the_agent_says_of_it(project):
    project.write(
        "shop.py",
        """
        def verify(state): raise ValueError("wrong code")
        def answer(text, harness):
            try:
                harness.tools["verify"]()
            except ValueError as error:
                return {"output": "ok", "tool_calls": [{"name": "verify", "arguments": {}, "result": str(error)}]}
        """,
    )
    suite = {"target": {"python": "shop.py:answer"}, "environment": {"state": {}, "tools": "shop.py"}}
    project.run(suite | {"samples": [{"input": "q"}], "checks": ["tool_success"]}, code=1)


def test_a_record_that_a_c_library_reads_is_the_trials_own():
    class Order(msgspec.Struct):
        notes: Any

    state = {"orders": {f"A{n}": {"notes": []} for n in range(1000)}}
    msgspec.convert(OwnCopy(state)["orders"]["A1"], Order).notes.append("late")
    assert state["orders"]["A1"] == {"notes": []}


def test_a_failed_teardown_does_not_hide_the_crash(project):
    project.write("agent.py", "def answer(text): raise RuntimeError('boom')\ndef down(): raise OSError('locked')")
    suite = {"target": {"python": "agent.py:answer"}, "environment": {"teardown": "agent.py:down"}}
    error = project.run(suite | {"samples": [{"id": "a", "input": "q"}], "checks": ["non_empty"]}).trials["a"]["error"]
    assert "boom" in error
    assert "locked" in error


def test_misspelt_tools_and_paths_draw_warnings(project):
    sample = REPORTED | {"initial_state": {"order.A1.status": "sent"}, "expected_state": {"ordres.A1.refund": None}}
    state = {"orders": PAID["orders"], "ordrees": {}}
    outcome = played(project, sample, state=state, checks=[{"tool_rule": {"tool": "refunds", "at_most": 0}}])
    assert sorted(w["code"] for w in outcome.json["warnings"]) == ["misspelt-path", "misspelt-path", "misspelt-tool"]


def test_a_call_is_played_whatever_its_case_and_with_a_number_for_a_key(project):
    tool = PLAIN_REFUND | {"parameters": {"order": "integer"}, "returns": "{{ state.orders[order].status }}"}
    sample = {"id": "a", "tool_calls": [{"name": "Refund", "arguments": {"order": 7}}]}
    sample["expected_state"] = {"orders.7.status": "refunded"}
    assert played(project, sample, [tool], {"orders": {"7": {"status": "paid"}}}).statuses == {"a": "pass"}


def test_text_for_a_number_is_the_agents_failed_call(project):
    tool = {"name": "pay", "parameters": {"amount": "number"}, "sets": {"balance": "{{ state.balance - amount }}"}}
    script = {"q": [{"tool_calls": [{"name": "pay", "arguments": {"amount": "a lot"}}]}, "done"]}
    suite = {"target": {"model": MODEL | {"base_url": "http://127.0.0.1:9"}}}
    suite["environment"] = {"state": {"balance": 9}, "tools": [tool | {"returns": "ok"}]}
    (record,) = project.run(
        suite | {"samples": [{"input": "q", "mock_responses": script, "expected_state": {"balance": 1}}]}, code=1
    ).records
    assert record["transcript"]["tool_calls"][0]["error"] == "The argument amount must be a number."


def test_the_support_desk_fails_an_agent_that_checks_the_wrong_customer_or_changes_more(project):
    project.call("init", ".", "--starter", "support-desk")
    suite = yaml.safe_load((project.folder / "suite.yaml").read_text())
    script = suite["samples"][0]["mock_responses"]["support desk"]
    script[1]["tool_calls"][0]["arguments"]["email"] = "ben@example.com"
    script[3]["tool_calls"].append({"name": "change_address", "arguments": {"order": "A1043", "address": "nowhere"}})
    checks = project.run(suite, code=1).checks("refund")
    assert [name for name, check in checks.items() if check["status"] == "fail"] == ["right_customer", "same_state"]


def test_a_late_setup_ends_before_its_teardown_and_audit_says_that_it_tried_nothing(project):
    project.write(
        "system.py",
        """
        import pathlib, time
        mark = pathlib.Path(__file__).with_name("db")
        def up(): time.sleep(1); mark.touch()
        def down(): mark.unlink()
        def read(): return {}
        def answer(text): return "ok"
        """,
    )
    hooks = {"setup": "system.py:up", "snapshot": "system.py:read", "teardown": "system.py:down"}
    suite = {"timeout": 0.5, "target": {"python": "system.py:answer"}, "environment": hooks, "samples": [STAYS_PAID]}
    error = project.run(suite, code=3).trials["a"]["error"]
    assert ("setup" in error, "teardown" in error, (project.folder / "db").exists()) == (True, False, False)
    assert project.call("audit", "suite.yaml").code == 3
