"""Run cobuy and its peers side by side, each in its own process, and check that they agree."""

import argparse
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import exact_jobs
import hamming_jobs
import sketch_jobs
from common import SCRATCH

JOBS = exact_jobs.JOBS | sketch_jobs.JOBS | hamming_jobs.JOBS
_RUNS, _PATIENCE_SECONDS = 9, 5


def measure(job: str, name: str) -> None:
    """The median of several runs after a first, which loads and compiles."""
    contender = JOBS[job].contenders[name]
    prepared, times = contender.prepare(), []
    Path("/proc/self/clear_refs").write_text("5")  # the peak so far belongs to the preparation
    while len(times) < 2 or (len(times) <= _RUNS and sum(times[1:]) < _PATIENCE_SECONDS):
        result, began = None, time.perf_counter()
        result = contender.run(prepared)
        times.append(time.perf_counter() - began)
        if len(times) == 1:
            status = Path("/proc/self/status").read_text()
            own = int(status.partition("VmHWM:")[2].split()[0])
            child = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
            peak = (child if isinstance(result, subprocess.CompletedProcess) else own) / 1024
    remark = contender.remark and contender.remark(result)
    print(json.dumps([statistics.median(times[1:]), peak, contender.digest(result), remark]))


def compare(job: str) -> bool:
    print(f"\n{JOBS[job].title}\n{'':22}{'seconds':>9}{'peak MB':>9}{'÷ cobuy':>9}  answer")
    ours, all_agree = None, True
    for name in JOBS[job].contenders:
        command = [sys.executable, __file__, job, "--only", name]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            print(f"{name:22}failed with status {done.returncode}: {done.stderr[-300:]}")
            return False
        seconds, peak, digest, remark = json.loads(done.stdout.splitlines()[-1])
        ours = ours or (seconds, digest)
        tolerance = JOBS[job].tolerance
        agrees = bool(remark) or all(
            math.isclose(*both, rel_tol=tolerance) for both in zip(digest, ours[1], strict=True)
        )
        verdict = "" if name == "cobuy" else ", agrees" if agrees else ", DIFFERS"
        verdict = f", {remark}" if remark else verdict
        figures = f"{seconds:9.3f}{peak:9.0f}{seconds / ours[0]:9.2f}"
        print(f"{name:22}{figures}  {digest[0]:,} rows{verdict}", flush=True)
        all_agree &= agrees
    return all_agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"start of a name: {', '.join(JOBS)}")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if "COBUY_DATA" not in os.environ:
        parser.error("set COBUY_DATA to the folder of public data sets (see docs/benchmarks.md)")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    if arguments.only:
        measure(arguments.jobs[0], arguments.only)
        return
    chosen = [job for job in JOBS if job.startswith(tuple(arguments.jobs) or "")]
    if not chosen:
        parser.error(f"no such job; choose from {', '.join(JOBS)}")
    agreed = [compare(job) for job in chosen]
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
