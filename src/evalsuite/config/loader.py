"""Loads a suite file with the fragments that it uses."""

from pathlib import Path
from typing import Any

from evalsuite.config import keys, slo_reader
from evalsuite.config.check_reader import read_check
from evalsuite.config.environment import Environment
from evalsuite.config.environment_reader import read_environment
from evalsuite.config.judge_reader import read_judge, read_model
from evalsuite.config.metric_reader import read_metric
from evalsuite.config.never_reader import read_never
from evalsuite.config.source_reader import read_sources
from evalsuite.config.suite import BaselineConfig, Check, Suite, TargetConfig
from evalsuite.config.target_reader import read_targets
from evalsuite.config.user_code import load_plugins
from evalsuite.documents.conform import conform, shape_fix
from evalsuite.documents.files import content_hash
from evalsuite.documents.node import Node
from evalsuite.documents.yaml_reader import load_yaml
from evalsuite.i18n import say
from evalsuite.plugins.registry import Registry
from evalsuite.problems import Problems, SuiteError, did_you_mean, nearest, refuse, shown_path, suggest
from evalsuite.records.marks import Marks
from evalsuite.records.sample import ACTING_FIELDS
from evalsuite.records.slo import Strictness
from evalsuite.samples.mark_files import read_marks
from evalsuite.state.context import current

PRESETS = Path(__file__).parents[1] / "presets"


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_suite(
    path: Path,
    registry: Registry,
    variables: dict[str, str] | None = None,
    *,
    content: Node | None = None,
    target: TargetConfig | None = None,
) -> Suite:
    """Raises only when the file cannot be read at all. Other problems wait in `suite.problems`.

    `content` stands in for the file's, and `target` for the suite's own.
    """
    current().modules.forget()  # those of the suite before
    problems = Problems()
    root = _without_blanks(content or load_yaml(path, problems))
    if not isinstance(root.value, dict):
        fix = shape_fix(root.value, say("not-a-suite.needs"))
        raise refuse("not-a-suite", root.place, fix=fix)
    settings = conform(root, keys.SUITE, problems, keys.HOMES)
    suite = Suite(path, root, problems, registry, Environment(path.parent, variables), settings.get("name", path.stem))
    for key in ("description", "fail_on", "repeats", "concurrency", "timeout"):
        setattr(suite, key, settings.get(key, getattr(suite, key)))
    load_plugins(registry, root["plugins"].items() if "plugins" in settings else [], problems)
    suite.files += [path.parent / name for name in settings.get("plugins", ()) if name.endswith(".py")]
    layers = [*_fragments(root, settings, suite, [path.resolve()]), (root, settings)]
    if root["judge_model"].value is not None:
        suite.judge_model = read_model(root["judge_model"], suite)
    if root["embedding_model"].value is not None:
        suite.embedding_model = read_model(root["embedding_model"], suite, schema=keys.EMBEDDING_MODEL)
    if root["user_model"].value is not None:
        suite.user_model = read_model(root["user_model"], suite)
    if "reviews" in settings:
        _add_marks(path.parent / settings["reviews"], root["reviews"], suite)
    suite.world = read_environment(root["environment"], suite)
    for node, layer in layers:
        suite.variables |= layer.get("vars", {})
        suite.variable_places |= {name: value.place for name, value in node["vars"].entries()}
        suite.grading.append({key: layer.get(key) for key in ("vars", "checks", "scorer", "judges")})
    for name, node in {name: node for layer, _ in layers for name, node in layer["judges"].entries()}.items():
        read_judge(name, node, suite, read_check)
    for node, layer in layers:
        _add_checks(node["checks"].items() if "checks" in layer else [], suite)
        _add_scorer(node["scorer"], suite)
    for name, node in {name: node for layer, _ in layers for name, node in layer["metrics"].entries()}.items():
        read_metric(name, node, suite)
    for node, _ in layers:
        _add_slos(node["slos"], suite)
    for node in (node["never"] for node, layer in layers if "never" in layer):
        suite.checks += read_never(node, suite)
        suite.grading.append({"never": node.value})
    suite.targets = [target] if target else read_targets(suite)
    acting = frozenset(name for name, needed in ACTING_FIELDS.items() if root[needed].value is not None)
    suite.sources = read_sources(root["samples"], problems, acting, settings.get("language") == "zh")
    suite.baseline = _read_baseline(root["baseline"], problems)
    return suite


def _without_blanks(root: Node) -> Node:
    """A known key with nothing under it, as when its lines are commented out, is as good as absent."""
    if not isinstance(root.value, dict):
        return root
    return root.holding({k: v for k, v in root.entries() if v.value is not None or k not in keys.SUITE["properties"]})


def _fragments(node: Node, settings: dict[str, Any], suite: Suite, above: list[Path]) -> list[tuple[Node, Any]]:
    layers = []
    for item in node["use"].items() if "use" in settings else ():
        name = str(item.value)
        path = PRESETS / f"{name}.yaml" if name in preset_names() else item.document.folder / name
        if not path.suffix and not path.is_file():
            suite.problems.add("unknown-preset", item.place, fix=suggest(name, preset_names()), name=name)
        elif path.resolve() in above:
            suite.problems.add("uses-itself", item.place, name=name)
        elif path.resolve() not in suite.files:
            suite.files.append(path.resolve())
            try:
                fragment = _without_blanks(load_yaml(path, suite.problems, item.place))
            except SuiteError as error:
                suite.problems.extend(error.problems)
                continue
            homes = dict.fromkeys(keys.SUITE["properties"], "misplaced-key.suite")
            brought = conform(fragment, keys.FRAGMENT, suite.problems, homes) or {}
            layers += [*_fragments(fragment, brought, suite, [*above, path.resolve()]), (fragment, brought)]
    return layers


def _add_checks(nodes: list[Node], suite: Suite) -> None:
    own: dict[str, Check] = {}
    for check in filter(None, [read_check(node, suite) for node in nodes]):
        if check.named and own.setdefault(check.name, check) is not check:
            suite.problems.add(
                "repeated-check-name.with-line", check.node.place, name=check.name, line=own[check.name].node.line
            )
            continue
        inherited = (i for i, old in enumerate(suite.checks) if old.name == check.name and old.node not in nodes)
        index = next(inherited, None) if check.named or check.name != check.entry.name else None
        if index is None:
            suite.checks.append(check)
        else:
            suite.checks[index] = check
            # The weight that a fragment's scorer gave belonged to the check that is now gone.
            if "weight" in dict(check.node[check.entry.name].entries()):
                suite.scorer.weights.pop(check.name, None)


def _add_marks(path: Path, node: Node, suite: Suite) -> None:
    """The file is absent until the first mark."""
    suite.reviews = path
    suite.files.append(path)
    if path.suffix.lower() not in (".csv", ".xlsx"):
        suite.problems.add("unsupported-file.reviews", node.place)
    elif path.exists():
        try:
            marks = read_marks(path, "reviews", suite.problems)
        except SuiteError as error:
            suite.problems.extend(error.problems)
            return
        if unbound := next((mark for mark in marks if mark.output is None), None):
            suite.problems.add("not-marks.output", unbound.place)
        suite.marks = Marks(marks)
        suite.grading.append({"reviews": content_hash(path)})
    elif path.parent.is_dir() and (meant := nearest(path.name, (one.name for one in path.parent.glob("*.csv")), 0.9)):
        suite.problems.warn("missing-file", node.place, fix=did_you_mean(meant), path=shown_path(path))


def _add_scorer(node: Node, suite: Suite) -> None:
    scorer = suite.scorer
    settings = (node.value is not None and conform(node, keys.SCORER, suite.problems, keys.HOMES)) or {}
    scorer.pass_score = settings.get("pass_score", scorer.pass_score)
    scorer.pass_score_in = settings.get("pass_score_in", scorer.pass_score_in)
    scorer.turn_average |= settings.get("turn_average", {})
    scorer.mentions |= {name: node["turn_average"][name].place for name in settings.get("turn_average", ())}
    scorer.weights |= settings.get("weights", {})
    scorer.required.update(settings.get("required", ()))
    scorer.mentions |= {name: node["weights"][name].place for name in settings.get("weights", ())}
    scorer.mentions |= dict.fromkeys(settings.get("required", ()), node["required"].place)


def _add_slos(node: Node, suite: Suite) -> None:
    inherited = {slo_reader.metric_of(slo.key).lower(): slo for slo in suite.slos}
    for key, given in node.entries():
        replaced = inherited.pop(slo_reader.metric_of(key).lower(), None)
        if replaced:
            suite.slos.remove(replaced)
        if not slo_reader.is_off(given):
            suite.slos += filter(None, [slo_reader.read_slo(key, given, suite)])
        elif not replaced:
            fix = suggest(key, [slo.key for slo in inherited.values()], say("not-inherited.remove"))
            if key == "error_rate":
                fix = say("not-inherited.allow-errors")
            suite.problems.add("not-inherited", given.place, fix=fix, key=key)


def _read_baseline(node: Node, problems: Problems) -> BaselineConfig | None:
    if node.value is None:
        return None
    settings = conform(node, keys.BASELINE, problems, keys.HOMES) or {}
    if "file" not in settings:
        return None
    return BaselineConfig(node.document.folder / settings.pop("file"), node.place, Strictness(**settings))
