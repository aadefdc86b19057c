"""Polars' threads do not survive a fork, and a call that waits for them never returns."""

import contextlib
import os
import sys
import threading
from pathlib import Path

from cobuy.errors import CobuyError

_FORKED_WITHOUT_EXEC = 0x40  # a flag of a Linux process
_PROBE_SECONDS = 1.0

_inherited_polars = False
_verdicts: dict[int, bool] = {}


def _note_fork() -> None:
    global _inherited_polars
    _inherited_polars = "polars" in sys.modules


def _may_have_inherited_polars() -> bool:
    # A child that imports cobuy only after the fork has missed the hook below.
    with contextlib.suppress(OSError):
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        return bool(flags & _FORKED_WITHOUT_EXEC)
    return _inherited_polars


def _polars_answers() -> bool:
    import polars as pl

    answered = threading.Event()

    def ask() -> None:
        pl.scan_csv(b"a\n2\n1\n").collect()
        pl.DataFrame({"a": [2, 1], "b": [1, 2]}).sort("a", "b")
        answered.set()

    threading.Thread(target=ask, daemon=True).start()
    return answered.wait(_PROBE_SECONDS)


def refuse_broken_fork() -> None:
    process = os.getpid()
    if process not in _verdicts:
        _verdicts[process] = not _may_have_inherited_polars() or _polars_answers()
    if not _verdicts[process]:
        raise CobuyError(
            "cobuy cannot run in this forked process, because its parent had already used Polars. "
            'Start workers with multiprocessing.get_context("spawn"), or use threads.'
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
