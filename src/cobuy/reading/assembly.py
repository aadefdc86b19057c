"""From order lines to `Purchases`."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import NamedTuple

import polars as pl

from cobuy.engines.threads import for_each
from cobuy.errors import CobuyError
from cobuy.kernels.arrays import Array
from cobuy.options import ReadOptions
from cobuy.purchases import NO_DAY, Account, Purchases
from cobuy.reading import vendors
from cobuy.reading.coding import Coded
from cobuy.reading.dates import as_day, read_dates
from cobuy.reading.lines import Lines, stack
from cobuy.reading.rows import sort_rows
from cobuy.reading.sifting import Sieve, keep_between, left_out, net_returns
from cobuy.reading.vocabulary import clean_ids, is_one_of, number_ids


class Sifted(NamedTuple):
    """Lines with clean ids and days, before returns are netted."""

    columns: dict[str, Coded]
    sieve: Sieve
    account: Account
    date_problem: str | None


def sift(parts: list[Lines], options: ReadOptions, threads: int) -> Sifted:
    columns = stack(parts)
    sieve = Sieve(len(columns["customer"].codes), account := Account([p.taken for p in parts]))
    account.rows = sieve.rows
    for reason, rows in (skip for part in parts for skip in part.skipped.items()):
        account.rows += rows
        account.skip(reason, rows)

    def clean(role: str) -> Coded:
        codes, values = columns[role]
        return Coded(codes, values if parts[0].verbatim else clean_ids(values, role))

    customer, product = for_each(clean, ["customer", "product"], threads)
    columns |= {"customer": customer, "product": product}
    _skip_blanks(sieve, customer, product, parts, any(part.is_log for part in parts))
    sieve.skip_values("left out", product, left_out(product.values, options.get("leave_out")))
    return Sifted(columns, sieve, account, _read_dates(sieve, columns, parts, options))


def assemble(parts: list[Lines], options: ReadOptions, threads: int) -> Purchases:
    columns, sieve, account, date_problem = sift(parts, options, threads)
    customer, product = columns["customer"], columns["product"]
    is_log = any(part.is_log for part in parts)
    net_returns(sieve, columns, options.get("decimal_mark"))

    # Outside a log, a customer may be listed with no products.
    present = sieve.values_in_use(customer) if is_log else customer.values.is_not_null().to_numpy()
    jobs = [(customer.values, present), (product.values, sieve.values_in_use(product))]
    (customers, customer_numbers), (products, product_numbers) = for_each(
        lambda job: number_ids(*job), jobs, threads
    )
    day = None
    if dates := columns.get("date"):
        day = (dates.codes, dates.values.to_physical().fill_null(NO_DAY).clip(NO_DAY).to_numpy())
        used = dates.values.filter(sieve.values_in_use(dates)).drop_nulls().sort()
        account.dates = (used[0], used[-1]) if len(used) else None
    fields = ((customer.codes, customer_numbers), (product.codes, product_numbers), day)
    starts, bought, first, last = sort_rows(*fields, sieve.kept, len(customers), threads)
    names = None
    if "name" in columns:
        account.names = name_counts(
            sieve, columns["name"], product_numbers[product.codes], products
        )
        names = usual_names(account.names, products)
    purchases = Purchases(
        starts, bought, customers, products, names, first, last, date_problem, account
    )
    if dates and (len(bought) < account.used or "returned" in account.skipped):
        return replace(purchases, read_until=partial(_until, parts, options, threads))
    return purchases


def _until(parts: list[Lines], options: ReadOptions, threads: int, day: date) -> Purchases:
    return assemble(parts, options | {"until": day}, threads)


def _skip_blanks(
    sieve: Sieve, customer: Coded, product: Coded, parts: list[Lines], is_log: bool
) -> None:
    nobody = customer.values.is_null().to_numpy(writable=True)
    nothing = product.values.is_null().to_numpy(writable=True)
    if nobody.any() and nothing.any():
        sieve.skip_rows("empty", nobody[customer.codes] & nothing[product.codes])
    if is_log:
        tops = [
            is_one_of(column.values, tuple(p.header[at].lower() for p in parts if p.header))
            for at, column in enumerate((customer, product))
        ]
        if tops[0].any() and tops[1].any():
            sieve.skip_rows("repeated header", tops[0][customer.codes] & tops[1][product.codes])
        sieve.skip_values("totals", customer, is_one_of(customer.values, vendors.TOTALS))
        nobody |= is_one_of(customer.values, vendors.MISSING + vendors.GUESTS)
        nothing |= is_one_of(product.values, vendors.MISSING)
    sieve.skip_values("no customer", customer, nobody)
    sieve.skip_values("no product", product, nothing)


def _read_dates(
    sieve: Sieve, columns: dict[str, Coded], parts: list[Lines], options: ReadOptions
) -> str | None:
    """Turn the date column into days, or take it away and return what is wrong with it."""
    since, until = as_day("--since", options.get("since")), as_day("--until", options.get("until"))
    problem = next(filter(None, (part.date_problem for part in parts)), None)
    if (written := columns.pop("date", None)) and not problem:
        values = written.values.set(pl.Series(~sieve.values_in_use(written)), None)
        from_workbook = any(part.from_workbook for part in parts)
        days, problem, _ = read_dates(values, options.get("date_order"), from_workbook)
        if not problem and days.is_not_null().any():
            columns["date"] = Coded(written.codes, days)
    if since or until:
        if "date" not in columns:
            raise CobuyError(problem or "--since and --until need dates. Name a --date-column.")
        keep_between(sieve, columns["date"], since, until)
    return problem


def name_counts(sieve: Sieve, name: Coded, numbers: Array, products: pl.Series) -> pl.DataFrame:
    spelt = name.values.cast(pl.String).str.strip_chars()
    rows = pl.DataFrame({"product": sieve.of(numbers), "name": sieve.of(name.codes)})
    tally = rows.group_by("product", "name").len("rows")
    tally = tally.with_columns(
        product=products.gather(tally["product"]), name=spelt.gather(tally["name"])
    )
    return tally.filter(pl.col("name") != "")


def usual_names(counts: pl.DataFrame, products: pl.Series) -> pl.Series | None:
    """Each product's commonest name, as exports hold typos and old names too."""
    tally = counts.group_by("product", "name").agg(pl.col("rows").sum())
    best = tally.sort("rows", "name", descending=[True, False]).unique("product", keep="first")
    names = products.to_frame("product").join(best, "product", "left", maintain_order="left")[
        "name"
    ]
    return names.rechunk() if best.height else None
