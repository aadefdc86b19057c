"""Real Spark and Hadoop servers, on loopback."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyspark
import pytest

SPARK = Path(pyspark.__file__).parent
HADOOP = Path(__file__).parent / "hadoop"
JARS = HADOOP.parents[1] / "build" / "hadoop"
ENVIRONMENT = os.environ | {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_HOME": str(SPARK),
    "SPARK_SCALA_VERSION": "2.13",
    "PYSPARK_PYTHON": sys.executable,
}
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="Java is not installed")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def end(process):
    """A process that a test started, and those that it started."""
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextlib.contextmanager
def server(folder, *command, **options):
    with (folder / f"server-{time.time_ns()}.log").open("w") as log:
        options = {"stdout": log, "stderr": log, "cwd": folder, "env": ENVIRONMENT} | options
        process = subprocess.Popen(list(map(str, command)), **options)
        try:
            yield process
        finally:
            end(process)


@contextlib.contextmanager
def standalone(folder, free_port, workers=2):
    """The master's URL, and the workers, which have a core each."""
    port = free_port()
    url, local = f"spark://127.0.0.1:{port}", ("--host", "127.0.0.1", "--webui-port", 0)
    with contextlib.ExitStack() as stack:

        def start(name, *arguments):
            role = (SPARK / "bin/spark-class", f"org.apache.spark.deploy.{name}")
            environment = ENVIRONMENT | {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
            return stack.enter_context(server(folder, *role, *local, *arguments, env=environment))

        start("master.Master", "--port", port)
        wait_until(lambda: listens(port))
        yield (
            url,
            [
                start("worker.Worker", "-c", 1, "-m", "2g", "-d", folder / str(n), url)
                for n in range(workers)
            ],
        )


@contextlib.contextmanager
def connect_server(folder, port):
    command = [
        SPARK / "bin/spark-submit",
        "--master",
        "local[2]",
        "--conf",
        "spark.ui.enabled=false",
    ]
    command += ["--conf", "spark.connect.grpc.binding.address=127.0.0.1"]
    command += ["--conf", f"spark.connect.grpc.binding.port={port}"]
    with server(
        folder, *command, "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"
    ):
        wait_until(lambda: listens(port))
        yield f"sc://127.0.0.1:{port}"


@contextlib.contextmanager
def hadoop(folder):
    """`folder` becomes a HADOOP_CONF_DIR."""
    if not list(JARS.glob("hadoop-client-minicluster*")):
        if not shutil.which("mvn"):
            pytest.skip("Maven is not installed")
        fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={JARS}"]
        subprocess.run(["mvn", "-q", "-B", "-f", HADOOP / "pom.xml", *fetch], check=True)
    command = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", f"{JARS}/*"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with server(folder, *command, HADOOP / "Cluster.java", folder, **pipes) as process:
        assert "ready\n" in process.stdout
        yield


def hdfs(folder, *arguments):
    command = ["java", "-cp", f"{folder}:{JARS}/*", "org.apache.hadoop.fs.FsShell", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
