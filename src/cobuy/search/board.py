"""The index of a sweep, and what a sweep would cost."""

import numpy as np

from cobuy.kernels.arrays import SIEVE_WIDTH, Array
from cobuy.kernels.bits import HAS_VECTOR_POPCOUNT
from cobuy.kernels.sweeping import TILE, WORD_ITEMS, Board, SweepScratch, fill_board
from cobuy.search.listing import Listing
from cobuy.search.sets import DistinctSets

# Nanoseconds: for a list entry, and for a set in a word and in a weighted bit.
_ENTRY_COST, _WORD_COST, _BIT_COST = 0.55, 0.035 if HAS_VECTOR_POPCOUNT else 0.16, 0.06
_MOST_BYTES_AN_ITEM = 16


def plan_sweep(distinct: DistinctSets) -> tuple[int, float]:
    """How many words are worth their cost, and the nanoseconds that a pair's overlap then takes."""
    shares = distinct.holders[::-1] / max(len(distinct), 1)
    firsts = np.arange(0, len(shares), WORD_ITEMS)
    if not len(firsts):
        return 0, 0.0
    held, met = np.add.reduceat(shares, firsts), np.add.reduceat(shares * shares, firsts)
    as_word = held * _BIT_COST if distinct.items.weights else -np.expm1(-held) * _WORD_COST
    costs: Array = np.cumsum(np.append(met.sum() * _ENTRY_COST, as_word - met * _ENTRY_COST))
    words = int(costs[: 2 + int(held.sum() * _MOST_BYTES_AN_ITEM / 4)].argmin())
    return words, float(costs[words])


def make_board(distinct: DistinctSets, words: int) -> Board:
    sizes = np.pad(distinct.sets.sizes.astype(np.float32), (0, -len(distinct) % SIEVE_WIDTH))
    first_common = max(len(distinct.holders) - words * WORD_ITEMS, 0)
    no_prefixes = np.zeros(np.diff(distinct.sets.starts).max(initial=0) + 1, np.int64)
    listing = Listing.of(distinct, np.arange(len(distinct)), no_prefixes, first_common)
    bits, holders = (
        np.zeros((words, len(sizes)), np.uint32),
        np.empty(listing.starts[-1], np.uint32),
    )
    board = Board(bits, first_common, listing.starts, holders, sizes)
    listing.fill(lambda rows, places: fill_board(distinct.sets, rows, places, board))
    return board


def sweep_scratch(distinct: DistinctSets, board: Board) -> SweepScratch:
    overlaps = np.zeros(
        len(board.sizes), np.uint16 if distinct.sets.sizes.max(initial=0) < 1 << 16 else np.float64
    )
    return SweepScratch(overlaps, np.empty(len(board.words), np.uint32), np.empty(TILE, np.float32))
