"""What a store keeps: for each customer, product, day and order, how much was bought and undone.

Two sources that speak of the same one agree on the larger amounts. So merging is the same in any
order and however often it is repeated, and overlapping exports count nothing twice.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.hashes import id_hashes
from cobuy.options import ReadOptions
from cobuy.purchases import NO_DAY, Account, Purchases
from cobuy.reading.assembly import name_counts, sift
from cobuy.reading.lines import as_text
from cobuy.reading.reader import check_options, read
from cobuy.reading.sifting import NOTHING, ask_decimal_mark, line_amounts
from cobuy.reading.sources import order_lines
from cobuy.store_mark import store_path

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


def batch_from(source: Any, options: ReadOptions, threads: int) -> tuple[Batch, Account, list[str]]:
    """Also says which of customer and product came as whole numbers."""
    check_options(options)
    if (
        isinstance(source, Purchases | np.ndarray)
        or store_path(source)
        or options.get("layout") == "bits"
    ):
        source, options = read(source, **options).to_frame(), {}
        source = source.rename({"name": "product name"}, strict=False)
    columns, sieve, account, date_problem = sift(
        order_lines(source, options, threads, True), options, threads
    )
    account.refuse_if_unused()
    amounts = line_amounts(sieve, columns, options.get("decimal_mark"), always=True)
    if date_problem or len(amounts) > 1:
        raise CobuyError(date_problem) if date_problem else ask_decimal_mark(amounts)
    ordered, net, cancelled = map(sieve.of, amounts[0])

    ids = {role: columns[role].values.cast(pl.String) for role in IDS}
    lines: dict[str, Any] = {role: ids[role].gather(sieve.of(columns[role].codes)) for role in IDS}
    lines |= {"day": np.full(len(net), NO_DAY, np.int32), "order": np.zeros(len(net), np.uint64)}
    if dates := columns.get("date"):
        lines["day"] = (
            dates.values.to_physical().fill_null(NO_DAY).clip(NO_DAY).gather(sieve.of(dates.codes))
        )
    if orders := columns.get("order"):
        lines["order"] = id_hashes(as_text(orders.values))[sieve.of(orders.codes)]
    sale = np.maximum(ordered, 0)
    lines["ordered"] = sale
    lines["withdrawn"] = np.where(cancelled, sale, sale - np.maximum(net, 0))
    lines["returned"] = np.where(cancelled, 0, np.maximum(-net, 0))
    names = pl.DataFrame(schema=NAMES)
    if "name" in columns:
        counts = name_counts(sieve, columns["name"], columns["product"].codes, ids["product"])
        names = counts.group_by("product", "name").sum().cast(NAMES)
    whole = [role for role in IDS if columns[role].values.dtype.is_integer()]
    return Batch(pl.DataFrame(lines).group_by(KEY).sum(), names), account, whole
