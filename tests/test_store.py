import contextlib
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import date
from pathlib import Path
from unittest import mock

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import cobuy
import reference
import test_exports as exports
from cobuy.ids import tie_key, tie_order
from cobuy.store import changes
from shops import S, as_sets

COLUMNS = ["customer", "product", "order", "quantity"]
line = st.tuples(
    st.sampled_from("ABCDEFG"), st.sampled_from("abcdefgh"), st.sampled_from((1, 1, 2, -1))
)


class StoreAgainstADictionary(RuleBasedStateMachine):
    """One store writes and answers. Another only follows the file."""

    def __init__(self):
        super().__init__()
        self.stack, self.orders, self.sent = contextlib.ExitStack(), {}, []
        path = Path(self.stack.enter_context(tempfile.TemporaryDirectory()), "shop.cobuy")
        self.stores = [self.stack.enter_context(cobuy.Store(path)) for _ in range(2)]
        self.stack.enter_context(mock.patch.multiple(changes, _MOST_BATCHES=2, _LEAST_JOURNAL=14))

    def teardown(self):
        self.stack.close()

    def send(self, rows):
        self.stores[0].add(pl.DataFrame(rows, COLUMNS, orient="row"))
        self.orders |= {row[2]: row for row in rows}

    @initialize(lines=st.lists(line, min_size=1, max_size=20))
    def start(self, lines):
        self.add(lines)

    @rule(lines=st.lists(line, min_size=1, max_size=5))
    def add(self, lines):
        rows = [(c, p, len(self.sent) + at, q) for at, (c, p, q) in enumerate(lines)]
        self.sent += rows
        self.send(rows)

    @rule(data=st.data())
    def add_again(self, data):
        self.send(data.draw(st.lists(st.sampled_from(self.sent), min_size=1, unique=True)))

    @precondition(lambda self: self.orders)
    @rule(data=st.data())
    def forget(self, data):
        customer = data.draw(st.sampled_from(list(self.orders.values())))[0]
        self.stores[0].forget(customer)
        self.orders = {order: row for order, row in self.orders.items() if row[0] != customer}

    @rule()
    def refresh(self):
        self.stores[0].refresh()
        for customer in (shop := self.shop()):
            assert (
                self.stores[0].recommend(customer).equals(cobuy.recommend(shop, customer=customer))
            )

    def shop(self):
        net, shop = Counter(), {}
        for customer, product, _, quantity in self.orders.values():
            net[customer, product] += quantity
        for customer, product in +net:
            shop.setdefault(customer, set()).add(product)
        return shop

    @invariant()
    def answers_follow(self):
        shop = self.shop()
        assert as_sets(cobuy.read(self.stores[0].path)) == shop
        for store, measure in zip(self.stores, ("jaccard", "overlap"), strict=True):
            for c in "ABCDEFG":
                if c not in shop:
                    with pytest.raises(cobuy.CobuyError, match="Unknown customer"):
                        store.similar(c)
                    continue
                assert store.similar(c, 2, measure=measure).rows() == reference.similar(
                    shop, c, shop[c], 2, measure
                )
                assert set(store.recommend(c)["product"]) == set().union(*shop.values()) - shop[c]
            assert store.similar(basket="a,b,q").rows() == reference.similar(
                shop, None, set("abq"), 20
            )


TestStore = StoreAgainstADictionary.TestCase
TestStore.settings = settings(max_examples=15, stateful_step_count=12)


@given(ids=st.sets(st.text("01-+a é", max_size=22) | st.integers(-(2**64), 2**64).map(str)))
def test_one_tie_rule(ids):
    series = pl.Series(list(ids), dtype=pl.String)
    assert series.gather(tie_order(series)).to_list() == sorted(ids, key=tie_key)


@pytest.fixture
def store(tmp_path):
    with cobuy.Store(tmp_path / "shop.cobuy") as opened:
        yield opened


def test_a_removed_customer_leaves_no_trace_in_answers(store):
    store.add(S)
    assert store.similar("A", 1)["similar_customer"].item() == "B"
    store.forget("B")
    assert store.similar("A", 2).select("similar_customer", "similarity").rows() == [
        ("C", 0.5),
        ("D", 0.25),
    ]
    assert store.recommend("A", 5)["product"].to_list() == ["e", "f", "z"]
    assert cobuy.recommend(store, customer="A", threshold=0.01).select(
        "product", "score"
    ).rows() == [("e", 0.5), ("f", 0.25)]


@pytest.mark.parametrize(
    "text", [exports.SHOPIFY, exports.SQUARE, exports.MAGENTO, exports.DATED], ids=len
)
def test_an_export_twice_equals_a_fresh_read(store, save, text):
    for _ in range(2):
        store.add(save(text))
    assert cobuy.read(store.path).to_frame().equals(cobuy.read(save(text)).to_frame())


def test_overlapping_exports_and_later_news(store, save):
    header = "customer,product,date,quantity,status\n"
    for rows in (
        "1,tea,2024-03-01,1,paid\n1,jam,2024-03-02,1,paid\n1,oil,2024-03-02,2,paid\n",
        "1,jam,2024-03-02,1,paid\n1,oil,2024-03-02,2,paid\n1,pen,2024-03-03,1,paid\n",
        "1,pen,2024-03-03,1,cancelled\n1,jam,2024-03-04,-1,paid\n1,oil,2024-03-04,-1,paid\n",
    ):
        store.add(save(header + rows))
    assert as_sets(cobuy.read(store.path)) == {"1": {"tea", "oil"}}
    assert as_sets(cobuy.read(store.path, until="2024-03-02", leave_out="tea")) == {
        "1": {"jam", "oil"}
    }


def test_a_large_shop_keeps_its_types_and_weights_catch_up(tmp_path):
    log = cobuy.generate(7000, 500)
    with cobuy.Store(tmp_path / "shop.cobuy", refresh_seconds=0) as store:
        store.add(log[:-500])
        store.recommend(1)
        store.add(log[-500:])
        assert store.similar(7000).equals(cobuy.similar(log, customer=7000))
        store._refresher.join()
        assert store.recommend(7000).equals(cobuy.recommend(log, customer=7000))
    assert cobuy.evaluate(store.path).equals(cobuy.evaluate(log))


@pytest.mark.parametrize("others", [3, 60_000])
def test_forgetting_wipes_the_bytes(store, others):
    secret, gift = "zq7.kx9w@vj3.example", "Engraved: QWZXJK"
    store.add({secret: [gift, "tea"]} | {c: ["tea"] for c in range(others)})
    store.add({secret: ["jam"], 1: ["jam"]})

    def traces():
        """Blobs are compressed, so look inside them too."""
        raw = subprocess.run(["cat", *store.path.parent.iterdir()], capture_output=True).stdout
        with contextlib.closing(sqlite3.connect(store.path)) as sql:
            blobs = sql.execute(
                "SELECT data FROM ledger UNION ALL SELECT events FROM journal"
            ).fetchall()
        raw += "".join(pl.read_ipc(blob).write_csv() for (blob,) in blobs).encode()
        return [word.encode() in raw for word in (secret[:9], gift[-6:])]

    assert traces() == [True, True]
    store.forget(secret.upper())
    assert traces() == [False, False]
    assert store.info().customers == others
    assert {path.stat().st_mode & 0o777 for path in store.path.parent.iterdir()} == {0o600}


def test_other_files_are_left_untouched(tmp_path, save):
    cobuy.store.add(newer := tmp_path / "newer.cobuy", S)
    for path, script in (
        (newer, "PRAGMA user_version = 99"),
        (tmp_path / "other.db", "CREATE TABLE t (x)"),
    ):
        with contextlib.closing(sqlite3.connect(path)) as sql:
            sql.executescript(script)
    for path, message in (
        (newer, "format 99"),
        (tmp_path / "other.db", "not a cobuy store"),
        (save("a,b"), "not a cobuy"),
    ):
        before = path.read_bytes()
        with pytest.raises(cobuy.CobuyError, match=message):
            cobuy.store.add(path, S)
        assert path.read_bytes() == before
    with pytest.raises(cobuy.CobuyError, match="There is no store"):
        cobuy.store.info(tmp_path / "none.cobuy")


def test_format_1_opens(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stores" / "format-1.cobuy", tmp_path)
    ann, bob = exports.ANN, exports.BOB
    assert cobuy.read(path).to_frame().rows() == [
        (ann, "T1", "Tea", date(2024, 3, 1)),
        (bob, "O3", "Oil", date(2024, 4, 1)),
        (bob, "T1", "Tea", date(2024, 3, 2)),
    ]
    # Its orders still tell repeats from news.
    again = {"customer": [bob] * 2, "product": ["O3"] * 2, "date": ["2024-04-01"] * 2}
    cobuy.store.add(path, pl.DataFrame(again | {"order": ["#9", "#10"], "quantity": [1, -1]}))
    assert as_sets(cobuy.read(path)) == {ann: {"T1"}, bob: {"T1"}}


WRITER = """
import sys, cobuy
cobuy.store.changes._LEAST_JOURNAL = 300
with cobuy.Store(sys.argv[1]) as store:
    for batch in range(int(sys.argv[3])):
        store.add({f"{sys.argv[2]}-{batch}": range(40)})
        print(f"{sys.argv[2]}-{batch}", flush=True)
"""


def writer(path, name, batches=10**6, **options):
    command = [sys.executable, "-c", WRITER, path, str(name), str(batches)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def assert_whole(path, acknowledged):
    shop = as_sets(cobuy.read(path))
    assert shop.keys() >= set(acknowledged)
    assert all(bought == set(range(40)) for bought in shop.values())


@pytest.mark.slow
def test_writers_killed_at_random_moments(tmp_path):
    path, rng, acknowledged = tmp_path / "shop.cobuy", random.Random(0), []
    for turn in range(10):
        with writer(path, f"a{turn}") as one, writer(path, f"b{turn}") as other:
            for each in (one, other):
                acknowledged += each.stdout.readline().split()
            for each in (one, other):
                time.sleep(rng.random() / 5)
                each.kill()
                acknowledged += each.stdout.read().split()
        assert one.returncode == other.returncode == -signal.SIGKILL
        assert_whole(path, acknowledged)


@pytest.mark.slow
def test_a_full_disk(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    cobuy.store.add(path := tmp_path / "shop.cobuy", {"first": range(40)})
    output, errors = writer(path, "a", preexec_fn=small_disk, stderr=subprocess.PIPE).communicate()
    assert "Nothing was changed" in errors
    assert len(output.split()) > 3
    assert_whole(path, output.split())
    assert cobuy.store.info(path).customers == 1 + len(output.split())
