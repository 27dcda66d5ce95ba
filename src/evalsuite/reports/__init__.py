"""Stored runs and other findings, for people and for CI."""

from evalsuite.reports import html, junit, markdown, spreadsheet

MODULES = (html, markdown, junit, spreadsheet)
FILES = {"html": "report.html", "markdown": "report.md", "junit": "junit.xml"}
"""The reports that every run's folder gets."""
