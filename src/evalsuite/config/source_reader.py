"""Reads `samples`: which files, and how their columns map to our fields."""

import codecs
import re
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import TypeVar

from evalsuite.config import keys
from evalsuite.documents.conform import conform, read_template
from evalsuite.documents.node import Node
from evalsuite.documents.typing_slips import FULL_WIDTH_COLON
from evalsuite.i18n import say
from evalsuite.problems import BadValue, Place, Problems, nearest, suggest
from evalsuite.records.sample import ACTING_FIELDS, FIELDS
from evalsuite.samples.fields import lacks_its_key
from evalsuite.samples.layout import NESTABLE
from evalsuite.samples.source import Source
from evalsuite.samples.timestamps import read_timestamp
from evalsuite.samples.zones import read_zone
from evalsuite.templating.templates import is_template
from evalsuite.text.lists import split_list
from evalsuite.values import kinds
from evalsuite.values.quoting import as_text

Value = TypeVar("Value")
_ALL_SHEETS = ("all", "全部", "所有")


def read_sources(samples: Node, problems: Problems, acting: frozenset[str], is_chinese: bool) -> list[Source]:
    sources: list[Source] = []
    for node in samples.items():
        if isinstance(node.value, str) and FULL_WIDTH_COLON.match(node.value):
            problems.add("full-width-colon", node.place)
        elif isinstance(node.value, str) and node.value:
            sources.append(Source(node, node.value, node.document.folder))
        elif isinstance(node.value, dict) and _is_file_entry(node):
            sources += filter(None, [_read_file_entry(node, problems, acting)])
        else:
            if not (sources and sources[-1].inline):
                sources.append(Source(samples, folder=node.document.folder))
            sources[-1].inline.append(node)
    return [replace(source, acting_fields=acting, is_chinese=is_chinese) for source in sources]


def _is_file_entry(node: Node) -> bool:
    given = node.value.keys()
    return "file" in given or (
        given.isdisjoint((*FIELDS, *ACTING_FIELDS)) and any(nearest(key, ("file", "fields"), 0.7) for key in given)
    )


def _read_file_entry(node: Node, problems: Problems, acting: frozenset[str]) -> Source | None:
    before = problems.errors
    settings = conform(node, keys.FILE_ENTRY, problems, keys.HOMES)
    source = Source(node, settings.get("file", ""), node.document.folder)
    source.sheet, source.encoding, source.dates = (settings.get(key) for key in ("sheet", "encoding", "dates"))
    source.separator, source.conversation = settings.get("separator"), settings.get("conversation")
    if (sheets := settings.get("sheets")) is not None:
        is_all = isinstance(written := node["sheets"].value, str) and written.strip().lower() in _ALL_SHEETS
        source.sheets = [] if is_all else split_list(written, None) if isinstance(written, str) else sheets
    for name, origin in node["fields"].entries():
        if name in ACTING_FIELDS and name not in acting:
            problems.extend([lacks_its_key(name).at(origin.place)])
        elif name not in (*FIELDS, *acting, "thinking") and name.partition(".")[0] not in {*NESTABLE, *acting}:
            swapped = say("unknown-field.swapped", field=origin.value, column=name) if origin.value in FIELDS else ""
            problems.add("unknown-field", origin.place, fix=swapped or suggest(name, FIELDS), name=name)
        elif is_template(origin.value):
            source.fields[name] = read_template(origin, problems)
        elif isinstance(origin.value, dict | list):
            problems.add("not-a-column", origin.place)
        else:
            source.fields[name] = None if origin.value is None else as_text(origin.value)
    if isinstance(where := settings.get("where"), str):
        source.where = read_template(node["where"], problems)
    else:
        source.where = where
    source.timezone = _read_option(node["timezone"], settings.get("timezone"), read_zone, problems)
    source.since = _read_option(
        node["since"], settings.get("since"), partial(read_since, zone=source.timezone), problems
    )
    try:
        "".encode(codecs.lookup(source.encoding or "utf-8").name)
    except LookupError:
        fix = suggest(source.encoding or "", ("utf-8", "utf-16", "gb18030", "gbk", "big5", "cp1252", "shift_jis"))
        problems.add("unknown-encoding", node["encoding"].place, fix=fix, encoding=source.encoding)
    return source if problems.errors == before else None


def _read_option(node: Node, text: str | None, read: Callable[[str], Value], problems: Problems) -> Value | None:
    try:
        return None if text is None else read(text)
    except BadValue as error:
        problems.add_bad_value(error, node.place)
        return None


def read_since(text: str, zone: tzinfo | None) -> float:
    if text.replace(".", "", 1).isdecimal() and float(text) < 1e8:
        raise BadValue("since-without-unit", text=text)
    has_a_unit = re.fullmatch(r"[\d.]+\s*[^\W\d]+", text)
    if text[:4].isdecimal() and not has_a_unit:
        return read_timestamp(text, zone=zone)
    return time.time() - kinds.read_duration(text)


def replaced_by(pattern: str, sources: list[Source]) -> list[Source]:
    """The sources under `--samples`: another file, read as the suite reads its first."""
    called = Node.at(pattern, Place("--samples"), Path())
    first = next((source for source in sources if source.pattern), Source(called))
    first = (
        replace(first, acting_fields=sources[0].acting_fields, is_chinese=sources[0].is_chinese) if sources else first
    )
    return [replace(first, pattern=pattern, folder=Path(), node=first.node if first.fields or first.where else called)]
