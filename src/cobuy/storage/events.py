"""What a store keeps: for each customer, product, day and order, how much was bought and undone.

Two sources that speak of the same one agree on the larger amounts. So merging is the same in any
order and however often it is repeated, and overlapping exports count nothing twice.
"""

from typing import NamedTuple

import polars as pl

from cobuy.reading.sifting import NOTHING

IDS, AMOUNTS = ["customer", "product"], ["ordered", "withdrawn", "returned"]
KEY = [*IDS, "day", "order"]  # `order` is a hash of the order's id, or zero
EVENTS = pl.Schema(
    dict.fromkeys(IDS, pl.String())
    | {"day": pl.Int32(), "order": pl.UInt64()}
    | dict.fromkeys(AMOUNTS, pl.Float64())
)
NAMES = pl.Schema({"product": pl.String(), "name": pl.String(), "rows": pl.UInt32()})


class Batch(NamedTuple):
    events: pl.DataFrame
    names: pl.DataFrame


def merge(batches: list[Batch]) -> Batch:
    events = pl.concat([pl.DataFrame(schema=EVENTS), *(batch.events for batch in batches)])
    names = merge_names([batch.names for batch in batches])
    return Batch(events.group_by(KEY).max() if len(batches) > 1 else events, names)


def merge_names(tallies: list[pl.DataFrame]) -> pl.DataFrame:
    names = pl.concat([pl.DataFrame(schema=NAMES), *tallies])
    return names.group_by("product", "name").max() if names.height else names


def netted(events: pl.DataFrame) -> pl.DataFrame:
    """(customer, product, first, last) of each purchase that stands. An event may be repeated."""
    has_order, amounts = pl.col("order") != 0, pl.col(AMOUNTS)
    # A source that names no orders speaks of the same lines as one that does.
    sources = (
        events.lazy()
        .group_by(KEY)
        .agg(amounts.max())
        .group_by(*IDS, "day", has_order)
        .agg(amounts.sum())
    )
    days = sources.group_by(*IDS, "day").agg(amounts.max())
    sold = pl.col("ordered") - pl.col("withdrawn")
    days = days.select(*IDS, day=pl.when(sold > NOTHING).then("day"), net=sold - pl.col("returned"))
    pairs = days.group_by(IDS).agg(
        pl.col("net").sum(), first=pl.col("day").min(), last=pl.col("day").max()
    )
    return pairs.filter(pl.col("net") > NOTHING).drop("net").collect()
