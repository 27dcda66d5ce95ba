"""Setup, snapshot and teardown on a real SQLite database, and tools from a real MCP server."""

import signal
import sys
from pathlib import Path

import pytest
from conftest import MODEL, chat, line_count, serving, wait_for

SYSTEM = """
import json, os, sqlite3, sys, time
from contextlib import closing
def sql(name, statement):
    with closing(sqlite3.connect(f"{name}.db")) as database, database:
        return database.execute(statement).fetchall()
def log(name, text):
    with open(name, "a") as file:
        print(text, file=file)
def up(name, text):
    sql(name, "create table orders as select 'A1' as id, 'paid' as status")
    log("began", text)
    assert text != "bad setup"
def read(name, text):
    return dict(sql(name, "select * from orders"))
def down(name, text):
    time.sleep(0.2)
    os.remove(f"{name}.db")
    assert text != "bad teardown"
def hook(function):
    return lambda harness: function(harness.conversation_id, harness.sample.input)
setup, snapshot, teardown = map(hook, (up, read, down))
def answer(text, harness):
    assert text != "crash"
    time.sleep(600 if text == "hang" else 0)
    sql(harness.conversation_id, "update orders set status = 'refunded'" if text != "lie" else "select 1")
    return {"output": "Refunded.", "cost_usd": 1}
if __name__ == "__main__":
    task = json.load(sys.stdin)
    print(json.dumps(globals()[sys.argv[1]](task["conversation_id"], task["input"])))
"""
HOOKS = {
    "functions": {name: f"system.py:{name}" for name in ("setup", "snapshot", "teardown")},
    "commands": {
        name: [sys.executable, "-S", "system.py", own]
        for name, own in (("setup", "up"), ("snapshot", "read"), ("teardown", "down"))
    },
}


def system(project, form, *inputs, **more):
    project.write("system.py", SYSTEM)
    samples = [{"id": text, "input": text, "expected_state": {"A1": "refunded"}} for text in inputs]
    return {"target": {"python": "system.py:answer"}, "environment": HOOKS[form], "samples": samples} | more


@pytest.mark.parametrize("form", HOOKS)
def test_every_database_is_removed_however_its_trial_ended(project, form):
    inputs = "do", "lie", "crash", "hang", "bad setup", "bad teardown"
    outcome = project.run(system(project, form, *inputs, timeout=3), code=3)
    assert outcome.statuses == dict.fromkeys(inputs, "error") | {"do": "pass", "lie": "fail"}
    assert "`teardown` failed" in outcome.trials["bad teardown"]["error"]
    assert (line_count(project.folder / "began"), list(project.folder.glob("*.db"))) == (6, [])


@pytest.mark.parametrize("form", HOOKS)
def test_ctrl_c_waits_for_the_teardown(project, form):
    project.write("suite.yaml", system(project, form, "hang", repeats=3))
    with project.start("run", "suite.yaml") as process:
        wait_for(lambda: line_count(project.folder / "began") == 3)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert list(project.folder.glob("*.db")) == []


def test_a_spent_budget_leaves_nothing_and_some_flags_are_refused(project):
    suite = system(project, "functions", "do", repeats=4)
    project.run(suite, "--max-cost", 2, code=3)
    assert (line_count(project.folder / "began"), list(project.folder.glob("*.db"))) == (2, [])
    project.run(suite, "--resume", "out1", code=0)
    assert "can change" in project.run(suite, "--cache", code=2).err
    assert "could not clean up" in project.run(suite, "--cluster", "local", code=2).err


SERVER = """
import os, subprocess, sys, time
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
server, total = MCPServer("counter"), [0]
@server.tool()
def add(amount: int) -> int:
    "Adds to the total."
    if amount < 0:
        raise ToolError("only upwards")
    if amount == 99:
        os._exit(1)
    time.sleep(600 if amount == 77 else 0)
    total[0] += amount
    return total[0]
if __name__ == "__main__":
    child = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with open("ids", "a") as file:
        print(os.getpid(), child.pid, file=file)
    server.run()
"""


def counting(server, mcp, *amounts, **more):
    def reply(body):
        asked, last = body["messages"][0]["content"], body["messages"][-1]
        return chat(calls=[("add", {"amount": int(asked)})]) if last["role"] == "user" else last["content"]

    server.reply = reply
    samples = [{"id": str(amount), "input": amount} for amount in amounts]
    return {
        "target": {"model": MODEL},
        "environment": {"mcp": mcp},
        "samples": samples,
        "checks": ["tool_success"],
    } | more


def is_running(process):
    status = Path(f"/proc/{process}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_each_trial_has_its_own_server_and_no_process_outlives_it(project, server):
    project.write("server.py", SERVER)
    outcome = project.run(
        counting(server, {"command": [sys.executable, "server.py"]}, 2, 3, -1, 99, concurrency=2), code=3
    )
    assert outcome.statuses == {"2": "pass", "3": "pass", "-1": "fail", "99": "error"}
    assert [outcome.trials[name]["transcript"]["output"] for name in "23"] == ["2", "3"]
    assert "only upwards" in outcome.trials["-1"]["transcript"]["output"]
    assert server.requests[0]["tools"][0]["function"]["description"] == "Adds to the total."
    ids = (project.folder / "ids").read_text().split()
    assert (len(ids), list(filter(is_running, ids))) == (8, [])


def test_ctrl_c_stops_a_server_that_hangs(project, server):
    project.write("server.py", SERVER)
    project.write("suite.yaml", counting(server, {"command": [sys.executable, "server.py"]}, 77))
    with project.start("run", "suite.yaml") as process:
        wait_for(lambda: server.requests)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert list(filter(is_running, (project.folder / "ids").read_text().split())) == []


def test_a_server_that_cannot_start_says_why(project, server):
    project.write("server.py", "import no_such_module")
    outcome = project.run(counting(server, {"command": [sys.executable, "server.py"]}, 1), code=3)
    assert "no_such_module" in outcome.trials["1"]["error"]


def test_a_server_over_http_gets_its_headers(project, server):
    exec(SERVER, own := {"__name__": "counter"})
    app, keys = own["server"].streamable_http_app(), set()

    async def guarded(scope, receive, send):
        keys.update(value for name, value in scope.get("headers", ()) if name == b"x-key")
        await app(scope, receive, send)

    with serving(lambda url: guarded) as url:
        outcome = project.run(counting(server, {"url": f"{url}/mcp", "headers": {"X-Key": "k-123456"}}, 2), code=0)
    assert (outcome.trials["2"]["transcript"]["output"], keys) == ("2", {b"k-123456"})
