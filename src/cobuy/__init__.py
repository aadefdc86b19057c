"""Find customers who buy alike, and recommend products from them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cobuy import forks as forks  # its hook must be in place before any fork
from cobuy.errors import CobuyError as CobuyError
from cobuy.errors import TooLargeError as TooLargeError
from cobuy.options import ReadOptions as ReadOptions

if TYPE_CHECKING:
    from cobuy import minhashmr as minhashmr
    from cobuy import store as store
    from cobuy.api import audience as audience
    from cobuy.api import count_pairs as count_pairs
    from cobuy.api import evaluate as evaluate
    from cobuy.api import generate as generate
    from cobuy.api import hamming as hamming
    from cobuy.api import iter_pairs as iter_pairs
    from cobuy.api import lookalikes as lookalikes
    from cobuy.api import pairs as pairs
    from cobuy.api import recommend as recommend
    from cobuy.api import segments as segments
    from cobuy.api import similar as similar
    from cobuy.inputs import read as read
    from cobuy.inspecting import inspect as inspect
    from cobuy.jobs import fit as fit
    from cobuy.jobs import hamming_costs as hamming_costs
    from cobuy.jobs import report as report
    from cobuy.jobs import signatures as signatures
    from cobuy.model import Model as Model
    from cobuy.purchases import Purchases as Purchases
    from cobuy.recommending.settings import Settings as Settings
    from cobuy.server import serve as serve
    from cobuy.sketches.signatures import Signatures as Signatures
    from cobuy.sketches.signatures import load_signatures as load_signatures
    from cobuy.store.front import Store as Store
    from cobuy.writing.files import write as write

__version__ = "0.1.0"

# These load on first use, so that importing cobuy loads neither Numba nor Polars.
_HOMES = {
    "count_pairs": "api",
    "generate": "api",
    "iter_pairs": "api",
    "pairs": "api",
    "recommend": "api",
    "similar": "api",
    "signatures": "jobs",
    "Signatures": "sketches.signatures",
    "load_signatures": "sketches.signatures",
    "evaluate": "api",
    "lookalikes": "api",
    "audience": "api",
    "fit": "jobs",
    "Model": "model",
    "Settings": "recommending.settings",
    "segments": "api",
    "report": "jobs",
    "hamming": "api",
    "hamming_costs": "jobs",
    "Store": "store.front",
    "serve": "server",
    "inspect": "inspecting",
    "Purchases": "purchases",
    "read": "inputs",
    "write": "writing.files",
}
__all__ = ["CobuyError", "ReadOptions", "TooLargeError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name in ("minhashmr", "store"):
        return import_module(f"cobuy.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'cobuy' has no attribute {name!r}")
    return getattr(import_module(f"cobuy.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
