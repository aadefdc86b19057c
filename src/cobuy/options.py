"""The options that say how to read an input. Every function that takes an input takes them."""

from collections.abc import Iterable
from datetime import date
from typing import TypedDict

LAYOUTS = ("auto", "log", "baskets", "numbered", "matrix")


class ReadOptions(TypedDict, total=False):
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
