"""`pytest --evalsuite suite.yaml`. Without that flag, nothing else of evalsuite is imported."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("evalsuite").addoption(
        "--evalsuite",
        action="append",
        type=Path,
        metavar="SUITE",
        help="Run this suite, with a test for each sample and one for the verdict. May be repeated.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if suites := config.getoption("evalsuite"):
        from evalsuite.pytest_plugin.items import Suites

        config.pluginmanager.register(Suites(config, suites))
