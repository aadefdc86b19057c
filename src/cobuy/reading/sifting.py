"""Decides which order lines count as purchases, and accounts for the others."""

from collections.abc import Callable
from datetime import date

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.kernels.arrays import Array
from cobuy.purchases import Account
from cobuy.reading.coding import Coded
from cobuy.reading.lines import is_blank
from cobuy.reading.quantities import read_quantities
from cobuy.reading.vendors import CANCELLED, REFUNDS
from cobuy.reading.vocabulary import says

_NOTHING = 1e-9  # what is left of 0.1 + 0.2 - 0.3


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


def net_returns(sieve: Sieve, columns: dict[str, Coded], decimal_mark: str | None) -> None:
    """Skip cancelled lines, returns, and the purchases that returns undo."""
    flags = _flags(columns)
    readings = {
        role: _readings(sieve, columns[role], float(role == "quantity"), decimal_mark)
        for role in ("quantity", "refunded", "withdrawn")
        if role in columns
    }
    all_positive = all(reading.min(initial=1) > 0 for reading in readings.get("quantity", []))
    if all_positive and len(readings) <= ("quantity" in readings) and not flags:
        return

    def amounts(choice: int) -> Array:
        per_row = {role: each[choice][columns[role].codes] for role, each in readings.items()}
        net: Array = per_row.pop("quantity", np.ones(sieve.rows))
        for taken_off in per_row.values():
            net -= np.abs(taken_off)
        return np.where(flags["refund"], -np.abs(net), net) if "refund" in flags else net

    net = amounts(0)
    customers, products = (_same_id(columns[role]) for role in ("customer", "product"))
    pairs = customers << 32 | products
    if "cancelled" in flags:
        # A negative line marked as refunded is a return, unless it mirrors a cancelled line.
        cancelled = flags["cancelled"] & (net >= 0)
        mirrors = flags["cancelled"] & (net < 0) & _among(pairs, pairs[cancelled])
        sieve.skip_rows("cancelled", cancelled | mirrors)
    returned = _returned(sieve, pairs, net)
    for role, each in readings.items():
        if len(each) > 1 and (returned != _returned(sieve, pairs, amounts(-1))).any():
            example = columns[role].values.filter(each[0] != each[1])[:1]
            raise CobuyError(
                f"The quantity {listed(example)} can be read in two ways, and returns depend on it."
                ' Say --decimal-mark "." or --decimal-mark ",".'
            )
    sieve.skip_rows("returned", returned)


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
    returned: Array = net <= _NOTHING
    returned[touched] |= np.bincount(group, net[touched])[group] <= _NOTHING
    return returned & kept
