"""The pages, in a real browser."""

import json
import random
import re
import shutil
from collections import Counter

import pytest
from browsing import ENTER, ESCAPE, barriers, overflow
from conftest import DATA, needs_data, tries
from playwright.sync_api import expect
from test_reports import NASTY, mixed_run

HOUR, START = 3600, 1772323200


def show(page, outcome, address=""):
    page.goto("about:blank")
    page.goto((outcome.folder / "report.html").as_uri() + address)
    expect(page.locator("#matching")).not_to_be_empty()


def found(page):
    """How many rows the list has under its filters."""
    return int(page.locator("#matching").inner_text().split()[2].replace(",", ""))


def recorded(project, rows, *flags, code=None, **suite):
    project.write("rows.jsonl", rows)
    return project.run({"target": "recorded", "samples": "rows.jsonl", **suite}, *flags, code=code)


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
        expect(page.locator("#rows a")).to_have_text(["b #0", "b #1"])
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


# For each trial: the table's rows, as the outcome, both calls' text and the marked lines.
_CALL_TABLES = """async (keys) => {
    const tables = [];
    for (const key of keys) {
        const changed = new Promise((done) => addEventListener("hashchange", done, {once: true}));
        location.hash = new URLSearchParams({trial: key});
        await changed;
        const call = (cell) => cell.querySelector("pre")?.textContent ?? null;
        tables.push([...document.querySelectorAll("dialog .calls tr:has(td)")].map(({cells}) =>
            [cells[0].textContent.slice(2), call(cells[1]), call(cells[2]), [...cells[1].querySelectorAll("mark")].map((mark) => mark.textContent.split(":")[0])]));
    }
    return tables;
}"""


def assert_calls_are_as_stored(page, records):
    def written(call):
        lines = (
            f"\n  {key}: {json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
            for key, value in (call.get("arguments") or {}).items()
        )
        return call["name"] + "".join(lines)

    tables = page.evaluate(_CALL_TABLES, [f"{record['id']}/{record['trial']}" for record in records])
    for record, table in zip(records, tables, strict=True):
        check, made = record["checks"][0], record["transcript"].get("tool_calls", [])
        pairs = dict(check["details"]["pairs"])
        closest = {wanted: (call, keys) for wanted, call, keys in check["details"].get("closest", [])}
        for number, (wanted, row) in enumerate(zip(record["expected_tool_calls"], table, strict=False)):
            call, differing = (pairs[number], []) if number in pairs else closest.get(number, (None, []))
            assert row[1:3] == [written(wanted), None if call is None else written(made[call])]
            assert (row[0] == "match", set(row[3])) == (
                number in pairs,
                set(differing) & set(wanted.get("arguments") or ()),
            )
        assert sum(row[2] is not None for row in table) == len(made)
        if marked := next((row[3] for row in table if row[0] != "match"), None):
            assert any(key in check["reason"] for key in marked)


@needs_data
def test_tau_benchs_calls_are_paired_as_the_check_paired_them(project, page):
    rows = json.loads((DATA / "tau-bench/gpt-4o-airline.json").read_bytes())
    rows = [
        {
            "id": row["task_id"],
            "trial": row["trial"],
            "messages": row["traj"],
            "expected_tool_calls": [
                {"name": a["name"], "arguments": a["kwargs"]} for a in row["info"]["task"]["actions"]
            ],
        }
        for row in rows
        if row["info"].get("task", {}).get("actions")
    ]
    outcome = recorded(project, rows, checks=["tool_call_args_match"], code=1)
    show(page, outcome)
    failed = [record for record in outcome.records if record["status"] == "fail"]
    assert len(failed) > 50
    assert_calls_are_as_stored(page, failed)


LONG_IDS = ["order: 9007199254740993001", "order: 9007199254740993002"]


def long_ids_run(project):
    wanted = [{"name": "refund", "arguments": {"order": 9007199254740993001, "amount": 5}}]
    made = [{"name": "refund", "arguments": {"order": 9007199254740993002, "amount": 5.0}}]
    rows = [{"id": "a", "output": "**done**", "tool_calls": made, "expected_tool_calls": wanted}]
    return recorded(project, rows, checks=["tool_call_args_match"], code=1)


def test_accepted_arguments_are_not_marked_and_long_ids_are_exact(project, page):
    show(page, long_ids_run(project), "#trial=a/0")
    expect(page.locator("dialog mark")).to_have_text(LONG_IDS)


@pytest.mark.parametrize("seed", range(tries(4)))
def test_every_count_and_pairing_of_a_random_run_is_the_stored_one(project, page, seed):
    draw = random.Random(seed)

    def calls(least):
        return [
            {
                "name": draw.choice("fg"),
                "arguments": {key: draw.choice([1, 2, "苏州"]) for key in draw.sample("xyz", draw.randint(1, 2))},
            }
            for _ in range(draw.randint(least, 3))
        ]

    rows, repeats = [], draw.randint(1, 3)
    for number in range(draw.randint(20, 60)):
        sample = {
            "id": draw.choice(["a/", "问 ", "#&=", "%2F+"]) + str(number),
            "expected_tool_calls": calls(1),
            "tags": draw.sample(["t", "标签", "a&b"], draw.randint(0, 2)),
        }
        for trial in range(repeats):
            made = draw.choice([calls(0), sample["expected_tool_calls"] + calls(0)])
            rows.append(
                sample
                | {
                    "trial": trial,
                    "output": draw.choice(["yes", "yes 7", "no", " "]),
                    "tool_calls": made,
                    "latency_ms": draw.randint(1, 5000),
                    "size": draw.choice([1, 1, 1, 1, 0, "?"]),
                }
            )
    checks = ["tool_call_args_match", "non_empty", {"keyword_check": "yes"}, {"formula": "{{ 1 / size }}"}]
    outcome = recorded(project, rows, checks=checks)
    records = outcome.records
    show(page, outcome)
    assert found(page) == len(records)
    for status, number in Counter(record["status"] for record in records).items():
        page.select_option("#show", status)
        assert found(page) == number
    page.select_option("#show", "")
    for name, number in Counter(
        c["name"] for r in records for c in r["checks"] if c["status"] in ("fail", "error")
    ).items():
        page.select_option("#check", name)
        assert found(page) == number
    page.select_option("#check", "")
    for tag, number in Counter(tag for record in records for tag in record.get("tags", ())).items():
        page.select_option("#tag", tag)
        assert found(page) == number
    causes = page.locator(".failures li").all()
    assert len(causes) > 2
    for cause in causes:
        cause.locator("a").first.dispatch_event("click")
        assert found(page) == int(cause.locator("b").first.text_content())
        example = cause.locator(".ids a").last
        example.dispatch_event("click")
        expect(page.locator("dialog h2")).to_have_text(example.text_content())
        expect(page.locator("dialog .head .badge")).not_to_contain_text("pass")
        page.keyboard.press("Escape")
    in_bins = 0
    for column in page.locator(".bins a").all():
        column.dispatch_event("click")
        assert column.get_attribute("href").endswith(f"total={found(page)}")
        in_bins += found(page)
    assert in_bins == len(records)
    assert_calls_are_as_stored(page, records)


def attempts_run(project):
    rows = [
        {"id": name, "trial": n, "input": f"Ask {name}", "output": "no way" if (name, n) == ("b", 2) else f"yes {n}"}
        for n in range(3)
        for name in "ab"
    ]
    return recorded(project, rows, checks=[{"keyword_check": "yes"}], code=1)


def test_attempts_stand_together_and_a_link_opens_its_own(project, page):
    show(page, attempts_run(project))
    expect(page.locator("#rows a")).to_have_text(["b #0", "b #1", "b #2", "a #0", "a #1", "a #2"])
    page.locator(".failures .ids a").click()
    expect(page.locator("dialog h2")).to_have_text("b #2")
    expect(page.locator("dialog .message.assistant")).to_contain_text("no way")
    page.get_by_text("Side by side").click()
    expect(page.locator(".beside .message")).to_have_text(["yes 0", "yes 1", "no way"])


def test_the_address_holds_the_view_back_works_and_focus_returns(project, page):
    show(page, attempts_run(project))
    page.select_option("#show", "pass")
    page.locator("#search").press_sequentially("ask a")
    expect(page.locator("#rows a")).to_have_count(3)
    page.locator("#rows a").nth(1).press("Enter")
    expect(page.locator("dialog h2")).to_have_text("a #1")
    page.reload()
    expect(page.locator("dialog h2")).to_have_text("a #1")
    expect(page.locator("#search")).to_have_value("ask a")
    page.evaluate("history.back()")
    expect(page.locator("dialog")).to_be_hidden()
    page.evaluate("history.back()")
    expect(page.locator("#rows a")).to_have_count(5)
    page.locator("#rows a").nth(2).press("Enter")
    page.get_by_label("Next").click()
    page.keyboard.press("Escape")
    expect(page.locator("#rows a").nth(3)).to_be_focused()
    expect(page.locator("#rows a").nth(3)).to_have_css("outline-style", "solid")


def test_the_main_paths_in_firefox(project, firefox):
    firefox.open((attempts_run(project).folder / "report.html").as_uri() + "#show=pass")
    firefox.sees("#rows a", ["b #0", "b #1", "a #0", "a #1", "a #2"])
    firefox.type("#search", "ask a")
    firefox.sees("#rows a", ["a #0", "a #1", "a #2"])
    firefox.type("#rows tr:nth-child(2) a", ENTER)
    firefox.sees("dialog[open] h2", ["a #1"])
    firefox.type("#close", ESCAPE)
    firefox.sees("#rows a:focus", ["a #1"])
    firefox.evaluate("history.back()")
    firefox.sees("dialog[open] h2", ["a #1"])
    firefox.open((long_ids_run(project).folder / "report.html").as_uri() + "#trial=a/0&formatted=1")
    firefox.sees("dialog mark", LONG_IDS)
    firefox.sees(".formatted strong", ["done"])


def test_search_finds_calls_and_their_arguments(project, page):
    show(page, mixed_run(project))
    for words, number in (("北京", 1), ("LOOK", 3), ("上海", 0)):
        page.fill("#search", words)
        assert found(page) == number


def log_run(project, size):
    """Six outages, the last of which goes on, and three very slow records in the middle."""

    def row(n):
        hour = n * 24 // size
        is_down = hour in (1, 5, 9, 13, 17, 23)
        return {
            "id": f"r{n}",
            "timestamp": START + n * 24 * HOUR // size,
            "status": "timeout" if is_down else "success",
            "latency_ms": 90_000 + n if abs(n - size // 2) < 2 else 100 + n % 50,
        }

    return recorded(
        project,
        [row(n) for n in range(size)],
        slos={"success_rate": {"min": 0.9}, "latency_ms.max": {"max": "60s"}},
        code=1,
    )


def test_every_breach_of_a_log_leads_to_its_records(project, page):
    show(page, log_run(project, 1200))
    breaches = page.locator(".breaches li", has_text="success_rate")
    expect(breaches).to_have_count(6)
    expect(breaches.first).to_contain_text("23:00")
    breaches.first.locator("a").click()
    assert found(page) == 50
    expect(page.locator("#rows .time").first).to_contain_text("2026-03-01 23:")
    page.locator(".windows a").nth(2).click()
    assert page.url.endswith(f"total={found(page)}")
    page.get_by_text("Clear filters").click()
    page.locator("#by-latency_ms").click()
    expect(page.locator("#rows a").first).to_have_text("r601")
    page.locator("#by-timestamp").click()
    expect(page.locator("#rows a").first).to_have_text("r1199")


def test_a_log_too_large_for_the_page_keeps_what_explains_its_slos(project, page):
    show(page, log_run(project, 48_000))
    expect(page.locator("#trials")).to_contain_text("are left out")
    page.locator("td a", has_text="latency_ms.max").click()
    assert page.locator("#rows a").all_inner_texts()[:3] == ["r24001", "r24000", "r23999"]
    for group, status in (("unsuccessful", "timeout"), ("successful", "success")):
        page.select_option("#show", group)
        assert set(page.locator("#rows .status").all_inner_texts()) == {status}
    page.locator(".breaches li a").first.click()
    assert found(page) >= 30


def two_runs(project, second):
    first = {
        "worse": "A refund takes 7 days. " + "Thank you. " * 60 + "Goodbye.",
        "better": "No idea.",
        "same": "refund",
    }
    project.write(
        "agent.py",
        """
        import json, pathlib
        def answer(question):
            if said := json.loads(pathlib.Path(__file__).with_name("answers.json").read_bytes())[question]:
                return said
            raise ConnectionError("connection refused")
        """,
    )
    samples = [{"id": name, "input": name} for name in first]
    suite = {"target": {"python": "agent.py:answer"}, "samples": samples, "checks": [{"keyword_check": "refund"}]}
    for answers, flags in ((first, ["--save-baseline"]), (first | second, [])):
        project.write("answers.json", answers)
        outcome = project.run(suite | {"baseline": "baseline.json"}, *flags)
    return outcome


CHANGED = {"worse": "A return takes 7 days. " + "Thank you. " * 60 + "Goodbye.", "better": "退款 refund"}


def test_a_newly_failing_trial_shows_its_earlier_answer_or_says_that_it_is_gone(project, page):
    outcome = two_runs(project, CHANGED)
    show(page, outcome, "#trial=worse/0")
    expect(page.locator(".beside del, .beside ins")).to_have_text(["refund", "return"])
    shutil.rmtree(project.folder / "out1")
    project.call("report", "out2")
    show(page, outcome, "#trial=worse/0")
    expect(page.locator(".beside")).to_contain_text("the run that saved it was not found")


def test_the_comparison_lists_both_directions_with_whole_answers(project, page):
    two_runs(project, CHANGED)
    project.call("compare", "out1", "out2", "--out", "sides.html")
    page.goto((project.folder / "sides.html").as_uri())
    expect(page.locator("#rows a")).to_have_text(["worse", "better"])
    page.select_option("#show", "better")
    expect(page.locator("#rows a")).to_have_text(["better"])
    page.select_option("#show", "")
    page.fill("#search", "return takes")
    page.locator("#rows a").click()
    expect(page.locator(".beside .message").last).to_have_text(CHANGED["worse"])


def test_an_agent_that_was_down_is_not_called_worse(project, page):
    two_runs(project, dict.fromkeys(("worse", "better", "same")))
    outcome = project.call("compare", "out1", "out2", "--out", "sides.html")
    assert (outcome.code, "Worse" in outcome.out, "connection refused" in outcome.out) == (3, False, True)
    page.goto((project.folder / "sides.html").as_uri())
    expect(page.locator("h1")).to_contain_text("Could not measure")
    expect(page.locator("header")).to_contain_text("connection refused")
    expect(page.locator("#rows .result")).to_have_text(["! not measured"] * 3)


def test_a_comparison_shows_a_breach_a_lost_check_and_changed_calls(project, page):
    def rows(words, city):
        calls = [{"name": "f", "arguments": {"city": city, "timestamp": 1796137200123456789}}]
        return [{"id": "leak", "output": words}, {"id": "calls", "output": "yes", "tool_calls": calls}]

    suite = {"checks": [{"keyword_check": "yes"}], "never": [{"mention": ["secret"]}]}
    recorded(project, rows("no", "Oslo"), **suite)
    recorded(project, [*rows("no secret", "Bergen"), {"id": "added", "output": "no"}], **suite)
    assert project.call("compare", "out1", "out2", "--out", "sides.html").code == 1
    page.goto((project.folder / "sides.html").as_uri())
    expect(page.locator("header.fail")).to_contain_text("never a matter of chance")
    expect(page.locator("#rows .result")).to_have_text(["✗ worse", "✗ new or edited, and failing", "– answer changed"])
    page.get_by_role("link", name="calls", exact=True).click()
    expect(page.locator(".beside del, .beside ins")).to_have_text(["Oslo", "Bergen"])
    expect(page.locator(".beside pre").first).to_contain_text("1796137200123456789")


def test_only_what_a_check_found_is_marked(project, page):
    checks = [{"must_not_mention": {"keywords": ["cat"], "whole_word": True}}, {"keyword_check": "30"}]
    outcome = recorded(project, [{"id": "a", "output": "A category, not 3.30: a cat for 30."}], checks=checks)
    show(page, outcome, "#trial=a/0")
    expect(page.locator("dialog mark")).to_have_text(["cat", "30"])


def test_a_giant_failure_and_the_slow_end_of_a_wordy_log_stay_on_the_page(project, page):
    noise = random.Random(0)
    rows = [
        {"id": n, "timestamp": START + n, "latency_ms": 90_000 if n > 5990 else 100, "status": "success"}
        | {
            "input": noise.randbytes(120).hex(),
            "output": noise.randbytes(120).hex(),
            "context": noise.randbytes(120).hex(),
        }
        for n in range(6000)
    ]
    show(page, recorded(project, rows, slos={"success_rate": {"min": 1}}), "#within=latency_ms&low=90000")
    assert found(page) == 9
    messages = [{"role": "assistant", "content": noise.randbytes(20_000).hex()} for _ in range(70)]
    show(page, recorded(project, [{"id": "giant", "messages": messages}], checks=[{"equals": "no"}]), "#show=fail")
    assert found(page) == 1


def audit_and_calibration(project):
    rows = [{"id": n, "input": "q", "output": "x", "verdict": "PASS" if n % 2 else "FAIL"} for n in range(20)]
    checks = [{"judge": "j"}]
    recorded(project, rows, judges={"j": {"reply": "{{ verdict }}"}}, checks=checks, slos={"pass_rate": {"min": 0}})
    project.write("labels.csv", "id,label\n" + "".join(f"{n},{'pass' if n % 3 else 'fail'}\n" for n in range(20)))
    audit = project.call("audit", "suite.yaml", "--out", "audit.html", "--format", "json").json
    project.write("suite.yaml", "samples: [")
    flags = ["--check", "j", "--labels", "labels.csv", "--out", "calibration.html", "--format", "json"]
    return [audit, project.call("calibrate", f"out{project._runs}", *flags).json]


def test_audit_and_calibration_pages_have_their_commands_warnings(project, page):
    for name, result in zip(("audit", "calibration"), audit_and_calibration(project), strict=True):
        page.goto((project.folder / f"{name}.html").as_uri())
        assert result["warnings"]
        expect(page.locator("#warnings li p:first-child")).to_have_text([w["message"] for w in result["warnings"]])
    for tile in page.locator(".tile .meaning").all_inner_texts():
        assert tile.endswith(".") and len(tile.split()) > 5


def test_long_values_are_quoted_where_they_differ(project):
    start = "The same words again. " * 20
    call = lambda end: [{"name": "f", "arguments": {"note": start + end}}]  # noqa: E731
    row = {"id": "a", "output": start + "Monday", "tool_calls": call("Monday"), "expected_tool_calls": call("Friday")}
    checks = [{"equals": start + "Friday"}, {"starts_with": start + "Friday"}, "tool_call_args_match"]
    checks.append({"one_of": ["no", start + "Friday"]})
    for check in recorded(project, [row], checks=checks, code=1).checks("a").values():
        assert "Monday" in check["reason"] and "Friday" in check["reason"]


def test_markdown_is_shown_but_stays_inert_and_matches_are_marked(project, page):
    answer = f"# Refund\n\n**7 days**, [here](http://127.0.0.1:9/a) ![p](http://127.0.0.1:9/b.png) [x](javascript:alert(1))\n\n| a |\n|---|\n| guaranteed |\n\n{NASTY}"
    rows = [{"id": "a", "output": answer, "must_mention": "7 days", "must_not_mention": "guaranteed"}]
    show(page, recorded(project, rows, code=1), "#trial=a/0")
    page.get_by_label("Show as Markdown").check()
    shown = page.locator(".formatted")
    expect(shown.locator("strong mark.matched")).to_have_text("7 days")
    expect(shown.locator("td mark.forbidden")).to_have_text("guaranteed")
    expect(shown).to_contain_text("<img src=x")
    expect(shown.locator("a, img, script")).to_have_count(0)


def test_the_trend_keeps_other_runs_apart(project, page):
    rows = [{"id": name, "output": "x"} for name in "ab"]
    recorded(project, rows, checks=["non_empty"])
    recorded(project, rows, "--only", "a", checks=["non_empty"])
    recorded(project, rows, checks=[{"keyword_check": "x"}])
    recorded(project, rows[:1], checks=["non_empty"])
    show(page, recorded(project, rows, checks=["non_empty"]))
    expect(page.locator(".trend .dot")).to_have_count(2)
    expect(page.locator("#trend li .quiet")).to_have_text(
        ["Its samples were different.", "Its checks were different.", "It ran only some of the samples."]
    )


@pytest.mark.parametrize(("language", "scheme", "width"), [("en", "light", 1200), ("zh", "dark", 360)])
def test_every_page_is_accessible_and_fits_the_screen(project, page, language, scheme, width):
    project.env["EVALSUITE_LANGUAGE"] = language
    two_runs(project, CHANGED)
    project.call("compare", "out1", "out2", "--out", "sides.html")
    mixed_run(project), log_run(project, 240), attempts_run(project), audit_and_calibration(project)
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for address in (
        "out2/report.html",
        "out3/report.html#trial=wrong/city/0",
        "out4/report.html",
        "out5/report.html#trial=b/0&view=beside",
        "sides.html",
        "audit.html",
        "calibration.html",
    ):
        page.goto(f"{project.folder.as_uri()}/{address}")
        if page.locator("#matching").count():
            expect(page.locator("#matching")).not_to_be_empty()
        assert (address, overflow(page), barriers(page)) == (address, [], [])


def test_a_cell_of_the_confusion_matrix_opens_its_trials(project, page):
    pairs = [("退款", "退款")] * 3 + [("退款", "<b>other")] * 2 + [("<b>other", "<b>other"), ("<b>other", "no idea")]
    rows = [{"id": f"s{n}", "expected": actual, "output": given} for n, (actual, given) in enumerate(pairs)]
    show(page, recorded(project, rows, metrics={"intent": "classification"}))
    assert barriers(page) == []
    opened = []
    for cell in page.locator(".confusion a").all():
        cell.click()
        expect(page.locator("#show")).to_have_value(re.compile("."))
        expect(page.locator("#rows tr")).to_have_count(int(cell.inner_text()))
        page.wait_for_function(
            "before => document.querySelector('#rows .id').innerText !== before", arg=opened and opened[-1][0]
        )
        opened.append(page.locator("#rows .id").all_inner_texts())
    assert opened == [["s5"], ["s6"], ["s3", "s4"], ["s0", "s1", "s2"]]


def test_monitor_keeps_its_result_as_a_page_and_as_json(project, page):
    rows = [
        {
            "timestamp": START + n * 600,
            "status": "failed" if n > 17 and n % 2 else "success",
            "model": NASTY if n % 2 else "b",
        }
        for n in range(24)
    ]
    log = project.write("log.json", "".join(json.dumps(row) + "\n" for row in rows).encode())
    project.write("suite.yaml", {"target": "recorded", "samples": "log.json", "slos": {"success_rate": {"min": 0.8}}})
    outcome = project.call("monitor", "suite.yaml", "--by", "model", "--out", "kept", "--format", "json")
    assert (
        outcome.code == 1
        and json.loads((project.folder / "kept/monitor.json").read_bytes()) == {"format": 1} | outcome.json
    )
    page.goto((project.folder / "kept/monitor.html").as_uri())
    expect(page.locator(".breaches li")).to_have_count(2)
    assert page.locator(".windows").first.locator("a").all_inner_texts() == ["✓", "✓", "✓", "✗"]
    assert barriers(page) == [] and overflow(page) == []
    assert (
        project.call("monitor", "suite.yaml", "--out", "log.json").code == 2
        and len(log.read_bytes().splitlines()) == 24
    )
    project.write("printed.json", outcome.out)
    outs = ("kept", "printed.json", "t.xlsx")
    assert [project.call("monitor", "suite.yaml", "--out", name).code for name in outs] == [1, 1, 2]
