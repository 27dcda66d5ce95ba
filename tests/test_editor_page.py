"""The editor in Chromium, used as a person would use it."""

import json
import re

import pytest
from browsing import barriers, overflow, watched
from conftest import MODEL, wait_for
from editor import git
from playwright.sync_api import expect
from test_workbooks import workbook

expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def visit(browser, editor):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    with watched(page := context.new_page(), own=("data:", "blob:", editor.origin)):

        def go(address=""):
            page.goto(f"{editor.address}#{address}")
            return page

        yield go


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def tab(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def cell(page, row, column):
    return page.locator(f'[data-row="{row}"] [data-column="{column}"]')


def run(page, start="Start"):
    press(page, "▶ Run")
    press(page, start)
    return page.frame_locator("iframe")


def test_the_tutorial_from_an_empty_folder_to_a_commit(visit, project):
    git(project, "init")
    press(page := visit(), "+ New suite")
    press(page, "Create")
    cell(page, 5, 0).click()
    for text, key in (("gift", "Tab"), ("Do you sell gift cards?", "Tab"), ("gift card; 25", "Enter")):
        page.keyboard.type(text)
        page.keyboard.press(key)
    expect(cell(page, 6, 0)).to_have_attribute("aria-selected", "true")
    expect(page.get_by_text("Samples: 6")).to_be_visible()
    page.reload()
    expect(cell(page, 5, 2)).to_have_text("gift card; 25")
    report = run(page, "Save and start")
    report.get_by_role("link", name="gift", exact=True).first.click()
    press(report, "Edit this sample")
    expect(cell(page, 5, 0)).to_have_attribute("aria-selected", "true")

    tab(page, "Checks")
    press(page, "+ Add a check")
    page.get_by_role("button", name=re.compile("^length")).click()
    expect(page.locator(".group .problem")).to_contain_text("This check cannot fail")
    page.get_by_role("textbox", name="At most max").press_sequentially("40")
    expect(page.locator(".flip")).to_contain_text("wanted at most 40 characters")
    expect(page.locator(".cm-content")).to_contain_text("- length: {max: 40}")
    assert barriers(page) == []
    for _ in range(2):
        page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Saved")).to_be_visible()

    tab(page, "Files")
    tab(page, "answers.txt")
    page.get_by_role("textbox", name="answers.txt").click()
    page.keyboard.press("Control+End")
    page.keyboard.type("gift: Yes, gift cards start at 25 euros.")
    expect(run(page, "Save and start").get_by_role("heading", level=1)).to_contain_text("Passed")
    press(page, "Accept as baseline")
    press(page, "Start")
    expect(page.get_by_label("Run", exact=True)).to_contain_text("saved as baseline")
    page.get_by_label("Compare with…").select_option(index=2)
    expect(page.frame_locator("iframe").get_by_text("gift").first).to_be_visible()

    tab(page, "Suites")
    expect(page.get_by_role("img", name=re.compile("83.3%, 100%, 100%"))).to_be_visible()
    tab(page, "Changes")
    for label, text in (
        ("What did you change", "Add gift cards"),
        ("Your name", "Test"),
        ("email", "test@example.com"),
    ):
        page.get_by_label(label).fill(text)
    press(page, "Commit")
    expect(page.get_by_text("Committed as")).to_be_visible()
    assert "evals/baseline.json" in git(project, "show", "--stat")
    assert project.call("run", "evals", "--format", "json").json["comparison"]["compared"] == 6


def test_an_edit_counts_as_unsaved_before_the_next_pulse(visit, project):
    project.write("suite.yaml", "target: recorded\nsamples: [{output: a}]\nchecks: [non_empty]\n")
    page = visit("suite=suite.yaml&tab=files")
    page.get_by_role("textbox", name="suite.yaml").click()
    page.route("**/calls/pulse", lambda route: None)
    with page.expect_response("**/calls/inspect_suite"), page.expect_response("**/calls/edit_text"):
        page.keyboard.press("Control+End")
        page.keyboard.type("#")
    press(page, "▶ Run")
    expect(page.get_by_role("button", name="Save and start", exact=True)).to_be_visible()


def test_a_grid_of_10000_rows_takes_a_paste_and_follows_the_disk(visit, project):
    lines = ["id,input,output", *(f"r{n},问题 {n},{MARKUP}" for n in range(10_000))]
    table = project.write("cases.csv", "\r\n".join(lines).encode("utf-8-sig"))
    project.write("book.xlsx", workbook({"One": [["input", "output"], ["first", "a"]]}))
    project.write("suite.yaml", "target: recorded\nsamples: [cases.csv, book.xlsx]\nchecks: [non_empty]\n")
    page = visit("suite=suite.yaml&tab=samples")
    cell(page, 0, 1).click()
    expect(cell(page, 0, 2)).to_have_text(MARKUP)
    page.keyboard.press("Control+ArrowDown")
    page.evaluate(
        "(text) => navigator.clipboard.writeText(text)", 'Output\t编号\tnote\r\n"two\nlines"\tr7\t"said ""no"""\r\n'
    )
    page.keyboard.press("Control+v")
    expect(page.get_by_role("rowheader", name="✗ 10002")).to_be_visible()
    assert page.get_by_role("row").count() < 60
    cell(page, 10_000, 0).click()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "xin", "selectionStart": 3, "selectionEnd": 3})
    keyboard.send("Input.insertText", {"text": "新"})
    page.keyboard.press("Control+s")
    wanted = [lines[0] + ",note", *lines[1:], '新,,"two\nlines","said ""no"""']
    wait_for(lambda: page.wait_for_timeout(50) or table.read_bytes() == "\r\n".join(wanted).encode("utf-8-sig"))
    assert barriers(page) == []

    page.keyboard.type("half")
    table.write_bytes(table.read_bytes().replace(b"r0,", b"first,"))
    for _ in range(2):
        page.wait_for_event("response", lambda response: response.url.endswith("pulse"))
    page.keyboard.press("Enter")
    expect(page.locator(".conflict")).to_contain_text("+first,问题 0")
    press(page, "Keep only those on disk")
    tab(page, "book.xlsx")
    expect(cell(page, 1, 0)).to_have_text("first")
    project.write("book.xlsx", workbook({"One": [["input", "output"], ["second", "a"]]}))
    expect(cell(page, 1, 0)).to_have_text("second")


def test_answers_are_reviewed_by_keyboard_before_the_judge_is_shown(visit, project, server):
    server.reply = lambda body: json.dumps({"reason": "the judge's reason", "verdict": "pass"})
    samples = [{"id": name, "input": f"问题 {name}", "output": MARKUP + name} for name in "abc"]
    project.write(
        "suite.yaml", {"target": "recorded", "samples": samples, "judge_model": MODEL, "checks": [{"rubric": "礼貌"}]}
    )
    assert project.call("run", "suite.yaml").code == 0
    page, replies = visit("suite=suite.yaml&tab=review"), []
    press(page, "中文")
    page.on("response", lambda response: replies.append(response))
    press(page, "保存到 reviews.csv")
    expect(page.locator(".card")).to_contain_text(MARKUP)
    assert ["judge's reason" in reply.text() for reply in replies[:] if "review_queue" in reply.url][-1] is False
    page.keyboard.press("p")
    expect(page.get_by_text("the judge's reason")).to_be_visible()
    for key in ("p", "u"):
        page.keyboard.press(key)
    expect(page.locator(".card")).to_contain_text("剩余：2")
    for key in ("n", "x", "Enter", "f", "p"):
        page.keyboard.press(key)
    expect(page.locator(".figure")).to_have_text("66.7%")
    rows = (project.folder / "reviews.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [(row.split(",")[2], row.split(",")[-1]) for row in rows] == [("pass", ""), ("fail", "x"), ("pass", "")]
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 700, "height": 800})
    assert barriers(page) == overflow(page) == []


def test_an_agent_from_curl_is_tried_and_gets_a_sample_from_production(visit, project, server):
    server.reply = lambda body: {"answer": MARKUP}
    project.write("live/log.jsonl", [{"id": "x1", "input": "Call 13812345678 back", "output": "", "status": "error"}])
    project.write("live/suite.yaml", "target: recorded\nsamples: log.jsonl\nslos: {success_rate: {min: 90%}}\n")
    assert project.call("run", "live").code == 1
    press(page := visit(), "+ New suite")
    page.get_by_label("From a cURL command").check()
    page.locator("textarea").fill(
        f"curl {server.url}/chat -H 'X-Api-Key: abc-123-secret' --json '{{\"message\": \"How are you?\"}}'"
    )
    press(page, "Create")
    expect(page.get_by_label("A question for the agent")).to_be_attached()
    page.keyboard.press("Escape")
    page.get_by_label("A question for the agent").fill("你好")
    page.get_by_role("textbox", name="output").fill("answer")
    press(page, "Ask")
    expect(page.locator(".panel .assistant")).to_have_text(MARKUP)
    assert (server.requests, server.heads[0][1]["X-Api-Key"]) == ([{"message": "你好"}], "abc-123-secret")

    visit("suite=live/suite.yaml&tab=runs")
    page.frame_locator("iframe").get_by_text("x1").last.click()
    press(page.frame_locator("iframe"), "Make a sample of it")
    page.get_by_label("Add it to").select_option("live/promoted.csv")
    press(page, "Add the sample")
    expect(page.get_by_text("It has been added")).to_be_visible()
    promoted = (project.folder / "live/promoted.csv").read_text()
    assert "x1,Call " in promoted and "13812345678" not in promoted
