"""MinHashingMR (Moulakakis, 2012): the original's files, and its map, merge and reduce steps."""

from cobuy.minhashmr.experiments import experiment
from cobuy.minhashmr.parameters import params
from cobuy.minhashmr.steps import run

__all__ = ["experiment", "params", "run"]
