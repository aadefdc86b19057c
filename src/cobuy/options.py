"""The options that say how to read an input. Every function that takes an input takes them."""

import re
from collections.abc import Iterable
from datetime import date
from typing import TypedDict

LAYOUTS = ("auto", "log", "baskets", "numbered", "matrix", "bits")


class ReadOptions(TypedDict, total=False):
    """The command's reading options, as keywords such as `customer_column`."""

    layout: str | None
    customer_column: str | None
    product_column: str | None
    name_column: str | None
    date_column: str | None
    quantity_column: str | None
    date_order: str | None
    decimal_mark: str | None
    encoding: str | None
    sheet: str | Iterable[str] | None
    query: str | None
    since: str | date | None
    until: str | date | None
    leave_out: str | int | Iterable[object] | None


class BatchOptions(ReadOptions, total=False):
    """For the jobs that also run on Spark."""

    engine: str | None  # "threads" or "spark"
    master: str | None
    remote: str | None  # a Spark Connect server
    block_purchases: int | None  # the most that one task holds


def is_shared(path: object) -> bool:
    """Whether a path is one for Spark to read or write: hdfs://..., file://..., s3a://..."""
    return isinstance(path, str) and bool(
        re.match(r"(?!sql|mysql|mssql|postgres|redshift|oracle)\w\w+://", path)
    )
