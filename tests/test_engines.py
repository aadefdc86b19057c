"""Spark gives the answers of the local engine, under both plans."""

import os

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pyspark.sql import DataFrame, SparkSession

import cobuy
import test_exports as exports
from clusters import ENVIRONMENT, needs_java
from cobuy.fuzzy.plans import ALGORITHMS
from shops import S, invent
from test_minhashmr import FUNCTIONS, PAIRS, job, output

pytestmark = [pytest.mark.slow, needs_java]

LOG = cobuy.generate(700, 300, 5)
BOTH_PLANS = pytest.mark.parametrize("block", [None, LOG.height - 100], ids=["shipped", "grid"])


@pytest.fixture(scope="module")
def spark():
    os.environ.update(ENVIRONMENT)
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    session = builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
    yield session
    session.stop()


@BOTH_PLANS
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pairs", {"threshold": 0.3}),
        ("pairs", {"threshold": 2, "measure": "overlap"}),
        ("pairs", {"threshold": 0.3, "method": "lsh", "recall": 0.2}),
        ("pairs", {"method": "minhash", "hashes": 20}),
        ("hamming", {"distance": 2}),
        ("similar", {"k": 3, "measure": "cosine"}),
        ("similar", {"customer": [70, "9"]}),
        ("recommend", {"basket": "Assam tea, Nothing, Mint chai", "exclude": "Ceylon tea bags"}),
        ("recommend", {"threshold": 0.3, "wide": True}),
        ("recommend", {"settings": {"neighbours": 5, "ridge": 10, "links": 0.25}}),
    ],
    ids=str,
)
def test_jobs(spark, block, name, options):
    run = getattr(cobuy, name)
    assert_frame_equal(
        run(LOG, engine="spark", block_purchases=block, **options), run(LOG, **options)
    )


@BOTH_PLANS
def test_a_spark_frame_gives_a_spark_frame_and_keeps_the_settings(spark, block):
    log = cobuy.generate(2500, 300, 8) if block is None else LOG
    before, frame = dict(spark.conf.getAll), spark.createDataFrame(log.to_arrow())
    options = {"settings": {"neighbours": 4}} if block else {}
    found = cobuy.recommend(frame, block_purchases=block, **options)
    assert isinstance(found, DataFrame)
    assert_frame_equal(
        pl.DataFrame(found.toArrow()).sort("customer", "rank"), cobuy.recommend(log, **options)
    )
    assert dict(spark.conf.getAll) == before


def test_text_ids_empty_customers_and_signatures(spark):
    shop = {f"{c:03}" if c % 2 else f"c{c}": bought for c, bought in invent(1, 60, 30, 3).items()}
    assert_frame_equal(cobuy.pairs(shop, block_purchases=100), cobuy.pairs(shop))
    assert cobuy.signatures(S, engine="spark").to_frame().equals(cobuy.signatures(S).to_frame())
    assert cobuy.pairs({"A": [], "B": []}, engine="spark").is_empty()


@pytest.mark.parametrize(
    "text",
    [
        exports.SHOPIFY,
        exports.WOO_FIELDS,
        exports.MAGENTO,
        exports.SQUARE,
        'customer;product;date;qty\n007;a;01/02/2024;1,5\n007;"b\n""x";13/02/2024;1\n7.0;a;02/02/2024;1\n'
        "7;c;02/02/2024;1,250\n7;c;02/02/2024;-2\n;a;;1\nNULL;a;;1\n8;a;03/02/2024;1\n",
        "1 2 3\n\n2 3\n1 2 4 5\n",
    ],
    ids=lambda text: text[:20],
)
def test_a_log_means_the_same(spark, save, text, caplog):
    caplog.set_level("INFO", "cobuy")
    path = save(text)
    assert_frame_equal(cobuy.recommend(path.as_uri(), engine="spark"), cobuy.recommend(path))
    there, here = (m for m in caplog.messages if m.startswith("Read"))
    assert sorted(there.split(": ", 1)[1].split(";")[0]) == sorted(
        here.split(": ", 1)[1].split(";")[0]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("customer,product,qty\n1,a,lots\n", "^The quantity column holds 'lots'"),
        ("customer,product,date\n1,a,01/02/2024\n", "--date-order"),
        ("customer,product\n1,a\n2,pen, red\n", "more cells"),
        ("customer,product\n1,é\n".encode("cp1252"), "UTF-8"),
        ("Sales\ncustomer,product\n1,a\n", "title"),
    ],
)
def test_bad_files_get_one_message(spark, save, content, message):
    with pytest.raises(cobuy.CobuyError, match=message):
        cobuy.recommend(save(content).as_uri(), engine="spark")


def test_minhashmr(spark, tmp_path):
    assert cobuy.minhashmr.run(job(tmp_path), 2, 1, engine="spark") == 3
    assert output(tmp_path) == PAIRS
    assert cobuy.minhashmr.run(tmp_path.as_uri(), 3, 2, block_purchases=1) == 3
    assert sorted(output(tmp_path)) == PAIRS
    assert (tmp_path / "time.txt").read_text().count("Elapsed") == 2
    with pytest.raises(cobuy.CobuyError, match="line 3"):
        cobuy.minhashmr.run(job(tmp_path, "1 2\n2 2\n3 x\n", FUNCTIONS).as_uri(), engine="spark")
    assert sorted(output(tmp_path)) == PAIRS


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_hamming_algorithm(spark, algorithm):
    bits, options = np.random.default_rng(0).random((600, 10)) < 0.3, {"algorithm": algorithm}
    assert_frame_equal(cobuy.hamming(bits, engine="spark", **options), cobuy.hamming(bits))
    if algorithm == "splitting":
        assert_frame_equal(
            cobuy.hamming_costs(bits, engine="spark", **options),
            cobuy.hamming_costs(bits, **options),
        )


def test_without_java(run, save):
    done = run("pairs", save("1 2\n"), "--engine", "spark", env={"PATH": "/nowhere"})
    assert (done.returncode, done.stderr) == (
        2,
        "Error: Spark needs Java. Install Java 25, or set JAVA_HOME.\n",
    )
