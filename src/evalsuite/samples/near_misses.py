"""Columns that are not read, but look as if they were meant to be. A lost check would let a broken agent pass."""

import re

from evalsuite.i18n import say
from evalsuite.problems import Place, Problem, caution, did_you_mean, mistake, nearest
from evalsuite.records.sample import COLUMN_CHECKS, FIELDS, SELF_CHECKING
from evalsuite.samples.headers import CHINESE, chinese_field, near_chinese_header
from evalsuite.samples.source import Source
from evalsuite.values.quoting import header_key

_SWITCHES = (*SELF_CHECKING, "simulated_user", "checks", "mock_responses")
_SOUNDS_LIKE_A_CHECK = re.compile(
    r"must_|should_(not_)?(mention|say|contain|include|call)|(必须|不能|不得|不应|禁止)[提包出调说词]"
)


def near_misses(column: str, present: set[str], source: Source, reads_chinese: bool, place: Place) -> list[Problem]:
    """`present` are the table's columns, and the fields that it has."""
    key = header_key(column)
    meant = nearest(key, [name for name in (*FIELDS, *source.acting_fields) if name not in source.fields], 0.82)
    if meant in _SWITCHES:
        return [mistake("column-checks-nothing", place, column=column, meant=meant)]
    if meant and meant not in present:
        return [caution("misspelt-column", place, fix=did_you_mean(meant), column=column)]
    is_a_check = _SOUNDS_LIKE_A_CHECK.match(key) is not None
    if (name := chinese_field(column)) and reads_chinese and is_a_check and name in source.fields:
        return [mistake("column-checks-nothing.displaced", place, column=column, name=name, other=source.fields[name])]
    if name and not reads_chinese:
        if is_a_check or (name in COLUMN_CHECKS and name not in present and name not in source.fields):
            fix = say("column-checks-nothing.chinese", column=column, name=name)
            return [(mistake if is_a_check else caution)("column-checks-nothing", place, fix, column=column)]
    elif reads_chinese and not name and (meant := near_chinese_header(column)):
        if (name := chinese_field(meant)) not in present and name not in source.fields:
            if name in _SWITCHES:
                return [mistake("column-checks-nothing", place, column=column, meant=meant)]
            return [caution("misspelt-column", place, fix=did_you_mean(meant), column=column)]
    if is_a_check:
        names = [CHINESE[name][0] for name in COLUMN_CHECKS] if reads_chinese else COLUMN_CHECKS
        fix = say("column-checks-nothing.rename", names=say("word.list-comma").join(names))
        return [mistake("column-checks-nothing", place, fix, column=column)]
    return []
