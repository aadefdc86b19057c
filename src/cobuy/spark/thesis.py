"""MinHashingMR on Spark, where mappers and reducers are partitions."""

import logging
import uuid
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from cobuy.engines.choice import Cluster
from cobuy.errors import CobuyError
from cobuy.kernels.arrays import Array
from cobuy.search.join import Join
from cobuy.sketches.agreement import minhash_join
from cobuy.sketches.signatures import merge_minima
from cobuy.spark import parcels
from cobuy.spark.grid import Grid
from cobuy.spark.session import cores, is_classic, plain_errors, session_for
from cobuy.spark.texts import numbered_lines
from cobuy.thesis.parameters import Parameters, parse_parameters
from cobuy.thesis.phases import map_fragment, output_lines

_VALUES_TO_A_PURCHASE = 4  # in memory


class _Signed(NamedTuple):
    customers: pl.Series
    values: Array


def _merge(parts: list[_Signed]) -> _Signed:
    return _Signed(*merge_minima([p.customers for p in parts], [p.values for p in parts]))


def _pairs(
    lines: DataFrame, parameters: Parameters, name: str, mappers: int, cluster: Cluster
) -> DataFrame:
    size = lines.count() * parameters.hashes // _VALUES_TO_A_PURCHASE
    grid = Grid.of(size, cluster.block_purchases, cores(lines.sparkSession))

    def mapper(batches: Iterator[pl.DataFrame]) -> parcels.Parcels:
        return ((0, _Signed(*map_fragment(batch, parameters, name))) for batch in batches)

    def join(blocks: list[_Signed]) -> Join:
        ids, values = (
            pl.concat([b.customers for b in blocks]),
            np.concatenate([b.values for b in blocks]),
        )
        return minhash_join(ids, values, parameters.family, Fraction(parameters.percent, 100), 1)

    def reducer(task: int, pieces: list[Any]) -> Iterator[pl.DataFrame]:
        for batch in grid.pairs(task, pieces, _merge, join):
            yield batch.with_columns(line=output_lines(batch, parameters))

    partial = parcels.from_rows(lines.repartition(mappers, "line"), mapper)
    dealt = grid.deal(
        partial, lambda part, rows: _Signed(part.customers.gather(rows), part.values[rows])
    )
    schema = pl.Schema({"customer_a": pl.Int64(), "customer_b": pl.Int64(), "line": pl.String()})
    return parcels.rows_by_key(dealt, len(grid.cells), reducer, schema)


def local_lines(
    lines: pl.DataFrame, parameters: Parameters, name: str, mappers: int, cluster: Cluster
) -> Iterator[pl.DataFrame]:
    """For a folder on the driver: batches of (customer_a, line), in order."""
    with plain_errors():
        sent = session_for(None, cluster).createDataFrame(lines.cast({"line": pl.Int64}).to_arrow())
        ordered = _pairs(sent, parameters, name, mappers, cluster).orderBy(
            "customer_a", "customer_b"
        )
        yield from parcels.streamed(
            parcels.from_rows(ordered, lambda batches: ((0, b) for b in batches))
        )


@plain_errors()
def run_shared(
    folder: str,
    mappers: int,
    reducers: int,
    cluster: Cluster,
    time_line: Callable[[Parameters], str],
) -> int:
    spark, folder = session_for(None, cluster), folder.rstrip("/")
    settings, source, output = (
        f"{folder}/{name}" for name in ("parameters.txt", "datafile.txt", "output")
    )
    text = spark.read.text(settings, wholetext=True).collect()
    parameters = parse_parameters(
        pl.Series("".join(row[0] for row in text).lstrip("\ufeff").split("\n")), settings
    )
    pairs = _pairs(numbered_lines(spark, [source]), parameters, source, mappers, cluster)
    placed = pairs.repartitionById(reducers, (sql.col("customer_a") % reducers).cast("int"))
    draft = f"{folder}/_{uuid.uuid4().hex}" if is_classic(spark) else output
    placed.sortWithinPartitions("customer_a", "customer_b").select("line").write.text(draft)
    if is_classic(spark):
        _finish(spark, draft, output, f"{folder}/time.txt", time_line(parameters))
    else:
        logging.getLogger("cobuy").warning(
            "Spark Connect cannot append to time.txt: %s", time_line(parameters).strip()
        )
    return spark.read.text(output).count()


def _finish(spark: SparkSession, draft: str, output: str, times: str, line: str) -> None:
    java: Any = spark._jvm
    path = java.org.apache.hadoop.fs.Path
    files = path(draft).getFileSystem(spark._jsc.hadoopConfiguration())
    for old in files.globStatus(path(f"{output}/{{part-*,_SUCCESS}}")) or []:
        files.delete(old.getPath(), False)
    files.mkdirs(path(output))
    for new in sorted(
        files.listStatus(path(draft)), key=lambda f: f.getPath().getName(), reverse=True
    ):
        if not files.rename(new.getPath(), path(path(output), new.getPath().getName())):
            raise CobuyError(f"Cannot move the result from {draft} to {output}.")
    files.delete(path(draft), True)
    # Not every file system can append.
    earlier = spark.read.text(times, wholetext=True).collect() if files.exists(path(times)) else []
    stream = files.create(path(times), True)
    stream.write(("".join(row[0] for row in earlier) + line).encode())
    stream.close()
