"""Holding data out, and shuffling."""

import numpy as np
import pytest
from pack.packing import pack, random_texts, texts_of, write_jsonl

SMALL_CHUNKS = {"TOKENMILL_CHUNK_BYTES": "100"}


@pytest.mark.parametrize(
    ("flags", "held_out"),
    [
        ("--validation 1", 1),
        ("--validation 200", 200),
        ("--validation-fraction 0.1", 21),
        ("--validation-fraction 0.01%", 1),
    ],
)
def test_the_tail_is_held_out(tmp_path, flags, held_out):
    texts = random_texts(201)
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    pack(
        "-",
        tmp_path / "out",
        "--input-format",
        "jsonl",
        *flags.split(),
        input=source.read_bytes(),
        env=SMALL_CHUNKS,
    )
    assert texts_of(tmp_path / "out") == texts[:-held_out]
    assert texts_of(tmp_path / "out", "validation") == texts[-held_out:]


def test_validation_from_other_files(tmp_path):
    train, first, second = (
        write_jsonl(tmp_path / f"{name}.jsonl", [name, name * 2]) for name in "tab"
    )
    pack(train, tmp_path / "out", "--validation-input", first, "--validation-input", second)
    assert texts_of(tmp_path / "out") == ["t", "tt"]
    assert texts_of(tmp_path / "out", "validation") == ["a", "aa", "b", "bb"]


def mix(value):
    value %= 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def shuffled(texts, seed):
    """The documented order, which later versions must keep."""
    keys = [mix(mix(seed + 1) + place * 0x9E3779B97F4A7C15) for place in range(len(texts))]
    return [text for _, text in sorted(zip(keys, texts, strict=True))]


@pytest.mark.parametrize(("seed", "chunk"), [(0, 1 << 20), (0, 100), (2**64 - 1, 3000)])
def test_the_order_is_the_same_however_many_buckets_it_takes(tmp_path, seed, chunk):
    texts = random_texts(3000)
    texts[7] = texts[7] * 2000
    pack(
        write_jsonl(tmp_path / "in.jsonl", texts),
        tmp_path / "out",
        "--shuffle",
        "--seed",
        seed,
        env={"TOKENMILL_CHUNK_BYTES": str(chunk)},
    )
    assert texts_of(tmp_path / "out") == shuffled(texts, seed)


def test_the_shuffle_is_uniform_over_the_whole_corpus(tmp_path):
    count, cells = 40_000, 10
    source = write_jsonl(tmp_path / "in.jsonl", map(str, range(count)))
    pack(source, tmp_path / "out", "--shuffle", env={"TOKENMILL_CHUNK_BYTES": "4000"})
    order = np.array([int(text) for text in texts_of(tmp_path / "out")])
    assert sorted(order) == list(range(count))
    for first, second in [(np.arange(count), order), (order[:-1], order[1:])]:
        table = np.histogram2d(first, second, cells)[0]
        chi_squared = ((table - table.mean()) ** 2 / table.mean()).sum()
        assert 40 < chi_squared < 140  # 81 degrees of freedom.
