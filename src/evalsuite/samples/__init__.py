"""Reads samples, as a stream, from suites, spreadsheets, logs and traces."""
