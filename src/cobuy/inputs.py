"""`cobuy.read`."""

import logging
from typing import Any, Unpack

import polars as pl

from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError
from cobuy.forks import refuse_broken_fork
from cobuy.options import ReadOptions
from cobuy.purchases import Purchases
from cobuy.reading.reader import check_options, read_source
from cobuy.storage.mark import store_path
from cobuy.storage.snapshot import read_store


def read(source: Any, *, threads: int | None = None, **options: Unpack[ReadOptions]) -> Purchases:
    """Read who bought what.

    `source` is a file, folder or glob (or a list of them), "-" for standard input, a database URL
    with `query`, a Polars, pandas or Arrow table, a SciPy sparse matrix with a row for each
    customer, or a mapping from customer to products. The layout and columns are worked out, and
    `options` overrule them: see `cobuy.ReadOptions`.
    """
    refuse_broken_fork()
    check_options(options)
    if isinstance(source, Purchases):
        if given := [option for option, value in options.items() if value not in (None, "auto")]:
            raise CobuyError(f"These purchases are read already, so give {given[0]} to cobuy.read.")
        return source
    try:
        threads, store = thread_count(threads), store_path(source)
        purchases = read_store(store, options) if store else read_source(source, options, threads)
    except pl.exceptions.ComputeError as error:
        raise CobuyError(f"Cannot read the input: {str(error).splitlines()[0]}") from None
    logging.getLogger("cobuy").info("%s", purchases.summary())
    return purchases
