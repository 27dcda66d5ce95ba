"""`init --from-curl` and `try`."""

import json
import re
import shlex
import subprocess

import pytest
import yaml
from conftest import sse
from hypothesis import given
from hypothesis import strategies as st

from evalsuite.importers.curl import read_command

QUESTION = 'It\'s 50% "off" & 便宜!'
PASTED = {
    "chrome": r"""curl 'https://bot.example/chat' \
  -H 'authorization: Bearer tok-1234567890' \
  -b 'sid=abc123456' \
  --data-raw $'{"q":"It\'s 50% \\"off\\" & 便\u5b9c\u0021"}'""",
    "chrome on windows": r"""curl ^"https://bot.example/chat^" ^
  -H ^"authorization: Bearer tok-1234567890^" ^
  -b ^"sid=abc123456^" ^
  --data-raw ^"^{^\^"q^\^":^\^"It's 50^% ^\^\^\^"off^\^\^\^" ^& ^便^宜^!^\^"^}^" """.replace("\n", "\r\n"),
    "documentation": """Try this:
```bash
$ curl -sS --location --request POST "https://bot.example/chat" \\\x20
--header 'authorization: Bearer tok-1234567890' -H"Cookie: sid=abc123456" \\
-d '{"q":"It'\\''s 50% \\"off\\" & 便宜!"}' | jq .
```
""",
}


@pytest.mark.parametrize("name", PASTED)
def test_each_way_of_copying_gives_the_same_request(name):
    command = read_command(PASTED[name])
    assert (command.method, command.url, json.loads(command.body)) == (
        "POST",
        "https://bot.example/chat",
        {"q": QUESTION},
    )
    assert command.headers == {"authorization": "Bearer tok-1234567890", "Cookie": "sid=abc123456"}


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r`"), min_size=1))
def test_any_body_survives_either_shells_quoting(body):
    assert read_command(f"curl http://a --data-raw {shlex.quote(body)}").body == body
    for_cmd = re.sub(
        r"[^\w ]", lambda mark: f"^{mark[0]}" + "\n" * (mark[0] == "\n"), subprocess.list2cmdline([f" {body}"])
    )
    assert read_command(f'curl ^"http://a^" --data-raw {for_cmd}').body == f" {body}"


def init(project, pasted, code=0):
    outcome = project.call("init", "--from-curl", "-", stdin=pasted.encode())
    assert outcome.code == code, outcome.err
    return outcome if code else yaml.safe_load((project.folder / "evals/suite.yaml").read_bytes())


def test_a_pasted_command_leads_to_a_passing_conversation(project, server):
    def reply(body):
        said = "您好" if body["conversation_id"] == "" else f"继续{body['conversation_id']}"
        pieces = ({"type": "text", "content": piece} for piece in said)
        return sse({"type": "start", "data": {"conv_id": "c7"}}, *pieces, {"type": "finish"})

    server.reply = reply
    body = {"conversation_id": "", "query": "你好", "style": "{{ raw }} ${HOME}", "access_token": "body-secret-1"}
    init(
        project,
        f"curl '{server.url}/chat?key=url-secret-1' -H 'Authorization: Bearer head-secret-1' -H 'sec-ch-ua: x' -d '{json.dumps(body)}'",
    )
    tried = project.call("try", "evals/suite.yaml", "你好")
    assert (tried.code, '{"type": "text", "content": "您"}' in tried.out) == (3, True)
    assert server.requests == [body]
    assert (server.heads[0][0], server.heads[0][1]["Authorization"]) == (
        "/v1/chat?key=url-secret-1",
        "Bearer head-secret-1",
    )
    path = project.folder / "evals/suite.yaml"
    offered = "\n".join(re.findall("^    (?:stream|session): .*", tried.out, re.MULTILINE))
    text = path.read_text("utf-8").replace("    session: conversation_id", offered)
    turns = "- turns: [{input: a, must_mention: [您好]}, {input: b, must_mention: [继续c7]}]"
    path.write_text(text.replace("- input: 你好", turns), "utf-8")
    assert project.call("run", "evals/suite.yaml").code == 0
    assert project.call("try", "evals", "a", "b", "--format", "json").json["output"] == "继续c7"
    assert [project.holds(f"{place}-secret-1") for place in ("url", "head", "body")] == [[]] * 3
    assert "secret-1" not in path.read_text("utf-8")
    assert ".env" in (project.folder / "evals/.gitignore").read_text().split()


@pytest.mark.parametrize(
    ("path", "body", "target"),
    [
        ("/v1/chat-messages", {"inputs": {}, "query": "hi"}, {"dify": {"url": "https://a.example/v1"}}),
        (
            "/v1/workflows/run",
            {"inputs": {"text": "hi"}},
            {"dify": {"url": "https://a.example/v1", "app": "workflow", "inputs": {"text": "{{ input }}"}}},
        ),
        (
            "/v3/chat?conversation_id=1",
            {"bot_id": "73", "additional_messages": [{"role": "user", "content": "hi"}]},
            {"coze": {"url": "https://a.example", "bot_id": "73"}},
        ),
        (
            "/api/v1/chat/completions",
            {"chatId": "c", "messages": [{"role": "user", "content": "hi"}]},
            {"fastgpt": {"url": "https://a.example/api"}},
        ),
        (
            "/api/v1/chats/c1/completions",
            {"question": "hi"},
            {"ragflow": {"url": "https://a.example", "chat_id": "c1"}},
        ),
    ],
)
def test_a_platforms_documentation_gives_its_target_and_asks_for_the_key(project, path, body, target):
    suite = init(
        project, f"curl 'https://a.example{path}' -H 'Authorization: Bearer {{api_key}}' -d '{json.dumps(body)}'"
    )
    assert suite["target"] == {name: settings | {"api_key": "${AGENT_KEY}"} for name, settings in target.items()}
    assert suite["samples"] == [{"input": "hi"}]
    assert "AGENT_KEY" in project.call("validate", "evals").err


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        (
            """-d '{"messages": [{"role": "system", "content": "s"}, {"role": "user", "content": "hi"}]}'""",
            lambda path, body: [m["content"] for m in body["messages"]] == ["s", "a&b", "ok", "c"],
        ),
        ("-d 'lang=zh&msg=hi'", lambda path, body: body == {"lang": "zh", "msg": "c"}),
        ("-G --data-urlencode 'q=hi there' -d v=2", lambda path, body: path == "/v1?q=c&v=2"),
    ],
)
def test_the_question_takes_the_pasted_ones_place(project, server, arguments, sent):
    server.play({"output": "ok"})
    init(project, f"curl {server.url} {arguments}")
    assert project.call("try", "evals", "a&b", "c").code == 0
    assert sent(server.heads[1][0], server.requests[1])


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("Invoke-WebRequest -Uri https://a.example", "not a cURL command"),
        ("curl 'https://a.example' -d '{\"q\": \"hi", "never closed"),
        ("curl ‘https://a.example’", "curly quotes"),
        ("curl https://a.example -d @body.json", "body.json"),
        ("curl https://a.example/logo.png", "No question"),
    ],
)
def test_what_cannot_be_used_is_named_and_nothing_is_written(project, pasted, cause):
    assert cause in init(project, pasted, code=2).err
    assert not (project.folder / "evals").exists()


def test_a_pasted_command_is_never_run(project):
    suite = init(project, 'curl https://a.example -d "{\\"q\\": \\"$(touch ran)\\"}" ; touch ran')
    assert suite["samples"] == [{"input": "$(touch ran)"}]
    assert not (project.folder / "ran").exists()


def test_try_needs_no_samples_and_offers_the_answers_path(project, server):
    server.play({"code": 0, "data": {"id": "x" * 40, "reply": "Thirty days."}})
    project.write("suite.yaml", {"target": {"http": {"url": "${URL}"}}})
    outcome = project.call("try", "suite.yaml", "q")
    assert (outcome.code, "\n    output: data.reply" in outcome.out) == (0, True)
    assert not (project.folder / ".evalsuite").exists()


def test_try_borrows_the_columns_of_the_first_sample(project, server):
    server.play({"output": "ok"})
    project.write("rows.csv", "input,city\nq,Oslo\n")
    project.write(
        "suite.yaml",
        {"target": {"http": {"url": "${URL}", "body": ["{{ input }}", "{{ city }}"]}}, "samples": "rows.csv"},
    )
    assert (project.call("try", "suite.yaml", "mine").code, server.requests) == (0, [["mine", "Oslo"]])


def test_credentials_are_found_wherever_they_are_and_are_sent_as_they_were(project, server):
    server.play({"output": "ok"})
    body = {
        "q": "hi",
        "auth": {"value": "one-1234567"},
        "extra": '{"token": "two-1234567"}',
        "design": "compact",
        "max_token": "2048",
    }
    suite = init(project, f"curl '{server.url}?code=three%2B1234567890123%3D&v=1' -d '{json.dumps(body)}'")
    assert "1234567" not in str(suite)
    assert [suite["target"]["http"]["body"][key] for key in ("design", "max_token")] == ["compact", "2048"]
    project.call("try", "evals", "hi")
    assert (server.heads[0][0], server.requests) == ("/v1?code=three%2B1234567890123%3D&v=1", [body])


def test_an_apps_own_fields_and_query_are_kept(project):
    body = {"id": "c", "model": "fast", "messages": [{"role": "user", "parts": [{"type": "text", "text": "hi"}]}]}
    suite = init(project, f"curl 'https://a.example/api/chat?agent=sales' -d '{json.dumps(body)}'")
    assert suite["target"] == {"vercel": {"url": "https://a.example/api/chat?agent=sales", "body": {"model": "fast"}}}


def test_doubled_quotes_are_read():
    assert json.loads(read_command('curl "https://a.example" --data-raw "{""q"":""a b""}"').body) == {"q": "a b"}
