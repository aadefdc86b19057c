"""Whole commands on generated shops: python dev.py benchmark scale [MILLIONS...] [JOB...]

The catalogue grows with the shop: one product for every 20 customers.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from common import SCRATCH

OUT = SCRATCH / "scale-out.parquet"
JOBS = {
    "generate": [],
    "read": ["inspect"],
    "pairs": ["pairs", "-t", "0.8", "-o", OUT],
    "top-20": ["similar", "-o", OUT],
    "top-20-lsh": ["similar", "--method", "lsh", "--recall", "0.9", "-o", OUT],
    "recommend": ["recommend", "-o", OUT],
}


def run(job: str, purchases: int, *more: str) -> tuple[float, int, str]:
    """Seconds, peak bytes and what it said."""
    shop, customers = SCRATCH / f"scale-{purchases}.parquet", purchases // 10
    making = ["generate", "--customers", customers, "--products", customers // 20, "-o"]
    command = [sys.executable, "-m", "cobuy", *map(str, JOBS[job] or making), shop, *more]
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    said = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    assert not status, said
    OUT.unlink(missing_ok=True)
    return time.perf_counter() - began, usage.ru_maxrss * 1024, said


def plot(table: pl.DataFrame, path: Path) -> None:
    figure = Figure((7, 3.8), layout="constrained")
    axes = figure.subplots()
    for (job,), own in table.sort("purchases").group_by("job", maintain_order=True):
        axes.loglog(own["purchases"], own["seconds"], "o--" if "lsh" in job else "o-", label=job)
    axes.set(xlabel="purchases", ylabel="seconds, whole command")
    figure.legend(loc="outside right center")
    figure.savefig(path, dpi=90)


def main() -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    millions = [int(word) for word in sys.argv[1:] if word.isdigit()] or [1, 10, 100]
    jobs = ["generate", *([word for word in sys.argv[1:] if not word.isdigit()] or list(JOBS)[1:])]
    # The first two runs compile.
    start_up = {job: [run(job, size) for size in (10**6, 5000, 5000)][-1][1] for job in jobs}
    rows = []
    for purchases in (10**6 * each for each in millions):
        for job in jobs:
            seconds, peak, said = run(job, purchases)
            rows.append((job, purchases, seconds, (peak - start_up[job]) / purchases))
            notes = [line for line in said.splitlines() if "LSH" in line or "left" in line]
            print(
                "{:14}{:12,}{:8.1f} s{:6.0f} bytes a purchase".format(*rows[-1]), *notes, flush=True
            )
            if purchases == 10**7 and job in ("read", "pairs", "top-20"):
                print(f"{'':14}one thread: {run(job, purchases, '--threads', '1')[0]:6.1f} s")
    table = pl.DataFrame(rows, ["job", "purchases", "seconds", "bytes"], orient="row")
    plot(table, SCRATCH / "scale.png")


if __name__ == "__main__":
    main()
