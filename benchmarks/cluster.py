"""cobuy on a standalone Spark cluster of single-core workers: python dev.py benchmark cluster"""

import json
import os
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from py4j.protocol import Py4JJavaError
from pyspark.ml.feature import CountVectorizer, MinHashLSH
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import cobuy
from common import HERE, RETAIL, SCRATCH, purchases

sys.path.append(str(HERE.parent / "tests"))
import clusters

SHOP, LARGE = "1000000 x 50000 x 10", "3000000 x 500000 x 10"
PATIENCE = 150


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def cluster(workers: int, memory: str = "1g") -> Iterator[SparkSession]:
    os.environ.update(clusters.ENVIRONMENT)
    settings = {
        "spark.log.level": "ERROR",
        "spark.ui.showConsoleProgress": "false",
        "spark.executor.memory": memory,
        "spark.executorEnv.POLARS_MAX_THREADS": "1",
        "spark.default.parallelism": str(workers),
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        clusters.standalone(Path(folder), free_port, workers) as (master, _),
        SparkSession.builder.master(master).config(map=settings).getOrCreate() as spark,
    ):
        yield spark


def timed(title: str, work: Callable[[], Any], warm: int = 0) -> None:
    for _ in range(warm + 1):
        began = time.perf_counter()
        answer = work()
    print(f"{title:58}{time.perf_counter() - began:8.2f} s  {answer:,} rows", flush=True)


def spark_ml_pairs(log: DataFrame) -> int:
    baskets = log.groupBy("customer").agg(sql.collect_list("product").alias("products"))
    counter = CountVectorizer(inputCol="products", outputCol="vector", binary=True)
    vectors = counter.fit(baskets).transform(baskets).drop("products").repartition(8).cache()
    model = MinHashLSH(inputCol="vector", outputCol="hashes", numHashTables=5).fit(vectors)
    pairs = model.approxSimilarityJoin(vectors, vectors, 0.5 + 1e-9)
    return pairs.where("datasetA.customer < datasetB.customer").count()


def last_stage(spark: SparkSession) -> None:
    """The search is the stage that ran longest."""
    api = f"{spark.sparkContext.uiWebUrl}/api/v1/applications/{spark.sparkContext.applicationId}"
    stages = json.load(urlopen(f"{api}/stages?status=complete"))[:3]
    stage = max(stages, key=lambda s: s["executorRunTime"])
    tasks = json.load(urlopen(f"{api}/stages/{stage['stageId']}/0/taskList?length=999"))
    seconds = [task["duration"] / 1000 for task in tasks]
    print(
        f"  {len(tasks)} tasks: median {statistics.median(seconds):.1f} s, slowest "
        f"{max(seconds):.1f} s, {stage['shuffleReadBytes'] / 1e6:,.0f} MB shuffled"
    )


def main() -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    purchases(RETAIL).to_frame().write_parquet(SCRATCH / "retail.parquet")
    shop, large = (SCRATCH / f"{name}.parquet" for name in (SHOP, LARGE))
    purchases(SHOP), purchases(LARGE)
    timed(f"Top 20, {SHOP}, two threads", lambda: cobuy.similar(shop).height)
    timed(f"Pairs at 0.8, {LARGE}, two threads", lambda: cobuy.count_pairs(large, 0.8))
    for workers in (1, 2):
        with cluster(workers) as spark:
            retail, load = spark.read.parquet(str(SCRATCH / "retail.parquet")), spark.read.parquet
            cobuy.pairs(retail).count(), cobuy.similar(retail).count()  # warms the workers
            timed(
                f"Top 20, {SHOP}, {workers} workers", lambda: cobuy.similar(load(str(shop))).count()
            )
            last_stage(spark)
            if workers == 2:
                timed(
                    f"Pairs at 0.8, {LARGE}, grid",
                    lambda: cobuy.pairs(load(str(large)), 0.8).count(),
                )
                last_stage(spark)
    with cluster(2, "2g") as spark:
        retail = spark.read.parquet(str(SCRATCH / "retail.parquet"))
        timed("Pairs at 0.5, retail, 2 GB workers", lambda: cobuy.pairs(retail).count(), 3)
        (timer := threading.Timer(PATIENCE, spark.sparkContext.cancelAllJobs)).start()
        try:
            timed("The same by Spark ML's MinHashLSH", lambda: spark_ml_pairs(retail))
        except Py4JJavaError:
            if timer.is_alive():
                raise
            print(f"Spark ML's MinHashLSH was stopped after {PATIENCE} s.")
        finally:
            timer.cancel()


if __name__ == "__main__":
    main()
