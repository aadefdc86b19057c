"""The commands. Each hands its options to the job of the same name."""

import logging
from typing import Annotated, Any

import typer
from typer import Option

import cobuy
from cobuy.cli.options import (
    Basket,
    Customers,
    Inputs,
    Measure,
    Output,
    Threads,
    with_reading_options,
)
from cobuy.cli.terminal import printable, progress_bar

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
) -> None:
    """Find customers who buy alike, and recommend products from them."""
    if version or not context.invoked_subcommand:
        print(f"cobuy {cobuy.__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
@with_reading_options
def recommend(
    inputs: Inputs,
    n: Annotated[int, Option("-n", "--n", metavar="N", help="Products for each customer.")] = 10,
    customer: Customers = None,
    basket: Basket = None,
    only: Annotated[str | None, Option(metavar="P,Q", help="Offer only these products.")] = None,
    exclude: Annotated[str | None, Option(metavar="P,Q", help="Never offer these.")] = None,
    no_fill: Annotated[
        bool, Option("--no-fill", help="Do not complete short lists with popular products.")
    ] = False,
    wide: Annotated[bool, Option("--wide", help="One row for each customer.")] = False,
    threshold: Annotated[
        str | None,
        Option("--threshold", "-t", metavar="T", help="Use the plain rule: all this alike vote."),
    ] = None,
    measure: Measure = "jaccard",
    output: Output = None,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """Recommend products that similar customers bought."""
    from cobuy import jobs
    from cobuy.cli.output import delivering

    with delivering(output, inputs) as deliver:
        table = jobs.recommend(
            inputs,
            n,
            customer=customer or None,
            basket=basket,
            only=only,
            exclude=exclude,
            no_fill=no_fill,
            wide=wide,
            threshold=threshold,
            measure=measure,
            threads=threads,
            **reading,
        )
        deliver(table)


@app.command()
@with_reading_options
def similar(
    inputs: Inputs,
    k: Annotated[int, Option("-k", "--k", metavar="K", help="Neighbours for each customer.")] = 20,
    customer: Customers = None,
    basket: Basket = None,
    measure: Measure = "jaccard",
    output: Output = None,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """List each customer's most similar customers."""
    from cobuy import jobs
    from cobuy.cli.output import delivering

    with delivering(output, inputs) as deliver:
        whom: dict[str, Any] = {"customer": customer or None, "basket": basket}
        deliver(jobs.similar(inputs, k, measure=measure, threads=threads, **whom, **reading))


@app.command()
@with_reading_options
def pairs(
    inputs: Inputs,
    threshold: Annotated[
        str | None,
        Option("--threshold", "-t", metavar="T", help="Least similarity, as 0.5 (default) or 50%."),
    ] = None,
    measure: Measure = "jaccard",
    count: Annotated[bool, Option("--count", help="Print only the number of pairs.")] = False,
    output: Output = None,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """List every pair of customers at or above a similarity."""
    from cobuy import jobs
    from cobuy.cli.output import delivering

    if count and output:
        raise cobuy.CobuyError("--count prints a number and writes no file. Leave out one of them.")
    with delivering(output, inputs) as deliver:
        table = jobs.pairs(inputs, threshold, measure=measure, threads=threads, **reading)
        deliver(table.count() if count else table)


@app.command()
@with_reading_options
def inspect(inputs: Inputs, threads: Threads = None, **reading: Any) -> None:
    """Show how the input is read, and what is in it."""
    logging.getLogger("cobuy").setLevel(logging.WARNING)
    with progress_bar():
        found = cobuy.inspect(inputs, threads=threads, **reading)
    print("\n".join(map(printable, str(found).split("\n"))))


@app.command()
def generate(
    customers: Annotated[int, Option(metavar="N", help="Customers.")] = 1000,
    products: Annotated[int, Option(metavar="N", help="Products on sale.")] = 400,
    mean_size: Annotated[float, Option(metavar="N", help="Products a customer, on average.")] = 10,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same shop.")] = 0,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """Invent a shop, as a log of purchases."""
    from cobuy import generating
    from cobuy.cli.output import delivering

    with delivering(output, []) as deliver:
        deliver(generating.generate(customers, products, mean_size, seed, threads=threads))
