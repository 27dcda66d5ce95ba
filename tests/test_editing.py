"""Edits of YAML, CSV and JSON lines: the file then holds what was asked, and nothing else has moved."""

import csv
import difflib
import io
import json
from pathlib import Path

import pytest
from conftest import ROOT, tries
from hypothesis import given, settings
from hypothesis import strategies as st

from evalsuite.documents.node import Document
from evalsuite.documents.yaml_reader import parse_yaml
from evalsuite.editing.csv_grid import CsvGrid
from evalsuite.editing.grids import GridChange
from evalsuite.editing.record_grids import JsonLinesGrid, YamlGrid
from evalsuite.editing.text_files import decoded, encoded_like, with_line_ends_of
from evalsuite.editing.yaml_edits import content_of, rewritten
from evalsuite.problems import BadValue, Problems
from evalsuite.samples.headers import Headers

EXAMPLES = sorted([*ROOT.glob("suites/**/*.yaml"), *ROOT.glob("src/evalsuite/[sp]*/**/*.yaml")])
UNTIDY = """\
# 客服套件
name:   'desk'    # quoted, and padded
vars: &shared
    city: "Oslo"
    price: 1.10

target:
  model: {name: "${MODEL}", params: {temperature: 0}}   # in brackets
  system: >-
    Be brief,
    and kind.
      # part of the text
samples:
- id: a      # the first
  # about its input
  input: |
    两行
    文字
  must_mention: [30天, 'x']

- {id: b, input: no}
checks:
  # - non_empty
  - regex: '\\d+'
  # the end
slos:
"""
TEXTS = st.text(max_size=12) | st.text("a1 .:#-'\"\n\\[]{},&*|>，“”", max_size=8)
TEXTS |= st.sampled_from(["no", "true", "null", "1.10", "007", "12:30", "1e3", "{{ x }}", "${KEY}", "a #1", "~"])
VALUES = st.recursive(
    TEXTS | st.integers() | st.booleans(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(TEXTS.filter(lambda key: key != "<<"), inner, max_size=3)
    ),
    max_leaves=5,
)
REMOVED = object()


def paths_in(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from paths_in(item, (*path, key))


def with_value(whole, path, value):
    key, *rest = path
    copy = whole.copy()
    if rest:
        copy[key] = with_value(whole[key], rest, value)
    elif value is REMOVED:
        del copy[key]
    elif isinstance(copy, list):
        copy[key : key + 1] = [value]
    else:
        copy[key] = value
    return copy


def edit(text, path, value):
    old = content_of(text).value
    return rewritten(text, old, with_value(old, path, value))


def changed_lines(before, after):
    differing = difflib.ndiff(before.splitlines(keepends=True), after.splitlines(keepends=True))
    return [line[0] + line[2:] for line in differing if line[0] in "+-"]


@settings(max_examples=tries(600))
@given(st.data())
def test_any_edit_of_yaml_reads_back_and_leaves_the_other_keys_lines_alone(data):
    text = data.draw(st.sampled_from([path.read_text("utf-8") for path in EXAMPLES]) | st.just(UNTIDY))
    text = text.replace("\n", data.draw(st.sampled_from(["\n", "\r\n"])))
    root = content_of(text)
    path = data.draw(st.sampled_from(list(paths_in(root.value))))
    value = data.draw(VALUES | st.just(REMOVED))
    if isinstance(inner := root.below(path).value, dict | list) and value is not REMOVED and data.draw(st.booleans()):
        path = (*path, "new" if isinstance(inner, dict) else len(inner))
    after, problems = edit(text, path, value), Problems()
    assert parse_yaml(after, Document("x", Path()), problems).value == with_value(root.value, path, value)
    assert not problems.errors and "\n" not in after.replace("\r\n" if "\r" in text else "\n", "")
    lines, first = text.splitlines(keepends=True), root[path[0]].line
    following = min(
        (node.line for node in map(root.__getitem__, {p[0] for p in paths_in(root.value)}) if node.line > first),
        default=None,
    )
    assert after.startswith("".join(lines[: first - 1]).rstrip())
    assert following is None or after.endswith("".join(lines[following - 1 :]))
    comments = [line for line in lines if line.startswith("#")]
    assert [line for line in after.splitlines(keepends=True) if line.startswith("#")] == comments


@pytest.mark.parametrize(
    ("path", "value", "changes"),
    [
        (["name"], "shop", ["-name:   'desk'    # quoted, and padded", "+name:   'shop'    # quoted, and padded"]),
        (["vars", "city"], "Bergen", ['-    city: "Oslo"', '+    city: "Bergen"']),
        (["vars", "when"], "12:30", ['+    when: "12:30"']),
        (
            ["samples", 0, "must_mention", 2],
            "a，b",
            ["-  must_mention: [30天, 'x']", "+  must_mention: [30天, 'x', \"a，b\"]"],
        ),
        (["samples", 1, "input"], REMOVED, ["-- {id: b, input: no}", "+- {id: b}"]),
        (["samples", 2], {"input": "hi"}, ["+", "+- {input: hi}"]),
        (["checks", 1], {"length": {"max": 9}}, ["+  - length: {max: 9}"]),
        (["samples", 0, "input"], "两行 \n文字\n", ["-    两行", "+    两行 "]),
        (["checks"], None, ["-  - regex: '\\d+'"]),
        (["slos"], {"pass_rate": {"min": "90%"}}, ["+  pass_rate: {min: 90%}"]),
    ],
)
def test_an_edit_of_yaml_is_written_as_a_person_would(path, value, changes):
    assert sorted(line.rstrip("\n") for line in changed_lines(UNTIDY, edit(UNTIDY, path, value))) == sorted(changes)


def test_anchors_stay_and_an_alias_is_edited_alone():
    text = "a: &base {x: 1, y: 2}\nb: *base\nc:\n  <<: *base\n  z: 3\n"
    assert edit(text, ["a", "x"], 5) == text.replace("x: 1", "x: 5")
    assert edit(text, ["b", "x"], 5) == text.replace("b: *base", "b:\n  x: 5\n  y: 2")
    assert edit(text, ["c", "x"], 5) == text + "  x: 5\n"
    for path in (["a"], ["c", "x"]):
        with pytest.raises(BadValue, match="text of the file"):
            edit(text, path, REMOVED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@given(st.text("a中\r\n,", max_size=30))
def test_a_text_goes_back_to_its_bytes_through_a_browser(encoding, text):
    content, named = text.encode(encoding), "gb18030" if encoding == "gb18030" else None
    in_browser = decoded(content, named).replace("\r\n", "\n").replace("\r", "\n")
    assert encoded_like(content, with_line_ends_of(decoded(content, named), in_browser), named) == content


CELLS = st.text('a中 ,;\t"\n', max_size=6)


@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.data(),
)
def test_an_edit_of_a_cell_changes_that_record_alone(rows, delimiter, line_end, quoting, data):
    def record(cells):
        csv.writer(buffer := io.StringIO(), delimiter=delimiter, lineterminator=line_end, quoting=quoting).writerow(
            cells
        )
        return buffer.getvalue()

    records = [record(["Notes above the header"]), record(["id", "input"]), *map(record, rows)]
    before = CsvGrid("".join(records), "x.csv", ",", Headers())
    row, column, text = data.draw(st.integers(0, len(rows))), data.draw(st.integers(0, 2)), data.draw(CELLS)
    written = before.changed(GridChange(["id", "input", "new"][: max(2, column + 1)], [(row, column, text)]))
    after = CsvGrid(written, "x.csv", ",", Headers()).grid
    assert [*after.rows[row], "", ""][column] == text
    assert after.rows[:row] + after.rows[row + 1 :] == before.grid.rows[:row] + before.grid.rows[row + 1 :]
    assert "".join(records[2 : row + 2]) in written and written.endswith("".join(records[row + 3 :]))
    assert before.changed(GridChange(before.grid.columns)) == "".join(records)


def test_a_cell_that_excel_would_run_is_guarded_and_read_back(project):
    table = CsvGrid("input,output,must_mention", "x.csv", ",", Headers())
    cells = [(0, 0, "=1+1"), (0, 1, "-5"), (0, 2, "-5; 5")]
    text = table.changed(GridChange(table.grid.columns, cells))
    assert text.endswith("\n'=1+1,-5,'-5; 5")
    project.write("x.csv", text)
    (trial,) = project.run({"target": "recorded", "samples": "x.csv"}, code=0).records
    assert (trial["input"], trial["must_mention"]) == ("=1+1", ["-5", "5"])


def test_json_lines_keep_their_digits_escapes_and_other_lines():
    text = '# note\r\n{"id":12345678901234567890,"input":"\\u4f60","n":1.10,"vars":{"a":[1,"},"]}}\r\nbroken\r\n{"id": "7"}'
    table = JsonLinesGrid(text)
    assert table.grid.rows[0] == ["12345678901234567890", "你", "1.10", '{"a": [1, "},"]}']
    columns = [*table.grid.columns, "tags"]
    written = table.changed(GridChange(columns, [(0, 4, "a; 乙"), (1, 0, "8"), (2, 1, "42")]))
    assert written == text.replace('"]}}', '"]},"tags":["a","乙"]}').replace('"7"}', '"8"}\r\n{"input": "42"}\r\n')
    assert table.changed(GridChange(columns, removed=[0])) == '# note\r\nbroken\r\n{"id": "7"}'
    assert json.loads(written.splitlines()[1])["id"] == 12345678901234567890


def test_a_list_that_is_shown_as_json_must_stay_json():
    table = JsonLinesGrid('{"must_not_mention": ["a;b", "30 days"], "expected": 1}')
    with pytest.raises(BadValue, match="JSON"):
        table.changed(GridChange(table.grid.columns, [(0, 0, table.grid.rows[0][0] + "; sorry")]))
    cells = [(0, 0, '["a;b", "sorry"]'), (0, 1, "1.10")]
    assert (
        table.changed(GridChange(table.grid.columns, cells))
        == '{"must_not_mention": ["a;b", "sorry"], "expected": 1.10}'
    )


def test_a_suites_own_samples_are_a_grid_beside_its_files():
    text = "samples: more.csv  # the rest\n"
    table = YamlGrid(text, Path("suite.yaml"), is_suite=True)
    text = table.changed(GridChange(["input", "must_mention"], [(0, 0, "Hi"), (0, 1, "a; b")]))
    assert text == "samples:  # the rest\n  - more.csv\n  - input: Hi\n    must_mention: [a, b]\n"
    table = YamlGrid(text, Path("suite.yaml"), is_suite=True)
    assert (table.grid.rows, table.grid.lines) == ([["Hi", "a; b"]], [3])
    assert table.changed(GridChange(removed=[0])) == "samples:  # the rest\n  - more.csv\n"
