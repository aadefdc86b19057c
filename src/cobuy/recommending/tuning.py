"""Chooses the model's settings by a quick back-test inside the purchases that it is given."""

import logging
from dataclasses import replace
from functools import cache

import numpy as np

from cobuy import progress
from cobuy.engines.threads import for_each
from cobuy.hashes import sample_of
from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.ballots import Links, Recipe, Rows
from cobuy.kernels.measures import JACCARD
from cobuy.kernels.nearest import Nearest
from cobuy.purchases import Purchases
from cobuy.recommending.catalogue import Sales, find_links, make_recipe, no_links
from cobuy.recommending.offers import Scorer, as_voters
from cobuy.recommending.settings import Given, Settings, as_settings
from cobuy.recommending.splits import Split, inner_split, ndcg
from cobuy.search.neighbours import exact_search
from cobuy.search.probes import probes_of
from cobuy.search.sets import distinct_sets, number_items

_TOP = 20
_FEWEST_JUDGES, _MOST_JUDGES, _PART = 100, 2000, 100
# Most tries are plainly no better, and a first few judges show that.
_FIRST_PARTS, _OTHER_PARTS, _HOPELESS = slice(4), slice(4, None), -1
# Customers times their mean size, up to which thousands of neighbours are still quick.
_SMALL_SHOP = 400_000


def choose_settings(sample: Purchases, purchases: int, seed: int, threads: int) -> Settings:
    """`sample` stands for a shop of so many `purchases`. With too little to go by, the defaults."""
    settings = Settings() if sample.has_dates else Settings(trend=0)
    split = inner_split(sample, seed)
    if len(split.customers) < _FEWEST_JUDGES:
        return settings
    split = split.of(sample_of(sample.customers.gather(split.customers), _MOST_JUDGES))
    neighbours = [100, 1000, 2000] if purchases <= _SMALL_SHOP else [100]
    rounds: list[list[dict[str, float]]] = [
        [{"trend": trend} for trend in (0, 1) if sample.has_dates],
        [{"ridge": 10, "power": 1}, {"links": 0.25}],
        [{"rarity": 2}],
        [{"half_life": days} for days in (7, 28) if sample.has_dates],
        [{"neighbours": count} for count in neighbours],
        [{"damping": damping} for damping in (0.1, 0.3)],
    ]
    trial = _Trial(split, max(*neighbours, settings.neighbours), threads)
    merits = trial.merits(settings)
    for done, changes in enumerate(rounds):
        progress.report("Choosing settings", done, len(rounds))
        for candidate in [replace(settings, **change) for change in changes]:  # type: ignore[arg-type]
            if candidate.rarity and not candidate.ridge:
                continue
            new = trial.merits(candidate, _FIRST_PARTS)
            if _gain(new, merits) < _HOPELESS:
                continue
            new = np.append(new, trial.merits(candidate, _OTHER_PARTS))
            if _gain(new, merits) > 1:  # a gain within its own noise would be luck
                settings, merits = candidate, new
    return settings


def _gain(new: Array, old: Array) -> float:
    """In standard errors, over the judges that `new` has."""
    gains = new - old[: len(new)]
    return float(gains.mean() / max(gains.std() / np.sqrt(len(gains)), 1e-12))


class _Trial:
    """Neighbours are found once, and each try of settings only scores them."""

    def __init__(self, split: Split, neighbours: int, threads: int) -> None:
        self._split, self._threads, train = split, threads, split.train
        self._sales = Sales.of(train)
        self._links = cache(lambda: find_links(train, threads))
        distinct = distinct_sets(
            train, threads, number_items(self._sales.buyers, self._sales.customers)
        )
        new_finder = exact_search(distinct, JACCARD, neighbours)
        probes = probes_of(train.customers, distinct, split.customers)

        def find(start: int) -> tuple[int, Nearest]:
            stop = min(start + _PART, len(probes.rows))
            return start, new_finder()(probes, start, stop)

        self._parts = for_each(find, list(range(0, len(probes.rows), _PART)), threads)

    def merits(self, settings: Settings, parts: slice = slice(None)) -> Array:
        """For each judge, recall plus NDCG."""
        split, products = self._split, len(self._sales.buyers)
        links: Links = self._links() if settings.links else no_links(products)
        recipe, rows = (
            make_recipe(self._sales, links, settings),
            Rows(split.train.starts, split.train.bought),
        )

        def judge(part: tuple[int, Nearest]) -> Array:
            start, found = part
            voters = as_voters(_first(found, settings.neighbours), settings.power)
            own = split.customers[start : start + _PART]
            offers = Scorer(products, _TOP).offers(rows, rows, own, voters, recipe)
            hits = split.hits(offers.starts, offers.products, _TOP, start)
            wanted = split.wanted[start : start + _PART]
            return np.asarray(hits.sum(axis=1) / wanted + ndcg(hits, wanted))

        return np.concatenate([np.empty(0), *for_each(judge, self._parts[parts], self._threads)])


def _first(found: Nearest, count: int) -> Nearest:
    lengths = np.diff(found.starts)
    if lengths.max() <= count:
        return found
    kept = np.arange(found.starts[-1]) - np.repeat(found.starts[:-1], lengths) < count
    return Nearest(starts_of(np.minimum(lengths, count)), *(column[kept] for column in found[1:]))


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
