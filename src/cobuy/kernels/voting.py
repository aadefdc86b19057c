"""The parts of a product's score."""

import numpy as np

from cobuy.kernels.arrays import Array
from cobuy.kernels.ballots import Recipe, Rows, ScoreScratch
from cobuy.kernels.jit import helper, kernel


@helper
def _spread(shop: Rows, rows: Array, amounts: Array, sums: Array) -> None:
    for voter in range(len(rows)):
        amount = amounts[voter]
        for at in range(shop.starts[rows[voter]], shop.starts[rows[voter] + 1]):
            sums[shop.products[np.uint64(at)]] += amount


@helper
def count_votes(
    shop: Rows, rows: Array, customers: Array, amounts: Array, scratch: ScoreScratch
) -> int:
    """Returns how many products were touched."""
    count = 0
    for voter in range(len(rows)):
        row, amount, copies = rows[voter], amounts[voter], customers[voter]
        for at in range(shop.starts[row], shop.starts[row + 1] if copies else 0):
            product = shop.products[np.uint64(at)]
            scratch.touched[np.uint64(count)], scratch.first_voters[np.uint64(count)] = (
                product,
                voter,
            )
            count += scratch.buyers[product] == 0
            scratch.votes[product] += amount
            scratch.buyers[product] += copies
    return count


@helper
def fit_votes(
    shop: Rows,
    rows: Array,
    customers: Array,
    strength: Array,
    recipe: Recipe,
    scratch: ScoreScratch,
) -> int:
    """Weigh the voters so that their baskets together come close to the probe's own.

    That is a ridge regression, whose penalty on a voter falls with their strength. It takes two
    steps of preconditioned conjugate gradients, as further ones gain nothing.
    """
    votes, extra, touched = scratch.votes, scratch.extra, scratch.touched
    residual, penalty = scratch.by_voter[0], scratch.by_voter[1]
    step, diagonal = scratch.by_voter[2], scratch.by_voter[3]
    worth, ridge = recipe.worth, recipe.ridge
    mean_size = mean_trust = 0.0
    for voter in range(len(rows)):
        shared = size = 0.0
        for at in range(shop.starts[rows[voter]], shop.starts[rows[voter] + 1]):
            product = shop.products[np.uint64(at)]
            shared, size = shared + scratch.roles[product] * worth[product], size + worth[product]
        residual[voter], diagonal[voter] = shared, size
        mean_size += size / len(rows)
        mean_trust += strength[voter] / shared / len(rows)
    progress = curvature = 0.0
    for voter in range(len(rows)):
        penalty[voter] = ridge * mean_size * mean_trust * residual[voter] / strength[voter]
        diagonal[voter] += penalty[voter]
        step[voter] = residual[voter] / diagonal[voter]
        progress += residual[voter] * step[voter]
        curvature += penalty[voter] * step[voter] ** 2
    count = count_votes(shop, rows, customers, step, scratch)
    for at in range(count):
        extra[touched[at]] = votes[touched[at]] * worth[touched[at]]
        curvature += votes[touched[at]] * extra[touched[at]]
    first_length, left = progress / curvature, 0.0

    for voter in range(len(rows)):
        overlap = 0.0
        for at in range(shop.starts[rows[voter]], shop.starts[rows[voter] + 1]):
            overlap += extra[shop.products[np.uint64(at)]]
        residual[voter] -= first_length * (overlap + penalty[voter] * step[voter])
        left += residual[voter] ** 2 / diagonal[voter]
    curvature = 0.0
    for voter in range(len(rows)):
        step[voter] = residual[voter] / diagonal[voter] + left / progress * step[voter]
        curvature += penalty[voter] * step[voter] ** 2
    for at in range(count):
        extra[touched[at]] = 0.0
    _spread(shop, rows, step, extra)
    for at in range(count):
        curvature += extra[touched[at]] ** 2 * worth[touched[at]]
    second_length = left / curvature if curvature else 0.0
    for at in range(count):
        product = touched[at]
        votes[product] = max(first_length * votes[product] + second_length * extra[product], 0.0)
        extra[product] = 0.0
    return count


@helper
def add_links(own: Array, count: int, recipe: Recipe, scratch: ScoreScratch) -> int:
    """Scaled so that the best link is its share of the best vote. Returns the new count."""
    votes, linked, touched, links = scratch.votes, scratch.extra, scratch.touched, recipe.links
    for place in range(len(own)):
        for at in range(links.starts[own[place]], links.starts[own[place] + 1]):
            product = links.products[np.uint64(at)]
            if recipe.repeat or not scratch.roles[product]:
                touched[np.uint64(count)] = product
                count += scratch.buyers[product] + linked[product] == 0
                linked[product] += links.weights[np.uint64(at)]
    most_votes = most_linked = 0.0
    for at in range(count):
        most_votes = max(most_votes, votes[touched[at]])
        most_linked = max(most_linked, linked[touched[at]])
    scale = recipe.link_share * (most_votes if most_votes else 1.0) / max(most_linked, 1e-30)
    for at in range(count):
        votes[touched[at]] += scale * linked[touched[at]]
        linked[touched[at]] = 0.0
    return count


@kernel
def add_faded(products: Array, days: Array, today: int, shares: Array, sums: Array) -> None:
    for at in range(len(products)):
        if 0 <= today - days[at] < len(shares):
            sums[products[at]] += shares[today - days[at]]
