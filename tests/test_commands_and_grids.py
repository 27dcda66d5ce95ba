"""The grid shows the samples that a run reads, and a command does no needless work before it starts."""

from pathlib import Path

import pytest
from editor import Refused

from evalsuite.editing.csv_grid import CsvGrid
from evalsuite.editing.grids import GridChange
from evalsuite.editing.record_grids import JsonLinesGrid, YamlGrid
from evalsuite.problems import SuiteError
from evalsuite.samples.headers import Headers
from evalsuite.store.runs import Run
from evalsuite.workflows.languages import language_of


@pytest.mark.parametrize(
    "text",
    [
        '{"input": "a"},\n{"input": "b"},\n',
        '[\n  {"input": "a"},\n  {"input": "b"}\n]\n',
        '{"input": "a"}\n\ufeff{"input": "b"}\n',
    ],
)
def test_a_line_of_json_that_a_run_reads_is_a_row(text):
    table = JsonLinesGrid(text)
    assert table.grid.rows == [["a"], ["b"]]
    changed = table.changed(GridChange(["input"], [(0, 0, "x"), (1, 0, "y")]))
    assert changed == text.replace('"a"', '"x"').replace('"b"', '"y"')


@pytest.mark.parametrize("text", ['[{"input": "a"}]', '[\n {\n  "input": "a"\n }\n]\n', "id,input\n1,a\n"])
def test_samples_in_another_form_are_not_shown_as_an_empty_grid(text):
    with pytest.raises(SuiteError, match=r"samples\.txt"):
        JsonLinesGrid(text, "samples.txt")


def test_a_file_with_no_samples_yet_takes_a_row():
    assert JsonLinesGrid("# note\n\n").changed(GridChange(["input"], [(0, 0, "a")])) == '# note\n\n{"input": "a"}\n'


@pytest.mark.parametrize("head", ["", "samples:\n"])
def test_file_is_an_ordinary_column_in_a_file_of_samples(head):
    table = YamlGrid(head + "- {input: a, file: a.pdf}\n- {input: b}\n", Path("samples.yaml"), is_suite=False)
    assert table.grid.rows == [["a", "a.pdf"], ["b", ""]]


def test_no_row_is_added_to_a_file_that_is_one_sample(project, editor):
    project.write("suite.yaml", "target: {echo: a}\nsamples: one.yaml\n")
    project.write("one.yaml", "input: a\nmust_mention: [a]\n")
    with pytest.raises(Refused, match="cannot-edit"):
        editor.edit("edit_grid", "one.yaml", "grid", change={"columns": ["input"], "cells": [[0, 0, "b"]]})


def test_a_table_in_utf_16_without_its_mark_is_in_the_wrong_encoding():
    with pytest.raises(SuiteError, match="encoding"):
        CsvGrid("id,input\n1,a\n".encode("utf-16-le").decode(), "samples.csv", ",", Headers())


def test_a_suite_is_not_opened_as_a_run_to_find_its_language(project, monkeypatch):
    suite = project.write("suite.yaml", "language: zh\n")
    monkeypatch.setattr(Run, "open", lambda path: pytest.fail(f"{path} was opened as a run"))
    assert language_of([suite]) == language_of([project.folder]) == "zh"
