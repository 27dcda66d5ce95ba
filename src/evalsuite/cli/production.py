"""`monitor` and `promote`."""

from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from evalsuite.cli import console
from evalsuite.cli.commands import cli
from evalsuite.cli.console import PATH, format_option
from evalsuite.cli.usage import read_with
from evalsuite.i18n import count, say
from evalsuite.problems import BadValue, Unmeasurable, as_problems, refuse
from evalsuite.state import secrets
from evalsuite.values import kinds
from evalsuite.values.jsonio import stored

if TYPE_CHECKING:
    from collections.abc import Iterator

    from evalsuite.net.webhooks import Webhook
    from evalsuite.workflows.follow import States


def _read_span(value: str) -> float:
    if not (seconds := kinds.read_duration(value)):
        raise BadValue("zero-duration")
    return seconds


@cli.command()
@click.argument("suite", type=PATH)
@click.option(
    "--window",
    default="1h",
    callback=read_with(_read_span),
    show_default=True,
    metavar="TIME",
    help="The length of a window.",
)
@click.option("--by", metavar="FIELD", help="Also judge each value of this column or path, such as model.")
@click.option("--samples", metavar="PATH", help="Read this log in place of the suite's; - is standard input.")
@click.option("--follow", is_flag=True, help="Keep reading as the log grows, over the last --window.")
@click.option(
    "--interval",
    default="5s",
    callback=read_with(_read_span),
    show_default=True,
    metavar="TIME",
    help="How often to look.",
)
@click.option("--out", type=PATH, metavar="PATH", help="Keep the result: FILE.html, FILE.json, or a folder for both.")
@click.option("--prometheus", type=PATH, metavar="FILE", help="Write the SLOs as a Prometheus text file.")
@click.option(
    "--webhook",
    envvar="EVALSUITE_WEBHOOK",
    metavar="URL",
    help="Post each change of colour here (or set EVALSUITE_WEBHOOK).",
)
@click.option(
    "--webhook-format",
    "chat",
    type=click.Choice(["slack", "feishu", "dingtalk", "wecom"]),
    help="The chat that the webhook belongs to. Default: its address tells, or else slack.",
)
@format_option
def monitor(
    suite: Path,
    window: float,
    by: str | None,
    samples: str | None,
    follow: bool,
    interval: float,
    out: Path | None,
    prometheus: Path | None,
    webhook: str | None,
    chat: str | None,
    output_format: str,
) -> int:
    """Judge a production log's SLOs over time."""
    from evalsuite.net.webhooks import Webhook
    from evalsuite.records.findings import EXIT_CODES
    from evalsuite.reports.terminal import monitor_lines
    from evalsuite.workflows import alerts, loading
    from evalsuite.workflows import follow as following
    from evalsuite.workflows import monitor as monitoring

    if webhook and not webhook.startswith(("http://", "https://")):
        raise refuse("bad-address.webhook")
    if (
        webhook
        and not follow
        and click.get_current_context().get_parameter_source("webhook") is click.core.ParameterSource.COMMANDLINE
    ):
        raise refuse("webhook-needs-follow")
    if out and follow:
        raise refuse("flags-clash.follow")
    if prometheus:
        alerts.refuse_replacing_other_file(prometheus)
    secrets.register(webhook or "")
    prepared = loading.prepare(suite, samples=samples, calls_agent=False)
    if follow:
        secrets.register(secret := prepared.suite.environment.get("EVALSUITE_WEBHOOK_SECRET") or "")
        hook = Webhook(webhook, chat, secret) if webhook else None
        _announce(
            prepared.suite.name, following.follow(prepared, window, by, interval), prometheus, hook, output_format
        )
    kept = monitoring.files_for(out) if out else []
    found = monitoring.monitor(prepared, window, by)
    monitoring.keep(found, kept)
    console.show_warnings(as_problems(found.warnings))
    if prometheus:
        alerts.write_prometheus(prometheus, found.suite, {name: group.slos for name, group in found.groups.items()})
    console.show(output_format, found, monitor_lines)
    if kept:
        console.complain(say("screen.report", page=kept[-1]))
    return EXIT_CODES[found.verdict]


def _announce(
    suite: str, readings: "Iterator[States]", prometheus: Path | None, webhook: "Webhook | None", output_format: str
) -> NoReturn:
    from evalsuite.reports.lines import line_of, marked
    from evalsuite.workflows import alerts

    changes, unsent = alerts.Changes(suite), deque[str](maxlen=1000)
    console.complain(say("monitor.following"))
    while True:
        states = next(readings)
        if prometheus:
            alerts.write_prometheus(prometheus, suite, states)
        for change in changes.since_last(states):
            unsent.append(change["text"])
            if output_format == "json":
                console.put_bytes(stored(change))
            else:
                console.put(marked(change["status"], line_of(secrets.hide(change["text"]))))
        try:
            while webhook and unsent:
                webhook.post(secrets.hide(unsent[0]))
                unsent.popleft()
        except Unmeasurable as error:
            console.complain(say("monitor.webhook-failed", error=error))


@cli.command()
@click.argument("folder", type=PATH, metavar="RUN")
@click.option(
    "--out",
    type=PATH,
    default="promoted.yaml",
    show_default=True,
    metavar="FILE",
    help="A .yaml, .csv or .xlsx file; it is added to.",
)
@click.option(
    "--only", "--id", "ids", multiple=True, metavar="ID", help="Take this record, failing or not. May be repeated."
)
@click.option("--status", "statuses", multiple=True, help="Take the records with this status. May be repeated.")
@click.option("--limit", type=click.IntRange(1), help="Take at most this many.")
@click.option("--turns", is_flag=True, help="Freeze what a simulated user said into scripted turns.")
@click.option("--mask", is_flag=True, help="Hide phone numbers, ID numbers, bank cards and email addresses.")
@format_option
def promote(
    folder: Path,
    out: Path,
    ids: tuple[str, ...],
    statuses: tuple[str, ...],
    limit: int | None,
    turns: bool,
    mask: bool,
    output_format: str,
) -> None:
    """Turn a run's failing records into samples, with the expectations left for you to fill in."""
    from evalsuite.workflows import promote as promoting

    found = promoting.promote(folder, out, list(ids), list(statuses), limit, turns, mask)
    console.show_warnings(as_problems(found.warnings))
    left_out = say(
        "promote.left-out", duplicates=count(found.duplicates, "duplicate"), without_input=found.without_input
    )
    advice = [say("promote.next")]
    if not (found.promoted or found.duplicates or found.without_input):
        advice = [say("promote.nothing")]
    console.show(
        output_format,
        found,
        lambda _: [
            say("promote.added", samples=count(len(found.promoted), "sample"), out=out, left_out=left_out),
            *advice,
        ],
    )
