"""Reads `target` and `targets`."""

from functools import cache

from evalsuite.config import keys
from evalsuite.config.suite import Suite, TargetConfig
from evalsuite.documents.conform import conform, shape_fix, spelt_out
from evalsuite.documents.node import Node
from evalsuite.i18n import say
from evalsuite.plugins.registry import Entry
from evalsuite.problems import suggest
from evalsuite.values import kinds
from evalsuite.values.kinds import Schema


@cache
def target_schema(entry: Entry) -> Schema:
    """The first option is written under the target's own name, and the others beside it."""
    rename = {entry.main_option: entry.name}
    options = {rename.get(key, key): option for key, option in entry.options["properties"].items()}
    if "model" in options:
        options["model"] = kinds.about(keys.MODEL, options["model"]["description"], options["model"]["examples"][0])
    required = (rename.get(key, key) for key in entry.options.get("required", ()))
    return kinds.with_rules(kinds.section(options, *required), *entry.rules)


def read_targets(suite: Suite) -> list[TargetConfig]:
    base, variants = suite.root["target"], suite.root["targets"]
    if base.value is None and not variants.value:
        suite.problems.add("no-target", base.place)
        return []
    chosen = {label: _merge(node, base, suite) for label, node in variants.entries()} or {"": base}
    return [target for label, node in chosen.items() if (target := _read_target(label, node, suite))]


def _merge(variant: Node, base: Node, suite: Suite) -> Node:
    kinds_given = [key for key, _ in variant.entries() if key in suite.registry.targets]
    if any(base[key].value is None for key in kinds_given if key != "model"):
        return variant
    return _with_model_name(variant).merged_over(_with_model_name(base))


def _with_model_name(node: Node) -> Node:
    if not isinstance(node["model"].value, str):
        return node
    return node.holding(dict(node.entries()) | {"model": spelt_out(node["model"], keys.MODEL)})


def _only_names(value: Node, entry: Entry) -> bool:
    """As `recorded:` and `recorded: true` do."""
    return value.value is None or (value.value is True and not entry.main_option)


def _read_target(label: str, node: Node, suite: Suite) -> TargetConfig | None:
    problems, known, before = suite.problems, suite.registry.targets, suite.problems.errors
    names = [node.value] if isinstance(node.value, str) else [key for key, _ in node.entries()]
    # `model` may stand beside another kind, to say what its harness calls.
    entry = next((known[name] for name in sorted(names, key="model".__eq__) if name in known), None)
    if entry is None:
        word = names[0] if names else kinds.describe(node.value)
        fix = say("unknown-target.is-python", word=word) if ".py" in word and "：" not in word else ""
        fix = fix or shape_fix(word, suggest(word, known))
        problems.add("unknown-target", node[word].place, fix=fix, word=word)
        return None
    given = {key: child for key, child in node.entries() if not (key == entry.name and _only_names(child, entry))}
    node = suite.environment.expand(_with_model_name(node.holding(given)), problems)
    options = conform(node, target_schema(entry), problems, keys.HOMES)
    if entry.main_option and entry.name in options:
        options[entry.main_option] = options.pop(entry.name)
    return TargetConfig(label, entry, options, node) if problems.errors == before else None
