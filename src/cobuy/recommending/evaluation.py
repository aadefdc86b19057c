"""Would it have worked? The default model against simpler ones, on purchases that none has seen."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from cobuy.engines.threads import Worker, in_order
from cobuy.errors import CobuyError
from cobuy.hashes import sample_of
from cobuy.kernels.arrays import Array
from cobuy.kernels.ballots import Recipe, Rows
from cobuy.kernels.measures import JACCARD
from cobuy.purchases import Purchases
from cobuy.recommending import splits
from cobuy.recommending.catalogue import Sales, study_sample
from cobuy.recommending.offers import Scorer, as_voters
from cobuy.recommending.plain import plain_recipe
from cobuy.recommending.settings import Given, Settings
from cobuy.recommending.splits import EPOCH, Split, against, day_of, ndcg
from cobuy.recommending.tuning import learn
from cobuy.search.neighbours import exact_search, no_neighbours
from cobuy.search.probes import probes_of
from cobuy.search.sets import Items, distinct_sets, number_items

MOST_JUDGES = 100_000
_FEWEST_JUDGES, _PLAIN_NEIGHBOURS, _Z = 30, 50, 1.96
_LISTS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class BackTest:
    table: pl.DataFrame
    how: str
    verdict: str
    settings: Settings
    is_telling: bool  # there were enough customers to test on


def outer_split(shop: Purchases, test: Purchases | None, start: date | None, seed: int) -> Split:
    """What is learnt from holds no trace of the test part, not even its ids."""
    if test is not None:
        return against(shop, test, "the purchases of the test file")
    if start and shop.days() is None:
        raise CobuyError("--from needs dates. Name a --date-column.")
    if (cut := (start - EPOCH).days if start else splits.usual_cut(shop)) is None:
        held = splits.held_out(shop, seed)
        return against(
            shop.where(~held).trimmed(),
            shop.where(held),
            "a hidden fifth of each customer's purchases",
        )
    train = splits.before(shop, cut).trimmed()
    if shop.read_until and len(train):
        train = shop.read_until(day_of(cut - 1))
    return against(train, splits.since(shop, cut), f"the purchases from {day_of(cut)} on")


def measures(hits: Array, wanted: Array) -> dict[str, Array]:
    """For each customer."""
    hit_rate = hits.any(axis=1).astype(float)
    return {"recall": hits.sum(axis=1) / wanted, "ndcg": ndcg(hits, wanted), "hit_rate": hit_rate}


def back_test(
    split: Split, n: int, given: Given | None, seed: int, threads: int, judges: int = MOST_JUDGES
) -> BackTest:
    train, sales = split.train, Sales.of(split.train)
    split = split.of(np.sort(sample_of(train.customers.gather(split.customers), judges)))
    settings, recipe = learn(study_sample(train), sales, given, seed, threads)
    plain = plain_recipe(sales)
    by_buyers = np.argsort(-sales.buyers, kind="stable").astype(np.uint32)
    weighted, even = number_items(sales.buyers, sales.customers), number_items(sales.buyers)
    models = {
        "cobuy": (recipe, weighted, settings.neighbours, settings.power),
        "popularity": (plain._replace(fillers=by_buyers), even, 0, 1),
        "recent popularity": (plain._replace(fillers=sales.popular()), even, 0, 1),
        "jaccard neighbours": (plain, even, _PLAIN_NEIGHBOURS, 1),
    }
    if not train.has_dates:
        del models["recent popularity"]

    rows, scores = [], {}
    for name, model in models.items():
        hits, offered = _try(split, *model, n, threads)
        scores[name] = measures(hits, split.wanted)
        means = {m: float(each.mean()) if len(each) else None for m, each in scores[name].items()}
        ends = {
            f"{metric}_{end}": value
            for metric, each in scores[name].items()
            for end, value in zip(("low", "high"), _interval(each), strict=True)
        }
        rows.append(
            {"model": name, **means, "coverage": offered / max(len(train.products), 1), **ends}
        )
    table = pl.DataFrame(rows).with_columns(pl.exclude("model").cast(pl.Float64).clip(0, 1))
    how = f"Tested on {split.how}, for {len(split.customers):,} customers with a new product."
    return BackTest(
        table, how, _verdict(scores, n), settings, len(split.customers) >= _FEWEST_JUDGES
    )


def _try(
    split: Split, recipe: Recipe, items: Items, k: int, power: float, n: int, threads: int
) -> tuple[Array, int]:
    """The hits, and how many products were offered to anyone."""
    train, offered = split.train, np.zeros(len(split.train.products), bool)
    rows, n = Rows(train.starts, train.bought), max(min(n, len(offered)), 1)
    if k:
        distinct = distinct_sets(train, threads, items)
        new_finder, probes = (
            exact_search(distinct, JACCARD, k),
            probes_of(train.customers, distinct, split.customers),
        )

    def new_worker() -> Worker[Array]:
        find, scorer = (
            new_finder() if k else None,
            Scorer(len(offered), n),
        )

        def work(start: int, stop: int) -> tuple[int, Array]:
            voters = as_voters(
                find(probes, start, stop) if find else no_neighbours(stop - start), power
            )
            own = split.customers[start : start + len(voters.starts) - 1]
            offers = scorer.offers(rows, rows, own, voters, recipe)
            offered[offers.products] = True
            return start + len(own), split.hits(offers.starts, offers.products, n, start)

        return work

    parts = in_order(new_worker, len(split.customers), threads, "Testing", _LISTS_AT_ONCE // n + 1)
    hits = np.concatenate([np.empty((0, n), bool), *(part for part, _ in parts)])
    return hits, int(offered.sum())


def _interval(values: Array) -> tuple[float | None, float | None]:
    """Of the mean, at 95%."""
    if len(values) < 2:
        return None, None
    margin = _Z * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - margin), float(values.mean() + margin)


def _verdict(scores: dict[str, dict[str, Array]], n: int) -> str:
    ours = scores["cobuy"]
    if (judges := len(ours["recall"])) < _FEWEST_JUDGES:
        return (
            f"There is too little data to tell: the test needs {_FEWEST_JUDGES} customers who came "
            f"back for something new, and has {judges}."
        )
    name = max((m for m in scores if "popularity" in m), key=lambda m: scores[m]["recall"].mean())
    rival = "recent best-sellers" if name.startswith("recent") else "best-sellers"
    facts = (
        f"{ours['hit_rate'].mean():.0%} of these customers bought at least one of their {n} "
        f"recommendations, against {scores[name]['hit_rate'].mean():.0%} for a list of {rival}"
    )
    low, high = _interval(ours["recall"] - scores[name]["recall"])
    shares = ours["recall"].mean(), scores[name]["recall"].mean()
    found = f"{shares[0]:.1%} of their new purchases against {shares[1]:.1%}"
    if low and low > 0:
        return f"Recommending from similar customers works here: {facts}, and it foresaw {found}."
    if high and high < 0:
        return f"Popularity wins here, so offer everyone the {rival}: cobuy foresaw only {found}."
    return f"There is too little difference to tell which is better: {facts}."
