"""open_dataset(documents=True): the bounds of documents in rows that do not store them."""

import pickle
import random
from collections import Counter

import pytest
import tokenmill
from support import ROOT

LENGTH = 16
TEXTS = ["x" * random.Random(number).choice([0, 2, 7, 40]) for number in range(80)]


@pytest.mark.parametrize("trace", [True, False])
@pytest.mark.parametrize(
    ("packing", "around", "kind"),
    [
        ("concat", "eos", "hf"),
        ("concat", "bos", "raw"),
        ("concat", "both", "npy"),
        ("framed", "eos", "megatron"),
    ],
)
def test_rows_gain_the_lengths_of_their_documents(tmp_path, packing, around, kind, trace):
    options = {"packing": packing, "document_tokens": around, "format": kind, "trace": trace}
    out = tokenmill.pack(
        TEXTS, "bytes", tmp_path / "out", length=LENGTH, shard_tokens=99, **options
    )
    added, frame = 1 + (around == "both"), packing == "framed"
    owners = [place for place, text in enumerate(TEXTS) for _ in range(len(text) + added)]
    rows = pickle.loads(pickle.dumps(tokenmill.open_dataset(out, documents=True)))
    for number, row in enumerate(rows):
        own = owners[number * (LENGTH - 2 * frame) :][: LENGTH - 2 * frame]
        framed = own[:frame] + own + own[-1:] * frame
        assert row["seq_lengths"].tolist() == list(Counter(framed).values())


def test_an_eos_inside_a_document_is_no_bound(tmp_path):
    texts, options = ["a<|eos|>b", "c", "def"], {"length": 6, "special_text": "token"}
    traced = tokenmill.pack(iter(texts), "bytes", tmp_path / "traced", **options)
    row = tokenmill.open_dataset(traced, documents=True)[0]
    assert (row["input_ids"][1], row["seq_lengths"].tolist()) == (257, [4, 2])
    bare = tokenmill.pack(iter(texts), "bytes", tmp_path / "bare", trace=False, **options)
    with pytest.raises(ValueError, match="has no trace"):
        tokenmill.open_dataset(bare, documents=True)


@pytest.mark.parametrize("name", ["hf", "hf-fixed", "hf-best-fit", "npy-framed"])
def test_datasets_of_the_first_release_have_bounds(name):
    rows = tokenmill.open_dataset(ROOT / "tests/hardening/datasets/0.1" / name, documents=True)
    assert all(row["seq_lengths"].sum() == len(row["input_ids"]) for row in rows)
    assert next(rows.batches(1))["position_ids"][0, 0] == 0
