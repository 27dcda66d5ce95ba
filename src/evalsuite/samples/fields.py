"""Each field of a sample: its schema, its help, and how its value is read."""

from typing import Any

from evalsuite import limits
from evalsuite.i18n import say
from evalsuite.problems import BadValue, Problem, mistake, suggest
from evalsuite.records.messages.chat import ARGUMENT_KEYS, TOOL_NAME
from evalsuite.records.sample import ACTING_FIELDS, EXPECTATIONS
from evalsuite.text.structures import structure_or_text
from evalsuite.values import kinds, spellings
from evalsuite.values.kinds import Schema, about, kind
from evalsuite.values.quoting import as_text, quote

_CALL_KEYS = ("name", *ARGUMENT_KEYS, "id", "type", "result")
_ANYTHING = ["string", "number", "boolean", "array", "object", "null"]


def _read_calls(value: Any) -> list[Any]:
    if isinstance(value, int | float):
        raise BadValue("bad-tool-call", call=quote(value))
    is_none = isinstance(value, str) and value.strip().lower() in ("none", "null", "n/a", "-", "无")
    return [] if is_none else kinds.split_cell(structure_or_text(value))


def _read_expected_call(call: Any) -> dict[str, Any]:
    if isinstance(call, str) and TOOL_NAME.fullmatch(call):
        return {"name": call}
    if not isinstance(call, dict):
        raise BadValue("bad-tool-call", call=quote(call))
    call = call["function"] if isinstance(call.get("function"), dict) else call
    for key in call:
        if key not in _CALL_KEYS:
            raise BadValue(
                "bad-tool-call.key", fix=suggest(key, ("name", "arguments"), say("bad-tool-call.fix")), key=key
            )
    if not call.get("name"):
        raise BadValue("bad-tool-call.no-name", fix=say("bad-tool-call.fix"))
    arguments = next((call[key] for key in ARGUMENT_KEYS if call.get(key) is not None), None)
    name = kinds.read_filled_text(call["name"])
    return {"name": name} if arguments is None else {"name": name, "arguments": kinds.read_mapping(arguments)}


def _read_expected_calls(value: Any) -> list[dict[str, Any]]:
    return [_read_expected_call(call) for call in _read_calls(value)]


def _read_ground_truth(value: Any) -> dict[str, Any]:
    truth = kinds.read_mapping(value)
    return truth["detail"] | truth if isinstance(truth.get("detail"), dict) else truth


def _read_script(value: Any) -> dict[str, list[Any]]:
    script = {k: v if isinstance(v, list) else [v] for k, v in kinds.read_mapping(value).items()}
    for marker, replies in script.items():
        if not marker.strip() or not replies or None in replies:
            raise BadValue("bad-script", marker=marker)
    return script


def _read_list(value: Any) -> list[Any]:
    if not isinstance(value := structure_or_text(value), list):
        raise BadValue("not-a-list", found=kinds.describe(value))
    return value


def _read_turns(value: Any) -> list[Any]:
    return [turn if isinstance(turn, dict) else {"input": turn} for turn in kinds.split_plainly(value)]


def _read_input(value: Any) -> Any:
    return value if isinstance(value, dict | list) else str(as_text(value))


def read_rubric(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(f"- {kinds.read_filled_text(line)}" for line in value)
    return kinds.read_filled_text(value)


def _read_count(value: Any) -> int:
    return int(kinds.read_amount(kinds.read_integer(value)))


def _read_name(value: Any) -> str:
    return (value if type(value) is str else kinds.read_text(value)).strip()


def _read_simulated_user(value: Any) -> dict[str, Any]:
    # A cell may hold the mapping as JSON.
    given = value if isinstance(value := structure_or_text(value), dict) else {"goal": value}
    for key in given.keys() - _USER["properties"].keys():
        raise BadValue("unknown-key", fix=suggest(key, _USER["properties"]), key=key)
    turns = kinds.read_integer(given.get("max_turns", _USUAL_TURNS))
    if not 1 <= turns <= limits.SIMULATED_TURNS:
        raise BadValue("out-of-range.turns", most=limits.SIMULATED_TURNS)
    return {"goal": read_rubric(given.get("goal")), "max_turns": turns}


def lacks_its_key(name: str) -> Problem:
    if ACTING_FIELDS.get(name) == "user_model":
        return mistake("no-user-model")
    return mistake("no-environment", name=name)


_AS_WRITTEN = kind("as-written", lambda value: value, _ANYTHING)
_INPUT = kind("input", _read_input, _ANYTHING)
_LIST = kind("list", _read_list, ["array", "string"], pattern=spellings.LIST)
_COUNT = kind("count", _read_count, ["integer", "string"], minimum=0, pattern=spellings.INTEGER)
_NAME = kind("name", _read_name, ["string", "number", "boolean"])
_WORDS = kinds.TERMS
_TAGS = kind("tags", lambda value: list(dict.fromkeys(kinds.read_terms(value))), _WORDS["type"], items=_WORDS["items"])
RUBRIC = kind("rubric", read_rubric, kinds.TEXTS["type"][:-1], items=kinds.FILLED_TEXT, pattern=spellings.FILLED)
_REPLIES = {"type": kinds.FILLED["type"], "minItems": 1, "items": {"type": kinds.FILLED["type"]}}
_EXPECTED_CALL = {
    "pattern": r"^\s*(?:[\[{]|-?\s*$|(?:[-*•] )?[^\x00-/:-@][^%]*$)",
    "propertyNames": {"enum": ["function", *_CALL_KEYS]},
    "properties": {
        "name": about({**kinds.FILLED_TEXT, "not": {"enum": [0, False]}}, "The tool's name.", "GetWeather"),
        "arguments": about(
            {**kinds.MAPPING, "type": ["object", "string", "null"]},
            "The arguments that the call must have.",
            {"city": "Oslo"},
        ),
    },
    "anyOf": [{"required": ["name"]}, {"required": ["function"]}],
}
_EXPECTED_CALLS: Schema = {
    **_EXPECTED_CALL,
    "items": {**_EXPECTED_CALL, "type": ["string", "object"], "not": {"type": "string", "pattern": spellings.BLANK}},
}
_USUAL_TURNS = 10
_USER = kinds.section(
    {
        "goal": about(RUBRIC, "What the user wants, knows, and is like.", "You want your money back for order 1042."),
        "max_turns": about(
            {**kinds.INTEGER, "minimum": 1, "maximum": limits.SIMULATED_TURNS},
            "The trial fails if the user is not done after this many turns.",
            5,
            default=_USUAL_TURNS,
        ),
    },
    "goal",
)
_CALL = {"name": "GetWeather", "arguments": {"city": "Oslo"}}

SCHEMAS: dict[str, Schema] = {
    "id": about(_NAME, "A unique name. Without one, it is derived from the input.", "refund-late"),
    "input": about(_INPUT, "What the agent is asked: text, a mapping, or a list of messages.", "Can I return it?"),
    "turns": about(
        kind("turns", _read_turns, ["array", "string"]),
        "A scripted conversation. Each turn has an `input`, and may have expectations and `checks` of its own.",
        [{"input": "I am Ada"}, {"input": "Who am I?", "must_mention": ["Ada"]}],
    ),
    "expected": about(_AS_WRITTEN, "The reference answer, or a list of acceptable texts.", "30 days"),
    "expected_tool_calls": about(
        kind("expected-calls", _read_expected_calls, ["array", "string", "object"], **_EXPECTED_CALLS),
        "The calls that `tool_call_args_match` looks for. An empty list forbids all calls.",
        [_CALL],
    ),
    "must_mention": about(_WORDS, "Words that must all be in the answer.", ["30 days", "receipt"]),
    "must_not_mention": about(_WORDS, "Words that must not be in the answer.", ["guarantee"]),
    "must_call": about(_WORDS, "Tools that must all be called.", ["look_up_order"]),
    "must_not_call": about(_WORDS, "Tools that must not be called.", ["refund"]),
    "rubric": about(RUBRIC, "A sentence that `judge_model` must find true of the answer.", "It apologises once."),
    "context": about(_AS_WRITTEN, "Retrieved or source text, for judges.", "Returns are free for 30 days."),
    "ground_truth": about(
        kind("ground-truth", _read_ground_truth, ["object", "string"], pattern=spellings.MAPPING),
        "Facts for templates and presets. Keys under `detail` are also found directly.",
        {"primary_category": "DB_POOL_EXHAUSTED"},
    ),
    "vars": about(kinds.MAPPING, "Values for templates; they override the suite's.", {"city": "Oslo"}),
    "mock_responses": about(
        kind("script", _read_script, ["object", "string"], pattern=spellings.MAPPING, additionalProperties=_REPLIES),
        "Scripted model replies, listed under a marker that appears in the prompt.",
        {"You are the planner": ["a draft", "the final plan"]},
    ),
    "initial_state": about(kinds.MAPPING, "What differs from the `environment`'s state at the start.", {"balance": 5}),
    "expected_state": about(
        kinds.MAPPING,
        "Paths into the state, each with the value that it must end with.",
        {"orders.1042.status": "refunded"},
    ),
    "simulated_user": about(
        kind(
            "simulated-user",
            _read_simulated_user,
            ["string", "object", "array", "number", "boolean"],
            items=kinds.FILLED_TEXT,
            **{k: v for k, v in _USER.items() if k != "type"},
        ),
        "The goal and manner of a user, whom `user_model` plays.",
        "You want your money back for order 1042.",
    ),
    "description": about(_AS_WRITTEN, "A note for people.", "From ticket T-41"),
    "tags": about(_TAGS, "Labels to filter by and to break results down by.", ["refunds", "zh"]),
    "checks": about(_AS_WRITTEN, "Checks for this sample, added to the suite's.", ["non_empty"]),
    "output": about(_AS_WRITTEN, "A recorded answer: text or structured data.", "Within 30 days."),
    "messages": about(_LIST, "A recorded conversation.", [{"role": "assistant", "content": "Within 30 days."}]),
    "tool_calls": about(
        kind("calls", _read_calls, ["array", "string", "object"]),
        "Recorded tool calls, each with `name`, and perhaps `arguments`, `result` and `error`.",
        [_CALL],
    ),
    "trial": about(_COUNT, "Rows with one `id` and different numbers here are repeats.", 0),
    "status": about(_NAME, "How the recorded request ended.", "success"),
    "latency_ms": about(kinds.MILLISECONDS, "How long it took, in milliseconds.", 1200),
    "cost_usd": about(kinds.AMOUNT, "What it cost, in dollars.", 0.002),
    "input_tokens": about(_COUNT, "Tokens sent to the model.", 800),
    "output_tokens": about(_COUNT, "Tokens that the model wrote.", 90),
    "timestamp": about(_AS_WRITTEN, "When: ISO text, or epoch seconds or milliseconds.", "2026-03-01T09:30:00Z"),
}
WORD_LISTS = ("must_mention", "must_not_mention", "must_call", "must_not_call", "tags")
CALL_LISTS = ("expected_tool_calls", "tool_calls")
TURN_FIELDS = ("input", *EXPECTATIONS, "context", "ground_truth", "vars", "description", "checks")
RECORDED_TURN_FIELDS = ("output", "messages", "tool_calls", "latency_ms")
