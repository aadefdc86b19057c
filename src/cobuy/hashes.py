"""Hashes of a column's values."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cobuy.kernels.arrays import Array
from cobuy.kernels.hashing import hash_numbers, hash_texts

BLOCK = 1 << 17


def hashed_blocks(column: pl.Series) -> Iterator[tuple[pl.Series, Array]]:
    """Each block with two words of hash a row. Those of text are the same on every machine."""
    for chunk in column.get_chunks():
        for start in range(0, len(chunk), BLOCK):
            block = chunk.slice(start, BLOCK)
            hashes = np.empty((len(block), 2), np.uint64)
            if column.dtype == pl.String:
                _hash_text(block, hashes)
            elif column.dtype in (pl.Int64, pl.Int32, pl.Date):
                numbers = block.to_physical()
                numbers = numbers.fill_null(0) if numbers.has_nulls() else numbers
                hash_numbers(numbers.to_numpy().astype(np.int64), hashes)
            else:
                hashes[:, 0], hashes[:, 1] = block.hash(1), block.hash(2)
            if block.has_nulls():
                hashes[block.is_null().to_numpy()] = 0
            yield block, hashes


def _hash_text(block: pl.Series, hashes: Array) -> None:
    text = block.to_arrow(compat_level=pl.CompatLevel.newest())
    _, views, *buffers = text.buffers()
    words = np.frombuffer(views, np.uint64, 2 * len(block), 16 * text.offset)
    words.flags.writeable = False  # one type, whatever Arrow says, is one compilation
    addresses = np.array([buffer.address for buffer in buffers], np.int64)
    hash_texts(words.reshape(-1, 2), addresses, hashes)


def id_hashes(ids: pl.Series) -> Array:
    """A word for each id, by how it is written, and so the same in every file and process."""
    blocks = [hashes[:, 0] for _, hashes in hashed_blocks(ids.cast(pl.String))]
    return np.concatenate([np.empty(0, np.uint64), *blocks])


def sample_of(ids: pl.Series, count: int) -> Array:
    """The places of the ids with the least hashes, in that order: the same on every engine."""
    hashes = id_hashes(ids)
    least = np.argpartition(hashes, count)[:count] if count < len(ids) else np.arange(len(ids))
    return np.asarray(least[np.argsort(hashes[least])])
