"""From neighbours to the best products."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array, Sets, signed
from cobuy.kernels.jit import helper, kernel
from cobuy.kernels.measures import SLACK, similarity
from cobuy.kernels.shortlist import Shortlist, begin, offer, raise_cut, rank
from cobuy.kernels.threshold import Matches


class Voters(NamedTuple):
    """Probe i's neighbours are at [starts[i]:starts[i + 1]], as sets."""

    starts: Array  # int64
    sets: Array  # uint32
    customers: Array  # int64: how many neighbours have that set
    strength: Array  # float64: what they add, together, to each of its products


class Shelf(NamedTuple):
    """What may be offered."""

    factors: Array  # float64, by item: multiplies the score; zero rules the item out
    products: Array  # uint32, by item
    fillers: Array  # uint32: items that complete a short list, in order


class ScoreScratch(NamedTuple):
    sums: Array  # float64, items x (strength, buyers); zero between probes
    touched: Array  # uint32
    best: Shortlist


class Offers(NamedTuple):
    """Probe i's products are at [starts[i]:starts[i + 1]], the best first."""

    starts: Array  # int64
    products: Array  # uint32
    scores: Array  # float64
    buyers: Array  # int64: how many of the neighbours bought it; zero for a filler
    neighbours: Array  # int64


@kernel
def match_similarities(
    matches: Matches, sets: Sets, probes: Sets, rows: Array, measure: int, out: Array
) -> None:
    for probe in range(len(rows)):
        n = probes.sizes[rows[probe]]
        for at in range(matches.starts[probe], matches.starts[probe + 1]):
            m = sets.sizes[matches.sets[at]]
            out[at] = similarity(measure, signed(matches.shared[at]), n, m)


@helper
def _rounded(score: float) -> float:
    """A score to 11 digits, so that sums which differ only by rounding tie."""
    bits = np.float64(score).view(np.int64)
    return np.int64((bits + 0x8000) & ~0xFFFF).view(np.float64)


@kernel
def score_products(
    sets: Sets,
    probes: Sets,
    rows: Array,
    voters: Voters,
    shelf: Shelf,
    n: int,
    scratch: ScoreScratch,
    out: Offers,
) -> None:
    sums, touched, best = scratch
    used = 0
    out.starts[0] = 0
    for probe in range(len(rows)):
        # Starting the probe's own items off keeps them out of `touched`.
        own = probes.items[probes.starts[rows[probe]] : probes.starts[rows[probe] + 1]]
        for at in range(len(own)):
            sums[own[at], 1] = 1.0
        count = neighbours = 0
        for voter in range(voters.starts[probe], voters.starts[probe + 1]):
            row, strength = voters.sets[voter], voters.strength[voter]
            customers = voters.customers[voter]
            neighbours += customers
            for at in range(sets.starts[row], sets.starts[row + 1]):
                item = sets.items[np.uint64(at)]
                touched[np.uint64(count)] = item
                count += sums[item, 1] == 0
                sums[item, 0] += strength
                sums[item, 1] += customers

        begin(best, n)
        level = 0.0
        for at in range(count):
            item = touched[at]
            score = sums[item, 0] * shelf.factors[item]
            if score > level:
                offer(best, shelf.products[item], _rounded(score), signed(item))
                level = SLACK * raise_cut(best)

        first = used
        for at in range(rank(best)):
            place = best.order[at]
            item = best.notes[place]
            tied = at > 0 and best.scores[place] == best.scores[best.order[at - 1]]
            out.scores[used] = out.scores[used - 1] if tied else sums[item, 0] * shelf.factors[item]
            out.products[used], out.buyers[used] = best.ids[place], sums[item, 1]
            used += 1
        for at in range(len(shelf.fillers)):
            if used - first == n:
                break
            item = shelf.fillers[at]
            if sums[item, 1] == 0:
                out.products[used], out.scores[used], out.buyers[used] = shelf.products[item], 0, 0
                used += 1
        for at in range(first, used):
            out.neighbours[at] = neighbours
        out.starts[probe + 1] = used

        for at in range(count):
            sums[touched[at], 0] = sums[touched[at], 1] = 0.0
        for at in range(len(own)):
            sums[own[at], 0] = sums[own[at], 1] = 0.0
