"""Joins the pages' JavaScript modules into one script, because a page that is one file cannot import any."""

import re
from functools import cache
from pathlib import Path

WEB = Path(__file__).with_name("web")
LIBRARIES = ("marked.umd.js", "diff.min.js")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|const|class) (\w+))", re.MULTILINE)


@cache
def script_for(entry: str) -> str:
    """Each module becomes a function, so that it keeps its own names."""
    linked: dict[str, str] = {}

    def link(name: str) -> None:
        source = (WEB / f"{name}.js").read_text(encoding="utf-8")
        for _, needed in _IMPORT.findall(source):
            if needed not in linked:
                link(needed)
        exported = ", ".join(export for _, export in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = modules.\2;\n", source))
        linked[name] = f"modules.{name} = (() => {{\n{body}return {{ {exported} }};\n}})();\n"

    link(entry)
    libraries = "\n".join((WEB / "vendor" / name).read_text(encoding="utf-8") for name in LIBRARIES)
    return f'{libraries}\n(() => {{\n"use strict";\nconst modules = {{}};\n{"".join(linked.values())}}})();'
