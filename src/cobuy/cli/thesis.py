"""The commands of `cobuy minhashmr`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cobuy.cli.app import command, group
from cobuy.cli.options import Inputs, Seed, Threads
from cobuy.cli.terminal import progress_bar, say

_commands = group("minhashmr", "Run the thesis's MinHashingMR on its own files.")

Folder = Annotated[str, Argument(metavar="DIR", help="The folder that holds datafile.txt.")]


def _step(name: str, **options: Any) -> None:
    from cobuy import minhashmr

    with progress_bar():
        result = getattr(minhashmr, name)(**options)
    written = f"{result:,} pairs to {options['folder']}/output" if name == "run" else result
    say(f"Wrote {options.get('output', written)}.")


@command(_step, _commands)
def params(
    folder: Folder,
    hashes: Annotated[int, Option(metavar="N", help="Hash functions.")] = 100,
    threshold: Annotated[
        int, Option("--threshold", "-t", metavar="PERCENT", help="Least similarity.")
    ] = 50,
    table: Annotated[bool, Option("--table", help="Write values, not a·x + b.")] = False,
    seed: Seed = 0,
) -> None:
    """Write DIR/parameters.txt."""


@command(_step, _commands)
def run(
    folder: Folder,
    mappers: Annotated[int, Option(metavar="N", help="Fragments of the input.")] = 1,
    reducers: Annotated[int, Option(metavar="N", help="Parts of the output.")] = 1,
    threads: Threads = None,
    **engine: Any,
) -> None:
    """Write the similar pairs to DIR/output/part-*, and the time to DIR/time.txt."""


@command(_step, _commands)
def experiment(
    source: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="For tables and plots.")],
    seed: Seed = 0,
    threads: Threads = None,
    **reading: Any,
) -> None:
    """Run the thesis's grid of experiments, and measure its accuracy."""
