"""Files as people really save them."""

import gzip
import json
from datetime import datetime

import openpyxl
import pytest

CLEAN = 'id,input,must_mention,output\na,"Hi, you",晴; 25,"晴, 25"\nb,Hm,"2,500",\n'
ROWS = [
    {"id": "a", "input": "Hi, you", "must_mention": ["晴", 25], "output": "晴, 25"},
    {"id": "b", "input": "Hm", "must_mention": "2,500", "output": ""},
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
SAME = {
    "clean.csv": CLEAN,
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode.txt": "ID\tInput\tMust mention\tOutput\na\tHi, you\t晴；25\t晴, 25\nb\tHm\t2,500\t\n".encode("utf-16"),
    "european.csv": 'sep=;\nTests, March;;;\n\n ID ;Input;Must-Mention;Output;\na;Hi, you;"晴\n25";晴, 25;\n;;;;\nb;Hm;2,500;;\n',
    "lines.jsonl": "# note\n\n" + LINES,
    "lines.json": LINES,
    "app.log.gz": gzip.compress(LINES.encode()),
    "list.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"version": 2, "samples": ROWS}),
    "rows.yaml": json.dumps(ROWS, ensure_ascii=False),
}


def recorded(source, **more):
    return {"target": "recorded", "samples": [source], **more}


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_result(project, name):
    project.write(name, SAME[name])
    outcome = project.run(recorded(name), code=1)
    assert [(r["id"], r["input"], r["status"]) for r in outcome.records] == [
        ("a", "Hi, you", "pass"),
        ("b", "Hm", "fail"),
    ]


def test_standard_input_and_globs(project):
    assert project.run(recorded("-"), stdin=gzip.compress(LINES.encode())).statuses == {"a": "pass", "b": "fail"}
    for row in ROWS:
        project.write(f"logs/{row['id']}/x.jsonl", [row])
    assert list(project.run(recorded("logs/**/*.jsonl")).trials) == ["a", "b"]


def test_a_json_list_larger_than_the_buffer(project):
    project.write("big.json", json.dumps([{"id": n, "output": "晴" * 1000} for n in range(500)], indent=1))
    outcome = project.run(recorded("big.json", checks=["non_empty"]), code=0)
    assert (len(outcome.records), outcome.records[-1]["source"]) == (500, "big.json:1998")


def test_another_encoding_is_named(project):
    project.write("gbk.csv", CLEAN.encode("gbk"))
    assert "encoding: gb18030" in project.run(recorded("gbk.csv"), code=2).err
    assert project.run(recorded({"file": "gbk.csv", "encoding": "gb18030"})).statuses["a"] == "pass"


def workbook(project, *rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("用例")
    for row in rows:
        sheet.append(row)
    change(sheet)
    book.save(project.folder / "cases.xlsx")


def test_a_workbook_is_read_as_its_author_sees_it(project):
    def style(sheet):
        sheet["A3"].number_format, sheet["B4"].number_format = "000", "0%"
        sheet.merge_cells("D3:D5")

    header = ["ID", "Expected", "Output", "Must not mention"]
    workbook(
        project,
        ["Title"],
        header,
        [7, 18.0, "18", "sorry"],
        ["p", 0.25, "25%"],
        ["d", datetime(2026, 3, 1), "2026-03-01 sorry"],
        change=style,
    )
    outcome = project.run(recorded("cases.xlsx", checks=["contains_expected"]))
    assert outcome.statuses == {"007": "pass", "p": "pass", "d": "fail"}
    assert outcome.checks("d")["contains_expected"]["status"] == "pass"


@pytest.mark.parametrize(
    ("cell", "words"), [(None, "cases.xlsx:用例!B2"), ("=A1", "no stored result"), ("#N/A", "shows the error")]
)
def test_a_workbooks_problems_name_the_cell(project, cell, words):
    workbook(project, ["output", "expected"], ["x", cell])
    assert words in project.run(recorded("cases.xlsx", checks=["equals"]), code=2).err


@pytest.mark.parametrize(
    ("content", "entry", "words"),
    [
        ("output,must mentoin\nx,y\n", {}, "Did you mean `must_mention`"),
        ("output,Output\nx,y\n", {}, "Two columns"),
        ("id,output\na,x,y\n", {}, "3 cells"),
        ('id,output\na,"x\nb,y\n', {}, "not closed"),
        ("id,Answer\na,x\n", {"fields": {"output": "Anwser"}}, "Did you mean `Answer`"),
        ("id,Answer\na,x\n", {}, "no sample has an `output`"),
        ("output,lang\nx,en\n", {"where": {"lang": "zh"}}, "selects none"),
        ("output,lang\nx,en\n", {"where": "{{ lagn != 'zh' }}"}, "Did you mean `lang`"),
        ("output,timestamp\nx,01/02/2026\n", {}, "dates: day-first"),
        ('output,latency_ms\nx,"1,200"\n', {}, "1200 or 1.200"),
        ("id,output\n", {}, "no samples"),
        ("output,禁止词\nx,y\n", {}, "would check nothing"),
        ("output,Must not say\nx,y\n", {}, "would check nothing"),
        ("output;latency_ms\nx;15.000\n", {}, "15000 or 15"),
        ('output,must_not_call\nx,"refund, cancel"\n', {}, "not one tool"),
    ],
)
def test_a_doubtful_sheet_gets_a_message(project, content, entry, words):
    project.write("rows.csv", content)
    assert words in project.run(recorded({"file": "rows.csv", **entry}, checks=["non_empty"]), code=2).err


def test_fields_paths_templates_and_where(project):
    rows = [{"n": n, "output": "decoy", "问 题": {"a.b": [{"x": f"q{n}"}]}, "s": n / 2} for n in range(3)]
    project.write("rows.jsonl", rows)
    fields = {"id": "n", "input": "output", "output": "问 题.a.b[0].x", "latency_ms": "{{ s * 1000 }}"}
    outcome = project.run(
        recorded({"file": "rows.jsonl", "fields": fields, "where": "{{ n > 0 }}"}, checks=[{"equals": "q{{ n }}"}]),
        code=0,
    )
    assert (list(outcome.trials), outcome.value("latency_ms.max"), outcome.trials["1"]["input"]) == (
        ["1", "2"],
        1000,
        "decoy",
    )


def test_cells_work_as_numbers_in_templates(project):
    project.write("rows.csv", "output,Max Words,ground_truth.ok\nx,2,TRUE\n")
    project.run(
        recorded("rows.csv", checks=[{"formula": "{{ max_words * 2 == 4 and max_words == '2' and ground_truth.ok }}"}]),
        code=0,
    )


def test_ids_do_not_move(project):
    def ids(*rows):
        samples = [{"input": asked, "output": said} for asked, said in rows]
        return list(project.run({"target": "recorded", "samples": samples, "checks": ["non_empty"]}).trials)

    first, second = ids(("a", "1"), ("b", "1")), ids(("new", "1"), ("a", "2"), ("b", "2"), ("b", "3"))
    assert second[1:] == [*first, f"{first[1]}-2"]


def test_expectations_that_may_check_nothing_draw_warnings(project):
    project.write("rows.csv", "output,expected,must_not_mention\n保证,y,小票，保证\n")
    said = project.run(recorded("rows.csv"), code=0).err
    assert "reads its `expected`" in said and "one phrase" in said
