"""Reading packed rows, and the order of batches."""

import json
import pickle
import random
from collections import Counter
from itertools import chain, islice

import datasets
import numpy as np
import pytest
import tokenmill
import torch
from python.checks import described
from tokenmill import BatchSampler

TEXTS = [f"row {number:03}" for number in range(103)]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed") / "out"
    options = {"length": 8, "attention_mask": True, "shard_tokens": 200}
    return tokenmill.open_dataset(tokenmill.pack(TEXTS, "bytes", folder, **options))


def test_rows_are_those_that_datasets_loads(dataset):
    theirs = datasets.load_from_disk(dataset.path)["train"]
    assert [{key: row[key].tolist() for key in row} for row in dataset] == list(theirs)
    assert described(dataset[np.int64(-1)]) == described(dataset[102])
    assert (dataset[0]["input_ids"].dtype, dataset.row_length) == (np.int64, 8)
    with pytest.raises(IndexError, match="no row 103"):
        dataset[103]


@pytest.mark.parametrize("kind", ["hf", "megatron", "npy"])
def test_a_view_is_read_only_and_outlives_its_dataset(tmp_path, kind):
    packed = tokenmill.pack(["a b", "c d e"], "bytes", tmp_path / "out", format=kind)
    row = tokenmill.open_dataset(packed).view(1)
    assert (row.tolist(), row.dtype, row.flags.writeable) == ([*b"c d e", 257], np.uint16, False)


def test_a_data_loader_with_workers_gives_the_iterators_batches(dataset):
    order = {"seed": 5, "rank": 1, "world_size": 2, "epochs": 2, "start_step": 3}
    loader = torch.utils.data.DataLoader(
        pickle.loads(pickle.dumps(dataset)),
        batch_sampler=BatchSampler(len(dataset), 4, **order),
        num_workers=2,
    )
    assert len(loader) == 21
    assert described(list(loader)) == described(list(dataset.batches(4, **order)))


def test_ranks_share_every_epoch_exactly():
    rng = random.Random(0)
    for _ in range(60):
        size, ranks, seed = rng.randint(1, 5), rng.randint(1, 4), rng.choice([None, 0, 9])
        rows = rng.randint(size * ranks, 300)
        keeps = rows % (size * ranks) >= ranks and rng.random() < 0.5
        options = {"seed": seed, "epochs": 2, "drop_last": not keeps}
        each = [BatchSampler(rows, size, rank=r, world_size=ranks, **options) for r in range(ranks)]
        steps = [sorted(chain(*step)) for step in zip(*each, strict=True)]
        assert steps == [sorted(step) for step in BatchSampler(rows, size * ranks, **options)]
        for epoch in (steps[: len(steps) // 2], steps[len(steps) // 2 :]):
            seen = list(chain(*epoch))
            assert len(set(seen)) == len(seen) == rows - (0 if keeps else rows % (size * ranks))
            assert max(seen) < rows


def test_the_shuffle_is_even_and_never_changes():
    orders = Counter(map(tuple, BatchSampler(4, 4, seed=1, epochs=1200)))
    assert len(orders) == 24 and 25 < min(orders.values()) < max(orders.values()) < 80
    assert BatchSampler(10**12, 3, seed=7).rows_at(10**9) == [
        612798231547,
        585203411397,
        419451284928,
    ]


def test_resuming_from_a_saved_state(dataset):
    def batches(**changes):
        return dataset.batches(**{"batch_size": 10, "seed": 1, "epochs": None, **changes})

    whole = described(list(islice(batches(), 25)))
    for step in (0, 9, 10, 17):
        first, second = batches(), batches()
        head = list(islice(first, step))
        second.load_state_dict(json.loads(json.dumps(first.state_dict())))
        assert described(head + list(islice(second, 25 - step))) == whole
    assert whole[:10] != whole[10:20]
    batches(batch_size=5, world_size=2).load_state_dict(first.state_dict())
    for changes in ({"seed": 2}, {"batch_size": 5}):
        with pytest.raises(ValueError, match="the state was saved with"):
            batches(**changes).load_state_dict(first.state_dict())


def test_rows_of_different_lengths_need_a_collator(tmp_path):
    tok = tokenmill.Tokenizer.from_pretrained("bytes", pad_token="<|bos|>")
    ragged = tokenmill.open_dataset(tokenmill.pack(["a b", "c "], tok, tmp_path / "out"))
    with pytest.raises(ValueError, match="pass collate"):
        next(ragged.batches(2))
    batch = next(ragged.batches(2, collate=tok.pad))
    assert batch["attention_mask"].tolist() == [[1, 1, 1, 1], [1, 1, 1, 0]]

    pickled = pickle.dumps(ragged)
    tokenmill.pack(["other text"], tok, tmp_path / "out", overwrite=True)
    with pytest.raises(ValueError, match="another dataset has replaced"):
        pickle.loads(pickled)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"batch_size": 0}, "at least 1"),
        ({"batch_size": 104}, "fill no step"),
        ({"batch_size": 1, "rank": 2, "world_size": 2}, "rank must be below"),
        ({"batch_size": 1, "world_size": 2, "drop_last": False}, "leave a rank none"),
    ],
)
def test_impossible_orders_are_refused(dataset, options, words):
    with pytest.raises(ValueError, match=words):
        dataset.batches(**options)
