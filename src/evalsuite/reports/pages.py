"""What every page has: its style, its script, and a policy that lets nothing else run or load."""

import base64
import hashlib
from typing import Any

from markupsafe import Markup

from evalsuite.i18n import patterns_under
from evalsuite.reports.rendering import render
from evalsuite.reports.scripts import WEB, script_for

SHOWN_WITHOUT_SCRIPT = 50


def page(name: str, entry: str | None = None, **values: Any) -> str:
    """`entry` names the module that the page's script starts from."""
    script = script_for(entry) if entry else ""
    allowed = f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'" if entry else "'none'"
    style = "".join((WEB / sheet).read_text(encoding="utf-8") for sheet in ("theme.css", "page.css"))
    return render(
        f"{name}.html.j2", style=Markup(style), script=Markup(script), allowed=allowed, words=page_words(), **values
    )


def page_words() -> dict[str, str]:
    return patterns_under("page.") | {f"status.{key}": word for key, word in patterns_under("status.").items()}
