"""What we ship: examples, starters, docs, the schema, the package, and the stored formats."""

import json
import os
import re
import shutil
import subprocess
import sys

import jsonschema
import pytest
import reference
import yaml
from conftest import ROOT, wait_for
from test_workbooks import workbook

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    f"{page.name}-{n}": text
    for page in PAGES
    for n, text in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.S))
}
SCHEMA = ROOT / "schemas/suite.schema.json"


def is_current(path, content):
    if os.environ.get("UPDATE_GOLDEN"):
        path.write_text(content, "utf-8")
    return path.read_text("utf-8") == content


def fits_the_schema(text, schema=None):
    jsonschema.Draft7Validator(json.loads(schema or SCHEMA.read_bytes())).validate(yaml.safe_load(text))


def test_generated_files_are_current(project):
    assert is_current(SCHEMA, project.call("schema").out)
    assert is_current(ROOT / "docs/reference.md", reference.page())


def test_the_schema_explains_every_key_and_refuses_a_typo():
    def keys_in(schema):
        for key, value in (
            schema.items() if isinstance(schema, dict) else enumerate(schema) if isinstance(schema, list) else ()
        ):
            if key == "properties":
                yield from value.values()
            if key not in ("examples", "not", "if", "then", "else"):
                yield from keys_in(value)

    schema = json.loads(SCHEMA.read_bytes())
    jsonschema.Draft7Validator.check_schema(schema)
    assert all("$ref" in key or (key["description"] and key["examples"]) for key in keys_in(schema))
    fits_the_schema(suite := "{target: recorded, samples: a.csv, checks: [{non_empty: {min_length: 1}}]}")
    with pytest.raises(jsonschema.ValidationError):
        fits_the_schema(suite.replace("length", "lenght"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_yaml_example_in_the_docs_is_valid(project, name):
    text = EXAMPLES[name]
    rest = {
        "target": "{python: agent.py:answer}",
        "samples": "[{input: a, expected: a, context: a, tags: [refund], ground_truth: {}, must_mention: a}]",
        "checks": "[non_empty]",
    }
    text += "".join(f"{key}: {value}\n" for key, value in rest.items() if not re.search(f"^{key}:", text, re.M))
    project.write("suite.yaml", text)
    project.write("agent.py", "def answer(text): return text")
    project.write("system.py", "def create(harness): pass\ndef read(harness): return {}")
    project.write("answers.txt", "Be brief.")
    project.write("cases/a.csv", "Question,关键词,lang\na,b,zh\n")
    project.write("cases.xlsx", workbook({"退货": [["会话", "问题", "必须包含"], ["a", "我要退货", "订单号"]]}))
    project.write("mine.py", re.search(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"), re.S)[1])
    shutil.copy(ROOT / "suites/production/log.jsonl", project.folder)
    outcome = project.call("validate", "suite.yaml")
    assert outcome.code == 0, outcome.err
    fits_the_schema(text, project.call("schema", "suite.yaml").out if "plugins:" in text else None)


def test_links_in_the_docs_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
            assert not anchor or re.search(
                f"^#+ {anchor.replace('-', ',? ')}$", (page.parent / target).read_text("utf-8"), re.M | re.I
            )


@pytest.mark.parametrize(
    ("name", "failures"),
    [
        ("weather/suite", 0),
        ("rca/suite", 3),
        ("coding/suite", 2),
        ("production/suite", 0),
        ("retrieval/suite", 1),
        ("support-desk/suite", 0),
        ("support-desk/zh/suite", 0),
        ("targets/command", 0),
        ("targets/http", 0),
        ("targets/model", 0),
    ],
)
def test_an_example_suite_passes(project, server, name, failures):
    server.reply = lambda body: (
        '{"score": 0, "label": "fail"}' if "200 euros" in str(body) else '{"score": 1, "label": "pass"}'
    )
    fits_the_schema((path := ROOT / "suites" / f"{name}.yaml").read_text("utf-8"))
    with subprocess.Popen(
        [sys.executable, ROOT / "suites/targets/service.py", "0"], stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            project.env |= {"OPENAI_BASE_URL": server.url, "AGENT_URL": service.stdout.readline().strip()}
            outcome = project.call("run", path, "--format", "json")
        finally:
            service.kill()
    assert outcome.code == 0, outcome.err
    assert outcome.json.get("runs", [outcome.json])[0]["counts"]["failed"] == failures
    assert bool(server.requests) == (name == "retrieval/suite")


@pytest.mark.parametrize("starter", ["chatbot", "tool-agent", "retrieval", "production"])
def test_a_starter_runs_at_once_and_is_never_overwritten(project, starter):
    project.env["OPENAI_BASE_URL"] = "http://127.0.0.1:9"
    assert project.call("init", "--starter", starter, fresh=True).code == 0
    fits_the_schema((project.folder / "evals/suite.yaml").read_text("utf-8"))
    assert project.call("run", "evals/suite.yaml", "--strict", fresh=True).code == 0
    assert project.call("report", "latest", fresh=True).code == 0
    assert project.call("init").code == 2


def test_the_hook_and_the_workflow(project):
    project.call("init", "my evals", "--github", "--pre-commit")
    (hook,) = yaml.safe_load((project.folder / ".pre-commit-config.yaml").read_text())["repos"][0]["hooks"]
    assert hook["entry"] == "evalsuite validate 'my evals/suite.yaml'"
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    subprocess.run(["actionlint", ".github/workflows/evalsuite.yml"], cwd=project.folder, check=True)


def test_watch_runs_again_and_open_opens_once(project):
    project.call("init")
    project.write("browser.py", "import sys\nopen('opened', 'a').write(sys.argv[1] + '\\n')")
    project.env["BROWSER"] = f"{sys.executable} browser.py %s"
    with project.start("run", "evals/suite.yaml", "--watch", "--open") as process:
        try:
            wait_for(lambda: b"Watching" in process.stderr.readline())
            project.write("evals/answers.txt", "return: No.")
            wait_for(lambda: b"Watching" in process.stderr.readline())
        finally:
            process.kill()
        assert re.findall("Passed|Failed", process.stdout.read().decode()) == ["Passed", "Failed"]
    assert (project.folder / "opened").read_text().count("report.html") == 1


def test_watch_sees_a_commands_script_in_another_folder(project):
    project.write("sub/agent.py", "print('yes')")
    target = {"command": [sys.executable, "sub/agent.py"]}
    project.write("suite.yaml", {"target": target, "samples": [{"input": "q", "must_mention": "yes"}]})
    with project.start("run", "suite.yaml", "--watch") as process:
        try:
            wait_for(lambda: b"Watching" in process.stderr.readline())
            project.write("sub/agent.py", "print('no')")
            wait_for(lambda: len(list(project.folder.rglob("junit.xml"))) == 2)
        finally:
            process.kill()


def test_watch_follows_a_folder_that_is_replaced_and_a_file_that_is_added(project):
    rows = "output,must_mention\na,a\n"
    project.write("cases/1.csv", rows)
    project.write("suite.yaml", {"target": "recorded", "samples": "cases/*.csv"})
    with project.start("run", "suite.yaml", "--watch") as process:
        try:
            wait_for(lambda: b"Watching" in process.stderr.readline())
            project.write("new/1.csv", rows)
            (project.folder / "cases").rename(project.folder / "old")
            (project.folder / "new").rename(project.folder / "cases")
            wait_for(lambda: len(list(project.folder.rglob("junit.xml"))) == 2)
            project.write("cases/2.csv", rows)
            wait_for(lambda: len(list(project.folder.rglob("junit.xml"))) == 3)
        finally:
            process.kill()


def test_shell_completion(project):
    project.env |= {"_EVALSUITE_COMPLETE": "bash_complete", "COMP_WORDS": "evalsuite run --res", "COMP_CWORD": "2"}
    assert project.call().out.split() == ["plain,--resume", "plain,--rescore"]


def test_the_wheel_works_outside_the_checkout(project, wheel_site):
    project.env["PYTHONPATH"] = str(site := wheel_site)
    project.call("init", "--starter", "production")
    assert project.call("run", "evals").code == 0
    assert (site / "evalsuite/schemas/suite.schema.json").exists()
    assert str(site) in project.call("run", "missing.yaml", "--debug").err


@pytest.mark.parametrize("stored", sorted((ROOT / "tests/stored").iterdir()), ids=lambda path: path.name)
def test_runs_and_baselines_of_every_format_open_whole(project, stored):
    shutil.copytree(stored, project.folder, dirs_exist_ok=True)
    before = json.loads((stored / "run/run.json").read_bytes())
    assert project.call("report", "run", "--format", "json").json["metrics"] == before["metrics"]
    assert project.call("compare", "baseline.json", "run", "--format", "json").json["compared"] == 3
    for flag in ("--rescore", "--resume"):
        again = project.run(None, flag, "run", code=0).json
        assert (again["counts"], again["comparison"]["compared"]) == (before["counts"], 3)


def test_a_newer_format_is_refused(project):
    project.write("run/run.json", {"format": 99})
    assert "newer evalsuite" in project.call("report", "run").err
