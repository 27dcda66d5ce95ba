"""Cells, missing values and times, as real files hold them."""

import json
from datetime import UTC, datetime

import openpyxl
import pytest
import xlsxwriter

from evalsuite.problems import Ambiguous, BadValue
from evalsuite.samples.timestamps import read_timestamp
from evalsuite.samples.zones import read_zone
from evalsuite.values.kinds import read_number


def workbook(project, rows, merge=None):
    """A cell is a value, or a value and its format."""
    sheet = (book := openpyxl.Workbook()).active
    for line, row in enumerate(rows, 1):
        for column, cell in enumerate(row, 1):
            value, style = cell if isinstance(cell, tuple) else (cell, None)
            written = sheet.cell(line, column, value)
            written.number_format = style or written.number_format
    if merge:
        sheet.merge_cells(merge)
    book.save(project.folder / "cases.xlsx")


def recorded(source="cases.xlsx", **more):
    return {"target": "recorded", "samples": [source], **more}


SHOWN = [
    ((1200, "#,##0"), ["1,200", "1200"]),
    ((1200, '"¥"#,##0.00'), ["¥1,200.00", "1200"]),
    ((0.15, "0%"), ["15%", "0.15"]),
    ((0.15, "0.00%"), ["15.00%", "15%"]),
    ((7, "000"), ["007", "7"]),
    (0.00001, ["0.00001"]),
    ((2.346, "0.0"), ["2.3", "2.346"]),
    ((datetime(2026, 3, 1), 'm"月"d"日"'), ["3月1日", "2026-03-01"]),
    ((datetime(2026, 3, 1), "mm-dd-yy"), ["2026/3/1", "3/1/2026"]),
]


def test_a_cell_is_what_excel_shows_or_what_it_stores(project):
    rows = [[cell] * 4 + [text] for cell, texts in SHOWN for text in [*texts, "99"]]
    workbook(project, [["must_mention", "must_not_mention", "expected", "Price", "output"], *rows])
    checks = ["contains_expected", "equals", {"keyword_check": ["{{ price }}"]}]
    for record in project.run(recorded(checks=checks)).records:
        found = [(check["status"] == "pass") != (check["name"] == "must_not_mention") for check in record["checks"]]
        assert found == [record["transcript"]["output"] != "99"] * 5, record


def test_as_a_number_a_cell_is_what_it_stores(project):
    rows = [[(0.156, "0%"), (0.156, "0.0%"), (12.345, "0.000"), (120, "0.000"), '{"rate": 0.156}']]
    workbook(project, [["expected", "share", "latency_ms", "input_tokens", "output"], *rows])
    formulas = ["data.rate == expected", "share > 0.15 and share * 2 < 0.4", "share == '15.6%'", "expected in '0.156'"]
    outcome = project.run(recorded(checks=["number", *({"formula": f"{{{{ {f} }}}}"} for f in formulas)]), code=0)
    assert (outcome.value("latency_ms.max"), outcome.value("tokens.total")) == (12.345, 120)


@pytest.mark.parametrize(
    ("text", "value"), [("1.5万", 15000), ("1.234,56", 1234.56), ("$ 1 200", 1200), ("３/４", 0.75)]
)
def test_a_cell_is_read_as_an_answers_number_is(text, value):
    assert read_number(text) == value


@pytest.mark.parametrize("text", ["1,200", "1,2,3", "about 5", "5%", "1e999"])
def test_a_cell_that_is_not_plainly_one_number_is_refused(text):
    with pytest.raises(BadValue):
        read_number(text)


def test_a_date_in_a_format_of_chinese_excel(project):
    with xlsxwriter.Workbook(project.folder / "cases.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["output", "must_mention"])
        sheet.write(1, 0, "2026年3月5日发货")
        sheet.write_datetime(1, 1, datetime(2026, 3, 5), book.add_format({"num_format": 31}))
    project.run(recorded(), code=0)


def test_nan_in_a_list_is_no_word(project):
    project.write("rows.jsonl", '{"output": "banana", "must_not_mention": ["x", NaN]}')
    project.run(recorded("rows.jsonl"), code=0)


def formulas(project, header, *result):
    with xlsxwriter.Workbook(project.folder / "cases.xlsx") as book:
        sheet = book.add_worksheet("Cases")
        sheet.write_row(0, 0, ["output", "must_mention", header])
        sheet.write_row(1, 0, ["It is 0 or 2", "is"])
        sheet.write_formula(1, 2, "=1+1", None, *result)


def test_the_zero_that_xlsxwriter_stores_for_a_formula_is_no_result(project):
    formulas(project, "expected")
    assert "Cases!C2: This formula was never" in project.run(recorded(checks=["contains_expected"]), code=2).err
    formulas(project, "total")
    assert "Cases!C2" in project.run(recorded(checks=[{"keyword_check": "{{ total }}"}]), code=2).err
    assert "Cases!C2: warning" in project.run(recorded(), code=0).err
    formulas(project, "expected", 2)
    project.run(recorded(checks=["number"]), code=0)


def test_values_under_a_merged_or_blank_header_are_read_or_reported(project):
    rows = [["output", "must_not_mention", None, None], ["We promise", None, "sue", "promise"]]
    workbook(project, rows, merge="B1:D1")
    project.run(recorded(), code=1)
    workbook(project, rows, merge="B1:C1")
    assert 'Sheet!D2: warning: "promise"' in project.run(recorded(), code=0).err
    project.write("rows.csv", ",output,must_not_mention,\n0,We promise,sue,promise\n")
    assert project.run(recorded("rows.csv"), code=0).err.count("warning") == 1


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.yaml"])
def test_a_list_and_its_separator_in_every_format(project, name):
    def run(cell, **entry):
        row = {"output": "我们保证", "must_not_mention": cell, "banned": cell}
        table = f'output,must_not_mention,banned\n我们保证,"{cell}","{cell}"'
        project.write(name, table if name == "rows.csv" else json.dumps([row] if name == "rows.yaml" else row))
        outcome = project.run(recorded({"file": name, **entry}, checks=[{"must_not_mention": "{{ banned }}"}]))
        return [check["status"] for check in outcome.records[0]["checks"]]

    assert run("起诉、保证") == run("起诉|保证", separator="|") == ["fail", "fail"]
    assert run("起诉、保证", separator="|") == ["pass", "pass"]


def test_nan_is_a_missing_value(project):
    project.write(
        "rows.jsonl", '{"id": "a", "output": NaN}\n{"id": "b", "output": "x", "must_mention": NaN, "cost_usd": NaN}'
    )
    assert project.run(recorded("rows.jsonl", checks=["non_empty"])).statuses == {"a": "error", "b": "pass"}


FORMAT_1 = {
    "d15a1102f314": "51ad1cad",
    "35557b024825": "c5e43b4f",
    "dd19fc1490ae": "9ca5f671",
    "1a579f4bd41b": "7d49a3e3",
}
"""The ids and fingerprints that the first release stored for the rows below."""


def test_reading_a_cell_better_is_no_edit_of_its_sample(project):
    rows = [
        ["input", "output", "expected", "thinking", "must_mention", "must_not_mention", None],
        [(1200, "#,##0"), "x", (0.15, "0%"), "deep", "1. a\n2. b", "保证、一定", "起诉"],
        [0.00001, "x", datetime(2026, 3, 1), (7, "000"), "['a' 'b']", (1200, "#,##0")],
    ]
    workbook(project, rows, merge="F1:G1")
    project.write(
        "rows.jsonl", '{"input": NaN, "output": "x", "expected": 1, "thinking": "a", "must_not_mention": NaN}'
    )
    project.write("rows.csv", 'turns,output,expected,thinking,must_mention\n"1. 甲、乙\n2. 丙",x,1.50,2,"a, b"')
    sources = ["cases.xlsx", "rows.jsonl", {"file": "rows.csv"}]
    checks = ["contains_expected", {"keyword_check": ["{{ thinking }}"]}]
    outcome = project.run({"target": "recorded", "samples": sources, "checks": checks})
    assert {record["id"]: record["fingerprint"] for record in outcome.records} == FORMAT_1


MOMENT = datetime(2026, 3, 1, 11, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        ("Sun Mar 01 2026 19:30:00 GMT+0800 (China Standard Time)", None),
        ("Sun Mar 01 2026 19:30:00 GMT+0800 (中国标准时间)", None),
        ("2026-03-01 19:30:00 UTC+8", None),
        ("2026-03-01 19:30 (UTC+08:00)", None),
        ("2026/3/1 6:30 AM GMT-5", None),
        ("2026-03-01 17:00:00 UTC+5:30", "Europe/Berlin"),
        ("2026-03-01 17:00:00 GMT+0530", None),
        ("2026-03-01 19:30:00.000 +0800 CST", None),
        ("2026-03-01T19:30:00+08:00[Asia/Shanghai]", None),
        ("2026-03-01 19:30:00 Asia/Shanghai", None),
        ("01/Mar/2026:19:30:00 +0800", None),
        ("Sun, 01 Mar 2026 11:30:00 GMT", "Asia/Shanghai"),
        ("Sun Mar  1 11:30:00 UTC 2026", None),
        ("Sun Mar 1 19:30:00 CST 2026", "Asia/Shanghai"),
        ("March 1, 2026 5:30 AM CST", "america/chicago"),
        ("Mar 1, 2026, 7:30:00\u202fPM", "UTC+8"),
        ("2026年3月1日 下午7:30", "Asia/Shanghai"),
        ("2026年3月1日 19时30分", "Asia/Shanghai"),
        ("20260301193000", "Asia/Shanghai"),
    ],
)
def test_a_time_and_its_zone(text, zone):
    assert read_timestamp(text, None, zone and read_zone(zone)) == MOMENT


@pytest.mark.parametrize("text", ["Sun Mar 1 19:30:00 CST 2026", "2026-03-01 06:30 EST", "2026-03-01 19:30 (CST)"])
def test_an_abbreviation_needs_timezone(text):
    with pytest.raises(Ambiguous, match="timezone"):
        read_timestamp(text)


@pytest.mark.parametrize("text", ["Mar 1 19:30:00", "19:30", "March 2026", "2026-03-01 19:30 UTC+99"])
def test_an_incomplete_time_is_not_guessed(text):
    with pytest.raises(BadValue):
        read_timestamp(text)


def test_the_hour_that_comes_twice():
    summer, winter = (
        read_timestamp(f"2026-11-01 01:30 {z}", None, read_zone("America/New_York")) for z in ("EDT", "EST")
    )
    assert winter - summer == 3600


def test_timezone_holds_for_since_too_and_a_wrong_one_is_explained(project):
    project.write("log.csv", "id,timestamp,output\na,2026-02-28T15:59:00Z,x\nb,2026-03-01 00:01,x\n")
    entry = {"file": "log.csv", "since": "2026-03-01", "timezone": "Asia/Shanghai"}
    assert list(project.run(recorded(entry, checks=["non_empty"]), code=0).trials) == ["b"]
    assert "Did you mean `Asia/Shanghai`" in project.run(recorded(entry | {"timezone": "Asia/Shangai"}), code=2).err
