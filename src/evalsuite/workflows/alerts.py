"""What others are told about SLOs: a Prometheus text file, and each change of colour."""

import time
from pathlib import Path
from typing import Any

from evalsuite.documents.files import begins_otherwise
from evalsuite.i18n import say
from evalsuite.metrics.colours import describe_slo
from evalsuite.metrics.windows import ALL, group_title
from evalsuite.problems import os_reason, refuse
from evalsuite.values.jsonio import as_builtins
from evalsuite.workflows.follow import States

_COLOURS = ("green", "yellow", "red", "no_data")


def refuse_replacing_other_file(path: Path) -> None:
    if path.suffix != ".prom" and begins_otherwise(path, b"# HELP evalsuite_"):
        raise refuse("would-overwrite.prometheus", path=path)


def write_prometheus(path: Path, suite: str, states: States) -> None:
    from prometheus_client import CollectorRegistry, Gauge, write_to_textfile

    registry, labels = CollectorRegistry(), ("suite", "group", "slo")
    value = Gauge("evalsuite_slo_value", "The metric's value; absent with no data", labels, registry=registry)
    records = Gauge("evalsuite_slo_records", "The records behind the value", labels, registry=registry)
    status = Gauge("evalsuite_slo_status", "1 for the SLO's present colour", (*labels, "status"), registry=registry)
    Gauge("evalsuite_updated_seconds", "When this was written", labels[:1], registry=registry).labels(suite).set(
        time.time()
    )
    for group, slos in states.items():
        for key, slo in slos.items():
            if slo.value is not None:
                value.labels(suite, group, key).set(slo.value)
            records.labels(suite, group, key).set(slo.n)
            for colour in _COLOURS:
                status.labels(suite, group, key, colour).set(slo.status == colour)
    try:
        write_to_textfile(str(path), registry)
    except OSError as error:
        raise refuse("cannot-write.plain", path=path, why=os_reason(error)) from None


class Changes:
    """Notices each change of colour once. Everything starts out as green, so a healthy start is silent."""

    def __init__(self, suite: str) -> None:
        self._suite = suite
        self._colours: dict[tuple[str, str], str] = {}

    def since_last(self, states: States) -> list[dict[str, Any]]:
        changes = []
        for group, slos in states.items():
            for key, slo in slos.items():
                if (was := self._colours.get((group, key), "green")) != slo.status:
                    where = self._suite if group == ALL else f"{self._suite}, {group_title(group)}"
                    text = f"{where}: {say(f'status.{was}')} → {say(f'status.{slo.status}')}. {describe_slo(key, slo)}"
                    changes.append({"text": text, "group": group, "slo": key, "was": was, **as_builtins(slo)})
                self._colours[group, key] = slo.status
        return changes
