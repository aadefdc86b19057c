"""Hashes of text, the same on every machine. Saved signatures depend on them."""

import numpy as np

from cobuy.kernels.arrays import Array, Word, signed
from cobuy.kernels.bits import folded_product, prefetch_at, word_at
from cobuy.kernels.jit import helper, kernel

_A, _B, _C, _D = np.array(  # the fractions of the square roots of 2, 3, 5 and 7, made odd
    [0x6A09E667F3BCC909, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1], np.uint64
)
_INLINE_BYTES, _AHEAD = 12, 16


@helper
def scramble(word: Word) -> Word:
    """The finishing step of SplitMix64: one to one, and each bit depends on all."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@helper
def _absorb(one: Word, two: Word, x: Word, y: Word) -> tuple[Word, Word]:
    return folded_product(x ^ _A, y ^ one) ^ two, folded_product(x ^ two, y ^ _C) + one


@helper
def _address(buffers: Array, place: Word) -> int:
    return signed(buffers[np.uint32(place)]) + signed(place >> np.uint64(32))


@kernel
def hash_texts(views: Array, buffers: Array, hashes: Array) -> None:
    """Two words of hash for each Arrow string view. `buffers` holds the addresses of their text."""
    for row in range(len(hashes)):
        # The text of sorted ids is scattered.
        if row + _AHEAD < len(hashes) and np.uint32(views[row + _AHEAD, 0]) > _INLINE_BYTES:
            prefetch_at(_address(buffers, views[row + _AHEAD, 1]))
        x, y = views[row, 0], views[row, 1]
        length = signed(np.uint32(x))
        one, two = _B + np.uint64(length) * _A, _D
        if length > _INLINE_BYTES:
            at = _address(buffers, y)
            last = at + length - 8
            while at + 8 < last:
                one, two = _absorb(one, two, word_at(at), word_at(at + 8))
                at += 16
            x, y = word_at(at if at < last else last - 8), word_at(last)
        one, two = _absorb(one, two, x, y)
        hashes[row, 0], hashes[row, 1] = folded_product(one, _D), two


@kernel
def hash_numbers(numbers: Array, hashes: Array) -> None:
    for row in range(len(hashes)):
        hashes[row, 0], hashes[row, 1] = scramble(np.uint64(numbers[row])), _A
