"""One thread's means to match probes against an index."""

from collections.abc import Callable

import numpy as np

from cobuy.kernels.arrays import Array, Index, Sets
from cobuy.kernels.measures import Bar
from cobuy.kernels.threshold import Matches, MatchScratch, match_sets
from cobuy.search.index import new_tally
from cobuy.search.sets import DistinctSets

_ROOM = 1 << 20

# Takes probes' rows and, for each, the first set that counts. Gives the matches of as many leading
# rows as fit, which the next call overwrites.
Matcher = Callable[[Array, Array], Matches]


def buffered(sets: int, kernel: Callable[[Array, Array, Matches], int]) -> Matcher:
    found, shared = np.empty((2, min(_ROOM, sets * sets) + sets + 1), np.uint32)

    def match(rows: Array, first_sets: Array) -> Matches:
        starts = np.empty(len(rows) + 1, np.int64)
        done = kernel(rows, first_sets, Matches(starts, found, shared))
        return Matches(starts[: done + 1], found[: starts[done]], shared[: starts[done]])

    return match


def exact_matcher(distinct: DistinctSets, index: Index, bar: Bar, probes: Sets) -> Matcher:
    items = len(distinct.items.products)
    scratch = MatchScratch(
        new_tally(distinct), np.zeros(items, np.uint8), np.empty(items, np.uint64)
    )
    return buffered(
        len(distinct),
        lambda rows, firsts, room: match_sets(index, probes, rows, firsts, bar, scratch, room),
    )
