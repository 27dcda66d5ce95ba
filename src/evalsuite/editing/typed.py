"""Values as the text of a field or a cell, and back."""

from typing import Any

from evalsuite.documents.yaml_reader import unquoted_value
from evalsuite.text.structures import structure_or_text
from evalsuite.values.quoting import as_text


def text_of(value: Any) -> str:
    return "" if value is None else str(as_text(value))


def typed_over(old: Any, text: str, *, may_be_json: bool = False) -> Any:
    """What is typed over a text that merely looks like a number, or like JSON, stays text too."""

    def read(typed: str) -> Any:
        value = typed if typed == "null" else unquoted_value(typed)
        return structure_or_text(value) if may_be_json else value

    return text if text and isinstance(old, str) and old and read(old) != old else read(text)
