"""Google ADK's eval sets, in their three layouts. docs/adk.md says what becomes of each part."""

import re
from collections.abc import Iterator
from typing import Any

from evalsuite.i18n import say
from evalsuite.importers.moved import USUAL_JUDGE, CannotMove, Json, Moved, as_plain_text, unique
from evalsuite.text.structures import is_number

USUAL_CRITERIA = {"tool_trajectory_avg_score": 1.0, "response_match_score": 0.8}
_MATCH_TYPES: dict[str, Json] = {
    "EXACT": {"order": "in_order", "extra_calls": False},
    "IN_ORDER": {"order": "in_order"},
    "ANY_ORDER": {},
}
_NO_REFERENCE = "-"
"""It has no word, so it scores 0, as a turn without a reference does in ADK."""
_THEIR_OWN = ("args", "tool_input", "state", "initial_state")
"""Their keys are the agent's."""


def is_an_eval_set(data: Any) -> bool:
    if isinstance(data, dict):
        return "eval_cases" in data or "evalCases" in data
    return (
        isinstance(data, list)
        and bool(data)
        and all(isinstance(one, dict) and one.keys() & {"query", "data"} for one in data)
    )


def _in_snake_case(value: Any, key: str = "") -> Any:
    if isinstance(value, dict) and key not in _THEIR_OWN:
        names = {re.sub(r"(?<=[a-z])([A-Z])", r"_\1", name).lower(): item for name, item in value.items()}
        return {name: _in_snake_case(item, name) for name, item in names.items() if item is not None}
    return [_in_snake_case(item) for item in value] if isinstance(value, list) else value


def _text_of(content: Json | None) -> str:
    return "\n".join(
        part["text"] for part in (content or {}).get("parts", ()) if part.get("text") and not part.get("thought")
    )


def _turn(written: Json) -> Json:
    if "query" in written:
        turn = {"input": written["query"], "expected": written.get("reference")}
        calls = [
            {"name": one.get("tool_name"), "args": one.get("tool_input")}
            for one in written.get("expected_tool_use", ())
        ]
    else:
        turn = {"input": _text_of(written.get("user_content")), "expected": _text_of(written.get("final_response"))}
        between = written.get("intermediate_data", {})
        parts = (
            part for event in between.get("invocation_events", ()) for part in event.get("content", {}).get("parts", ())
        )
        calls = between.get("tool_uses") or [part["function_call"] for part in parts if "function_call" in part]
    turn["expected_tool_calls"] = [{"name": call.get("name"), "arguments": call.get("args") or {}} for call in calls]
    return {key: value for key, value in turn.items() if key == "input" or value not in (None, "")}


def _cases(data: Any, name: str) -> Iterator[tuple[str, Json, Json | None]]:
    """Each with its name and its session's state."""
    if isinstance(data, dict):
        for case in data["eval_cases"]:
            yield str(case.get("eval_id") or name), case, case.get("session_input", {}).get("state")
    elif "query" in data[0]:
        yield name, {"conversation": data}, None
    else:
        for case in data:
            start = case.get("initial_state") or case.get("initial_session") or {}
            state = (
                start.get("session") or start.get("state") or (None if start.keys() & {"session", "state"} else start)
            )
            yield str(case.get("name") or name), {"conversation": case["data"], "session_input": start}, state


def _check_for(name: str, criterion: Json, threshold: float) -> Json:
    if name == "tool_trajectory_avg_score":
        how = criterion.get("match_type", 0)
        how = list(_MATCH_TYPES)[how] if how in range(3) else re.sub("[- ]", "_", str(how).strip().upper())
        strict = {"extra_arguments": False, "case_sensitive": True, "partial_credit": False}
        lenient = {"ignore_arguments": "true"} if criterion.get("ignore_args") else {}
        return {
            "tool_call_args_match": {"name": name, **_MATCH_TYPES.get(how, _MATCH_TYPES["EXACT"]), **strict, **lenient}
        }
    if name == "response_match_score":
        return {"rouge": {"name": name, "stem": True, "min": threshold or 0.5}}
    raise CannotMove(say("moved.no-check"))


def _judge_of(criterion: Json, threshold: float) -> Json:
    rubrics = (f"- {one.get('rubric_content', {}).get('text_property', '')}" for one in criterion["rubrics"])
    prompt = "\n".join(["Score the share of these that hold:", *rubrics])
    return {"prompt": as_plain_text(prompt)} | ({"min": threshold} if threshold else {})


def _add_criterion(name: str, given: Any, turns: list[Json], moved: Moved) -> None:
    criterion = given if isinstance(given, dict) else {"threshold": given}
    threshold: Any = criterion.get("threshold")
    if not is_number(threshold) or not 0 <= threshold <= 1:
        raise CannotMove(say("moved.no-check"))
    weight = {} if threshold else {"weight": 0}
    if name == "final_response_match_v2":
        moved.settings["judge_model"] = USUAL_JUDGE
        for turn in (turn for turn in turns if "expected" in turn):
            rubric = as_plain_text(f"The answer says the same as this reference, in any words: {turn['expected']}")
            turn.setdefault("checks", []).append({"rubric": {"rubric": rubric, "name": name} | weight})
    elif name.startswith("rubric_based_") and criterion.get("rubrics") and "multi_turn" not in name:
        moved.settings["judge_model"] = USUAL_JUDGE
        moved.settings.setdefault("judges", {})[name] = _judge_of(criterion, threshold)
        for turn in turns:
            turn.setdefault("checks", []).append({"judge": {"judge": name, "name": name} | weight})
    else:
        ((kind, options),) = _check_for(name, criterion, threshold).items()
        for turn in turns if kind == "rouge" else ():
            turn.setdefault("expected", _NO_REFERENCE)
        if kind == "tool_call_args_match" and options.get("extra_calls", True):
            options["when"] = "{{ expected_tool_calls }}"  # in ADK, any calls fit an empty list
        moved.settings.setdefault("checks", []).append({kind: options | weight})
    if threshold:
        moved.settings.setdefault("scorer", {"turn_average": {}})["turn_average"][name] = threshold


def from_adk(data: Any, name: str, config: Any, target: str) -> Moved:
    """`config` is the content of test_config.json."""
    moved, taken = Moved({"target": {"python": target}}), set[str]()
    for title, case, state in _cases(_in_snake_case(data), name):
        taken.add(
            own := unique(re.sub(r"(?:\.(?:test|evalset))?\.json$", "", re.split(r"[/\\]", title)[-1]) or name, taken)
        )
        for key in filter(case.get, ("conversation_scenario", "final_session_state", "rubrics")):
            moved.lose(key, own, say("moved.no-key"))
        if case.get("session_input", {}).get("events"):
            moved.lose("events", own, say("moved.no-key"))
        for number, turn in enumerate(case.get("conversation", ()), 1):
            if turn.get("rubrics"):
                moved.lose("rubrics", f"{own}[{number}]", say("moved.no-key"))
            if any(part.keys() - {"text", "thought"} for part in turn.get("user_content", {}).get("parts", ())):
                moved.lose("user_content", f"{own}[{number}]", say("moved.only-text"))
        if turns := list(map(_turn, case.get("conversation", ()))):
            moved.samples.append({"id": own, **({"vars": {"session_state": state}} if state else {}), "turns": turns})
    settings = _in_snake_case(config or {"criteria": USUAL_CRITERIA})
    for key in sorted(settings.keys() - {"criteria", "custom_metrics"}) if "criteria" in settings else ():
        moved.lose(key, "test_config.json", say("moved.no-key"))
    for criterion, given in settings.get("criteria", settings).items():
        try:
            if criterion in settings.get("custom_metrics", ()):
                raise CannotMove(say("moved.code"))
            _add_criterion(criterion, given, [turn for sample in moved.samples for turn in sample["turns"]], moved)
        except CannotMove as why:
            moved.lose(criterion, "test_config.json", why)
    for sample in moved.samples if "scorer" not in moved.settings else ():
        moved.leave_to_people(sample)
    return moved
