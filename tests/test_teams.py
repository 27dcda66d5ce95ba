"""A team's everyday jobs: starting from its workbook, running the failures again, pipelines, exports and alerts."""

import hmac
import io
import shutil
import subprocess
import sys
from base64 import b64encode
from urllib.parse import parse_qs, urlsplit

import openpyxl
import pytest
import yaml
from conftest import wait_for
from test_reviews import rows_of
from test_workbooks import ASKED, CHATS, TOPICS, workbook


def suite_in(project, folder="evals"):
    return yaml.safe_load((project.folder / folder / "suite.yaml").read_text("utf-8"))


def test_a_workbook_becomes_a_suite_that_runs(project):
    extra = {"会员": [["客户问题", "预期答案", "实际回答", "负责人"], ["积分", "永久", "永久有效", "小李"]]}
    project.write("用例.xlsx", workbook(TOPICS | {"多轮": CHATS} | extra))
    outcome = project.call("init", "--from", "用例.xlsx")
    assert (outcome.code, outcome.err) == (0, "")
    assert "这些列没有读取：负责人" in outcome.out
    entry = {"file": "../用例.xlsx", "sheets": "all", "conversation": "会话"}
    assert suite_in(project)["samples"] == [entry | {"fields": {"input": "客户问题", "expected": "预期答案"}}]
    found = project.call("run", "evals", "--strict", "--format", "json").json
    assert (found["counts"]["passed"], found["counts"]["failed"], found["warnings"]) == (4, 2, [])
    assert project.call("init", "--from", "用例.xlsx").code == 2


def test_english_headers_are_guessed_and_a_curl_command_gives_the_agent(project, server):
    project.write("a.csv", "Case ID,What they said,Keywords,Owner\nc1,Can I return it?,hello,Ada\nc2,Why?,,Ben\n")
    project.write(
        "curl.txt",
        f"""curl {server.url}/chat/completions -H 'Authorization: Bearer sk-0123456789abcdef' \
        -d '{{"model": "m", "messages": [{{"role": "user", "content": "hi"}}]}}'""",
    )
    outcome = project.call("init", "--from", "a.csv", "--from-curl", "curl.txt", "--ci", "github")
    assert "Nothing says what is expected of 1 sample (c2)" in outcome.out
    assert suite_in(project)["samples"][0]["fields"] == {
        "id": "Case ID",
        "input": "What they said",
        "must_mention": "Keywords",
    }
    assert project.call("run", "evals", "--strict").code == 0
    (secret,) = [line.partition("=")[0] for line in (project.folder / "evals/.env").read_text().split()]
    assert f"{secret}: ${{{{ secrets.{secret} }}}}" in (project.folder / ".github/workflows/evalsuite.yml").read_text()


def test_what_is_wrong_with_the_workbook_is_said_at_once(project):
    project.write("a.xlsx", workbook({"用例": [ASKED[:3], [1, "q", "a"], [1, "r", "b"]]}))
    outcome = project.call("init", "--from", "a.xlsx")
    assert "用例!A3: 编号 `1` 用了两次" in outcome.err
    assert "--from-curl" in outcome.out


def test_exports_and_promoted_samples_have_the_teams_headers(project):
    project.write("a.xlsx", workbook({"退款": TOPICS["退款"]}))
    project.run({"language": "zh", "target": "recorded", "samples": "a.xlsx"}, code=1)
    project.call("report", "out1", "--format", "csv", "--out", "all.csv")
    header, first, _ = rows_of(project.folder / "all.csv")
    assert (header[:7], first[2]) == (
        ["编号", "测试序号", "结果", "分数", "用户问题", "期望答案", "机器人回答"],
        "通过",
    )
    project.call("promote", "out1", "--out", "new.csv")
    header, row = rows_of(project.folder / "new.csv")
    assert (header, row[1]) == (
        ["编号", "用户问题", "必须包含", "禁止包含", "必须调用", "评分标准", "标签", "备注"],
        "多久",
    )
    assert project.call("promote", "out1", "--out", "new.csv", "--format", "json").json["duplicates"] == 1


def test_an_english_suite_keeps_the_headers_that_scripts_read(project):
    project.write("a.csv", "Question,output\nq,a\n")
    entry = {"file": "a.csv", "fields": {"input": "Question"}}
    suite = {"target": "recorded", "samples": [entry], "checks": ["non_empty"]}
    for more, name in (({}, "input"), ({"language": "en"}, "Question")):
        run = project.run(suite | more).folder
        assert project.call("report", run, "--format", "csv").out.split(",")[4] == name


def test_promote_adds_to_the_right_sheet_and_keeps_the_rest(project):
    book = openpyxl.load_workbook(io.BytesIO(workbook(TOPICS | {"多轮": CHATS})))
    book["修改地址"]["A1"].font = book["修改地址"]["A50"].font = openpyxl.styles.Font(bold=True)
    book.save(project.folder / "a.xlsx")
    samples = [
        {"id": "x", "input": "=地址错了", "output": "", "tags": ["修改地址"]},
        {"id": "y", "turns": [{"input": "一", "output": "好"}, {"input": "二", "output": ""}]},
        {"id": "z", "input": "三", "output": "", "tags": ["多轮"]},
        {"id": "old", "input": "到哪了", "output": ""},
    ]
    project.run({"target": "recorded", "samples": samples, "checks": ["non_empty"]})
    assert project.call("promote", "out1", "--out", "a.xlsx", "--format", "json").json["promoted"] == ["x", "y", "z"]
    book = openpyxl.load_workbook(project.folder / "a.xlsx")
    assert book.sheetnames == [*TOPICS, "多轮"]
    assert [cell.value for cell in book["修改地址"][3]][:2] == ["x", "=地址错了"]
    assert (book["修改地址"]["A1"].font.b, book["修改地址"]["B3"].data_type) == (True, "s")
    assert [(row[0], row[2]) for row in book["多轮"].values][5:] == [("y", "一"), ("y", "二"), ("z", "三")]


def test_promote_warns_of_personal_data_or_masks_it(project):
    sample = {
        "id": "a",
        "input": "我是13800138000",
        "output": "x" * 290 + " ada@example.com",
        "vars": {"tel": 13900139000},
    }
    project.run({"target": "recorded", "samples": [sample], "checks": [{"equals": "y"}]})
    assert "--mask" in project.call("promote", "out1", "--out", "raw.yaml").err
    assert project.call("promote", "out1", "--out", "safe.yaml", "--mask").err == ""
    (promoted,) = yaml.safe_load(text := (project.folder / "safe.yaml").read_text("utf-8"))
    assert (promoted["input"], promoted["vars"], "ada@" in text) == ("我是138****8000", {"tel": "139****9000"}, False)


def test_failed_runs_what_went_wrong_and_is_a_filtered_run(project):
    answers = {"a": "yes", "b": "no", "c": "no"}
    suite = {"target": "recorded", "checks": [{"equals": "yes"}], "baseline": "base.json"}

    def run(answers, *flags, code):
        return project.run(suite | {"samples": [{"id": k, "output": v} for k, v in answers.items()]}, *flags, code=code)

    run(answers, "--save-baseline", code=0)
    again = run({"a": "no", "b": "yes"}, "--failed", "out1", code=0)
    assert (again.statuses, "only the 1 sample" in again.json["notes"][0]) == ({"b": "pass"}, True)
    assert again.json["warnings"][0]["code"] == "failed-sample-gone"
    assert "nothing to run" in run(answers, "--failed", "out2", code=2).err
    assert "None of the samples" in run({"z": "no"}, "--failed", "out1", code=2).err
    run(answers, "--failed", "out1", "--save-baseline", code=2)


def test_failed_gives_every_target_the_same_samples(project):
    project.write("agent.py", "def one(text): return text != 'a' and 'ok'\ndef two(text): return text != 'b' and 'ok'")
    targets = {name: {"python": f"agent.py:{name}"} for name in ("one", "two")}
    project.run({"targets": targets, "samples": [{"id": n, "input": n} for n in "abc"], "checks": [{"equals": "ok"}]})
    assert [run["counts"]["trials"] for run in project.run(None, "--failed", "out1").json["runs"]] == [2, 2]


def test_the_gitlab_pipeline_fits_its_schema_and_its_command_works(project):
    project.call("init", "it's mine", "--ci", "gitlab", "--ci", "jenkins")
    validator = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.gitlab-ci", ".gitlab-ci.yml"]
    subprocess.run(validator, cwd=project.folder, check=True)
    job = yaml.safe_load((project.folder / ".gitlab-ci.yml").read_text())["evalsuite"]
    command = job["script"][-1].replace("evalsuite", f"{sys.executable} -m evalsuite", 1)
    subprocess.run([shutil.which("sh"), "-c", command], cwd=project.folder, env=project.env, check=True)
    assert (project.folder / job["artifacts"]["reports"]["junit"][0]).is_file()
    assert r"""run \'it\'"\'"\'s mine/suite.yaml\' --strict""" in (project.folder / "Jenkinsfile").read_text()
    outcome = project.call("init", "it's mine", "--ci", "gitlab")
    assert (outcome.code, "expose_as" in outcome.err) == (2, True)


def sign(key, message):
    return b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


@pytest.mark.parametrize(
    ("path", "refusal"),
    [
        ("/open-apis/bot/v2/hook/abc", {"code": 19021, "msg": "sign match fail"}),
        ("/robot/send?access_token=abc", {"errcode": 310000, "errmsg": "sign not match"}),
        ("/cgi-bin/webhook/send?key=abc", {"errcode": 93000, "errmsg": "invalid webhook url"}),
    ],
)
def test_a_chat_gets_its_own_form_and_a_refusal_is_sent_again(project, server, path, refusal):
    server.play(refusal, dict.fromkeys(refusal, 0))
    project.write("log.jsonl", [{"status": "error"}])
    project.write(
        "suite.yaml",
        {"name": "<at>", "target": "recorded", "samples": "log.jsonl", "slos": {"success_rate": {"min": 0.9}}},
    )
    project.env["EVALSUITE_WEBHOOK_SECRET"] = secret = "SEC0123456789"
    hook = server.url.removesuffix("/v1") + path
    with project.start("monitor", "suite.yaml", "--follow", "--interval", "0.05", "--webhook", hook) as process:
        try:
            wait_for(lambda: len(server.requests) > 1)
        finally:
            process.terminate()
        assert list(refusal.values())[1] in process.stderr.read().decode()
    body, query = server.requests[1], parse_qs(urlsplit(server.heads[1][0]).query)
    if "code" in refusal:
        assert (body["msg_type"], body["sign"]) == ("text", sign(f"{body['timestamp']}\n{secret}", ""))
    if "robot" in path:
        assert query["sign"] == [sign(secret, f"{query['timestamp'][0]}\n{secret}")]
    assert (body["content"]["text"] if "code" in refusal else body["text"]["content"]).startswith("＜at＞: green → red")


@pytest.mark.parametrize("command", ["report out1 --format csv", "compare out1 out1", "audit suite.yaml"])
def test_no_page_or_export_replaces_a_suite_its_samples_or_a_run(project, command):
    project.write("rows.jsonl", [{"output": "a", "expected": "a"}])
    project.run({"target": "recorded", "samples": "rows.jsonl", "checks": ["equals"]}, code=0)
    project.write("notes.docx", "PK")
    for name in ("rows.jsonl", "suite.yaml", "out1/results.jsonl", "notes.docx"):
        before = (project.folder / name).read_bytes()
        assert "would write over" in project.call(*command.split(), "--out", name).err
        assert (project.folder / name).read_bytes() == before


def test_an_export_replaces_only_an_export(project):
    before = project.write("a.xlsx", workbook(TOPICS)).read_bytes()
    project.run({"target": "recorded", "samples": "a.xlsx"})
    for name in ("all.xlsx", "all.csv"):
        for language in ("zh", "en", "zh"):
            assert project.call("report", "out1", "--out", name, "--language", language).code == 0
    assert project.call("report", "out1", "--out", "a.xlsx").code == 2
    assert (project.folder / "a.xlsx").read_bytes() == before
