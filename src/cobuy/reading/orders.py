"""Completes an order's lines from its other lines, its other columns, or a table of orders."""

import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.reading import vendors
from cobuy.reading.lines import as_text, is_blank
from cobuy.reading.vocabulary import is_one_of, says

OF_THE_ORDER = ("customer", "email", "date", "status", "cancelled")


def is_nobody(customers: pl.Series, guest: str | None) -> pl.Series:
    marks = (*vendors.MISSING, *vendors.GUESTS, *([guest, f"{guest}.0"] if guest else []))
    if customers.dtype.is_numeric() and not guest:
        return is_blank(customers)
    written = as_text(customers)
    return written.is_null() | pl.Series(is_one_of(written, marks))


def fill_from_order(frame: pl.DataFrame) -> pl.DataFrame:
    """An order's later lines often leave its cells empty."""
    order, filled = pl.col("order"), []
    for role in OF_THE_ORDER:
        if role in frame and (blank := is_blank(frame[role])).any():
            frame = frame.with_columns(pl.when(~blank).then(role))
            least, most = pl.col(role).min().over(order), pl.col(role).max().over(order)
            agreed = order.is_not_null() & (least == most)
            filled.append(pl.col(role).fill_null(pl.when(agreed).then(least)))
    return frame.with_columns(order=as_text(frame["order"])).with_columns(filled)


def join_orders(heads: pl.DataFrame, items: pl.DataFrame, name: str) -> pl.DataFrame:
    if not heads.schema["order"] == items.schema["order"] == pl.Int64:
        heads = heads.with_columns(as_text(heads["order"]).str.strip_suffix(".0"))
        items = items.with_columns(as_text(items["order"]).str.strip_suffix(".0"))
    own = [role for role in OF_THE_ORDER if role in heads]
    heads = heads.select("order", *own).drop_nulls("order").unique()
    if (twice := heads.filter(pl.col("order").is_duplicated())).height:
        raise CobuyError(
            f"Order {listed([twice['order'].min()])} is in {name} twice, with different details, "
            "so its lines cannot be given to one customer."
        )
    return items.drop(own, strict=False).join(heads, "order", "left")


def fill_ids(frame: pl.DataFrame, guest: str | None) -> pl.DataFrame:
    """A guest goes by their address, and a product without an id by its name."""
    if (guest or "email" in frame) and (nobody := is_nobody(frame["customer"], guest)).any():
        customers = frame["customer"].set(nobody, None)
        if "email" in frame and frame["email"].filter(nobody).is_not_null().any():
            customers = as_text(customers).zip_with(~nobody, as_text(frame["email"]))
        frame = frame.with_columns(customer=customers)
    if "name" in frame and (is_blank(frame["product"]) & ~is_blank(frame["name"])).any():
        frame = frame.with_columns(product=pl.coalesce(as_text(frame["product"]), "name"))
    return frame


def without_second_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """Magento writes a configurable product twice, and keeps its refunds on the parent."""
    if "parent" in frame:
        return frame.filter(is_nobody(frame["parent"], "0"))
    return frame.filter(~says(frame["kind"], {"configurable"})) if "kind" in frame else frame
