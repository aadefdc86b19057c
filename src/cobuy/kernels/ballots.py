"""The bundles of arrays that the recommending kernels share."""

from typing import NamedTuple

from cobuy.kernels.arrays import Array
from cobuy.kernels.shortlist import Shortlist


class Rows(NamedTuple):
    """Row i holds products[starts[i]:starts[i + 1]]."""

    starts: Array  # int64
    products: Array  # uint32


class Links(NamedTuple):
    """Product i is bought with products[starts[i]:starts[i + 1]]."""

    starts: Array  # int64
    products: Array  # uint32
    weights: Array  # float32


class Voters(NamedTuple):
    """Probe i's neighbours are at [starts[i]:starts[i + 1]]."""

    starts: Array  # int64
    rows: Array  # uint32
    customers: Array  # int64: how many neighbours have that row
    strength: Array  # float64: what they add, together, to each of its products
    ranked: bool  # the nearest come first


class Recipe(NamedTuple):
    damping: Array  # float64, by product: multiplies the votes
    factors: Array  # float64, by product: multiplies the score; zero rules the product out
    rarity: Array  # float64, by product: what it counts for as a tie
    worth: Array  # float64, by product: what it counts for in the fit
    fillers: Array  # uint32: products that complete a short list, in order
    links: Links
    link_share: float
    ridge: float  # zero for plain votes
    repeat: bool


class ScoreScratch(NamedTuple):
    votes: Array  # float64 by product; this and the next two are zero between probes
    extra: Array  # float64
    buyers: Array  # uint32
    touched: Array  # uint32
    first_voters: Array  # uint32, beside `touched`
    roles: Array  # int32 by product: 1 + its place among the probe's own, or -1 - its rank
    best: Shortlist
    by_voter: Array  # float64, 4 x the most voters
    ties: Array  # float64, n x the longest probe
    shared: Array  # int64, the longest probe


class Offers(NamedTuple):
    """Probe i's products are at [starts[i]:starts[i + 1]], the best first."""

    starts: Array  # int64
    products: Array  # uint32
    scores: Array  # float64; zero for a filler
    buyers: Array  # int64: how many of the neighbours bought it
    neighbours: Array  # int64
    ties: Array  # uint32: the probe's own product that leads to it; at first, its first voter
