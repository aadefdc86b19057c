"""The report, in a real browser."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import cobuy
from cobuy.reporting import lookup

pytestmark = pytest.mark.slow

MARKUP = "</script><b>x"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and afterwards checks that it asked for nothing and broke nothing."""
    page, events, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("request", lambda request: events.append(request.url))

    def show(source, **options):
        cobuy.report(source, path, **options)
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert events == [path.as_uri()]


@pytest.fixture(scope="module")
def log():
    renamed = {"Assam tea": MARKUP, "Rye flour": "Gift card for ann@example.org"}
    return cobuy.generate(800).with_columns(
        customer=pl.format("buyer{}@example.com", "customer"),
        product=pl.col("product").replace(renamed),
    )


@pytest.mark.parametrize("width", [1280, 360])
def test_charts_draw_and_fit(show, log, width):
    page = show(log)
    page.set_viewport_size({"width": width, "height": 800})
    segments = cobuy.segments(log)["segment"].max()
    assert page.locator("#map path").count() == page.locator("article").count() == segments
    for chart in ("#map path", "#test .bar", "#pairs .bar"):
        assert page.locator(chart).first.bounding_box()["width"] > 20
    row = page.locator("#pairs tr").nth(4).inner_text().split()
    assert row == ["50%", f"{cobuy.count_pairs(log, 0.5):,}"]
    assert "works here" in page.inner_text("#test")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_search_shows_what_the_commands_give(show, log):
    page, customer = show(log, show_ids=True), "buyer71@example.com"
    page.fill("#search", "BUYER71@")
    assert customer in page.inner_text("#who")
    bought = log.filter(customer=customer)["product"]
    assert sorted(page.locator("#bought li").all_inner_texts()) == sorted(bought)
    offers = cobuy.recommend(log, 5, customer=customer).select("product", "reason").rows()
    assert page.locator("#offers li").all_inner_texts() == ["\n".join(row) for row in offers]
    near = cobuy.similar(log, 5, customer=customer)["similar_customer"].to_list()
    assert page.locator("#near button").all_inner_texts() == near
    page.click("#near button")
    assert near[0] in page.inner_text("#who")
    page.fill("#search", "no such thing")
    assert "Nobody" in page.inner_text("#matches")
    assert page.is_hidden("#person")


def test_no_id_by_default_and_markup_stays_text(show, log, tmp_path):
    log.write_csv(tmp_path / "orders.csv")
    page = show(tmp_path / "orders.csv")
    text = (tmp_path / "report.html").read_text()
    assert "orders.csv" in text
    assert not any(secret in text for secret in ("@example", "buyer7", tmp_path.name))
    page.fill("#search", MARKUP)
    assert page.inner_text("#bought mark") == MARKUP
    assert page.locator("b").count() == 0


def test_markup_in_a_label(show):
    page = show({at: [MARKUP, "y"] if at % 2 else ["p", "q"] for at in range(20)})
    assert MARKUP in page.inner_text(".cards")
    assert page.locator("b").count() == 0


def test_a_sample_is_called_one(show, log, monkeypatch):
    monkeypatch.setattr(lookup, "MOST_CUSTOMERS", 50)
    page = show(log)
    assert "a sample of 50 customers" in page.inner_text("#lookup")
    assert page.locator("#near li").count() == 5


@pytest.mark.parametrize(
    ("shop", "said"),
    [
        ({"a": ["x", "y"], "b": ["x", "y", "z"], "c": ["w"]}, ["too little data", "2 customers"]),
        ({at: [at] for at in range(50)}, ["no segments", "No two customers"]),
        ({"a": ["x"]}, ["no segments", "bought everything"]),
        (cobuy.generate(400).drop("date").to_arrow(), ["no dates", "hidden fifth"]),
    ],
)
def test_odd_shops(show, shop, said):
    text = show(shop).inner_text("main")
    assert all(words in text for words in said)
    assert not any(word in text.split() for word in ("nan", "None", "undefined", "nan%"))


def test_the_command(run, save, tmp_path):
    save("customer,product\na,x\nb,x\n")
    assert run("report", "shop.csv", "-o", "shop.csv").returncode == 2
    assert run("report", "shop.csv").returncode == 0
    assert (tmp_path / "report.html").read_text().strip().endswith("</html>")
