"""Pairs each sample with the checks that will run on it, and finds the mistakes that only samples can show."""
