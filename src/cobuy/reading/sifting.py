"""Decides which order lines count as purchases, and accounts for the others."""

import logging
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import Ids, find, listed
from cobuy.kernels.arrays import Array
from cobuy.purchases import Account
from cobuy.reading.coding import Coded
from cobuy.reading.lines import is_blank
from cobuy.reading.quantities import read_quantities
from cobuy.reading.vendors import CANCELLED, REFUNDS
from cobuy.reading.vocabulary import says

NOTHING = 1e-9  # what is left of 0.1 + 0.2 - 0.3


class Sieve:
    """A row is skipped for the first reason that applies. Clean input costs no pass over rows."""

    def __init__(self, rows: int, account: Account) -> None:
        self.rows, self._account = rows, account
        self.kept: Array | None = None

    def skip_rows(self, reason: str, rows: Array) -> None:
        if rows.any():
            kept = np.ones(self.rows, bool) if self.kept is None else self.kept
            self._account.skip(reason, int(np.count_nonzero(kept & rows)))
            self.kept = kept & ~rows

    def skip_values(self, reason: str, column: Coded, values: Array) -> None:
        if values.any():
            self.skip_rows(reason, values[column.codes])

    def of(self, rows: Array) -> Array:
        return rows if self.kept is None else rows[self.kept]

    def values_in_use(self, column: Coded) -> Array:
        used = np.full(len(column.values), self.kept is None)
        if self.kept is not None:
            used[column.codes[self.kept]] = True
        return used


def left_out(products: pl.Series, unwanted: Ids | None) -> Array:
    if unwanted is None:
        return np.zeros(len(products), bool)
    distinct = products.drop_nulls().unique()
    places, missing = find(distinct, unwanted, commas=True)
    if missing:
        logging.getLogger("cobuy").warning("Nobody bought %s, in --leave-out.", listed(missing))
    return products.is_in(distinct.gather(places).implode()).fill_null(False).to_numpy()


def keep_between(sieve: Sieve, days: Coded, since: date | None, until: date | None) -> None:
    sieve.skip_values("no date", days, days.values.is_null().to_numpy())
    inside = days.values.is_between(since or date.min, until or date.max).fill_null(True)
    sieve.skip_values("outside the dates", days, ~inside.to_numpy())


def _flags(columns: dict[str, Coded]) -> dict[str, Array]:
    """The rows that are cancelled, and those that are refunds, where there are any."""
    tests: dict[str, tuple[str, Callable[[pl.Series], pl.Series]]] = {
        "cancelled": ("cancelled", lambda values: ~is_blank(values)),
        "status": ("cancelled", lambda values: says(values, CANCELLED)),
        "event": ("refund", lambda values: says(values, REFUNDS)),
    }
    flags: dict[str, Array] = {}
    for role, (flag, test) in tests.items():
        if role in columns and (holds := test(columns[role].values)).any():
            flags[flag] = flags.get(flag, False) | holds.to_numpy()[columns[role].codes]
    return flags


class Amounts(NamedTuple):
    """For each line."""

    ordered: Array  # negative for a return
    net: Array  # less what the line itself says was refunded or withdrawn
    cancelled: Array


def line_amounts(
    sieve: Sieve, columns: dict[str, Coded], decimal_mark: str | None, always: bool
) -> list[Amounts]:
    """One for each way to read the numbers. Unless `always`, none if all lines are plain sales."""
    flags = _flags(columns)
    readings = {
        role: _readings(sieve, columns[role], float(role == "quantity"), decimal_mark)
        for role in ("quantity", "refunded", "withdrawn")
        if role in columns
    }
    all_positive = all(reading.min(initial=1) > 0 for reading in readings.get("quantity", []))
    if all_positive and len(readings) <= ("quantity" in readings) and not flags and not always:
        return []

    def amounts(choice: int) -> Amounts:
        per_row = {role: each[choice][columns[role].codes] for role, each in readings.items()}
        ordered = per_row.pop("quantity") if "quantity" in per_row else np.ones(sieve.rows)
        net = ordered - sum(map(np.abs, per_row.values()))
        if "refund" in flags:
            ordered, net = (
                np.where(flags["refund"], -np.abs(each), each) for each in (ordered, net)
            )
        cancelled = flags.get("cancelled", np.zeros(sieve.rows, bool))
        if (cancelled & (net < 0)).any():
            # A negative line marked as refunded is a return, unless it mirrors a cancelled line.
            pairs = _pairs(columns)
            cancelled = cancelled & _among(pairs, pairs[cancelled & (net >= 0)])
        return Amounts(ordered, net, cancelled)

    return [amounts(choice) for choice in (0, -1)[: max(map(len, readings.values()), default=1)]]


def ask_decimal_mark(amounts: list[Amounts]) -> CobuyError:
    one, other = (each.net[amounts[0].net != amounts[1].net][0] for each in amounts)
    return CobuyError(
        f"A quantity could be {one:g} or {other:g}, and returns depend on it. "
        'Say --decimal-mark "." or --decimal-mark ",".'
    )


def net_returns(sieve: Sieve, columns: dict[str, Coded], decimal_mark: str | None) -> None:
    """Skip cancelled lines, returns, and the purchases that returns undo."""
    if amounts := line_amounts(sieve, columns, decimal_mark, always=False):
        sieve.skip_rows("cancelled", amounts[0].cancelled)
        pairs = _pairs(columns)
        returned = [_returned(sieve, pairs, each.net) for each in amounts]
        if (returned[0] != returned[-1]).any():
            raise ask_decimal_mark(amounts)
        sieve.skip_rows("returned", returned[0])


def _pairs(columns: dict[str, Coded]) -> Array:
    return np.asarray(_same_id(columns["customer"]) << 32 | _same_id(columns["product"]))


def _readings(sieve: Sieve, column: Coded, blank: float, decimal_mark: str | None) -> list[Array]:
    values = column.values.set(pl.Series(~sieve.values_in_use(column)), None)
    readings = [r.fill_null(blank).to_numpy() for r in read_quantities(values, decimal_mark)]
    if len(unread := values.filter(np.isnan(readings[0]))):
        raise CobuyError(
            f"The quantity column holds {listed(unread[:1])}, which is no number. Name another "
            'with --quantity-column, or do without quantities with --quantity-column "".'
        )
    return readings


def _same_id(column: Coded) -> Array:
    """A number for each row, equal where cleaning has made ids equal."""
    ranks = column.values.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return np.asarray(ranks[column.codes])


def _among(values: Array, wanted: Array) -> Array:
    return pl.Series(values).is_in(pl.Series(wanted).implode()).to_numpy(writable=True)


def _returned(sieve: Sieve, pairs: Array, net: Array) -> Array:
    kept = np.ones(sieve.rows, bool) if sieve.kept is None else sieve.kept
    touched = np.flatnonzero(_among(pairs, pairs[kept & (net < 0)]) & kept)
    _, group = np.unique(pairs[touched], return_inverse=True)
    returned: Array = net <= NOTHING
    returned[touched] |= np.bincount(group, net[touched])[group] <= NOTHING
    return returned & kept
