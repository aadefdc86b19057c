"""Writes the table and the plot of docs/hamming.md."""

import numpy as np
from matplotlib.figure import Figure

import cobuy
from cobuy.fuzzy.plans import ALGORITHMS
from common import HERE

strings = np.random.default_rng(0).random((20_000, 20)) < 0.5
figure = Figure((9, 3.6), layout="constrained")
for distance, axes in zip((1, 2), figure.subplots(1, 2, sharex=True, sharey=True), strict=True):
    for name in ALGORITHMS:
        if name != "hamming-code" or distance == 1:
            costs = cobuy.hamming_costs(strings, distance, algorithm=name)
            print(
                f"| {distance} | {name} |", *(f"{p:,} / {c:,} |" for *_, p, c in costs[1:].rows())
            )
            axes.loglog(*costs["predicted"][1:3], "ko", fillstyle="none", markersize=10)
            axes.loglog(*costs["counted"][1:3], "C0o")
            axes.annotate(name, tuple(costs["counted"][1:3]), (8, 2), textcoords="offset points")
    axes.set(title=f"distance {distance}", xlabel="C: keys sent", xlim=(1e4, 2e7), ylim=(1e3, 1e9))
figure.axes[0].set(ylabel="R: comparisons")
figure.axes[1].legend(["predicted", "counted"])
figure.savefig(HERE.parent / "docs" / "images" / "hamming-costs.png", dpi=90)
