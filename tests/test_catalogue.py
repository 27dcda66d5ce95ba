"""The message catalogues: complete in both languages, and in step with the code."""

import ast
import re
import string

import polib
import pytest
import reference
from conftest import ROOT
from test_project import is_current

from evalsuite.cli.main import cli
from evalsuite.config.schema import suite_schema
from evalsuite.i18n import CATALOGUES, say_in, translated
from evalsuite.state.context import current
from evalsuite.workflows.loading import registry

SOURCE = ROOT / "src/evalsuite"
ENTRIES = [entry for name in CATALOGUES for entry in polib.pofile(str(SOURCE / f"i18n/{name}.po"))]
BY_KEY = {entry.msgctxt: entry for entry in ENTRIES}
HELP = {entry.msgid: entry.msgstr for entry in polib.pofile(str(SOURCE / "i18n/help.po"))}
MODULES = {path: ast.parse(path.read_bytes()) for path in SOURCE.rglob("*.py") if "starters" not in path.parts}
PAGES = "".join(
    path.read_text("utf-8")
    for pattern in ("*/templates/*", "*/web/*.js", "*/web/*.html")
    for path in SOURCE.glob(pattern)
)
SAYING = {"say", "say_in_english", "Unreadable"}
DIAGNOSING = {"mistake", "caution", "refuse", "BadValue", "Ambiguous", "add", "warn", "forbidding"}


def blanks(text):
    return {(name, form) for _, name, form, _ in string.Formatter().parse(text) if name}


def calls(names):
    for path, tree in MODULES.items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args):
            name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
            if name in names and (name not in ("add", "warn") or "problems" in ast.unparse(call.func)):
                yield f"{path.name}:{call.lineno}", name, call


def keys_meant(argument):
    """A key, or each key that an f-string may give."""
    if isinstance(argument, ast.IfExp):
        return keys_meant(argument.body) + keys_meant(argument.orelse)
    if isinstance(argument, ast.JoinedStr) and isinstance(start := argument.values[0], ast.Constant):
        return [key for key in BY_KEY if key.startswith(start.value)] or [start.value]
    return [argument.value] if isinstance(argument, ast.Constant) else []


def test_every_entry_has_its_chinese_with_the_same_blanks():
    assert len(BY_KEY) == len(ENTRIES)
    for key, entry in BY_KEY.items():
        chinese = entry.msgstr or entry.msgstr_plural.get(0, "")
        assert chinese and blanks(chinese) == blanks(entry.msgid), key
        has_words = re.search("[a-z]{2}", re.sub(r"\{.*?\}", "", entry.msgid))
        assert not has_words or not chinese.isascii(), key


def test_we_read_the_catalogues_as_a_gettext_library_does():
    for key, entry in BY_KEY.items():
        assert (say_in("en", key), say_in("zh", key)) == (entry.msgid, entry.msgstr or entry.msgstr_plural[0])
    with current().speaking("zh"):
        assert {english: translated(english) for english in HELP} == HELP


def test_every_message_in_the_code_has_an_entry_and_all_its_values():
    for where, name, call in calls(SAYING | DIAGNOSING):
        given, keys = {keyword.arg for keyword in call.keywords}, keys_meant(call.args[0])
        for key in keys:
            assert key in BY_KEY, f"{where}: add {key} to a catalogue"
        for key in keys if not isinstance(call.args[0], ast.JoinedStr) else ():
            with_fix = name in DIAGNOSING and "fix" not in given and len(call.args) < 3
            texts = [BY_KEY[k].msgid for k in (key, f"{key}.fix" * with_fix) if k in BY_KEY]
            assert {blank for text in texts for blank, _ in blanks(text)} <= given, where
    for where, _, call in calls({"count"}):
        if len(call.args) == 2 and isinstance(noun := call.args[1], ast.Constant) and isinstance(call.func, ast.Name):
            assert f"count.{noun.value}" in BY_KEY, where
    for key in re.findall(r'say\("([^"]*[^".])"[,)]', PAGES):
        assert any(prefix + key in BY_KEY for prefix in ("", "page.", "ui.")), key


def test_no_entry_is_left_over():
    code = "".join(ast.unparse(tree) for tree in MODULES.values()) + PAGES
    words = set(re.findall(r"""['"`]([\w.-]+)['"`{$]""", code))
    stems = tuple(word for word in words if word.endswith("."))
    for key in BY_KEY:
        stem = key.removesuffix(".fix").removeprefix("count.").removeprefix("page.").removeprefix("ui.")
        assert stem in words or stem.startswith(stems) or "{how}-" + stem.partition("-")[2] in code, key


def test_no_reason_or_error_is_written_in_english_alone():
    for where, _, call in calls(
        {"Result", "Unmeasurable", "Hopeless", "Retryable", "Unanswered", "Failed", "Unmeasured", "Gate", "Problem"}
    ):
        texts = [
            node.value for node in ast.walk(call) if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        assert not any(re.search("[A-Za-z]{2} [a-z]{2}", text) for text in texts), f"{where}: use say()"


def descriptions(schema):
    for key, part in (
        schema.items() if isinstance(schema, dict) else enumerate(schema) if isinstance(schema, list) else ()
    ):
        if key == "description" and isinstance(part, str):
            yield part
        elif key != "examples":
            yield from descriptions(part)


def all_help():
    known = registry()
    entries = [entry for table in (known.checks, known.never, known.metrics, known.targets) for entry in table.values()]
    texts = {
        *descriptions([suite_schema(known), *(entry.options for entry in entries)]),
        *(entry.summary for entry in entries),
    }
    for command in (cli, *cli.commands.values()):
        texts |= {command.help, *(getattr(parameter, "help", None) for parameter in command.params)}
    return texts - {None}


def test_all_help_has_its_chinese():
    blank = [str(polib.POEntry(msgid=english)) for english in sorted(all_help() - HELP.keys())]
    if blank:
        pytest.fail("Add these to i18n/help.po, with their Chinese:\n\n" + "\n".join(blank), pytrace=False)
    assert sorted(HELP.keys() - all_help()) == [], "remove these from i18n/help.po"
    assert all(re.search("[一-鿿]", chinese) for chinese in HELP.values())


def test_the_list_of_codes_is_current():
    keys = {key for _, _, call in calls(DIAGNOSING) for key in keys_meant(call.args[0]) if not key.endswith(".fix")}
    keys |= {"unreadable-record", "unnamed-column", "sample-lacks-field"}  # their keys are passed in a variable
    first = {key.partition(".")[0]: BY_KEY[key] for key in sorted(keys, reverse=True)}
    rows = ([f"`{code}`", first[code].msgid.replace("{{", "{").replace("}}", "}")] for code in sorted(first))
    opening = (
        "# Codes\n\nEvery mistake and warning has a code, which is the same in every language and version. A code may have "
        "several messages, and one of them is shown here. This page is generated from the catalogue.\n\n"
    )
    assert is_current(ROOT / "docs/codes.md", opening + reference.table(["Code", "Message"], rows) + "\n")
