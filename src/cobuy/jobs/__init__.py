"""Each job, from a caller's arguments to its result: mostly a `Table` that has yet to be run."""

from cobuy.generating import generate
from cobuy.jobs.campaigns import audience, evaluate, lookalikes
from cobuy.jobs.distances import hamming, hamming_costs
from cobuy.jobs.offering import fit, recommend
from cobuy.jobs.portraits import report, segments
from cobuy.jobs.searching import pairs, signatures, similar

__all__ = [
    "audience",
    "evaluate",
    "fit",
    "generate",
    "hamming",
    "hamming_costs",
    "lookalikes",
    "pairs",
    "recommend",
    "report",
    "segments",
    "signatures",
    "similar",
]
