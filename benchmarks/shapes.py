"""Every public data set, and generated shops of awkward shapes."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

import cobuy
from common import purchases


def shop(customers: int, products: int, size: float) -> pl.DataFrame:
    return cobuy.generate(customers, products, size, seed=7).drop("date")


def with_a_bag() -> pl.DataFrame:
    log = shop(20_000, 5000, 10)
    return pl.concat([log, log.with_columns(product=pl.lit("bag")).unique()])


def with_giants() -> pl.DataFrame:
    log = shop(30_000, 50_000, 10)
    giants = [
        log.sample(fraction=0.5, seed=at).with_columns(customer=pl.lit(-at, pl.Int64))
        for at in range(5)
    ]
    return pl.concat([log, *giants])


def mostly_identical() -> pl.DataFrame:
    luck = np.random.default_rng(7).integers(1, 200, 30_000)
    copies = pl.DataFrame({"new": np.arange(30_000), "customer": luck})
    copies = copies.with_columns(pl.when(pl.col("new") % 10 > 0).then("customer").otherwise("new"))
    return copies.join(shop(30_000, 5000, 10), "customer").select(customer="new", product="product")


def long_ids() -> pl.DataFrame:
    return shop(30_000, 5000, 10).select(
        customer=pl.format("a-rather-long-name-of-a-customer.{}@mail.shop.example.com", "customer"),
        product=pl.format("https://shop.example.com/catalogue/all-products/{}", "product"),
    )


FILES = {
    "retail": "retail.dat.gz",
    "online-retail": "online_retail.csv.gz",
    "threads-math": "threads-math-sx.dat.gz",
    "kosarak": "kosarak_part.dat.gz",
    "BMS": "BMS-WebView-2.dat.gz",
    "chess": "chess.dat.gz",
    "mushroom": "mushroom.dat.gz",
    "T10I4": "T10I4D100K.dat.gz",
    "gowalla": "gowalla_train.txt.gz",
}
SHAPES: dict[str, Callable[[], object]] = {
    **{name: partial(purchases, file) for name, file in FILES.items()},
    "100-rows": partial(shop, 12, 40, 8),
    "long": partial(shop, 5000, 50_000, 300),
    "very-long": partial(shop, 2000, 20_000, 2000),
    "dense-100": partial(shop, 20_000, 100, 20),
    "many-products": partial(shop, 60_000, 5_000_000, 30),
    "one-in-all": with_a_bag,
    "giants": with_giants,
    "identical": mostly_identical,
    "long-ids": long_ids,
}
