"""Loads a suite, and says what is wrong with it before any call is made."""
