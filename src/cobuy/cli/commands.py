"""The commands that search, inspect and generate."""

import logging
from typing import Annotated, Any

from typer import Option

import cobuy
from cobuy.cli.app import command, table_job
from cobuy.cli.options import (
    Basket,
    Customers,
    Inputs,
    Measure,
    Output,
    Recall,
    Seed,
    Threads,
)
from cobuy.cli.terminal import progress_bar, show


@command(table_job)
def similar(
    source: Inputs,
    k: Annotated[int, Option("-k", "--k", metavar="K", help="Neighbours for each customer.")] = 20,
    customer: Customers = None,
    basket: Basket = None,
    measure: Measure = "jaccard",
    method: Annotated[str, Option(metavar="NAME", help="auto, exact or lsh.")] = "auto",
    recall: Recall = 0.99,
    seed: Seed = 0,
    output: Output = None,
    threads: Threads = None,
    **batch: Any,
) -> None:
    """List each customer's most similar customers."""


@command(table_job)
def pairs(
    source: Inputs,
    threshold: Annotated[
        str | None,
        Option("--threshold", "-t", metavar="T", help="Least similarity, as 0.5 (default) or 50%."),
    ] = None,
    measure: Measure = "jaccard",
    method: Annotated[str, Option(metavar="NAME", help="auto, exact, lsh or minhash.")] = "auto",
    hashes: Annotated[
        int | None, Option(metavar="N", help="For minhash, 128 by default. For lsh, a limit.")
    ] = None,
    recall: Recall = 0.99,
    seed: Seed = 0,
    count: Annotated[bool, Option("--count", help="Print only the number of pairs.")] = False,
    output: Output = None,
    threads: Threads = None,
    **batch: Any,
) -> None:
    """List every pair of customers at or above a similarity."""


@command()
def signatures(
    source: Inputs,
    hashes: Annotated[int, Option(metavar="N", help="Values in a signature.")] = 128,
    seed: Seed = 0,
    output: Output = None,
    threads: Threads = None,
    **batch: Any,
) -> None:
    """Make each customer's MinHash signature. A .parquet file can be loaded again."""
    from cobuy.cli.output import deliver_signatures

    deliver_signatures(source, hashes, seed, output, threads, batch)


@command(table_job)
def hamming(
    source: Inputs,
    distance: Annotated[int, Option("--distance", "-d", metavar="D", help="Most differences.")] = 1,
    algorithm: Annotated[
        str,
        Option(
            metavar="NAME",
            help="auto, naive, ball1, ball2, splitting, hamming-code, anchor-points or prefix.",
        ),
    ] = "auto",
    costs: Annotated[bool, Option("--costs", help="Show predicted and counted costs.")] = False,
    output: Output = None,
    threads: Threads = None,
    **batch: Any,
) -> None:
    """List every pair that differs in at most D products, or bits."""


@command()
def inspect(source: Inputs, threads: Threads = None, **reading: Any) -> None:
    """Show how the input is read, and what is in it."""
    logging.getLogger("cobuy").setLevel(logging.WARNING)
    with progress_bar():
        found = cobuy.inspect(source, threads=threads, **reading)
    show(found)


@command(table_job)
def generate(
    customers: Annotated[int, Option(metavar="N", help="Customers.")] = 1000,
    products: Annotated[int, Option(metavar="N", help="Products on sale.")] = 400,
    mean_size: Annotated[float, Option(metavar="N", help="Products a customer, on average.")] = 10,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same shop.")] = 0,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """Invent a shop, as a log of purchases."""
