"""Shops' exports give the same purchases as their clean twin."""

from datetime import date

import pytest

import cobuy
from shops import as_sets

ANN, BOB = "ann@shop.example", "bob@shop.example"
TWIN = {ANN: {"T1", "J2"}, BOB: {"T1"}}

SHOPIFY = f"""\
Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Cancelled at
#1,{ANN},paid,2024-03-01 10:00:00 +0100,1,Tea,T1,
#1,,,,2,Jam,J2,
#2,{BOB.upper()},partially_refunded,2024-03-02 10:00:00 +0100,1,Tea,T1,
#3,{BOB},refunded,2024-03-03 10:00:00 +0100,1,Oil,O3,
#3,,,,1,Jam,J2,
#4,{BOB},paid,2024-03-04 10:00:00 +0100,1,Oil,O3,2024-03-05 09:00:00 +0100
#5,,paid,2024-03-05 10:00:00 +0100,1,Oil,O3,
#5,,,,1,Tea,T1,
"""
WOO_ROWS = f"""\
Order Number,Order Status,Order Date,Customer User ID,Email (Billing),SKU,Item Name,Quantity
1,Completed,2024-03-01 10:00,0,{ANN},T1,Tea,1
1,Completed,2024-03-01 10:00,0,{ANN},J2,Jam,1
2,Processing,2024-03-02 10:00,0,{BOB},T1,Tea,1
3,Cancelled,2024-03-03 10:00,0,{BOB},O3,Oil,1
4,Completed,2024-03-03 10:00,0,,O3,Oil,1
"""
WOO_FIELDS = f"""\
order_id,status,customer_id,billing_email,line_item_1,line_item_2
1,completed,0,{ANN},name:Tea|sku:T1|quantity:1,name:Jam|sku:J2|quantity:2
2,completed,0,{BOB},name:Tea|sku:T1|quantity:1,
3,wc-refunded,0,{BOB},name:Oil|sku:O3|quantity:1,
"""
WOO_COLUMNS = f"""\
order_id,customer_id,billing_email,Product Item 1 Name,Product Item 1 SKU,\
Product Item 2 Name,Product Item 2 SKU
1,0,{ANN},Tea,T1,Jam,J2
2,0,{BOB},Tea,T1,,
"""
WOO_ONE_CELL = f"""\
order_id,customer_id,billing_email,line_items
1,0,{ANN},name:Tea|sku:T1|quantity:1;name:Jam|sku:J2|quantity:1
2,0,{BOB},name:Tea|sku:T1|quantity:3
"""
SQUARE = f"""\
Date,Time,Category,Item,Qty,Price Point Name,SKU,Event Type,Transaction ID,Customer ID,Customer Name
2024-03-01,10:00:00,Food,Tea,1.0,Regular,T1,Payment,a,{ANN},Ann
2024-03-01,10:00:00,Food,Jam,2.0,Regular,J2,Payment,a,{ANN},Ann
2024-03-02,10:00:00,Food,Jam,-1.0,Regular,J2,Refund,a,{ANN},Ann
2024-03-02,10:00:00,Food,Tea,1.0,Regular,T1,Payment,b,{BOB},Bob
2024-03-02,10:00:00,Food,Oil,1.0,Regular,O3,Payment,b,{BOB},Bob
2024-03-03,10:00:00,Food,Oil,-1.0,Regular,O3,Refund,b,{BOB},Bob
2024-03-03,11:00:00,Food,Oil,1.0,Regular,O3,Payment,c,,
"""
MAGENTO = f"""\
increment_id,customer_email,status,parent_item_id,product_type,sku,name,qty_ordered,qty_refunded
01,{ANN},complete,,configurable,T1,Tea,1.0000,0.0000
01,{ANN},complete,1,simple,T1,Tea - large,1.0000,0.0000
01,{ANN},complete,,simple,J2,Jam,2.0000,1.0000
02,{BOB},complete,,simple,T1,Tea,1.0000,0.0000
02,{BOB},complete,,configurable,O3,Oil,1.0000,1.0000
02,{BOB},complete,5,simple,O3,Oil - small,1.0000,0.0000
03,{BOB},canceled,,simple,J2,Jam,1.0000,0.0000
"""
DATED = """\
customer,product,date,quantity
1,tea,2024-01-31,1
1,POST,2024-02-01,1
2,tea,2024-02-01,1
2,jam,2024-02-29 23:59:59,1
3,jam,2024-03-01,1
3,oil,,1
"""


@pytest.mark.parametrize(
    "text",
    [SHOPIFY, WOO_ROWS, WOO_FIELDS, WOO_COLUMNS, WOO_ONE_CELL, SQUARE, MAGENTO],
    ids=lambda text: text[:40],
)
@pytest.mark.parametrize("spell", [str, str.upper])
def test_vendors(save, text, spell):
    header, _, rows = text.partition("\n")
    shop = cobuy.read(save(f"{spell(header)}\n{rows}"))
    assert as_sets(shop) == TWIN
    assert cobuy.recommend(shop).select("customer", "product", "name").rows() == [
        (BOB, "J2", "Jam")
    ]


def test_every_row_is_accounted_for(save):
    found = cobuy.inspect(save(SHOPIFY))
    assert (found.rows_read, found.rows_used) == (8, 3)
    assert found.rows_skipped == {"no customer": 2, "cancelled": 3}
    assert found.dates == (date(2024, 3, 1), date(2024, 3, 2))
    assert found.top_products.rows() == [("T1", "Tea", 2), ("J2", "Jam", 1)]
    assert "Shopify (customer 'Email', product 'Lineitem sku'" in str(found)


def test_a_product_without_a_sku_goes_by_its_name(save):
    assert as_sets(cobuy.read(save(SHOPIFY.replace("Jam,J2", "Jam,"))))[ANN] == {"T1", "Jam"}


def test_guests_are_never_pooled(save):
    shop = cobuy.read(save("customer,product\n,a\nNULL,a\nGuest,a\n#REF!,a\n0,a\n1,a\n"))
    assert as_sets(shop) == {"0": {"a"}, "1": {"a"}}
    assert shop.account.skipped == {"no customer": 4}


def test_orders_and_lines_in_two_files(save):
    files = [
        save(f"order_id,user_id,order_number\n1,{ANN},1\n2,{BOB},1\n3,{ANN},2\n", "orders.csv"),
        save("order_id,product_id,reordered\n1,T1,0\n2,T1,0\n3,J2,0\n9,O3,0\n", "lines.csv"),
        save("product_id,product_name\nT1,Tea\nJ2,Jam\n", "products.csv"),
    ]
    for source in (files, files[::-1], files[0].parent):
        shop = cobuy.read(source)
        assert (as_sets(shop), shop.names.to_list()) == (TWIN, ["Jam", "Tea"])
        assert shop.account.skipped == {"no customer": 1}


@pytest.mark.parametrize(
    "header",
    [
        "Customer ID,Product ID,Product Name,Order Date,Qty",
        "user_id,item_id,title,timestamp,units",
        "Kundennummer,Artikelnummer,Bezeichnung,Bestelldatum,Menge",
        "N° client,Référence produit,Désignation,Date de commande,Quantité",
        "ID de cliente,Código de producto,Descripción,Fecha,Cantidad",
        "ΚΩΔΙΚΟΣ ΠΕΛΑΤΗ,Κωδικός προϊόντος,Περιγραφή,Ημερομηνία,Ποσότητα",
    ],
)
def test_everyday_headers(save, header):
    shop = cobuy.read(save(f"{header}\n1,T1,Tea,2024-03-01,1\n1,O3,Oil,2024-03-01,0\n"))
    assert shop.to_frame().rows() == [("1", "T1", "Tea", date(2024, 3, 1))]


def test_returns_are_netted_across_spellings_of_an_id(save):
    rows = "17850.0,a,2\n17850,a,-1\n17850,b,1\n17850.0, b ,-1\n5,c,-1\n"
    shop = cobuy.read(save("CustomerID,StockCode,Quantity\n" + rows))
    assert (as_sets(shop), shop.account.skipped) == ({"17850": {"a"}}, {"returned": 4})


def test_since_until_and_leave_out(save):
    shop = cobuy.read(save(DATED), since="2024-02-01", until=date(2024, 2, 29), leave_out="POST")
    assert as_sets(shop) == {"2": {"tea", "jam"}}
    assert shop.account.skipped == {"left out": 1, "no date": 1, "outside the dates": 2}


@pytest.mark.parametrize(
    ("text", "message", "way_out"),
    [
        (
            "customer_id,user_id,sku\n1,2,a\n",
            "'customer_id' and 'user_id'.*--customer-column",
            {"customer_column": "USER ID"},
        ),
        (
            "customer,sku,product_id\n2,a,b\n",
            "'sku' and 'product_id'.*--product-column",
            {"product_column": "sku"},
        ),
        (
            "who,what\n2,a\n2,a\n",
            "--customer-column and --product-column",
            {"customer_column": "who", "product_column": "what"},
        ),
        ("customer,product,date\n2,a,01/02/2024\n", "--date-order", {"date_order": "dmy"}),
        ("customer,product,date\n2,a,soon\n", "'soon', which is no date", {"date_column": ""}),
        ("customer,product,qty\n2,a,lots\n", "'lots', which is no", {"quantity_column": ""}),
        ("customer;product;qty\n2;a;1,250\n2;a;-2\n", "--decimal-mark", {"decimal_mark": "."}),
    ],
)
def test_doubt_stops_the_job_and_names_the_way_out(save, text, message, way_out):
    with pytest.raises(cobuy.CobuyError, match=message):
        cobuy.recommend(save(text))
    assert as_sets(cobuy.read(save(text), **way_out)) == {"2": {"a"}}


def test_doubtful_dates_do_not_stop_a_job_that_ignores_them(save):
    assert cobuy.count_pairs(save("customer,product,date\n1,a,01/02/2024\n2,a,02/02/2024\n")) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("amazon-order-id\tsku\tquantity\n1\ta\t1\n", "no customer column"),
        ("customer,price\n1,2\n", "no product column"),
        ("customer,product\n1.23457E+12,a\n", r"1\.23457E\+12 has been rounded"),
        ("customer,product\n", "header and no rows"),
        ("customer,product\n,a\n", "every row was skipped"),
        ("customer,product\n1,a\n2,pen, red\n", "Row 2 .* more cells"),
        ('customer,product\n1,"a\n2,b\n3,c\n', "quote"),
    ],
)
def test_refusals(save, text, message):
    with pytest.raises(cobuy.CobuyError, match=message):
        cobuy.read(save(text))
