"""The nearest among the sets that MinHash values sort beside a probe."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array, Members, Sets, Weights, signed
from cobuy.kernels.bits import prefetch
from cobuy.kernels.buckets import BucketScratch
from cobuy.kernels.jit import kernel
from cobuy.kernels.measures import SLACK, ratio
from cobuy.kernels.nearest import Nearest, offer_members, write_nearest
from cobuy.kernels.shortlist import Shortlist, begin, raise_cut
from cobuy.kernels.walking import marked

_AHEAD = 8


class Forest(NamedTuple):
    orders: Array  # uint32, trees x sets: the sets in each tree's order
    places: Array  # uint32, trees x sets: where each set is in that order
    reach: int  # how many sets to take on each side


@kernel
def find_nearest_in_forest(
    forest: Forest,
    sets: Sets,
    members: Members,
    set_of_customer: Array,
    weights: Weights | None,
    rows: Array,
    selves: Array,
    measure: int,
    k: int,
    scratch: BucketScratch,
    best: Shortlist,
    out: Nearest,
) -> None:
    seen, candidates, in_probe = scratch
    used = out.starts[0] = 0
    for probe in range(len(rows)):
        row, count = rows[probe], 0
        for tree in range(len(forest.orders)):
            middle = signed(forest.places[tree, row])
            start = middle - forest.reach if middle > forest.reach else 0
            near = forest.orders[tree][start : middle + forest.reach + 1]
            for at in range(len(near)):
                candidates[np.uint64(count)] = near[at]
                count += 1 - seen[near[at]]
                seen[near[at]] = 1

        own, n = sets.items[sets.starts[row] : sets.starts[row + 1]], sets.sizes[row]
        for at in range(len(own)):
            in_probe[own[at]] = 1
        begin(best, k + 1)
        level = 0.0
        for candidate in range(count):
            if candidate + 2 * _AHEAD < count:
                prefetch(sets.starts, signed(candidates[candidate + 2 * _AHEAD]))
                prefetch(sets.items, sets.starts[candidates[candidate + _AHEAD]])
            other = candidates[candidate]
            seen[other], shared = 0, marked(sets, other, in_probe, weights)
            score = ratio(measure, shared, n, sets.sizes[other])
            if shared > 0 and score >= level:
                offer_members(best, members, other, k + 1, score, shared)
                level = SLACK * raise_cut(best)
        for at in range(len(own)):
            in_probe[own[at]] = 0
        used = write_nearest(best, sets, set_of_customer, selves[probe], measure, n, k, used, out)
        out.starts[probe + 1] = used
