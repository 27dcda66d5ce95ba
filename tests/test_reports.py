"""The reports that are text."""

import csv
import io
import json
from xml.etree import ElementTree

import openpyxl
import pytest

import evalsuite
from evalsuite.reports import spreadsheet

NASTY = "=1+1 </script><img src=x onerror=alert(1)> | `a` [b](c) @all \x1b[31m ]]> 晴 שלום"


def mixed_run(project):
    wanted = [{"name": "look", "arguments": {"city": "苏州", "days": 1}}]
    rows = [
        {"id": "good", "output": "fine", "tool_calls": wanted, "tags": ["zh"]},
        {
            "id": NASTY,
            "input": NASTY,
            "output": NASTY,
            "tool_calls": wanted,
            "must_mention": [NASTY + "?"],
            "tags": [NASTY],
        },
        {
            "id": "wrong/city",
            "output": "rain",
            "tool_calls": [{"name": "look", "arguments": {"city": "北京", "days": 1}}],
            "tags": ["zh"],
        },
        {"id": "silent", "output": "x"},
    ]
    project.write("rows.jsonl", [row | {"expected_tool_calls": wanted} for row in rows])
    return project.run({"target": "recorded", "samples": "rows.jsonl", "checks": ["tool_call_args_match"]}, code=3)


def test_text_stays_text_in_every_format(project):
    project.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.folder / "step.md")}
    outcome = mixed_run(project)
    suite = ElementTree.parse(outcome.folder / "junit.xml").find("testsuite")
    assert [[child.tag for child in case] for case in suite] == [[], ["failure"], ["failure"], ["error"]]
    assert (suite.get("failures"), suite.get("errors"), suite[1].get("name")) == ("2", "1", NASTY.replace("\x1b", "�"))
    markdown = (outcome.folder / "report.md").read_text("utf-8")
    assert not any(raw in markdown for raw in ("<img", "@all", "[b](c)", "\x1b", "&gt; | ")) and "\\|" in markdown
    assert markdown in (project.folder / "step.md").read_text("utf-8")
    assert "::error file=rows.jsonl,line=3,title=wrong/city::tool_call_args_match" in outcome.err
    assert "\x1b" not in project.call("report", "out1").out
    assert list(csv.reader(io.StringIO(project.call("report", "out1", "--format", "csv").out)))[2][0].startswith(
        "'=1+1"
    )
    project.call("report", "out1", "--out", "results.xlsx")
    cell = openpyxl.load_workbook(project.folder / "results.xlsx").active["A3"]
    assert (cell.data_type, cell.value[:4]) == ("s", "=1+1")


def test_junit_names_every_passing_and_skipped_trial(project):
    names = ["plain-1", "苏州", 'a"b', "a\\b", "<&'>", "a\nb", "a\x7fb\x9b\uffff", "（全角）", "é"]
    rows = [{"id": name, "trial": n, "output": "x", "applies": not n} for name in names for n in (0, 1)]
    project.write("rows.jsonl", rows)
    checks = [{"non_empty": {"when": "{{ applies }}"}}]
    outcome = project.run({"target": "recorded", "samples": "rows.jsonl", "checks": checks}, code=0)
    cases = ElementTree.parse(outcome.folder / "junit.xml").find("testsuite")
    names[6] = "a�b��"
    assert [(case.get("name"), [child.tag for child in case]) for case in cases] == [
        (f"{name} (trial {n})", ["skipped"] * n) for name in names for n in (0, 1)
    ]


def test_a_name_with_a_line_break_stays_in_the_baseline_and_the_page(project):
    samples = [{"id": "a", "output": "x", "status": "bad\nline"}]
    checks = [{"non_empty": {"name": "two\nlines"}}]
    suite = {"target": "recorded", "samples": samples, "checks": checks, "baseline": "baseline.json"}
    outcome = project.run(suite, "--save-baseline", code=0)
    assert json.loads((project.folder / "baseline.json").read_bytes())["samples"]["a"]["checks"] == {
        "two\nlines": "1/1"
    }
    assert "<bdi>bad\nline</bdi>" in (outcome.folder / "report.html").read_text("utf-8")


def test_a_users_own_template(project):
    mixed_run(project)
    project.write("mine.html.j2", "{{ run.counts.failed }} {{ trials[1].id }}")
    project.run(None, "--template", "mine.html.j2")
    assert (project.folder / "out2/mine.html").read_text("utf-8").startswith("2 =1+1 &lt;/script&gt;")
    project.write("broken.txt", "fine\n{{ run.nothing }}")
    assert "broken.txt:2" in project.call("report", "out1", "--template", "broken.txt").err


def test_a_run_that_excel_cannot_hold_is_sent_to_csv(project, monkeypatch):
    project.run({"target": "recorded", "samples": [{"output": "a"}, {"output": "b"}], "checks": ["non_empty"]}, code=0)
    monkeypatch.setattr("evalsuite.limits.EXPORTED_ROWS", 1)
    with pytest.raises(evalsuite.SuiteError, match=r"\.csv"):
        spreadsheet.xlsx(evalsuite.open_run(project.folder / "out1"))


def test_an_error_is_listed_however_many_failures_come_before_it(project):
    project.write("rows.jsonl", [{"id": n, "output": "no"} for n in range(80)] + [{"id": "late"}])
    project.run({"target": "recorded", "samples": "rows.jsonl", "checks": [{"keyword_check": "yes"}]}, code=3)
    assert project.call("report", "out1").out.startswith("! late  rows.jsonl:81")
    assert "| late |" in (project.folder / "out1/report.md").read_text()


def test_asking_for_a_json_report_file_points_to_the_one_that_exists(project):
    project.run({"target": "recorded", "samples": [{"output": "a"}], "checks": ["non_empty"]}, code=0)
    outcome = project.call("report", "out1", "--format", "json", "--out", "result.json")
    assert outcome.code == 2 and "out1/run.json" in outcome.err
