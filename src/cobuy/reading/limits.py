"""Limits on input, far above real use, so that a wrong or damaged file is refused quickly."""

from cobuy.errors import CobuyError

LINE_BYTES = 32 << 20
COLUMNS = 100_000
SHEET_CELLS = 100_000_000
ALWAYS_UNPACKED = 256 << 20
PACKING_RATIO = 200


def check_columns(count: int, name: str) -> None:
    if count > COLUMNS:
        raise CobuyError(f"{name} has {count:,} columns, and the limit is {COLUMNS:,}.")


def check_unpacked(size: int, packed: int, free_memory: int, name: str) -> None:
    if size > (room := min(max(ALWAYS_UNPACKED, PACKING_RATIO * packed), free_memory // 2)):
        raise CobuyError(
            f"{name} unpacks to more than {room >> 20:,} MB, which is past the limit for its size "
            "or for the free memory. If that is right, unpack it first."
        )
