"""Engines cut work into blocks, run them and collect the results in order."""
