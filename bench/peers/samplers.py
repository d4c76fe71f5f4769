"""As llama_samplers.c, for `tokenmill` or `transformers`, which is the first argument."""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from ctypes import byref, c_double, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np
import numpy.typing as npt

from bench.setting import TOKENMILL

Row = npt.NDArray[np.float32]
# The seconds that a choice took, and the greedy id or the number of tokens kept.
Sampler = Callable[[Row], tuple[float, int]]


class Sampling(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        *((name, c_double) for name in ("temperature", "top_p", "repetition_penalty", "min_p")),
        ("top_k", c_size_t),
    )


class Choice(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("logits", c_void_p),
        ("lists", c_size_t * 4),
        ("seed", c_uint64),
    )


def ours(size: int, temperature: float, top_k: int, top_p: float) -> Sampler:
    library, sampler = ctypes.CDLL(str(TOKENMILL.with_name("libtokenmill.so"))), c_void_p()
    sampling = Sampling(ctypes.sizeof(Sampling), temperature, top_p, 1, 0, top_k)
    assert library.tkm_sampler_create(byref(sampling), c_size_t(size), byref(sampler), None) == 0
    choice, chosen = Choice(ctypes.sizeof(Choice)), c_uint32()
    probabilities = np.empty(size, np.float32)

    def sample(row: Row) -> tuple[float, int]:
        choice.logits, choice.seed = row.ctypes.data, choice.seed + 1
        start = time.perf_counter()
        status = library.tkm_sampler_choose(sampler, byref(choice), byref(chosen), None)
        seconds = time.perf_counter() - start
        assert status == 0
        library.tkm_sampler_probabilities(sampler, byref(choice), probabilities.ctypes, None)
        return seconds, int(np.count_nonzero(probabilities)) if temperature else chosen.value

    return sample


def theirs(size: int, temperature: float, top_k: int, top_p: float) -> Sampler:
    import torch
    import transformers

    chain = transformers.LogitsProcessorList()
    if temperature not in (0, 1):
        chain.append(transformers.TemperatureLogitsWarper(temperature))
    if top_k > 0:
        chain.append(transformers.TopKLogitsWarper(top_k))
    if top_p < 1:
        chain.append(transformers.TopPLogitsWarper(top_p))

    def sample(row: Row) -> tuple[float, int]:
        scores = torch.from_numpy(row).view(1, size)
        start = time.perf_counter()
        for processor in chain:
            scores = processor(None, scores)
        chosen = torch.multinomial(scores.softmax(-1), 1) if temperature else scores.argmax(-1)
        seconds = time.perf_counter() - start
        return seconds, int(scores.isfinite().sum() if temperature else chosen)

    return sample


def main(program: str, path: str, size: str, temperature: str, top_k: str, top_p: str) -> None:
    make = {"tokenmill": ours, "transformers": theirs}[program]
    sample = make(int(size), float(temperature), int(top_k), float(top_p))
    # Copying a row brings it into the cache, where a model that had just written it would leave it.
    runs = [sample(row.copy()) for row in np.fromfile(path, np.float32).reshape(-1, int(size))]
    print(statistics.median(seconds for seconds, _ in runs), *(result for _, result in runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
