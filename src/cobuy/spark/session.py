"""The Spark session, and its errors."""

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Iterator

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from cobuy.engines.choice import Cluster
from cobuy.errors import CobuyError

# PySpark says this at every step, and cobuy hands it no pandas data.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")


def session_for(source: object, cluster: Cluster) -> SparkSession:
    """A caller's own session is used as it is."""
    if isinstance(source, DataFrame):
        return source.sparkSession
    if cluster.remote:
        return SparkSession.builder.remote(cluster.remote).getOrCreate()
    if active := SparkSession.getActiveSession():
        return active
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.appName("cobuy").config("spark.log.level", "ERROR")
    builder = builder.config("spark.executorEnv.POLARS_MAX_THREADS", "1")
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if (cluster.master or ("" if submitted else "local")).startswith("local"):
        # Spark would otherwise show this machine's data to the whole network.
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    return (builder.master(cluster.master) if cluster.master else builder).getOrCreate()


def is_classic(spark: SparkSession) -> bool:
    return ".connect." not in type(spark).__module__


def cores(spark: SparkSession) -> int:
    if is_classic(spark):
        return spark.sparkContext.defaultParallelism
    return spark.range(100_000).select(sql.spark_partition_id()).distinct().count()


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """One line, in place of a worker's traceback or a page of Java."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        text = str(error)
        if ours := re.search(r"cobuy\.errors\.\w+: (.*)", text):
            raise CobuyError(ours[1]) from None
        if re.search(r"No module named '(cobuy|numba|polars|pyarrow)", text):
            raise CobuyError(
                "cobuy is not installed on Spark's workers. Install it on each, and point "
                "PYSPARK_PYTHON at that Python."
            ) from None
        causes = (
            re.findall(r"^(?:Caused by|): (.*)", text, re.MULTILINE) or text.strip().splitlines()
        )
        raise CobuyError(
            f"Spark failed: {causes[-1 if 'Caused by' in text else 0][:500]}"
        ) from error
