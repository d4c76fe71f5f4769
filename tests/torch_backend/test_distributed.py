"""A model split over two gloo processes on loopback gives the one-process result."""

import os
import pickle
import subprocess
import sys

import pytest
import tokenmill
from torch_backend import one_rank
from torch_backend.one_rank import DRAWN, GREEDY, HEARD, PROMPTS, Stages
from torch_backend.tiny import LLAMA, assert_same, tiny


@pytest.fixture(scope="module")
def whole():
    return tiny("llama", **LLAMA)


@pytest.fixture(scope="module")
def folder(whole, tmp_path_factory):
    path = tmp_path_factory.mktemp("ranks")
    whole.save_pretrained(path)
    return path


@pytest.fixture(scope="module")
def ranks(folder):
    """What each rank got."""
    shared = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "WORLD_SIZE": "2"}
    processes = [
        subprocess.Popen(
            [sys.executable, one_rank.__file__, rank, folder],
            env={**shared, "RANK": rank, "LOCAL_RANK": rank, "CUDA_VISIBLE_DEVICES": ""},
        )
        for rank in "01"
    ]
    assert [process.wait() for process in processes] == [0, 0]
    return [pickle.loads((folder / f"{rank}.pickle").read_bytes()) for rank in "01"]


def assert_alike(result, expected):
    assert_same(result, list(zip(expected.token_ids, expected.logprobs, strict=True)))


# One test, so that parallel runs start the processes only once.
def test_two_ranks_step_in_unison(tok, whole, folder, ranks):
    greedy = tokenmill.generate(whole, tok, PROMPTS, **GREEDY)
    heard = tokenmill.generate(Stages(folder), tok, PROMPTS, **HEARD)
    assert heard.token_ids != greedy.token_ids
    for got in ranks:
        for kind in ("tp", "pp"):
            assert got[f"{kind} weights"] < 0.8 * whole.num_parameters()
        for name, expected in [("tp", greedy), ("pp", greedy), ("stages", heard)]:
            assert_alike(got[f"{name} greedy"], expected)
            assert_alike(got[f"{name} greedy"].prompts, expected.prompts)
            seeds = ranks[0][f"{name} drawn"].seeds
            drawn = tokenmill.generate(whole, tok, PROMPTS, **DRAWN, seed=seeds, batch_size=1)
            assert got[f"{name} drawn"].token_ids == drawn.token_ids
        assert_alike(got["scored"], greedy.prompts)
        assert_alike(got["afterwards"], greedy)
        steps, cancelled = got["cancelled"]
        assert (steps, cancelled.finish_reasons) == (2, ["cancelled"] * 3)
        assert cancelled.token_ids == [ids[:2] for ids in greedy.token_ids]

    for name, culprit, kind, message in [
        ("bad request", 0, ValueError, "8000 Hz"),
        ("bad callback", 0, ZeroDivisionError, "division"),
        ("bad logits", 1, ValueError, "NaN"),
    ]:
        own, other = ranks[culprit][name], ranks[1 - culprit][name]
        assert isinstance(own, kind) and message in str(own)
        assert isinstance(other, RuntimeError)
        assert f"rank {culprit}: {kind.__name__}: {own}" in str(other)
