import os
import shutil
import sqlite3
import subprocess
import tempfile
from datetime import date
from pathlib import Path

import pytest

import cobuy

pytest.importorskip("connectorx")

PASSWORD = "tr0ub4dor"
TABLE = """
CREATE TABLE sales (customer_id INTEGER, sku VARCHAR(9), quantity NUMERIC(9, 2), order_date DATE);
INSERT INTO sales VALUES (7, '0042', 1, '2024-03-01'), (8, '5', 1.5, '2024-03-02'),
    (8, '6', 1, '2024-03-02'), (8, '6', -1, '2024-03-03'), (NULL, '5', 1, '2024-03-04');
"""
ROWS = [(7, "0042", date(2024, 3, 1)), (8, "5", date(2024, 3, 2))]
QUERY = "SELECT * FROM sales;"


@pytest.fixture(scope="module")
def postgres(free_port):
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not any(found):
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(next(filter(None, found))).resolve().parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def call(program, *arguments, given=None):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, input=given, text=True)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        call("initdb", "-U", "shop", "-A", "scram-sha-256", "--pwfile", "password", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder}"
        call("pg_ctl", "-o", options, "-l", "log", "-w", "start")
        try:
            url = f"postgresql://shop:{PASSWORD}@127.0.0.1:{port}/postgres"
            subprocess.run([programs / "psql", url, "-c", TABLE], check=True)
            yield url
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


def test_sqlite(tmp_path):
    sqlite3.connect(tmp_path / "shop.db").executescript(TABLE.replace("NUMERIC", "REAL")).close()
    assert cobuy.read(f"sqlite:///{tmp_path}/shop.db", query=QUERY).to_frame().rows() == ROWS
    with pytest.raises(cobuy.CobuyError, match="--query"):
        cobuy.read(tmp_path / "shop.db")
    with pytest.raises(cobuy.CobuyError, match="no such table"):
        cobuy.read(f"sqlite:///{tmp_path}/shop.db", query="SELECT * FROM missing")


@pytest.mark.slow
def test_postgres(postgres):
    assert cobuy.read(postgres, query=QUERY).to_frame().rows() == ROWS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "query", "status"),
    [
        (("", ""), QUERY, 0),
        (("", ""), "SELECT * FROM nothing", 2),
        (("", ""), "", 2),
        (("postgresql", "gopher"), QUERY, 2),
        (("postgresql://", "postgresql:/"), QUERY, 2),
        (("postgresql://", "postgresql:/"), "", 2),
        (("postgresql://", "jdbc:postgresql://"), "", 2),
        (("@127.0.0.1:", "@127.0.0.1:x"), QUERY, 2),
        ((PASSWORD, f"{PASSWORD}2"), QUERY, 2),
    ],
)
def test_a_password_is_never_printed(postgres, run, change, query, status):
    done = run("recommend", postgres.replace(*change), "--query", query)
    assert done.returncode == status
    assert PASSWORD not in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
