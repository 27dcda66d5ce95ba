"""Which sheets of a workbook hold the samples. Teams keep notes, summaries and lists of changes beside them."""

import re
from dataclasses import dataclass, replace

from evalsuite.problems import Problems, refuse, suggest
from evalsuite.samples.headers import Headers
from evalsuite.samples.source import Source
from evalsuite.values.quoting import first_few, header_key

_NAME_OF_NOTES = re.compile(
    r"\s*(?:(?:填写|使用|用例|测试|表格|模板|字段|文档|结果|数据|下拉)?(?:说明|须知|备注|目录|封面|统计|汇总|选项|字典)"
    r"|(?:修订|修改|变更|更新|版本)(?:记录|历史|日志))[表页]?\s*$"
    r"|(?i:\s*(read ?me|notes?|about|change ?log|changes|history|summary|instructions?|cover|legend|lists?)\s*$)"
)
"""It is the whole name, since 运费说明 may well be a topic."""


@dataclass(frozen=True)
class Glimpse:
    title: str
    is_visible: bool
    rows: list[list[str]]
    """The first that are not empty."""

    def is_a_table(self) -> bool:
        return sum(sum(map(bool, cells)) > 1 for cells in self.rows) > 1

    def has_questions(self) -> bool:
        return sum(cell.rstrip().endswith(("?", "？", "吗")) for cells in self.rows for cell in cells) > 1

    def explains_columns(self, headers: Headers) -> bool:
        """Such notes have our names down a column, and not along a row."""
        rows = [list(map(headers.meaning, cells)) for cells in self.rows if sum(map(bool, cells)) > 1]
        known = [(index, name) for names in rows for index, name in enumerate(names) if name]
        if len({index for index, _ in known}) != 1:
            return False
        is_called_notes, has_no_header = _NAME_OF_NOTES.match(self.title) is not None, not any(rows[0])
        names = {name for _, name in known}
        return (is_called_notes and (has_no_header or len(names) > 1)) or len(names) > 2 - has_no_header

    def has_any(self, headers: Headers) -> bool:
        return any(headers.strength(cells)[0] for cells in self.rows)

    def has_samples(self, headers: Headers) -> bool:
        headers = headers.for_table(self.rows)
        return any(map(headers.are_of_samples, self.rows[:-1])) and not self.explains_columns(headers)


def choose_sheets(sheets: list[Glimpse], source: Source, headers: Headers, problems: Problems) -> set[str]:
    """Their titles. A sheet that is left out by accident would make a pass of samples that never ran."""
    if source.sheet is not None:
        return {_called(source.sheet, "sheet", sheets, source)}
    if source.sheets:
        return {_called(name, "sheets", sheets, source) for name in source.sheets}
    visible = [sheet for sheet in sheets if sheet.is_visible]
    with_samples = [sheet for sheet in visible if sheet.has_samples(headers)]
    if source.sheets is not None and with_samples:
        _warn_of_the_rest([sheet for sheet in sheets if sheet not in with_samples], source, headers, problems)
        return {sheet.title for sheet in with_samples}
    first = _likeliest(visible, with_samples, headers)
    if unread := [sheet.title for sheet in with_samples if sheet is not first]:
        problems.warn("unread-sheet", source.node.place, read=first.title, unread=first_few(unread, 20))
    return {first.title}


def _called(name: str, key: str, sheets: list[Glimpse], source: Source) -> str:
    for sheet in sheets:
        if header_key(sheet.title) == header_key(name):
            return sheet.title
    fix = suggest(name, [sheet.title for sheet in sheets])
    raise refuse("unknown-sheet", source.node[key].place, fix=fix, sheet=name)


def _likeliest(visible: list[Glimpse], with_samples: list[Glimpse], headers: Headers) -> Glimpse:
    """Unless the suite is Chinese, English headers come first, as they did before Chinese ones were read."""
    english = replace(headers, reads_chinese=False)
    in_english = [sheet for sheet in visible if sheet.has_any(english) and not sheet.explains_columns(english)]
    tables = [sheet for sheet in visible if sheet.is_a_table() and not _NAME_OF_NOTES.match(sheet.title)]
    ranked = [*with_samples, *in_english] if headers.reads_chinese else [*in_english, *with_samples]
    return [*ranked, *tables, *visible][0]


def _warn_of_the_rest(rest: list[Glimpse], source: Source, headers: Headers, problems: Problems) -> None:
    for sheet in rest:
        if not sheet.is_visible:
            if sheet.has_samples(headers):
                problems.warn("unread-sheet.hidden", source.node.place, sheet=sheet.title)
        elif (sheet.is_a_table() or sheet.has_questions()) and not (
            _NAME_OF_NOTES.match(sheet.title) or sheet.explains_columns(headers)
        ):
            header = [cell for cell in max(sheet.rows, key=headers.strength) if cell.strip()]
            problems.warn("unread-sheet.headers", source.node.place, sheet=sheet.title, header=first_few(header, 10))
