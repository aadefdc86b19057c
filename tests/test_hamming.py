from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobuy
from cobuy.fuzzy import runner
from cobuy.fuzzy.plans import ALGORITHMS, NAIVE_GROUPS, make_plan
from cobuy.kernels import fuzzy_rules
from shops import invent, shops

U = "1010111010 0101000011 0110010010 1000010011 1000110110 1000110011 0101111000 0111000101"
each_algorithm = pytest.mark.parametrize("algorithm", ["auto", *ALGORITHMS])


def brute_force(shop, d):
    return [
        (a, b, len(shop[a] ^ shop[b]))
        for a, b in combinations(sorted(shop), 2)
        if len(shop[a] ^ shop[b]) <= d
    ]


def costs(source, d, algorithm):
    table = cobuy.hamming_costs(source, d, algorithm=algorithm)
    return {name: (predicted, counted) for _, name, predicted, counted in table.rows()}


@each_algorithm
def test_the_examples(save, algorithm):
    def found(strings, d):
        path = save(strings.replace(" ", "\r\n"))
        return {
            (a, b): apart
            for a, b, apart in cobuy.hamming(path, d, algorithm=algorithm, layout="bits").rows()
        }

    assert found(U, 1) == {(4, 6): 1}
    if algorithm != "hamming-code":
        assert found(U, 2) == {(4, 6): 1, (5, 6): 2}
        assert list(found(U, 3)) == [(1, 5), (1, 6), (2, 8), (4, 5), (4, 6), (5, 6)]
        assert (len(six := found(U, 6)), six[3, 6], six[1, 4]) == (21, 5, 4)
        assert list(found("1001 0010 0101 1011 0010", 2)) == [
            (1, 3),
            (1, 4),
            (2, 4),
            (2, 5),
            (4, 5),
        ]


def test_jaccard_of_bit_strings(save):
    found = {
        row[:2]: row[2]
        for row in cobuy.pairs(save(U.replace(" ", "\n")), 0.1, layout="bits").rows()
    }
    assert (found[3, 6], found[5, 6]) == (2 / 7, 2 / 3)


def test_the_owner_in_ball_hashing_2():
    plan = make_plan(fuzzy_rules.BALL2, 10, 6)._replace(
        words=1 << np.arange(10, dtype=np.uint64)[::-1]
    )
    u1, u4 = (np.flatnonzero(list(map(int, U.split()[at]))) for at in (0, 3))
    assert f"{fuzzy_rules._smallest_between.py_func(u1, u4, 4, plan):010b}" == "0000011010"


@each_algorithm
@given(bits=st.integers(1, 9), d=st.integers(0, 11), data=st.data())
def test_short_strings(algorithm, bits, d, data):
    d = 1 if algorithm == "hamming-code" else d
    numbers = data.draw(st.lists(st.integers(0, 2**bits - 1) | st.just(0), max_size=25))
    table = np.array([[n >> at & 1 for at in range(bits)] for n in numbers], int).reshape(-1, bits)
    shop = {row: set(np.flatnonzero(ones)) for row, ones in enumerate(table)}
    assert cobuy.hamming(table, d, algorithm=algorithm).rows() == brute_force(shop, d)


@pytest.mark.parametrize(
    ("algorithm", "most"),
    [
        ("auto", 40),
        ("prefix", 40),
        ("splitting", 40),
        ("naive", 40),
        ("ball1", 1),
        ("ball2", 2),
        ("hamming-code", 1),
    ],
)
@given(shop=shops, data=st.data())
def test_purchases(algorithm, most, shop, data):
    d = data.draw(st.integers(algorithm == "hamming-code", most))
    assert cobuy.hamming(shop, d, algorithm=algorithm).rows() == brute_force(shop, d)


def test_work_resumes_when_buffers_fill(monkeypatch):
    monkeypatch.setattr(runner, "_ROOM", 3)
    monkeypatch.setattr(runner, "_BLOCK_ENTRIES", 50)
    shop = invent(1, 400, 70, 2)
    assert cobuy.hamming(shop, 3).rows() == brute_force(shop, 3)


def test_fingerprints():
    words = np.array([2**64 - 1, 5, 2**63 - 1, 4], np.uint64)
    assert cobuy.hamming(words, 1).rows() == [(0, 2, 1), (1, 3, 1)]


def test_costs_on_uniform_strings():
    n, bits = 6000, 14
    strings = np.random.default_rng(0).random((n, bits)) < 0.5

    def ball(radius):
        return sum(comb(bits, size) for size in range(radius + 1))

    exact = {"naive": NAIVE_GROUPS, "splitting": 3, "ball2": ball(1)}
    average = {"ball1": (ball(2) + 1) / 2, "anchor-points": ball(4) / 8**2}
    for name, copies in (exact | average).items():
        found = costs(strings, 2, name)
        assert found["C"] == pytest.approx((n * copies,) * 2, rel=0 if name in exact else 0.02)
        assert found["R"][0] == pytest.approx(found["R"][1], rel=0.1)
        assert found["K"][0] == pytest.approx(found["K"][1], rel=0.2)
    naive = costs(strings, 2, "naive")
    assert (naive["R"][1], naive["K"][1]) == (comb(n, 2), comb(NAIVE_GROUPS + 1, 2))
    assert costs(strings, 1, "hamming-code")["C"][1] <= n * bits


@pytest.mark.parametrize(
    ("algorithm", "d", "message"),
    [
        ("hamming-code", 2, "only distance 1.*Use --algorithm"),
        ("ball2", 4, r"could not finish: M [\d,]+, C [\d,]+.*Use --algorithm"),
        ("anchor-points", 400, "could not finish"),
        ("ball1", 400, "could not finish"),
        ("magic", 1, "Unknown algorithm"),
        ("auto", -1, "from 0"),
    ],
)
def test_refusals(algorithm, d, message):
    with pytest.raises(cobuy.CobuyError, match=message):
        cobuy.hamming(cobuy.generate(2000, 9000), d, algorithm=algorithm)


def test_bad_strings(save):
    with pytest.raises(cobuy.CobuyError, match="line 3"):
        cobuy.hamming(save("0101\n\n011\n"), layout="bits")
    with pytest.raises(cobuy.CobuyError, match="--layout bits"):
        cobuy.hamming(save(U.replace(" ", "\n")))
    with pytest.raises(cobuy.CobuyError, match="unpackbits"):
        cobuy.hamming(np.array([[200, 1]], np.uint8))


@pytest.mark.slow
def test_command(run, save):
    done = run(
        "hamming",
        save(U.replace(" ", "\n")),
        "--layout",
        "bits",
        "--algorithm",
        "splitting",
        "--costs",
    )
    assert done.stdout == "customer_a,customer_b,distance\n4,6,1\n"
    assert "Predicted for splitting: M 16, C 16" in done.stderr
    assert "Counted: M 16, C 16" in done.stderr
