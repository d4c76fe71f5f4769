"""Datasets that earlier versions wrote. Running this file writes those of the table that are
missing; one that exists is never written again."""

import json
import tempfile
from pathlib import Path

from support import run_tokenmill

FOLDER = Path(__file__).with_name("datasets")
TEXTS = ["one", "", "café au lait\n", "the mill grinds slowly", "中文", "last"]
BOS, EOS = 256, 257


def documents(texts):
    return [[*text.encode(), EOS] for text in texts]


def pieces(texts, length):
    ids = [token for document in documents(texts) for token in document]
    return [ids[at : at + length] for at in range(0, len(ids) - length + 1, length)]


def train(rows, **columns):
    return {"train": {"input_ids": rows, **columns}}


WHOLE, CUT = train(documents(TEXTS)), train(pieces(TEXTS, 8))
HELD_OUT = {**train(documents(TEXTS[:-2])), "validation": {"input_ids": documents(TEXTS[-2:])}}
FITTED = [token for ids in documents(TEXTS) for token in ids]
FITTED_LABELS = [label for ids in documents(TEXTS) for label in (-100, *ids[1:])]
LENGTHS = [len(ids) for ids in documents(TEXTS)]

# The folder, the flags that made it, and the columns of each split.
DATASETS = {
    "0.1/hf": ("--format hf --validation 2", HELD_OUT),
    "0.1/hf-fixed": (
        "--format hf --length 8 --attention-mask",
        train(pieces(TEXTS, 8), attention_mask=[[1] * 8] * len(pieces(TEXTS, 8))),
    ),
    "0.1/megatron": ("--format megatron --shard-tokens 30 --dtype int32", WHOLE),
    "0.1/npy": ("--format npy --checksum sha256", WHOLE),
    "0.1/npy-framed": (
        "--format npy --packing framed --length 8 --dtype int64",
        train([[BOS, *piece, EOS] for piece in pieces(TEXTS, 6)]),
    ),
    "0.1/raw": ("--format raw --validation 2 --dtype uint32", HELD_OUT),
    "0.1/llmc": ("--format llmc --length 8 --shard-tokens 32", CUT),
    "0.1/hf-best-fit": (
        "--packing best-fit --length 64",
        train([FITTED], labels=[FITTED_LABELS], seq_lengths=[LENGTHS]),
    ),
    "0.1/npy-best-fit": (
        "--format npy --packing best-fit --length 64",
        train([FITTED + [EOS] * (64 - len(FITTED))], seq_lengths=[LENGTHS]),
    ),
    "0.2/raw-traced": ("--format raw --length 8 --shard-tokens 32", CUT),
}


def write_missing():
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch) / "corpus.jsonl"
        corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
        for name, (flags, _) in DATASETS.items():
            if not (FOLDER / name).exists():
                run_tokenmill("pack", corpus, "-t", "bytes", "-o", FOLDER / name, *flags.split())


if __name__ == "__main__":
    write_missing()
