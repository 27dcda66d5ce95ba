"""Which of a table's headers are ours, in English or in Chinese."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from evalsuite.problems import nearest
from evalsuite.records.sample import FIELDS
from evalsuite.samples.source import Source
from evalsuite.values.quoting import header_key

CHINESE = {
    "id": ("编号", "用例编号"),
    "input": ("问题", "用户问题", "提问", "输入"),
    "expected": ("期望答案", "标准答案", "参考答案"),
    "output": ("实际回答", "机器人回答"),
    "tags": ("标签", "分类"),
    "must_mention": ("必须包含", "关键词"),
    "must_not_mention": ("禁止包含", "不能包含", "禁用词"),
    "must_call": ("必须调用",),
    "must_not_call": ("禁止调用",),
    "rubric": ("评分标准",),
    "simulated_user": ("模拟用户",),
}
"""We write the first of each."""
_FIELD_OF = {header: name for name, headers in CHINESE.items() for header in headers}
_DECORATION = re.compile(r"\(.*\)|【.*】|[*:_]")
"""As in 问题（必填） or *必须包含：."""
_CONVERSATION = re.compile(
    r"(conversation|session|chat|dialog(ue)?|thread)(_?(id|no|number))?|(会话|对话)_?(编号|id|号|序号)?"
)
_INCIDENTAL = {"id", "tags", "description", "status", "timestamp", "context"}
"""A list of changes or a summary may have these too."""


def chinese_field(header: str) -> str | None:
    return _FIELD_OF.get(_DECORATION.sub("", header_key(header[:200])))


def is_plain_chinese(header: str) -> bool:
    return header_key(header) in _FIELD_OF


def may_name_conversations(header: str) -> bool:
    return _CONVERSATION.fullmatch(header_key(header)) is not None


def near_chinese_header(header: str) -> str | None:
    """One that differs in a single character, such as 关键字. Between shorter words, that is no slip."""
    bare = _DECORATION.sub("", header_key(header))
    return nearest(bare, (known for known in _FIELD_OF if len(known) == len(bare) > 2), 0.66)


@dataclass(frozen=True)
class Headers:
    """What to look for in the tables of one source."""

    english: frozenset[str] = frozenset(FIELDS)
    """Our fields, and the columns that `fields` names."""
    in_templates: frozenset[str] = frozenset()
    conversation: str | None = None
    reads_chinese: bool | None = None
    """None where that depends on the table."""

    @classmethod
    def of(cls, source: Source, in_templates: Collection[str] = ()) -> "Headers":
        english = set(FIELDS)
        for origin in filter(None, source.fields.values()):
            english.update(map(header_key, [origin] if isinstance(origin, str) else origin.names))
        return cls(
            frozenset(english),
            frozenset(map(header_key, [*in_templates, *getattr(source.where, "names", ())])),
            source.conversation and header_key(source.conversation),
            source.is_chinese or (False if source.fields else None),
        )

    def for_table(self, first_rows: Iterable[list[str]]) -> "Headers":
        """Suites from before Chinese headers were read have them as plain columns, which must stay so."""
        if self.reads_chinese is not None:
            return self
        keys = {header_key(cell[:200]) for cells in first_rows for cell in cells} - {self.conversation}
        return replace(self, reads_chinese=keys.isdisjoint(self.english | self.in_templates))

    def meaning(self, cell: str) -> str | None:
        if (key := header_key(cell[:200])) in self.english or key == self.conversation:
            return key
        return None if self.reads_chinese is False else chinese_field(cell)

    def strength(self, cells: list[str]) -> tuple[int, int]:
        """How much a row looks like the header: the names that we know in it, then its width up to two."""
        filled = [cell for cell in cells if cell.strip()]
        return sum(self.meaning(cell) is not None for cell in filled), min(len(filled), 2)

    def are_of_samples(self, cells: list[str]) -> bool:
        named = not self.in_templates.isdisjoint(header_key(cell[:200]) for cell in cells)
        return named or not {self.meaning(cell) for cell in cells} <= {None, *_INCIDENTAL}


def names_to_write(own: dict[str, str], language: str | None) -> dict[str, str]:
    """The header of each field in a sheet that we write, given the names that the samples' files have.

    Scripts read the English headers, so those stay unless a language is named or the samples' headers are Chinese.
    """
    is_chinese = language == "zh" or (language is None and any(map(chinese_field, own.values())))
    usual = {name: headers[0] for name, headers in CHINESE.items()} if is_chinese else {}
    return usual | own if language or is_chinese else {}
