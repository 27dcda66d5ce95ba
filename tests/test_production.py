"""Logs, traces, monitor and promote."""

import base64
import json
import signal
import time

import openpyxl
import pytest
from conftest import wait_for
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode
from prometheus_client.parser import text_string_to_metric_families

HOUR, START = 3600, 1772323200  # 2026-03-01T00:00:00Z


def watching(source="log.jsonl", **slos):
    return {"target": "recorded", "samples": [source], "slos": slos or {"success_rate": {"min": 0.9}}}


def test_a_malformed_line_is_a_counted_error(project):
    good = b'{"status": "SUCCESS"}\n'
    project.write("log.jsonl", good + b'{"status": "\xe6\x99\n' + good + b'{"status": "down", "latency_ms": "slow"}\n')
    outcome = project.run(watching(), code=3)
    assert (outcome.json["counts"]["errored"], outcome.value("success_rate")) == (2, 0.5)
    assert outcome.value("status.down.rate") == 0.25
    assert "log.jsonl:2" in outcome.err and "log.jsonl:4" in outcome.records[3]["error"]


def test_only_a_plain_log_may_repeat_an_id_even_after_an_unreadable_row(project):
    suite = {"target": "recorded", "samples": "rows.jsonl", "slos": {"success_rate": {"min": 0.5}}}
    unreadable, sound = {"id": "a", "latency_ms": "bad"}, {"id": "a", "output": "x", "status": "success"}
    project.write("rows.jsonl", [unreadable, sound])
    assert project.run(suite, code=3).statuses == {"a": "error", "a-2": "skipped"}
    project.write("rows.jsonl", [unreadable, sound | {"must_mention": "x"}])
    assert "The id `a` is used twice" in project.run(suite, code=2).err


def test_since(project):
    now = time.time()
    project.write(
        "log.jsonl",
        [{"status": "bad", "timestamp": (now - 3 * HOUR) * 1000}, {"status": "done", "timestamp": now - HOUR}],
    )
    recent = watching(
        {"file": "log.jsonl", "since": "2h"}, **{"success_rate": {"min": 1}, "status.bad.rate": {"max": 0}}
    )
    assert project.run(recent | {"vars": {"success_statuses": ["done"]}}, code=0).json["counts"]["trials"] == 1
    assert (
        project.run(watching({"file": "log.jsonl", "since": "1m"}), code=3).json["slos"]["success_rate"]["status"]
        == "no_data"
    )


def sdk_spans():
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def span(operation, **more):
        attributes = {
            f"gen_ai.{key.replace('__', '.')}": value for key, value in {"operation__name": operation, **more}.items()
        }
        return provider.get_tracer("test").start_as_current_span(operation, attributes=attributes)

    def said(role, text):
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    with span("invoke_agent", usage__input_tokens=30, usage__output_tokens=6):
        with span("chat", usage__input_tokens=10, usage__output_tokens=2, input__messages=said("user", "天气?")):
            pass
        for name in ("code", "weather"):
            with span("execute_tool", tool__name=name, tool__call__arguments='{"n": 1}') as tool:
                tool.set_status(StatusCode.ERROR if name == "code" else StatusCode.OK)
        with span("chat", usage__input_tokens=20, usage__output_tokens=4, output__messages=said("assistant", "晴")):
            pass
    with span("invoke_agent") as failed:
        failed.set_status(StatusCode.ERROR)
    with provider.get_tracer("test").start_as_current_span("GET /health"):
        pass
    return exporter.get_finished_spans()


def test_a_base64_id_may_begin_like_a_hex_one(project):
    spans, written = sdk_spans(), "0xAAAAAAAAA="
    root = next(span for span in spans if span.name == "invoke_agent").context
    lines = "\n".join(json.dumps(MessageToDict(encode_spans([span]))) for span in spans)
    project.write("spans.json", lines.replace(base64.b64encode(root.span_id.to_bytes(8)).decode(), written))
    outcome = project.run({"target": "recorded", "samples": "spans.json", "checks": ["non_empty"]}, code=3)
    assert outcome.trials[f"{root.trace_id:032x}"]["transcript"]["output"] == "晴"


@pytest.mark.parametrize("form", ["otlp", "otlp lines", "console"])
def test_traces_written_by_the_opentelemetry_sdk(project, form):
    spans = sdk_spans()
    content = {
        "otlp": MessageToDict(encode_spans(spans)),
        "otlp lines": [MessageToDict(encode_spans([span])) for span in reversed(spans)],
        "console": "\n".join(span.to_json() for span in spans),
    }[form]
    project.write("spans.json", content)
    outcome = project.run({"target": "recorded", "samples": "spans.json", "checks": ["non_empty"]}, code=3)
    whole, blank = (outcome.trials[f"{spans[index].context.trace_id:032x}"] for index in (0, -2))
    transcript = whole["transcript"]
    assert (len(outcome.records), whole["input"], transcript["output"], transcript["status"]) == (
        2,
        "天气?",
        "晴",
        "success",
    )
    assert [(c["name"], c["arguments"], bool(c["error"])) for c in transcript["tool_calls"]] == [
        ("code", {"n": 1}, True),
        ("weather", {"n": 1}, False),
    ]
    assert outcome.value("tokens.total") == 36
    assert (blank["status"], blank["transcript"]["status"]) == ("error", "error")


def test_monitor_shows_when_a_breach_began_and_where(project):
    rows = [
        {
            "timestamp": START + hour * HOUR + n,
            "meta": {"model": model},
            "status": "down" if hour >= 3 and model == "b" and n == 0 else "success",
        }
        for hour in (0, 1, 3, 4)
        for model in "ab"
        for n in range(6)
    ]
    project.write("log.jsonl", rows)
    project.write("suite.yaml", watching())
    outcome = project.call("monitor", "suite.yaml", "--by", "meta.model", "--format", "json")
    assert outcome.code == 1
    assert [(b["group"], b["began"], b["ended"], b["status"]) for b in outcome.json["breaches"]] == [
        ("b", START + 3 * HOUR, None, "yellow")
    ]
    assert outcome.json["groups"]["all"]["windows"][2]["slos"]["success_rate"]["status"] == "no_data"
    assert project.call("monitor", "suite.yaml").code == 0
    assert project.call("monitor", "suite.yaml", "--by", "modle").code == 2


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv"])
def test_follow_survives_rotation_and_posts_each_change_once(project, server, name):
    header, form = ("status,model\n", "{},m\n") if name == "log.csv" else ("", '{{"status": "{}"}}\n')
    log = project.write(name, header + form.format("success") * 2)
    project.write("suite.yaml", watching(name))
    server.play((500, {}), {})

    def records():
        file = project.folder / "slo.prom"
        families = text_string_to_metric_families(file.read_text() if file.exists() else "")
        return next((family.samples[0].value for family in families if family.name == "evalsuite_slo_records"), None)

    with project.start(
        "monitor", "suite.yaml", "--follow", "--interval", "50ms", "--prometheus", "slo.prom", "--webhook", server.url
    ) as process:
        try:
            wait_for(lambda: records() == 2)
            with log.open("a") as file:
                file.write(form.format("down")[:3])
                file.flush()
                time.sleep(0.2)
                log.rename(log.with_suffix(".1"))
                file.write(form.format("down")[3:])
            project.write(name, header + form.format("down"))
            wait_for(lambda: records() == 4 and len(server.requests) == 2)
            log.write_text(header + form.format("success") * 96)
            wait_for(lambda: records() == 100 and len(server.requests) == 3)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert [request["text"].split(". ")[0] for request in server.requests] == ["suite: green → red"] * 2 + [
        "suite: red → green"
    ]


def test_a_limit_written_with_a_trailing_zero_is_announced(project):
    project.write("log.jsonl", [{"status": "success", "cost_usd": 2}])
    project.write("suite.yaml", "{target: recorded, samples: log.jsonl, slos: {cost_usd.p99: {max: 0.50}}}")
    with project.start("monitor", "suite.yaml", "--follow", "--interval", "50ms", "--format", "json") as process:
        change = json.loads(process.stdout.readline())
        process.kill()
    assert (change["status"], change["max"]) == ("red", 0.5)


def test_a_log_that_falls_silent_is_not_green(project):
    project.write("log.jsonl", [{"status": "success"}])
    project.write("suite.yaml", watching())
    with project.start(
        "monitor", "suite.yaml", "--follow", "--window", "1s", "--interval", "50ms", "--format", "json"
    ) as process:
        change = json.loads(process.stdout.readline())
        process.kill()
    assert (change["was"], change["status"]) == ("green", "no_data")


@pytest.mark.parametrize("name", ["new.yaml", "new.csv", "new.xlsx"])
def test_an_incident_becomes_a_sample_once(project, name):
    inputs = ["=1+1 #退款: no", "=1+1  #退款: NO", "fine", None]
    project.write(
        "log.jsonl",
        [
            {"id": f"r{n}", "input": text, "status": "success" if text == "fine" else "down"}
            for n, text in enumerate(inputs)
        ],
    )
    project.run(watching(), code=1)
    found = project.call("promote", "out1", "--out", name, "--format", "json").json
    assert (found["promoted"], found["duplicates"], found["without_input"]) == (["r0"], 1, 1)
    assert project.call("promote", "out1", "--out", name, "--only", "r0", "--only", "r2", "--format", "json").json[
        "promoted"
    ] == ["r2"]
    project.write("agent.py", "def echo(text): return text")
    golden = {"target": {"python": "agent.py:echo"}, "samples": name}
    assert "has no checks" in project.run(golden, code=2).err
    assert {r["id"]: r["input"] for r in project.run(golden | {"checks": ["non_empty"]}, code=0).records} == {
        "r0": inputs[0],
        "r2": "fine",
    }
    if name == "new.xlsx":
        assert openpyxl.load_workbook(project.folder / name).active["B2"].data_type == "s"


def test_a_recorded_conversation_keeps_its_signals(project):
    project.write("log.jsonl", [{"status": "down", "turns": [{"input": "a", "output": "b"}]}, {"status": "success"}])
    assert project.run(watching(), code=1).value("success_rate") == 0.5


@pytest.mark.parametrize("flags", [(), ("--follow",)])
@pytest.mark.parametrize("name", ["log.jsonl", "suite.yaml", "notes.txt"])
def test_prometheus_replaces_no_other_file(project, name, flags):
    project.write("log.jsonl", [{"timestamp": START, "status": "success"}])
    project.write("suite.yaml", watching())
    project.write("notes.txt", "# HELP wanted")
    before = (project.folder / name).read_bytes()
    outcome = project.call("monitor", "suite.yaml", "--prometheus", name, *flags)
    assert outcome.code == 2 and f"--prometheus would write over {name}" in outcome.err
    assert (project.folder / name).read_bytes() == before


def test_prometheus_replaces_its_own_file_under_any_name(project):
    project.write("log.jsonl", [{"timestamp": START, "status": "success"}])
    project.write("suite.yaml", watching())
    assert [project.call("monitor", "suite.yaml", "--prometheus", "slo.txt").code for _ in range(2)] == [0, 0]


def test_a_broken_line_counts_in_the_whole_log_and_in_no_group(project):
    good = b'{"status": "success", "model": "a"}\n'
    project.write("log.jsonl", good * 200 + b'{"broken\n')
    project.write("suite.yaml", watching(error_rate={"max": "1%"}))
    outcome = project.call("monitor", "suite.yaml", "--by", "model", "--format", "json")
    assert outcome.code == 0
    assert {name: group["records"] for name, group in outcome.json["groups"].items()} == {"all": 201, "a": 200}
    project.write("log.jsonl", good * 20 + b'{"broken\n')
    assert project.call("monitor", "suite.yaml", "--by", "model").code == 3


def test_records_without_a_group_are_named_in_the_readers_language(project):
    project.write("log.jsonl", [{"status": "success", "model": "a"}] * 50 + [{"status": "down"}])
    project.write("suite.yaml", watching())
    outcome = project.call("monitor", "suite.yaml", "--by", "model", "--language", "zh", "--out", "kept")
    assert outcome.code == 1 and "（--by 字段为空）" in outcome.out and "(none)" not in outcome.out
    assert "（--by 字段为空）" in (project.folder / "kept/monitor.html").read_text()
    assert '"(none)"' in (project.folder / "kept/monitor.json").read_text()
