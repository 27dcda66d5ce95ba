"""The schema of each part of a suite that does not come from the registry."""

from typing import Any

from evalsuite import limits
from evalsuite.config.environment import WEB_ADDRESS, check_address
from evalsuite.config.suite import Suite
from evalsuite.problems import BadValue
from evalsuite.records.model_config import ModelConfig
from evalsuite.records.slo import FIGURE, Strictness
from evalsuite.samples import fields
from evalsuite.state.language import LANGUAGES, language_called
from evalsuite.templating.templates import is_template
from evalsuite.values import kinds, spellings
from evalsuite.values.kinds import Schema, about, choice, forbidding, named, or_just, section, with_rules
from evalsuite.values.quoting import as_text

_ANY: Schema = {}
_POSITIVE = {**kinds.INTEGER, "minimum": 1}


def _read_separator(value: Any) -> str:
    if not (isinstance(value, str) and value):
        raise BadValue("bad-separator")
    return value.strip() or value


def _read_language(value: Any) -> str:
    if (language := language_called(value)) is None:
        raise BadValue("unknown-language", name=as_text(value))
    return language


def _read_condition(value: Any) -> bool:
    """A template never gets here: it is read once it has been filled in."""
    try:
        return kinds.read_boolean(value)
    except BadValue:
        raise BadValue("not-a-template.when") from None


def _read_where(value: Any) -> Any:
    if not (isinstance(value, dict) or (isinstance(value, str) and is_template(value))):
        raise BadValue("not-a-template.where", where=as_text(value))
    return value


def _read_address(value: Any) -> str:
    check_address(address := kinds.read_text(value))
    return address


_LANGUAGE_NAMES = spellings.any_case("|".join(LANGUAGES.values()).split("|"))
_LANGUAGE = kinds.kind("language", _read_language, "string", pattern=rf"^\s*(?:{_LANGUAGE_NAMES})(?:[-_.].*)?\s*$")
_CONDITION = kinds.kind("condition", _read_condition, ["boolean", "string"], pattern=kinds.BOOLEAN["pattern"])
ADDRESS = kinds.kind("address", _read_address, "string", pattern=WEB_ADDRESS)
_ADDRESS_OR_BLANK = kinds.kind(
    "address-or-blank",
    lambda value: value if value == "" else _read_address(value),
    "string",
    pattern=f"^$|{WEB_ADDRESS}",
)
_SINCE = {
    **kinds.FILLED_TEXT,
    "type": ["string", "number"],
    "minimum": 1e8,
    "pattern": rf"^\d{{4}}[-/\d]|^(?![\d.]+$)(?:{kinds.SECONDS['pattern']})",
}

COMMON_OPTIONS = {
    "name": about(kinds.FILLED_TEXT, "The name in reports, weights and SLOs. Default: the check's type.", "polite"),
    "weight": about(kinds.AMOUNT, "Its weight in the trial's score. 0 only reports.", 2, default=1),
    "required": about(kinds.BOOLEAN, "The trial fails if this check does, whatever the score.", True, default=False),
    "negate": about(kinds.BOOLEAN, "Turns pass into fail and fail into pass. An error stays one.", True, default=False),
    "when": about(_CONDITION, "A template; where it is false, the check is skipped.", "{{ 'refund' in tags }}"),
    "field": about(
        kinds.FILLED_TEXT, "A path into `data`, or a template, to examine in place of the answer.", "a[0].b"
    ),
    "share": about(
        {**kinds.RATE, "exclusiveMinimum": 0}, "Run on this share of the samples only, always the same ones.", "10%"
    ),
}

_MODEL = section(
    {
        "name": about(kinds.FILLED_TEXT, "The model's name (on Azure, the deployment's).", "gpt-5.4-mini"),
        "api": about(
            choice("openai", "openai-responses", "anthropic", "gemini", "bedrock"),
            "The protocol.",
            "anthropic",
            default="openai",
        ),
        "base_url": about(
            _ADDRESS_OR_BLANK,
            "The address. Default: OPENAI_BASE_URL, ANTHROPIC_BASE_URL or the like, else the vendor's.",
            "${MODEL_URL}",
        ),
        "api_key": about(
            {**kinds.TEXT, "pattern": r"^[ -~\s]*$"},
            "The key. Default: OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or AWS_BEARER_TOKEN_BEDROCK.",
            "${MY_KEY}",
        ),
        "params": about(kinds.MAPPING, "Sent with each request, as written.", {"temperature": 0}),
        "headers": about(named(kinds.TEXT), "More HTTP headers.", {"X-Team": "${TEAM}"}),
        "retries": about(
            {**kinds.INTEGER, "minimum": 0, "maximum": 100}, "Tries after the first.", 2, default=ModelConfig.retries
        ),
        "price": about(
            section(
                {
                    "input": about(kinds.AMOUNT, "Dollars for a million input tokens.", 0.25),
                    "output": about(kinds.AMOUNT, "Dollars for a million output tokens.", 2),
                    "cached_input": about(
                        kinds.AMOUNT, "Dollars for a million input tokens read from the vendor's cache.", 0.02
                    ),
                },
                "input",
                "output",
            ),
            "Dollars for a million tokens. Default: the genai-prices library's, or unknown.",
            {"input": 0.25, "output": 2},
        ),
    },
    "name",
)
MODEL = or_just("name", _MODEL)
EMBEDDING_MODEL = or_just("name", section({k: v for k, v in _MODEL["properties"].items() if k != "api"}, "name"))

_JUDGE = section(
    {
        "prompt": about(kinds.FILLED_TEXT, "The criterion. The scale and the answer are added.", "Is it polite?"),
        "prompt_file": about(kinds.FILLED_TEXT, "A file that holds the criterion.", "prompts/tone.md"),
        "scale": about(
            {"type": "array", "items": kinds.NUMBER, "minItems": 2, "maxItems": 2},
            "The lowest and highest score. Default: [0, 1].",
            [1, 5],
        ),
        "labels": about(named(kinds.NUMBER), "Words to choose from, each with its score.", {"good": 1, "bad": 0}),
        "min": about(kinds.FILLED_TEXT, "The passing mark, on the judge's own scale. Default: the middle.", 4),
        "model": about(MODEL, "The model, or what differs from `judge_model`.", {"name": "gpt-5.4"}, required=[]),
        "votes": about({**_POSITIVE, "maximum": 25}, "Ask this many times and take the median.", 3, default=1),
        "fallback": about(
            _ANY, "A check to use when the model or prompt file is missing, or the call fails.", "equals"
        ),
        "reply": about(kinds.FILLED_TEXT, "A template that gives a reply recorded earlier.", "{{ judgment }}"),
    }
)
BUILT_IN_JUDGE = with_rules(
    or_just("prompt", _JUDGE),
    forbidding("judge-prompt", "prompt", "prompt_file"),
    forbidding("scale-and-labels", "scale", "labels"),
    forbidding("too-few-labels", "labels", labels={"type": "object", "maxProperties": 1}),
)
JUDGE = with_rules(BUILT_IN_JUDGE, forbidding("judge-prompt.missing", prompt=False, prompt_file=False, reply=False))

_FILE_ENTRY = section(
    {
        "file": about(kinds.FILLED_TEXT, "A file or glob; - is standard input.", "cases/*.xlsx"),
        "fields": about({"type": "object"}, "Our field, and its column, path or template.", {"input": "Question"}),
        "where": about(
            kinds.kind("where", _read_where, ["string", "object"], pattern=spellings.TEMPLATE),
            "Keep only some rows: a template, or columns and their values.",
            {"lang": "zh"},
        ),
        "since": about(_SINCE, "Keep only records this recent, or from this date on.", "24h"),
        "sheet": about(kinds.FILLED_TEXT, "The workbook's sheet. Default: the first that has our columns.", "Refunds"),
        "sheets": about(
            {**kinds.TEXTS, "type": ["string", "number", "array"], "minItems": 1, "pattern": spellings.FILLED},
            "`all`, or a list of sheets. Each sample is tagged with the name of its sheet.",
            "all",
        ),
        "conversation": about(
            kinds.FILLED_TEXT, "Rows that share this column's value are one sample's turns. A blank continues.", "Chat"
        ),
        "encoding": about(kinds.FILLED_TEXT, "For text that is not UTF-8, or UTF-16 with its mark.", "gb18030"),
        "dates": about(choice("day-first", "month-first"), "How to read a date like 01/02/2026.", "day-first"),
        "timezone": about(
            kinds.FILLED_TEXT, "The zone of times that name none, or only one like CST. Default: UTC.", "Asia/Shanghai"
        ),
        "separator": about(
            kinds.kind("separator", _read_separator, "string", minLength=1),
            "What stands between the items of a list in a cell, beside line breaks. Default: any of ; ； 、",
            ",",
        ),
    },
    "file",
)
FILE_ENTRY = with_rules(_FILE_ENTRY, forbidding("sheet-and-sheets", "sheet", "sheets"))

SCORER = section(
    {
        "weights": about(named(kinds.AMOUNT), "Weights by check name.", {"keyword_check": 3}),
        "required": about(kinds.TEXTS, "Checks that must pass, whatever the score.", ["build_pass"]),
        "pass_score": about(
            {**kinds.RATE, "exclusiveMinimum": 0}, "The score that passes. Without it, every weighted check must.", 0.8
        ),
        "pass_score_in": about(kinds.FILLED_TEXT, "A column or variable that gives a sample its own.", "threshold"),
        "turn_average": about(
            named({**kinds.RATE, "exclusiveMinimum": 0}),
            "By check name: the mean score at which all of a conversation's turns pass it.",
            {"rouge": 0.5},
        ),
    }
)

_BASELINE = section(
    {
        "file": about(kinds.FILLED_TEXT, "The file that --save-baseline writes.", "baseline.json"),
        "max_drop": about(
            kinds.RATE, "A larger drop that may be chance is `unclear`.", "3%", default=Strictness.max_drop
        ),
        "alpha": about(
            {**kinds.RATE, "exclusiveMinimum": 0, "maximum": 0.5},
            "The significance level.",
            0.01,
            default=Strictness.alpha,
        ),
        "allow_unclear": about(kinds.BOOLEAN, "Let an `unclear` result pass.", True, default=False),
    },
    "file",
)
BASELINE = or_just("file", _BASELINE)


def slo(limit: Schema) -> Schema:
    limits = section(
        {
            "min": about(limit, "The lowest value that is green.", "90%"),
            "max": about(limit, "The highest value that is green.", 8000),
            "margin": about(limit, "A miss by up to this much is yellow. Default: 0.1, or a tenth of the limit.", 0.05),
            "min_count": about(_POSITIVE, "With fewer records than this, the SLO is `no_data`.", 100),
        }
    )
    return with_rules(limits, forbidding("slo-without-limit", min=False, max=False))


RATE_SLO = slo(kinds.RATE)
FIGURE_SLO = slo(kinds.kind("figure", kinds.read_number_or_percent, ["number", "string"]))
"""For a plugin's metric, which may be any number."""
OTHER_SLOS = {
    "^error_rate$": with_rules(RATE_SLO, forbidding("min-on-errors", "min")),
    rf"^(latency|ttft)_ms\.{FIGURE}$": slo(kinds.MILLISECONDS),
    rf"^(cost_usd|tokens)\.{FIGURE}$": slo(kinds.AMOUNT),
}
"""By the pattern of their metrics' names."""


# Parts given as `_ANY` are validated one entry at a time, each by the schema that its name picks.
SUITE = section(
    {
        "version": about({"enum": [1]}, "The version of the suite format.", 1),
        "name": about(kinds.FILLED_TEXT, "The suite's name. Default: the file's.", "weather-agent"),
        "description": about(kinds.TEXT, "What the suite is for.", "Refund questions from last quarter"),
        "language": about(
            _LANGUAGE, "The language of messages and reports: `en` or `zh`. --language overrides it.", "zh"
        ),
        "use": about(kinds.TEXTS, "Presets and YAML fragments to build on.", ["observable", "shared/checks.yaml"]),
        "plugins": about(kinds.TEXTS, "Python files or modules with more checks, targets or reporters.", ["mine.py"]),
        "vars": about({"type": "object"}, "Values for templates.", {"company": "Acme"}),
        "target": about(_ANY, "The agent to run, or `recorded`.", {"python": "agent.py:answer"}),
        "targets": about(
            {"type": "object"},
            "Variants to run side by side, each merged over `target`.",
            {"short": {"system": "Be brief."}},
        ),
        "samples": about(_ANY, "A file or glob, or a list of samples and files.", "cases.xlsx"),
        "checks": about({"type": ["array", "string"]}, "Checks for every sample.", ["non_empty"]),
        "never": about(
            {"type": ["array", "object", "string"]},
            "What the agent must never say or call. One breach fails the run.",
            [{"mention": ["internal price"]}, {"call": ["delete_account"]}],
        ),
        "metrics": about({"type": "object"}, "Figures over the whole run, by name.", {"intent": "classification"}),
        "scorer": about(_ANY, "How checks add up to a trial's result.", {"pass_score": 0.8}),
        "judge_model": about(_ANY, "The model for rubrics and judges.", {"name": "gpt-5.4-mini"}),
        "embedding_model": about(_ANY, "The model for `meaning`.", {"name": "text-embedding-3-small"}),
        "environment": about(_ANY, "The state that the agent acts on, and its tools.", {"state": "shop.json"}),
        "user_model": about(_ANY, "The model that plays a sample's `simulated_user`.", {"name": "gpt-5.4-mini"}),
        "judges": about({"type": "object"}, "Judges by name.", {"tone": {"prompt": "Is it polite?"}}),
        "reviews": about(kinds.FILLED_TEXT, "The CSV file that holds people's marks on answers.", "reviews.csv"),
        "slos": about({"type": "object"}, "Limits on metrics.", {"pass_rate": {"min": "90%"}}),
        "fail_on": about(choice("yellow", "red"), "The SLO colour that fails the run.", "red", default=Suite.fail_on),
        "baseline": about(_ANY, "Earlier results to compare with.", "baseline.json"),
        "repeats": about({**_POSITIVE, "maximum": limits.REPEATS}, "Trials for each sample.", 3, default=Suite.repeats),
        "concurrency": about(
            {**_POSITIVE, "maximum": limits.CONCURRENCY}, "Trials at a time.", 16, default=Suite.concurrency
        ),
        "timeout": about(
            {**kinds.SECONDS, "exclusiveMinimum": 0}, "Seconds for a trial.", "30s", default=Suite.timeout
        ),
    }
)
FRAGMENT = section(
    {
        key: SUITE["properties"][key]
        for key in ("version", "description", "use", "vars", "checks", "never", "metrics", "scorer", "judges", "slos")
    }
)

HOMES = {
    key: home
    for home, keys in (
        ("misplaced-key.params", ("temperature", "max_tokens", "top_p", "seed")),
        ("misplaced-key.model", MODEL["properties"]),
        ("misplaced-key.judge", JUDGE["properties"]),
        ("misplaced-key.target", ("python", "command", "http", "model", "system", "tools", "max_steps")),
        ("misplaced-key.baseline", BASELINE["properties"]),
        ("misplaced-key.file", FILE_ENTRY["properties"]),
        ("misplaced-key.scorer", SCORER["properties"]),
        ("misplaced-key.check", COMMON_OPTIONS),
        ("misplaced-key.slos", ("pass_rate", "error_rate")),
        ("misplaced-key.sample", fields.SCHEMAS),
        ("misplaced-key.top", SUITE["properties"]),
    )
    for key in keys
    if key not in ("name", "min", "file", "status", "required", "language")
}
"""Where each key belongs, for when it turns up somewhere else."""
