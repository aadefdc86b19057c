"""The commands of the store and its server."""

import logging
from typing import Annotated, Any

from typer import Argument, Option

import cobuy
from cobuy.cli.app import command, group
from cobuy.cli.options import Inputs, Threads
from cobuy.cli.terminal import progress_bar, say, show

_commands = group("store", "Keep purchases in one file that follows each change.")

StorePath = Annotated[str, Argument(metavar="STORE", help="The store's file, such as shop.cobuy.")]


@command(among=_commands)
def add(store: StorePath, source: Inputs, threads: Threads = None, **reading: Any) -> None:
    """Add purchases and returns. What the store has already counts once."""
    with progress_bar():
        account = cobuy.store.add(store, source, threads=threads, **reading)
    say(f"{account.rows_summary()}. Added to {store}.")


@command(among=_commands)
def forget(
    store: StorePath, customer: Annotated[list[str], Option(metavar="ID", help="Repeatable.")]
) -> None:
    """Erase a customer, from the file's bytes too."""
    cobuy.store.forget(store, customer)
    say(f"Erased from {store}.")


@command(among=_commands)
def info(store: StorePath) -> None:
    """Show what is in a store."""
    logging.getLogger("cobuy").setLevel(logging.WARNING)
    show(cobuy.store.info(store))


@command()
def serve(
    store: StorePath,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but loopback needs COBUY_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8000,
    refresh_seconds: Annotated[float, Option(metavar="S", help="How long weights may lag.")] = 60,
    threads: Threads = None,
) -> None:
    """Answer over HTTP, and take purchases as they arrive."""
    cobuy.serve(store, host, port, refresh_seconds=refresh_seconds, threads=threads)
