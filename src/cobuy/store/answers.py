"""One customer's neighbours and recommendations, as plain columns, which are quick to make."""

import time
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl

from cobuy.kernels.ballots import Recipe, Rows
from cobuy.kernels.measures import JACCARD
from cobuy.kernels.ties import NO_TIE
from cobuy.recommending.catalogue import Sales, study_sample
from cobuy.recommending.offers import Scorer, as_voters, opening
from cobuy.recommending.settings import Settings
from cobuy.recommending.tuning import learn
from cobuy.recommending.wishes import allowing
from cobuy.search.probes import NOBODY
from cobuy.search.sets import number_items
from cobuy.storage.events import Batch, netted
from cobuy.storage.ledger import Ledger
from cobuy.storage.snapshot import current
from cobuy.store.live import Asker, LiveSearch, LiveShop

type Columns = dict[str, list[Any]]


class Answers:
    """From a store's events at one moment, and whatever is applied after it."""

    def __init__(self, ledger: Ledger, recent: Batch, threads: int) -> None:
        self._ledger, self._recent, self._threads = ledger, recent.events, threads
        self._in_ledger = dict(
            zip(ledger.customers.to_list(), range(len(ledger.customers)), strict=True)
        )
        self.shop = shop = LiveShop(current(ledger, recent))
        self.changed_at: float | None = None  # when the first change came
        self.search = cache(lambda measure: LiveSearch(shop, None, measure, threads))
        self._scorer = lru_cache(4)(Scorer)

    @property
    def has_model(self) -> bool:
        return "model" in self.__dict__

    @cached_property
    def model(self) -> tuple[Settings, Recipe, LiveSearch]:
        sales = Sales.of(self.shop.base)
        settings, recipe = learn(study_sample(self.shop.base), sales, None, 0, self._threads)
        items = number_items(sales.buyers, sales.customers)
        return settings, recipe, LiveSearch(self.shop, items, JACCARD, self._threads)

    def work_out(self, batch: Batch) -> tuple[list[str], pl.DataFrame]:
        """The customers whom a batch touches, and their purchases with it. Queries may go on."""
        touched = batch.events["customer"].unique()
        self._recent = pl.concat([self._recent, batch.events], rechunk=self._recent.n_chunks() > 20)
        numbers = np.array([self._in_ledger[c] for c in touched if c in self._in_ledger], np.int64)
        recent = self._recent.filter(self._recent["customer"].is_in(touched.implode()))
        return touched.to_list(), netted(pl.concat([self._ledger.of_customers(numbers), recent]))

    def apply(self, touched: list[str], standing: pl.DataFrame, names: pl.DataFrame) -> None:
        self.shop.remove(touched)
        self.shop.append(
            standing,
            dict(names.sort("rows").select("product", "name").rows()) if names.height else {},
        )
        self.changed_at = self.changed_at or time.monotonic()

    def forget(self, customers: list[str]) -> None:
        self._recent = self._recent.filter(~pl.col("customer").is_in(customers))
        for customer in customers:
            self._in_ledger.pop(customer, None)
        self.shop.remove(customers)
        self.changed_at = self.changed_at or time.monotonic()

    def _leading(self, asker: Asker, rows: int) -> Columns:
        own = None if asker.row == NOBODY else self.shop.ids[asker.row]
        return {"customer": [own] * rows, "rank": list(range(1, rows + 1))}

    def similar(self, asker: Asker, k: int, measure: int) -> Columns:
        found, ids = self.search(measure).nearest(asker, k), self.shop.ids
        return self._leading(asker, len(found.customers)) | {
            "similar_customer": [ids[row] for row in found.customers.tolist()],
            "similarity": found.similarity.tolist(),
            "shared": found.shared.tolist(),
        }

    def recommend(
        self,
        asker: Asker,
        n: int,
        only: Iterable[object] | None,
        exclude: Iterable[object] | None,
        fill: bool,
        repeat: bool,
    ) -> Columns:
        shop, (settings, _, search) = self.shop, self.model
        recipe = self._recipe()
        if self.changed_at and not shop.buyers.all():
            recipe = allowing(recipe, shop.buyers > 0)
        if only is not None or exclude is not None:
            allowed = np.full(len(shop.products), only is None)
            allowed[shop.product_numbers(only or [])[0]] = True
            allowed[shop.product_numbers(exclude or [])[0]] = False
            recipe = allowing(recipe, allowed)
        if repeat or not fill:
            recipe = recipe._replace(
                repeat=repeat, fillers=recipe.fillers if fill else recipe.fillers[:0]
            )
        voters = as_voters(search.nearest(asker, settings.neighbours), settings.power)
        own, scorer = (
            Rows(np.array([0, len(asker.products)]), asker.products),
            self._scorer(len(shop.products), n),
        )
        offers = scorer.explained(shop.rows, own, np.zeros(1, np.int64), voters, recipe)
        products, scores, buyers, among, ties = (column.tolist() for column in offers[1:])
        reasons = [
            opening(count, total, not score, tie == product, shop.base.has_dates)
            + ("" if tie in (NO_TIE, product) else shop.names[tie] or shop.products[tie])
            for product, score, count, total, tie in zip(
                products, scores, buyers, among, ties, strict=True
            )
        ]
        columns = {
            "product": [shop.products[p] for p in products],
            "score": scores,
            "reason": reasons,
        }
        names = {"name": [shop.names[p] for p in products]} if shop.has_names else {}
        return self._leading(asker, len(products)) | columns | names

    def _recipe(self) -> Recipe:
        """A product that is new since the fit counts as bought once."""
        settings, recipe, search = self.model
        if new := len(self.shop.products) - len(recipe.factors):
            rarity = np.log1p(max(self.shop.first_new, 1))
            values = {
                "damping": 1,
                "factors": 1,
                "rarity": rarity,
                "worth": rarity**settings.rarity,
            }
            longer: dict[str, Any] = {
                name: np.pad(getattr(recipe, name), (0, new), constant_values=value)
                for name, value in values.items()
            }
            links = recipe.links._replace(starts=np.pad(recipe.links.starts, (0, new), "edge"))
            fillers = np.append(
                recipe.fillers,
                np.arange(len(recipe.factors), len(self.shop.products), dtype=np.uint32),
            )
            recipe = recipe._replace(links=links, fillers=fillers, **longer)
            self.model = settings, recipe, search
        return recipe
