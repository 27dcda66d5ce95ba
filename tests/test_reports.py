"""The reports, the pages among them in a real browser."""

import csv
import io
import json
import os
import shutil
from xml.etree import ElementTree

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

NASTY = "=1+1 </script><img src=x onerror=alert(1)> | `a` [b](c) @all \x1b[31m ]]> 晴 שלום"
CHROMIUM = os.environ.get("EVALSUITE_TEST_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")


def mixed_run(project):
    wanted = [{"name": "look", "arguments": {"city": "苏州", "days": 1}}]
    rows = [
        {"id": "good", "output": "fine", "tool_calls": wanted, "tags": ["zh"]},
        {
            "id": NASTY,
            "input": NASTY,
            "output": NASTY,
            "tool_calls": wanted,
            "must_mention": [NASTY + "?"],
            "tags": [NASTY],
        },
        {
            "id": "wrong/city",
            "output": "rain",
            "tool_calls": [{"name": "look", "arguments": {"city": "北京", "days": 1}}],
            "tags": ["zh"],
        },
        {"id": "silent", "output": "x"},
    ]
    project.write("rows.jsonl", [row | {"expected_tool_calls": wanted} for row in rows])
    return project.run({"target": "recorded", "samples": "rows.jsonl", "checks": ["tool_call_args_match"]}, code=3)


def test_text_stays_text_in_every_format(project):
    project.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.folder / "step.md")}
    outcome = mixed_run(project)
    suite = ElementTree.parse(outcome.folder / "junit.xml").find("testsuite")
    assert [[child.tag for child in case] for case in suite] == [[], ["failure"], ["failure"], ["error"]]
    assert (suite.get("failures"), suite.get("errors"), suite[1].get("name")) == ("2", "1", NASTY.replace("\x1b", "�"))
    markdown = (outcome.folder / "report.md").read_text("utf-8")
    assert not any(raw in markdown for raw in ("<img", "@all", "[b](c)", "\x1b", "&gt; | ")) and "\\|" in markdown
    assert markdown in (project.folder / "step.md").read_text("utf-8")
    assert "::error file=rows.jsonl,line=3,title=wrong/city::tool_call_args_match" in outcome.err
    assert "\x1b" not in project.call("report", "out1").out
    assert list(csv.reader(io.StringIO(project.call("report", "out1", "--format", "csv").out)))[2][0].startswith(
        "'=1+1"
    )
    project.call("report", "out1", "--out", "results.xlsx")
    cell = openpyxl.load_workbook(project.folder / "results.xlsx").active["A3"]
    assert (cell.data_type, cell.value[:4]) == ("s", "=1+1")


def test_junit_names_every_passing_and_skipped_trial(project):
    names = ["plain-1", "苏州", 'a"b', "a\\b", "<&'>", "a\nb", "a\x7fb\x9b\uffff", "（全角）", "é"]
    rows = [{"id": name, "trial": n, "output": "x", "applies": not n} for name in names for n in (0, 1)]
    project.write("rows.jsonl", rows)
    checks = [{"non_empty": {"when": "{{ applies }}"}}]
    outcome = project.run({"target": "recorded", "samples": "rows.jsonl", "checks": checks}, code=0)
    cases = ElementTree.parse(outcome.folder / "junit.xml").find("testsuite")
    names[6] = "a�b��"
    assert [(case.get("name"), [child.tag for child in case]) for case in cases] == [
        (f"{name} (trial {n})", ["skipped"] * n) for name in names for n in (0, 1)
    ]


def test_a_name_with_a_line_break_stays_in_the_baseline_and_the_page(project):
    samples = [{"id": "a", "output": "x", "status": "bad\nline"}]
    checks = [{"non_empty": {"name": "two\nlines"}}]
    suite = {"target": "recorded", "samples": samples, "checks": checks, "baseline": "baseline.json"}
    outcome = project.run(suite, "--save-baseline", code=0)
    assert json.loads((project.folder / "baseline.json").read_bytes())["samples"]["a"]["checks"] == {
        "two\nlines": "1/1"
    }
    assert "<bdi>bad\nline</bdi>" in (outcome.folder / "report.html").read_text("utf-8")


def test_a_users_own_template(project):
    mixed_run(project)
    project.write("mine.html.j2", "{{ run.counts.failed }} {{ trials[1].id }}")
    project.run(None, "--template", "mine.html.j2")
    assert (project.folder / "out2/mine.html").read_text("utf-8").startswith("2 =1+1 &lt;/script&gt;")
    project.write("broken.txt", "fine\n{{ run.nothing }}")
    assert "broken.txt:2" in project.call("report", "out1", "--template", "broken.txt").err


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium; EVALSUITE_TEST_BROWSER gives its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: trouble.append("a script ran"))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request() or request.url.startswith(("data:", "blob:")) or trouble.append(request.url)
        ),
    )
    yield page
    page.close()
    assert trouble == []


def test_filter_search_and_open_a_trial(project, page):
    page.goto((mixed_run(project).folder / "report.html").as_uri())
    rows, panel = page.locator("#rows tr"), page.locator("dialog")
    expect(page.locator("h1")).to_contain_text("Could not measure")
    expect(page.locator("#matching")).to_have_text("4 of 4 shown")
    page.select_option("#show", "fail")
    expect(rows).to_have_count(2)
    page.select_option("#tag", "zh")
    expect(rows).to_have_count(1)
    rows.locator("a").press("Enter")
    expect(panel.locator("mark")).to_have_text(['city: "苏州"', 'city: "北京"'])
    expect(panel).to_contain_text("rows.jsonl:3")
    page.reload()
    expect(panel.locator("h2")).to_have_text("wrong/city")
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    page.locator("a[href='#check=must_mention']").first.click()
    page.fill("#search", "שלום")
    expect(rows).to_have_count(1)
    rows.click()
    expect(panel).to_contain_text("</script><img src=x")
    assert page.locator("img").count() == 0


def test_thinking_is_folded_and_forbidden_words_are_marked(project, page):
    sample = {
        "id": "a",
        "output": "<think>Promise it (a.k.a. lie).</think>I can’t (yet).",
        "must_not_mention": "can't (yet)",
    }
    outcome = project.run({"target": "recorded", "samples": [sample]}, code=1)
    page.goto((outcome.folder / "report.html").as_uri() + "#trial=a/0")
    expect(page.locator(".message.assistant mark")).to_have_text("can’t (yet)")
    expect(page.locator(".message.assistant")).not_to_contain_text("Promise")
    expect(page.get_by_text("Promise it")).to_be_hidden()
    page.get_by_text("What the agent reasoned").click()
    expect(page.get_by_text("Promise it")).to_be_visible()


def test_newly_failing_flaky_trend_and_a_phone(project, page):
    for outputs, flags in (("xxxx", ["--save-baseline"]), ("xxx ", [])):
        rows = [{"id": "ab"[n // 2], "trial": n % 2, "output": text} for n, text in enumerate(outputs)]
        outcome = project.run(
            {"target": "recorded", "samples": rows, "checks": ["non_empty"], "baseline": "b.json"}, *flags
        )
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    for kind in ("newly", "flaky"):
        page.goto((outcome.folder / "report.html").as_uri() + f"#show={kind}")
        expect(page.locator("#rows a")).to_have_text(["b #1", "b #0"])
    expect(page.locator(".trend .dot")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    project.call("compare", "out1", "out2", "--out", "sides.html")
    page.goto((project.folder / "sides.html").as_uri())
    expect(page.locator("main")).to_contain_text("Samples that changed")


def test_a_large_run_is_small_and_keeps_its_failures(project, page):
    project.write(
        "rows.jsonl",
        [
            {"id": n, "input": f"Question {n}?", "output": f"The answer is {n * 7919}." * (n != 10_499)}
            for n in range(10_500)
        ],
    )
    outcome = project.run(
        {"target": "recorded", "samples": "rows.jsonl", "checks": ["non_empty", {"regex": r"\d+"}]}, code=1
    )
    assert (outcome.folder / "report.html").stat().st_size < 3_000_000
    page.goto((outcome.folder / "report.html").as_uri())
    expect(page.locator("#rows a").first).to_have_text("10499")
    expect(page.locator("#trials")).to_contain_text("500 are left out")


def test_the_page_in_chinese(project, page):
    project.env["EVALSUITE_LANGUAGE"] = "zh"
    page.goto((mixed_run(project).folder / "report.html").as_uri())
    expect(page.locator("h1")).to_contain_text("无法测量")
    expect(page.locator("#matching")).to_have_text("已显示 4 条中的 4 条")
    page.locator("#rows a", has_text="wrong/city").click()
    expect(page.locator("dialog h3")).to_have_text(["检查项", "工具调用", "对话"])
    assert page.locator("html").get_attribute("lang") == "zh-Hans"


def test_the_states_changes_and_the_simulated_user_are_shown(project, page):
    project.call("init", ".", "--starter", "support-desk")
    outcome = project.run(code=0)
    refunded = next(record for record in outcome.records if record["transcript"]["state"]["changes"])
    page.goto((outcome.folder / "report.html").as_uri() + f"#trial={refunded['id']}/0")
    expect(page.locator("dialog tr", has_text=".status").last).to_contain_text('"delivered""refunded"')
    simulated = next(record for record in outcome.records if "simulation" in record["transcript"])
    page.goto((outcome.folder / "report.html").as_uri() + f"#trial={simulated['id']}/0")
    expect(page.locator("dialog")).to_contain_text("You are a customer who is talking to an assistant.")
