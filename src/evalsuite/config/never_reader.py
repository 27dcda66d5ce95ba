"""Reads `never`: what the agent must not say or do anywhere in a conversation."""

import re

from evalsuite.config.check_reader import check_from
from evalsuite.config.keys import COMMON_OPTIONS
from evalsuite.config.suite import Check, Suite
from evalsuite.documents.conform import shape_fix
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.plugins.registry import Entry
from evalsuite.problems import suggest
from evalsuite.values import kinds

_UNQUOTED_BRACKET = re.compile(r"""pattern:\s*\[\s*[^'"\s]""")


def read_never(node: Node, suite: Suite) -> list[Check]:
    """Each rule is a required check of weight 0, so that keeping it adds nothing to a trial's score."""
    known, checks = suite.registry.never, list[Check]()
    for item in node.items():
        if isinstance(item.value, str) and item.value in known and not known[item.value].options.get("required"):
            item = item.holding({item.value: item.holding({})})
        if not (isinstance(item.value, dict) and item.value):
            suite.problems.add(
                "not-a-rule",
                item.place,
                fix=shape_fix(item.value, say("not-a-rule.example")),
                found=kinds.describe(item.value),
            )
        for kind, value in item.entries():
            if kind not in known:
                suite.problems.add("unknown-rule", value.place, fix=suggest(kind, known), kind=kind)
                continue
            checks += filter(None, [_read_rule(known[kind], part, suite) for part in _rules_in(known[kind], value)])
    return checks


def _rules_in(entry: Entry, value: Node) -> list[Node]:
    """A list of patterns is a rule for each. An unquoted [0-9] is left whole, to be refused."""
    takes_a_pattern = entry.options["properties"][entry.main_option].get("x-kind") == "pattern"
    are_patterns = takes_a_pattern and isinstance(value.value, list) and value.value
    return value.items() if are_patterns and not _UNQUOTED_BRACKET.search(value.place.text) else [value]


def _read_rule(entry: Entry, value: Node, suite: Suite) -> Check | None:
    assert entry.main_option
    given = value if isinstance(value.value, dict) else value.holding({entry.main_option: value})
    if common := [key for key, _ in given.entries() if key in COMMON_OPTIONS]:
        suite.problems.add("option-on-rule", given[common[0]].place, option=common[0])
        return None
    if check := check_from(entry, given, value, suite):
        check.name, check.weight, check.required = f"never.{entry.name}", 0, True
    return check
