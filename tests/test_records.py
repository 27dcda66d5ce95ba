"""Records come back from format 1 as they went in, and tallies of parts add up to the tally of the whole."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import to_builtins

from evalsuite.engine.stored import tally_of
from evalsuite.metrics.pairing import Snapshot
from evalsuite.metrics.verdict import decide
from evalsuite.records.messages import ToolCall
from evalsuite.records.results import CheckRecord, TrialRecord
from evalsuite.records.run_head import Rules
from evalsuite.records.slo import Slo
from evalsuite.records.transcript import Transcript
from evalsuite.store.format1 import read_trial
from evalsuite.values.jsonio import stored

statuses = st.sampled_from(["pass", "fail", "error", "skipped"])
scores = st.sampled_from([0.0, 0.25, 1.0])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)
checks = st.builds(
    CheckRecord,
    st.sampled_from("abc"),
    statuses,
    scores,
    st.just(""),
    weight=st.sampled_from([0, 1, 2.5]),
    required=st.booleans(),
    fallback=st.booleans(),
)


def records(data):
    transcripts = st.builds(
        Transcript,
        data=data,
        tool_calls=st.lists(st.builds(ToolCall, st.just("find"), data, data, st.none(), st.booleans()), max_size=2),
        status=st.sampled_from([None, "success", "down"]),
        latency_ms=st.none() | st.integers(0, 900),
        input_tokens=st.none() | st.integers(0, 9),
        timestamp=st.none() | st.integers(1, 99),
    )
    return st.builds(
        TrialRecord,
        id=st.sampled_from("甲乙丙丁"),
        trial=st.integers(0, 3),
        status=statuses,
        score=scores,
        checks=st.lists(checks, max_size=3),
        input=data,
        tags=st.lists(st.sampled_from("xy"), max_size=2, unique=True),
        transcript=transcripts,
        source=st.just("suite.yaml:1"),
        cached=st.booleans(),
    )


@settings(derandomize=True, max_examples=100, deadline=None)
@given(records(values))
def test_a_record_survives_being_stored(record):
    assert read_trial(stored(record)) == record


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.lists(records(st.none()), max_size=6), min_size=1, max_size=4), st.booleans())
def test_merged_tallies_give_the_findings_of_the_whole(parts, is_log):
    slos = [Slo("a", "checks.a.pass_rate", min=0.5), Slo("slow", "latency_ms.p95", max=500)]
    rules = Rules(slos, "yellow", ["success"], is_log)
    whole, merged = tally_of([record for part in parts for record in part], rules), tally_of([], rules)
    for part in parts:
        merged.merge(tally_of(part, rules))
    assert to_builtins(decide(rules, merged)) == to_builtins(decide(rules, whole))
    assert Snapshot.of(merged) == Snapshot.of(whole)


def test_a_record_cannot_be_changed():
    with pytest.raises(AttributeError):
        Transcript("an answer").output = "another"


def test_a_huge_number_that_the_first_version_stored_as_text_is_read():
    line = b'{"id":"a","trial":0,"status":"pass","score":1.0,"checks":[],"transcript":{"input_tokens":"100000000000000000000"},"source":"x"}'
    assert read_trial(line).transcript.input_tokens == 10**20
