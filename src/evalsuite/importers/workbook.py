"""Works out how to read a table that was made without evalsuite in mind."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalsuite.problems import Problems
from evalsuite.records.sample import ACTING_FIELDS, FIELDS
from evalsuite.samples.formats import open_tables
from evalsuite.samples.headers import Headers, chinese_field, may_name_conversations
from evalsuite.samples.source import FileOrigin, Source
from evalsuite.values.quoting import as_text, header_key

_LIKELY = {
    "id": "case_id test_id sample_id 用例id 用例号 问题编号 问题id",
    "input": "question questions query prompt user_input user_question user_message customer_question "
    "测试问题 客户问题 顾客问题 问题描述 问题内容 提问内容 用户输入 用户提问 客户提问 顾客提问 用户消息 标准问 問題",
    "expected": "expected_answer expected_output reference reference_answer correct_answer answer "
    "预期答案 预期回答 期望回答 预期结果 期望结果 期望输出 正确答案 标准回答 参考回答 答案",
    "output": "response reply actual actual_answer actual_output bot_answer bot_reply bot_response "
    "回答 回复 实际答案 实际输出 实际回复 机器人回复 模型回答 客服回答 客服回复 ai回答",
    "must_mention": "keywords keyword must_contain must_include should_contain should_include should_mention "
    "关键字 必须提到 必须提及 必须出现 必须包括 必含词",
    "must_not_mention": "forbidden forbidden_words banned_words must_not_contain must_not_include "
    "违禁词 敏感词 禁用语 禁止出现 不能出现 不得包含 不得出现 不能提到 禁止提及",
    "rubric": "criteria criterion 评分规则 评分准则 评判标准 评价标准",
    "tags": "category topic tag 类别 场景 问题类型 问题分类",
}
_GUESSES = {header: name for name, headers in _LIKELY.items() for header in headers.split()}
_ASKS = re.compile(r"[?？吗呢么]|(?i:^(how|what|when|where|why|can|do|is)\b)")
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Survey:
    source: Source
    """It reads every sheet of samples."""
    tables: list[FileOrigin]
    """Those that are read."""
    guesses: dict[str, str]
    """The column that each field probably is."""


def field_of(column: str, source: Source) -> str | None:
    """Where a value goes in a table that this source reads."""
    key = header_key(column)
    if key == header_key(source.conversation or "\0"):
        return "conversation"
    named = (name for name, own in source.fields.items() if isinstance(own, str) and header_key(own) == key)
    ours = key if key in (*FIELDS, *ACTING_FIELDS) else chinese_field(column) if source.is_chinese else None
    return next(named, ours)


def survey(path: Path, flag: str, known: dict[str, str], guesses_questions: bool = False) -> Survey:
    """`known` has the columns of some fields. With `guesses_questions`, what the cells say may pick that column."""
    source = replace(Source.from_flag(flag, path, may_be_empty=True), sheets=[], is_chinese=True)
    likely = _GUESSES | {header_key(column): name for name, column in known.items()}
    headers = Headers(frozenset([*FIELDS, *ACTING_FIELDS, *likely]), reads_chinese=True)
    guesses: dict[str, str] = {}
    tables, conversation = [], None
    for table, rows in open_tables(source, path, headers, Problems()):
        if rows is None:
            continue
        tables.append(table)
        cells = [values for values, *_ in rows if isinstance(values, dict)]
        columns = [name for name in table.header or dict.fromkeys(name for row in cells for name in row) if name]
        present = {field_of(column, source) for column in columns}
        free = [column for column in columns if field_of(column, source) is None]
        conversation = conversation or next((c for c in free if _groups_rows(c, cells, likely)), None)
        for column in free:
            name = likely.get(header_key(column))
            name = "output" if name == "expected" in present and header_key(column) == "answer" else name
            if name and name not in present and name != "conversation" and column != conversation:
                guesses.setdefault(name, column)
                present.add(name)
        if guesses_questions and present.isdisjoint(("input", "turns", "messages", "simulated_user")):
            unread = [column for column in free if column not in (conversation, *guesses.values())]
            guesses = _asking(unread, cells, is_needed="output" not in present) | guesses
    is_chinese = any(chinese_field(column) for table in tables for column in table.header)
    return Survey(
        replace(source, fields=dict(guesses), conversation=conversation, is_chinese=is_chinese), tables, guesses
    )


def _groups_rows(column: str, rows: list[dict[str, Any]], likely: dict[str, str]) -> bool:
    """A column of that name may also hold each conversation's whole text."""
    is_named = likely.get(header_key(column)) == "conversation" or may_name_conversations(column)
    names = [as_text(row.get(column) or "").strip() for row in rows]
    return is_named and all(len(name) <= _LONGEST_NAME for name in names) and all(names[:1])


def _asking(columns: list[str], rows: list[dict[str, Any]], is_needed: bool) -> dict[str, str]:
    """The column with the most questions in it, or else with the most text."""
    texts = {column: [as_text(row.get(column) or "") for row in rows] for column in columns}
    questions = Counter({column: sum(bool(_ASKS.search(text)) for text in own) for column, own in texts.items()})
    best = max(texts, key=lambda column: (questions[column], sum(map(len, texts[column]))), default=None)
    return {"input": best} if best and (questions[best] or is_needed) else {}
