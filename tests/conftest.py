import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

_QUIET = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=60, **_QUIET)
settings.register_profile("thorough", max_examples=1500, **_QUIET)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("COBUY_DATA"):
        pytest.skip("set COBUY_DATA to the folder of public data sets")
    return Path(os.environ["COBUY_DATA"]).resolve()


@pytest.fixture
def save(tmp_path):
    def save(content, name="shop.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def run(tmp_path):
    """Run the command in its own process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "cobuy", *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", cwd=tmp_path, timeout=200, **options
        )

    return run


@pytest.fixture(scope="session")
def free_port():
    def free_port():
        with socket.create_server(("127.0.0.1", 0)) as server:
            return server.getsockname()[1]

    return free_port


@pytest.fixture(scope="module")
def forest():
    """On a shop small enough for a test, the exact search would always be chosen."""
    with mock.patch("cobuy.sketches.forest._worthwhile_trees", return_value=1000):
        yield
