"""One thread's means to match probes against a threshold index."""

import numpy as np

from cobuy.kernels.arrays import Array, Index, Sets
from cobuy.kernels.measures import Bar
from cobuy.kernels.threshold import Matches, MatchScratch, match_sets
from cobuy.search.index import new_tally
from cobuy.search.sets import DistinctSets

_ROOM = 1 << 20


class Matcher:
    def __init__(self, distinct: DistinctSets, index: Index, bar: Bar) -> None:
        self._index, self._bar = index, bar
        items, sets = len(distinct.items.products), len(distinct.sets.sizes)
        self._scratch = MatchScratch(
            new_tally(distinct), np.zeros(items, np.uint8), np.empty(items, np.uint64)
        )
        self._sets, self._shared = np.empty((2, min(_ROOM, sets * sets) + sets + 1), np.uint32)

    def match(self, probes: Sets, rows: Array, first_sets: Array) -> Matches:
        """The matches of as many leading rows as fit. The next call overwrites them."""
        starts = np.empty(len(rows) + 1, np.int64)
        room = Matches(starts, self._sets, self._shared)
        done = match_sets(self._index, probes, rows, first_sets, self._bar, self._scratch, room)
        return Matches(starts[: done + 1], self._sets[: starts[done]], self._shared[: starts[done]])
