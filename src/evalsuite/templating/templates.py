"""`{{ ... }}` in a suite: compiled once, with the names that it needs known before any call is made."""

import copy
import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from jinja2 import TemplateSyntaxError, meta, nodes

from evalsuite.i18n import say
from evalsuite.problems import BadValue, Unmeasurable, describe_exception, suggest
from evalsuite.templating import sandbox
from evalsuite.templating.filters import FILTERS
from evalsuite.templating.sandbox import ENVIRONMENT, Absent
from evalsuite.values import paths
from evalsuite.values.paths import MISSING
from evalsuite.values.quoting import is_blank, quote_apart

ENVIRONMENT.filters |= {function.__name__: function for function in FILTERS}

Scope = Callable[[str], Any]
"""Gives the value of a name, or MISSING."""
Chain = tuple[str, ...]


def is_template(value: Any) -> bool:
    if isinstance(value, str):
        return "{{" in value or "{%" in value
    if isinstance(value, dict | list):
        return any(map(is_template, value.values() if isinstance(value, dict) else value))
    return False


def _chain(node: nodes.Node) -> Chain | None:
    """`a.b["c"]` as ("a", "b", "c")."""
    if isinstance(node, nodes.Name):
        return (node.name,)
    if isinstance(node, nodes.Getattr) and (start := _chain(node.node)):
        return (*start, node.attr)
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const) and (start := _chain(node.node)):
        return (*start, node.arg.value) if isinstance(node.arg.value, str) else None
    return None


def _uses(node: nodes.Node, certain: bool = True) -> Iterator[tuple[Chain, bool]]:
    """Each chain that is used with no `default` or `is defined`, and whether it is evaluated on every path."""
    if chain := _chain(node):
        yield chain, certain
        return
    children = list(node.iter_child_nodes())
    if isinstance(node, nodes.Filter | nodes.Test) and node.name in ("default", "d", "defined", "undefined"):
        children = children[1:]
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
        children[0] = node.node.node
    branches = isinstance(node, nodes.CondExpr | nodes.If | nodes.And | nodes.Or | nodes.For)
    first = node.iter if isinstance(node, nodes.For) else children[0] if children else None
    for child in children:
        yield from _uses(child, certain and (not branches or child is first))


class _Text:
    """One text with braces in it."""

    def __init__(self, source: str) -> None:
        self.source = source
        try:
            tree = ENVIRONMENT.parse(source.strip())
            whole = self._whole_expression(tree)
            tree = tree if whole else ENVIRONMENT.parse(source)
            self.names = frozenset(meta.find_undeclared_variables(tree))
            self.uses = [use for use in _uses(tree) if use[0][0] in self.names]
            parts = [] if whole else [n for line in tree.body if isinstance(line, nodes.Output) for n in line.nodes]
            self.printed = [chain for part in parts if (chain := _chain(part))]
            self._name = whole.name if isinstance(whole, nodes.Name) else None
            self._loops = tree.find(nodes.For) is not None
            self.is_whole = whole is not None
            if whole:
                tree = nodes.Template([nodes.Assign(nodes.Name("result", "store"), whole, lineno=1)], lineno=1)
            self._compiled = None if self._name else ENVIRONMENT.from_string(sandbox.guarded(tree))
        except TemplateSyntaxError as error:
            raise _syntax_problem(error) from None
        except (RecursionError, SyntaxError, MemoryError):
            raise BadValue("bad-template.too-deep") from None

    @staticmethod
    def _whole_expression(tree: nodes.Template) -> nodes.Expr | None:
        if len(tree.body) == 1 and isinstance(output := tree.body[0], nodes.Output) and len(output.nodes) == 1:
            return None if isinstance(output.nodes[0], nodes.TemplateData) else output.nodes[0]
        return None

    @cached_property
    def comparison(self) -> "tuple[str, _Text] | None":
        """If the text ends in one comparison: its operator, and a template that gives its two sides."""
        tree = ENVIRONMENT.parse(self.source.strip())
        last = tree.body[-1].nodes[-1] if isinstance(tree.body[-1], nodes.Output) else None
        if not (isinstance(last, nodes.Compare) and len(last.ops) == 1):
            return None
        both = nodes.List([last.expr, last.ops[0].expr], lineno=1)
        tree.body[-1] = nodes.Assign(nodes.Name("result", "store"), both, lineno=1)
        sides = copy.copy(self)
        sides.is_whole, sides._compiled = True, ENVIRONMENT.from_string(sandbox.guarded(tree))
        return last.ops[0].op, sides

    def render(self, scope: Scope) -> Any:
        if self._compiled is None:
            assert self._name
            if (value := scope(self._name)) is MISSING:
                raise Absent(self._name)
            return value
        values = {name: value for name in self.names if (value := scope(name)) is not MISSING}
        if self._loops:
            values[sandbox.BUDGET] = sandbox.Budget()
        context = self._compiled.new_context({**ENVIRONMENT.globals, **values}, shared=True)
        try:
            text = sandbox.join_bounded(self._compiled.root_render_func(context))
            return sandbox.present(context.vars["result"]) if self.is_whole else text
        except (Absent, Unmeasurable):
            raise
        except Exception as error:
            raise Unmeasurable(
                say("error.template", source=self.source.strip(), why=describe_exception(error))
            ) from error


def _syntax_problem(error: TemplateSyntaxError) -> BadValue:
    if unknown := re.match(r"No filter named '(\w+)'", error.message or ""):
        return BadValue("unknown-filter", fix=suggest(unknown[1], ENVIRONMENT.filters), name=unknown[1])
    return BadValue("bad-template", message=(error.message or "").rstrip("."))


_compile_text = lru_cache(maxsize=4096)(_Text)


class Template:
    """A value (text, list or mapping) with templates anywhere inside it."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self._texts: list[_Text] = []
        self.render: Callable[[Scope], Any] = self._compile(source)
        self.names = frozenset[str]().union(*(text.names for text in self._texts))
        uses = [use for text in self._texts for use in text.uses]
        self.is_one_value = isinstance(source, str) and bool(self._texts) and self._texts[0].is_whole
        self.chains = list(dict.fromkeys(chain for chain, _ in uses))
        self._printed = {chain for text in self._texts for chain in text.printed}
        self._certain = list(dict.fromkeys(chain for chain, certain in uses if certain))

    def _compile(self, source: Any) -> Callable[[Scope], Any]:
        if not is_template(source):
            return lambda scope: source
        if isinstance(source, str):
            self._texts.append(text := _compile_text(source))
            return text.render
        if isinstance(source, list):
            items = [self._compile(item) for item in source]
            return lambda scope: [item(scope) for item in items]
        entries = {key: self._compile(item) for key, item in source.items()}
        return lambda scope: {key: item(scope) for key, item in entries.items()}

    def explain(self, scope: Scope) -> str | None:
        """What a comparison wanted and found, for someone who does not read templates."""
        if len(self._texts) != 1 or not (comparison := self._texts[0].comparison):
            return None
        (found, wanted), operator = comparison[1].render(scope), comparison[0]
        wanted, found = quote_apart(wanted, found)
        return say(f"formula.{operator}", wanted=wanted, found=found)

    def first_lacking(self, scope: Scope, ignoring: frozenset[str], blanks_too: bool = False) -> str | None:
        """The first value that rendering would surely need and the scope does not have."""
        for chain in self._certain:
            if chain[0] not in ignoring:
                value = paths.follow(scope(chain[0]), chain[1:])
                if value is MISSING or (blanks_too and chain in self._printed and is_blank(value)):
                    return ".".join(chain)
        return None
