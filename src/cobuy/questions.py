"""What can be asked about a customer's neighbours, in a form that any engine can put to any block.

An answer rests on the neighbours alone. So an engine that cannot hold everyone gathers each
block's neighbours, and asks again among those.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from cobuy.kernels.arrays import Array
from cobuy.kernels.ballots import Recipe
from cobuy.kernels.measures import JACCARD, Bar
from cobuy.purchases import Purchases
from cobuy.recommending.offers import Poll, as_voters, offer_table
from cobuy.recommending.plain import plain_polls
from cobuy.recommending.settings import Settings
from cobuy.search.index import threshold_index
from cobuy.search.neighbours import Finder, exact_search, similar_table
from cobuy.search.probes import Probes
from cobuy.search.sets import DistinctSets, Items, distinct_sets
from cobuy.table import Table

# From distinct sets, a measure and k, to a maker of each thread's finder.
type Search = Callable[[DistinctSets, int, int], Callable[[], Finder]]


@dataclass(frozen=True)
class Block:
    """Customers, indexed for one question."""

    distinct: DistinctSets
    answer: Callable[[Probes, int], Table]  # also takes the threads
    neighbours: Callable[[Probes], Array]  # everyone on whom the answer rests


class Question(Protocol):
    @property
    def reach(self) -> int:
        """About how many neighbours an answer rests on."""

    def index(self, shop: Purchases, threads: int) -> Block: ...


@dataclass(frozen=True)
class Similar:
    reach: int
    measure: int

    def index(self, shop: Purchases, threads: int, search: Search = exact_search) -> Block:
        distinct = distinct_sets(shop, threads)
        new_finder = search(distinct, self.measure, self.reach)
        return Block(
            distinct,
            lambda probes, threads: similar_table(shop.customers, probes, new_finder, threads),
            partial(_nearest, new_finder),
        )


@dataclass(frozen=True)
class Recommended:
    n: int
    settings: Settings
    recipe: Recipe
    items: Items

    @property
    def reach(self) -> int:
        return self.settings.neighbours

    def index(self, shop: Purchases, threads: int) -> Block:
        distinct = distinct_sets(shop, threads, self.items)
        return self.over(shop, distinct, exact_search(distinct, JACCARD, self.reach))

    def over(
        self, shop: Purchases, distinct: DistinctSets, new_finder: Callable[[], Finder]
    ) -> Block:
        def answer(probes: Probes, threads: int) -> Table:
            def new_poll() -> Poll:
                find = new_finder()
                return lambda start, stop: as_voters(find(probes, start, stop), self.settings.power)

            return offer_table(shop, probes, new_poll, self.recipe, self.n, threads)

        return Block(distinct, answer, partial(_nearest, new_finder))


@dataclass(frozen=True)
class PlainlyRecommended:
    n: int
    bar: Bar
    recipe: Recipe
    reach: int = 300

    def index(self, shop: Purchases, threads: int) -> Block:
        distinct = distinct_sets(shop, threads)
        polls = partial(plain_polls, distinct, threshold_index(distinct, self.bar), self.bar)

        def neighbours(probes: Probes) -> Array:
            poll = polls(probes)()
            rows = _gathered(len(probes.rows), lambda *ends: poll(*ends)[:2])
            return np.flatnonzero(np.isin(distinct.of_customer, distinct.of_customer[rows]))

        return Block(
            distinct,
            lambda probes, threads: offer_table(
                shop, probes, polls(probes), self.recipe, self.n, threads
            ),
            neighbours,
        )


def _nearest(new_finder: Callable[[], Finder], probes: Probes) -> Array:
    find = new_finder()
    return _gathered(len(probes.rows), lambda *ends: find(probes, *ends)[:2])


def _gathered(count: int, lists: Callable[[int, int], tuple[Array, Array]]) -> Array:
    def parts() -> Iterator[Array]:
        start = 0
        while start < count:
            starts, customers = lists(start, count)
            start += len(starts) - 1
            yield customers

    return np.unique(np.concatenate([np.empty(0, np.int64), *parts()]))
