"""The tokens that the samplers keep, against transformers' processors."""

import ctypes as c
import functools
import itertools

import numpy as np
import pytest
import torch
import transformers
from store.helpers import call, library, structure

Sampling = structure(
    struct_size=c.c_size_t,
    temperature=c.c_double,
    top_p=c.c_double,
    repetition_penalty=c.c_double,
    min_p=c.c_double,
    top_k=c.c_size_t,
    greedy=c.c_size_t,
    suppressed=c.c_void_p,
    suppressed_count=c.c_size_t,
)
Choice = structure(
    struct_size=c.c_size_t, logits=c.c_void_p, seen=c.c_void_p, seen_count=c.c_size_t
)


def ours(logits, seen, suppressed, **settings):
    sampling = Sampling(c.sizeof(Sampling), **settings)
    sampling.suppressed, sampling.suppressed_count = suppressed.ctypes.data, len(suppressed)
    sampler = c.c_void_p()
    call("tkm_sampler_create", c.byref(sampling), c.c_size_t(len(logits)), c.byref(sampler))
    choice = Choice(c.sizeof(Choice), logits.ctypes.data, seen.ctypes.data, len(seen))
    probabilities = np.empty_like(logits)
    call("tkm_sampler_probabilities", sampler, c.byref(choice), probabilities.ctypes)
    library().tkm_sampler_free(sampler)
    return probabilities


def theirs(logits, seen, suppressed, temperature, top_k, top_p, min_p, repetition_penalty):
    ids, scores = torch.tensor(seen.astype(np.int64))[None], torch.tensor(logits)[None]
    scores = transformers.RepetitionPenaltyLogitsProcessor(repetition_penalty)(ids, scores)
    processors = [
        transformers.SuppressTokensLogitsProcessor(suppressed.tolist()),
        transformers.TemperatureLogitsWarper(temperature),
        transformers.TopKLogitsWarper(top_k or len(logits)),
        transformers.TopPLogitsWarper(top_p),
        transformers.MinPLogitsWarper(min_p),
    ]
    # In float32, the rounding of its running sum would decide some tokens at top-p's edge.
    return transformers.LogitsProcessorList(processors)(ids, scores.double()).softmax(-1)[0].numpy()


@pytest.mark.parametrize(("size", "every"), [(37, 1), (1000, 1), (50257, 7), (151936, 17)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_same_tokens_are_kept_with_the_same_probabilities(size, every, dtype, monkeypatch):
    # Of equal logits at top-p's edge, transformers keeps those that an unstable sort puts last.
    monkeypatch.setattr(torch, "sort", functools.partial(torch.sort, stable=True))
    random = np.random.default_rng(size)
    names = ("temperature", "top_k", "top_p", "min_p", "repetition_penalty")
    grid = itertools.product(
        (0.6, 1.0, 1.7), (0, 1, 50, 900), (0.0, 0.5, 0.9, 1.0), (0.0, 0.07), (1.0, 1.4)
    )
    for values in list(grid)[::every]:
        settings = dict(zip(names, values, strict=True))
        logits = torch.tensor(random.normal(random.choice([-30, 0]), 3, size)).to(dtype)
        logits = logits.float().numpy()
        likeliest = np.argsort(-logits)[:20].astype(np.uint32)
        arguments = (logits, random.choice(likeliest, 12), random.choice(likeliest, 3))
        found, expected = ours(*arguments, **settings), theirs(*arguments, **settings)
        assert np.array_equal(found > 0, expected > 0), settings
        np.testing.assert_allclose(found, expected, rtol=2e-5, err_msg=str(settings))
