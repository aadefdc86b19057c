"""From a Spark frame or shared files to parts: `Purchases` of a share of the customers each.

The rules are those of `cobuy.read`. The driver settles, from a profile of the whole input, what
no part could tell alone: the order of day and month, the decimal mark, and what 17850.0 means.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import StringType

from cobuy.errors import CobuyError
from cobuy.hashes import id_hashes
from cobuy.options import ReadOptions
from cobuy.reading.assembly import assemble
from cobuy.reading.coding import code_table
from cobuy.reading.dates import as_day, read_dates
from cobuy.reading.files import File
from cobuy.reading.layouts import Lists, lay_out
from cobuy.reading.lines import Lines
from cobuy.reading.lists import describe_lists, listed_purchases
from cobuy.reading.logs import SECOND_ROW, Log, mend
from cobuy.reading.orders import OF_THE_ORDER
from cobuy.reading.packed import one_product_a_row
from cobuy.reading.quantities import read_quantities
from cobuy.reading.sheets import SAMPLE_ROWS, Headed, TextSheet, typed_table
from cobuy.reading.vocabulary import clean_ids
from cobuy.spark import parcels
from cobuy.spark.session import cores
from cobuy.spark.texts import numbered_lines

_PART_ROWS = 2_000_000
_IDS = ("customer", "product")
_ELSE = "Save it as Parquet or plain CSV, or give a path on this machine."

type Frames = Iterator[pl.DataFrame]
# Each with the rows that it has skipped.
type Counted = Iterator[tuple[pl.DataFrame, dict[str, int]]]


@dataclass
class _Rules:
    """What every task must do alike."""

    options: ReadOptions
    lines: Lines  # without columns
    fractions: set[str] = field(default_factory=set)
    kinds: dict[str, pl.DataType] = field(default_factory=dict)


def read_parts(
    spark: SparkSession, source: DataFrame | list[str], options: ReadOptions
) -> DataFrame:
    if options.get("layout") == "bits":
        raise CobuyError("For --layout bits, give a path on this machine.")
    if isinstance(source, DataFrame):
        return _from_table(source, "the table", options)
    files = spark.read.format("binaryFile").load(source).select("path").limit(1).collect()
    if not files:
        raise CobuyError(f"There is no file in {source[0]}.")
    name = str(files[0][0]).lower().removesuffix(".gz")
    if name.endswith((".parquet", ".pq")):
        return _from_table(spark.read.parquet(*source), source[0], options)
    if name.endswith((".json", ".jsonl", ".ndjson")):
        return _from_table(spark.read.json(source, mode="FAILFAST"), source[0], options)
    return _from_text(spark, source, files[0][0], options)


def _from_text(
    spark: SparkSession, paths: list[str], first: str, options: ReadOptions
) -> DataFrame:
    head = "\n".join(row[0] for row in spark.read.text(first).limit(SAMPLE_ROWS).collect())
    not_utf8 = CobuyError(f"Spark reads only UTF-8 text, and {paths[0]} is not. {_ELSE}")
    if "\0" in head or options.get("encoding"):
        raise not_utf8
    sheet = lay_out(TextSheet(File(paths[0], head.encode())), options)
    separator = sheet.separator if isinstance(sheet, Headed) else ","
    unquoted = sql.regexp_replace("value", '"[^"]*"', "x")
    breaks = sql.contains(unquoted, sql.lit('"'))
    filled = sql.rtrim(unquoted, sql.lit(separator + " "))
    cells = sql.length(filled) - sql.length(sql.replace(filled, sql.lit(separator))) + 1
    checks = (
        sql.max(breaks),
        sql.max(sql.when(~breaks, cells)),
        sql.min(sql.is_valid_utf8("value")),
    )
    lines, broken, widest, valid = (
        spark.read.text(paths).agg(sql.count("value"), *checks).collect()[0]
    )
    if not valid:
        raise not_utf8
    if isinstance(sheet, Lists):
        return _from_lists(numbered_lines(spark, paths), sheet, lines, options)
    if not isinstance(sheet, Headed) or sheet.titled:
        raise CobuyError(f"Spark reads no matrix, and no title above a header. {_ELSE}")
    if not broken and widest > len(sheet.header):
        raise CobuyError(f"A row of {paths[0]} has more cells than the header. Is a quote missing?")
    dialect: dict[str, Any] = {"sep": sheet.separator, "escape": '"', "multiLine": bool(broken)}
    table = spark.read.csv(
        paths, header=True, enforceSchema=False, ignoreLeadingWhiteSpace=True, **dialect
    )
    return _from_table(table, paths[0], options, sheet)


def _from_lists(lines: DataFrame, lists: Lists, count: int, options: ReadOptions) -> DataFrame:
    separator, numbered = lists.separator, lists.numbered

    def split(batches: Frames) -> Counted:
        for batch in batches:
            sheet = TextSheet(File("", "\n".join([*batch["text"], ""]).encode()))
            frame, empty = listed_purchases(sheet.lists(separator), numbered, -1)
            if not numbered:
                frame = frame.with_columns(customer=batch["line"].gather(frame["customer"]))
            yield frame, {"empty": empty}

    return _by_customer(lines, split, _Rules(options, Lines({}, describe_lists(lists))), 20 * count)


def _from_table(
    table: DataFrame, name: str, options: ReadOptions, headed: Headed | None = None
) -> DataFrame:
    if headed is None:
        found = lay_out(typed_table(name, pl.DataFrame(table.limit(100).toArrow()).lazy()), options)
        if not isinstance(found, Headed):
            raise CobuyError(f"Spark reads no matrix. {_ELSE}")
        headed = found
    log = Log.of(headed, options)
    log.check_alone(options)
    roles, cells = log.roles, table.toDF(*map(str, range(len(table.columns))))
    repeated = sorted({str(at) for group in roles.repeated for at in group.values()})
    rows = cells.select(
        *(cells[str(at)].alias(role) for role, at in roles.columns.items()), *repeated
    )
    rules = _Rules(options.copy(), log.lines({}, [], 0))
    count, has_gaps = _profile(rows, rules)
    whole_orders = "order" in roles.columns and has_gaps

    def complete(batches: Frames) -> Counted:
        if whole_orders and (everything := list(batches)):
            batches = iter([pl.concat(everything)])
        for batch in batches:
            frame, second_rows = mend(one_product_a_row(batch, roles.repeated), roles, whole_orders)
            yield frame.drop("order", strict=False), {SECOND_ROW: second_rows}

    if whole_orders:
        order = sql.coalesce(
            sql.nullif(sql.trim(rows["order"].cast("string")), sql.lit("")),
            sql.hash(*rows.columns).cast("string"),
        )
        rows = rows.repartition(max(cores(rows.sparkSession), count // _PART_ROWS), order)
    return _by_customer(rows, complete, rules, count)


def _profile(rows: DataFrame, rules: _Rules) -> tuple[int, bool]:
    """Fills in the rules. Returns the rows, and whether an order's lines leave cells empty."""
    names, options = rows.columns, rules.options
    texts = {name for name in names if isinstance(rows.schema[name].dataType, StringType)}

    def blank(name: str) -> Column:
        return sql.max(
            sql.coalesce(sql.trim(rows[name].cast("string")).isin("", "NaN"), sql.lit(True))
        )

    asked = {"rows": sql.count(sql.lit(1))} | {
        f"blank {name}": blank(name) for name in names if {"order", "email", "name"} & {*names}
    }
    asked |= {
        f"fraction {n}": sql.max(rows[n].rlike(r"^\s*\d+\.(?!0\s*$)\d+\s*$"))
        for n in _IDS
        if n in texts
    }
    if "date" in texts:
        asked["dates"] = sql.collect_set(
            sql.regexp_replace("date", r"\d\d?:\d\d(:\d\d(\.\d+)?)?", "00:00:00")
        )
    if "quantity" in texts:
        asked["quantities"] = sql.collect_set("quantity")
    if "email" in names:
        asked["zero"] = sql.max(rows["customer"].cast("string").isin("0", "0.0"))
    found = rows.agg(*(column.alias(key) for key, column in asked.items())).collect()[0].asDict()

    rules.fractions = {name for name in _IDS if found.get(f"fraction {name}")}
    filled = {
        "customer": "email" in names and (found["blank customer"] or found["zero"]),
        "product": "name" in names and found.get("blank product"),
    }
    for name in _IDS:
        kind = (
            rows.schema[name].dataType.simpleString().removeprefix("array<").rstrip(">")
            if name in names
            else ""
        )
        whole = {
            "int": pl.Int32(),
            "smallint": pl.Int16(),
            "bigint": pl.Int64(),
            "double": pl.Int64(),
        }
        rules.kinds[name] = pl.String() if filled[name] else whole.get(kind, pl.String())
    if found.get("dates"):
        options["date_order"] = read_dates(
            pl.Series(found["dates"]), options.get("date_order"), False
        ).order or options.get("date_order")
    if found.get("quantities") and not options.get("decimal_mark"):
        values = pl.Series(found["quantities"])
        if len(readings := read_quantities(values, None)) == 1:
            options["decimal_mark"] = (
                "." if read_quantities(values, ".")[0].equals(readings[0]) else ","
            )
    return found["rows"], any(found.get(f"blank {name}") for name in OF_THE_ORDER)


def _by_customer(
    rows: DataFrame, prepare: Callable[[Frames], Counted], rules: _Rules, count: int
) -> DataFrame:
    parts = max(cores(rows.sparkSession), -(-count // _PART_ROWS))
    for option in ("since", "until"):
        as_day(f"--{option}", rules.options.get(option))  # type: ignore[arg-type]

    def deal(batches: Frames) -> parcels.Parcels:
        for frame, skipped in prepare(_larger(batches)):
            frame = frame.with_columns(_final_ids(frame[name], rules) for name in _IDS)
            hashes = id_hashes(frame["customer"]) >> 32
            # Guests may be most of the rows, and can go anywhere.
            hashes = np.where(
                frame["customer"].is_null().to_numpy(),
                np.arange(frame.height, dtype=np.uint64),
                hashes,
            )
            pieces = frame.with_columns(part=hashes % parts).partition_by(
                "part", as_dict=True, include_key=False
            )
            for (part,), piece in (pieces or {(0,): frame}).items():
                yield (
                    part,
                    replace(
                        rules.lines, columns=code_table([piece], 1), skipped=skipped, verbatim=True
                    ),
                )
                skipped = {}

    def gather(part: int, pieces: list[Lines]) -> parcels.Parcels:
        yield part, replace(assemble(pieces, rules.options, 1), read_until=None)

    return parcels.by_key(parcels.from_rows(rows, deal), parts, gather)


def _final_ids(cells: pl.Series, rules: _Rules) -> pl.Series:
    ids = clean_ids(cells, cells.name, cells.name in rules.fractions)
    kind = rules.kinds.get(cells.name, ids.dtype)
    if ids.dtype.is_float() and kind != pl.String:
        raise CobuyError(f"The {cells.name} ids have fractions. Cast that column to text.")
    return ids.cast(kind).alias(cells.name)


def _larger(batches: Frames) -> Frames:
    """Spark's batches are too small to be worth a call each."""
    waiting, rows = [], 0
    for batch in batches:
        waiting.append(batch)
        if (rows := rows + batch.height) >= _PART_ROWS // 4:
            yield pl.concat(waiting, rechunk=True)
            waiting, rows = [], 0
    if rows:
        yield pl.concat(waiting, rechunk=True)
