"""One thread's means to match probes against an index."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cobuy.kernels.arrays import Array, Index, Sets, starts_of
from cobuy.kernels.measures import Bar
from cobuy.kernels.sweeping import Board, sweep_matches
from cobuy.kernels.threshold import Matches, match_sets
from cobuy.search.board import sweep_scratch
from cobuy.search.index import match_scratch
from cobuy.search.sets import DistinctSets

_ROOM = 1 << 20

# Takes probes' rows and, for each, the first set that counts. Gives the matches of as many leading
# rows as fit, which the next call overwrites.
type Matcher = Callable[[Array, Array], Matches]


def buffered(sets: int, kernel: Callable[[Array, Array, Matches], int]) -> Matcher:
    found, shared = np.empty((2, min(_ROOM, sets * sets) + sets + 1), np.uint32)

    def match(rows: Array, first_sets: Array) -> Matches:
        starts = np.empty(len(rows) + 1, np.int64)
        done = kernel(rows, first_sets, Matches(starts, found, shared))
        return Matches(starts[: done + 1], found[: starts[done]], shared[: starts[done]])

    return match


def exact_matcher(distinct: DistinctSets, index: Index | Board, bar: Bar, probes: Sets) -> Matcher:
    if isinstance(index, Board):
        sweep, spare = (
            partial(sweep_matches, index, distinct.sets, probes),
            sweep_scratch(distinct, index),
        )
        return buffered(
            len(distinct), lambda rows, firsts, room: sweep(rows, firsts, bar, spare, room)
        )
    scratch = match_scratch(distinct)
    return buffered(
        len(distinct),
        lambda rows, firsts, room: match_sets(index, probes, rows, firsts, bar, scratch, room),
    )


def equality_matcher(sizes: Array) -> Matcher:
    """A set matches only itself, unless it is empty."""

    def match(rows: Array, first_sets: Array) -> Matches:
        found = (rows >= first_sets) & (sizes[rows] > 0)
        return Matches(starts_of(found), rows[found], sizes[rows[found]].astype(np.uint32))

    return match
