"""Our statistics against SciPy's and statsmodels'."""

import itertools
from collections import Counter
from unittest import mock

import numpy
import pytest
from benchmarks import simulate
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats as scipy_stats
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from evalsuite.metrics import calibration, stats

SHARES = st.integers(0, 20).map(lambda n: n / 20)


@given(st.integers(0, 300), st.integers(0, 300))
def test_single_trials_get_wilsons_interval(passes, failures):
    assume(n := passes + failures)
    expected = pytest.approx(proportion_confint(passes, n, method="wilson"), abs=1e-9)
    assert stats.wilson(passes / n, n) == expected
    assert stats.mean_interval([1] * passes + [0] * failures) == expected
    assert stats.interval_of_sums(n, passes, passes) == expected


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(2, 20))
def test_repeating_a_fixed_answer_adds_no_certainty(results, repeats):
    clustered = stats.mean_interval([repeats * r for r in results], [repeats] * len(results))
    assert clustered == pytest.approx(stats.mean_interval(results))


@given(st.lists(SHARES, min_size=1, max_size=30))
def test_an_interval_holds_its_mean_and_has_width(scores):
    low, high = stats.mean_interval(scores)
    assert 0 <= low <= sum(scores) / len(scores) <= high <= 1 and high - low > 0.01


@given(st.integers(0, 3000), st.integers(1, 3000))
def test_mcnemar(worse, better):
    assert stats.mcnemar(worse, better) == pytest.approx(scipy_stats.binomtest(worse, worse + better).pvalue, rel=1e-6)


@given(st.lists(SHARES.map(lambda share: share - 0.5), min_size=3, max_size=60))
def test_the_paired_test_is_t_with_the_sign_tests_floor(changes):
    moved = sum(change != 0 for change in changes)
    assume(len(set(changes)) > 1 and moved > 1)
    assert stats.paired_test(Counter(changes)) == pytest.approx(
        max(scipy_stats.ttest_1samp(changes, 0).pvalue, 2 * 0.5**moved), rel=1e-6
    )


@given(st.lists(SHARES, min_size=1, max_size=8))
def test_holm(p_values):
    # statsmodels collects garbage on each call, which takes a third of a second once the frameworks are loaded.
    with mock.patch("gc.collect"):
        assert stats.holm(p_values) == pytest.approx(list(multipletests(p_values, method="holm")[1]))


@given(st.lists(st.floats(0, 1e6), min_size=1), st.floats(0, 100))
def test_percentile(values, percent):
    assert stats.percentile(sorted(values), percent) == pytest.approx(numpy.percentile(values, percent), abs=1e-6)


@given(st.lists(st.booleans(), min_size=1, max_size=7), st.integers(1, 7))
def test_pass_k_is_the_mean_over_every_draw(results, k):
    assume(k <= len(results))
    draws = [all(draw) for draw in itertools.combinations(results, k)]
    assert stats.all_pass(len(results), sum(results), k) == pytest.approx(sum(draws) / len(draws))


@given(st.lists(st.integers(50, 500), min_size=4, max_size=4))
def test_kappa(cells):
    ours = calibration.kappa(Counter(dict(zip(itertools.product((True, False), repeat=2), cells, strict=True))))
    theirs = cohens_kappa(numpy.reshape(cells, (2, 2)))
    assert ours.value == pytest.approx(theirs.kappa)
    assert (ours.low, ours.high) == pytest.approx((theirs.kappa_low, theirs.kappa_upp), abs=0.01)


def test_the_corrected_interval_covers_the_true_rate():
    assert simulate.corrected_coverage(labels=100, judged=500, truth=0.7, runs=1000)["coverage"] >= 0.93


@pytest.mark.parametrize("repeats", [1, 4])
def test_intervals_cover_and_the_gate_is_calm(repeats):
    assert min(simulate.coverage(20, repeats, 0.7, runs=1500).values()) >= 0.93
    assert simulate.gate(20, repeats, drop=0, runs=400)["regressed"] <= 0.05
