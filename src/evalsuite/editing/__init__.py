"""Changing people's files so that only what was edited differs."""
