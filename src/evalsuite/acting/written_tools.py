"""Tools that are written in the suite, and need no code."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from evalsuite.acting.tool import Json, Refusal, Tool, WrongArguments
from evalsuite.config.suite import Suite, TargetTemplate
from evalsuite.documents.conform import read_template
from evalsuite.documents.node import Node
from evalsuite.problems import Unmeasurable, did_you_mean, nearest, refuse, suggest
from evalsuite.records.changes import put
from evalsuite.records.sample import Sample
from evalsuite.samples.fields import lacks_its_key
from evalsuite.templating.sandbox import Absent
from evalsuite.templating.templates import Template
from evalsuite.text.structures import is_number
from evalsuite.values import paths
from evalsuite.values.jsonio import plain
from evalsuite.values.own_copy import OwnCopy
from evalsuite.values.quoting import as_text

_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_EXPRESSION = re.compile(r"\{\{.*?\}\}")


def _parameters(node: Node) -> Json:
    written = node.value or {}
    if written.get("type") == "object" or isinstance(written.get("properties"), dict):
        return {"type": "object", **written}
    properties = {name: kind if isinstance(kind, dict) else {"type": kind} for name, kind in written.items()}
    for name, kind in written.items():
        if not isinstance(kind, dict) and kind not in _TYPES:
            raise refuse("unknown-type", node[name].place, fix=suggest(as_text(kind), _TYPES), kind=as_text(kind))
        if kind == "array":
            properties[name]["items"] = {}
    return {"type": "object", "properties": properties, "required": list(properties)}


def _steps(path: str) -> list[Any]:
    """It is split before it is filled in, so that an argument with a point in it stays one step."""
    expressions = iter(_EXPRESSION.findall(path))
    steps = paths.parse(_EXPRESSION.sub("\0", path).replace("[\0]", ".\0"))
    return [re.sub("\0", lambda _: next(expressions), step) if isinstance(step, str) else str(step) for step in steps]


def _run(
    sets: Template | None, returns: Template | None, declared: Json | None, state: Json, given: Json, sample: Sample
) -> Any:
    """`declared` are the parameters of a tool in an environment, where the sample must not fill in a forgotten one."""

    def scope(seen: Json) -> Callable[[str], Any]:
        own = {} if declared is None else dict.fromkeys(declared, paths.MISSING) | {"state": seen}
        own |= {**given, "arguments": given}
        return lambda name: own[name] if name in own else sample.lookup(name)

    try:
        changes = plain(sets.render(scope(state))) if sets else []
        # They are tried on a copy first, so that a call that fails changes nothing.
        tried = OwnCopy(state) if changes else state
        for steps, value in changes:
            put(tried, steps, value)
        result = plain(returns.render(scope(tried))) if returns else None
    except (Absent, LookupError) as error:
        if (name := error.args[0]) in (declared or ()) and name not in given:
            raise WrongArguments(f"The argument {name} is missing.") from None
        raise Refusal(f"Nothing was found for {name}.") from None
    except Unmeasurable:
        for name, schema in (declared or {}).items():
            if name in given and schema.get("type") in ("number", "integer") and not is_number(given[name]):
                raise WrongArguments(f"The argument {name} must be a number.") from None
        raise
    for steps, value in changes:
        put(state, steps, value)
    return result


def written_tool(node: Node, suite: Suite) -> tuple[Tool, list[TargetTemplate]]:
    """With what its templates ask of a sample. Raises SuiteError."""
    parameters, problems = _parameters(node["parameters"]), suite.problems
    if node["sets"].value and not suite.world:
        problems.extend([lacks_its_key("sets").at(node["sets"].place)])
    changes = [[_steps(path) or [path], value.value] for path, value in node["sets"].entries()]
    sets = read_template(node["sets"], problems, changes) if changes else None
    returns = read_template(node["returns"], problems) if "returns" in node.value else None
    own = {"arguments", *parameters.get("properties", ()), *suite.state_names}
    for key, template in (("sets", sets), ("returns", returns)) if suite.world else ():
        for name in (template.names if template else set()) - own - suite.variables.keys():
            if meant := nearest(name, parameters.get("properties", ()), 0.85):
                problems.warn("misspelt-argument", node[key].place, fix=did_you_mean(meant), name=name)
    asked = [
        TargetTemplate(Template(f"{{{{ {name} }}}}"), node[key].place)
        for key, template in (("sets", sets), ("returns", returns))
        for name in dict.fromkeys(chain[0] for chain in (template.chains if template else ()) if chain[0] not in own)
    ]
    name, description = (as_text(node.value.get(key, "")) for key in ("name", "description"))
    run = partial(_run, sets, returns, parameters.get("properties", {}) if suite.world else None)
    return Tool(name, description, parameters, run, may_block=False, ends_turn=returns is None), asked
