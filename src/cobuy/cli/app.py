"""Declares commands. A command's parameters are only its options: its job has the same names."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Option

import cobuy
from cobuy.cli.options import shared_parameters

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

type Declaration = Callable[..., None]


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
) -> None:
    """Find customers who buy alike, and recommend products from them."""
    if version or not context.invoked_subcommand:
        print(f"cobuy {cobuy.__version__}" if version else context.get_help())
        raise typer.Exit


def group(name: str, text: str) -> typer.Typer:
    commands = typer.Typer(help=text)
    app.add_typer(commands, name=name)
    return commands


def command(
    run: Callable[..., None] | None = None, among: typer.Typer = app
) -> Callable[[Declaration], Declaration]:
    """A ** parameter stands for shared options. `run` gets the command's name and its options."""

    def declare(declared: Declaration) -> Declaration:
        given = inspect.signature(declared).parameters
        parameters = [p for p in given.values() if p.kind != p.VAR_KEYWORD]
        parameters += [
            s for p in given.values() if p.kind == p.VAR_KEYWORD for s in shared_parameters(p.name)
        ]
        body = functools.partial(run, declared.__name__) if run else declared
        wrapper: Any = functools.wraps(declared)(lambda **options: body(**options))
        wrapper.__signature__ = inspect.Signature(parameters)
        wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
        among.command()(wrapper)
        return declared

    return declare


def table_job(name: str, **options: Any) -> None:
    from cobuy.cli.output import run_job

    run_job(name, **options)
