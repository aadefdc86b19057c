"""Each job, from a caller's arguments to a `Table` that has yet to be run."""

from typing import Any, Unpack

from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError, whole_number
from cobuy.ids import Ids
from cobuy.options import ReadOptions
from cobuy.reading.reader import read
from cobuy.recommending.offers import offer_table, widened
from cobuy.recommending.rules import nearest_rule, plain_rule
from cobuy.recommending.shelf import stock_shelf
from cobuy.search.join import Join
from cobuy.search.neighbours import similar_table
from cobuy.search.probes import choose_probes
from cobuy.search.thresholds import Threshold, bar_for, measure_code
from cobuy.table import Table


def pairs(
    source: Any,
    threshold: Threshold | None = None,
    *,
    measure: str = "jaccard",
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """Every pair of customers whose similarity is at least `threshold` (0.5 unless given).

    Columns: customer_a, customer_b, similarity, shared. The smaller id comes first in a pair, and
    rows are in order of ids. `source` and `reading` are as for `cobuy.read`.
    """
    bar, threads = bar_for(threshold, measure), thread_count(threads)
    return Join(read(source, threads=threads, **reading), bar, threads).table()


def similar(
    source: Any,
    k: int = 20,
    *,
    customer: Ids | None = None,
    basket: Ids | None = None,
    measure: str = "jaccard",
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """The `k` most similar customers: of everyone, of each id in `customer`, or of a new `basket`.

    Columns: customer, rank, similar_customer, similarity, shared. Ties go to the smaller id.
    `source` and `reading` are as for `cobuy.read`.
    """
    k, code, threads = whole_number("k", k), measure_code(measure), thread_count(threads)
    purchases = read(source, threads=threads, **reading)
    return similar_table(purchases, k, code, customer, basket, threads)


def recommend(
    source: Any,
    n: int = 10,
    *,
    customer: Ids | None = None,
    basket: Ids | None = None,
    only: Ids | None = None,
    exclude: Ids | None = None,
    no_fill: bool = False,
    wide: bool = False,
    threshold: Threshold | None = None,
    measure: str = "jaccard",
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """`n` products that similar customers bought: for everyone, `customer` or a new `basket`.

    Columns: customer, rank, product, score, reason, and name where products have names. `wide`
    gives one row a customer instead. Popular products complete a short list, unless `no_fill`.
    A `threshold` picks the plain rule: everyone at or above it votes with their similarity.
    `source` and `reading` are as for `cobuy.read`.
    """
    n, threads = whole_number("n", n), thread_count(threads)
    if threshold is None and measure_code(measure) != measure_code("jaccard"):
        raise CobuyError(f"The measure {measure} needs a threshold, which picks the plain rule.")
    bar = None if threshold is None else bar_for(threshold, measure)
    purchases = read(source, threads=threads, **reading)
    rule = plain_rule(purchases, bar, threads) if bar else nearest_rule(purchases, threads)
    probes = choose_probes(purchases, rule.distinct, customer, basket)
    shelf = stock_shelf(purchases, rule, only, exclude, fill=not no_fill and not bar)
    table = offer_table(purchases, probes, rule, shelf, n, threads)
    return widened(table, min(n, len(purchases.products))) if wide else table
