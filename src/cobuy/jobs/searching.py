"""The jobs that find customers who buy alike."""

from typing import Any, Unpack

from cobuy.engines.choice import choose_engine
from cobuy.engines.threads import thread_count
from cobuy.errors import whole_number
from cobuy.ids import Ids
from cobuy.inputs import read
from cobuy.methods import DEFAULT_HASHES, Method
from cobuy.options import BatchOptions
from cobuy.questions import Similar
from cobuy.search.probes import choose_probes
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
    **options: Unpack[BatchOptions],
) -> Table:
    """Every pair of customers whose similarity is at least `threshold` (0.5 unless given).

    Columns: customer_a, customer_b, similarity, shared. The smaller id comes first in a pair, and
    rows are in order of ids. The methods "auto" and "exact" miss nothing. "lsh" finds at least the
    share `recall` of the pairs, and no false one. "minhash" goes by the estimate from `hashes`
    values, and also takes `Signatures`. `options` are those of `cobuy.read` and of the engine.
    """
    bar, threads = bar_for(threshold, measure), thread_count(threads)
    how = Method(method, bar.measure, hashes, recall, seed)
    if isinstance(source, Signatures):
        return how.join_signatures(source, bar, threads).table(threads)
    cluster, reading = choose_engine(source, options)
    if cluster:
        from cobuy.spark import entry

        return entry.pairs(source, cluster, reading, bar, how)
    return how.join(read(source, threads=threads, **reading), bar, threads).table(threads)


def signatures(
    source: Any,
    hashes: int = DEFAULT_HASHES,
    *,
    seed: int = 0,
    threads: int | None = None,
    **options: Unpack[BatchOptions],
) -> Any:
    """Each customer's MinHash signature: `.values` is a customers x hashes array.

    A Spark frame gives a Spark frame of customer and signature.
    """
    family, threads = Seeded(hashes, seed), thread_count(threads)
    cluster, reading = choose_engine(source, options)
    if cluster:
        from cobuy.spark import entry

        return entry.signatures(source, cluster, reading, family)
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
    **options: Unpack[BatchOptions],
) -> Table:
    """The `k` most similar customers: of everyone, of each id in `customer`, or of a new `basket`.

    Columns: customer, rank, similar_customer, similarity, shared. Ties go to the smaller id.
    The method "lsh" aims at the share `recall` of the true neighbours, and logs what it reached.
    `options` are those of `cobuy.read` and of the engine.
    """
    k, threads = whole_number("k", k), thread_count(threads)
    how = Method(method, measure_code(measure), None, recall, seed)
    question, (cluster, reading) = Similar(k, how.measure), choose_engine(source, options)
    if cluster:
        from cobuy.spark import entry

        return entry.similar(source, cluster, reading, question, how, customer, basket)
    purchases = read(source, threads=threads, **reading)
    search = how.search(purchases, customer is None and basket is None, threads)
    block = question.index(purchases, threads, search)
    return block.answer(choose_probes(purchases, block.distinct, customer, basket), threads)
