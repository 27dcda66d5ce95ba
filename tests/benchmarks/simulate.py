"""Seeded simulations of the intervals and the regression gate: python tests/benchmarks/simulate.py

They feed invented results through the product's own tally and comparison. docs/statistics.md has the output.
"""

import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from evalsuite.engine.stored import tally_of
from evalsuite.metrics.calibration import corrected_rate
from evalsuite.metrics.comparison import compare
from evalsuite.metrics.pairing import Snapshot
from evalsuite.records.results import CheckRecord, TrialRecord
from evalsuite.records.run_head import Rules
from evalsuite.records.slo import Strictness
from evalsuite.records.transcript import Transcript

CHECKS = 5
RULES, UNUSED = Rules([], "yellow", [], is_log=False), {"trial": 0, "transcript": Transcript(), "source": ""}


def draw_samples(chance, count, pass_rate):
    """For each sample, the chance that each check passes: a mix of steady and shaky samples."""
    mean = pass_rate ** (1 / CHECKS)
    return [[chance.betavariate(2 * mean, 2 * (1 - mean)) for _ in range(CHECKS)] for _ in range(count)]


def one_run(chance, samples, repeats):
    records = []
    for index, odds in enumerate(samples):
        for _ in range(repeats):
            passes = [chance.random() < p for p in odds]
            checks = [CheckRecord(str(n), "pass" if ok else "fail", float(ok), "") for n, ok in enumerate(passes)]
            status, score = "pass" if all(passes) else "fail", sum(passes) / CHECKS
            records.append(TrialRecord(id=str(index), status=status, score=score, checks=checks, **UNUSED))
    return tally_of(records, RULES)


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


LABELS = {"other": 0.6, "refund": 0.3, "fraud": 0.1}
LABEL_FIGURES = ("accuracy", "kappa", "precision", "recall", "f1", "recall.refund", "f1.refund")


def draw_labels(chance, count, accuracy):
    """For each sample, its label and the chance that the agent gives it."""
    actual = chance.choices(list(LABELS), list(LABELS.values()), k=count)
    return [(label, chance.betavariate(2 * accuracy, 2 * (1 - accuracy))) for label in actual]


def labelled_run(chance, samples, repeats):
    records = []
    for index, (actual, odds) in enumerate(samples):
        for _ in range(repeats):
            given = actual if chance.random() < odds else chance.choice([one for one in LABELS if one != actual])
            status, score = ("pass", 1.0) if given == actual else ("fail", 0.0)
            checks = [CheckRecord("intent", status, score, "", labels=(actual, given))]
            records.append(TrialRecord(id=str(index), status=status, score=score, checks=checks, **UNUSED))
    return tally_of(records, RULES)


def true_label_figures(accuracy):
    given = {label: share * accuracy + (1 - share) * (1 - accuracy) / 2 for label, share in LABELS.items()}
    precision = {label: share * accuracy / given[label] for label, share in LABELS.items()}
    f1 = {label: 2 * share * accuracy / (share + given[label]) for label, share in LABELS.items()}
    by_chance = sum(share * given[label] for label, share in LABELS.items())
    kappa = (accuracy - by_chance) / (1 - by_chance)
    values = accuracy, kappa, sum(precision.values()) / 3, accuracy, sum(f1.values()) / 3, accuracy, f1["refund"]
    return dict(zip(LABEL_FIGURES, values, strict=True))


def label_coverage(count, repeats, accuracy, runs):
    chance, truths, hits, tries = random.Random(4), true_label_figures(accuracy), Counter(), Counter()
    for _ in range(runs):
        tally = labelled_run(chance, draw_labels(chance, count, accuracy), repeats)
        for name, figure in tally.labelled["intent"].figures(repeats > 1, ()).items():
            if name in truths:
                tries[name] += 1
                hits[name] += figure.low <= truths[name] <= figure.high
    return {name: hits[name] / tries[name] for name in truths}


def label_gate(count, repeats, runs, forgotten=None):
    """How often the whole gate says `regressed`. The later agent may have forgotten one label."""
    chance, alarms = random.Random(5), 0
    for _ in range(runs):
        samples = draw_labels(chance, count, 0.8)
        later = [(label, odds * (label != forgotten)) for label, odds in samples]
        before, after = (Snapshot.of(labelled_run(chance, side, repeats)) for side in (samples, later))
        alarms += compare(before, after, Strictness()).result == "regressed"
    return alarms / runs


def label_row(count, repeats=1):
    covered = [label_coverage(count, repeats, accuracy, 2000) for accuracy in (0.5, 0.7, 0.9)]
    groups = (["accuracy"], ["kappa"], ["precision", "recall", "f1"], ["recall.refund", "f1.refund"])
    lowest = (min(found[name] for found in covered for name in names) for names in groups)
    shares = (*lowest, label_gate(count, repeats, 1000), label_gate(count, repeats, 200, "fraud"))
    return f"| {count:,} | {repeats} | " + " | ".join(f"{share:.1%}" for share in shares) + " |"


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
    print("\n| Samples | Repeats | Accuracy | Kappa | Means | One label | Same: regressed | Forgotten: regressed |")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(label_row, (30, 100)):
            print(line, flush=True)
