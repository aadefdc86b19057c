import random
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from cobuy import CobuyError, minhashmr
from shops import invent, shops

DATA = "1 0 3\n2 2\n3 1 3 4\n4 0 2 3\n"
FUNCTIONS = "5\n4\n2\n50\nParameters of Hash Functions\n1; 1; 1\n2;3;1\n"
TABLE = "5\n4\n2\n50\nHash Values\n0;1;1\n1;2;4\n2;3;2\n3;4;0\n4;0;3\n"
PAIRS = ["50,1;3\t0.5 0.5", "50,1;4\t1.0 0.5", "50,3;4\t0.5 0.5"]


def job(folder, data=DATA, parameters=FUNCTIONS):
    (folder / "datafile.txt").write_text(data)
    (folder / "parameters.txt").write_text(parameters)
    return folder


def output(folder):
    return [
        line
        for part in sorted(folder.glob("output/part*"))
        for line in part.read_text().splitlines()
    ]


@pytest.mark.parametrize(
    "parameters", [FUNCTIONS, TABLE, "\ufeff" + TABLE.replace("\n", ";\r\n").replace(";", "", 5)]
)
def test_the_worked_example(tmp_path, run, parameters):
    for reducers in (3, 1):
        assert (
            run(
                "minhashmr", "run", job(tmp_path, DATA, parameters), "--reducers", reducers
            ).returncode
            == 0
        )
    assert output(tmp_path) == PAIRS
    line = r"Rows: 5 ; Columns: 4 ; Hash Functions: 2 ; Threshold: 50% ; Elapsed time: \d+\.\d{3}\n"
    assert re.fullmatch(line * 2, (tmp_path / "time.txt").read_text())


@given(
    shop=shops,
    rows=st.sampled_from((1, 12, 97, 1000, 4_294_967_291)),
    hashes=st.integers(1, 12),
    percent=st.integers(1, 100),
    table=st.booleans(),
    parts=st.tuples(st.integers(1, 5), st.integers(1, 4)),
    seed=st.integers(),
)
def test_any_file_is_followed_as_written(
    tmp_path_factory, shop, rows, hashes, percent, table, parts, seed
):
    rng, head = random.Random(seed), f"{rows}\n{len(shop)}\n{hashes}\n{percent}\n"
    if table and rows <= 1000:
        values = [[rng.randrange(rows) for _ in range(hashes)] for _ in range(rows)]
        functions = [lambda x, j=j: values[x % rows][j] for j in range(hashes)]
        lines = ["Hash Values", *(";".join(map(str, [at, *v])) for at, v in enumerate(values))]
    else:
        constants = [(rng.randrange(2**40), rng.randrange(2**40)) for _ in range(hashes)]
        functions = [lambda x, a=a, b=b: (a * x + b) % rows for a, b in constants]
        lines = ["Parameters of Hash Functions", *(f"1;{a};{b}" for a, b in constants)]
    data = [" ".join(map(str, [c, *list(shop[c])[half::2]])) for c in shop for half in (0, 1)]
    rng.shuffle(data)
    folder = job(tmp_path_factory.mktemp("job"), "\n".join(data), head + "\n".join(lines))
    expected = reference.minhashmr_lines(shop, functions, percent)
    assert minhashmr.run(folder, *parts) == len(expected)
    assert sorted(output(folder)) == expected
    assert len(list(folder.glob("output/*"))) == parts[1]


@pytest.mark.parametrize("table", [False, True])
def test_params_writes_permutations(tmp_path, table):
    lines = (
        minhashmr.params(job(tmp_path, "1 0 7\n2 3\n2 0 7\n1 3\n"), 30, 90, table=table)
        .read_text()
        .splitlines()
    )
    assert lines[:4] == ["11", "2", "30", "90"]
    rows = [list(map(int, line.split(";")))[1:] for line in lines[5:]]
    columns = (
        list(zip(*rows, strict=True))
        if table
        else [[(a * x + b) % 11 for x in range(11)] for a, b in rows]
    )
    assert [sorted(column) for column in columns] == [list(range(11))] * 30
    minhashmr.run(tmp_path)
    assert output(tmp_path) == ["90,1;2\t1.0 0.9"]


@pytest.mark.parametrize(
    ("data", "parameters", "message"),
    [
        ("1 0\n\n2 x\n", FUNCTIONS, "datafile.txt, line 3: 'x'"),
        ("1 0\n2 -1\n", FUNCTIONS, "datafile.txt, line 2"),
        ("", FUNCTIONS, "is empty"),
        (DATA, "", "line 1: expected the number of rows"),
        (DATA, FUNCTIONS.replace("50", "0.5"), "line 4: expected the threshold"),
        (DATA, FUNCTIONS.replace("Para", "Pira"), "line 5"),
        (DATA, FUNCTIONS.replace("2;3;1", "2;3"), "line 7"),
        (DATA, FUNCTIONS.replace("2;3;1", "2;3;b"), "line 7: 'b'"),
        (DATA, FUNCTIONS.replace("2;3;1\n", ""), "line 7: expected exactly 2"),
        (DATA, FUNCTIONS + "3;1;1", "line 8"),
        (DATA, TABLE.replace("3;4;0", "2;4;0"), "line 9"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(tmp_path, data, parameters, message):
    minhashmr.run(job(tmp_path))
    with pytest.raises(CobuyError, match=message):
        minhashmr.run(job(tmp_path, data, parameters), mappers=2)
    assert output(tmp_path) == PAIRS


@pytest.mark.slow
def test_experiment(tmp_path):
    shop = invent(1, 150, 200, 6)
    results = minhashmr.experiment(shop, tmp_path)
    assert results.height == 2 * 8 * 5
    cell = results.filter(records=150, threshold=50, hashes=200).row(0, named=True)
    assert cell["true_pairs"] == len(reference.pairs(shop, 0.5))
    assert 0.6 < cell["recall"] < 1
    assert cell["recall"] * cell["true_pairs"] == pytest.approx(cell["precision"] * cell["pairs"])
    runs = pl.read_csv(tmp_path / "parallelism.csv").filter(records=150)
    expected = results.filter(records=150, threshold=50, hashes=100, family="thesis")["pairs"]
    assert runs["pairs"].to_list() == [expected.item()] * 9
    assert (tmp_path / "records-150.png").read_bytes().startswith(b"\x89PNG")
