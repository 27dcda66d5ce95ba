"""Checks on the state that the agent left its environment in."""

from collections.abc import Iterable
from typing import Annotated, Any

from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Doubted, Result, Trial, world_of
from evalsuite.problems import BadValue, caution
from evalsuite.records.acting import Change
from evalsuite.records.changes import differences, path_text
from evalsuite.values import kinds, paths
from evalsuite.values.quoting import as_text, first_few, quote_apart

_MOST_SHOWN = 8


def _worded(difference: Change) -> str:
    """Its `before` is what was wanted."""
    asked_for, got = quote_apart(difference.before, difference.after)
    if difference.kind == "added":
        asked_for = say("state.nothing")
    elif difference.kind == "removed":
        got = say("state.nothing")
    return say("state.differs", path=path_text(difference.path), wanted=asked_for, found=got)


def _reason(found: list[Change]) -> str:
    shown, more = say("word.semicolon").join(map(_worded, found[:_MOST_SHOWN])), len(found) - _MOST_SHOWN
    return say("word.and-more", shown=shown, more=more) if more > 0 else shown


def _at(path: str, wanted: Any, state: dict[str, Any], is_a_cell: bool) -> Iterable[Change]:
    found = paths.lookup(state, path)
    if found is paths.MISSING:
        return [] if wanted is None else [Change([path], "removed", before=wanted)]
    if wanted is None:
        return [] if found is None else [Change([path], "added", after=found)]
    # A cell has no type, so its 1042 may be the number or the text.
    return [] if is_a_cell and as_text(wanted) == found else differences(wanted, found, [path])


def _needs_paths(options: dict[str, Any], negate: bool) -> None:
    if not options["values"]:
        raise BadValue("cannot-fail.no-paths")


@register(
    "check",
    shorthand=False,
    from_sample=("values", "expected_state"),
    validate=_needs_paths,
    reads_state=True,
    gives_way=True,
)
def expected_state(trial: Trial, *, values: Annotated[dict[str, Any], kinds.MAPPING]) -> Result:
    """At the end, each path into the state has its value. The score is the share that do.

    values: Paths with their values, where null means absent. Default: the sample's `expected_state`. Example: {a.b: 1}
    """
    state = trial.state
    by_path = [list(_at(path, wanted, state, trial._sample.origin.has_cells)) for path, wanted in values.items()]
    found = [difference for own in by_path for difference in own]
    reason = _reason(found) or say("state.as-expected", paths=first_few(list(values)))
    return Result(not found, by_path.count([]) / len(by_path), reason)


@register("check", shorthand=False, from_sample=("_expected", "expected_tool_calls"), reads_state=True, gives_way=True)
def same_state(trial: Trial, *, _expected: list[dict[str, Any]]) -> Result:
    """The state ends as the sample's `expected_tool_calls` would leave it, by whatever route."""
    found = list(differences(world_of(trial).expected_state(trial._sample, _expected), trial.state))
    reason, names = _reason(found) or say("state.same"), [call["name"] for call in _expected]
    if names and not any(map(world_of(trial).has_tool, names)):
        warning = caution("no-expected-change", trial._sample.place("expected_tool_calls"), instance=first_few(names))
        return Doubted(not found, None, reason, warning=warning)
    return Result(not found, None, reason)
