"""Agents on a platform, or behind a standard protocol. Each module says what to send, and what the events mean."""
