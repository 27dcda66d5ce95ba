"""What the page can ask for."""

from evalsuite.ui.calls import changes, documents, reviews, runs, suites

MODULES = (suites, documents, runs, reviews, changes)
"""Importing one adds its calls."""
