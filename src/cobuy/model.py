"""The default model, fitted once and asked many times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cobuy.errors import whole_number
from cobuy.ids import Ids
from cobuy.kernels.ballots import Recipe
from cobuy.kernels.measures import JACCARD
from cobuy.purchases import Purchases
from cobuy.questions import Recommended, Search
from cobuy.recommending.catalogue import (
    Sales,
    study_sample,
)
from cobuy.recommending.settings import Given, Settings
from cobuy.recommending.tuning import learn
from cobuy.recommending.wishes import Wishes
from cobuy.search.neighbours import Finder, exact_search
from cobuy.search.probes import choose_probes
from cobuy.search.sets import DistinctSets, distinct_sets, number_items
from cobuy.table import Table


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Make one with `cobuy.fit`. Several threads may ask it at once."""

    purchases: Purchases
    settings: Settings
    _recipe: Recipe
    _distinct: DistinctSets
    _search: Search
    _threads: int

    @staticmethod
    def of(
        purchases: Purchases,
        given: Given | None,
        seed: int,
        threads: int,
        search: Search = exact_search,
    ) -> Model:
        sales = Sales.of(purchases)
        settings, recipe = learn(study_sample(purchases), sales, given, seed, threads)
        distinct = distinct_sets(purchases, threads, number_items(sales.buyers, sales.customers))
        return Model(purchases, settings, recipe, distinct, search, threads)

    def __repr__(self) -> str:
        return f"<Model: {self.settings}>"

    @cached_property
    def _new_finder(self) -> Callable[[], Finder]:
        return self._search(self._distinct, JACCARD, self.settings.neighbours)

    def recommend(
        self,
        n: int = 10,
        *,
        customer: Ids | None = None,
        basket: Ids | None = None,
        only: Ids | None = None,
        exclude: Ids | None = None,
        no_fill: bool = False,
        repeat: bool = False,
        wide: bool = False,
    ) -> pl.DataFrame:
        """As `cobuy.recommend`."""
        n = whole_number("n", n)
        return self.table(
            Wishes(n, customer, basket, only, exclude, not no_fill, repeat, wide)
        ).collect()

    def table(self, wishes: Wishes) -> Table:
        shop, distinct = self.purchases, self._distinct
        probes = choose_probes(shop, distinct, wishes.customer, wishes.basket)
        question = Recommended(
            wishes.n, self.settings, wishes.restrict(self._recipe, shop), distinct.items
        )
        table = question.over(shop, distinct, self._new_finder).answer(probes, self._threads)
        return wishes.shape(table, len(shop.products))
