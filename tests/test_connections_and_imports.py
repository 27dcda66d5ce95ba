"""Hooks, providers and imported files that could leave a run testing less than it seems to."""

import pytest

CONFIG = {"prompts": ["{{text}}"], "providers": ["echo"], "tests": "file://tests.csv"}
SYSTEM = """
import contextlib, functools, pathlib

def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper

@logged
async def wrapped():
    pathlib.Path("order.txt").write_text("open")

def fixture():
    pathlib.Path("order.txt").write_text("open")
    yield

managed = contextlib.contextmanager(fixture)

def snapshot():
    return {"order": pathlib.Path("order.txt").read_text()}
"""


def idle_agent_after(project, setup):
    project.write("system.py", SYSTEM)
    project.write("order.txt", "cancelled")
    return {
        "target": {"echo": "Done."},
        "environment": {"setup": f"system.py:{setup}", "snapshot": "system.py:snapshot"},
        "samples": [{"input": "Cancel it", "expected_state": {"order": "cancelled"}}],
    }


def test_an_async_setup_behind_a_plain_decorator_runs(project):
    project.run(idle_agent_after(project, "wrapped"), code=1)
    assert (project.folder / "order.txt").read_text() == "open"


@pytest.mark.parametrize("name", ["fixture", "managed"])
def test_a_setup_that_yields_is_refused(project, name):
    refusal = project.run(idle_agent_after(project, name), code=2).err
    assert f"system.py:{name}" in refusal and "`yield`" in refusal


def test_the_cache_sees_an_edit_to_what_a_provider_imports(project):
    project.write("provider.py", "import words\ndef call_api(*_): return {'output': words.ANSWER}")
    project.write("words.py", "ANSWER = 'right'")
    suite = {"target": {"promptfoo_provider": "provider.py"}, "samples": [{"input": "hi", "must_mention": ["right"]}]}
    project.run(suite, "--cache", code=0)
    project.write("words.py", "ANSWER = 'mistaken'")
    project.run(None, "--cache", code=1)


def imported(project, table, code):
    project.write("promptfooconfig.yaml", CONFIG)
    project.write("tests.csv", table.encode())
    outcome = project.call("import", "promptfooconfig.yaml", "--out", ".", "--format", "json")
    assert outcome.code == code, outcome.err + outcome.out
    return outcome.json


@pytest.mark.parametrize(
    "table",
    [
        "text;__expected\nyes, it is;contains: yes\nno;contains: yes\n",
        "text\t__expected\nyes, it is\tcontains: yes\nno\tcontains: yes\n",
        '\ntext,__expected\n"yes, it is",contains: yes\n,\nno,contains: yes\n,\n',
        'Our tests,\ntext,__expected\n"yes, it is",contains: yes\nno,contains: yes\n',
    ],
)
def test_a_table_of_tests_is_read_as_a_spreadsheet_saved_it(project, table):
    assert imported(project, table, code=0)["samples"] == 2
    assert [record["status"] for record in project.run(code=1).records] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("row", "why"), [("a,contains-all: a, b", "has 3 cells"), ('"a,contains: b\nc,contains: d', "not closed")]
)
def test_a_row_that_would_lose_an_assertion_is_listed(project, row, why):
    (loss,) = imported(project, f"text,__expected\nz,contains: z\n{row}\n", code=1)["not_imported"]
    assert why in loss["why"]
    assert loss["where"] == "tests.csv:3"


def test_a_variable_that_no_test_has_is_listed(project):
    (loss,) = imported(project, "TEXT,__expected\nz,contains: z\n", code=1)["not_imported"]
    assert loss["what"] == "text"


def test_a_curl_command_with_an_empty_body_has_its_question_in_the_address(project, server):
    server.reply = lambda body: {"output": "hello"}
    pasted = f"curl -X 'POST' '{server.url}/chat?question=Hi' -H 'accept: application/json' -d ''"
    assert project.call("init", ".", "--from-curl", "-", stdin=pasted.encode()).code == 0
    project.run(code=0)
    assert server.heads[0][0] == "/v1/chat?question=Hi"
