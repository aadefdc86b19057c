"""Lets long work say how far it is, without knowing who listens."""

from collections.abc import Callable
from contextvars import ContextVar

Watcher = Callable[[str, int, int], None]

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def report(task: str, done: int, total: int) -> None:
    if listener := watcher.get():
        listener(task, done, total)
