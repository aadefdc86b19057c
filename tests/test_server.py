"""The real server, on loopback."""

import contextlib
import os
import subprocess
import sys
from urllib.parse import quote

import httpx
import pytest

import cobuy
from clusters import wait_until
from shops import S

pytestmark = pytest.mark.slow

JSON = {"Content-Type": "application/json"}


@contextlib.contextmanager
def serving(folder, **environment):
    path, log = folder / "shop.cobuy", folder / "log"
    cobuy.store.add(path, S)
    command = [sys.executable, "-m", "cobuy", "serve", path, "--port", "0"]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stderr=errors, env=os.environ | environment) as process,
    ):
        try:
            wait_until(lambda: "/docs" in log.read_text() or process.poll())
            with httpx.Client(
                base_url=log.read_text().split()[-1].removesuffix("/docs"), trust_env=False
            ) as client:
                client.store = path
                yield client
        finally:
            process.terminate()
    assert process.returncode == 0
    assert "Traceback" not in log.read_text()
    assert "/customers/A" not in log.read_text()
    assert "GET /customers/{id}/similar 200" in log.read_text()
    assert sorted(folder.iterdir()) == [log, path]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as client:
        yield client


def test_answers(client):
    assert client.get("/health").json() == {"status": "ok"}
    assert (
        client.get("/customers/A/similar?k=2").json()
        == cobuy.similar(S, 2, customer="A").to_dicts()
    )
    assert (
        client.get("/customers/A/recommendations?n=2").json()
        == cobuy.recommend(S, 2, customer="A").to_dicts()
    )
    basket = client.post("/recommendations", json={"basket": ["a", "q"]})
    assert basket.json() == cobuy.recommend(S, basket=["a", "q"]).to_dicts()
    assert len(client.get("/openapi.json").json()["paths"]) == 6


@pytest.mark.parametrize("customer", ["a/b c/similar", "Ελένη 王?#%2F", "007"])
def test_a_purchase_a_retry_a_return_and_a_deletion(client, customer):
    url, lines = (
        f"/customers/{quote(customer, safe='')}",
        [{"customer": customer, "product": p} for p in "zy"],
    )
    for _ in range(2):
        assert client.post("/purchases", json=lines).json()["used"] == 2
    assert client.get(f"{url}/similar").json()[0]["similarity"] == 0.5
    assert client.get("/customers/E/recommendations").json()[0]["product"] == "y"
    client.post(
        "/purchases", json=[lines[1] | {"quantity": -1, "date": "2024-03-01T10:00:00Z", "order": 7}]
    )
    assert client.get(f"{url}/similar").json()[0]["similarity"] == 1
    assert [client.delete(url).status_code for _ in range(2)] == [200, 404]
    assert client.get("/customers/E/similar").json() == []


def test_it_notices_another_process(client, run, save):
    assert run("store", "add", client.store, save("customer,product\nF,f\n")).returncode == 0
    assert client.get("/customers/F/similar").json()[0]["similar_customer"] == "D"
    assert "Customers     6" in run("store", "info", client.store).stdout
    run("store", "forget", client.store, "--customer", "F")
    assert client.get("/customers/F/similar").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "body", "headers", "status"),
    [
        ("GET", "/customers/nobody/similar", None, {}, 404),
        ("GET", "/customers/%ff%00/similar", None, {}, 404),
        ("GET", "/customers/A/similar?k=0", None, {}, 422),
        ("GET", "/customers/A/recommendations?n=1001", None, {}, 422),
        ("GET", "/customers/A/similar", None, {"Host": "shop.example"}, 400),
        ("GET", "/customers/A/similar", None, {"Host": "["}, 400),
        ("DELETE", "/customers/A", None, {"Origin": "http://shop.example"}, 403),
        ("DELETE", "/customers/", None, {}, 404),
        ("POST", "/purchases", "[]", {"Content-Type": "text/plain"}, 415),
        ("POST", "/purchases", "[]", JSON | {"Sec-Fetch-Site": "cross-site"}, 403),
        ("POST", "/purchases", "[", JSON, 422),
        ("POST", "/purchases", b"\xff\xfe\xfd", JSON, 400),
        ("POST", "/purchases", "[" * 100_000, JSON, 400),
        ("POST", "/purchases", " " * (9 << 20), JSON, 413),
        ("POST", "/purchases", '[{"customer": "c"}]', JSON, 422),
        ("POST", "/purchases", '[{"customer": " ", "product": "p"}]', JSON, 422),
        ("POST", "/purchases", r'[{"customer": "\ud800", "product": "p"}]', JSON, 422),
        ("POST", "/purchases", '[{"customer": "c", "product": "p", "quantity": NaN}]', JSON, 422),
        ("POST", "/purchases", '[{"customer": "c", "product": "p", "date": "1/2/24"}]', JSON, 422),
        ("POST", "/recommendations", '{"basket": [" "]}', JSON, 422),
        ("POST", "/recommendations", f'{{"basket": {[1] * 10_001}}}', JSON, 422),
    ],
    ids=lambda value: str(value)[:25],
)
def test_bad_requests_get_a_reason(client, method, path, body, headers, status):
    answer = client.request(method, path, content=body, headers=headers)
    assert answer.status_code == status
    assert len(answer.json()["detail"]) > 8


def test_a_token(tmp_path):
    with serving(tmp_path, COBUY_TOKEN="s" * 20) as client:
        tries = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer " + "s" * 20}]
        assert [client.get("/customers/A/similar", headers=h).status_code for h in tries] == [
            401,
            401,
            200,
        ]


def test_another_address_needs_a_token(tmp_path, monkeypatch):
    """No store exists, so nothing could be served even without the check."""
    monkeypatch.delenv("COBUY_TOKEN", raising=False)
    with pytest.raises(cobuy.CobuyError, match="COBUY_TOKEN"):
        cobuy.serve(tmp_path / "none.cobuy", host="0.0.0.0")
