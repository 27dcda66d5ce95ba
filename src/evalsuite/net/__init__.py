"""Calls to models and services: one client, its retries, prices, the cache and scripted replies."""
