"""Mixes three sources into batches of int64 tensors: WAY FOLDER LENGTH ROWS READ_ROWS.

It prints the seconds that READ_ROWS rows take after the first batch, or with 0 those to that batch.
"""

import json
import math
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

BATCH = 8
WEIGHTS = {"english": 0.6, "code": 0.2, "multilingual": 0.2}
way, folder = sys.argv[1], Path(sys.argv[2])
length, rows, read_rows = map(int, sys.argv[3:])

if way in ("tokenmill", "convert"):
    from tokenmill import Mixture, open_dataset
if way in ("litdata", "convert"):
    from litdata import CombinedStreamingDataset, StreamingDataset, TokensLoader
    from litdata.streaming import Cache
if way == "datasets":
    import datasets
if way == "megatron":
    from megatron.core.datasets.blended_dataset import BlendedDataset
    from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig
    from megatron.core.datasets.indexed_dataset import IndexedDataset
    from megatron.core.datasets.utils import Split


def convert() -> None:
    for name in WEIGHTS:
        documents = open_dataset(folder / name / "documents")
        (folder / name / "litdata").mkdir()
        cache = Cache(
            str(folder / name / "litdata"), chunk_bytes="64MB", item_loader=TokensLoader()
        )
        for number in range(len(documents)):
            cache[number] = np.array(documents.view(number))
        cache.done()
        cache.merge()


def with_tokenmill() -> Iterator[Any]:
    """Its batches also have labels, and position_ids that keep documents apart."""
    sources = {name: folder / name / "documents" for name in WEIGHTS}
    for batch in Mixture(sources, WEIGHTS, length=length, rows=rows, seed=1).batches(BATCH):
        yield batch["input_ids"]


class Gpt2:
    """What GPTDataset asks of a tokenizer."""

    eod, vocab_size, unique_identifiers = 50256, 50257, "gpt2"


def with_megatron() -> Iterator[Any]:
    """With no masks and no resets, which is its fastest setting."""
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        config = GPTDatasetConfig(
            random_seed=1,
            sequence_length=length,
            tokenizer=Gpt2(),
            path_to_cache=cache,
            reset_position_ids=False,
            reset_attention_mask=False,
            eod_mask_loss=False,
            create_attention_mask=False,
        )
        parts = []
        for name, weight in WEIGHTS.items():
            prefix = str(folder / name / "documents" / "train")
            indexed = IndexedDataset(prefix)
            documents = np.arange(len(indexed), dtype=np.int32)
            samples = math.ceil(rows * weight * 1.005)
            parts.append(GPTDataset(indexed, prefix, documents, samples, Split.train, config))
        unsaved = replace(config, path_to_cache=None)
        blend = BlendedDataset(parts, list(WEIGHTS.values()), rows, unsaved)
        for first in range(0, rows, BATCH):
            yield torch.stack([blend[row]["tokens"] for row in range(first, first + BATCH)])


def with_litdata() -> Iterator[Any]:
    parts = [
        StreamingDataset(
            str(folder / name / "litdata"), item_loader=TokensLoader(length), shuffle=True
        )
        for name in WEIGHTS
    ]
    weights = list(WEIGHTS.values())
    mixed = iter(CombinedStreamingDataset(parts, seed=1, weights=weights, iterate_over_all=False))
    while batch := list(islice(mixed, BATCH)):
        yield torch.from_numpy(np.array(batch, np.int64))


def with_datasets() -> Iterator[Any]:
    """Its rows were cut to this length beforehand."""
    parts = [datasets.load_from_disk(folder / name / "rows")["train"] for name in WEIGHTS]
    shuffled = [part.shuffle(seed=1, keep_in_memory=True) for part in parts]
    mixed = datasets.interleave_datasets(shuffled, list(WEIGHTS.values()), seed=1)
    for table in mixed.with_format("arrow").iter(BATCH):
        ids = table["input_ids"].combine_chunks().flatten().to_numpy()
        yield torch.from_numpy(ids.astype(np.int64).reshape(-1, length))


def measure() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    start = time.perf_counter()
    batches = globals()[f"with_{way}"]()
    next(batches)
    first = time.perf_counter() - start
    tokens = sum(batch.numel() for batch in islice(batches, read_rows // BATCH))
    rest = time.perf_counter() - start - first
    if tokens != read_rows * length:
        sys.exit(f"{way} ran out after {tokens} tokens; lower MIXTURE_READ_ROWS")
    print(json.dumps({"seconds": rest if read_rows else first, "first": first, "tokens": tokens}))


if way == "convert":
    convert()
else:
    measure()
