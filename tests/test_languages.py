"""Chinese from the first message to the last report, with the same results as in English."""

import json
import re

import pytest
from conftest import MODEL, ROOT
from test_messages import MISTAKES

import evalsuite

SUITE = {
    "target": "recorded",
    "samples": [
        {"id": "甲", "input": "问", "output": "可以", "must_mention": "可以", "tags": "售后", "latency_ms": 90},
        {"id": "乙", "input": "问", "output": "保证", "must_mention": "小票", "expected": "7", "latency_ms": 2000},
    ],
    "checks": [{"length": {"max": 9}}],
    "never": [{"mention": "保证"}],
    "slos": {"pass_rate": {"min": 0.9}},
}
PROSE = re.compile(r"\b(?:the|is|are|of|and|not|must|with|to|in|an?) [a-z]{2,}\b")


def has_chinese(text):
    return re.search("[一-鿿]", text) is not None


def english_in(text):
    """Sentences of ours. Code, quoted text and a suite's own lines are no such thing."""
    return PROSE.findall(re.sub(r'`[^`]*`|"[^"\n]*"|(?m:^ +\d+ \|.*)', "", text))


@pytest.mark.parametrize(
    ("flag", "suites", "variable", "is_chinese"),
    [
        (None, None, None, False),
        (None, None, "zh_CN.UTF-8", True),
        (None, "中文", None, True),
        (None, "en", "zh", False),
        ("zh", "en", "en", True),
        ("en", "zh", "zh", False),
    ],
)
def test_the_flag_wins_over_the_suite_and_that_over_the_environment(project, flag, suites, variable, is_chinese):
    project.env |= {"EVALSUITE_LANGUAGE": variable} if variable else {}
    outcome = project.run(SUITE | {"language": suites}, *["--language", flag] * bool(flag), code=1)
    assert ("缺少" in outcome.checks("乙")["must_mention"]["reason"]) == is_chinese
    assert ("未通过" in (outcome.folder / "report.md").read_text("utf-8")) == is_chinese
    project.env.pop("EVALSUITE_LANGUAGE", None)
    assert ("未通过" in project.call("report", outcome.folder).out) == is_chinese


def test_only_the_prose_differs(project):
    def without_prose(value):
        prose = (
            "reason",
            "reasons",
            "message",
            "fix",
            "rule",
            "language",
            "started",
            "seconds",
            "folder",
            "results_bytes",
        )
        if isinstance(value, dict):
            return {key: without_prose(item) for key, item in value.items() if key not in prose}
        return list(map(without_prose, value)) if isinstance(value, list) else value

    english, chinese = (project.run(SUITE, "--language", language, code=1) for language in ("en", "zh"))
    assert without_prose([english.json, english.records]) == without_prose([chinese.json, chinese.records])
    assert [warning["code"] for warning in chinese.json["warnings"]] == ["unread-expectation"]


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_told_in_the_suites_language_however_broken_the_suite(project, name):
    told = project.run(MISTAKES[name].encode() + b"\nlanguage: zh\n", code=2).err
    assert all(map(has_chinese, told.split("\n\n")))
    assert english_in(told) == []


def test_a_suite_in_another_encoding_is_explained_in_chinese(project):
    assert "编码" in project.run("language: zh\nname: 天气".encode("gbk"), code=2).err


@pytest.mark.parametrize(
    "command",
    [
        "run suite.yaml",
        "run suite.yaml --dry-run",
        "validate suite.yaml",
        "report out1 --format markdown",
        "compare out1 out1",
        "audit suite.yaml --run out1",
        "calibrate out1 --check must_mention --labels labels.csv",
        "monitor suite.yaml",
        "promote out1",
        "checks",
        "checks number",
        "--help",
        "run --help",
        "run",
        "run suite.yaml --limit 0",
        "run suite.yaml --limt 1",
        "run suite.yaml --out",
        "rnu",
        "report out1 extra",
    ],
)
def test_a_command_speaks_chinese(project, command):
    project.run(SUITE, "--language", "zh", code=1)
    project.write("labels.csv", "id,label\n甲,通过\n乙,不通过\n")
    outcome = project.call("--language=zh", *command.split())
    assert has_chinese(outcome.out + outcome.err)
    assert english_in(outcome.out + outcome.err) == []


def test_an_unknown_language_is_named(project):
    assert "`fr`" in project.run(SUITE, "--language", "fr", code=2).err
    assert "`fr`" in project.run(SUITE | {"language": "fr"}, code=2).err
    project.env["EVALSUITE_LANGUAGE"] = "fr"
    assert "EVALSUITE_LANGUAGE" in project.run(SUITE, code=1).err


def test_a_judge_is_asked_in_the_same_words(project, server):
    server.reply = lambda body: "hmm"
    suite = {"target": "recorded", "judge_model": MODEL, "samples": [{"output": "好", "rubric": "礼貌"}]}
    for language in ("en", "zh"):
        project.run(suite, "--language", language, code=3)
    assert len(server.requests) == 4 and server.requests[:2] == server.requests[2:]


def test_the_library_gives_each_call_its_own_language_and_the_same_codes(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    found = {}
    for language in ("zh", None):
        with pytest.raises(evalsuite.SuiteError) as raised:
            evalsuite.validate(SUITE | {"repeats": "many", "sampels": 1}, language=language)
        found[language] = [problem for problem in raised.value.problems if not problem.is_warning]
    assert [p.code for p in found["zh"]] == [p.code for p in found[None]] == ["not-a-number", "unknown-key"]
    assert [has_chinese(found[language][0].message) for language in ("zh", None)] == [True, False]


@pytest.mark.parametrize("starter", ["chatbot", "tool-agent", "retrieval", "production"])
def test_a_chinese_starter_runs_at_once(project, starter):
    project.env["OPENAI_BASE_URL"] = "http://127.0.0.1:9"
    assert project.call("init", "--starter", starter, "--language", "zh").code == 0
    outcome = project.call("run", "evals", "--strict")
    assert (outcome.code, "✓ 通过" in outcome.out) == (0, True), outcome.err
    assert has_chinese(
        json.loads((project.folder / "evals/suite.schema.json").read_bytes())["properties"]["name"]["description"]
    )


@pytest.mark.parametrize(("page", "flags"), [("tutorial.md", ()), ("tutorial.zh.md", ("--language", "zh"))])
def test_the_tutorial_happens_as_it_says(project, page, flags):
    text = (ROOT / "docs" / page).read_text("utf-8")
    failure, cure, slip = re.findall(r"```text\n(.*?)```", text, re.S)
    row = next(line for line in text.splitlines() if line.startswith(("| gift", "| 礼品卡")))
    project.call("init", *flags)
    assert project.call("run", "evals/suite.yaml").code == 0

    def add(name, line):
        project.write(name, (project.folder / name).read_bytes() + line.encode())

    add("evals/questions.csv", ",".join(cell.strip() for cell in row.strip("|").split("|")) + "\n")
    assert failure in project.call("run", "evals/suite.yaml").out
    add("evals/answers.txt", cure)
    assert project.call("run", "evals/suite.yaml").code == 0
    project.write(
        "evals/suite.yaml", (project.folder / "evals/suite.yaml").read_bytes().replace(b"samples:", b"sampels:")
    )
    assert slip in project.call("run", "evals/suite.yaml").err


@pytest.mark.parametrize("wrong", [["--repeat", "3"], ["--limit", "0"], ["——open"], ["open"], ["--strict=1"]])
def test_a_mistake_in_a_command_is_told_in_its_suites_language(project, wrong):
    project.write("s.yaml", {"language": "zh", "target": "recorded", "samples": [{"output": "a", "must_mention": "a"}]})
    outcome = project.call("run", "s.yaml", *wrong)
    assert outcome.code == 2
    assert re.search("[一-鿿]", outcome.err.splitlines()[0])


def test_suites_in_one_call_keep_their_own_languages(project):
    project.write("agent.py", "def answer(text): return text")
    suite = {"samples": [{"input": "a", "must_mention": "a"}], "target": {"python": "agent.py:answer"}}
    project.write("zh.yaml", suite | {"language": "zh", "targets": dict.fromkeys("ab", suite["target"])})
    project.write("en.yaml", suite)
    assert project.call("run", "zh.yaml", "en.yaml", "--out", "out").code == 0
    assert 'lang="zh' in (project.folder / "out/compare-zh-a.html").read_text("utf-8")
    assert 'lang="en' in (project.folder / "out/en/report.html").read_text("utf-8")


def test_a_warning_from_the_library_prints_in_one_language():
    suite = {"language": "zh", "target": "recorded", "baseline": "none.json"}
    (warning,) = evalsuite.validate(suite | {"samples": [{"output": "a", "must_mention": "a"}]})
    assert "警告：" in str(warning)
