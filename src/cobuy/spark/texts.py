"""Lines of text, with their numbers."""

from itertools import accumulate

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql


def numbered_lines(spark: SparkSession, paths: list[str]) -> DataFrame:
    """(line, text), counting from 1 through the files in order of name."""
    split = ["file", "offset"]
    lines = spark.read.text(paths).select(
        sql.col("value").alias("text"),
        sql.col("_metadata.file_path").alias("file"),
        sql.col("_metadata.file_block_start").alias("offset"),
        sql.monotonically_increasing_id().alias("id"),
    )
    splits = sorted(lines.groupBy(split).agg(sql.min("id"), sql.count("id")).collect())
    firsts = accumulate((row[3] for row in splits), initial=1)
    shifts = [(row[0], row[1], first - row[2]) for row, first in zip(splits, firsts, strict=False)]
    table = spark.createDataFrame(shifts, "file string, offset long, shift long")
    return lines.join(sql.broadcast(table), split).selectExpr("id + shift AS line", "text")
