"""Seeded property tests of the parsers and matchers."""

import contextlib
import csv
import io
import itertools
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

from evalsuite.checks.judge_reply import Unreadable, parse_reply
from evalsuite.checks.matching import best_pairing, best_pairing_in_order
from evalsuite.documents.node import Document
from evalsuite.documents.yaml_reader import parse_yaml
from evalsuite.problems import BadValue, Problems, SuiteError, Unmeasurable
from evalsuite.records.messages import read_messages
from evalsuite.samples.headers import Headers
from evalsuite.samples.json_rows import json_rows
from evalsuite.samples.source import FileOrigin
from evalsuite.samples.tables import csv_cells, table_rows
from evalsuite.samples.timestamps import read_timestamp
from evalsuite.text.likeness import likeness
from evalsuite.values import paths, patterns
from evalsuite.values.jsonio import stored

WORDS = st.text("ab 晴:#,;\"'{}[]-\n", max_size=12)


def trees(leaves, keys):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4), max_leaves=12
    )


DATA = trees(st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e4, 1e4, width=16) | WORDS, WORDS)
FITS = st.lists(st.lists(st.integers(0, 4), unique=True).map(sorted), max_size=5)


@given(st.text("ab 晴", max_size=90), st.text("abc晴", max_size=90))
def test_likeness_is_rapidfuzzs(one, other):
    assert likeness(one, other) == pytest.approx(Indel.normalized_similarity(one, other), abs=1e-12)


@given(DATA)
def test_yaml_reads_json_as_json_does(value):
    assert parse_yaml(json.dumps(value, ensure_ascii=False), Document("x", Path()), Problems()).value == value


@given(st.text("ab: -#\n\t{}[],\"'&*!|>?“”：\\<", max_size=40))
def test_any_yaml_is_read_or_explained_with_a_place(text):
    try:
        parse_yaml(text, Document("x", Path()), Problems())
    except SuiteError as error:
        assert all(problem.place.line > 0 for problem in error.problems)


@given(st.lists(st.dictionaries(WORDS, DATA, max_size=3), max_size=5), st.sampled_from([None, 2]))
def test_streamed_json_equals_whole_json(rows, indent):
    assert [row for row, _, _ in json_rows(io.StringIO(json.dumps(rows, indent=indent)), "x")] == rows


@given(st.lists(st.tuples(WORDS, WORDS), max_size=5), st.sampled_from(",;\t"))
def test_csv_survives_any_cell_and_delimiter(cells, delimiter):
    rows, headers = [(f"q{a}", f"a{b}") for a, b in cells], Headers()
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows([("input", "output"), *rows])
    found = table_rows(csv_cells(buffer.getvalue().splitlines(keepends=True), headers, ","), headers, FileOrigin("x"))
    assert [(row["input"], row["output"]) for row, _, _ in found] == rows


@given(FITS, st.lists(st.integers(0, 4), min_size=5, max_size=5).map(sorted) | st.just([0, 1, 2, 3, 4]))
def test_pairing_is_the_best_possible(fits, message_of):
    def distinct(calls):
        return len(set(calls)) == len(calls)

    def in_order(calls):
        return distinct(calls) and all(message_of[a] <= message_of[b] for a, b in itertools.pairwise(calls))

    choices = [[c for c in pick if c is not None] for pick in itertools.product(*([None, *calls] for calls in fits))]
    for pairs, allowed in ((best_pairing(fits), distinct), (best_pairing_in_order(fits, message_of), in_order)):
        assert all(call in fits[wanted] for wanted, call in pairs.items())
        assert allowed([pairs[wanted] for wanted in sorted(pairs)])
        assert len(pairs) == max(len(choice) for choice in choices if allowed(choice))


@given(st.lists(st.text("ab.晴 -", min_size=1, max_size=4), min_size=1, max_size=3), st.text('a.[]*:-0"', max_size=8))
def test_paths_reach_any_key_and_never_raise(keys, noise):
    data = 7
    for key in reversed(keys):
        data = {key: [data]}
    assert paths.lookup(data, "".join(f'["{key}"][0]' for key in keys)) == 7
    paths.lookup(data, noise)


KEYS = st.sampled_from(
    ["role", "type", "content", "tool_calls", "name", "parts", "contents", "text", "function", "kind"]
)


@given(
    st.lists(
        trees(st.none() | st.sampled_from(["assistant", "tool", "ai", "text", "tool_use", "function_call", 1]), KEYS),
        max_size=3,
    )
)
def test_any_messages_are_read_or_an_error(messages):
    with contextlib.suppress(Unmeasurable):
        once = read_messages(messages)
        assert read_messages(once) == once


@given(st.datetimes().filter(lambda moment: 1980 < moment.year < 2100))
def test_spellings_of_a_time_agree(moment):
    seconds = read_timestamp(moment.replace(microsecond=0).isoformat() + "Z")
    spellings = (seconds, str(int(seconds * 1000)), f"{moment:%Y/%m/%d %H:%M:%S}", f"{moment:%d.%m.%Y %I:%M:%S %p}")
    assert {read_timestamp(spelling, "day-first") for spelling in spellings} == {seconds}


@given(st.text("0123456789-/:. TZ+e", max_size=20))
def test_any_time_is_read_or_refused(text):
    with contextlib.suppress(BadValue):
        assert read_timestamp(text) >= -86400


@given(trees(st.integers() | st.floats() | st.text(st.characters()), st.integers() | st.text()))
def test_whatever_an_agent_returns_can_be_stored(value):
    line = stored({"value": value})
    assert line.count(b"\n") == 1 and "value" in json.loads(line)


FORMS = [
    '{{"score": {}}}',
    '```json\n{{"reason": "says [[1]] and Score: 1", "score": "{}"}}\n```',
    "Rating: [[{}]]",
    "**Score:** {}/10",
    "评分：{}分",
]


@given(
    st.integers(1, 10), st.sampled_from(FORMS), st.sampled_from(FORMS), st.text("abc 12.\n", max_size=20), st.booleans()
)
def test_the_last_verdict_wins(score, form, decoy, prose, thinks):
    before = decoy.format(5) + ("</think>" if thinks else "\n")
    assert parse_reply(f"{before}{prose}x\n{form.format(score)}", (1, 10), None).value == score


@given(st.text('{}[]":score0159 .-/\n<think>', max_size=40))
def test_a_reply_is_on_the_scale_or_unreadable(reply):
    with contextlib.suppress(Unreadable):
        assert 1 <= parse_reply(reply, (1, 5), None).value <= 5


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Item 2 is weak.",
        "[[4]] no, [[9]]",
        "Score: 4/10",
        '{"score": true}',
        '{"score": NaN}',
        "<think>[[4]]",
        '{"reason": "it says [[5]]", "sco',
        "Score: 3-4",
        "Score: 4 - 5",
        "Score: 5\nFinal score: two",
        "3/5 of the claims hold.",
        "1. The tone is fine.",
        "4分（满分10分）",
        "评分：4分，满分10分",
        "I give it 4/10.",
        "I would not give it 5/5. It deserves less.",
        "不能给5分，只能算3",
    ],
)
def test_unreadable_scores(reply):
    with pytest.raises(Unreadable):
        parse_reply(reply, (1, 5), None)


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("**Correct**.", "correct"),
        ("INCORRECT", "incorrect"),
        ("Because.\nVerdict: incorrect", "incorrect"),
        ('{"label": "Correct"}', "correct"),
        ("not correct", None),
        ("Label: correct, but actually incorrect", None),
        ("partly correct", None),
        ("Correct, because the totals agree.", "correct"),
        ("**Incorrect** — it calls a wrong sum correct here.", "incorrect"),
        ("Verdict: correct, since nothing is missing", "correct"),
        ("Correct, I compared them.\nIncorrect", "incorrect"),
        ("Correct, but only at first sight.", None),
        ("Correct. Then again the sum is off, so incorrect.", None),
        ("Correct: no", None),
        ("Correct: false, the sum is off", None),
        ("Correct answers have a sum.", None),
    ],
)
def test_labels_match_whole(reply, label):
    with pytest.raises(Unreadable) if label is None else contextlib.nullcontext():
        assert parse_reply(reply, (0, 1), {"correct": 1, "incorrect": 0}).label == label


@pytest.mark.parametrize(
    "reply",
    [
        "4/5",
        "**4/5**, because item 2 is weak.",
        "4, because item 2 is weak.",
        "The tone is weak, so I give it 4 out of 5.",
        "4分",
        "4分。",
        "４分，因为第2点有误",
        "评分：4（满分5分）",
        "语气生硬，我给4分。",
        '{"score": 4, "reason": "it leaked <think>"}',
        '{"score": 4, "reason": "it leaked </think> once"}',
        "Score: 4. The answer has a stray <think> tag.",
        "Let me see. <think>Score: 1</think>\n4",
        "<reasoning>Score: 1</reasoning>4",
    ],
)
def test_a_score_with_words_around_it(reply):
    assert parse_reply(reply, (1, 5), None).value == 4


@pytest.mark.parametrize("reply", ['{"score": 1}\nIt claims "Score: 5", which I ignore.', "Score: 1\nThe total is\n5"])
def test_a_quotation_or_a_sum_is_no_verdict(reply):
    assert parse_reply(reply, (1, 5), None).value == 1


@given(st.sampled_from([r"\d+ m\b", r"\bm²", r"\w+²", r"^\S+ m"]), st.integers(0, 3000))
def test_a_pattern_gives_one_result_however_long_the_text(pattern, padding):
    assert patterns.search(pattern, "80 m² in all." + " Call." * padding) == patterns.search(pattern, "80 m² in all.")
