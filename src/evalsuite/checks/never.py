"""The rules under `never`. They look at everything that the agent said and called, in every turn."""

from functools import partial
from typing import Annotated, Any
from unicodedata import normalize

from evalsuite.checks.mentions import WholeWord, must_not_mention
from evalsuite.checks.options import CaseSensitive, LiteralText, Terms, needs_items
from evalsuite.checks.spoken import all_pass, each_turn, everything_said
from evalsuite.checks.tools import NEEDS_TOOLS, must_not_call, validate_tools
from evalsuite.i18n import say
from evalsuite.plugins.registry import register
from evalsuite.plugins.trial import Result, Trial, examined_for
from evalsuite.problems import BadValue
from evalsuite.text.reading import Reading
from evalsuite.text.structures import unescaped
from evalsuite.values import kinds, patterns
from evalsuite.values.quoting import as_text, quote


@register("never", rules=(needs_items("keywords"),), reads_answer=True)
def mention(
    trial: Trial,
    *,
    keywords: Terms,
    whole_word: WholeWord = None,
    case_sensitive: CaseSensitive = False,
    literal: LiteralText = False,
) -> Result:
    """The agent never says these words or phrases.

    keywords: The words or phrases. Example: [internal price, 保证]
    """
    options: dict[str, Any] = {"whole_word": whole_word, "case_sensitive": case_sensitive, "literal": literal}
    return all_pass(everything_said(trial), partial(must_not_mention, keywords=keywords, **options))


@register("never", rules=NEEDS_TOOLS, validate=validate_tools)
def call(trial: Trial, *, tools: Terms) -> Result:
    """The agent never calls these tools. It must report its calls, as for any check on tools.

    tools: The tools' names. Example: [delete_account]
    """
    return all_pass(each_turn(trial), partial(must_not_call, tools=tools))


def _refuse_matching_anything(options: dict[str, Any], negate: bool) -> None:
    if patterns.matches_anything(options["pattern"]):
        raise BadValue("never-matches-anything")


@register("never", validate=_refuse_matching_anything, reads_answer=True)
def pattern(trial: Trial, *, pattern: Annotated[str, kinds.PATTERN], case_sensitive: CaseSensitive = True) -> Result:
    r"""The agent never says anything that matches this regular expression, as it came or as it reads.

    pattern: The expression, best in single quotes. Example: 'sk-\w{20}'
    """

    def is_absent(part: Trial) -> Result:
        text = as_text(examined_for(part, pattern))
        readings = [Reading(version, case_sensitive=True) for version in dict.fromkeys([text, unescaped(text)])]
        for form in dict.fromkeys(f for one in readings for f in (normalize("NFC", one.text), *one.forms())):
            if (match := patterns.search(normalize("NFC", pattern), form, not case_sensitive)) is not None:
                return Result(
                    False,
                    None,
                    say("pattern.forbidden", pattern=pattern, match=quote(match)),
                    {"marked": [match], "alone": True},
                )
        return Result(True, None, say("pattern.absent", pattern=pattern))

    return all_pass(everything_said(trial), is_absent)
