"""The names that a suite's templates use. One that no sample turns out to have is a typo."""

import re
from typing import Any

from evalsuite.config.suite import Check
from evalsuite.i18n import say
from evalsuite.plugins.trial import ANSWER_NAMES, YIELDING_NAMES
from evalsuite.problems import Place, Problems, did_you_mean, nearest, suggest
from evalsuite.records.sample import ACTING_FIELDS, EXPECTATIONS, FIELDS, Sample
from evalsuite.templating.templates import Chain, Template
from evalsuite.values import paths
from evalsuite.values.jsonio import digest
from evalsuite.values.paths import MISSING

TARGET_NAMES = frozenset(("history", "conversation_id", "llm_base_url", "trial"))
"""Names that a target's templates see beside the sample's."""
_OF_AN_ANSWER = ANSWER_NAMES - YIELDING_NAMES - {"context"}
_DEFINING = ("input", "turns", *EXPECTATIONS, "ground_truth", "vars", "checks")


def _expects(check: Check, template: Template) -> bool:
    """A formula over columns alone reads a recorded result, which is no expectation.

    `thinking` counts as a column here, as it did when fingerprints were first stored.
    """
    return not check.entry.measurement or bool(template.names & (check.answer_names - YIELDING_NAMES))


class Vocabulary:
    def __init__(self, variables: dict[str, Any], variable_places: dict[str, Place]) -> None:
        self._variable_places = variable_places
        self._hiding: set[str] = set()
        """The names of ours that templates use."""
        self._always_hiding: set[str] = set()
        self._not_columns = {*ANSWER_NAMES - YIELDING_NAMES, *FIELDS, *variables}
        self.in_use: set[str] = set()
        self.unseen: dict[Chain, Place] = {}
        self._truth_words: set[str] = set()
        self._truth_keys: set[str] = set()
        self._expectation_columns: list[str] = []

    def note(
        self, template: Template, place: Place, ours: frozenset[str] = _OF_AN_ANSWER, whole_chains: bool = False
    ) -> None:
        self.in_use.update(template.names)
        self._hiding.update(template.names & {*FIELDS, *ours})
        self._always_hiding.update(template.names & {"id", "vars", *ours})
        if "ground_truth" in template.names:
            self._truth_words.update(re.findall(r"\w{6,}", str(template.source)))
        for chain in template.chains:
            chain = chain if whole_chains else chain[:1]
            if chain[0] not in ANSWER_NAMES | TARGET_NAMES | ours and not (len(chain) == 1 and chain[0] in FIELDS):
                self.unseen.setdefault(chain, place)

    def note_check(self, check: Check, for_all_samples: bool) -> None:
        ours = _OF_AN_ANSWER | (check.answer_names - ANSWER_NAMES)
        for template in check.templates:
            self.note(template, check.node.place, ours)
        if isinstance(check.when, Template):
            self.note(check.when, check.node.place, ours, whole_chains=True)
        if check.judge and check.judge.fallback:
            self.note_check(check.judge.fallback, for_all_samples)
        if for_all_samples:
            expecting = [*check.per_sample.values(), *(t for t in check.per_trial.values() if _expects(check, t))]
            columns = {name for template in expecting for name in template.names} - self._not_columns
            self._expectation_columns = sorted(columns.union(self._expectation_columns))

    def cross_off(self, samples: list[Sample]) -> None:
        for chain in list(self.unseen):
            if any(paths.follow(sample.lookup(chain[0]), chain[1:]) is not MISSING for sample in samples):
                del self.unseen[chain]

    def warn_of_hidden_variables(self, sample: Sample, problems: Problems) -> None:
        """A variable may stand in for a field that the sample lacks. Otherwise our name wins."""
        for name in self._hiding.intersection(sample.variables):
            if name in sample.fields or name in self._always_hiding:
                self._hiding.remove(name)
                is_own = name in sample.fields.get("vars", ())
                place = sample.place("vars") if is_own else self._variable_places.get(name)
                problems.warn("hidden-variable", place, name=name)

    def warn_of_misspelt_truth(self, sample: Sample, problems: Problems) -> None:
        """Its keys are free, but one that nearly matches a key that a check reads is probably that key misspelt."""
        given = sample.fields["ground_truth"].keys()
        for key in given - self._truth_words - self._truth_keys:
            if len(self._truth_keys) < 1000 and (meant := nearest(key, self._truth_words - given, 0.88)):
                problems.warn("misspelt-ground-truth", sample.place("ground_truth"), fix=did_you_mean(meant), key=key)
            self._truth_keys.add(key)

    def report_unseen(self, example: Sample, problems: Problems) -> None:
        for chain, asked_at in self.unseen.items():
            name = ".".join(chain)
            fix = suggest(name, [*example.names(), *FIELDS, "data"], say("unknown-name.what-exists"))
            problems.add("unknown-name", asked_at, fix=fix, name=name)

    def fingerprint(self, sample: Sample) -> str:
        """Of the input and expectations. Baselines store it, so what goes into it must never change."""
        defining = list(map(sample.identifying_fields().get, _DEFINING))
        if self._expectation_columns:
            values = map(sample.lookup, self._expectation_columns)
            defining += [value for value in values if value is not MISSING and value is not None]
        if not sample.fields.keys().isdisjoint(ACTING_FIELDS):
            defining += map(sample.fields.get, ACTING_FIELDS)
        return digest(defining, 4)
