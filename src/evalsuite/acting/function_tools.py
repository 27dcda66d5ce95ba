"""Tools from a Python file: its public functions whose first parameter is `state`."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import ModuleType
from typing import Any, get_type_hints

from evalsuite.acting.tool import Json, Tool, WrongArguments
from evalsuite.records.sample import Sample
from evalsuite.values.jsonio import plain


def _inlined(schema: Any, definitions: Json, depth: int = 0) -> Any:
    """Not every model's API follows references, and none has a use for titles."""
    if isinstance(schema, list):
        return [_inlined(item, definitions, depth) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(reference := schema.get("$ref"), str):
        return _inlined(definitions[reference.rpartition("/")[2]], definitions, depth + 1) if depth < 5 else {}
    kept = {
        key: part for key, part in schema.items() if key != "$defs" and not (key == "title" and isinstance(part, str))
    }
    return {key: _inlined(part, definitions, depth) for key, part in kept.items()}


def _schema_of(annotation: Any) -> Json:
    from msgspec.json import schema

    try:
        found = annotation.model_json_schema() if hasattr(annotation, "model_json_schema") else schema(annotation)
    except TypeError:
        return {}
    described: Json = _inlined(found, found.get("$defs", {}))
    return {"items": {}} | described if described.get("type") == "array" else described


def _run(function: Callable[..., Any], signature: inspect.Signature, state: Json, given: Json, sample: Sample) -> Any:
    try:
        # A copy, or a tool that stores an argument would tie the state to the transcript.
        bound = signature.bind(state, **plain(given))
    except TypeError as error:
        raise WrongArguments(f"The arguments are wrong: {error}.") from None
    result = function(*bound.args, **bound.kwargs)
    if inspect.iscoroutine(result):
        with ThreadPoolExecutor(1) as thread:  # this one may be running an event loop already
            return thread.submit(asyncio.run, result).result()
    return result


def _tool(name: str, function: Callable[..., Any]) -> Tool:
    signature = inspect.signature(function)
    try:
        hints = get_type_hints(function)
    except NameError:  # a type that is imported only for type checkers
        hints = {}
    named = [p for p in list(signature.parameters.values())[1:] if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    parameters = {
        "type": "object",
        "properties": {p.name: _schema_of(hints.get(p.name, Any)) for p in named},
        "required": [p.name for p in named if p.default is p.empty],
    }
    seen = inspect.Signature([p.replace(annotation=hints.get(p.name, p.empty)) for p in named])
    return Tool(name, inspect.getdoc(function) or "", parameters, partial(_run, function, signature), signature=seen)


def tools_in(module: ModuleType) -> list[Tool]:
    return [
        _tool(name, value)
        for name, value in vars(module).items()
        if inspect.isfunction(value) and name[0] != "_" and list(inspect.signature(value).parameters)[:1] == ["state"]
    ]
