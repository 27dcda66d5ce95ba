"""Stored runs and other findings, for people and for CI."""

from evalsuite.reports import html, junit, markdown, spreadsheet

MODULES = (html, markdown, junit, spreadsheet)
