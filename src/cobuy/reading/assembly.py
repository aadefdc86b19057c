"""From order lines to `Purchases`."""

import logging

import numpy as np
import polars as pl

from cobuy.engines.threads import for_each
from cobuy.errors import CobuyError, TooLargeError
from cobuy.ids import find, listed
from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.numbering import add_field, unpack_rows
from cobuy.options import ReadOptions
from cobuy.purchases import NO_DAY, Account, Purchases
from cobuy.reading import vendors
from cobuy.reading.coding import Coded, code_column
from cobuy.reading.dates import as_day, code_dates, read_dates
from cobuy.reading.lines import Lines, as_text
from cobuy.reading.sifting import Sieve, keep_between, net_returns
from cobuy.reading.vocabulary import clean_ids, is_one_of, number_ids

_FLAGS = ("cancelled", "refund")
_IDS = ("customer", "product")


def assemble(parts: list[Lines], options: ReadOptions, threads: int) -> Purchases:
    frame = _stack([part.frame for part in parts])
    account = Account([part.taken for part in parts], frame.height)
    for reason, rows in (skip for part in parts for skip in part.skipped.items()):
        account.rows += rows
        account.skip(reason, rows)

    def code(role: str) -> Coded:
        codes, values = (code_dates if role == "date" else code_column)(frame[role])
        cleaned = role in _IDS and not parts[0].verbatim
        return Coded(codes, clean_ids(values, role) if cleaned else values)

    roles = [role for role in frame.columns if role not in _FLAGS]
    columns = dict(zip(roles, for_each(code, roles, threads), strict=True))
    flags = {role: frame[role].fill_null(False).to_numpy() for role in _FLAGS if role in frame}
    flags = {role: rows for role, rows in flags.items() if rows.any()}
    sieve, customer, product = Sieve(frame.height, account), *(columns[role] for role in _IDS)

    is_log = any(part.is_log for part in parts)
    _skip_blanks(sieve, customer, product, parts, is_log)
    _leave_out(sieve, product, options)
    date_problem = _read_dates(sieve, columns, parts, options)
    net_returns(sieve, columns, flags, options.get("decimal_mark"))
    if is_log and not account.used:
        reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in account.skipped.items())
        why = f"every row was skipped ({reasons})" if reasons else "it has a header and no rows"
        raise CobuyError(f"There are no purchases in {parts[0].taken}: {why}.")

    # Outside a log, a customer may be listed with no products.
    present = sieve.values_in_use(customer) if is_log else customer.values.is_not_null().to_numpy()
    jobs = [(customer.values, present), (product.values, sieve.values_in_use(product))]
    (customers, customer_numbers), (products, product_numbers) = for_each(
        lambda job: number_ids(*job), jobs, threads
    )
    starts, bought, days = _rows(
        [(customer.codes, customer_numbers), (product.codes, product_numbers)],
        columns.get("date"),
        len(customers),
        sieve,
    )
    if dates := columns.get("date"):
        used = dates.values.filter(sieve.values_in_use(dates)).drop_nulls().sort()
        account.dates = (used[0], used[-1]) if len(used) else None
    names = None
    if "name" in columns:
        names = _usual_names(sieve, columns["name"], product_numbers[product.codes], len(products))
    return Purchases(starts, bought, customers, products, names, days, date_problem, account)


def _stack(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Where files differ in a column's type, it becomes text."""
    kinds = pl.concat([frame.clear() for frame in frames], how="diagonal_relaxed").columns
    mixed = [c for c in kinds if len({f.schema[c] for f in frames if c in f}) > 1]
    mixed = [c for c in mixed if not all(f.schema[c].is_integer() for f in frames if c in f)]
    frames = [f.with_columns(as_text(f, c).alias(c) for c in mixed if c in f) for f in frames]
    return pl.concat(frames, how="diagonal_relaxed", rechunk=False)


def _skip_blanks(
    sieve: Sieve, customer: Coded, product: Coded, parts: list[Lines], is_log: bool
) -> None:
    nobody = customer.values.is_null().to_numpy(writable=True)
    nothing = product.values.is_null().to_numpy(writable=True)
    if nobody.any() and nothing.any():
        sieve.skip_rows("empty", nobody[customer.codes] & nothing[product.codes])
    if is_log:
        headers = [tuple(name.lower() for name in part.header) for part in parts if part.header]
        tops = [
            is_one_of(c.values, names)
            for c, names in zip((customer, product), zip(*headers, strict=True), strict=True)
        ]
        if tops[0].any() and tops[1].any():
            sieve.skip_rows("repeated header", tops[0][customer.codes] & tops[1][product.codes])
        sieve.skip_values("totals", customer, is_one_of(customer.values, vendors.TOTALS))
        nobody |= is_one_of(customer.values, vendors.MISSING + vendors.GUESTS)
        nothing |= is_one_of(product.values, vendors.MISSING)
    sieve.skip_values("no customer", customer, nobody)
    sieve.skip_values("no product", product, nothing)


def _leave_out(sieve: Sieve, product: Coded, options: ReadOptions) -> None:
    if (unwanted := options.get("leave_out")) is None:
        return
    distinct = product.values.drop_nulls().unique()
    places, missing = find(distinct, unwanted, commas=True)
    if missing:
        logging.getLogger("cobuy").warning("Nobody bought %s, in --leave-out.", listed(missing))
    left_out = product.values.is_in(distinct.gather(places).implode()).fill_null(False)
    sieve.skip_values("left out", product, left_out.to_numpy())


def _read_dates(
    sieve: Sieve, columns: dict[str, Coded], parts: list[Lines], options: ReadOptions
) -> str | None:
    """Turn the date column into days, or take it away and return what is wrong with it."""
    since, until = as_day("--since", options.get("since")), as_day("--until", options.get("until"))
    problem = next(filter(None, (part.date_problem for part in parts)), None)
    if (written := columns.pop("date", None)) and not problem:
        values = written.values.set(pl.Series(~sieve.values_in_use(written)), None)
        from_workbook = any(part.from_workbook for part in parts)
        days, problem = read_dates(values, options.get("date_order"), from_workbook)
        if not problem and days.is_not_null().any():
            columns["date"] = Coded(written.codes, days)
    if since or until:
        if "date" not in columns:
            raise CobuyError(problem or "--since and --until need dates. Name a --date-column.")
        keep_between(sieve, columns["date"], since, until)
    return problem


def _rows(
    fields: list[tuple[Array, Array]], dates: Coded | None, customers: int, sieve: Sieve
) -> tuple[Array, Array, Array | None]:
    """Sort (customer, product, day) as one number, and keep each purchase's last day."""
    calendar = np.empty(0, np.int32)
    if dates:
        day_numbers = dates.values.to_physical().fill_null(NO_DAY).clip(NO_DAY).to_numpy()
        calendar, places = np.unique(day_numbers, return_inverse=True)
        fields = [*fields, (dates.codes, places)]
    widths = [int(numbers.max(initial=0)).bit_length() for _, numbers in fields]
    if sum(widths) > 63:
        raise TooLargeError("Customers times products times distinct days must stay below 2^60.")

    keys = np.zeros(sieve.rows, np.int64)
    for at, (codes, numbers) in enumerate(fields):
        add_field(codes, numbers << sum(widths[at + 1 :]), keys)
    keys = sieve.of(keys)
    keys.sort()
    sizes, bought = np.zeros(customers, np.int64), np.empty(len(keys), np.uint32)
    days = np.empty(len(keys) if dates else 0, np.int32)
    used = unpack_rows(keys, widths[1], sum(widths[2:]), calendar, sizes, bought, days)
    return starts_of(sizes), bought[:used], days[:used] if dates else None


def _usual_names(sieve: Sieve, name: Coded, products: Array, count: int) -> pl.Series | None:
    """Each product's commonest name, as exports hold typos and old names too."""
    spelt = name.values.cast(pl.String).str.strip_chars()
    rows = pl.DataFrame({"product": sieve.of(products), "name": sieve.of(name.codes)})
    tally = rows.group_by("product", "name").len()
    tally = tally.with_columns(name=spelt.gather(tally["name"])).filter(pl.col("name") != "")
    tally = tally.group_by("product", "name").agg(pl.col("len").sum())
    best = tally.sort("len", "name", descending=[True, False]).unique("product", keep="first")
    everything = pl.DataFrame({"product": np.arange(count)})
    names = everything.join(best, "product", "left", maintain_order="left")["name"]
    return names.rechunk() if best.height else None
