"""The command, in processes of its own."""

import contextlib
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest

import cobuy
from cobuy import progress
from shops import S

pytestmark = pytest.mark.slow

COBUY = [sys.executable, "-m", "cobuy"]
LOG = "customer,product\n" + "".join(f"{c},{p}\n" for c in S for p in sorted(S[c]))
PAIRS = "customer_a,customer_b,similarity,shared\nA,B,0.75,3\nA,C,0.5,2\n"
ENDLESS = "1 2 3\n" * 30_000  # 450 million pairs


def on_a_terminal(*arguments, until=None):
    """What a terminal shows. Once it shows `until`, press Ctrl-C."""
    ours, theirs = pty.openpty()
    command = [*COBUY, *map(str, arguments)]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
                if until and until.encode() in shown:
                    process.send_signal(signal.SIGINT)
                    until = None
    os.close(ours)
    return shown.decode(), process.returncode


def test_a_pipe_gets_csv_and_the_summary_goes_elsewhere(run, save):
    done = run("pairs", save(LOG))
    assert (done.returncode, done.stdout) == (0, PAIRS)
    assert "5 customers, 7 products, 13 purchases" in done.stderr


def test_count_and_standard_input(run):
    assert run("pairs", "-", "-t", "40%", "--count", input=LOG).stdout == "3\n"


def test_options_reach_the_job(run, save):
    done = run("similar", save(LOG), "-k", 1, "--customer", "D", "--customer", "A")
    assert done.stdout.splitlines()[1:] == ["D,1,A,0.25,1", "A,1,B,0.75,3"]
    done = run("recommend", save(LOG), "--basket", "a,b,c", "-t", 0.5, "--exclude", "d")
    assert done.stdout.splitlines()[1].startswith(",1,e,0.5,")


def test_a_terminal_gets_the_top_rows(save):
    shown, status = on_a_terminal("pairs", save("1 2 3\n" * 100, "shop.dat"), "--layout", "baskets")
    assert status == 0
    assert "The first 20 of 4,950 pairs" in shown
    assert shown.count("1.000") == 20


def test_ids_cannot_steer_the_terminal(save):
    shown, _ = on_a_terminal("pairs", save("customer,product\n\x1b[2J[red]x,a\ny,a\n"))
    assert "[2J[red]x" in shown
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, ["pairs"], "There is no file"),
        ("", ["pairs"], "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20, ["pairs"], "binary"),
        (b"\x1f\x8b\x08\x00 cut short", ["pairs"], "Cannot read"),
        (b"PAR1 cut short", ["pairs"], "Cannot read"),
        (LOG, ["similar", "--customer", "Z"], "Unknown customer 'Z'"),
        (LOG, ["pairs", "-t", "0"], "above 0"),
        (LOG, ["pairs", "-t", "1.5"], "at most 1"),
        (LOG, ["similar", "-k", "many"], "-k"),
        (LOG, ["pairs", "--nonsense"], "--nonsense"),
        (LOG, ["pairs", "-o", "out.doc"], "must end in"),
        (LOG, ["pairs", "-o", "nowhere/out.csv"], "no folder"),
        (LOG, ["pairs", "-o", "shop.csv"], "is an input"),
    ],
    ids=lambda value: value[:15] if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message(run, save, tmp_path, content, arguments, message):
    old = save("old", "out.csv")
    if content is not None:
        save(content)
    done = run(arguments[0], "shop.csv", "-o", old, *arguments[1:])
    errors = [line for line in done.stderr.splitlines() if not line.startswith(("Read", "Comp"))]
    assert (done.returncode, done.stdout, len(errors)) == (2, "", 1)
    assert message in errors[0]
    assert old.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} <= {"shop.csv", "out.csv"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_interrupted_run_harms_nothing(save, tmp_path, stop, name):
    old, shop = save("old", name), save(ENDLESS[:90_000], "shop.dat")
    with subprocess.Popen([*COBUY, "pairs", shop, "--layout", "baskets", "-o", old]) as process:
        while process.poll() is None and not any(p.stat().st_size for p in tmp_path.glob(".*")):
            time.sleep(0.005)
        process.send_signal(stop)
    assert process.returncode == 130
    assert old.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [old, shop]


def test_long_work_shows_progress_and_stops_on_ctrl_c(save, tmp_path):
    shop, target = save(ENDLESS, "shop.dat"), tmp_path / "out.parquet"
    arguments = ("pairs", shop, "--layout", "baskets", "-o", target)
    assert on_a_terminal(*arguments, until="Finding pairs")[1] == 130
    assert list(tmp_path.iterdir()) == [shop]


def test_a_reader_that_leaves_early_is_no_error(save):
    command = [*COBUY, "pairs", save(ENDLESS, "shop.dat"), "--layout", "baskets"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


@pytest.mark.parametrize("arguments", [["-c", "import cobuy"], ["-m", "cobuy", "--help"]])
def test_starting_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.split()[-1] for line in lines}
    assert "cobuy.errors" in loaded
    assert not loaded & {"numba", "polars", "numpy"}


def test_nowhere_to_write_a_cache(run, save, tmp_path):
    """A file in each folder's place stops even root, whom permissions do not."""
    installed = tmp_path / "site" / "cobuy"
    shutil.copytree(Path(cobuy.__file__).parent, installed, ignore=lambda *_: ["__pycache__"])
    (installed / "kernels" / "__pycache__").touch()
    environment = {"HOME": str(save("", "home")), "PYTHONPATH": str(installed.parent)}
    done = run("pairs", save(LOG), env=environment)
    assert done.stdout == PAIRS
    assert "Compiling" in done.stderr
    assert "NUMBA_CACHE_DIR" in done.stderr


FORKING = """
import os, sys
import polars as pl
{before}
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
import cobuy
try:
    print(cobuy.count_pairs(sys.argv[1]))
except cobuy.CobuyError as error:
    print(error)
"""


@pytest.mark.parametrize(
    "before", ["", "pl.read_csv(sys.argv[1])", "import cobuy; cobuy.pairs(sys.argv[1])"]
)
def test_a_forked_child_works_or_says_what_to_do(save, before):
    command = [sys.executable, "-c", FORKING.format(before=before), save(LOG)]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert printed == "2\n" or (before and '"spawn"' in printed)


def test_generate(run, tmp_path):
    run("generate", "--customers", 50, "--seed", 3, "-o", "shop.parquet")
    assert pl.read_parquet(tmp_path / "shop.parquet").equals(cobuy.generate(50, seed=3))


def test_long_work_says_once_how_long_it_will_take(monkeypatch, caplog):
    monkeypatch.setattr("cobuy.progress.monotonic", iter(range(0, 600, 6)).__next__)
    reached = progress.reporter("Counting", 103)
    for done in range(1, 50):
        reached(done)
    assert caplog.messages == ["Counting: about 10 minutes left."]
