"""The `cobuy` command. Heavy libraries load inside commands, so that --help is instant."""

import contextlib
import io
import os
import signal
import sys
from typing import NoReturn

import typer

from cobuy.cli import campaigns as campaigns  # these declare their commands
from cobuy.cli import commands as commands
from cobuy.cli import live as live
from cobuy.cli import portraits as portraits
from cobuy.cli import thesis as thesis
from cobuy.cli.app import app
from cobuy.cli.terminal import say, start_logging
from cobuy.errors import CobuyError

_BAD_INPUT, _INTERRUPTED = 2, 130


def main() -> NoReturn:
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    start_logging()
    status = _run()
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # An ordinary exit would wait for running kernels, and take long to unload the compiler.
    os._exit(status)


def _run() -> int:
    try:
        return app(prog_name="cobuy", standalone_mode=False) or 0
    except KeyboardInterrupt, typer.Abort:
        return _INTERRUPTED
    except typer.TyperException as error:
        say(f"Error: {error.format_message()}")
    except MemoryError:
        say("Error: There is not enough memory for this input.")
    except (CobuyError, OSError) as error:
        say(f"Error: {error}")
    return _BAD_INPUT
