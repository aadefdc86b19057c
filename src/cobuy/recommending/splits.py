"""Cuts purchases into a part to learn from and a part to test on."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from cobuy.hashes import id_hashes
from cobuy.kernels.arrays import Array
from cobuy.merging import places_in
from cobuy.purchases import NO_DAY, Purchases

TEST_DAYS, HELD_OUT_SHARE = 28, 0.2
EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Split:
    train: Purchases
    customers: Array  # those of `train` who have a history and a new product
    wanted: Array  # how many new products each has, whether or not `train` knows them
    answers: Array  # sorted: customer << 32 | product
    how: str

    def hits(self, starts: Array, products: Array, n: int, first: int = 0) -> Array:
        """Customers x n: whether each offer was bought. The lists are those from `first` on."""
        lengths = np.diff(starts)
        owners = np.repeat(self.customers[first : first + len(lengths)], lengths)
        keys, hits = owners << 32 | products, np.zeros((len(lengths), n), bool)
        known = np.append(self.answers, -1)
        hits[np.arange(n) < lengths[:, None]] = known[np.searchsorted(self.answers, keys)] == keys
        return hits

    def of(self, places: Array) -> Split:
        return replace(self, customers=self.customers[places], wanted=self.wanted[places])


def ndcg(hits: Array, wanted: Array) -> Array:
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return np.asarray(hits @ gains / np.cumsum(gains)[np.minimum(wanted, len(gains)) - 1])


def against(train: Purchases, test: Purchases, how: str) -> Split:
    customers = places_in(train.customers, test.customers)[test.owners()]
    products = places_in(train.products, test.products)[test.bought]
    keys = customers << 32 | products & 0xFFFFFFFF
    owned = np.append(train.owners().astype(np.int64) << 32 | train.bought, -1)
    new = owned[np.searchsorted(owned[:-1], keys)] != keys
    keys = np.sort(keys[new & (np.append(np.diff(train.starts), 0)[customers] > 0)])
    tested, wanted = np.unique(keys >> 32, return_counts=True)
    return Split(train, tested, wanted, keys, how)


def usual_cut(shop: Purchases) -> int | None:
    """The first of the last 28 days, unless those hold too few or too many of the purchases."""
    if shop.days() is None or shop.first_days is None or shop.last_days is None:
        return None
    days = shop.first_days[shop.first_days != NO_DAY]
    if not len(days):
        return None
    cut = int(shop.last_days.max()) + 1 - TEST_DAYS
    if not 0.05 <= np.mean(days >= cut) <= 0.3:
        cut = int(np.quantile(days, 0.85, method="higher"))
    return cut if np.mean(days >= cut) <= 0.5 else None


def before(shop: Purchases, cut: int) -> Purchases:
    """What was bought again after the cut goes back to its first day."""
    assert shop.first_days is not None
    assert shop.last_days is not None
    last = np.where(shop.last_days < cut, shop.last_days, shop.first_days)
    return replace(shop, last_days=last).where(shop.first_days < cut)


def since(shop: Purchases, cut: int) -> Purchases:
    assert shop.last_days is not None
    return shop.where(shop.last_days >= cut)


def day_of(number: int) -> date:
    return EPOCH + timedelta(number)


def held_out(shop: Purchases, seed: int) -> Array:
    """A fifth of each customer's purchases, to the nearest whole, chosen by their ids."""
    salt, owners = np.random.SeedSequence(seed).generate_state(1, np.uint64) | 1, shop.owners()
    luck = (id_hashes(shop.customers)[owners] ^ id_hashes(shop.products)[shop.bought]) * salt
    order = np.argsort(owners.astype(np.uint64) << 32 | (luck ^ luck >> 32) * salt >> 32)
    quota = np.rint(np.diff(shop.starts) * HELD_OUT_SHARE).astype(np.int64)
    held = np.zeros(len(shop), bool)
    held[order] = np.arange(len(shop)) < (shop.starts[:-1] + quota)[owners]
    return held


def inner_split(shop: Purchases, seed: int) -> Split:
    if (cut := usual_cut(shop)) is not None:
        return against(before(shop, cut), since(shop, cut), "by time")
    held = held_out(shop, seed)
    return against(shop.where(~held), shop.where(held), "held out")
