"""Watches a production log, and turns its failures into samples."""
