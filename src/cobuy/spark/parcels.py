"""Python objects as rows of (key, bytes), which Spark moves far quicker than rows of cells."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

_SCHEMA = "key long, parcel binary"
_SPARK_TYPES = {
    "Int64": "long",
    "Int32": "int",
    "Int16": "short",
    "Int8": "byte",
    "Float64": "double",
    "Boolean": "boolean",
    "Date": "date",
    "List": "array<long>",
}

type Parcels = Iterable[tuple[int, Any]]


def _packed(parcels: Parcels) -> Iterator[pa.RecordBatch]:
    for key, value in parcels:
        yield pa.record_batch({"key": [int(key)], "parcel": [pickle.dumps(value, 5)]})


def _opened(batches: Iterable[pa.RecordBatch]) -> Parcels:
    for batch in batches:
        for key, parcel in zip(*batch.columns, strict=True):
            yield key.as_py(), pickle.loads(parcel.as_buffer())


def from_driver(spark: SparkSession, parcels: Parcels) -> DataFrame:
    return spark.createDataFrame(pa.Table.from_batches(list(_packed(parcels))), _SCHEMA)


def from_rows(rows: DataFrame, work: Callable[[Iterator[pl.DataFrame]], Parcels]) -> DataFrame:
    """`work` gets the batches of one partition."""
    return rows.mapInArrow(lambda batches: _packed(work(map(pl.DataFrame, batches))), _SCHEMA)


def each(parcels: DataFrame, work: Callable[[int, Any], Parcels]) -> DataFrame:
    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for key, value in _opened(batches):
            yield from _packed(work(key, value))

    return parcels.mapInArrow(run, _SCHEMA)


def _by_key(
    parcels: DataFrame,
    tasks: int,
    work: Callable[[int, list[Any]], Iterable[pa.RecordBatch]],
    schema: str,
) -> DataFrame:
    """Key k goes to task k mod `tasks`, where hashing would leave some tasks idle."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for key, group in groupby(_opened(batches), lambda parcel: parcel[0]):
            yield from work(key, [value for _, value in group])

    placed = parcels.repartitionById(tasks, (parcels["key"] % tasks).cast("int"))
    return placed.sortWithinPartitions("key").mapInArrow(run, schema)


def by_key(parcels: DataFrame, tasks: int, work: Callable[[int, list[Any]], Parcels]) -> DataFrame:
    return _by_key(parcels, tasks, lambda key, values: _packed(work(key, values)), _SCHEMA)


def rows_by_key(
    parcels: DataFrame,
    tasks: int,
    work: Callable[[int, list[Any]], Iterable[pl.DataFrame]],
    schema: pl.Schema,
) -> DataFrame:
    return _by_key(
        parcels, tasks, lambda key, values: as_arrow(work(key, values), schema), ddl(schema)
    )


def collected(parcels: DataFrame) -> list[Any]:
    return [value for _, value in _opened(parcels.toArrow().to_batches())]


def streamed(parcels: DataFrame) -> Iterator[Any]:
    return (pickle.loads(row[1]) for row in parcels.toLocalIterator(prefetchPartitions=True))


def _spark_type(kind: pl.DataType) -> str:
    return _SPARK_TYPES.get(kind.base_type().__name__, "string")


def ddl(schema: pl.Schema) -> str:
    return ", ".join(f"`{name}` {_spark_type(kind)}" for name, kind in schema.items())


def as_arrow(frames: Iterable[pl.DataFrame], schema: pl.Schema) -> Iterator[pa.RecordBatch]:
    kinds = {
        name: pl.String() if _spark_type(kind) == "string" else kind
        for name, kind in schema.items()
    }
    narrow = {pa.large_string(): pa.string(), pa.large_list(pa.int64()): pa.list_(pa.int64())}
    for frame in frames:
        table = frame.select(pl.col(name).cast(kind) for name, kind in kinds.items()).to_arrow()
        wanted = pa.schema(
            (field.name, narrow.get(field.type, field.type)) for field in table.schema
        )
        yield from table.cast(wanted).to_batches(1 << 16)
