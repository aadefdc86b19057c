"""Map: fragments to partial signatures. Merge: their minima. Reduce: the pairs that agree."""

import contextlib
import os
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import polars as pl

from cobuy.engines.choice import choose_engine
from cobuy.engines.threads import for_each, thread_count
from cobuy.errors import CobuyError, whole_number
from cobuy.forks import refuse_broken_fork
from cobuy.options import is_shared
from cobuy.sketches.agreement import minhash_join
from cobuy.sketches.signatures import merge_minima
from cobuy.thesis.datafile import numbered, read_lines
from cobuy.thesis.parameters import Parameters, parse_parameters
from cobuy.thesis.phases import map_fragment, output_lines
from cobuy.writing.files import free_disk, replacing

_MOST_PARTS = 500


def run(
    folder: str | os.PathLike[str],
    mappers: int = 1,
    reducers: int = 1,
    *,
    threads: int | None = None,
    **engine: Any,
) -> int:
    """Write output/part-* and add a line to time.txt. Returns the number of pairs.

    With engine="spark", `master` or `remote`, the folder may be a URL such as hdfs://host/job.
    """
    refuse_broken_fork()
    began, threads = time.perf_counter(), thread_count(threads)
    mappers, reducers = whole_number("mappers", mappers), whole_number("reducers", reducers)
    cluster, unknown = choose_engine(None, engine)  # type: ignore[arg-type]
    if unknown:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")

    def time_line(parameters: Parameters) -> str:
        return (
            f"Rows: {parameters.rows} ; Columns: {parameters.columns} ; Hash Functions: "
            f"{parameters.hashes} ; Threshold: {parameters.percent}% ; Elapsed time: "
            f"{time.perf_counter() - began:.3f}\n"
        )

    if cluster and is_shared(folder):
        from cobuy.spark.thesis import run_shared

        return run_shared(str(folder), mappers, reducers, cluster, time_line)
    if is_shared(folder):
        raise CobuyError(f"To read {folder}, say --engine spark.")
    if max(mappers, reducers) > _MOST_PARTS:
        raise CobuyError(
            f"For a folder on this machine, the limit is {_MOST_PARTS} mappers or reducers."
        )
    source, settings = Path(folder, "datafile.txt"), Path(folder, "parameters.txt")
    lines = numbered(read_lines(source))
    parameters = parse_parameters(read_lines(settings), str(settings))
    if not lines["text"].str.contains(r"\S").any():
        raise CobuyError(f"{source} is empty.")
    if cluster:
        from cobuy.spark.thesis import local_lines

        batches = local_lines(lines, parameters, str(source), mappers, cluster)
    else:
        batches = _on_threads(lines, parameters, source, mappers, threads)
    count = _write_parts(batches, Path(folder, "output"), reducers)
    with Path(folder, "time.txt").open("a") as times:
        times.write(time_line(parameters))
    return count


def _on_threads(
    lines: pl.DataFrame, parameters: Parameters, source: Path, mappers: int, threads: int
) -> Iterator[pl.DataFrame]:
    fragments = list(lines.iter_slices(-(-lines.height // mappers)))
    partial = for_each(lambda part: map_fragment(part, parameters, str(source)), fragments, threads)
    ids, values = merge_minima([ids for ids, _ in partial], [values for _, values in partial])
    join = minhash_join(ids, values, parameters.family, Fraction(parameters.percent, 100), threads)
    room = free_disk(source.parent) / (2 * len(str(ids.max())) + 20)
    for batch in join.table(threads).within(lambda _: room, "on the disk"):
        yield batch.select("customer_a", line=output_lines(batch, parameters))


def _write_parts(batches: Iterator[pl.DataFrame], output: Path, reducers: int) -> int:
    output.mkdir(exist_ok=True)
    parts, count = [output / f"part-{reducer:05}" for reducer in range(reducers)], 0
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(replacing(part)) for part in parts]
        for batch in batches:
            count += batch.height
            batch = batch.select("line", reducer=pl.col("customer_a") % reducers)
            for (reducer,), own in batch.partition_by("reducer", as_dict=True).items():
                own.select("line").write_csv(
                    files[reducer], include_header=False, quote_style="never"
                )
    for stale in set(output.glob("part-*")) - set(parts):
        stale.unlink()
    return count
