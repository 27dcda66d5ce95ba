"""New values as YAML, written as a person would write them."""

import re
import sys
from typing import Any

import yaml

from evalsuite.documents.yaml_reader import unquoted_value
from evalsuite.text.structures import WrittenFloat

_TEXT = "tag:yaml.org,2002:str"
_TAKEN_FOR_A_SLIP = re.compile("^[“”‘]|^[A-Za-z_][\\w.]*：")
_OTHER_BREAKS = re.compile("[\r\x85\u2028\u2029]")
_SHORT = 80
_resolver = yaml.resolver.Resolver()


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def choose_scalar_style(self) -> str:
        """People know double quotes better, but a pattern's backslashes would have to be doubled in them."""
        event: Any = self.event
        if event.style == "|" and event.value.replace("\n", "").isprintable() and event.value.strip():
            return "|"  # also with a space at the end of a line, which PyYAML would quote
        chosen: str = super().choose_scalar_style()
        is_open = chosen == "'" and event.style != "'" and not re.search(r'["\\]', event.value)
        return '"' if is_open else chosen


def _scalar(value: Any, style: str, in_brackets: bool) -> yaml.Node:
    if not isinstance(value, str):
        text = "null" if value is None else str(value) if isinstance(value, WrittenFloat) else repr(value).lower()
        return yaml.ScalarNode(_resolver.resolve(yaml.ScalarNode, text, (True, False)), text)  # type: ignore[no-untyped-call]
    if _OTHER_BREAKS.search(value) or ("\n" in value and (in_brackets or value.endswith("\n\n"))):
        style = '"'
    elif "\n" in value:
        style = "|"
    elif style in ("|", ">") and in_brackets:
        style = ""
    needs_quotes = unquoted_value(value) != value or _TAKEN_FOR_A_SLIP.search(value)
    needs_quotes = needs_quotes or (in_brackets and re.search("[，、]", value))
    return yaml.ScalarNode(_TEXT, value, style=style or ('"' if needs_quotes else None))


def _is_short(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return len(str(value)) < _SHORT and not any(isinstance(item, dict | list) or "\n" in str(item) for item in items)


def _node(value: Any, in_brackets: bool, style: str = "", is_outermost: bool = False) -> yaml.Node:
    if not isinstance(value, dict | list):
        return _scalar(value, style, in_brackets)
    flow = in_brackets or (not is_outermost and _is_short(value))
    if isinstance(value, list):
        return yaml.SequenceNode("tag:yaml.org,2002:seq", [_node(item, flow) for item in value], flow_style=flow)
    pairs = [(_scalar(key, "", True), _node(item, flow)) for key, item in value.items()]
    return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=flow)


def _written(node: yaml.Node, width: int = sys.maxsize) -> str:
    return str(yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=width)).removesuffix("\n")


def in_brackets(value: Any, style: str = "") -> str:
    """On one line, fit to stand anywhere. `style` is the quote that a text had before."""
    return _written(_list_of(_node(value, True, style), flow=True))[1:-1]


def _list_of(item: yaml.Node, flow: bool) -> yaml.Node:
    return yaml.SequenceNode("tag:yaml.org,2002:seq", [item], flow_style=flow)


def as_lines(value: Any, style: str = "", *, may_be_short: bool = False) -> list[str]:
    """For outside brackets. A collection starts at the margin, and the lines of a text are indented under it."""
    node = _node(value, False, style, is_outermost=not may_be_short)
    if isinstance(value, dict | list):
        return _written(node).split("\n")
    return _written(_list_of(node, flow=False), 100 if style == ">" else sys.maxsize).removeprefix("- ").split("\n")
