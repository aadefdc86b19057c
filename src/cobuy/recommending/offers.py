"""The table of recommendations."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from cobuy.engines.threads import Worker, in_order
from cobuy.kernels.scoring import Offers, ScoreScratch, Shelf, score_products
from cobuy.kernels.shortlist import new_shortlist
from cobuy.purchases import Purchases
from cobuy.recommending.rules import Rule
from cobuy.search.probes import Probes
from cobuy.table import Table

_ROOM = 1 << 19


def offer_table(
    purchases: Purchases, probes: Probes, rule: Rule, shelf: Shelf, n: int, threads: int
) -> Table:
    products = len(purchases.products)
    n = max(min(n, products), 1)
    popular = "A popular product " + ("right now" if purchases.has_dates else "in this shop")

    def new_worker() -> Worker[pl.DataFrame]:
        poll = rule.new_poll(probes)
        scratch = ScoreScratch(
            np.zeros((products, 2)), np.empty(products + 1, np.uint32), new_shortlist(products)
        )

        def work(start: int, stop: int) -> tuple[int, pl.DataFrame]:
            voters = poll(start, min(stop, start + 1 + _ROOM // n))
            rows = probes.rows[start : start + len(voters.starts) - 1]
            kinds = (np.uint32, np.float64, np.int64, np.int64)
            out = Offers(np.empty_like(voters.starts), *(np.empty(len(rows) * n, k) for k in kinds))
            score_products(rule.distinct.sets, probes.sets, rows, voters, shelf, n, scratch, out)
            out = Offers(out.starts, *(column[: out.starts[-1]] for column in out[1:]))
            columns = probes.ranked(start, out.starts) | {
                "product": purchases.products.gather(out.products),
                "score": pl.Series(out.scores),
                "reason": _reasons(out, popular),
            }
            if purchases.names is not None:
                columns["name"] = purchases.names.gather(out.products)
            return start + len(rows), pl.DataFrame(columns)

        return work

    schema = {
        "customer": purchases.customers.dtype,
        "rank": pl.Int32(),
        "product": purchases.products.dtype,
        "score": pl.Float64(),
        "reason": pl.String(),
    } | ({} if purchases.names is None else {"name": pl.String()})
    return Table(
        pl.Schema(schema),
        lambda: in_order(new_worker, len(probes.rows), threads, "Recommending"),
        how_to_shrink="Ask for fewer products with -n.",
    )


def _reasons(offers: Offers, popular: str) -> pl.Series:
    """Each distinct sentence is made once, and the rows point to it."""
    keys, places = np.unique(offers.neighbours << 32 | offers.buyers, return_inverse=True)
    buyers, among = pl.col("buyers"), pl.col("neighbours")
    sentence = (
        pl.when(buyers == 0)
        .then(pl.lit(popular))
        .when(among == 1)
        .then(pl.lit("Your most similar customer bought this"))
        .otherwise(pl.format("{} of your {} most similar customers bought this", buyers, among))
    )
    counts = pl.DataFrame({"buyers": keys & 0xFFFFFFFF, "neighbours": keys >> 32})
    return counts.select(sentence).to_series().gather(places)


def widened(table: Table, n: int) -> Table:
    """One row a customer, as mailing tools want it: product_1, name_1, product_2 and so on."""
    fields = [name for name in ("product", "name") if name in table.schema]
    columns = [
        pl.col(name).list.get(rank, null_on_oob=True).alias(f"{name}_{rank + 1}")
        for rank in range(n)
        for name in fields
    ]

    def widen(batch: pl.DataFrame) -> pl.DataFrame:
        lists = batch.group_by("customer", maintain_order=True).agg(fields)
        return lists.select("customer", *columns)

    def batches() -> Iterator[tuple[pl.DataFrame, float]]:
        return ((widen(batch), share) for batch, share in table.run())

    return replace(table, schema=widen(pl.DataFrame(schema=table.schema)).schema, run=batches)
