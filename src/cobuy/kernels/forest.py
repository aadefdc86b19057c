"""The nearest among the sets that MinHash values sort beside a probe."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array, Members, Sets, Weights, signed
from cobuy.kernels.bits import popcount, prefetch
from cobuy.kernels.jit import helper, kernel
from cobuy.kernels.measures import SLACK, ratio
from cobuy.kernels.nearest import Nearest, offer_members, write_nearest
from cobuy.kernels.shortlist import Shortlist, begin, raise_cut, reached_by
from cobuy.kernels.walking import item_weight, marked

OUTLINE_WORDS = 8  # one cache line
SPARE = 32  # room after the candidates, for reading ahead
_AHEAD = 8


class Forest(NamedTuple):
    orders: Array  # uint32, trees x sets: the sets in each tree's order
    places: Array  # uint32, trees x sets: where each set is in that order
    reach: int  # how many sets to take on each side
    outlines: Array  # as from `outline_sets`


class ForestScratch(NamedTuple):
    seen: Array  # uint64, a bit by set, zero between probes
    candidates: Array  # uint32
    bounds: Array  # float32, beside them: a ratio that each cannot pass
    chosen: Array  # uint32
    in_probe: Array  # uint8 by item, zero between probes
    heaviest: Array  # int64: what the probe's first i items weigh


@helper
def _gather(forest: Forest, row: int, scratch: ForestScratch) -> int:
    seen, count = scratch.seen, 0
    for tree in range(len(forest.orders)):
        for offset in range(-forest.reach, forest.reach + 1, 16):
            prefetch(forest.orders[tree], forest.places[tree, row] + offset)
    for tree in range(len(forest.orders)):
        middle = signed(forest.places[tree, row])
        start = middle - forest.reach if middle > forest.reach else 0
        near = forest.orders[tree][start : middle + forest.reach + 1]
        for at in range(len(near)):
            other = np.uint64(near[at])
            word, mask = other >> np.uint64(6), np.uint64(1) << (other & np.uint64(63))
            scratch.candidates[np.uint64(count)] = other
            count += (seen[word] & mask) == 0
            seen[word] |= mask
    return count


@helper
def _bound(
    outlines: Array, row: int, length: int, count: int, measure: int, to: ForestScratch
) -> None:
    """Each of the probe's bits that a candidate lacks is an item that they do not share."""
    n, flat = signed(outlines[row, OUTLINE_WORDS - 1]), outlines[0]
    for at in range(count):
        prefetch(flat, OUTLINE_WORDS * signed(to.candidates[np.uint64(at + SPARE)]))
        other, most = to.candidates[at], length
        to.seen[other >> 6] = 0
        for word in range(OUTLINE_WORDS - 1):
            most -= popcount(outlines[row, word] & ~outlines[other, word])
        m = signed(outlines[other, OUTLINE_WORDS - 1])
        to.bounds[at] = ratio(measure, min(to.heaviest[np.uint64(most)], m), n, m)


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
    scratch: ForestScratch,
    best: Shortlist,
    out: Nearest,
) -> None:
    _, candidates, bounds, chosen, in_probe, heaviest = scratch
    used = out.starts[0] = 0
    for probe in range(len(rows)):
        row = rows[probe]
        own, n = sets.items[sets.starts[row] : sets.starts[row + 1]], sets.sizes[row]
        for at in range(len(own)):
            in_probe[own[at]] = 1
            heaviest[at + 1] = heaviest[at] + item_weight(weights, own[at])
        count = _gather(forest, row, scratch) if len(own) else 0
        _bound(forest.outlines, row, len(own), count, measure, scratch)

        # The most promising come first, and set a level that rules most of the others out.
        begin(best, k + 1)
        level = 1e-30
        for turn in range(2):
            least = level if turn else max(reached_by(bounds[:count], 2 * k), level)
            taken = 0
            for at in range(count):
                chosen[np.uint64(taken)], keep = candidates[at], bounds[at] >= least
                bounds[at] = 0 if keep else bounds[at]
                taken += keep
            for at in range(-2 * _AHEAD, taken):
                if at + 2 * _AHEAD < taken:
                    prefetch(sets.starts, signed(chosen[at + 2 * _AHEAD]))
                    prefetch(members.starts, signed(chosen[at + 2 * _AHEAD]))
                if 0 <= at + _AHEAD < taken:
                    prefetch(sets.items, sets.starts[chosen[at + _AHEAD]])
                    prefetch(members.customers, members.starts[chosen[at + _AHEAD]])
                if at >= 0:
                    other = chosen[at]
                    shared = marked(sets, other, in_probe, weights)
                    score = ratio(measure, shared, n, signed(forest.outlines[other, -1]))
                    if score >= level:
                        offer_members(best, members, other, k + 1, score, shared)
                        level = max(SLACK * raise_cut(best), level)
        for at in range(len(own)):
            in_probe[own[at]] = 0
        used = write_nearest(best, sets, set_of_customer, selves[probe], measure, n, k, used, out)
        out.starts[probe + 1] = used
