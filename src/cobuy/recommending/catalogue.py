"""What the model knows of products: how they sell, and which are bought together."""

from dataclasses import dataclass, replace

import numpy as np

from cobuy.engines.threads import Worker, in_order
from cobuy.hashes import sample_of
from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.ballots import Links, Recipe
from cobuy.kernels.measures import COSINE
from cobuy.kernels.nearest import Nearest
from cobuy.kernels.voting import add_faded
from cobuy.purchases import NO_DAY, Purchases
from cobuy.recommending.settings import HALF_LIVES, Settings
from cobuy.search.neighbours import exact_search
from cobuy.search.probes import probes_of
from cobuy.search.sets import distinct_sets

SAMPLE_CUSTOMERS = 100_000
_SAMPLE_WORK, _LARGEST_LINKING_CUSTOMER = 3e8, 2000
_TREND_PRIOR = 5
LINKS = 50
_LINK_DOUBT = 2  # a link that rests on so many customers counts half


@dataclass(frozen=True)
class Sales:
    customers: int
    buyers: Array  # by product
    recent: dict[int, Array]  # the same, with buyers who fade by each half-life; empty if undated

    @staticmethod
    def undated(purchases: Purchases) -> Sales:
        return Sales(len(purchases.customers), purchases.buyers(), {})

    @staticmethod
    def of(purchases: Purchases, today: int | None = None) -> Sales:
        sales = Sales.undated(purchases)
        if (days := purchases.days()) is None:
            return sales
        today = int(days.max(initial=NO_DAY)) if today is None else today
        recent = {life: np.zeros(len(sales.buyers)) for life in HALF_LIVES}
        for life, sums in recent.items():
            # In steps of 2⁻²⁴, so that sums are exact in any order.
            shares = np.rint(0.5 ** (np.arange(25 * life + 1) / life) * 2**24) / 2**24
            add_faded(purchases.bought, days, today, shares, sums)
        return replace(sales, recent=recent)

    def trend(self, half_life: int) -> Array:
        if (recent := self.recent.get(half_life)) is None or not recent.any():
            return np.ones(len(self.buyers))
        usual = recent.sum() / self.buyers.sum()
        return np.asarray((recent / usual + _TREND_PRIOR) / (self.buyers + _TREND_PRIOR))

    def popular(self) -> Array:
        """Products by how they sell now, and then by their buyers."""
        order = np.lexsort((-self.buyers, -self.recent.get(Settings.half_life, self.buyers)))
        return np.asarray(order[self.buyers[order] > 0], np.uint32)


def study_sample(purchases: Purchases) -> Purchases:
    """The customers from whom links and settings are learnt: all of them, in most shops."""
    chosen = sample_of(purchases.customers, SAMPLE_CUSTOMERS)
    sizes = np.minimum(np.diff(purchases.starts)[chosen], _LARGEST_LINKING_CUSTOMER)
    chosen = chosen[np.cumsum(sizes * sizes) <= _SAMPLE_WORK]
    return (
        purchases
        if len(chosen) == len(purchases.customers)
        else purchases.of_customers(np.sort(chosen))
    )


def no_links(products: int) -> Links:
    return Links(np.zeros(products + 1, np.int64), np.empty(0, np.uint32), np.empty(0, np.float32))


def find_links(sample: Purchases, threads: int) -> Links:
    """Each product's nearest, by the search for customers with the roles swapped."""
    sizes = np.diff(sample.starts)
    if sizes.max(initial=0) > _LARGEST_LINKING_CUSTOMER:
        sample = sample.of_customers(np.flatnonzero(sizes <= _LARGEST_LINKING_CUSTOMER))
    keys = sample.bought.astype(np.int64) << 32 | sample.owners()
    keys.sort()
    swapped = Purchases(
        starts_of(sample.buyers()), keys.astype(np.uint32), sample.products, sample.customers
    )
    distinct = distinct_sets(swapped, threads)
    new_finder, count = exact_search(distinct, COSINE, LINKS), len(sample.products)
    probes = probes_of(sample.products, distinct, np.arange(count))

    def new_worker() -> Worker[Nearest]:
        find = new_finder()

        def work(start: int, stop: int) -> tuple[int, Nearest]:
            found = find(probes, start, stop)
            return start + len(found.starts) - 1, found._replace(starts=np.diff(found.starts))

        return work

    parts = [part for part, _ in in_order(new_worker, count, threads, "Linking products")]
    if not parts:
        return no_links(0)
    lengths, products, cosines, shared = map(np.concatenate, zip(*parts, strict=True))
    return Links(
        starts_of(lengths), products, (cosines * shared / (shared + _LINK_DOUBT)).astype(np.float32)
    )


def make_recipe(sales: Sales, links: Links, settings: Settings) -> Recipe:
    buyers = np.maximum(sales.buyers, 1)
    rarity = np.log1p(sales.customers / buyers)
    return Recipe(
        buyers ** -float(settings.damping),
        sales.trend(settings.half_life) ** settings.trend,
        rarity,
        rarity**settings.rarity,
        sales.popular(),
        links,
        float(settings.links),
        float(settings.ridge),
        False,
    )
