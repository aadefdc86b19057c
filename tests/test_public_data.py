"""Known answers on the public data sets."""

import pytest

import cobuy

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "threshold", "count"),
    [
        ("retail", 1, 563_005),
        ("retail", 0.8, 568_171),
        ("retail", 0.5, 5_081_632),
        ("retail", 0.4, 8_464_091),
        ("retail", 0.3, 21_689_652),
        ("threads-math-sx", 0.8, 1_333_708),
        ("threads-math-sx", 0.5, 14_800_048),
    ],
)
def test_pair_counts(data, name, threshold, count):
    shop = cobuy.read(data / f"{name}.dat.gz")
    assert cobuy.count_pairs(shop, threshold) == count
    assert sum(batch.height for batch in cobuy.iter_pairs(shop, threshold)) == count


@pytest.mark.parametrize(
    ("name", "customers", "products", "rows"),
    [
        ("retail.dat.gz", 88_162, 16_470, 908_576),
        ("chess.dat.gz", 3196, 75, 118_252),
        ("gowalla_train.txt.gz", 29_858, 40_981, 810_128),
        ("exports/shopify_orders_sample.csv", 57, 6, 249),
        ("exports/woocommerce_sample_order.csv", 3, 5, 5),
        ("exports/superstore_semicolon_utf8bom.csv", 793, 1862, 9994),
        ("exports/superstore_semicolon_cp1252.csv", 793, 1862, 9994),
        ("exports/Groceries_dataset.csv", 3898, 167, 38_765),
        ("exports/groceries.csv", 9835, 169, 43_367),
        ("exports/Market_Basket_Optimisation.csv", 7501, 119, 29_363),
    ],
)
def test_files_read_with_no_options(data, name, customers, products, rows):
    found = cobuy.inspect(data / name)
    assert (found.customers, found.products, found.rows_read) == (customers, products, rows)
    assert found.date_problem is None


def test_a_workbook_with_swapped_dates_equals_its_csv(data):
    book, text = (cobuy.read(data / f"exports/Groceries_dataset.{s}") for s in ("xlsx", "csv"))
    assert book.to_frame().equals(text.to_frame())


def test_online_retail_nets_its_returns(data):
    import pandas as pd

    shop = cobuy.read(data / "online_retail.csv.gz")
    assert (shop.account.rows, shop.account.skipped["no customer"]) == (541_909, 135_080)
    log = pd.read_csv(data / "online_retail.csv.gz", dtype={"CustomerID": str, "StockCode": str})
    net = log.groupby(["CustomerID", "StockCode"])["Quantity"].sum()
    assert set(shop.to_frame().select("customer", "product").rows()) == set(net[net > 0].index)
