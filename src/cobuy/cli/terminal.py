"""Messages and the progress bar, on standard error."""

import contextlib
import logging
import re
import sys
import threading
from collections.abc import Iterator
from typing import Any

from cobuy import progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_QUIET_SECONDS = 0.5


def printable(text: str) -> str:
    """Text from a file must not move the cursor or recolour the terminal."""
    return _CONTROL.sub(" ", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show(report: object) -> None:
    print("\n".join(map(printable, str(report).split("\n"))))


class _Sayer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def start_logging() -> None:
    logger = logging.getLogger("cobuy")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Sayer())


@contextlib.contextmanager
def progress_bar() -> Iterator[None]:
    """Shown on a terminal, once the work has lasted a moment."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    current: dict[str, Any] = {"task": None, "id": bar.add_task("Working", total=None)}

    def show(task: str, done: int, total: int) -> None:
        if task != current["task"]:
            bar.reset(current["id"], description=task)
            current["task"] = task
        bar.update(current["id"], completed=done, total=total)

    timer, token = threading.Timer(_QUIET_SECONDS, bar.start), progress.watcher.set(show)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        progress.watcher.reset(token)
        if bar.live.is_started:
            bar.stop()
