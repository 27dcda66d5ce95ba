"""Moving in from promptfoo and Google ADK."""

import json
import os
import random
import shutil
import subprocess

import pytest
import yaml
from conftest import DATA, MODEL, chat, needs_data
from test_frameworks import ADK, COMMON

PROMPTFOO = os.environ.get("EVALSUITE_TEST_PROMPTFOO")
ECHO = {"prompts": ["{{text}}"], "providers": ["echo"]}


def moved(project, config, *flags, code=0, name="promptfooconfig.yaml"):
    project.write(name, json.dumps(config, ensure_ascii=False).encode() if isinstance(config, list) else config)
    outcome = project.call("import", name, "--out", ".", *flags)
    assert outcome.code == code, outcome.err
    return outcome


def written(project, name="suite.yaml"):
    return yaml.safe_load((project.folder / name).read_text("utf-8"))


def asserting(kind, value=None, **more):
    return {"type": kind, **({} if value is None else {"value": value}), **more}


def case(text, *assertions, **more):
    return {"vars": {"text": text}, "assert": list(assertions), **more}


def passes(project):
    return [record["status"] == "pass" for record in project.run().records]


KEPT_MEANINGS = [
    (case("in Lima", asserting("contains", "lima")), False),
    (case("Limassol", asserting("contains", "Lima")), True),
    (case("a **b** c", asserting("contains", "a b")), False),
    (case("1,000", asserting("contains", "1000")), False),
    (case("unknowns", asserting("not-icontains", "UNKNOWN")), False),
    (case("a", asserting("not-contains-all", ["a", "b"])), True),
    (case("b", asserting("contains-any", "a, b")), True),
    (case("Yes ", asserting("equals", "Yes")), False),
    (case('{"b": 1, "a": [2]}', asserting("equals", {"a": [2], "b": 1})), True),
    (case(" hi", asserting("starts-with", "hi")), False),
    (case("５", asserting("regex", r"^\d$")), False),
    (case('So: {"a": 1}', asserting("is-json")), False),
    (case('So: {"a": 1}', asserting("contains-json", {"required": ["a"]})), True),
    (case("kitten", asserting("levenshtein", "sitting", threshold=3)), True),
    (case("a", asserting("contains", "a", weight=3), asserting("contains", "b"), threshold=0.75), True),
    (case("b", asserting("contains", "a", weight=3), asserting("contains", "b"), threshold=0.75), False),
    (case("a", asserting("contains", "a"), asserting("contains", "b", weight=0)), True),
    (case("a", asserting("contains-all", ["a", "b"]), threshold=0.5), False),
    (case("Oslo", asserting("equals", "{{ text }}")), True),
]


def test_an_assertion_keeps_its_meaning(project):
    assert moved(project, ECHO | {"tests": [test for test, _ in KEPT_MEANINGS]}).json["not_imported"] == []
    assert passes(project) == [verdict for _, verdict in KEPT_MEANINGS]


def test_where_the_verdict_differs_on_purpose(project):
    tests = [case("<think>Lima</think>no", asserting("contains", "Lima")), case("e\u0301", asserting("contains", "é"))]
    moved(project, ECHO | {"tests": [*tests, case("", asserting("contains", "a", weight=0))]})
    assert passes(project) == [False, True, False]


def random_test(chance):
    texts = [
        "Lima",
        "lima",
        "Limassol, Peru",
        " Lima ",
        "**Lima**",
        "1,000.0",
        "1000",
        "北京，天气",
        "ＬＩＭＡ",
        "a\nb",
        "é",
    ]
    texts += [
        '{"a": 1}',
        'See {"a": "x"}.',
        '```json\n{"a": 1}\n```',
        "[1]",
        "it's",
        "it’s",
        "",
        "a  b",
    ]
    words = ["Lima", "lima", "Peru", "1000", "北京", "it's", "a b", "é", "1", "*", " Lima", ",", "a"]
    values = {
        **dict.fromkeys(("contains", "icontains", "starts-with"), tuple(words)),
        **dict.fromkeys(("equals", "levenshtein"), (*texts[:-2], "a b")),
        **{f"{i}contains-{how}": [chance.sample(words, 2), "Lima, Peru"] for i in ("", "i") for how in ("any", "all")},
        **dict.fromkeys(("is-json", "contains-json"), (None, {"properties": {"a": {"type": "number"}}})),
        "regex": [r"^\w+$", r"\d{4}", "[Ll]ima$", r"\bLima\b", "a.b", "北京|天"],
        "word-count": [1, {"min": 2}, {"max": 1}],
    }

    def one():
        kind = chance.choice(list(values))
        more = chance.choice([{}, {}, {"weight": chance.choice([0, 2, 0.5])}, {"metric": "Named"}])
        return asserting(chance.choice(["", "not-"]) + kind, chance.choice(values[kind]), **more)

    more = {"threshold": chance.choice([0.3, 0.5, 0.9])} if chance.random() < 0.3 else {}
    assertions = [one() for _ in range(chance.choice([1, 1, 2, 3]))]
    counts = any(assertion.get("weight", 1) for assertion in assertions)
    return case(chance.choice(texts if counts else texts[:-2]), *assertions, **more)


@pytest.mark.skipif(not PROMPTFOO, reason="no promptfoo; EVALSUITE_TEST_PROMPTFOO gives its path")
def test_promptfoo_itself_gives_the_same_verdicts(project, server):
    chance = random.Random(0)
    tests = [test for test, _ in KEPT_MEANINGS] + [random_test(chance) for _ in range(1000)]
    moved(project, ECHO | {"tests": [test | {"description": f"t{n}"} for n, test in enumerate(tests)]})
    # It reports to its makers even when told not to, so its proxy is our server, which passes nothing on.
    quiet = dict.fromkeys(("PROMPTFOO_DISABLE_TELEMETRY", "PROMPTFOO_DISABLE_UPDATE", "IS_TESTING"), "1")
    quiet |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), server.url.removesuffix("/v1"))
    command = [PROMPTFOO, "eval", "--no-cache", "--no-write", "--no-share", "--no-table", "--output", "theirs.json"]
    environment = quiet | {"PATH": os.environ["PATH"], "HOME": str(project.folder)}
    subprocess.run(command, cwd=project.folder, env=environment, check=False, timeout=300)
    results = json.loads((project.folder / "theirs.json").read_bytes())["results"]["results"]
    theirs = {result["testCase"]["description"]: result["success"] for result in results}
    ours = project.run()
    assert 300 < sum(theirs.values()) < 700 and len(theirs) == len(tests)
    differing = [name for name in theirs if theirs[name] != (ours.statuses[name] == "pass")]
    # On purpose, a blank answer is not near to a short text.
    blank = [name for name in differing if theirs[name] and "the answer is blank" in str(ours.trials[name]["checks"])]
    assert [tests[int(name[1:])] for name in differing if name not in blank] == [] and len(blank) < 5


def test_prompts_providers_and_tests_come_from_files(project, server):
    project.write(
        "chat.json", b'[{"role": "system", "content": "Be {{tone}}."}, {"role": "user", "content": "{{text}}"}]'
    )
    project.write("want.txt", "hello")
    project.write(
        "tests.csv", 'text,__expected1,__expected2\n"say ""hi""",hello,not-icontains: BYE\n你好,starts-with: x,\n'
    )
    provider = {"id": "openai:chat:any", "config": {"apiBaseUrl": server.url, "temperature": 0}}
    default = {"vars": {"tone": "brief"}, "assert": [asserting("contains", "file://want.txt", metric="Greets")]}
    config = {"prompts": ["file://chat.json", "Q: {{text}}"], "providers": [provider], "defaultTest": default}
    assert moved(project, config | {"tests": "file://tests.csv"}).json["samples"] == 2
    runs = project.run(code=1).json["runs"]
    assert [(run["counts"]["passed"], run["metrics"]["checks.Greets.pass_rate"]["value"]) for run in runs] == [
        (1, 1)
    ] * 2
    asked = [[message["content"] for message in body["messages"]] for body in server.requests]
    assert sorted(asked) == [["Be brief.", 'say "hi"'], ["Be brief.", "你好"], ['Q: say "hi"'], ["Q: 你好"]]
    assert {body["temperature"] for body in server.requests} == {0}


def test_model_graded_assertions_become_judges(project, server):
    kinds = ("llm-rubric", "g-eval", "factuality", "model-graded-closedqa", "context-recall")
    tests = [case("a", asserting(kind, f"Criterion {kind}", threshold=0.5)) for kind in kinds]
    tests += [case("a", asserting(kind, threshold=0.5)) for kind in ("answer-relevance", "context-faithfulness")]
    tests += [case("a", asserting("llm-rubric", "kind", rubricPrompt="Is {{output}} {{rubric}} enough?"))]
    grader = {"id": "openai:chat:any", "config": {"apiBaseUrl": server.url}}
    moved(project, ECHO | {"defaultTest": {"vars": {"context": "c"}, "options": {"provider": grader}}, "tests": tests})
    server.play('{"score": 0}')
    assert set(project.run(code=1).statuses.values()) == {"fail"}
    assert all(
        text in json.dumps(server.requests) for text in (*(f"Criterion {kind}" for kind in kinds), "kind enough?")
    )


def test_answers_that_nothing_grades_wait_for_people(project):
    moved(project, ECHO | {"tests": [{"vars": {"text": ["a", "b"]}}]})
    assert [record["checks"][0]["name"] for record in project.run(code=3).records] == ["review"] * 2


def test_no_code_is_run_no_key_is_copied_and_each_loss_is_marked(project):
    project.write("grade.py", "open('ran', 'w')")
    keyed = {"apiKey": "SECRET1", "headers": {"Authorization": "Bearer SECRET2"}}
    service = {
        "id": "https",
        "config": {"url": "https://a.invalid/?key=SECRET3", "body": {"token": "SECRET4", "q": "{{prompt}}"}},
    }
    providers = [{"id": "openai:gpt-5.4", "config": keyed}, service, "file://grade.py", "exec:./grade.py"]
    tests = [case("a", asserting("python", "file://grade.py"), asserting("bleu", "a")), "file://grade.py:tests"]
    config = ECHO | {"providers": providers, "tests": tests, "env": {"OPENAI_API_KEY": "SECRET5"}}
    outcome = moved(project, config | {"extensions": ["file://grade.py:hook"]}, code=1)
    losses = {loss["what"] for loss in outcome.json["not_imported"]}
    assert losses == {"python", "bleu", "extensions", "exec:./grade.py", "file://grade.py:tests"}
    suite = (project.folder / "suite.yaml").read_text("utf-8")
    assert all(what in suite for what in losses) and not (project.folder / "ran").exists()
    assert "SECRET" not in suite + outcome.out + outcome.err and project.holds("SECRET") == ["promptfooconfig.yaml"]
    assert written(project, "samples.yaml")[0]["checks"] == ["review"]


@pytest.mark.parametrize("name", ["suite.yaml", "samples.yaml"])
def test_no_file_is_overwritten(project, name):
    mine = project.write(name, "mine")
    assert name in moved(project, ECHO, code=2).err
    assert mine.read_text() == "mine" and len(list(project.folder.glob("s*.yaml"))) == 1


@pytest.mark.parametrize(
    "text", ["", "a: [", "[1, 2]", "name: other", "{prompts: 1, tests: [{assert: 3, options: 4}]}"]
)
def test_a_file_that_is_neither_kind_is_refused(project, text):
    assert "promptfooconfig.yaml" in moved(project, text, code=2).err


def content(text):
    return {"parts": [{"text": text}]}


TURNS = [("Refund 7.", "seen 1", [{"order": "7"}]), ("Again.", "something else", [{"order": "8"}])]
OLD_TURNS = [
    {
        "query": query,
        "reference": answer,
        "expected_tool_use": [{"tool_name": "refund", "tool_input": a} for a in calls],
    }
    for query, answer, calls in TURNS
]
NEW_TURNS = [
    {
        "userContent": content(query),
        "finalResponse": content(answer),
        "intermediateData": {"toolUses": [{"name": "refund", "args": a} for a in calls]},
    }
    for query, answer, calls in TURNS
]
STATE = {"userName": "Li"}
LAYOUTS = {
    "turns": OLD_TURNS,
    "named": [{"name": "a", "data": OLD_TURNS, "initial_state": {"session": STATE}}],
    "cases": {
        "evalSetId": "x",
        "evalCases": [{"evalId": "x/a", "conversation": NEW_TURNS, "sessionInput": {"state": STATE}}],
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_eval_set_is_judged_on_the_mean_of_its_turns(project, layout):
    project.write("agent.py", "raise SystemExit('loaded')")
    project.write("test_config.json", {"criteria": {"tool_trajectory_avg_score": 0.5, "response_match_score": 0.5}})
    assert "--target" in moved(project, LAYOUTS[layout], name="a.test.json", code=2).err
    assert moved(project, LAYOUTS[layout], "--target", "agent.py:agent", name="a.test.json").json["samples"] == 1
    agent = 'agent = make("a", "refund", "seen {n}")\n'
    agent += 'agent.before_agent_callback = lambda callback_context: print("state", callback_context.state.to_dict())'
    project.write("agent.py", (COMMON + ADK + agent).encode())
    project.imported = ("google.adk.agents", "google.adk.models", "google.adk.tools", "google.genai")
    assert ("'userName': 'Li'" in project.run(code=0).err) == (layout != "turns")
    stricter = {"scorer": {"turn_average": {"tool_trajectory_avg_score": 0.6, "response_match_score": 0.5}}}
    project.run(written(project) | stricter, "--rescore", "out1", code=1)


def test_a_criterion_that_cannot_move_is_listed(project):
    project.write("test_config.json", {"criteria": {"safety_v1": 0.8, "final_response_match_v2": {"threshold": 0.5}}})
    outcome = moved(project, OLD_TURNS, "--target", "agent.py:agent", name="a.test.json", code=1)
    assert [loss["what"] for loss in outcome.json["not_imported"]] == ["safety_v1"]
    assert "seen 1" in written(project, "samples.yaml")[0]["turns"][0]["checks"][0]["rubric"]["rubric"]


@needs_data
@pytest.mark.parametrize(
    ("name", "samples", "lost"),
    [
        ("promptfoo/getting-started/promptfooconfig.yaml", 2, []),
        ("promptfoo/simple-csv/promptfooconfig.yaml", 4, []),
        ("promptfoo/multiple-translations-scenarios/promptfooconfig.yaml", 9, []),
        ("promptfoo/claude-vs-gpt/promptfooconfig.yaml", 15, ["javascript"]),
        ("promptfoo/simple-test/promptfooconfig.yaml", 5, ["javascript", "python"]),
        ("adk/customer-service/full_conversation.test.json", 1, []),
        ("adk/brand-search-optimization/eval_data1.evalset.json", 1, []),
        ("adk/travel-concierge/inspire.test.json", 1, []),
    ],
)
def test_public_suites_import_and_validate(project, name, samples, lost):
    project.write("agent.py", "def agent(text): return text")
    found = project.call(
        "import", DATA / name, "--out", ".", *["--target", "agent.py:agent"] * name.startswith("adk")
    ).json
    assert (found["samples"], sorted({loss["what"] for loss in found["not_imported"]})) == (samples, lost)
    assert (outcome := project.call("validate", "suite.yaml")).code == 0, outcome.err


@pytest.mark.parametrize(
    "config",
    [
        {"url": "https://a.invalid/?key=SECRET&q={{ prompt }}"},
        {"url": "https://me:SECRET@a.invalid/?token=SECRET%2Bx%3D"},
        {"body": '{"api_key": "SECRET", "q": "{{prompt}}"}'},
        {"headers": {"Authorization": "Bearer {{ env.TOK | default('SECRET') }}"}},
    ],
)
def test_a_key_within_a_text_is_not_copied(project, config):
    service = {"id": "https", "config": {"url": "https://a.invalid", "body": "{{prompt}}"} | config}
    moved(project, ECHO | {"providers": [service], "tests": [case("a", asserting("contains", "a"))]})
    assert project.holds("SECRET") == ["promptfooconfig.yaml"] and "SECRET" not in json.dumps(written(project))


def test_what_cannot_be_read_is_listed(project):
    project.write("more.yaml", "- file://other.yaml")
    odd = [{"type": "assert-set", "assert": ["file://set.yaml"]}, asserting("word-count", {"minimum": 3})]
    outcome = moved(project, ECHO | {"tests": ["file://more.yaml", case("a", *odd)]}, code=1)
    assert [loss["what"] for loss in outcome.json["not_imported"]] == [
        "file://other.yaml",
        "file://set.yaml",
        "word-count",
    ]


def test_in_order_allows_calls_on_a_turn_that_expects_none(project):
    criteria = {"tool_trajectory_avg_score": {"threshold": 1, "match_type": "IN_ORDER"}}
    project.write("test_config.json", {"criteria": criteria})
    project.write(
        "agent.py",
        "def agent(q): return {'output': 'x', 'tool_calls': [{'name': 'refund', 'arguments': {'order': '7'}}]}",
    )
    moved(project, [OLD_TURNS[0], {"query": "Hi"}], "--target", "agent.py:agent", name="a.test.json")
    project.run(code=0)


PROVIDERS = {
    "own.py": """
async def call_api(prompt, options, context):
    print("noise")
    return {"error": "down"} if "crash" in prompt else {"output": prompt + options["config"]["end"] + context["vars"]["more"]}
""",
    "own.js": """
module.exports = class {
  constructor(options) { this.end = options.config.end; }
  async callApi(prompt, context) {
    console.log("noise");
    return prompt.includes("crash") ? {error: "down"} : {output: prompt + this.end + context.vars.more};
  }
};""",
}


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_custom_provider_stays_the_agent(project, name):
    if name.endswith(".js") and not shutil.which("node"):
        pytest.skip("no Node.js")
    project.write(f"old/{name}", PROVIDERS[name])
    tests = [case(text, asserting("equals", "你好!?")) for text in ("你好", "other", "crash")]
    config = ECHO | {"providers": [{"id": f"file://{name}", "config": {"end": "!"}}], "tests": tests}
    moved(project, config | {"defaultTest": {"vars": {"more": "?"}}}, name="old/promptfooconfig.yaml")
    assert project.run().statuses == {"test-1": "pass", "test-2": "fail", "test-3": "error"}


def test_a_replicate_model_is_asked_over_http(project, server):
    provider = {"id": "replicate:meta/llama:abc", "config": {"temperature": 0, "prompt": {"prefix": "[INST] "}}}
    moved(project, ECHO | {"providers": [provider], "tests": [case("hi", asserting("equals", "Hello there"))]})
    suite = written(project)
    suite["target"]["http"]["url"] = server.url
    server.play({"status": "succeeded", "output": ["Hello", " there"]}, {"status": "processing", "output": ["Hello"]})
    project.run(suite, code=0)
    assert server.requests == [{"input": {"temperature": 0, "prompt": "[INST] hi"}, "version": "abc"}]
    project.run(code=3)


def test_a_transform_that_picks_a_tool_call_reads_the_calls(project, server):
    tools = {"function_declarations": [{"name": "weather", "parameters": {"type": "object"}}]}
    provider = {"id": "openai:any", "config": {"apiBaseUrl": server.url, "tools": tools}}
    picks = {"output[0].function.name": "weather", "output[0].functionCall.args.city": "Oslo"}
    test = case("hi", *(asserting("equals", value, transform=code) for code, value in picks.items()))
    moved(project, ECHO | {"providers": [provider], "tests": [test]})
    server.play(chat(calls=[("weather", {"city": "Oslo"})]))
    project.run(code=0)


def test_rubrics_are_averaged_and_other_settings_are_listed(project, server):
    rubrics = [{"rubricContent": {"textProperty": text}} for text in ("It books.", "It pays.")]
    criteria = {"rubric_based_tool_use_quality_v1": {"threshold": 0.5, "rubrics": rubrics}, "response_match_score": 1}
    config = {"criteria": criteria, "custom_metrics": {"response_match_score": {}}, "multi_run_config": {}}
    project.write("test_config.json", config)
    outcome = moved(project, OLD_TURNS, "--target", "trips/agent.py:agent", name="a.test.json", code=1)
    assert [loss["what"] for loss in outcome.json["not_imported"]] == ["multi_run_config", "response_match_score"]
    project.write("trips/__init__.py", "WORD = 'booked'")
    project.write("trips/agent.py", "from . import WORD\ndef agent(text): return WORD")
    server.play('{"score": 0.5}')
    project.run(written(project) | {"judge_model": MODEL}, code=0)
