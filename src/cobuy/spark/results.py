"""A result that Spark makes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from cobuy.errors import CobuyError
from cobuy.spark import parcels
from cobuy.spark.session import plain_errors
from cobuy.table import Table
from cobuy.writing.formats import without_formulas


@dataclass(frozen=True)
class SparkTable(Table):
    frame: DataFrame = field(kw_only=True)
    lazy: bool = field(kw_only=True)  # the caller gave a Spark frame, and gets one

    def collect(self) -> Any:
        return self.frame if self.lazy else super().collect()

    def write_shared(self, url: str) -> None:
        """A folder of parts, which appear only once all are done. An old one is never replaced."""
        suffix, schema = PurePath(url).suffix.lower(), self.schema
        with plain_errors():
            if suffix in (".csv", ".tsv"):
                safe = self.frame.mapInArrow(
                    lambda batches: parcels.as_arrow(
                        (without_formulas(pl.DataFrame(b))[0] for b in batches), schema
                    ),
                    self.frame.schema,
                )
                safe.write.csv(url, sep="," if suffix == ".csv" else "\t", header=True, escape='"')
            elif suffix == ".jsonl":
                self.frame.write.json(url)
            elif suffix in (".parquet", ""):
                self.frame.write.parquet(url)
            else:
                raise CobuyError("Spark writes .parquet, .csv, .tsv or .jsonl.")


def spark_table(
    frame: DataFrame, schema: pl.Schema, order: list[Column], owner: Any, noun: str = "rows"
) -> SparkTable:
    """Rows reach the driver in the order of the local engine. `owner` holds their cached input."""

    def run() -> Iterator[tuple[pl.DataFrame, float]]:
        ordered = parcels.from_rows(frame.orderBy(order), lambda batches: ((0, b) for b in batches))
        with plain_errors():
            yield from ((batch.cast(schema), 1.0) for batch in parcels.streamed(ordered))

    frame.__dict__["_cobuy_input"] = owner
    return SparkTable(
        schema, run, noun, quick_count=plain_errors()(frame.count), frame=frame, lazy=owner.lazy
    )


def by_id(name: str) -> list[Column]:
    """As `tie_order`."""
    number = sql.when(
        sql.col(name).cast("string").rlike(r"^[-+]?\d+$"), sql.col(name).try_cast("long")
    )
    return [number.asc_nulls_last(), sql.col(name)]
