"""Reads a recording's samples, and prints what that took after the imports: WAY FILE first|all."""

import json
import resource
import sys
import time
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

way, path, extent = sys.argv[1:]
if way != "numpy":
    import torch
if way != "torch.load":
    from tokenmill import Replay


def load_and_split() -> Iterator[dict[str, Any]]:
    """The usual script. Here every sample has as many images as the next, and all of one size."""
    samples = []
    for batch in torch.load(path, map_location="cpu", weights_only=False):
        size = len(batch["input_ids"])
        for row in range(size):
            sample = {}
            for key, value in batch.items():
                is_ragged = key in ("pixel_values", "image_grid_thw")
                share = len(value) // size
                part = value[row * share : (row + 1) * share] if is_ragged else value[row]
                sample[key] = part.clone()
            samples.append(sample)
    yield from samples


def replay() -> Iterator[dict[str, Any]]:
    samples = Replay(path, return_tensors="np" if way == "numpy" else "pt")
    for index in range(len(samples)):
        yield samples[index]


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


imports_mib, digest, checking = peak_mib(), 0, 0.0
start = time.perf_counter()
samples = load_and_split() if way == "torch.load" else replay()
for sample in islice(samples, 1 if extent == "first" else None):
    arrived = time.perf_counter()
    for _, tensor in sorted(sample.items()):
        digest = zlib.crc32(tensor if way == "numpy" else tensor.numpy(), digest)
    checking += time.perf_counter() - arrived
    last = time.perf_counter()
print(json.dumps({"seconds": last - start - checking, "digest": digest, "imports": imports_mib}))
