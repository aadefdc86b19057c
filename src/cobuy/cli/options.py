"""Options that several commands share."""

import inspect
from typing import Annotated

from typer import Argument, Option

from cobuy.options import LAYOUTS

Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, a folder, a glob, a database URL, or - for stdin."),
]
Output = Annotated[
    str | None,
    Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .parquet, .jsonl or .xlsx."),
]
Threads = Annotated[int | None, Option(metavar="N", help="Threads to use. [default: all cores]")]
Measure = Annotated[str, Option(metavar="NAME", help="jaccard, cosine, dice or overlap.")]
Customers = Annotated[
    list[str] | None, Option(metavar="ID", help="Only for this customer. Repeatable.")
]
Basket = Annotated[str | None, Option(metavar="P,Q", help="For a new basket of these products.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Recall = Annotated[float, Option(metavar="SHARE", help="The share that LSH must find.")]

_READING = {
    "layout": ("NAME", f"{', '.join(LAYOUTS)}. [default: auto]"),
    "customer_column": ("NAME", "The column of customers."),
    "product_column": ("NAME", "The column of products."),
    "name_column": ("NAME", 'The column of product names, or "" for none.'),
    "date_column": ("NAME", 'The column of dates, or "" for none.'),
    "quantity_column": ("NAME", 'The column of quantities, or "" for none.'),
    "since": ("DATE", "Only purchases from this day on, such as 2024-01-31."),
    "until": ("DATE", "Only purchases up to and including this day."),
    "leave_out": ("P,Q", "Ids that are not products, such as postage."),
    "date_order": ("dmy|mdy", "Whether 01/02/2024 has the day or the month first."),
    "decimal_mark": (".|,", "The decimal mark of quantities."),
    "encoding": ("NAME", "The encoding of a text file, such as cp1252."),
    "sheet": ("NAME", "The sheet of a workbook. Repeatable."),
    "query": ("SQL", "The query to run on a database."),
}


_ENGINE = {
    "engine": ("NAME", "threads or spark. [default: threads]"),
    "master": ("URL", "Spark's master, such as spark://host:7077 or yarn."),
    "remote": ("URL", "A Spark Connect server, such as sc://host:15002."),
    "block_purchases": ("N", "The most purchases in one Spark task. [default: 20000000]"),
}
_KINDS = {"sheet": list[str] | None, "block_purchases": int | None}
# By the name of a command's ** parameter.
_SHARED = {"reading": _READING, "engine": _ENGINE, "batch": _ENGINE | _READING}


def shared_parameters(group: str) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[_KINDS.get(name, str | None), Option(metavar=metavar, help=text)],
        )
        for name, (metavar, text) in _SHARED[group].items()
    ]
