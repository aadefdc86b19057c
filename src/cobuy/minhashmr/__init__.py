"""MinHashingMR (Moulakakis, 2012): the original's files, and its map, merge and reduce steps."""

from cobuy.minhashmr.experiments import experiment
from cobuy.minhashmr.steps import run
from cobuy.thesis.parameters import params

__all__ = ["experiment", "params", "run"]
