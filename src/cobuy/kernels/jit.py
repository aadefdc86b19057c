"""The one place that holds Numba's options."""

import hashlib
import logging
from collections.abc import Callable
from importlib.resources import files
from typing import Any, cast

import numba

# Without the runtime there is no reference counting on arrays, which would dominate short loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# Numba's cache watches only a kernel's own file, yet kernels call helpers in other files.
_SOURCES_DIGEST = hashlib.sha256(
    b"".join(sorted(f.read_bytes() for f in files(__package__).iterdir() if f.name.endswith(".py")))
).hexdigest()[:8]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk where a folder is writable."""
    function.__qualname__ += f"_{_SOURCES_DIGEST}"
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        compiled = numba.njit(**_OPTIONS)(function)
        _notice.cached = False
    else:
        # Before it loads a kernel, Numba imports all of its compiler, and SciPy if that is there.
        # That takes a third of a second, and code that never allocates needs none of it.
        cache = compiled._cache
        cache.load_overload = getattr(cache, "_load_overload", cache.load_overload)
    return cast(Function, compiled)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, into each of its callers."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


class _CompileNotice(numba.core.event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow. Loading from the cache raises no event."""

    cached = True
    said = False

    def on_start(self, event: Any) -> None:
        if self.said or not event.data["dispatcher"].py_func.__module__.startswith(__package__):
            return
        self.said = True
        logging.getLogger("cobuy").warning(
            "Compiling cobuy's kernels for this machine, which takes some seconds. %s",
            "Later runs reuse them."
            if self.cached
            else "Set NUMBA_CACHE_DIR to a writable folder to keep them for later runs.",
        )

    def on_end(self, event: Any) -> None:
        """Numba requires this method; the end of a compilation needs no word."""


_notice = _CompileNotice()
numba.core.event.register("numba:compile", _notice)
