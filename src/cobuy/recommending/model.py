"""The default model, fitted once and asked many times."""

import logging
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from cobuy.errors import whole_number
from cobuy.ids import Ids
from cobuy.kernels.arrays import Index
from cobuy.kernels.ballots import Recipe
from cobuy.kernels.measures import JACCARD
from cobuy.methods import Method
from cobuy.purchases import Purchases
from cobuy.recommending.catalogue import (
    Sales,
    find_links,
    make_recipe,
    no_links,
    restricted,
    study_sample,
)
from cobuy.recommending.offers import Poll, as_voters, offer_table, widened
from cobuy.recommending.settings import Given, Settings, as_settings
from cobuy.recommending.tuning import choose_settings
from cobuy.search.index import nearest_index
from cobuy.search.neighbours import exact_finder
from cobuy.search.probes import choose_probes
from cobuy.search.sets import DistinctSets, distinct_sets, number_items
from cobuy.table import Table


def learn(
    sample: Purchases, sales: Sales, given: Given | None, seed: int, threads: int
) -> tuple[Settings, Recipe]:
    """All that the model takes from the shop as a whole, apart from who is near whom."""
    if given is None:
        settings = choose_settings(sample, int(sales.buyers.sum()), seed, threads)
    else:
        settings = as_settings(given)
    logging.getLogger("cobuy").info("Settings: %s.", settings)
    links = find_links(sample, threads) if settings.links else no_links(len(sales.buyers))
    return settings, make_recipe(sales, links, settings)


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Make one with `cobuy.fit`. Several threads may ask it at once."""

    purchases: Purchases
    settings: Settings
    _recipe: Recipe
    _distinct: DistinctSets
    _method: Method
    _threads: int

    @staticmethod
    def of(purchases: Purchases, given: Given | None, method: Method, threads: int) -> "Model":
        sales = Sales.of(purchases)
        settings, recipe = learn(study_sample(purchases), sales, given, method.seed, threads)
        distinct = distinct_sets(purchases, threads, number_items(sales.buyers, sales.customers))
        return Model(purchases, settings, recipe, distinct, method, threads)

    def __repr__(self) -> str:
        return f"<Model: {self.settings}>"

    @cached_property
    def _index(self) -> Index:
        return nearest_index(self._distinct, JACCARD)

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
        table = self.table(
            whole_number("n", n), customer, basket, only, exclude, not no_fill, repeat
        )
        return (widened(table, n, self.purchases) if wide else table).collect()

    def table(
        self,
        n: int,
        customer: Ids | None,
        basket: Ids | None,
        only: Ids | None,
        exclude: Ids | None,
        fill: bool,
        repeat: bool,
    ) -> Table:
        probes = choose_probes(self.purchases, self._distinct, customer, basket)
        recipe = restricted(self._recipe, self.purchases, only, exclude, fill, repeat)
        k = self.settings.neighbours
        if self._method.name == "lsh" and customer is None and basket is None:
            new_finder = self._method.finders(
                self.purchases, self._distinct, k, True, self._threads
            )
        else:
            new_finder = partial(exact_finder, self._distinct, self._index, JACCARD, k)

        def new_poll() -> Poll:
            find = new_finder()
            return lambda start, stop: as_voters(find(probes, start, stop), self.settings.power)

        return offer_table(self.purchases, probes, new_poll, recipe, n, self._threads)
