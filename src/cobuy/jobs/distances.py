"""The jobs that go by Hamming distance."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

import polars as pl

from cobuy.engines.choice import choose_engine
from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError, whole_number
from cobuy.fuzzy.costs import SAMPLE
from cobuy.fuzzy.join import ENTRY_BYTES, FuzzyJoin
from cobuy.fuzzy.plans import ALGORITHMS
from cobuy.fuzzy.runner import Counts
from cobuy.hashes import sample_of
from cobuy.inputs import read
from cobuy.options import BatchOptions
from cobuy.purchases import Purchases
from cobuy.table import Table, free_memory


def hamming(
    source: Any,
    distance: int = 1,
    *,
    algorithm: str = "auto",
    costs: bool = False,
    threads: int | None = None,
    **options: Unpack[BatchOptions],
) -> Table:
    """Every pair that differs in at most `distance` products, or bits.

    `source` may also be a NumPy array, or with layout="bits" a file of 0/1 strings. Columns:
    customer_a, customer_b, distance. `costs` logs what `hamming_costs` returns.
    """
    return _prepare(source, distance, algorithm, costs, threads, options)[1]


def hamming_costs(
    source: Any,
    distance: int = 1,
    *,
    algorithm: str = "auto",
    threads: int | None = None,
    **options: Unpack[BatchOptions],
) -> pl.DataFrame:
    """M, C, R, K and the largest reducer of that join, as predicted and as counted."""
    join, _, count = _prepare(source, distance, algorithm, False, threads, options)
    return join.predicted.beside(join.predicted.counted(count()))


def _prepare(
    source: Any,
    distance: int,
    algorithm: str,
    report: bool,
    threads: int | None,
    options: BatchOptions,
) -> tuple[FuzzyJoin, Table, Callable[[], Counts]]:
    distance, threads = whole_number("distance", distance, least=0), thread_count(threads)
    if algorithm not in ("auto", *ALGORITHMS):
        raise CobuyError(
            f"Unknown algorithm {algorithm!r}. Choose from auto, {', '.join(ALGORITHMS)}."
        )
    cluster, reading = choose_engine(source, options)
    table: Table
    if cluster:
        from cobuy.spark import entry

        join, spread = entry.hamming(source, cluster, reading, algorithm, distance)
        table, count = spread.table(), spread.counts
    else:
        shop = read(source, threads=threads, **reading)
        if reading.get("layout") in (None, "auto"):
            _refuse_unread_bits(shop)
        sample, room = (
            shop.of_customers(sample_of(shop.customers, SAMPLE)),
            free_memory() / ENTRY_BYTES,
        )
        join = FuzzyJoin.of(algorithm, distance, sample, len(shop.customers), shop.buyers(), room)
        table, count = join.table(shop, threads, report), partial(join.counts, shop, threads)
    log, predicted = logging.getLogger("cobuy"), join.predicted
    if report:
        log.warning("Predicted for %s: %s.", predicted.algorithm, predicted)
    else:
        log.info("Algorithm: %s.", predicted.algorithm)
    if report and cluster:
        join.report(count())
    return join, table, count


def _refuse_unread_bits(shop: Purchases) -> None:
    one_each = len(shop) == len(shop.customers) and shop.products.dtype == pl.String
    if one_each and len(shop) and shop.products.str.contains("^[01]{2,}$").all():
        raise CobuyError(
            "Each line is one string of 0 and 1. Say --layout bits, or --layout baskets."
        )
