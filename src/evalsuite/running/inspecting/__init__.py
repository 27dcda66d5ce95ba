"""Tests one past input, the suite itself, and the judge."""
