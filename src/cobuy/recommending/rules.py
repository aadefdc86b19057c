"""The two rules for who votes on a customer's products, and how strongly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cobuy.kernels.arrays import Array
from cobuy.kernels.measures import JACCARD, Bar
from cobuy.kernels.scoring import Voters, match_similarities
from cobuy.purchases import Purchases
from cobuy.search.index import nearest_index, threshold_index
from cobuy.search.matching import exact_matcher
from cobuy.search.neighbours import exact_finder
from cobuy.search.probes import NOBODY, Probes
from cobuy.search.sets import DistinctSets, distinct_sets

NEIGHBOURS = 300
BEST_SELLER_DAMPING = 0.2

# Takes (start, stop), and answers for as many of those probes as fit.
Poll = Callable[[int, int], Voters]


@dataclass(frozen=True)
class Rule:
    distinct: DistinctSets
    new_poll: Callable[[Probes], Poll]  # called once by each thread
    factors: Array  # by item


def nearest_rule(purchases: Purchases, threads: int) -> Rule:
    """The nearest customers vote, where sharing a rare product counts for more."""
    distinct = distinct_sets(purchases, threads, weighted=True)
    index = nearest_index(distinct, JACCARD)

    def new_poll(probes: Probes) -> Poll:
        find = exact_finder(distinct, index, JACCARD, NEIGHBOURS)

        def poll(start: int, stop: int) -> Voters:
            found = find(probes, start, stop)
            strength = found.similarity * np.sqrt(found.similarity)
            each = np.ones(len(strength), np.int64)
            return Voters(found.starts, distinct.of_customer[found.customers], each, strength)

        return poll

    return Rule(distinct, new_poll, np.maximum(distinct.items.buyers, 1) ** -BEST_SELLER_DAMPING)


def plain_rule(purchases: Purchases, bar: Bar, threads: int) -> Rule:
    """Everyone at or above a threshold votes, with their similarity."""
    distinct = distinct_sets(purchases, threads)
    index, copies = threshold_index(distinct, bar), np.diff(distinct.members.starts)

    def new_poll(probes: Probes) -> Poll:
        match = exact_matcher(distinct, index, bar, probes.sets)

        def poll(start: int, stop: int) -> Voters:
            rows = probes.rows[start:stop]
            matches = match(rows, np.zeros_like(rows))
            rows = rows[: len(matches.starts) - 1]
            similarity = np.empty(len(matches.sets))
            match_similarities(matches, distinct.sets, probes.sets, rows, bar.measure, similarity)
            customers = copies[matches.sets]
            if probes.customers[start] != NOBODY:
                customers -= matches.sets == np.repeat(rows, np.diff(matches.starts))
            return Voters(matches.starts, matches.sets, customers, customers * similarity)

        return poll

    return Rule(distinct, new_poll, np.ones(len(distinct.items.products)))
