"""Installs into clean environments outside the checkout, and runs a job from each."""

import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
UV = (sys.executable, "-m", "uv", "--quiet")
SHOP = ROOT / "examples" / "shop.csv"


def call(folder, *command):
    clean = {name: value for name, value in os.environ.items() if "PYTHON" not in name}
    done = subprocess.run(command, cwd=folder, env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installs")
    call(folder, *UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return folder


def install(folder, extra="", source=None):
    """Always at one path, so that the kernels are compiled once for all extras."""
    source = source or next(folder.glob("*.whl")).as_uri()
    if not (folder / "env").exists():
        call(folder, *UV, "venv", "--python", sys.executable, "env")
    wanted = ("--constraint", ROOT / "constraints.txt", f"cobuy[{extra}] @ {source}")
    call(folder, *UV, "pip", "install", "--exact", "--python", "env", *wanted)
    return folder / "env" / "bin" / "cobuy"


def test_a_wheel_runs_the_main_job(folder):
    offers = call(folder, install(folder), "recommend", SHOP, "-n", "2")
    assert len(offers.splitlines()) == 1 + 2 * 500


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_a_git_url_runs_the_main_job(tmp_path):
    offers = call(tmp_path, install(tmp_path, source=f"git+{ROOT.as_uri()}"), "recommend", SHOP)
    assert len(offers.splitlines()) == 1 + 10 * 500


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="connectorx has no build for this Python")
def test_the_extra_db_alone(folder):
    database = sqlite3.connect(folder / "shop.db")
    database.executescript("create table t as select 1 customer, 7 product union select 2, 7")
    database.close()
    source = (f"sqlite://{folder}/shop.db", "--query", "select * from t")
    assert call(folder, install(folder, "db"), "pairs", *source, "--count") == "1\n"


def test_the_extra_report_alone(folder):
    call(folder, install(folder, "report"), "report", SHOP, "-o", "report.html")
    assert "Puppy food" in (folder / "report.html").read_text("utf-8")


def test_the_extra_serve_alone(folder):
    command = install(folder, "serve")
    call(folder, command, "store", "add", "shop.cobuy", SHOP)
    serve = [command, "serve", "shop.cobuy", "--port", "0"]
    with subprocess.Popen(serve, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("/docs" in line for line in server.stderr)
        finally:
            server.terminate()


@pytest.mark.skipif(not shutil.which("java"), reason="Java is not installed")
def test_the_extra_spark_alone(folder):
    count = (install(folder, "spark"), "pairs", SHOP, "--count")
    assert call(folder, *count, "--engine", "spark") == call(folder, *count) != "0\n"
