"""From neighbours to the best products."""

import numpy as np

from cobuy.kernels.arrays import Array, Sets, signed
from cobuy.kernels.ballots import Offers, Recipe, Rows, ScoreScratch, Voters
from cobuy.kernels.bits import prefetch
from cobuy.kernels.jit import helper, kernel
from cobuy.kernels.measures import SLACK, similarity
from cobuy.kernels.shortlist import begin, offer, raise_cut, rank
from cobuy.kernels.threshold import Matches
from cobuy.kernels.voting import add_links, count_votes, fit_votes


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
    shop: Rows,
    probes: Rows,
    rows: Array,
    voters: Voters,
    recipe: Recipe,
    n: int,
    scratch: ScoreScratch,
    out: Offers,
) -> None:
    votes, touched, roles, best = scratch.votes, scratch.touched, scratch.roles, scratch.best
    used = out.starts[0] = 0
    for probe in range(len(rows)):
        own = probes.products[probes.starts[rows[probe]] : probes.starts[rows[probe] + 1]]
        for place in range(len(own)):
            roles[own[place]] = 1
        start, stop = voters.starts[probe], voters.starts[probe + 1]
        near, customers = voters.rows[start:stop], voters.customers[start:stop]
        neighbours = 0
        for voter in range(len(near)):
            prefetch(shop.products, shop.starts[near[voter]])
            neighbours += customers[voter]
        if recipe.ridge and len(near):
            count = fit_votes(shop, near, customers, voters.strength[start:stop], recipe, scratch)
        else:
            count = count_votes(shop, near, customers, voters.strength[start:stop], scratch)
        for at in range(count):
            votes[touched[at]] *= recipe.damping[touched[at]]
        for place in range(0 if recipe.repeat else len(own)):
            votes[own[place]] = 0.0
        if recipe.link_share:
            count = add_links(own, count, recipe, scratch)

        begin(best, n)
        level, first = 0.0, used
        for at in range(count):
            score = votes[touched[at]] * recipe.factors[touched[at]]
            if score > level:
                offer(best, touched[at], _rounded(score), at)
                level = SLACK * raise_cut(best)
        for at in range(rank(best)):
            place = best.order[at]
            product = best.ids[place]
            tied = at > 0 and best.scores[place] == best.scores[best.order[at - 1]]
            out.scores[used] = (
                out.scores[used - 1] if tied else votes[product] * recipe.factors[product]
            )
            out.products[used], out.buyers[used] = product, scratch.buyers[product]
            out.ties[used] = scratch.first_voters[best.notes[place]]
            used += 1
        for at in range(len(recipe.fillers)):
            if used - first == n:
                break
            product = recipe.fillers[at]
            if votes[product] == 0 and (recipe.repeat or not roles[product]):
                out.products[used], out.scores[used], out.buyers[used] = product, 0, 0
                used += 1
        for at in range(first, used):
            out.neighbours[at] = neighbours
        out.starts[probe + 1] = used

        for at in range(count):
            votes[touched[at]], scratch.buyers[touched[at]] = 0.0, 0
        for place in range(len(own)):
            roles[own[place]] = 0
