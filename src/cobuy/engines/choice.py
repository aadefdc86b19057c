"""Threads or Spark."""

import os
import shutil
from dataclasses import dataclass
from typing import Any, cast

from cobuy.errors import CobuyError, need_extra, whole_number
from cobuy.options import BatchOptions, ReadOptions

BLOCK_PURCHASES = 20_000_000


@dataclass(frozen=True)
class Cluster:
    master: str | None
    remote: str | None
    block_purchases: int


def is_spark_frame(source: object) -> bool:
    return type(source).__module__.startswith("pyspark.")


def choose_engine(source: Any, options: BatchOptions) -> tuple[Cluster | None, ReadOptions]:
    """A Spark frame, or any Spark option, means Spark."""
    rest: dict[str, Any] = dict(options)
    engine, master, remote, block = (
        rest.pop(key, None) for key in ("engine", "master", "remote", "block_purchases")
    )
    wanted = is_spark_frame(source) or master or remote or block is not None
    if engine not in (None, "threads", "spark"):
        raise CobuyError(f"Unknown engine {engine!r}. Choose threads or spark.")
    if (wanted and engine == "threads") or (master and remote):
        raise CobuyError("Choose one of --engine threads, --master and --remote.")
    if not wanted and engine != "spark":
        return None, cast(ReadOptions, rest)
    need_extra("spark", "Running on Spark", "pyspark", "grpc", "pandas")
    served = remote or is_spark_frame(source) or os.environ.get("SPARK_REMOTE")
    home = os.environ.get("JAVA_HOME")
    if not served and not shutil.which("java", path=home and f"{home}/bin"):
        raise CobuyError("Spark needs Java. Install Java 25, or set JAVA_HOME.")
    block = BLOCK_PURCHASES if block is None else whole_number("block_purchases", block)
    return Cluster(master, remote, block), cast(ReadOptions, rest)
