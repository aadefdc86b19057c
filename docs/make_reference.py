"""Writes commands.md and python.md from the code: python dev.py reference"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

import cobuy
from cobuy.cli import app
from cobuy.cli.options import shared_parameters

MADE = "Made from the code by `python dev.py reference`.\n"
SHARED = {group: [p.name for p in shared_parameters(group)] for group in ("reading", "engine")}


def _leaves(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, below in getattr(command, "commands", {}).items():
        yield from _leaves(below, f"{name} {word}")


def _table(parameters: list[Any]) -> str:
    def row(p: Any) -> str:
        names = ", ".join(sorted(p.opts, key=len)) if p.param_type_name == "option" else ""
        written = f"{names} {p.metavar or ''}".strip().replace("|", r"\|")
        default = "" if p.default is None or p.default is False else f" [default: {p.default}]"
        return f"| `{written}` | {p.help}{default} |\n"

    return "| Give | For |\n|---|---|\n" + "".join(map(row, parameters))


def commands() -> str:
    parts, leaves = ["# Commands\n", MADE], dict(_leaves(typer.main.get_command(app), "cobuy"))
    for name, command in leaves.items():
        names = {p.name for p in command.params}
        groups = [group for group in SHARED if names.issuperset(SHARED[group])]
        own = [p for p in command.params if not any(p.name in SHARED[group] for group in groups)]
        links = " and ".join(f"[{group}](#{group}-options)" for group in groups)
        also = f" It also takes the {links} options." if groups else ""
        parts += [f"## {name}\n", f"{command.help}{also}\n", _table(own)]
    for group, names in SHARED.items():
        shared = [p for p in leaves["cobuy pairs"].params if p.name in names]
        parts += [f"## {group.title()} options\n", _table(shared)]
    return "\n".join(parts)


def _entry(name: str, thing: Any) -> str:
    call = ""
    if inspect.isfunction(thing) or thing in (cobuy.Store, cobuy.Settings):
        given = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
        call = str(inspect.Signature([p.replace(annotation=p.empty) for p in given]))
    text = inspect.getdoc(thing) or ""
    # A dataclass without a docstring gets its signature as one.
    return f"### `{name}{call}`\n" + ("" if re.match(r"\w+\(|$", text) else f"\n{text}\n")


def python() -> str:
    parts = [
        "# Python\n",
        MADE,
        "A `source` is `Purchases`, or [anything that `read` takes](input.md). Tables are Polars\n"
        "frames. A [command's](commands.md) `--some-option` is the keyword `some_option`.\n",
    ]
    for module in (cobuy, cobuy.store, cobuy.minhashmr):
        parts.append(f"## {module.__name__}\n")
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            thing = getattr(module, name)
            if module is not cobuy and name in cobuy.__all__ and inspect.isclass(thing):
                continue
            parts.append(_entry(name, thing))
            for method, body in vars(thing).items() if inspect.isclass(thing) else ():
                if method in METHODS.get(name, "").split():
                    parts.append(_entry(f"{name}.{method}", body))
    return "\n".join(parts)


METHODS = {
    "Model": "recommend",
    "Purchases": "summary to_frame",
    "Settings": "save",
    "Signatures": "estimate merge save to_frame",
    "Store": "add forget info similar recommend refresh close",
}

if __name__ == "__main__":
    for page in (commands, python):
        Path(__file__).with_name(f"{page.__name__}.md").write_text(page(), "utf-8")
