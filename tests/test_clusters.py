"""The command and spark-submit, on real servers."""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import psutil
import pytest

import clusters
import cobuy
from clusters import ENVIRONMENT, SPARK, needs_java, wait_until
from test_minhashmr import PAIRS, job

pytestmark = [pytest.mark.slow, needs_java]

SUBMITTED = Path(__file__).parents[1] / "examples" / "spark_job.py"


def test_a_worker_killed_in_mid_job(tmp_path, free_port):
    log, target, events = cobuy.generate(40_000), tmp_path / "pairs.parquet", tmp_path / "events"
    log.write_parquet(tmp_path / "shop.parquet")
    events.mkdir()
    settings = {"enabled": "true", "dir": events, "compress": "false", "rolling.enabled": "false"}
    (tmp_path / "spark-defaults.conf").write_text(
        "".join(f"spark.eventLog.{k} {v}\n" for k, v in settings.items())
    )
    with clusters.standalone(tmp_path, free_port) as (master, workers):
        command = [sys.executable, "-m", "cobuy", "pairs", (tmp_path / "shop.parquet").as_uri()]
        command += ["--master", master, "--block-purchases", 200_000, "-o", target.as_uri()]
        environment = ENVIRONMENT | {"SPARK_CONF_DIR": str(tmp_path)}
        with clusters.server(tmp_path, *command, env=environment) as driver:
            wait_until(lambda: len(list(target.glob("_temporary/0/task*"))) >= 2)
            assert not list(target.glob("part-*"))
            assert psutil.Process(workers[0].pid).children()
            clusters.end(workers[0])
            assert driver.wait(200) == 0
    assert pl.read_parquet(target / "*.parquet").sort(pl.all()).equals(cobuy.pairs(log))
    lines = next(events.iterdir()).read_text().splitlines()[:-1]
    assert "SparkListenerExecutorRemoved" in {json.loads(line)["Event"] for line in lines}


def test_spark_connect(tmp_path, free_port, run):
    log = cobuy.generate(300)
    log.write_csv(tmp_path / "shop.csv")
    source = (tmp_path / "shop.csv").as_uri()
    with clusters.connect_server(tmp_path, free_port()) as remote:
        done = run("similar", source, "--remote", remote, "--block-purchases", 2500)
        assert done.stdout == run("similar", "shop.csv").stdout != "", done.stderr
        target = tmp_path / "pairs.csv"
        for status in (0, 2):  # what is there already is never replaced
            assert (
                run("pairs", source, "--remote", remote, "-o", target.as_uri()).returncode == status
            )
        assert pl.read_csv(target / "part-*").sort(pl.all()).equals(cobuy.pairs(log))
        job(tmp_path, "1 2\n2 x\n")
        done = run("minhashmr", "run", tmp_path.as_uri(), "--remote", remote)
        assert (done.returncode, "line 2" in done.stderr) == (2, True)
        assert not list(tmp_path.glob("output/[_p][Sa]*"))


def test_the_thesis_on_hdfs_and_yarn(tmp_path, run):
    log, conf = cobuy.generate(300), tmp_path / "conf"
    log.write_parquet(tmp_path / "shop.parquet")
    conf.mkdir()
    # Every node has Spark at the same path, so its jars need no upload.
    (conf / "spark-defaults.conf").write_text(
        f"spark.yarn.jars local:{SPARK}/jars/*\n"
        "spark.executor.instances 1\nspark.ui.enabled false\n"
        "spark.executorEnv.SPARK_LOCAL_IP 127.0.0.1\n"
        "spark.yarn.appMasterEnv.SPARK_LOCAL_IP 127.0.0.1\n"
    )
    environment = ENVIRONMENT | {"HADOOP_CONF_DIR": str(conf), "SPARK_CONF_DIR": str(conf)}
    with clusters.hadoop(conf):
        job(tmp_path)
        files = [tmp_path / name for name in ("datafile.txt", "parameters.txt", "shop.parquet")]
        clusters.hdfs(conf, "-put", *files, "/")
        arguments = ("--master", "yarn", "--mappers", 2, "--reducers", 2)
        done = run("minhashmr", "run", "hdfs:///", *arguments, env=environment)
        assert done.returncode == 0, done.stderr
        lines = clusters.hdfs(conf, "-cat", "/output/part-*", "/time.txt").splitlines()
        assert sorted(lines[:-1]) == PAIRS
        assert lines[-1].startswith("Rows: 5 ; Columns: 4")

        command = [SPARK / "bin/spark-submit", "--master", "yarn", SUBMITTED]
        subprocess.run(
            [*command, "hdfs:///shop.parquet", "hdfs:///offers"], env=environment, check=True
        )
        clusters.hdfs(conf, "-get", "/offers", tmp_path)
    found = pl.read_parquet(tmp_path / "offers/*.parquet").sort("customer", "rank")
    assert found.drop("score").equals(cobuy.recommend(log).drop("score"))
