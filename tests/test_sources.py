"""Every kind of input gives the same purchases."""

import gzip
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import cobuy
from shops import S, as_sets

ROWS = [(customer, product) for customer in S for product in sorted(S[customer])]
FRAME = pl.DataFrame(ROWS, ["customer", "product"], orient="row")
ids = st.one_of(st.text("01ab-é中", min_size=1, max_size=30), st.integers(0, 20).map(str))
ids = ids.filter(lambda written: written != "-")


@given(
    rows=st.lists(st.tuples(ids, ids, st.dates(date(1990, 1, 1), date(2040, 1, 1))), min_size=1),
    copies=st.sampled_from((1, 1, 1, 3000)),
    threads=st.integers(1, 3),
)
def test_a_log_against_a_dictionary(rows, copies, threads):
    last = {(customer, product): day for customer, product, day in sorted(rows)}
    frame = pl.DataFrame(rows, ["customer", "product", "date"], orient="row")
    frame = frame.sample(len(rows) * copies, with_replacement=True, seed=0).vstack(frame)
    for source in (frame, frame.cast({"date": pl.String})):
        found = cobuy.read(source, threads=threads).to_frame().rows()
        assert sorted(found) == sorted((*pair, day) for pair, day in last.items())


@given(
    rows=st.lists(
        st.tuples(*[st.integers(-(2**63), 2**63 - 1) | st.integers(0, 5)] * 2), min_size=1
    )
)
def test_whole_number_ids_come_in_order(rows):
    frame = pl.DataFrame(rows, ["customer", "product"], orient="row")
    assert cobuy.read(frame).to_frame().rows() == sorted(set(rows))


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.cast(pl.Categorical),
        FRAME.to_arrow(),
        FRAME.to_pandas(),
        FRAME.to_pandas().astype("category"),
        FRAME.to_pandas().set_index("customer"),
        FRAME.group_by("customer").agg("product"),
        [FRAME[:5], FRAME[5:]],
        S,
    ],
)
def test_tables_and_mappings(source):
    assert as_sets(cobuy.read(source)) == S


@pytest.mark.parametrize("kind", [pl.Int32, pl.UInt64, pl.String])
def test_ids_keep_their_type(tmp_path, kind):
    frame = pl.DataFrame({"customer": [1, 2, 2], "product": [5, 5, 6]}).cast(kind)
    frame.write_parquet(tmp_path / "shop.parquet")
    for source in (frame, tmp_path / "shop.parquet"):
        assert cobuy.pairs(source).schema["customer_a"] == kind
        assert cobuy.recommend(source).schema["product"] == kind


def test_no_digit_of_a_long_id_is_lost(save):
    long = ["123456789012345678901234567890", "123456789012345678901234567891"]
    path = save(f"customer,product\n{long[0]},a\n{long[1]},a\n")
    assert cobuy.pairs(path).row(0)[:2] == tuple(long)


def test_pandas_gaps():
    frame = pd.DataFrame({"CustomerID": [17850, np.nan, 0], "StockCode": ["a", "b", 7]})
    assert as_sets(cobuy.read(frame)) == {17850: {"a"}, 0: {"7"}}


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, sparse.csc_array])
def test_sparse_matrices(form):
    matrix = form(([1, 0, 3, -1], ([0, 0, 2, 2], [4, 1, 0, 1])), shape=(4, 5))
    assert as_sets(cobuy.read(matrix)) == {0: {4}, 1: set(), 2: {0}, 3: set()}


def test_files_of_each_kind(save, tmp_path):
    text = FRAME.write_csv().encode()
    FRAME.write_parquet(tmp_path / "shop.parquet")
    with zipfile.ZipFile(tmp_path / "shop.zip", "w") as archive:
        archive.writestr("export/a.csv", FRAME[:6].write_csv())
        archive.writestr("export/b.csv", FRAME[6:].write_csv())
        archive.writestr("__MACOSX/export/._a.csv", b"\0\5\x16")
    parts = [
        save(FRAME[:6].write_csv(), "days/1.csv"),
        save(FRAME[6:].write_ndjson(), "days/2.json"),
    ]
    save("Exported on Monday", "days/README.txt")
    sources = [
        save(text, "shop [1].csv"),
        save(gzip.compress(text), "shop.csv.gz"),
        save(FRAME.write_csv(separator="\t"), "shop.tsv"),
        save(FRAME.write_ndjson(), "shop.jsonl"),
        save(FRAME.write_json(), "shop.json"),
        parts,
        *(str(tmp_path / name) for name in ("shop.parquet", "shop.zip", "days", "days/[12].*")),
    ]
    for source in sources:
        assert as_sets(cobuy.read(source)) == S, source


@pytest.mark.parametrize(
    ("text", "layout", "expected"),
    [
        ("1 2 \n\n2 3 3\n", None, {1: {"1", "2"}, 3: {"2", "3"}}),
        ("green tea,jam\njam\n", None, {1: {"green tea", "jam"}, 2: {"jam"}}),
        ('jam,"pen, red",,\njam,,,\n', "baskets", {1: {"pen, red", "jam"}, 2: {"jam"}}),
        ("7 1 2\n9\n7 3\n", "numbered", {"7": {"1", "2", "3"}, "9": set()}),
        ("1 9 4\n2 4\n3 7 9\n", None, {"1": {"9", "4"}, "2": {"4"}, "3": {"7", "9"}}),
        (
            "customer,tea,jam\n007,2,0\nB,,1\nC,0,0\n",
            None,
            {"007": {"tea"}, "B": {"jam"}, "C": set()},
        ),
        ("who;tea;jam\nA;x;\nTotal;1;0\n", "matrix", {"A": {"tea"}}),
    ],
)
def test_layouts(save, text, layout, expected):
    assert as_sets(cobuy.read(save(text), layout=layout)) == expected


def test_calls_from_several_threads():
    shop = cobuy.read(cobuy.generate(3000, 500))
    jobs = [cobuy.pairs, cobuy.similar, cobuy.recommend] * 3
    with ThreadPoolExecutor(len(jobs)) as pool:
        together = list(pool.map(lambda job: job(shop), jobs))
    assert all(found.equals(job(shop)) for job, found in zip(jobs, together, strict=True))


def test_generate():
    shop = cobuy.generate(40_000, 2000, 12, seed=1)
    assert shop.equals(cobuy.generate(40_000, 2000, 12, seed=1, threads=1))
    assert not shop.equals(cobuy.generate(40_000, 2000, 12, seed=2))
    sizes, buyers = shop["customer"].unique_counts(), shop["product"].unique_counts()
    assert len(sizes) == 40_000
    assert sizes.mean() == pytest.approx(12, rel=0.03)
    assert sizes.median() < sizes.mean() < sizes.max() / 10
    assert buyers.max() > 20 * buyers.median()
