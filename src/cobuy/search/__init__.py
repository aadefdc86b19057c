"""Exact searches over `Purchases`: all pairs at a threshold, and the nearest k."""
