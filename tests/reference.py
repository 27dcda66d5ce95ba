"""Builds docs/reference.md from the registry, the schemas and the commands."""

import inspect

import click

from evalsuite.cli.authoring import explained
from evalsuite.cli.main import cli
from evalsuite.cli.usage import flags_of
from evalsuite.config import keys
from evalsuite.config.metric_reader import metric_schema
from evalsuite.config.target_reader import target_schema
from evalsuite.samples.fields import SCHEMAS
from evalsuite.templating.filters import FILTERS
from evalsuite.values.jsonio import readable
from evalsuite.workflows.loading import registry

EVERYWHERE = ("--language", "--debug", "-h,")


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def option_rows(options, prefix=""):
    for key, option in options.items():
        yield [f"`{prefix}{key}`", explained(option), f"`{readable(option['examples'][0])}`"]
        if key != "model":
            yield from option_rows(
                option.get("properties") or option.get("items", {}).get("properties", {}), f"{prefix}{key}."
            )


def keys_table(options):
    return table(["Key", "Meaning", "Example"], option_rows(options)) if options else ""


def sections():
    known = registry()
    yield "# Reference\n\nThis page is generated from the code; [Architecture](architecture.md) says how."
    parts = {
        "A suite": keys.SUITE["properties"],
        "A sample": SCHEMAS,
        "A file of samples": keys.FILE_ENTRY["properties"],
        "A model": keys.MODEL["properties"],
        "A judge": keys.JUDGE["properties"],
        "The scorer": keys.SCORER["properties"],
        "An SLO": keys.slo({})["properties"],
        "The baseline": keys.BASELINE["properties"],
    }
    for title, options in parts.items():
        yield from (f"## {title}", keys_table(options))
    yield "## Targets"
    for name, entry in known.targets.items():
        yield from (f"### {name}", entry.summary, keys_table(target_schema(entry)["properties"]))
    yield from ("## Checks", "Every check takes these.", keys_table(keys.COMMON_OPTIONS))
    for name, entry in known.checks.items():
        main = f" Main option: `{entry.main_option}`." if entry.main_option else ""
        yield from (f"### {name}", entry.summary + main, keys_table(entry.options["properties"]))
    yield "## Metrics over a run"
    for name, entry in known.metrics.items():
        yield from (f"### {name}", entry.summary, keys_table(metric_schema(entry)["properties"]))
    yield "## Rules under never"
    for name, entry in known.never.items():
        yield from (f"### never.{name}", entry.summary, keys_table(entry.options["properties"]))
    yield "## Template filters\n\nBeside Jinja's own."
    yield table(["Filter", "Gives"], ([f"`{f.__name__}`", inspect.getdoc(f)] for f in FILTERS))
    yield from ("## Commands", "Every command takes these.")
    yield table(
        ["Flag", "Meaning"], ([f"`{flag}`", text] for flag, text in flags_of(cli) if flag.split()[0] in EVERYWHERE)
    )
    for name, command in sorted(cli.commands.items()):
        context = click.Context(command)
        yield from (f"### evalsuite {name} {' '.join(command.collect_usage_pieces(context)[1:])}".strip(), command.help)
        yield table(
            ["Flag", "Meaning"],
            ([f"`{flag}`", text] for flag, text in flags_of(command) if flag.split()[0] not in EVERYWHERE),
        )


def page():
    return "\n\n".join(filter(None, sections())) + "\n"
