"""From any input to a batch of events."""

from typing import Any

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.hashes import id_hashes
from cobuy.inputs import read
from cobuy.options import ReadOptions
from cobuy.purchases import NO_DAY, Account, Purchases
from cobuy.reading.assembly import name_counts, sift
from cobuy.reading.lines import as_text
from cobuy.reading.reader import check_options
from cobuy.reading.sifting import ask_decimal_mark, line_amounts
from cobuy.reading.sources import order_lines
from cobuy.storage.events import IDS, KEY, NAMES, Batch
from cobuy.storage.mark import store_path


def batch_from(source: Any, options: ReadOptions, threads: int) -> tuple[Batch, Account, list[str]]:
    """Also says which of customer and product came as whole numbers."""
    check_options(options)
    if (
        isinstance(source, Purchases | np.ndarray)
        or store_path(source)
        or options.get("layout") == "bits"
    ):
        source, options = read(source, **options).to_frame(), {}
        source = source.rename({"name": "product name"}, strict=False)
    columns, sieve, account, date_problem = sift(
        order_lines(source, options, threads, True), options, threads
    )
    account.refuse_if_unused()
    amounts = line_amounts(sieve, columns, options.get("decimal_mark"), always=True)
    if date_problem or len(amounts) > 1:
        raise CobuyError(date_problem) if date_problem else ask_decimal_mark(amounts)
    ordered, net, cancelled = map(sieve.of, amounts[0])

    ids = {role: columns[role].values.cast(pl.String) for role in IDS}
    lines: dict[str, Any] = {role: ids[role].gather(sieve.of(columns[role].codes)) for role in IDS}
    lines |= {"day": np.full(len(net), NO_DAY, np.int32), "order": np.zeros(len(net), np.uint64)}
    if dates := columns.get("date"):
        lines["day"] = (
            dates.values.to_physical().fill_null(NO_DAY).clip(NO_DAY).gather(sieve.of(dates.codes))
        )
    if orders := columns.get("order"):
        lines["order"] = id_hashes(as_text(orders.values))[sieve.of(orders.codes)]
    sale = np.maximum(ordered, 0)
    lines["ordered"] = sale
    lines["withdrawn"] = np.where(cancelled, sale, sale - np.maximum(net, 0))
    lines["returned"] = np.where(cancelled, 0, np.maximum(-net, 0))
    names = pl.DataFrame(schema=NAMES)
    if "name" in columns:
        counts = name_counts(sieve, columns["name"], columns["product"].codes, ids["product"])
        names = counts.group_by("product", "name").sum().cast(NAMES)
    whole = [role for role in IDS if columns[role].values.dtype.is_integer()]
    return Batch(pl.DataFrame(lines).group_by(KEY).sum(), names), account, whole
