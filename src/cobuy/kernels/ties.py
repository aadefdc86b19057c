"""Which of a customer's own products leads to an offer."""

import numpy as np

from cobuy.kernels.arrays import Array, signed
from cobuy.kernels.ballots import Offers, Recipe, Rows, ScoreScratch, Voters
from cobuy.kernels.jit import helper, kernel

NO_TIE = 0xFFFFFFFF
TYING_VOTERS = 16


@helper
def _credit(
    theirs: Array, own: Array, copies: int, only: int, rarity: Array, scratch: ScoreScratch
) -> None:
    """Credit what a voter shares with the probe to the offers that they bought, or `only` one."""
    common = 0
    for at in range(len(theirs)):
        scratch.shared[common] = scratch.roles[theirs[at]] - 1
        common += scratch.roles[theirs[at]] > 0
    for at in range(len(theirs)):
        offered = -1 - scratch.roles[theirs[at]]
        if offered >= 0 and (only < 0 or offered == only):
            for each in range(common):
                place = scratch.shared[each]
                scratch.ties[offered, place] += copies * rarity[own[place]]


@kernel
def find_ties(
    shop: Rows,
    probes: Rows,
    rows: Array,
    voters: Voters,
    recipe: Recipe,
    scratch: ScoreScratch,
    out: Offers,
) -> None:
    """For each offer, the probe's own product that its nearest buyers share most, by rarity.

    If no neighbour bought it, the one with the strongest link. A product bought before is its own.
    """
    roles, ties, links = scratch.roles, scratch.ties, recipe.links
    for probe in range(len(rows)):
        own = probes.products[probes.starts[rows[probe]] : probes.starts[rows[probe] + 1]]
        first, offers = out.starts[probe], out.starts[probe + 1] - out.starts[probe]
        for place in range(len(own)):
            roles[own[place]] = place + 1
        unvoted = 0
        for offered in range(offers):
            if out.scores[first + offered] and not roles[out.products[first + offered]]:
                roles[out.products[first + offered]] = -1 - offered
                unvoted += out.buyers[first + offered] == 0
                for place in range(len(own)):
                    ties[offered, place] = 0.0

        start, asked = voters.starts[probe], voters.starts[probe + 1] - voters.starts[probe]
        asked = min(asked, TYING_VOTERS) if voters.ranked else asked
        # After those, each offer that none of them bought asks its own nearest buyer.
        for turn in range(asked + offers):
            only, voter = turn - asked, start + turn
            if only >= 0:
                if not out.buyers[first + only] or out.ties[first + only] < asked:
                    continue
                voter = start + signed(out.ties[first + only])
            row = voters.rows[voter]
            theirs = shop.products[shop.starts[row] : shop.starts[row + 1]]
            _credit(theirs, own, voters.customers[voter], only, recipe.rarity, scratch)
        for place in range(len(own) if unvoted else 0):
            for at in range(links.starts[own[place]], links.starts[own[place] + 1]):
                offered = -1 - roles[links.products[np.uint64(at)]]
                if offered >= 0 and out.buyers[first + offered] == 0:
                    ties[offered, place] = links.weights[np.uint64(at)]

        for offered in range(offers):
            product, strongest = out.products[first + offered], 0.0
            out.ties[first + offered] = product if roles[product] > 0 else NO_TIE
            if roles[product] < 0:
                roles[product] = 0
                for place in range(len(own)):
                    if ties[offered, place] > strongest:
                        strongest, out.ties[first + offered] = ties[offered, place], own[place]
        for place in range(len(own)):
            roles[own[place]] = 0
