"""Puts the stages together into a run. The packages within build the other commands on that."""
