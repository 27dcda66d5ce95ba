"""People's marks: the `review` check, overriding a judge, `evalsuite review` and `calibrate`."""

import csv
import io
import json

import openpyxl
import pytest
from conftest import MODEL
from test_workbooks import workbook

ANSWERS = {"007": "=1+1\r\nHappy to help. ", "b": "No.", "c": "长" * 40_000}
SUITE = {"target": "recorded", "reviews": "reviews.csv", "checks": ["review"]}


def with_answers(answers, **more):
    return SUITE | {"samples": [{"id": name, "input": "q", "output": text} for name, text in answers.items()]} | more


def rows_of(path):
    if path.suffix == ".csv":
        csv.field_size_limit(10**6)
        return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


def fill(project, sheet, copy, verdicts, column="verdict"):
    """As a person would, who also sorts the rows and moves the columns."""
    header, *rows = rows_of(project.folder / sheet)
    for row in rows:
        row[header.index(column)] = verdicts.get(row[0])
    rows = [row[::-1] for row in (header, *reversed(rows))]
    if copy.endswith(".csv"):
        csv.writer(text := io.StringIO()).writerows(rows)
        project.write(copy, text.getvalue().encode())
        return
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in (cell for row in book.active.rows for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(project.folder / copy)


@pytest.mark.parametrize(("suffix", "language", "column"), [("csv", "en", "verdict"), ("xlsx", "zh", "结论")])
def test_marks_go_out_and_come_back_and_hold_while_the_answer_does(project, suffix, language, column):
    outcome = project.run(with_answers(ANSWERS, language=language), code=3)
    assert set(outcome.statuses.values()) == {"error"}
    assert project.call("review", "out1", "--sheet", f"todo.{suffix}", "--format", "json").json["rows"] == 3
    fill(project, f"todo.{suffix}", f"li.{suffix}", {"007": "通过", "b": "FAIL ", "c": "√"}, column)
    for added in (3, 0):
        found = project.call("review", "out1", "--marks", f"li.{suffix}", "--format", "json").json
        assert (found["added"], found["warnings"]) == (added, [])
    assert project.run(None, "--rescore", "out1", code=1).statuses == {"007": "pass", "b": "fail", "c": "pass"}
    changed = project.run(with_answers(ANSWERS | {"c": ANSWERS["c"] + "了", "b": "Yes."}))
    assert changed.statuses == {"007": "pass", "b": "error", "c": "error"}
    assert "the answer has changed" in changed.checks("b")["review"]["reason"]
    assert project.call("review", "out3", "--sheet", "next.csv", "--format", "json").json["rows"] == 2
    assert len(rows_of(project.folder / "reviews.csv")) == 4


def test_people_who_import_at_once_lose_nothing(project):
    project.run(with_answers({f"s{n}": "ok" for n in range(6)}))
    project.call("review", "out1", "--sheet", "todo.csv")
    for n in range(6):
        fill(project, "todo.csv", f"p{n}.csv", {f"s{n}": "pass", "s0": "pass"})
    for process in [project.start("review", "out1", "--marks", f"p{n}.csv") for n in range(6)]:
        assert process.communicate(timeout=100)[1] == b""
    assert len(rows_of(project.folder / "reviews.csv")) == 1 + 11
    assert not list(project.folder.glob(".reviews*"))
    project.run(None, code=0)


def test_marks_that_disagree_are_an_error_that_says_what_to_delete(project):
    project.run(with_answers({"a": "ok"}))
    project.call("review", "out1", "--sheet", "todo.csv")
    fill(project, "todo.csv", "li.csv", {"a": "pass"})
    fill(project, "todo.csv", "wang.csv", {"a": "fail"})
    project.call("review", "out1", "--marks", "li.csv", "wang.csv")
    reason = project.run(None, code=3).checks("a")["review"]["reason"]
    assert "li marked it pass; wang marked it fail" in reason
    assert "row for `a` from reviews.csv" in reason


def test_a_bad_sheet_adds_nothing_and_a_stale_one_is_kept(project):
    project.run(with_answers({"a": "ok", "b": "ok"}))
    project.write("good.csv", "id,verdict\na,pass\n")
    project.write("bad.csv", "id,verdict\nb,maybe\n")
    outcome = project.call("review", "out1", "--marks", "good.csv", "--marks", "bad.csv")
    assert (outcome.code, outcome.err.startswith("bad.csv:2"), (project.folder / "reviews.csv").exists()) == (
        2,
        True,
        False,
    )
    project.write("reviews.csv", "note;id;output;verdict;reviewer;check;team\nfine;b;ok;pass;li;;x")
    project.write("old.csv", "id,verdict,output\nb,fail,yesterday\n")
    assert "another answer" in project.call("review", "out1", "--marks", "good.csv", "old.csv").err
    assert (project.folder / "reviews.csv").read_text().splitlines()[1:] == [
        "fine;b;ok;pass;li;;x",
        ";a;ok;pass;good;;",
        ";b;yesterday;fail;old;;",
    ]
    project.run(None, code=0)


def test_a_mark_on_a_conversation_ends_when_any_turn_changes(project):
    def suite(first):
        turns = [{"input": "q", "output": first}, {"input": "thanks", "output": "Bye."}]
        return SUITE | {"samples": [{"id": "a", "turns": turns}]}

    project.run(suite("Right."))
    project.call("review", "out1", "--sheet", "todo.csv")
    fill(project, "todo.csv", "li.csv", {"a": "pass"})
    project.call("review", "out1", "--marks", "li.csv")
    assert [project.run(suite(first)).code for first in ("Right.", "Wrong.")] == [0, 3]


def test_a_mark_overrides_only_a_judge_and_needs_a_file(project):
    project.write("reviews.csv", "id,check,verdict,output\na,non_empty,pass,\n")
    outcome = project.run(with_answers({"a": ""}, checks=["non_empty"]), code=1)
    assert [warning["code"] for warning in outcome.json["warnings"]] == ["idle-mark"]
    assert "reviews: reviews.csv" in project.run(with_answers({"a": "x"}, reviews=None), code=2).err
    project.write("reviews.csv", "id,verdict\na,pass\n")
    assert "no `output` column" in project.run(with_answers({"a": "x"}), code=2).err


def test_overriding_a_judge_costs_no_call_and_calibrate_sees_the_judges_own_verdict(project, server):
    server.reply = lambda body: "Score: 0" if "curt" in json.dumps(body) else "Score: 1"
    project.write("agent.py", "def answer(text): open('calls', 'a').write('x'); return text")
    samples = [{"id": name, "input": text} for name, text in {"a": "curt one", "b": "curt two", "c": "kind"}.items()]
    suite = {"target": {"python": "agent.py:answer"}, "samples": samples, "reviews": "reviews.csv"}
    project.run(suite | {"judge_model": MODEL, "judges": {"tone": "Polite?"}, "checks": [{"judge": "tone"}]}, code=1)
    project.call("review", "out1", "--sheet", "todo.csv")
    assert [row[:2] for row in sorted(rows_of(project.folder / "todo.csv")[1:])] == [["a", "tone"], ["b", "tone"]]
    fill(project, "todo.csv", "li.csv", {"a": "pass", "b": "fail"})
    project.call("review", "out1", "--marks", "li.csv")
    outcome = project.run(None, "--rescore", "out1")
    assert outcome.statuses == {"a": "pass", "b": "fail", "c": "pass"}
    assert "overrides the judge" in outcome.checks("a")["tone"]["reason"]
    assert (len(server.requests), (project.folder / "calls").read_text()) == (3, "xxx")
    for run in ("out1", "out2"):
        found = project.call("calibrate", run, "--check", "tone", "--format", "json").json
        assert found["confusion"] == {"both_pass": 0, "only_people_pass": 1, "only_judge_passes": 0, "both_fail": 1}


def test_calibrate_joins_several_files_and_compares_the_reviewers(project):
    samples = [{"id": n, "output": "yes" if n < 3 else "no"} for n in range(5)]
    project.run({"target": "recorded", "samples": samples, "checks": [{"equals": "yes"}]})
    project.write("li.csv", "id,label\n0,pass\n1,pass\n2,fail\n3,fail\n")
    project.write("wang.csv", "编号,标注\n0,通过\n1,不通过\n2,不通过\n3,不通过\n4,不通过\n")
    flags = "calibrate", "out1", "--check", "equals", "--labels", "li.csv", "--labels", "wang.csv"
    found = project.call(*flags, "--format", "json", "--out", "page.html").json
    (pair,) = found["reviewers"]
    assert (found["n"], found["disputed"]) == (4, ["1"])
    assert (pair["n"], pair["agreement"]["value"], pair["kappa"]["value"]) == (4, 0.75, pytest.approx(0.5))
    assert "li and wang" in project.call(*flags).out
    assert "li and wang" in (project.folder / "page.html").read_text()


def test_a_mark_on_recorded_messages_covers_every_answer(project):
    def suite(first):
        said = zip(("user", "assistant") * 2, ("q", first, "thanks", "Bye."), strict=True)
        return SUITE | {"samples": [{"id": "a", "messages": [{"role": r, "content": c} for r, c in said]}]}

    project.run(suite("Right."))
    project.write("li.csv", "id,verdict\na,pass\n")
    project.call("review", "out1", "--marks", "li.csv")
    assert [project.run(suite(first)).code for first in ("Right.", "Wrong.")] == [0, 3]


def test_a_mark_follows_an_id_that_gains_its_sheets_name(project):
    rows = [["id", "output"], [1, "ok"]]
    project.write("a.xlsx", workbook({"A": rows, "B": [rows[0], [1, "other"]]}))
    project.write("reviews.csv", "id,check,verdict,output\n1,,fail,ok\n")
    suite = SUITE | {"samples": [{"file": "a.xlsx", "sheets": "all"}], "checks": [{"review": {"name": "legal"}}]}
    assert project.run(suite).statuses == {"A/1": "fail", "B/1": "error"}


def test_marks_go_to_the_runs_own_suite_from_every_tab_and_copy(project):
    project.write("mine/suite.yaml", with_answers({"a": "ok", "b": "ok"}))
    project.write("suite.yaml", with_answers({"a": "ok"}))
    project.call("run", "mine", "--out", "run")
    tabs = {name: [["id", "verdict"], [name, "pass"]] for name in "ab"}
    for folder in ("ada", "ben"):
        project.write(f"{folder}/todo.xlsx", workbook(tabs))
    project.call("review", "run", "--marks", "ada/todo.xlsx", "ben/todo.xlsx")
    assert [row[4] for row in rows_of(project.folder / "mine/reviews.csv")[1:]] == ["ada/todo.xlsx"] * 2 + [
        "ben/todo.xlsx"
    ] * 2


def test_labels_need_no_suite_and_audit_leaves_review_to_people(project):
    project.run(with_answers({"a": "ok"}, checks=["review", "non_empty"]))
    assert project.call("audit", "suite.yaml", "--format", "json").json["resting_on_judges"] == ["a"]
    project.write("suite.yaml", "a: [")
    project.write("li.csv", "id,label\na,pass\n")
    outcome = project.call("calibrate", "out1", "--check", "non_empty", "--labels", "li.csv", "--format", "json")
    assert (outcome.json["n"], outcome.json["warnings"][0]["code"]) == (1, "unread-reviews")
