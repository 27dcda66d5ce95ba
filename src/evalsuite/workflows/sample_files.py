"""Adding samples to a YAML file or a table that people keep, under its own headers."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from evalsuite.documents.files import write_atomically, writing
from evalsuite.documents.sheets import with_rows_added, write_sheet
from evalsuite.i18n import say
from evalsuite.importers.workbook import Survey, field_of, survey
from evalsuite.problems import Problems, refuse
from evalsuite.records.run_head import RunHead
from evalsuite.records.sample import ACTING_FIELDS, Sample
from evalsuite.samples.headers import CHINESE, chinese_field, names_to_write
from evalsuite.samples.source import Source
from evalsuite.samples.stream import read_named_file
from evalsuite.state.context import current
from evalsuite.text.structures import WrittenFloat

Row = dict[str, Any]
TO_FILL = ("must_mention", "must_not_mention", "must_call", "rubric")
"""Each of these checks by itself once it is filled in, which `expected` would not."""
_COLUMNS = ("id", "input", "turns", *ACTING_FIELDS, *TO_FILL, "tags", "description", "vars")
_CHINESE_NOTE = "备注"
"""No suite reads this column, but people do."""


class _Dumper(yaml.SafeDumper):
    """Blanks stay blank, and all text is quoted, so that none reads back as anything else."""


_Dumper.add_representer(WrittenFloat, lambda dumper, number: dumper.represent_float(float(number)))
_Dumper.add_representer(type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", ""))
_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, None if text.isidentifier() else '"'),
)


class SampleFile:
    def __init__(self, path: Path, head: RunHead) -> None:
        """`head` is that of the run that the samples come from."""
        if path.suffix.lower() not in (".yaml", ".yml", ".csv", ".xlsx"):
            raise refuse("unsupported-file.samples", suffix=path.suffix or path)
        self._path, self._head, self._is_table = path, head, path.suffix.lower() in (".csv", ".xlsx")
        self._exists = path.exists() and path.stat().st_size > 0
        self._survey = survey(path, "--out", head.headers) if self._exists and self._is_table else None

    def samples(self) -> list[Sample]:
        source = self._survey.source if self._survey else Source.from_flag("--out", self._path, may_be_empty=True)
        source, problems = replace(source, acting_fields=frozenset(ACTING_FIELDS)), Problems()
        present = list(read_named_file(source, problems)) if self._exists else []
        problems.raise_if_any()
        return present

    def add(self, samples: list[Row]) -> None:
        with writing(self._path):
            if self._survey:
                content = self._longer_table(samples, self._survey)
            else:
                content = self._new_table(samples) if self._is_table else self._longer_list(samples)
            write_atomically(self._path, content)

    def _new_table(self, samples: list[Row]) -> bytes:
        names = [name for name in _COLUMNS if any(name in sample for sample in samples)]
        own = names_to_write(self._head.headers, current().language)
        if any(map(chinese_field, own.values())):
            own.setdefault("description", _CHINESE_NOTE)
        # One English header among Chinese ones is read only by a suite that says that it is Chinese.
        if self._head.language != "zh" and not {*CHINESE, "description"}.issuperset(names):
            own = {}
        rows = ([_cells(sample).get(name) for name in names] for sample in samples)
        return write_sheet(self._path.suffix, [own.get(name, name) for name in names], rows)

    def _longer_table(self, samples: list[Row], found: Survey) -> bytes:
        """Each goes to the sheet that it is tagged with, or else to the first that has the columns for it."""
        columns = {
            table.sheet: [
                field_of(name, found.source) or ("description" if name == _CHINESE_NOTE else None)
                for name in table.header
            ]
            for table in found.tables
        }
        added: dict[str, list[list[Any]]] = {}
        for sample in samples:
            fitting = {sheet: rows for sheet, names in columns.items() if (rows := _rows_of(sample, names))}
            if not fitting:
                raise refuse("no-input-column.turns" if "turns" in sample else "no-input-column", path=self._path)
            sheet = next((sheet for sheet in fitting if sheet.strip() in sample["tags"]), next(iter(fitting)))
            added.setdefault(sheet, []).extend(fitting[sheet])
        return with_rows_added(self._path, added, found.tables[0].header_line)

    def _longer_list(self, samples: list[Row]) -> bytes:
        before = self._path.read_bytes() if self._exists else say("promote.comment").encode()
        lines = [line for line in before.removeprefix(b"\xef\xbb\xbf").splitlines() if line.strip()[:1] not in b"#"]
        lines = lines[1:] if lines and lines[0].strip() == b"---" else lines
        margin = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
        if not all(line[: margin + 1].strip() in (b"", b"-") for line in lines) or (
            lines and lines[0][margin:][:1] != b"-"
        ):
            raise refuse("not-a-plain-list", out=self._path)
        added = yaml.dump(samples, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**6)
        return before + b"\n" + re.sub(r"(?m)^(?=.)", " " * margin, added).encode()


def _cells(sample: Row) -> Row:
    return sample | {"tags": "; ".join(sample["tags"])}


def _rows_of(sample: Row, names: list[str | None]) -> list[list[Any]]:
    """Empty where the table has no place for what the sample asks."""
    # A blank would make the row a further turn of the conversation above it.
    rows = [_cells(sample) | {"conversation": sample["id"]}]
    if "turns" in sample and "turns" not in names and "conversation" in names:
        first, *later = sample["turns"]
        rows = [rows[0] | first, *({"conversation": sample["id"]} | turn for turn in later)]
        del rows[0]["turns"]
    is_held = all(name in names for name in ("input", "turns", "simulated_user") if name in rows[0])
    return [[row.get(name or "") for name in names] for row in rows] if is_held else []
