"""A mixture's batches, and what a saved state survives."""

import json
import shutil
from itertools import islice

import pytest
import tokenmill
from mixture.sources import LENGTH, window, windows
from python.checks import described
from tokenmill import Mixture

EARLY, LATE = {"w": 3, "c": 1}, {"w": 1, "c": 1, "m": 2}


@pytest.fixture
def mixture(folders):
    def make(sources=(), weights=EARLY, **changes):
        sources = {"w": folders["w"], "c": folders["c"]} | dict(sources)
        return Mixture(sources, weights, **{"length": LENGTH, "rows": 200, **changes})

    return make


def numbers(rows):
    return [window(row) for row in rows]


def saved(batches, steps):
    list(islice(batches, steps))
    return json.loads(json.dumps(batches.state_dict()))


@pytest.mark.parametrize("kind", ["np", "pt"])
def test_a_batch_is_what_the_collator_makes(mixture, kind):
    mix, order = mixture(length=13), {"rank": 1, "world_size": 3, "drop_last": False}
    collated = mix.batches(4, collate=tokenmill.Collator(return_tensors=kind), **order)
    assert described(list(mix.batches(4, return_tensors=kind, **order))) == described(
        list(collated)
    )


@pytest.mark.parametrize(("size", "ranks"), [(8, 1), (2, 4), (4, 1), (4, 3), (4, 7)])
def test_resuming_under_changes_on_other_ranks(mixture, folders, tmp_path, size, ranks):
    state = saved(mixture().batches(4, world_size=2, collate=numbers), 5)
    moved = shutil.copytree(folders["c"], tmp_path / "moved")
    joining = {"m": folders["m"], "w": {0: folders["w"], 40: folders["w2"]}, "c": moved}
    later = mixture(joining, {0: EARLY, 40: LATE}, rows=300)
    assert windows(later)[:40] == windows(mixture())[:40]
    each = [later.batches(size, rank=r, world_size=ranks, collate=numbers) for r in range(ranks)]
    for batches in each:
        batches.load_state_dict(state)
    second_state = saved(each[0], 2)
    assert second_state["row"] == 40 + 2 * size * ranks
    each[0].load_state_dict(state)
    steps = zip(*each, strict=True)
    served = [row for step in steps for rows in zip(*step, strict=True) for row in rows]
    end = 300 - 260 % (size * ranks)
    assert served == windows(later)[40:end] and each[0].row == end

    again = later.batches(size, collate=numbers)
    again.load_state_dict(second_state)
    assert next(again) == windows(later)[second_state["row"] :][:size]


def test_any_other_change_is_refused_by_name(mixture, folders):
    state = saved(mixture().batches(8, collate=numbers), 5)
    renamed = Mixture({"w": folders["w"], "k": folders["c"]}, {"w": 3, "k": 1}, length=8, rows=200)
    cases = [
        ("seed 0, not 1", mixture(seed=1)),
        ("length 8, not 4", mixture(length=4)),
        ("with weights", mixture(weights={"w": 1, "c": 1})),
        ("change them from row 40 on", mixture(weights={0: EARLY, 39: {"w": 1}})),
        ("other datasets in the source 'c'", mixture({"c": folders["m"]})),
        ("other datasets in the source 'w'", mixture({"w": [folders["w"], folders["w2"]]})),
        ("source 'c', which is missing", renamed),
        ("past these 39 rows", mixture(rows=39)),
    ]
    for words, mix in cases:
        with pytest.raises(ValueError, match=words):
            mix.batches(8).load_state_dict(state)
    for words, options in {"batch_size 8": {}, "seed None": {"seed": 1}}.items():
        with pytest.raises(ValueError, match=words):
            mixture().batches(4, **options).load_state_dict(state)
    dataset = tokenmill.open_dataset(folders["w"])
    with pytest.raises(ValueError, match="from a dataset"):
        mixture().batches(8).load_state_dict(dataset.batches(8).state_dict())


@pytest.mark.parametrize("order", [{"seed": 3}, {"epochs": None}])
def test_a_shuffled_or_repeated_mixture_resumes_only_unchanged(mixture, order):
    options = {"epochs": 2, "collate": numbers} | order
    first, second = mixture().batches(8, **options), mixture().batches(8, **options)
    state = saved(first, 30)
    second.load_state_dict(state)
    assert next(first) == next(second)
    with pytest.raises(ValueError, match="rows 200, not 300"):
        mixture(rows=300).batches(8, **options).load_state_dict(state)
    with pytest.raises(ValueError, match=r"with weights|would blur"):
        mixture(weights={0: EARLY, 190: {"w": 1}}).batches(8, **options).load_state_dict(state)
