"""The commands that show a shop to a person."""

from typing import Annotated, Any

from typer import Option

import cobuy
from cobuy.cli.app import command, table_job
from cobuy.cli.options import Inputs, Output, Seed, Threads
from cobuy.cli.terminal import progress_bar, say

Groups = Annotated[int | None, Option(metavar="N", help="About so many. [default: a handful]")]


@command(table_job)
def segments(
    source: Inputs,
    groups: Groups = None,
    summary: Annotated[bool, Option("--summary", help="One row for each segment.")] = False,
    seed: Seed = 0,
    output: Output = None,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """Put customers into groups that buy alike."""


@command()
def report(
    source: Inputs,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = "report.html",
    groups: Groups = None,
    show_ids: Annotated[bool, Option("--show-ids", help="Put customers' ids in.")] = False,
    seed: Seed = 0,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """Write a page that a shop owner can read."""
    with progress_bar():
        cobuy.report(
            source, output, groups=groups, show_ids=show_ids, seed=seed, threads=threads, **reading
        )
    say(f"Wrote {output}.")
