"""Turns planned trials into stored results."""
