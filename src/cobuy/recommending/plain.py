"""The plain rule: everyone at or above a threshold votes, with their similarity."""

from collections.abc import Callable

import numpy as np

from cobuy.kernels.arrays import Index
from cobuy.kernels.ballots import Recipe, Voters
from cobuy.kernels.measures import Bar
from cobuy.kernels.scoring import match_similarities
from cobuy.kernels.sweeping import Board
from cobuy.recommending.catalogue import Sales, make_recipe, no_links
from cobuy.recommending.offers import Poll
from cobuy.recommending.settings import Settings
from cobuy.search.matching import exact_matcher
from cobuy.search.probes import Probes
from cobuy.search.sets import DistinctSets


def plain_recipe(sales: Sales) -> Recipe:
    recipe = make_recipe(sales, no_links(len(sales.buyers)), Settings(damping=0, trend=0))
    return recipe._replace(fillers=recipe.fillers[:0])


def plain_polls(
    distinct: DistinctSets, index: Index | Board, bar: Bar, probes: Probes
) -> Callable[[], Poll]:
    """Equal customers vote as one, with all their weight."""
    copies, firsts = np.diff(distinct.members.starts), distinct.firsts()

    def new_poll() -> Poll:
        match = exact_matcher(distinct, index, bar, probes.sets)

        def poll(start: int, stop: int) -> Voters:
            rows = probes.rows[start:stop]
            matches = match(rows, np.zeros_like(rows))
            rows, found = rows[: len(matches.starts) - 1], np.diff(matches.starts)
            similarity = np.empty(len(matches.sets))
            match_similarities(matches, distinct.sets, probes.sets, rows, bar.measure, similarity)
            customers = copies[matches.sets]
            if probes.basket is None:
                customers -= matches.sets == np.repeat(rows, found)
            return Voters(
                matches.starts, firsts[matches.sets], customers, customers * similarity, False
            )

        return poll

    return new_poll
