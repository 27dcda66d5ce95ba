"""The editor's server: no one gets in, nothing is lost, and no agent takes it down."""

import base64
import json
import re
import shutil
import socket
import zlib

import pytest
from conftest import MODEL, ROOT, line_count, wait_for
from editor import Refused, git, started
from test_workbooks import workbook

from evalsuite.editing.yaml_edits import content_of, rewritten
from evalsuite.ui.forms import Form
from evalsuite.ui.offers import offers_in
from evalsuite.workflows.loading import registry

SUITE = (
    "# 注释\ntarget: recorded\nsamples: cases.csv\nchecks:\n  - non_empty  # always\n\nslos:\n  pass_rate: {min: 90%}\n"
)


def fields(parts):
    return {one["id"]: one for part in parts for one in (part, *fields(part["children"]).values())}


def test_only_its_own_page_gets_in(editor, project):
    assert editor.address == f"http://127.0.0.1:{editor.port}/?token={editor.token}" and len(editor.token) > 40
    first = editor.request(f"/?token={editor.token}", X_Token="")
    cookie = first.headers["Set-Cookie"]
    assert first.status == 200 and "HttpOnly" in cookie and "SameSite=Strict" in cookie
    policy = first.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    by_cookie = {"X_Token": "", "Cookie": cookie.partition(";")[0]}
    assert editor.token not in cookie + first.text and editor.request("/", **by_cookie).status == 200
    assert editor.request("/calls/list_suites", b"{}", **by_cookie).status == 403
    strangers = [
        {"X_Token": ""},
        {"X_Token": "guess", "Cookie": f"evalsuite-{editor.port}=guess"},
        {"Host": f"evil.example:{editor.port}"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site", **by_cookie},
    ]
    for headers in strangers:
        for path, body in (("/", None), ("/ui/web/main.js", None), ("/calls/list_suites", b"{}"), ("/nothing", None)):
            assert editor.request(path, body, **headers).status == 403, (path, headers)
    assert editor.request(f"/?token={editor.token}", Host="evil.example").status == 403
    assert editor.request("/calls/save").status == 405 and editor.request("/ui/server.py").status == 404
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", editor.port), 1)
    refused = project.call("ui", "--port", editor.port)
    assert (refused.code, "Leave out --port" in refused.err) == (2, True)


def test_nothing_outside_the_folder_and_no_key_is_in_any_reply(editor, project, server, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "far.csv").write_text("input\nfar-away-text\n")
    (project.folder / "link.csv").symlink_to(outside)
    (project.folder / "linked").symlink_to(outside.parent)
    project.write(".env", "MY_KEY=key-4-the-agent\nADDRESS=private-address\n")
    (project.folder / "keys.txt").symlink_to(project.folder / ".env")
    suite = project.write(
        "suite.yaml",
        f"""
        target:
          model: {{name: m, base_url: "${{URL}}", api_key: "${{MY_KEY}}", headers: {{X-Sign: Literal-77-key}}}}
          system_file: keys.txt
        judge_model: {{name: m, base_url: "${{ADDRESS}}", api_key: sk-written-in-the-file}}
        samples: [link.csv, "{outside}", "linked/*.csv", .env]
        """,
    )
    git(project, "init")
    for name in (".env", "keys.txt", "link.csv", "linked/far.csv", str(outside), "../x.yaml", ".git/config"):
        with pytest.raises(Refused, match="outside-folder"):
            editor.open(name, "text")
    assert editor.request(f"/runs/{outside.parent}/report.html").status == 404
    with pytest.raises(Refused, match="outside-folder"):
        editor.ask("make_suite", folder="linked/new", starter="chatbot")
    assert [file["file"] for file in editor.ask("list_changes")["files"]] == [
        "keys.txt",
        "link.csv",
        "linked",
        "suite.yaml",
    ]
    shown, before = editor.open(), suite.read_text()
    assert [one["code"] for one in editor.ask("inspect_suite", suite="suite.yaml")["problems"]].count(
        "outside-folder"
    ) > 1
    editor.edit(
        "edit_text", text=shown["text"].replace("system_file: keys.txt", "system: Hi").replace("${ADDRESS}", "${URL}")
    )
    editor.save()
    assert suite.read_text() == before.replace("system_file: keys.txt", "system: Hi").replace("${ADDRESS}", "${URL}")
    server.reply = lambda body: "my key is key-4-the-agent"
    assert editor.ask("try_agent", suite="suite.yaml", texts=["?"])["answers"] == ["my key is [hidden]"]
    with pytest.raises(Refused, match="stale-stand-in"):
        editor.edit("edit_text", text="api_key: ••••0123abcd")
    project.write("other.yaml", "target: {http: {url: '${ADDRESS}'}}\nsamples: [{input: a, must_mention: b}]")
    with pytest.raises(Refused, match=r"\$\{ADDRESS\}"):
        editor.ask("estimate_run", suite="other.yaml", flags={})
    project.write("log.yaml", {"target": "recorded", "samples": [{"output": "key-4-the-agent", "must_mention": "b"}]})
    project.call("run", "log.yaml", "--out", "out")
    packed = re.search('id="packed"[^>]*>([^<]*)', editor.request("/runs/out/report.html").text)[1]
    assert b'"output":"[hidden]"' in zlib.decompress(base64.b64decode(packed))
    editor.ask("set_key", suite="suite.yaml", name="OTHER_KEY", value="another-9-key")
    assert "OTHER_KEY='another-9-key'" in (project.folder / ".env").read_text()
    for hidden in ("far-away", "key-4", "private-address", "Literal-77", "sk-written", "another-9"):
        assert not [reply for reply in editor.replies if hidden in reply], hidden


def test_looking_runs_no_code_and_a_plugin_gets_its_form_when_asked(editor, project):
    trace = "from pathlib import Path\nPath('ran').touch()\n"
    project.write("agent.py", trace + "def answer(text): return text")
    project.write("yaml.py", trace)
    check = 'def rhymes(trial, *, word: str):\n    """It rhymes.\n\n    word: With this. Example: moon\n    """'
    project.write("mine.py", f"import evalsuite\nopen('loaded', 'w')\n@evalsuite.check\n{check}")
    project.write(
        "suite.yaml", "plugins: [mine.py]\ntarget: {python: agent.py:answer}\nsamples: [{input: a}]\nchecks: [rhymes]"
    )
    assert [suite["name"] for suite in editor.ask("list_suites")["suites"]] == ["suite"]
    found = editor.ask("inspect_suite", suite="suite.yaml")
    assert (found["needs_code"], found["problems"], fields(editor.open()["form"])["/checks/0"]["control"]) == (
        True,
        [],
        "yaml",
    )
    assert not {"ran", "loaded"} & {path.name for path in project.folder.iterdir()}
    (project.folder / "yaml.py").unlink()
    editor.ask("load_code", suite="suite.yaml")
    (problem,) = editor.ask("inspect_suite", suite="suite.yaml")["problems"]
    word = fields(editor.open()["form"])[problem["field"]]
    assert (word["label"], word["help"], word["example"]) == ("word", "With this.", "moon")
    assert not (project.folder / "ran").exists()


def test_opening_and_saving_changes_no_byte_of_any_example(editor, project):
    shutil.copytree(ROOT / "suites", project.folder / "suites", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "src/evalsuite/starters", project.folder / "starters")
    before = {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}
    suites = [one["file"] for one in editor.ask("list_suites")["suites"]]
    assert len(suites) > 18
    for suite in suites:
        shown = editor.open(suite, suite=suite)
        editor.edit("edit_text", suite, suite=suite, text=shown["text"])
        for file in shown["sample_files"]:
            (grid,) = editor.open(file, "grid", suite)["grids"]
            cells = [[row, column, text] for row, cells in enumerate(grid["rows"]) for column, text in enumerate(cells)]
            editor.edit("edit_grid", file, "grid", suite, change={"columns": grid["columns"], "cells": cells})
    assert editor.ask("pulse", files=[])["unsaved"] == editor.save() == []
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("suites/*/*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_typing_a_fields_own_text_into_it_changes_nothing(path):
    root = content_of(text := path.read_text("utf-8"))
    if isinstance(root.value, dict):
        form = Form(root, offers_in(registry()))
        for field in (one for part in form.parts for one in part.within() if one.text and one.control != "kind"):
            assert rewritten(text, root.value, form.after(field.id, "set", field.text)) == text, field.id
    else:
        assert isinstance(root.value, list)


def test_every_check_and_target_has_a_form_that_takes_its_examples():
    offers = offers_in(registry())
    for part, action, names in (
        ("checks", "add", offers.checks),
        ("never", "add", offers.never),
        ("target", "set", offers.targets),
    ):
        for name in names:
            text = rewritten("", None, Form(content_of(""), offers).after(f"/{part}", action, name))
            shown = next(one for one in Form(content_of(text), offers).parts if one.label == part)
            for field in (one for one in shown.within() if one.control in ("text", "lines", "choice") and one.example):
                root = content_of(text)
                filled = rewritten(text, root.value, Form(root, offers).after(field.id, "set", field.example))
                again = [
                    one for p in Form(content_of(filled), offers).parts for one in p.within() if one.id == field.id
                ]
                assert field.help and (again[0].text == field.example or again[0].control != field.control), field.id


def test_edits_are_small_can_be_undone_and_outlive_the_server(editor, project):
    suite = project.write("suite.yaml", b"\xef\xbb\xbf" + SUITE.replace("\n", "\r\n").encode())
    table = project.write("cases.csv", '问题;实际回答\r\n"你好";您好\r\n'.encode("gb18030"))
    before = suite.read_bytes()
    for typed in ("1", "1 ", "12"):
        editor.edit("edit_field", field="/checks/0/non_empty/min_length", action="set", text=typed, topic="one")
    view = {"suite": "suite.yaml", "file": "suite.yaml", "shape": "form"}
    assert editor.ask("undo", view=view, back=True)["text"] == SUITE
    editor.ask("undo", view=view, back=False)
    with pytest.raises(Refused, match="wrong-encoding"):
        editor.open("cases.csv", "grid")
    editor.edit("edit_field", field="/samples/0/encoding", action="set", text="gb18030")
    editor.edit("edit_grid", "cases.csv", "grid", change={"columns": ["问题", "实际回答"], "cells": [[0, 0, "在吗"]]})
    with pytest.raises(Refused, match="changed-elsewhere"):
        editor.ask("edit_text", view=view, version="older", text="")
    editor.process.kill()
    assert suite.read_bytes() == before
    with started(project) as again:
        assert again.save() == []
    assert table.read_bytes() == '问题;实际回答\r\n"在吗";您好\r\n'.encode("gb18030")
    wanted = before.replace(b"non_empty ", b"non_empty: 12 ")
    assert suite.read_bytes() == wanted.replace(b" cases.csv", b"\r\n  - {file: cases.csv, encoding: gb18030}")
    assert not list((project.folder / ".evalsuite/drafts").iterdir())


def test_a_file_that_changed_on_disk_is_never_overwritten(editor, project):
    suite, view = project.write("suite.yaml", SUITE), {"suite": "suite.yaml", "file": "suite.yaml", "shape": "form"}
    editor.edit("edit_field", field="/slos/pass_rate/min", action="set", text="80%")
    project.write("suite.yaml", theirs := SUITE.replace("注释", "theirs"))
    assert (editor.save(), suite.read_text()) == (["suite.yaml"], theirs)
    conflict = editor.open()["conflict"]
    assert (
        "+# theirs" in conflict["others"] and "+  pass_rate: {min: 80%}" in conflict["mine"] and conflict["can_merge"]
    )
    project.write("suite.yaml", theirs := theirs.replace("theirs", "theirs again"))
    with pytest.raises(Refused, match="changed-on-disk"):
        editor.ask("settle", view=view, others_version=conflict["others_version"], keep="mine")
    editor.ask("settle", view=view, others_version=editor.open()["conflict"]["others_version"], keep="both")
    assert (editor.save(), suite.read_text()) == ([], theirs.replace("90%", "80%"))
    assert editor.ask("undo", view=view, back=True)["text"] == theirs


def test_a_draft_that_cannot_be_saved_holds_up_no_other(editor, project):
    project.write("suite.yaml", SUITE)
    table, view = (
        project.write("cases.csv", "input\n你好\n"),
        {"suite": "suite.yaml", "file": "cases.csv", "shape": "grid"},
    )
    editor.edit("edit_grid", "cases.csv", "grid", change={"columns": ["input"], "cells": [[0, 0, "在吗"]]})
    editor.edit("edit_text", text=SUITE + "repeats: 1\n")
    table.write_bytes(theirs := "input\n再见\n".encode("gbk"))
    assert editor.ask("save", files=["suite.yaml"]) == [] and editor.save() == ["cases.csv"]
    version = editor.open("cases.csv", "grid")["conflict"]["others_version"]
    for keep, code in (("both", "changed-on-disk"), ("others", "wrong-encoding")):
        with pytest.raises(Refused, match=code):
            editor.ask("settle", view=view, others_version=version, keep=keep)
    assert (editor.ask("pulse", files=[])["unsaved"], table.read_bytes()) == ([], theirs)


def test_a_suites_verdict_is_that_of_its_newest_whole_answers_for_each_target(editor, project, server):
    targets = {"new": {"system": "new"}, "old": {"system": "old"}}
    samples = [{"id": name, "input": name, "must_mention": "good"} for name in "ab"]
    project.write("suite.yaml", {"target": {"model": MODEL}, "targets": targets, "samples": samples})
    server.play("good")
    project.call("run", "suite.yaml")
    (first,) = (project.folder / ".evalsuite/runs/suite").iterdir()
    for summary in first.glob("*/run.json"):
        summary.write_text(json.dumps(json.loads(summary.read_bytes()) | {"started": "2026-01-01T00:00:00Z"}))
    server.reply = lambda body: "bad" if "new" in str(body) and "'b'" in str(body) else "good"
    assert [
        project.call("run", "suite.yaml", *flags).code for flags in ([], ["--only", "a"], ["--rescore", first])
    ] == [1, 0, 0]
    (suite,) = editor.ask("list_suites")["suites"]
    assert {run["label"]: run["verdict"] for run in suite["runs"] if run["is_latest"]} == {"new": "fail", "old": "pass"}


def test_a_run_that_hangs_or_crashes_is_resumed(editor, project):
    project.write(
        "agent.py",
        """
        import os, signal, time
        def answer(text):
            with open("asked", "a") as log:
                print(text, file=log)
            while text == "b" and not os.path.exists("go on"):
                time.sleep(0.05)
            if text == "c" and not os.path.exists("mended"):
                os.kill(os.getpid(), signal.SIGSEGV)
            return text
        """,
    )
    samples = [{"id": name, "input": name} for name in "abc"]
    project.write(
        "suite.yaml",
        {"target": {"python": "agent.py:answer"}, "samples": samples, "checks": ["non_empty"], "concurrency": 1},
    )
    editor.ask("start_run", suite="suite.yaml", flags={})
    wait_for(lambda: line_count(project.folder / "asked") == 2)
    assert wait_for(lambda: (progress := editor.job()["progress"])["done"] and progress)["total"] == 3
    with pytest.raises(Refused, match="already-running"):
        editor.ask("start_run", suite="suite.yaml", flags={})
    editor.ask("stop_run", suite="suite.yaml")
    (folder,) = editor.ended()["folders"]
    for mending, problems, verdict in (("go on", ["crashed"], "incomplete"), ("mended", [], "pass")):
        project.write(mending, "")
        editor.ask("start_run", suite="suite.yaml", flags={"resume": folder})
        assert [problem["code"] for problem in editor.ended()["problems"]] == problems
        (run,) = editor.ask("list_runs", suite="suite.yaml")
        assert (run["verdict"], run["can_resume"]) == (verdict, verdict != "pass")
    assert (project.folder / "asked").read_text().split() == list("abbcc")


def test_a_preview_asks_a_judge_only_on_request(editor, project, server):
    server.reply = lambda body: json.dumps({"reason": "so", "verdict": "fail" if "Is it long" in str(body) else "pass"})
    samples = [{"id": name, "input": name, "output": name * 3} for name in ("a", "bb")]
    project.write(
        "suite.yaml",
        {"target": "recorded", "samples": samples, "judge_model": MODEL, "checks": [{"rubric": "Is it kind?"}]},
    )
    assert project.call("run", "suite.yaml").code == 0
    (run,) = editor.ask("list_runs", suite="suite.yaml")

    def preview(**more):
        return editor.ask("inspect_suite", suite="suite.yaml", against=run["folder"], **more)["preview"]

    editor.edit("edit_field", field="/checks", action="add", text="length")
    editor.edit("edit_field", field="/checks/1/length/max", action="set", text="4")
    found = preview()
    assert ([flip["id"] for flip in found["flips"]], found["checks"]["rubric"]["after"]) == (
        ["bb"],
        {"passed": 2, "of": 2},
    )
    editor.edit("edit_field", field="/checks/0/rubric/rubric", action="set", text="Is it long?")
    assert (preview()["trials"]["unasked"], len(server.requests)) == (2, 2)
    assert (preview(asks_judges=True)["flipped"], len(server.requests)) == (2, 4)


def test_a_commit_has_the_chosen_files_and_no_others(editor, project):
    assert editor.ask("list_changes")["is_repository"] is False
    content = workbook({"退货": [["问题", "必须包含"], ["能退货吗", "30天"]]})
    table = {"name": "..\\用例.xlsx", "content": base64.b64encode(content).decode()}
    curl = "curl http://127.0.0.1:9/chat -H 'Authorization: Bearer abc-123-secret' -d '{\"message\": \"hello there\"}'"
    assert editor.ask("make_suite", folder="客服", table=table, curl=curl)["suite"] == "客服/suite.yaml"
    git(project, "init")
    project.write("staged.txt", "someone else's")
    git(project, "add", "staged.txt")
    found = editor.ask("list_changes")
    ours = [file["file"] for file in found["files"] if file["is_ours"]]
    assert sorted(ours) == [f"客服/{name}" for name in (".gitignore", "suite.schema.json", "suite.yaml", "用例.xlsx")]
    with pytest.raises(Refused, match="cannot-commit"):
        editor.ask("commit", files=["客服/.env"], message="keys")
    editor.ask("commit", files=ours, message="--amend $(x) 添加", name="Test", email="test@example.com")
    assert git(project, "log", "--format=%s") == "--amend $(x) 添加\n"
    assert git(project, "status", "--porcelain") == "A  staged.txt\n"
