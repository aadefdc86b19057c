"""Map: fragments to partial signatures. Merge: their minima. Reduce: the pairs that agree."""

import contextlib
import logging
import os
import time
from fractions import Fraction
from pathlib import Path

import polars as pl

from cobuy.engines.threads import for_each, thread_count
from cobuy.errors import CobuyError, whole_number
from cobuy.forks import refuse_broken_fork
from cobuy.kernels.arrays import Array
from cobuy.minhashmr.datafile import numbered, parse_purchases, read_lines
from cobuy.minhashmr.parameters import Parameters, parse_parameters
from cobuy.reading.reader import from_frame
from cobuy.sketches.agreement import minhash_join
from cobuy.sketches.signatures import merge_minima
from cobuy.writing.files import free_disk, replacing

_MOST_PARTS = 500


def map_fragment(lines: pl.DataFrame, parameters: Parameters, name: str) -> tuple[pl.Series, Array]:
    bought = from_frame(parse_purchases(lines, name), threads=1)
    hasher = parameters.family.hasher(bought.products)
    return bought.customers, hasher.minima(bought.starts, bought.bought)


def output_lines(pairs: pl.DataFrame, parameters: Parameters) -> pl.Series:
    hashes, percent = parameters.hashes, parameters.percent
    endings = pl.Series([f"\t{agree / hashes} {percent / 100}" for agree in range(hashes + 1)])
    ending = endings.gather((pairs["similarity"] * hashes).round().cast(pl.UInt32))
    line = pl.format(f"{percent},{{}};{{}}{{}}", "customer_a", "customer_b", pl.lit(ending))
    return pairs.select(line=line).to_series()


def time_line(parameters: Parameters, seconds: float) -> str:
    return (
        f"Rows: {parameters.rows} ; Columns: {parameters.columns} ; Hash Functions: "
        f"{parameters.hashes} ; Threshold: {parameters.percent}% ; Elapsed time: {seconds:.3f}\n"
    )


def run(
    folder: str | os.PathLike[str],
    mappers: int = 1,
    reducers: int = 1,
    *,
    threads: int | None = None,
) -> int:
    """Write output/part-* and add a line to time.txt. Returns the number of pairs."""
    refuse_broken_fork()
    began, threads = time.perf_counter(), thread_count(threads)
    if max(whole_number("mappers", mappers), whole_number("reducers", reducers)) > _MOST_PARTS:
        raise CobuyError(f"On one machine, the limit is {_MOST_PARTS} mappers or reducers.")
    source, settings = Path(folder, "datafile.txt"), Path(folder, "parameters.txt")
    lines = numbered(read_lines(source))
    parameters = parse_parameters(read_lines(settings), str(settings))
    if not lines["text"].str.contains(r"\S").any():
        raise CobuyError(f"{source} is empty.")

    fragments = list(lines.iter_slices(-(-lines.height // mappers)))
    partial = for_each(lambda part: map_fragment(part, parameters, str(source)), fragments, threads)
    ids, values = merge_minima([ids for ids, _ in partial], [values for _, values in partial])
    join = minhash_join(ids, values, parameters.family, Fraction(parameters.percent, 100), threads)

    output, count = Path(folder, "output"), 0
    output.mkdir(exist_ok=True)
    parts = [output / f"part-{reducer:05}" for reducer in range(reducers)]
    room = free_disk(output) / (2 * len(str(ids.max())) + 20)
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(replacing(part)) for part in parts]
        for batch in join.table(threads).within(lambda _: room, "on the disk"):
            count += batch.height
            batch = batch.with_columns(reducer=pl.col("customer_a") % reducers)
            for (reducer,), own in batch.partition_by("reducer", as_dict=True).items():
                text = output_lines(own, parameters).to_frame()
                text.write_csv(files[reducer], include_header=False, quote_style="never")
    for stale in set(output.glob("part-*")) - set(parts):
        stale.unlink()
    with Path(folder, "time.txt").open("a") as times:
        times.write(time_line(parameters, time.perf_counter() - began))
    logging.getLogger("cobuy").info("Wrote %s pairs to %s.", f"{count:,}", output)
    return count
