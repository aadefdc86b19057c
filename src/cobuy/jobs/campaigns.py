"""The jobs that judge a campaign, or choose its customers."""

import logging
import os
from dataclasses import replace
from datetime import date
from typing import Any, Unpack

import numpy as np

from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError, whole_number
from cobuy.ids import Ids, find, listed
from cobuy.inputs import read
from cobuy.options import ReadOptions
from cobuy.purchases import Purchases
from cobuy.reading.dates import as_day
from cobuy.reading.id_lists import File, read_ids
from cobuy.recommending.evaluation import back_test, outer_split
from cobuy.recommending.settings import Given
from cobuy.recommending.targeting import rank_by_likeness
from cobuy.table import Table


def evaluate(
    source: Any,
    n: int = 10,
    *,
    test: Any = None,
    from_: str | date | None = None,
    settings: Given | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """A back-test of the default model, in the row "cobuy", and of simpler ones.

    It tests on `test`, or from the day `from_`, or on the last four weeks, or without dates on a
    fifth of each customer's purchases. Columns: model, recall, ndcg, hit_rate, coverage, and the
    ends of 95% intervals. The verdict in plain words goes to the logger "cobuy".
    """
    n, threads, seed = whole_number("n", n), thread_count(threads), whole_number("seed", seed, 0)
    start = as_day("--from", from_ or dict(reading).get("from"))  # type: ignore[arg-type]
    reading.pop("from", None)  # type: ignore[typeddict-item]
    if start and test is not None:
        raise CobuyError("Give --test or --from, not both.")
    purchases = read(source, threads=threads, **reading)
    if test is not None and not isinstance(test, Purchases):
        test = read(test, threads=threads, **reading | {"since": None, "until": None})
    result = back_test(outer_split(purchases, test, start, seed), n, settings, seed, threads)
    return replace(Table.of(result.table), conclusion=f"{result.how} {result.verdict}")


def lookalikes(
    source: Any,
    seeds: Ids | File,
    n: int | None = None,
    *,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """All other customers, or the first `n`, by likeness to `seeds`: a list of ids, or its file.

    Columns: rank, customer, score, reason.
    """
    n = None if n is None else whole_number("n", n)
    wanted = read_ids(seeds, "customer") if isinstance(seeds, str | os.PathLike) else seeds
    purchases = read(source, threads=threads, **reading)
    known, unknown = find(purchases.customers, wanted)
    if not known:
        some = listed(purchases.customers[:3])
        raise CobuyError(f"None of the seeds is a customer. Ids here look like {some}.")
    if unknown:
        logging.getLogger("cobuy").warning("Left out unknown seeds: %s.", listed(unknown, 100))
    return Table.of(rank_by_likeness(purchases, np.sort(known), n, "listed customers"))


def audience(
    source: Any,
    product: object,
    n: int | None = None,
    *,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """All customers who have not bought `product`, or the first `n`, by how likely they are to.

    Columns: rank, customer, score, reason.
    """
    n = None if n is None else whole_number("n", n)
    purchases = read(source, threads=threads, **reading)
    if not (known := find(purchases.products, [product])[0]):
        some = listed(purchases.products[:3])
        raise CobuyError(f"Nobody bought {listed([product])}. Ids here look like {some}.")
    buyers = purchases.owners()[purchases.bought == known[0]].astype(np.int64)
    called = f"buyers of {purchases.labels()[known[0]]}"
    return Table.of(rank_by_likeness(purchases, buyers, n, called))
