"""What an author is told. Run with UPDATE_GOLDEN=1 to rewrite the expected messages, then read the diff."""

import os
import re
from pathlib import Path

import pytest

GOLDEN = Path(__file__).with_name("golden")
MISTAKES = dict(re.findall(r"^=== (.*)\n((?:(?!===).*\n)*)", (GOLDEN / "mistakes.txt").read_text("utf-8"), re.M))
GOOD = "target: recorded\nsamples: [{id: a, output: x}]\nchecks: [non_empty]\n"


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(project, name):
    outcome = project.run(MISTAKES[name].encode(), code=2)
    expected = GOLDEN / (re.sub(r"\W+", "-", name) + ".out")
    if os.environ.get("UPDATE_GOLDEN"):
        expected.write_text(outcome.err, "utf-8")
    assert outcome.err == expected.read_text("utf-8")
    assert outcome.out == ""
    assert not outcome.folder.exists()


BOMB = "vars:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("suite", "words"),
    [
        (GOOD + BOMB, "aliases"),
        (GOOD + "vars: {a: " + "[" * 5000 + "]" * 5000 + "}", "nested more than"),
        (GOOD + "#" * 21_000_000, "larger than the limit"),
        (GOOD + "vars: &a {b: *a}", "anchor"),
        (GOOD + "vars: {a: !!python/object/apply:os.getcwd []}", "starts with !"),
        (GOOD + "---\nname: b", "second document"),
        (GOOD.replace("[non_empty]", "[{regex: '((a{9999}){9999}){9999}'}]"), "million repeats"),
        (GOOD + "use: [suite.yaml]", "uses itself"),
        ("", "not a suite"),
        ((GOOD + "name: 天气").encode("gbk"), "UTF-8"),
        (GOOD + "name: a\x07b", "control character"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_input_past_a_limit_is_refused(project, suite, words):
    assert words in project.run(suite, code=2).err


def test_runaway_templates_and_patterns_are_errors(project):
    formulas = [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}{{ output }}",
        "{{ output * 10 ** 10 }}",
        "{{ (output | length) ** 999999999 }}",
        "{{ output.ljust(10 ** 10) }}",
        "{{ '%9999999999s' % output }}",
    ]
    checks = [
        *({"formula": text} for text in formulas),
        {"regex": "^(a|aa)+$"},
        {"formula": "{{ output.__class__.__mro__ }}"},
    ]
    outcome = project.run(
        {"target": "recorded", "samples": [{"id": "a", "output": "a" * 70 + "!"}], "checks": checks}, code=3
    )
    assert [check["status"] for check in outcome.trials["a"]["checks"]] == ["error"] * 6 + ["fail"]


def test_bad_input_leaves_an_earlier_run_alone(project):
    folder = project.run(GOOD, code=0).folder
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    project.write("rows.jsonl", [{"output": "x", "expected": "x"}, {"output": "y"}])
    project.write("suite.yaml", "target: recorded\nsamples: rows.jsonl\nchecks: [equals]")
    outcome = project.call("run", "suite.yaml", "--out", folder)
    assert (outcome.code, "rows.jsonl:2" in outcome.err) == (2, True)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_someone_elses_files_are_not_overwritten(project):
    theirs = project.write("out1/results.jsonl", "precious")
    project.run(GOOD, code=2)
    assert theirs.read_text() == "precious"


def test_every_sample_is_validated_before_the_first_call(project, server):
    project.write("rows.jsonl", '{"input": "a", "expected": "a"}\n{"input": "b"}\n{"input": \n')
    outcome = project.run(
        {"target": {"model": {"name": "m", "base_url": "${URL}"}}, "samples": "rows.jsonl", "checks": ["equals"]},
        code=2,
    )
    assert "rows.jsonl:2" in outcome.err and "rows.jsonl:3" in outcome.err
    assert server.requests == []
