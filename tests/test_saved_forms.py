"""One shop, as people and spreadsheets save it."""

import csv
import gzip
import io
import resource
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pytest
import xlwt

import cobuy

HEADER = ["Customer", "SKU", "Product name", "Date", "Quantity"]
ROWS = [
    ["007", "0042", "Crème brûlée, “large”", date(2024, 3, 1), 1],
    ["007", "5", 'Pizza 12"\nfrozen', date(2024, 3, 25), 2],
    ["Müller", "5", 'Pizza 12"\nfrozen', date(2024, 11, 2), 1],
    ["Müller", "7", "Café à 3 €", date(2024, 11, 2), 0],
]
CLEAN = [tuple(row[:4]) for row in ROWS[:3]]
DRESSED = [["Sales report"], ["Printed for the shop", "2024"], [], HEADER, *ROWS[:2], [""] * 5]
DRESSED += [[], *ROWS[2:], ["Total", "", "", "", 4]]


def text(rows=(HEADER, *ROWS), **dialect):
    file = io.StringIO(newline="")
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def rows_of(source, **options):
    return sorted(cobuy.read(source, **options).to_frame().rows())


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_text(save, separator, end, encoding):
    written = text(DRESSED, delimiter=separator, lineterminator="\r\n").replace("\r\n", end)
    assert rows_of(save(written.encode(encoding))) == CLEAN


@pytest.mark.parametrize(
    "written",
    [
        text(quoting=csv.QUOTE_ALL),
        text(quoting=csv.QUOTE_ALL).replace('","', '", "'),
        "sep=;\n" + text(delimiter=";"),
        text() + text(),
        text().rstrip(),
        text([[*row, "", ""] for row in (HEADER, *ROWS)]),
        text([["", *row] for row in (HEADER, *ROWS)]),
        text([[f" {cell} " for cell in row] for row in (HEADER, *ROWS)]),
    ],
)
def test_odd_text(save, written):
    assert rows_of(save(written)) == CLEAN


def test_a_greek_code_page(save):
    written = "Πελάτης;Προϊόν\nΠαπαδόπουλος;Ελαιόλαδο\nΝικολάου;Μέλι θυμαρίσιο\n"
    expected = [("Νικολάου", "Μέλι θυμαρίσιο"), ("Παπαδόπουλος", "Ελαιόλαδο")]
    assert rows_of(save(written.encode("cp1253"))) == expected


def test_a_code_page_that_shows_only_late(save):
    written = "customer,product\n" + "1,tea\n" * 200_000 + "2,Crème brûlée à la française\n"
    assert rows_of(save(written.encode("cp1252")))[1] == ("2", "Crème brûlée à la française")


def test_a_bare_quote_in_a_cell(save):
    written = 'customer,product\n1,12" pizza\n2,tea\n3,9" pie\n'
    assert rows_of(save(written)) == [("1", '12" pizza'), ("2", "tea"), ("3", '9" pie')]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%y %I:%M %p", "%d.%m.%Y %H:%M", "%d-%m-%Y", "%Y/%m/%d"),
        *("%Y%m%d", "%Y-%m-%dT%H:%M:%SZ", "%d %b %Y", "%d-%b-%y", "%B %-d, %Y", "%a, %d %b %Y"),
    ],
)
def test_dates(save, spelling):
    rows = [[*row[:3], row[3].strftime(spelling), row[4]] for row in ROWS]
    assert rows_of(save(text([HEADER, *rows]))) == CLEAN


@pytest.mark.parametrize(
    ("bought", "returned"),
    [
        ("1,5", "-1,5"),
        ("1.234,5", "-1234,5"),
        ("1 200", "(1200)"),
        ("2 pcs", "2-"),
        ("+3", "−3"),
        ("1,5E+03", "-1500"),
        ("２", "-2"),
    ],
)
def test_numbers(save, bought, returned):
    written = f"customer;product;qty\n1;a;{bought}\n1;a;{returned}\n1;b;{bought}\n"
    assert rows_of(save(written)) == [("1", "b")]


def workbook(path, **sheets):
    if path.suffix == ".xls":
        book, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="D-MMM-YY")
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for at, row in enumerate(rows):
                for column, cell in enumerate(row):
                    sheet.write(at, column, cell, *[day] * isinstance(cell, date))
        book.save(path)
        return path
    with pd.ExcelWriter(path) as book:
        for name, rows in sheets.items():
            pd.DataFrame(dict(enumerate(row)) for row in rows).to_excel(
                book, sheet_name=name, header=False, index=False
            )
    return path


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_workbooks(tmp_path, suffix):
    path = workbook(tmp_path / f"shop{suffix}", Notes=[["Read me first"]], Sales=DRESSED)
    assert rows_of(path) == CLEAN
    numbers = [["customer", "product"], [17850, 1234567890123]]
    assert rows_of(workbook(path, Sales=numbers)) == [("17850", "1234567890123")]


def test_two_sheets_of_purchases_need_a_choice(tmp_path):
    path = workbook(tmp_path / "shop.xlsx", March=[HEADER, *ROWS[:2]], Later=[HEADER, *ROWS[2:]])
    with pytest.raises(cobuy.CobuyError, match="'March', 'Later' with --sheet"):
        cobuy.read(path)
    assert rows_of(path, sheet=["march", "Later"]) == CLEAN


def long_line(path):
    path.write_bytes(b"customer,product\n1," + b"x" * (40 << 20))


def many_columns(path):
    path.write_text("customer,product," + ",".join(f"c{at}" for at in range(200_000)) + "\n1,2\n")


def gzip_bomb(path):
    path.write_bytes(gzip.compress(bytes(10 << 20)) * 1000)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("shop.csv", bytes(300 << 20))


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "customer"
    book.save(path)


@pytest.mark.slow
@pytest.mark.parametrize("make", [long_line, many_columns, gzip_bomb, zip_bomb, far_cell])
def test_input_past_a_limit_is_refused_under_a_memory_cap(run, tmp_path, make):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))

    make(tmp_path / "shop")
    done = run("inspect", "shop", preexec_fn=cap)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "limit" in done.stderr
