"""The two rules for who votes on a customer's products, and how strongly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cobuy.kernels.arrays import Array
from cobuy.kernels.measures import JACCARD, Bar
from cobuy.kernels.scoring import Voters, match_similarities
from cobuy.purchases import Purchases
from cobuy.search.index import nearest_index, threshold_index
from cobuy.search.matching import Matcher
from cobuy.search.neighbours import NeighbourFinder
from cobuy.search.probes import NOBODY, Probes
from cobuy.search.sets import DistinctSets, distinct_sets

NEIGHBOURS = 300
BEST_SELLER_DAMPING = 0.2

# Takes (probes, start, stop), and answers for as many of them as fit.
Poll = Callable[[Probes, int, int], Voters]


@dataclass(frozen=True)
class Rule:
    distinct: DistinctSets
    new_poll: Callable[[], Poll]  # called once by each thread
    factors: Array  # by item


def nearest_rule(purchases: Purchases, threads: int) -> Rule:
    """The nearest customers vote, where sharing a rare product counts for more."""
    distinct = distinct_sets(purchases, threads, weighted=True)
    index = nearest_index(distinct, JACCARD)

    def new_poll() -> Poll:
        finder = NeighbourFinder(distinct, index, JACCARD, NEIGHBOURS)

        def poll(probes: Probes, start: int, stop: int) -> Voters:
            found = finder.find(probes, start, stop)
            strength = found.similarity * np.sqrt(found.similarity)
            each = np.ones(len(strength), np.int64)
            return Voters(found.starts, distinct.of_customer[found.customers], each, strength)

        return poll

    return Rule(distinct, new_poll, np.maximum(distinct.items.buyers, 1) ** -BEST_SELLER_DAMPING)


def plain_rule(purchases: Purchases, bar: Bar, threads: int) -> Rule:
    """Everyone at or above a threshold votes, with their similarity."""
    distinct = distinct_sets(purchases, threads)
    index, copies = threshold_index(distinct, bar), np.diff(distinct.members.starts)

    def new_poll() -> Poll:
        matcher = Matcher(distinct, index, bar)

        def poll(probes: Probes, start: int, stop: int) -> Voters:
            rows = probes.rows[start:stop]
            matches = matcher.match(probes.sets, rows, np.zeros_like(rows))
            rows = rows[: len(matches.starts) - 1]
            similarity = np.empty(len(matches.sets))
            match_similarities(matches, distinct.sets, probes.sets, rows, bar.measure, similarity)
            customers = copies[matches.sets]
            if probes.customers[start] != NOBODY:
                customers -= matches.sets == np.repeat(rows, np.diff(matches.starts))
            return Voters(matches.starts, matches.sets, customers, customers * similarity)

        return poll

    return Rule(distinct, new_poll, np.ones(len(distinct.items.products)))
