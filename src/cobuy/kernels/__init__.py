"""Compiled loops over plain arrays. They are serial, release the GIL and never allocate.

Every module here but `arrays` imports Numba.
"""
