"""The commands that recommend, and that judge or aim a campaign."""

from typing import Annotated, Any

from typer import Option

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

SettingsFile = Annotated[
    str | None, Option(metavar="FILE", help="Use saved settings, and choose none.")
]
Top = Annotated[int | None, Option("-n", "--n", metavar="N", help="Only the first N customers.")]


@command(table_job)
def recommend(
    source: Inputs,
    n: Annotated[int, Option("-n", "--n", metavar="N", help="Products for each customer.")] = 10,
    customer: Customers = None,
    basket: Basket = None,
    only: Annotated[str | None, Option(metavar="P,Q", help="Offer only these products.")] = None,
    exclude: Annotated[str | None, Option(metavar="P,Q", help="Never offer these.")] = None,
    only_file: Annotated[str | None, Option(metavar="FILE", help="As --only, from a file.")] = None,
    exclude_file: Annotated[str | None, Option(metavar="FILE", help="As --exclude.")] = None,
    repeat: Annotated[bool, Option("--repeat", help="Also offer what was bought before.")] = False,
    no_fill: Annotated[
        bool, Option("--no-fill", help="Do not complete short lists with popular products.")
    ] = False,
    wide: Annotated[bool, Option("--wide", help="One row for each customer.")] = False,
    threshold: Annotated[
        str | None,
        Option("--threshold", "-t", metavar="T", help="Use the plain rule: all this alike vote."),
    ] = None,
    measure: Measure = "jaccard",
    settings: SettingsFile = None,
    save_settings: Annotated[
        str | None, Option(metavar="FILE", help="Keep the settings as JSON.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="auto, exact or lsh.")] = "auto",
    recall: Recall = 0.99,
    seed: Seed = 0,
    output: Output = None,
    threads: Threads = None,
    **batch: Any,
) -> None:
    """Recommend products that similar customers bought."""


@command(table_job)
def evaluate(
    source: Inputs,
    n: Annotated[int, Option("-n", "--n", metavar="N", help="Products for each customer.")] = 10,
    test: Annotated[str | None, Option(metavar="FILE", help="Test on these purchases.")] = None,
    from_: Annotated[
        str | None, Option("--from", metavar="DATE", help="Test from this day on.")
    ] = None,
    settings: SettingsFile = None,
    seed: Seed = 0,
    output: Output = None,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """Test whether the recommendations would have worked."""


@command(table_job)
def lookalikes(
    source: Inputs,
    seeds: Annotated[str, Option(metavar="FILE", help="A list of your best customers.")],
    n: Top = None,
    output: Output = None,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """Rank customers by their likeness to a list."""


@command(table_job)
def audience(
    source: Inputs,
    product: Annotated[str, Option(metavar="ID", help="The product to promote.")],
    n: Top = None,
    output: Output = None,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """Rank customers by how likely they are to want a product."""
