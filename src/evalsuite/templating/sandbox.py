"""The Jinja environment for users' templates: no access to Python, and bounded work."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from jinja2 import StrictUndefined, Undefined, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.problems import BadValue, Unmeasurable
from evalsuite.text.structures import is_number
from evalsuite.values.jsonio import readable
from evalsuite.values.quoting import as_text

BUDGET = "_budget"
_PADDING_METHODS = {"center", "ljust", "rjust", "zfill", "expandtabs", "to_bytes", "translate"}
_PADDING_FILTERS = ("center", "indent", "wordwrap", "batch", "slice", "random", "pprint")
_WIDE_FORMAT = re.compile(r"[%:][^a-zA-Z}]{0,9}(\d{5}|\*|\{)")


class Absent(Exception):
    """A template used a value that is not there."""

    def __init__(self, name: str, why: str | None = None) -> None:
        super().__init__(name)
        self.name, self.why = name, why


def _too_much() -> NoReturn:
    raise Unmeasurable(say("error.template-work", steps=limits.TEMPLATE_STEPS, characters=limits.TEMPLATE_CHARACTERS))


class Missing(StrictUndefined):
    """Lets `a.b.c | default(1)` through, and stops any other use of what is missing."""

    __slots__ = ()

    def _fail_with_undefined_error(self, *args: Any, **kwargs: Any) -> NoReturn:
        name = self._undefined_name
        shown = say("error.such-item") if name is None else f"[{name}]" if isinstance(name, int) else str(name)
        # Jinja's own hints, which come with no name, are in its words and not ours.
        raise Absent(shown, None if name is None else self._undefined_hint)


# Jinja binds its operators to its own method, so each is pointed at ours.
for _name, _method in (vars(Undefined) | vars(StrictUndefined)).items():
    if _method is Undefined._fail_with_undefined_error:
        setattr(Missing, _name, Missing._fail_with_undefined_error)
Missing.__repr__ = Missing._fail_with_undefined_error  # type: ignore[method-assign, assignment]


class Budget:
    """Counts the loop steps of one rendering."""

    def __init__(self) -> None:
        self.steps = 0

    def __call__(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.steps += 1
            if self.steps > limits.TEMPLATE_STEPS:
                _too_much()
            yield item


def bounded(value: Any) -> Any:
    if isinstance(value, str | list | tuple) and len(value) > limits.TEMPLATE_CHARACTERS:
        _too_much()
    if isinstance(value, int) and value.bit_length() > 10_000:
        _too_much()
    return value


def join_bounded(parts: Iterable[Any], separator: str = "") -> str:
    texts, size = [], 0
    for part in parts:
        texts.append(text := as_text(present(part)))
        if (size := size + len(text) + len(separator)) > limits.TEMPLATE_CHARACTERS:
            _too_much()
    return separator.join(texts)


def present(value: Any) -> Any:
    """The value with nothing lazy or missing left inside it."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, list | tuple | range | Iterator | type({}.keys()) | type({}.values())):
        return [present(item) for item in value]
    return value


class _Guards(NodeTransformer):
    """Rewrites a parsed template so that loops are counted and growing values are measured."""

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        banned = nodes.Macro | nodes.CallBlock | nodes.Import | nodes.FromImport | nodes.Include | nodes.Extends
        if isinstance(node, banned | nodes.Block | nodes.AssignBlock | nodes.FilterBlock) or (
            isinstance(node, nodes.For) and node.recursive
        ):
            raise BadValue("bad-template.statement")
        method = node.node if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr) else None
        self.generic_visit(node)
        if isinstance(node, nodes.Call) and method:
            node.node = method
        if isinstance(node, nodes.Getattr):
            # `data.items` is the key "items", never the method of that name.
            return nodes.Getitem(node.node, nodes.Const(node.attr), "load", lineno=node.lineno)
        if isinstance(node, nodes.For):
            node.iter = nodes.Call(nodes.Name(BUDGET, "load"), [node.iter], [], None, None, lineno=node.lineno)
        if isinstance(node, nodes.Concat | nodes.Add):
            return nodes.Filter(node, "_bounded", [], [], None, None, lineno=node.lineno)
        return node


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Undefined):
            return obj
        if isinstance(obj, dict):
            key = str(argument) if type(argument) is int and argument not in obj else argument  # JSON's keys are text
            return obj[key] if key in obj else self.undefined(obj=obj, name=argument)
        if isinstance(obj, str | list) and isinstance(argument, str):
            return self.undefined(obj=obj, name=argument)
        return super().getitem(obj, argument)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Undefined):
            return obj
        if isinstance(obj, str) and attribute in ("format", "format_map") and _WIDE_FORMAT.search(obj):
            _too_much()
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and is_number(left) and is_number(right) and abs(right) > 1000:
            _too_much()
        if operator == "*" and (isinstance(left, str | list | tuple) or isinstance(right, str | list | tuple)):
            items, times = (right, left) if isinstance(left, int) else (left, right)
            if isinstance(times, int) and len(as_text(items)) * times > limits.TEMPLATE_CHARACTERS:
                _too_much()
        if operator == "%" and isinstance(left, str) and _WIDE_FORMAT.search(left):
            _too_much()
        return bounded(super().call_binop(context, operator, left, right))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(function, Undefined):
            function._fail_with_undefined_error()
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        if name in _PADDING_METHODS:
            raise Unmeasurable(say("error.not-in-templates", name=name))
        if isinstance(owner, str) and name == "replace":
            return _replace(owner, *args)
        if isinstance(owner, str) and name == "join":
            return join_bounded(args[0], owner)
        return super().call(context, function, *args, **kwargs)


def _replace(value: Any, before: Any, after: Any, count: int = -1) -> str:
    text, old, new = str(value), str(before), str(after)
    if text.count(old) * len(new) > limits.TEMPLATE_CHARACTERS:
        _too_much()
    return text.replace(old, new, count)


def _join(items: Iterable[Any], d: str = "", attribute: str | None = None) -> str:
    return join_bounded((ENVIRONMENT.getitem(item, attribute) if attribute else item for item in items), str(d))


def _format(text: Any, *values: Any) -> str:
    return str(text) % values if not _WIDE_FORMAT.search(str(text)) else _too_much()


ENVIRONMENT = _Sandbox(
    undefined=Missing,
    optimized=False,
    keep_trailing_newline=True,
    # `{#` is ordinary text in a prompt.
    comment_start_string="\0{#",
    finalize=lambda value: "" if value is None else as_text(present(value)),
)
for _name in _PADDING_FILTERS:
    del ENVIRONMENT.filters[_name]
ENVIRONMENT.filters |= {"_bounded": bounded, "replace": _replace, "join": _join, "format": _format}
ENVIRONMENT.filters["tojson"] = lambda value, indent=None: readable(present(value))
# What is missing is neither none nor "not none": either answer would let a field that was left out pass.
ENVIRONMENT.tests["none"] = lambda value: (present(value) if isinstance(value, Undefined) else value) is None
ENVIRONMENT.globals = {name: ENVIRONMENT.globals[name] for name in ("range", "dict", "namespace")}


def guarded(tree: nodes.Template) -> nodes.Template:
    _Guards().visit(tree)
    tree.set_environment(ENVIRONMENT)
    return tree
