"""Which products may be offered, and which of them fill a short list."""

import numpy as np

from cobuy.errors import CobuyError
from cobuy.ids import Ids
from cobuy.kernels.arrays import Array
from cobuy.kernels.scoring import Shelf
from cobuy.purchases import Purchases
from cobuy.recommending.rules import Rule

HALF_LIFE_DAYS = 14


def stock_shelf(
    purchases: Purchases, rule: Rule, only: Ids | None, exclude: Ids | None, fill: bool
) -> Shelf:
    allowed = np.full(len(purchases.products), only is None)
    if only is not None:
        known, unknown = purchases.product_numbers(only, "--only")
        if unknown and not len(known):
            raise CobuyError("None of the products in --only is in the purchases.")
        allowed[known] = True
    if exclude is not None:
        allowed[purchases.product_numbers(exclude, "--exclude")[0]] = False

    items = rule.distinct.items
    fillers = np.empty(0, np.int64)
    if fill:
        buyers = items.buyers[items.of_product]
        fillers = np.lexsort((-buyers, -_recent_buyers(purchases)))
        fillers = fillers[(allowed & (buyers > 0))[fillers]]
    return Shelf(rule.factors * allowed[items.products], items.products, items.of_product[fillers])


def _recent_buyers(purchases: Purchases) -> Array:
    """Each product's buyers, who count half for every HALF_LIFE_DAYS since they last bought it."""
    if (days := purchases.days()) is None:
        return np.zeros(len(purchases.products))
    ages = days.max(initial=0) - days
    decay = 0.5 ** (np.arange(int(ages.max(initial=0)) + 1) / HALF_LIFE_DAYS)
    # Sums that differ only by the order of their terms must tie.
    return np.bincount(purchases.bought, decay[ages], len(purchases.products)).astype(np.float32)
