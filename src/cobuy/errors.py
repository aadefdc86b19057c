"""The errors that a caller can mend. Anything else that is raised is a fault in cobuy."""

from importlib.util import find_spec
from numbers import Integral


class CobuyError(ValueError):
    """Bad input or usage. The message names the cause and what to do about it."""


class TooLargeError(CobuyError):
    """The result would not fit in memory, on the disk or in the file format."""


def whole_number(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise CobuyError(f"{name} must be a whole number from {least}, not {value!r}.")
    return int(value)


def need_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise CobuyError(f'{purpose} needs an extra: pip install "cobuy[{extra}]".')
