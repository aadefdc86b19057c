"""The jobs as Python functions, which run their tables."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from cobuy import jobs
from cobuy.table import Table


def _running[**Arguments, Result](
    job: Callable[Arguments, Table], run: Callable[[Table], Result], name: str, doc: str = ""
) -> Callable[Arguments, Result]:
    @functools.wraps(job)
    def function(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return run(job(*args, **kwargs))

    returns = inspect.signature(run).return_annotation
    described: Any = function
    described.__signature__ = inspect.signature(job).replace(return_annotation=returns)
    described.__module__, described.__doc__ = __name__, doc or job.__doc__
    described.__name__ = described.__qualname__ = name
    return function


def _collect(table: Table) -> pl.DataFrame:
    return table.collect()


def _batches(table: Table) -> Iterator[pl.DataFrame]:
    return iter(table)


pairs = _running(jobs.pairs, _collect, "pairs")
count_pairs = _running(jobs.pairs, Table.count, "count_pairs", "How many rows `pairs` would give.")
iter_pairs = _running(
    jobs.pairs, _batches, "iter_pairs", "The rows of `pairs`, in bounded batches."
)
similar = _running(jobs.similar, _collect, "similar")
recommend = _running(jobs.recommend, _collect, "recommend")
generate = _running(jobs.generate, _collect, "generate")
evaluate = _running(jobs.evaluate, _collect, "evaluate")
lookalikes = _running(jobs.lookalikes, _collect, "lookalikes")
audience = _running(jobs.audience, _collect, "audience")
hamming = _running(jobs.hamming, _collect, "hamming")
segments = _running(jobs.segments, _collect, "segments")
