"""Sends a table to a file, a pipe or the terminal."""

import contextlib
import os
import signal
import stat
import sys
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from cobuy import jobs
from cobuy.cli.terminal import printable, progress_bar, say
from cobuy.engines.choice import choose_engine
from cobuy.errors import CobuyError
from cobuy.options import is_shared
from cobuy.reading.databases import is_url
from cobuy.reading.files import expand
from cobuy.sketches.families import Seeded
from cobuy.table import Table
from cobuy.writing.files import check_target, within_disk, write
from cobuy.writing.formats import write_csv

_SHOWN_WHOLE, _SHOWN_OF_MORE = 50, 20


def run_job(name: str, output: str | None, count: bool = False, **options: Any) -> None:
    if count and output:
        raise CobuyError("--count prints a number and writes no file. Leave out one of them.")
    with delivering(output, options.get("source", [])) as deliver:
        table = getattr(jobs, name)(**options)
        deliver(table.count() if count else table)
    for line in table.conclusion.splitlines():
        say(line)


def deliver_signatures(
    source: list[str], hashes: int, seed: int, output: str | None, threads: int | None, batch: Any
) -> None:
    cluster, reading = choose_engine(source, batch)
    with delivering(output, source) as deliver:
        if cluster and is_shared(output):
            from cobuy.spark.entry import signature_table

            deliver(signature_table(source, cluster, reading, Seeded(hashes, seed)))
            return
        made = jobs.signatures(source, hashes, seed=seed, threads=threads, **batch)
        if output and not is_shared(output):
            made.save(output)
            say(f"Wrote {len(made.customers):,} signatures to {output}.")
        else:
            deliver(made.table())


@contextlib.contextmanager
def delivering(output: str | None, inputs: list[str]) -> Iterator[Callable[[Table | int], None]]:
    """Checks the output before any work is done."""
    if output and not is_shared(output) and (target := check_target(output)).exists():
        paths = (path for name in inputs if not is_url(name) for path in expand(name))
        if any(path and path.exists() and path.samefile(target) for path in paths):
            raise CobuyError(f"{output} is an input, and would be lost. Choose another output.")

    with contextlib.ExitStack() as bar:
        bar.enter_context(progress_bar())

        def deliver(table: Table | int) -> None:
            if isinstance(table, int):
                bar.close()
                print(table)
            elif output and is_shared(output):
                table.write_shared(output)
                say(f"Wrote {output}.")
            elif output:
                say(f"Wrote {write(table, output):,} rows to {output}.")
            elif sys.stdout.isatty():
                top, rest = _top_rows(table)
                bar.close()
                _show(top)
                if rest:
                    say(rest)
            else:
                _pipe(table)

        yield deliver


def _pipe(table: Table) -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as in `cobuy ... | head`
    batches = iter(table)
    if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode) and os.name == "posix":
        disk = os.fstatvfs(sys.stdout.fileno())
        batches = within_disk(table, ".csv", disk.f_bavail * disk.f_frsize)
    write_csv(batches, table.schema, sys.stdout.buffer)


def _top_rows(table: Table) -> tuple[pl.DataFrame, str]:
    top = pl.DataFrame(schema=table.schema)
    for batch in table:
        if (top := top.vstack(batch.head(_SHOWN_WHOLE + 1))).height > _SHOWN_WHOLE:
            total = f" of {table.count():,} {table.noun}" if table.quick_count else " rows"
            note = f"The first {_SHOWN_OF_MORE}{total}. Save all with -o FILE."
            return top.head(_SHOWN_OF_MORE), note
    return top, "" if top.height else f"There are no {table.noun}."


def _show(frame: pl.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    def cell(value: object) -> Text:
        written = (
            f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)
        )
        return Text(printable(written))

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, kind in frame.schema.items():
        grid.add_column(name, justify="right" if kind.is_numeric() else "left", overflow="fold")
    for row in frame.iter_rows():
        grid.add_row(*map(cell, row))
    if frame.height:
        Console().print(grid)
