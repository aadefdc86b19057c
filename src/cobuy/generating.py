"""An invented shop, with taste groups, best-sellers, dates and skewed basket sizes."""

import math
from collections.abc import Iterator
from datetime import date
from numbers import Real

import numpy as np
import polars as pl

from cobuy.engines.threads import in_order, thread_count
from cobuy.errors import CobuyError, whole_number
from cobuy.forks import refuse_broken_fork
from cobuy.kernels.arrays import Array
from cobuy.table import Table

_TASTES = (
    ("Assam Ceylon Jasmine Mint Smoked", "tea,tea bags,teapot,tea tin,infuser,tea cups,chai,blend"),
    ("Kenyan Dark Decaf Brazilian Mild", "coffee,espresso,beans,roast,pods,cold brew,mocha,filter"),
    ("Rye Spelt Almond Vanilla Cocoa", "flour,cake mix,icing,loaf,biscuits,pastry,muffins,dough"),
    ("Trail Alpine Light Winter Storm", "boots,tent,rucksack,jacket,socks,stove,poles,flask"),
    ("Tomato Basil Rose Chilli Bean", "seeds,seedlings,feed,planter,compost,canes,labels,kit"),
    ("Puppy Terrier Senior Collie Beagle", "food,treats,lead,bed,collar,brush,bowl,chews"),
    ("Linen Pocket Dotted Recycled Artist", "notebook,diary,pens,paper,cards,folder,pad,ink"),
    ("Road Gravel City Carbon Touring", "tyre,saddle,pump,helmet,lights,chain,pedals,gloves"),
    ("Lavender Citrus Cedar Oat Honey", "soap,shampoo,lotion,candle,bath salts,balm,scrub,oil"),
    ("Wooden Jungle Space Pirate Farm", "puzzle,blocks,train,puppet,game,stickers,book,kite"),
)
_GROUP_PRODUCTS = 40
_BLOCK_ROWS = 1 << 18
_MOST_PRODUCTS, _MOST_CUSTOMERS = 10**8, 10**10
# From the customer's own group, then from a second. The rest are best-sellers.
_SHARES = (0.6, 0.75)
_REDRAWS = 6
_FIRST_DAY = (date(2025, 1, 1) - date(1970, 1, 1)).days


def generate(
    customers: int = 1000,
    products: int = 400,
    mean_size: float = 10,
    seed: int = 0,
    *,
    threads: int | None = None,
) -> Table:
    """An invented shop as a log of customer, product and date. A seed always gives the same one."""
    refuse_broken_fork()
    customers, products = whole_number("customers", customers), whole_number("products", products)
    seed, threads = whole_number("seed", seed, least=0), thread_count(threads)
    if products > _MOST_PRODUCTS or customers > _MOST_CUSTOMERS:
        raise CobuyError(
            f"The limits are {_MOST_CUSTOMERS:,} customers and {_MOST_PRODUCTS:,} products."
        )
    if not isinstance(mean_size, Real) or not 1 <= mean_size <= products:
        raise CobuyError(
            f"The mean size must be from 1 to the number of products, not {mean_size}."
        )
    names, per_block = _product_names(products), max(1, int(_BLOCK_ROWS / mean_size))

    def work(block: int, stop: int) -> tuple[int, pl.DataFrame]:
        first, random = block * per_block, np.random.default_rng([seed, block])
        who, what, when = _purchases(random, min(per_block, customers - first), products, mean_size)
        days = pl.Series(when + _FIRST_DAY).cast(pl.Date)
        columns = {"customer": who + first + 1, "product": names.gather(what), "date": days}
        return block + 1, pl.DataFrame(columns)

    def batches() -> Iterator[tuple[pl.DataFrame, float]]:
        blocks = math.ceil(customers / per_block)
        return in_order(lambda: work, blocks, threads, "Inventing", largest=1)

    schema = pl.Schema({"customer": pl.Int64(), "product": pl.String(), "date": pl.Date()})
    rows = round(customers * mean_size)
    return Table(schema, batches, "rows or so", "Ask for fewer customers.", lambda: rows)


def _groups(products: int) -> int:
    return math.ceil(products / _GROUP_PRODUCTS)


def _product_names(products: int) -> pl.Series:
    """Product p belongs to taste group p mod the number of groups."""
    names = [
        f"{kind} {things.split(',')[place % 8]}"
        for kinds, things in _TASTES
        for place in range(_GROUP_PRODUCTS)
        for kind in [kinds.split()[place % 5]]
    ]
    place, group = np.divmod(np.arange(products), _groups(products))
    series, taste = np.divmod(group, len(_TASTES))
    name, number = pl.lit(pl.Series(names).gather(taste * _GROUP_PRODUCTS + place)), pl.lit(series)
    numbered = pl.when(number > 0).then(pl.format("{} no. {}", name, number + 1)).otherwise(name)
    return pl.select(numbered).to_series()


def _purchases(
    random: np.random.Generator, customers: int, products: int, mean_size: float
) -> tuple[Array, Array, Array]:
    groups = _groups(products)
    appetite = random.lognormal(-0.5, 1.0, customers)
    sizes = np.minimum(1 + random.poisson((mean_size - 1) * appetite), products)
    tastes = (groups * random.random((2, customers)) ** 1.5).astype(np.int64)

    def draw(who: Array, widely: bool) -> Array:
        source, luck = random.random((2, len(who)))
        group = np.where(source < _SHARES[0], tastes[0, who], tastes[1, who])
        liked = (luck * luck * _GROUP_PRODUCTS).astype(np.int64) * groups + group
        other = luck * products if widely else (products + 1) ** luck - 1
        own = (
            (source < _SHARES[1]) & (liked < products) & ~(widely & (sizes[who] > _GROUP_PRODUCTS))
        )
        what = np.where(own, liked, np.minimum(other, products - 1).astype(np.int64))
        return np.asarray(who * products + what)

    # A product that a customer drew twice is drawn again, so that sizes keep their mean.
    keys = draw(np.repeat(np.arange(customers), sizes), widely=False)
    for redraw in range(_REDRAWS):
        keys.sort()
        again = np.flatnonzero(keys[1:] == keys[:-1])
        keys[again] = draw(keys[again] // products, widely=redraw > 0)
    keys.sort()
    who, what = np.divmod(keys[np.diff(keys, prepend=-1) > 0], products)
    # Customers shop on a few days of the year, and buy about four products each time.
    visits = (random.random(len(who)) * (1 + sizes[who] // 4)).astype(np.int64)
    start, gap = random.integers(0, 365, customers), random.integers(7, 60, customers)
    return who, what, ((start[who] + visits * gap[who]) % 365).astype(np.int32)
