"""Puts the stages together: one module for each command that runs trials."""
