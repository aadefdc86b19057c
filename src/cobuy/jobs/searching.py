"""The jobs that find customers who buy alike."""

from typing import Any, Unpack

from cobuy.engines.threads import thread_count
from cobuy.errors import whole_number
from cobuy.ids import Ids
from cobuy.methods import DEFAULT_HASHES, Method
from cobuy.options import ReadOptions
from cobuy.reading.reader import read
from cobuy.search.neighbours import similar_table
from cobuy.search.probes import choose_probes
from cobuy.search.sets import distinct_sets
from cobuy.search.thresholds import Threshold, bar_for, measure_code
from cobuy.sketches.families import Seeded
from cobuy.sketches.signatures import Signatures
from cobuy.table import Table


def pairs(
    source: Any,
    threshold: Threshold | None = None,
    *,
    measure: str = "jaccard",
    method: str = "auto",
    hashes: int | None = None,
    recall: float = 0.99,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """Every pair of customers whose similarity is at least `threshold` (0.5 unless given).

    Columns: customer_a, customer_b, similarity, shared. The smaller id comes first in a pair, and
    rows are in order of ids. The methods "auto" and "exact" miss nothing. "lsh" finds at least the
    share `recall` of the pairs, and no false one. "minhash" goes by the estimate from `hashes`
    values, and also takes `Signatures`. `source` and `reading` are as for `cobuy.read`.
    """
    bar, threads = bar_for(threshold, measure), thread_count(threads)
    how = Method(method, bar.measure, hashes, recall, seed)
    if isinstance(source, Signatures):
        return how.join_signatures(source, bar, threads).table(threads)
    return how.join(read(source, threads=threads, **reading), bar, threads).table(threads)


def signatures(
    source: Any,
    hashes: int = DEFAULT_HASHES,
    *,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Signatures:
    """Each customer's MinHash signature: `.values` is a customers x hashes array."""
    family, threads = Seeded(hashes, seed), thread_count(threads)
    return Signatures.of(read(source, threads=threads, **reading), family, threads)


def similar(
    source: Any,
    k: int = 20,
    *,
    customer: Ids | None = None,
    basket: Ids | None = None,
    measure: str = "jaccard",
    method: str = "auto",
    recall: float = 0.99,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """The `k` most similar customers: of everyone, of each id in `customer`, or of a new `basket`.

    Columns: customer, rank, similar_customer, similarity, shared. Ties go to the smaller id.
    The method "lsh" aims at the share `recall` of the true neighbours, and logs what it reached.
    `source` and `reading` are as for `cobuy.read`.
    """
    k, threads = whole_number("k", k), thread_count(threads)
    how = Method(method, measure_code(measure), None, recall, seed)
    purchases = read(source, threads=threads, **reading)
    distinct = distinct_sets(purchases, threads)
    probes = choose_probes(purchases, distinct, customer, basket)
    finders = how.finders(purchases, distinct, k, customer is None and basket is None, threads)
    return similar_table(purchases.customers, probes, finders, threads)
