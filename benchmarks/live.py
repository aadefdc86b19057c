"""The store and its server: python dev.py benchmark live"""

import http.client
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import cobuy
from common import RETAIL, as_matrix, purchases


def times(work: Callable[[Any], Any], inputs: Any) -> np.ndarray:
    """Milliseconds, leaving out the first."""
    found = []
    for each in inputs:
        began = time.perf_counter()
        work(each)
        found.append(1000 * (time.perf_counter() - began))
    return np.array(found[1:])


def versus(title: str, ours: np.ndarray, rival: str, theirs: np.ndarray) -> None:
    one, other = np.median(ours), np.median(theirs)
    print(f"{title:28}{one:9.3f} ms   {rival:18}{other:9.3f} ms {other / one:7.2f}x", flush=True)


def in_python(shop: cobuy.Purchases, path: Path, text: Path, rows: np.ndarray) -> None:
    matrix, sizes, log = as_matrix(shop), np.diff(shop.starts), shop.to_frame()
    by_product = matrix.T.tocsr()

    def scipy_top(row: int) -> np.ndarray:
        shared = matrix[row] @ by_product
        alike = shared.data / (sizes[row] + sizes[shared.indices] - shared.data)
        top = np.argpartition(-alike, min(21, len(alike) - 1))[:21]
        return shared.indices[top[np.argsort(-alike[top])]]

    versus(
        "Opening", times(cobuy.read, [path] * 4), "reading the CSV", times(cobuy.read, [text] * 4)
    )
    with cobuy.Store(path) as store:
        versus(
            "One top 20",
            times(store.similar, shop.customers.gather(rows)),
            "SciPy",
            times(scipy_top, rows),
        )
        news = [
            log.sample(1000, seed=s).with_columns(log["product"].sample(1000, seed=s + 99))
            for s in range(8)
        ]
        adding = times(lambda batch: (store.add(batch), store.similar(batch["customer"][0])), news)
        versus(
            "Add 1,000 and ask",
            adding,
            "a rebuild",
            times(lambda _: cobuy.similar(text, customer=1), range(3)),
        )


def keep_writing(port: int, ids: list[int]) -> None:
    """Five purchases every 50 ms."""
    client = http.client.HTTPConnection("127.0.0.1", port)
    for customer in ids:
        body = [{"customer": customer, "product": str(customer % 900 + at)} for at in range(5)]
        client.request("POST", "/purchases", json.dumps(body), {"Content-Type": "application/json"})
        assert b"used" in client.getresponse().read()
        time.sleep(0.05)


def over_http(path: Path, ids: list[int]) -> None:
    log = path.with_suffix(".log")
    command = [sys.executable, "-m", "cobuy", "serve", path, "--port", "0"]
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as server:
        try:
            while "/docs" not in log.read_text() and server.poll() is None:
                time.sleep(0.2)
            port = int(log.read_text().rpartition(":")[2].partition("/")[0])
            client = http.client.HTTPConnection("127.0.0.1", port)

            def get(url: str) -> None:
                client.request("GET", url)
                answer = client.getresponse()
                assert answer.read() and answer.status == 200

            urls = [f"/customers/{customer}/recommendations" for customer in ids]
            versus(
                "HTTP recommendations",
                times(get, urls),
                "/health",
                times(get, ["/health"] * len(urls)),
            )
            writer = multiprocessing.get_context("spawn").Process(
                target=keep_writing, args=(port, ids)
            )
            writer.start()
            while "POST" not in log.read_text():
                time.sleep(0.2)
            median, p99 = np.percentile(times(get, urls * 2), [50, 99])
            writer.terminate()
            print(f"{'  while writes flow':28}{median:9.3f} ms   p99 {p99:.1f} ms")
        finally:
            server.terminate()


if __name__ == "__main__":
    for name in (RETAIL, "1000000 x 50000 x 10"):
        print(f"\n{name}")
        shop = purchases(name)
        rows = np.random.default_rng(0).integers(0, len(shop.customers), 1500)
        with tempfile.TemporaryDirectory() as folder:
            path, text = Path(folder, "shop.cobuy"), Path(folder, "shop.csv")
            shop.to_frame().write_csv(text)
            cobuy.store.add(path, shop)
            in_python(shop, path, text, rows[:500])
            over_http(path, shop.customers.gather(rows).to_list())
