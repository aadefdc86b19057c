"""Pairs, signatures, neighbours and recommendations over a grid."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import functions as sql

from cobuy.hashes import sample_of
from cobuy.ids import Ids
from cobuy.kernels.arrays import Array
from cobuy.kernels.measures import Bar
from cobuy.merging import merged, places_in, stacked
from cobuy.methods import Method
from cobuy.purchases import Account, Purchases
from cobuy.questions import Block, Question
from cobuy.reading.coding import detached
from cobuy.search.join import pair_schema
from cobuy.search.probes import Probes, choose_probes, probes_of
from cobuy.sketches.families import Seeded
from cobuy.sketches.signatures import Signatures
from cobuy.spark import parcels
from cobuy.spark.grid import Grid, shares_by_hash
from cobuy.spark.parts import Parts
from cobuy.spark.results import SparkTable, by_id, spark_table
from cobuy.table import Table

type Pieces = list[tuple[int, Purchases]]


def _cut(part: Purchases, rows: Array) -> Purchases:
    """Without what no task needs."""
    bare = replace(part, names=None, first_days=None, last_days=None, account=Account())
    return bare.of_customers(rows)


def _piece(part: Purchases, rows: Array) -> Purchases:
    """With only its own products, as a whole catalogue would outweigh its purchases."""
    piece = _cut(part, rows).only_sold()
    return replace(piece, customers=detached(piece.customers), products=detached(piece.products))


def pairs(parts: Parts, bar: Bar, method: Method) -> SparkTable:
    def sample(count: int) -> tuple[Purchases, int]:
        few = parts.sample(count)
        return few.of_customers(sample_of(few.customers, count)), parts.customers

    joiner, grid = method.joiner(bar, sample), Grid.of(parts.purchases, parts.limit, parts.cores)

    def work(task: int, pieces: Pieces) -> Iterator[pl.DataFrame]:
        return grid.pairs(task, pieces, merged, lambda blocks: joiner(stacked(blocks), 1))

    schema = pair_schema(parts.id_type)
    frame = parcels.rows_by_key(grid.deal(parts.frame, _piece), len(grid.cells), work, schema)
    return spark_table(frame, schema, by_id("customer_a") + by_id("customer_b"), parts, "pairs")


def signatures(parts: Parts, family: Seeded) -> SparkTable:
    def work(_: int, shops: list[Purchases]) -> Iterator[pl.DataFrame]:
        return (Signatures.of(shop, family, 1).to_frame() for shop in shops)

    schema = pl.Schema({"customer": parts.id_type, "signature": pl.List(pl.Int64)})
    frame = parcels.rows_by_key(parts.frame, parts.cores, work, schema)
    return spark_table(frame, schema, by_id("customer"), parts)


def answers(
    parts: Parts,
    catalogue: Purchases,
    question: Question,
    customer: Ids | None,
    basket: Ids | None,
    shape: Callable[[Table], Table] = lambda table: table,
) -> SparkTable:
    """On the grid, each task sends a group of customers its share of their neighbours, with the
    baskets, and the group is then answered from those alone."""
    chosen = None if customer is None else parts.known_customers(customer)
    grid = Grid.of(
        parts.purchases, parts.limit, parts.cores if chosen is None and basket is None else 1
    )
    asked = 1 if basket is not None else parts.customers if chosen is None else len(chosen)
    gathered = asked * grid.blocks * question.reach * parts.purchases / max(parts.customers, 1)
    groups = min(math.ceil(gathered / parts.limit), asked) or 1

    def indexed(shops: list[Purchases]) -> tuple[Purchases, Block]:
        shop = merged(shops, catalogue)
        shop = (
            replace(shop, last_days=np.zeros(len(shop), np.int32)) if catalogue.has_dates else shop
        )
        return shop, question.index(shop, 1)

    def probes(shop: Purchases, block: Block, rows: Array) -> Probes:
        if basket is not None:
            return choose_probes(shop, block.distinct, customer, basket)
        if chosen is not None:
            rows = np.intersect1d(rows, places_in(shop.customers, chosen))
        return probes_of(shop.customers, block.distinct, rows)

    def answer_share(task: int, pieces: Pieces) -> Iterator[pl.DataFrame]:
        shop, block = indexed([piece for _, piece in pieces])
        rows = np.arange(task, len(shop.customers), grid.shares)
        return iter(shape(block.answer(probes(shop, block, rows), 1)))

    def send_neighbours(_: int, pieces: Pieces) -> parcels.Parcels:
        shop, block = indexed([piece for _, piece in pieces])
        for group, rows in enumerate(shares_by_hash(shop.customers, groups)):
            if len((own := probes(shop, block, rows)).rows):
                needed = np.union1d(block.neighbours(own), own.customers[own.customers >= 0])
                yield group, replace(_cut(shop, needed), products=shop.products[:0])

    def answer_group(group: int, shops: list[Purchases]) -> Iterator[pl.DataFrame]:
        shop, block = indexed([replace(shop, products=catalogue.products) for shop in shops])
        rows = shares_by_hash(shop.customers, groups)[group]
        return iter(shape(block.answer(probes(shop, block, rows), 1)))

    # Asking a shop without customers checks the options, and gives the columns.
    empty, block = indexed([catalogue])
    schema = shape(block.answer(probes(empty, block, np.arange(0)), 1)).schema
    dealt, tasks = grid.deal(parts.frame, _piece), len(grid.cells)
    if grid.blocks == 1:
        frame = parcels.rows_by_key(dealt, tasks, answer_share, schema)
    else:
        sent = parcels.by_key(dealt, tasks, send_neighbours)
        frame = parcels.rows_by_key(
            sent, min(groups, max(tasks, 4 * parts.cores)), answer_group, schema
        )
    order: list[Any] = by_id("customer")
    if chosen is not None:
        order = [
            sql.array_position(
                sql.lit(chosen.cast(pl.String).to_list()), sql.col("customer").cast("string")
            )
        ]
    return spark_table(frame, schema, order + [sql.col("rank")] * ("rank" in schema), parts)
