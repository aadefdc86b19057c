"""Sets up a private environment in this folder, and runs one task in it.

python dev.py example              recommendations and a report for the example shop
python dev.py test [ARGUMENTS]     the tests; arguments go to pytest
python dev.py check                ruff and mypy
python dev.py benchmark [JOB...]   cobuy beside its peers, in an environment of their own
python dev.py quality [NAME...]    the same, for the accuracy of recommendations
python dev.py cluster              the same, on Spark
python dev.py live                 the same, for the store and its server
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLE = "examples/shop.csv"
PINS = ("pyproject.toml", "constraints.txt", "benchmarks/peers.txt")


def call(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=HERE):
        sys.exit(status)


def environment(name: str, *wanted: str) -> Path:
    """The Python of an environment that holds what is wanted."""
    folder = HERE / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    pins = b"".join((HERE / file).read_bytes() for file in PINS) + " ".join(wanted).encode()
    stamp = folder / f"installed-{hashlib.sha256(pins).hexdigest()[:12]}"
    if not stamp.exists():
        print(f"Installing into {name} ...", file=sys.stderr)
        venv.create(folder, with_pip=True)
        call(python, "-m", "pip", "install", "-q", "-c", "constraints.txt", *wanted)
        call(python, "-m", "compileall", "-q", "src")
        stamp.touch()
    return python


def main(task: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("cobuy needs Python 3.11 or later.")
    if task == "example":
        python = environment(".venv", "-e", ".[report]")
        call(python, "-m", "cobuy", "recommend", EXAMPLE, "-n", "3", *arguments)
        call(python, "-m", "cobuy", "report", EXAMPLE, "-o", "report.html")
    elif task == "test":
        call(environment(".venv", "-e", ".[dev]"), "-m", "pytest", *arguments)
    elif task == "check":
        python = environment(".venv", "-e", ".[dev]")
        call(python, "-m", "ruff", "check", ".")
        call(python, "-m", "ruff", "format", "--check", ".")
        call(python, "-m", "mypy")
        call(python.with_name("lint-imports"), "--no-cache", "--no-logo")
    elif task in ("benchmark", "quality", "cluster", "live"):
        python = environment(".venv-benchmark", "-e", ".[dev]", "-r", "benchmarks/peers.txt")
        call(python, f"benchmarks/{'compare' if task == 'benchmark' else task}.py", *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
