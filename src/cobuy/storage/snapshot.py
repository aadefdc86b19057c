"""A store as it stands, as `Purchases`."""

import contextlib
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from cobuy.merging import merged, places_in
from cobuy.options import ReadOptions
from cobuy.purchases import NO_DAY, Account, Purchases
from cobuy.reading.assembly import usual_names
from cobuy.reading.dates import as_day
from cobuy.reading.sifting import left_out
from cobuy.storage.events import IDS, Batch, merge, merge_names
from cobuy.storage.file import StoreFile
from cobuy.storage.ledger import NETTED, Ledger


def id_types(facts: dict[str, int]) -> dict[str, pl.DataType]:
    return {role: pl.Int64() if facts.get(f"whole {role}") else pl.String() for role in IDS}


def current(ledger: Ledger, recent: Batch) -> Purchases:
    """Only the customers in `recent` are netted again."""
    shop = ledger.purchases()
    if recent.events.height:
        touched = places_in(ledger.customers, recent.events["customer"].unique())
        touched = touched[touched >= 0]
        events = pl.concat([ledger.of_customers(touched), recent.events])
        others = shop.of_customers(np.setdiff1d(np.arange(len(shop.customers)), touched, True))
        shop = merged([others, Ledger.of(Batch(events, recent.names.clear()), 1).purchases()])
        names = merge_names([ledger.names, recent.names])
        shop = replace(shop, names=usual_names(names, shop.products))
    if shop.last_days is not None and shop.last_days.max(initial=NO_DAY) == NO_DAY:
        shop = replace(shop, first_days=None, last_days=None)
    return shop.trimmed()


def read_store(path: Path, options: ReadOptions) -> Purchases:
    since, until = (as_day(f"--{name}", options.get(name)) for name in ("since", "until"))  # type: ignore[arg-type]
    narrowed = since or until or options.get("leave_out") is not None
    with contextlib.closing(StoreFile(path)) as file, file.transaction():
        recent, kinds = merge(file.journal()[0]), id_types(file.facts())
        ledger = file.ledger(None if narrowed or recent.events.height else NETTED)
    if narrowed:
        events = pl.concat([ledger.of_customers(), recent.events])
        if since or until:
            day = pl.col("day")
            events = events.filter(
                day != NO_DAY, day.cast(pl.Date).is_between(since or date.min, until or date.max)
            )
        events = events.filter(~left_out(events["product"], options.get("leave_out")))
        names = merge_names([ledger.names, recent.names])
        ledger, recent = Ledger.of(Batch(events, names), 1), merge([])
    shop = current(ledger, recent)
    account = Account([f"{path} as a store"], len(shop))
    if shop.first_days is not None and shop.last_days is not None:
        first = pl.Series(shop.first_days).replace(NO_DAY, None).min()
        ends = pl.Series(
            [first or shop.last_days.max(), shop.last_days.max()], dtype=pl.Int32
        ).cast(pl.Date)
        account.dates = (ends[0], ends[1])
    ids = {
        "customers": shop.customers.cast(kinds["customer"]),
        "products": shop.products.cast(kinds["product"]),
    }
    return replace(shop, account=account, read_until=partial(_until, path, options), **ids)  # type: ignore[arg-type]


def _until(path: Path, options: ReadOptions, day: date) -> Purchases:
    return read_store(path, options | {"until": day})
