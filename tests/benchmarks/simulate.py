"""Seeded simulations of the intervals and the regression gate: python tests/benchmarks/simulate.py

They feed invented results through the product's own tally and comparison. docs/statistics.md has the output.
"""

import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from evalsuite.metrics.calibration import corrected_rate
from evalsuite.metrics.comparison import Snapshot, compare
from evalsuite.metrics.tally import Tally
from evalsuite.records.results import CheckRecord, TrialRecord
from evalsuite.records.run_head import Rules
from evalsuite.records.slo import Strictness
from evalsuite.records.transcript import Transcript

CHECKS = 5


def draw_samples(chance, count, pass_rate):
    """For each sample, the chance that each check passes: a mix of steady and shaky samples."""
    mean = pass_rate ** (1 / CHECKS)
    return [[chance.betavariate(2 * mean, 2 * (1 - mean)) for _ in range(CHECKS)] for _ in range(count)]


def one_run(chance, samples, repeats):
    tally = Tally(Rules([], "yellow", [], is_log=False))
    for index, odds in enumerate(samples):
        for _ in range(repeats):
            passes = [chance.random() < p for p in odds]
            checks = [CheckRecord(str(n), "pass" if ok else "fail", float(ok), "") for n, ok in enumerate(passes)]
            status, score = "pass" if all(passes) else "fail", sum(passes) / CHECKS
            tally.add(
                TrialRecord(
                    id=str(index),
                    trial=0,
                    status=status,
                    score=score,
                    checks=checks,
                    transcript=Transcript(),
                    source="",
                )
            )
    return tally


def coverage(count, repeats, pass_rate, runs):
    """How often each interval holds the true value."""
    chance, hits = random.Random(1), Counter()
    truths = {"pass_rate": pass_rate, "score": pass_rate ** (1 / CHECKS)}
    for _ in range(runs):
        overall = one_run(chance, draw_samples(chance, count, pass_rate), repeats).overall
        for name, figure in (("pass_rate", overall.pass_rate(repeats > 1)), ("score", overall.score(repeats > 1))):
            hits[name] += figure.low <= truths[name] <= figure.high
    return {name: hits[name] / runs for name in truths}


def gate(count, repeats, drop, runs, pass_rate=0.8):
    """How often the whole gate gives each result. A drop breaks one check on enough samples to cost that much."""
    chance, results = random.Random(2), Counter()
    for _ in range(runs):
        samples = draw_samples(chance, count, pass_rate)
        later = [[0, *odds[1:]] if chance.random() < drop / pass_rate else odds for odds in samples]
        before, after = (Snapshot.of(one_run(chance, side, repeats)) for side in (samples, later))
        results[compare(before, after, Strictness()).result] += 1
    return {result: results[result] / runs for result in ("regressed", "unclear")}


def corrected_coverage(labels, judged, truth, runs, sensitivity=0.9, specificity=0.8):
    """The labelled answers are a random part of the run, as `calibrate --sheet` picks them."""
    chance, outcomes = random.Random(3), Counter()
    for _ in range(runs):
        good = [chance.random() < truth for _ in range(judged)]
        passed = [chance.random() < (sensitivity if is_good else 1 - specificity) for is_good in good]
        figure = corrected_rate(Counter(zip(good[:labels], passed, strict=False)), sum(passed), judged)
        outcomes[figure and figure.low <= truth <= figure.high] += 1
    return {"coverage": outcomes[True] / (runs - outcomes[None]), "refused": outcomes[None] / runs}


def row(count, repeats):
    runs = 1000 if count == 1000 else 4000
    covered = [coverage(count, repeats, rate, runs) for rate in (0.5, 0.7, 0.9)]
    same, dropped = gate(count, repeats, 0, runs), gate(count, repeats, 0.1, runs // 4)
    lowest = (min(found[name] for found in covered) for name in ("pass_rate", "score"))
    return (
        f"| {count:,} | {repeats} | "
        + " | ".join(f"{x:.1%}" for x in (*lowest, *same.values(), *dropped.values()))
        + " |"
    )


if __name__ == "__main__":
    print("| Samples | Repeats | Rate | Score | Same: regressed | Same: unclear | Drop: regressed | Drop: unclear |")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(row, (20, 20, 100, 100, 1000, 1000), (1, 3) * 3):
            print(line, flush=True)
    print("\n| Labels | Judged | Lowest coverage | Most often refused |")
    for labels, judged in ((50, 200), (100, 1000), (400, 1000)):
        found = [corrected_coverage(labels, judged, truth, 4000) for truth in (0.5, 0.7, 0.9)]
        covered, refused = min(f["coverage"] for f in found), max(f["refused"] for f in found)
        print(f"| {labels} | {judged:,} | {covered:.1%} | {refused:.1%} |")
