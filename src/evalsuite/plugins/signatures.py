"""A function's signature as the schema of its options, and its docstring as their help.

After its first paragraph, a docstring may describe options, one a line: `name: Meaning. Example: value`.
"""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import yaml

from evalsuite.values import kinds
from evalsuite.values.jsonio import plain
from evalsuite.values.kinds import Schema

_BY_TYPE: dict[Any, Schema] = {str: kinds.TEXT, int: kinds.INTEGER, float: kinds.NUMBER, bool: kinds.BOOLEAN}
_PLACEHOLDERS: dict[Any, Any] = {"integer": 1, "number": 1, "boolean": True, "texts": ["text"], "mapping": {}}
_OPTION_LINE = re.compile(r"^\s*(\w+): (.+?)(?: Example: (.+))?$", re.MULTILINE)


def summary(function: Callable[..., Any]) -> str:
    return " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())


def _schema_of(annotation: Any) -> Schema:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        return next((extra for extra in arguments[1:] if isinstance(extra, dict)), None) or _schema_of(arguments[0])
    if origin in (Union, UnionType):
        others = [argument for argument in arguments if argument is not NoneType]
        return _schema_of(others[0]) if len(others) == 1 else {}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (list, Sequence, tuple, set):
        items = _schema_of(arguments[0]) if arguments else {}
        return kinds.TEXTS if items is kinds.TEXT else {"type": "array", "items": items}
    if origin in (dict, Mapping):
        return kinds.MAPPING
    return _BY_TYPE.get(origin, {})


def options_schema(function: Callable[..., Any], skip: int) -> Schema:
    hints = get_type_hints(function, include_extras=True)
    documented = {name: rest for name, *rest in _OPTION_LINE.findall(inspect.getdoc(function) or "")}
    properties: dict[str, Schema] = {}
    required = []
    for parameter in list(inspect.signature(function).parameters.values())[skip:]:
        # A name that starts with `_` is filled in by evalsuite, not by the suite.
        if parameter.name[0] == "_" or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        name, default = parameter.name, parameter.default
        schema = dict(_schema_of(hints.get(name, type(default))))
        if default is parameter.empty:
            required.append(name)
        elif default is not None:
            schema["default"] = plain(default)
        description, example = documented.get(name, ("", ""))
        schema["description"] = description or schema.get("description") or f"The `{name}` of `{function.__name__}`."
        if example:
            schema["examples"] = [yaml.load(example, getattr(yaml, "CSafeLoader", yaml.SafeLoader))]
        elif "examples" not in schema:
            placeholder = schema["enum"][-1] if "enum" in schema else _PLACEHOLDERS.get(schema.get("x-kind"), "text")
            schema["examples"] = [schema.get("default", placeholder)]
        properties[name] = schema
    return kinds.section(properties, *required)
