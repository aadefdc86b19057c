import csv
import shutil
from unittest import mock

import openpyxl
import polars as pl
import pytest

import cobuy
from cobuy import table
from cobuy.jobs import pairs

FRAME = pl.DataFrame({"customer": ["007", 'ü, "x"\n'], "rank": [1, 2], "score": [0.1, 2 / 3]})
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =1", '=HYPERLINK("x")']
HARMLESS = ["-5", "+3.5", "a=b", "007", "https://shop.example/p", "{=1}"]
READERS = {
    ".csv": lambda path: pl.read_csv(path, schema=FRAME.schema),
    ".tsv": lambda path: pl.read_csv(path, schema=FRAME.schema, separator="\t"),
    ".parquet": pl.read_parquet,
    ".jsonl": lambda path: pl.read_ndjson(path, schema=FRAME.schema),
    ".xlsx": lambda path: pl.read_excel(path, raise_if_empty=False),
}
CROWD = dict.fromkeys(range(2000), (1, 2))  # 1,999,000 pairs


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("rows", [0, 2])
def test_each_format_reads_back(tmp_path, suffix, rows):
    path = tmp_path / f"out{suffix}"
    assert cobuy.write(FRAME.head(rows), path) == rows
    assert READERS[suffix](path).to_dict(as_series=False) == FRAME[:rows].to_dict(as_series=False)


def test_csv_holds_no_formula(tmp_path, caplog):
    cobuy.write(pl.DataFrame({"name": FORMULAS + HARMLESS}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [row[0] for row in csv.reader(file)][1:]
    assert cells == ["'" + formula for formula in FORMULAS] + HARMLESS
    assert "before 7 cells" in caplog.text


def test_a_workbook_holds_ids_and_names_as_text(tmp_path):
    names = FORMULAS + HARMLESS
    frame = pl.DataFrame({"customer": 12345678901234567, "name": names})
    cobuy.write(frame, tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2))
    assert [(a.value, b.value) for a, b in rows] == [("12345678901234567", n) for n in names]
    assert {(cell.data_type, cell.hyperlink) for row in rows for cell in row} == {("s", None)}


@pytest.mark.parametrize("suffix", [".parquet", ".jsonl"])
def test_other_formats_are_never_altered(tmp_path, suffix):
    cobuy.write(pl.DataFrame({"customer": FORMULAS}), tmp_path / f"out{suffix}")
    assert READERS[suffix](tmp_path / f"out{suffix}")["customer"].to_list() == FORMULAS


def test_a_table_too_long_for_a_sheet_is_refused(tmp_path):
    with pytest.raises(cobuy.TooLargeError, match=r"1,999,000 pairs.*in a sheet"):
        cobuy.write(pairs(CROWD), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_table_too_large_for_the_disk_is_refused(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: mock.Mock(free=10_000))
    with pytest.raises(cobuy.TooLargeError, match=r"1,999,000 pairs.*disk.*Raise the threshold"):
        cobuy.write(pairs(CROWD), tmp_path / f"out{suffix}")
    assert not list(tmp_path.iterdir())


def test_a_table_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(table, "free_memory", lambda: 10**7)
    with pytest.raises(cobuy.TooLargeError, match=r"1,999,000 pairs.*memory.*iter_pairs"):
        cobuy.pairs(CROWD)
    assert sum(batch.height for batch in cobuy.iter_pairs(CROWD)) == 1_999_000


def test_a_private_file_stays_private_and_a_link_stays_a_link(save, tmp_path):
    old, link = save("old", "old.csv"), tmp_path / "link.csv"
    old.chmod(0o600)
    link.symlink_to(old)
    cobuy.write(FRAME, link)
    assert link.is_symlink()
    assert (old.stat().st_mode & 0o777, old.read_text()[:8]) == (0o600, "customer")
