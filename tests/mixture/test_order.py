"""The order of a mixture's rows."""

import random
from collections import Counter

import numpy as np
import pytest
from mixture.sources import LENGTH, run_manual, windows
from tokenmill import Mixture, _native


def three(folders):
    return {name: folders[name] for name in "wcm"}


def test_the_order_never_changes(folders):
    sources = three(folders) | {"w": {0: folders["w"], 50: folders["w2"]}}
    weights = {0: {"w": 0.7, "c": 0.3}, 40: {"w": 1, "c": 1, "m": 1}}
    mix = Mixture(sources, weights, length=LENGTH, rows=10**11, seed=1)
    rows = [*range(6), *range(50, 56), *range(10**11 - 6, 10**11)]
    shown = " ".join(f"{letter}{number}" for letter, number in windows(mix, rows))
    assert shown == "w11 c11 w47 w15 w4 w16 w89 c15 c5 m2 w32 c7 m1 c22 w70 m2 w86 c12"


def test_the_order_is_that_of_the_manual(folders):
    manual, rng = run_manual(1), random.Random(0)
    for _ in range(40):
        seed, rows = rng.choice([0, 1, 2**64 - 1]), 400
        periods = {}
        for first in [0, *sorted(rng.sample(range(1, rows), rng.randint(0, 3)))]:
            low, high = sorted(rng.choices(range(11), k=2))
            weights = dict(zip("wcm", [low, high - low, 10 - high], strict=True))
            if weights not in periods.values():
                periods[first] = weights
        second, third = sorted(rng.sample(range(1, rows), 2))
        joining = {0: folders["w"], second: folders["w2"], third: folders["w3"]}
        sources = three(folders) | {"w": joining}
        served = windows(Mixture(sources, periods, length=LENGTH, rows=rows, seed=seed))

        firsts = [max(first for first in periods if first <= row) for row in range(rows)]
        names = [manual["source_of"](row, at, periods[at], seed) for row, at in enumerate(firsts)]
        counts = [part.count("w") for part in (names[:second], names[second:third], names[third:])]
        eras = {"w": zip([70, 100, 101], counts, strict=True), "c": [(23, rows)], "m": [(5, rows)]}
        orders = {name: manual["windows_of"](name, eras[name], seed) for name in eras}
        assert served == [(name, next(orders[name])) for name in names]


@pytest.mark.parametrize(
    "weights",
    [
        [1, 1],
        [0.999, 0.001],
        [1] * 300,
        [3000] + [1] * 299,
        [1.618**n for n in range(40)],
        [random.Random(n).random() ** 4 for n in range(50)],
    ],
    ids=["even", "rare", "many", "one large", "the deepest tree", "random"],
)
def test_every_run_of_rows_has_each_share(folders, weights):
    named = {f"s{place}": weight for place, weight in enumerate(weights)}
    mix = Mixture(dict.fromkeys(named, folders["m"]), named, length=LENGTH, rows=10**11)
    for first in (0, 10**11 - 2500):
        drawn = np.array([mix.trace(row)[0]["dataset"] for row in range(first, first + 2500)])
        for name, weight in named.items():
            ahead = np.append(0, np.cumsum((drawn == name) - weight / sum(weights)))
            assert np.ptp(ahead) < 7


def test_no_window_comes_twice_before_all_have_come(folders):
    weights = {0: {"w": 3, "c": 1}, 77: {"w": 1, "m": 1}, 130: {"w": 2, "c": 2, "m": 1}}
    sources = three(folders) | {"w": {0: folders["w"], 60: [folders["w2"], folders["w3"]]}}
    mix = Mixture(sources, weights, length=LENGTH, rows=1500)
    served = windows(mix)
    for name, size in {"w": 101, "c": 23, "m": 5}.items():
        own = [number for letter, number in served if letter == name]
        epochs = [own[at : at + size] for at in range(0, len(own) - size + 1, size)]
        assert all(sorted(epoch) == list(range(size)) for epoch in epochs)
        assert len(set(map(tuple, epochs))) > 0.6 * len(epochs) > 2
        use = mix.summary()[name]
        assert (use["rows"], use["epochs"]) == (len(own), len(own) / size)
    early = Mixture({"c": folders["c"], "w": folders["w"]}, weights[0], length=LENGTH, rows=60)
    assert windows(early) == served[:60]


def test_only_the_shares_and_the_seed_matter(folders):
    def served(weights, seed=0):
        return windows(Mixture(three(folders), weights, length=LENGTH, rows=200, seed=seed))

    tenths = {"w": 0.7, "c": np.float32(0.2), "m": 0.1}
    assert served(tenths) == served({"m": 1, "c": 2, "w": 7}) == served({0: tenths, 33: tenths})
    assert served(tenths) != served(tenths, seed=1)


def test_each_rank_sees_each_source(folders):
    mix = Mixture(three(folders), {"w": 1, "c": 1, "m": 0}, length=LENGTH, rows=1000)
    assert 200 < Counter(letter for letter, _ in windows(mix)[::2])["w"] < 300


def test_the_largest_mixture_has_its_shares_and_its_last_row(folders):
    rows = 2**63 - 1
    mix = Mixture(three(folders), {"w": 1, "c": 1e-12, "m": 3}, length=LENGTH, rows=rows)
    assert sum(use["rows"] for use in mix.summary().values()) == rows
    assert mix.summary()["m"]["share"] == pytest.approx(0.75)
    assert windows(mix, [-1]) == windows(mix, [rows - 1])
    with pytest.raises(ValueError, match=f"has no row {rows}"):
        _native.mixture_row(mix._handle, rows, LENGTH)
