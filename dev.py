"""Sets up a private environment in this folder, and runs one task in it.

python dev.py example             recommendations and a report for the example shop
python dev.py test [ARGUMENTS]    the tests; arguments go to pytest
python dev.py oldest [ARGUMENTS]  the same, on the oldest dependencies that are declared
python dev.py newest [ARGUMENTS]  the same, on the newest
python dev.py check               ruff, mypy and the layers of imports
python dev.py reference           writes the reference pages from the code
python dev.py benchmark [NAME] [ARGUMENTS]
                                  runs benchmarks/NAME.py, with the peers in another environment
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
BENCHMARKS = ("quality", "sweep", "scale", "cluster", "live", "hamming_costs")
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"


def call(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=HERE):
        sys.exit(status)


def environment(name: str, *wanted: str) -> Path:
    """The Python of an environment that holds what is wanted."""
    folder, python = HERE / name, HERE / name / PYTHON
    pins = b"".join((HERE / file).read_bytes() for file in PINS) + " ".join(wanted).encode()
    stamp = folder / f"installed-{hashlib.sha256(pins).hexdigest()[:12]}"
    if not stamp.exists():
        print(f"Installing into {name} ...", file=sys.stderr)
        venv.create(folder, with_pip=True)
        call(python, "-m", "pip", "install", "-q", "-c", "constraints.txt", *wanted)
        call(python, "-m", "compileall", "-q", "src")
        stamp.touch()
    return python


def unpinned(name: str, resolution: str) -> Path:
    """Only cobuy's own dependencies go to the end of their range, and not the test tools."""
    venv.create(HERE / name, with_pip=True, clear=True)
    python = HERE / name / PYTHON
    call(python, "-m", "pip", "install", "-q", "uv")
    install = (python, "-m", "uv", "pip", "install", "-q")
    database = ",db" if sys.version_info < (3, 15) else ""  # connectorx has no build for 3.15
    call(*install, "--resolution", resolution, "-e", f".[report,serve,spark{database}]")
    call(*install, "-e", ".[dev]")
    return python


def main(task: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 14):  # noqa: UP036
        sys.exit("cobuy needs Python 3.14 or later.")
    if task == "example":
        python = environment(".venv", "-e", ".[report]")
        call(python, "-m", "cobuy", "recommend", EXAMPLE, "-n", "3", *arguments)
        call(python, "-m", "cobuy", "report", EXAMPLE, "-o", "report.html")
    elif task == "test":
        call(environment(".venv", "-e", ".[dev]"), "-m", "pytest", *arguments)
    elif task in ("oldest", "newest"):
        python = unpinned(f".venv-{task}", "lowest-direct" if task == "oldest" else "highest")
        call(python, "-m", "pytest", *arguments)
    elif task == "check":
        python = environment(".venv", "-e", ".[dev]")
        call(python, "-m", "ruff", "check", ".")
        call(python, "-m", "ruff", "format", "--check", ".")
        call(python, "-m", "mypy")
        call(python.with_name("lint-imports"), "--no-cache", "--no-logo")
    elif task == "reference":
        call(environment(".venv", "-e", ".[dev]"), "docs/make_reference.py")
    elif task == "benchmark":
        python = environment(".venv-benchmark", "-e", ".[dev]", "-r", "benchmarks/peers.txt")
        named = arguments and arguments[0] in BENCHMARKS
        name, *rest = arguments if named else ("compare", *arguments)
        call(python, f"benchmarks/{name}.py", *rest)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
