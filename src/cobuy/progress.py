"""Lets long work say how far it is, without knowing who listens."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from time import monotonic

type Watcher = Callable[[str, int, int], None]

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)

_FORECAST_AFTER, _WORTH_SAYING = 10, 90  # seconds


def report(task: str, done: int, total: int) -> None:
    if listener := watcher.get():
        listener(task, done, total)


def reporter(task: str, total: int) -> Callable[[int], None]:
    """Also logs the time left, once and early, for those who see no progress bar."""
    began: float | None = None
    first, said = 0, False

    def reached(done: int) -> None:
        nonlocal began, first, said
        report(task, done, total)
        if began is None:  # the first step may have compiled
            began, first = monotonic(), done
        elif not said and (spent := monotonic() - began) > _FORECAST_AFTER:
            said, left = True, spent * (total - done) / (done - first)
            if left > _WORTH_SAYING:
                logging.getLogger("cobuy").warning("%s: about %.0f minutes left.", task, left / 60)

    return reached
