"""Reads `judge_model` and `judges`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from evalsuite import limits
from evalsuite.config import keys
from evalsuite.config.suite import Check, Judge, Suite
from evalsuite.documents.conform import conform, read_template, spelt_out
from evalsuite.documents.files import read_text
from evalsuite.documents.node import Node
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.i18n import say
from evalsuite.problems import BadValue, Problems, SuiteError
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.slo import is_metric
from evalsuite.text.looks import comparable
from evalsuite.values import kinds

_NEEDS = {"correctness": "expected", "faithfulness": "context"}


@cache
def built_in_judges() -> Node:
    return load_yaml(Path(__file__).with_name("judges.yaml"), Problems())


def read_model(
    node: Node, suite: Suite, base: Node | None = None, schema: kinds.Schema = keys.MODEL
) -> ModelConfig | None:
    before = suite.problems.errors
    node = spelt_out(node, keys.MODEL)
    node = node.merged_over(spelt_out(base, keys.MODEL)) if base else node
    settings = conform(suite.environment.expand(node, suite.problems), schema, suite.problems, keys.HOMES)
    try:
        return suite.environment.model(settings) if suite.problems.errors == before else None
    except BadValue as error:
        suite.problems.add_bad_value(error, node["base_url"].place)
        return None


def find_judge(name: str, suite: Suite) -> Judge | None:
    if name not in suite.judges and name in built_in_judges().value:
        read_judge(name, suite.root.holding({}), suite, lambda node, suite: None)
    return suite.judges.get(name)


def read_judge(name: str, node: Node, suite: Suite, read_fallback: Callable[[Node, Suite], Check | None]) -> None:
    problems = suite.problems
    judge = suite.judges[name] = Judge(name)
    node = spelt_out(node, keys.JUDGE)
    own_model = node["model"]
    if isinstance(node.value, dict):
        node = node.holding({key: child for key, child in node.entries() if key != "model"})
    before = problems.errors
    settings = conform(
        node, keys.BUILT_IN_JUDGE if name in built_in_judges().value else keys.JUDGE, problems, keys.HOMES
    )
    if problems.errors > before:
        return
    if settings.keys().isdisjoint(("prompt", "prompt_file", "reply")):
        settings["prompt"] = built_in_judges().value[name]["prompt"]
        judge.needs = _NEEDS.get(name)
    if is_metric(name):
        problems.add("name-is-a-metric.judge", node.place, name=name)
    key = "scale"
    try:
        _set_scale(judge, settings)
        key = "min"
        _set_pass_mark(judge, settings)
    except BadValue as error:
        problems.add_bad_value(error, node[key].place)
    judge.votes = settings.get("votes", 1)
    if "fallback" in settings:
        judge.fallback = read_fallback(node["fallback"], suite)
        if judge.fallback and judge.fallback.entry.waits:
            problems.add("fallback-needs-model", node["fallback"].place)
    if "reply" in settings:
        judge.reply = read_template(node["reply"], problems, settings["reply"])
        return
    judge.model = suite.judge_model
    if own_model.value is not None:
        shared = suite.root["judge_model"]
        # One service's key must not be sent to another.
        elsewhere = own_model["base_url"].value or own_model["api"].value
        judge.model = read_model(own_model, suite, None if elsewhere else shared)
    else:
        judge.lacks_model = judge.model is None
    if "prompt_file" in settings:
        _read_prompt_file(judge, node["prompt_file"], suite)
    elif "prompt" in settings:
        judge.prompt = read_template(node["prompt"], problems, settings["prompt"])


def _read_prompt_file(judge: Judge, node: Node, suite: Suite) -> None:
    path = node.document.folder / str(node.value)
    suite.files.append(path)
    if judge.fallback and not path.exists():
        judge.missing_prompt = str(node.value)
        return
    try:
        text = read_text(path, limits.YAML_BYTES, node.place).strip()
    except SuiteError as error:
        suite.problems.extend(error.problems)
        return
    if not text:
        suite.problems.add("empty-prompt-file", node.place, file=node.value)
    suite.grading.append(text)
    judge.prompt = read_template(node, suite.problems, text)


def _set_scale(judge: Judge, settings: dict[str, Any]) -> None:
    labels = judge.labels = settings.get("labels")
    if labels is not None and len({comparable(label) for label in labels}) < len(labels):
        raise BadValue("too-few-labels")
    low, high = judge.scale = (
        (min(labels.values()), max(labels.values())) if labels else tuple(settings.get("scale", (0, 1)))
    )
    if low >= high:
        raise BadValue("bad-scale")


def _set_pass_mark(judge: Judge, settings: dict[str, Any]) -> None:
    labels, (low, high) = judge.labels, judge.scale
    mark = str(settings.get("min", (low + high) / 2))
    if labels and mark in labels and not mark[-1].isdigit():
        judge.pass_mark = labels[mark]
    else:
        judge.pass_mark = low + kinds.read_rate(mark) * (high - low) if mark.endswith("%") else kinds.read_number(mark)
    if not low < judge.pass_mark <= high:
        outcome = say("bad-pass-mark.never-pass") if judge.pass_mark > high else say("bad-pass-mark.never-fail")
        raise BadValue("bad-pass-mark", mark=mark, low=low, high=high, outcome=outcome)
