"""Ranks customers by their likeness to a group: a list of them, or a product's buyers."""

import numpy as np
import polars as pl

from cobuy.kernels.arrays import Array
from cobuy.purchases import Purchases


def rank_by_likeness(shop: Purchases, group: Array, n: int | None, called: str) -> pl.DataFrame:
    """The score is the mean cosine similarity to the group, where rare products weigh more."""
    owners, customers = shop.owners(), len(shop.customers)
    weights = np.log1p(customers / np.maximum(shop.buyers(), 1))
    lengths = np.maximum(np.bincount(owners, weights[shop.bought], customers), 1e-9) ** 0.5
    members = shop.of_customers(group)
    centre = np.bincount(members.bought, (1 / lengths[group])[members.owners()], len(weights))
    parts = (weights * centre / len(group))[shop.bought]
    scores = np.bincount(owners, parts, customers) / lengths

    others = np.setdiff1d(np.arange(customers), group, assume_unique=True)
    # Sums that differ only by rounding must tie.
    chosen = others[np.argsort(-scores[others].astype(np.float32), kind="stable")][:n]
    return pl.DataFrame(
        {
            "rank": np.arange(1, len(chosen) + 1, dtype=np.int32),
            "customer": shop.customers.gather(chosen),
            "score": scores[chosen],
            "reason": _reasons(shop.of_customers(chosen), weights * centre, members, called),
        }
    )


def _reasons(chosen: Purchases, worth: Array, members: Purchases, called: str) -> pl.Series:
    """Each customer's purchase that adds most to their score."""
    order = np.argsort(-worth, kind="stable")
    places = np.full(len(chosen.customers), len(order))
    np.minimum.at(places, chosen.owners(), np.argsort(order)[chosen.bought])
    counts = pl.DataFrame({"label": chosen.labels(), "count": members.buyers()})[order]
    among = pl.lit(f"{len(members.customers):,} {called}")
    reason = pl.when(pl.col("count") > 0).then(
        pl.format("Bought {}, as did {} of the {}", "label", "count", among)
    )
    by_place = counts.select(reason).to_series().extend_constant(None, 1)
    return by_place.fill_null(f"Has nothing in common with the {called}").gather(places)
