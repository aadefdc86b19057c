"""Compiled loops over plain arrays. They are serial, release the GIL and never allocate.

Importing a module of this package imports Numba.
"""
