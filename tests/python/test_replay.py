"""Replay's samples are torch's slices, and collating them gives the recorded batches."""

import pickle
import warnings

import pytest
import tokenmill
import torch
from replay.conftest import save  # noqa: F401
from replay.recordings import IMAGE_TOKEN, assert_same, sliced, stacked, text_batch, vision_samples

# The fixture's name is reused by every test that takes it.
# ruff: noqa: F811


def counted(batch):
    return {**batch, "num_items_in_batch": int((batch["labels"] != -100).sum())}


@pytest.mark.parametrize(
    ("shape", "axis", "layout"),
    [((2, 6), 0, None), ((3, 2, 6), 1, None), ((2, 3, 6), 0, None), ((2, 2, 6), 0, "brs")],
)
def test_text(save, shape, axis, layout):
    positions = torch.randperm(torch.Size(shape).numel()).reshape(shape)
    extra = {"position_ids": positions, "attention_mask": torch.ones(6, 2, dtype=torch.bool).T}
    batches = [counted(text_batch(seed=seed, **extra)) for seed in range(4)]
    replay = tokenmill.Replay(save([batches[0], batches[1:3], batches[3]]), position_layout=layout)
    assert_same(list(replay), [sample for batch in batches for sample in sliced(batch, axis)])
    loader = torch.utils.data.DataLoader(replay, batch_size=2, collate_fn=replay.collate)
    assert_same(list(loader), batches)


def test_vision_through_a_data_loader_with_workers(save):
    groups = [
        vision_samples([[], []]),
        vision_samples([[(1, 2, 2), (1, 4, 2)], [(1, 2, 4)]], [[], [(2, 2, 2)]], seed=1),
        vision_samples([[], [(1, 4, 4)]], seed=2),
    ]
    path = save([stacked(samples) for samples in groups])
    replay = pickle.loads(pickle.dumps(tokenmill.Replay(path)))
    assert_same(list(replay), [sample for samples in groups for sample in samples])
    loader = torch.utils.data.DataLoader(replay, 2, collate_fn=replay.collate, num_workers=2)
    assert_same(list(loader), [stacked(samples) for samples in groups])

    arrays = tokenmill.Replay(path, return_tensors="np")
    batch = arrays.collate([arrays[2], arrays[3]])
    for key, tensor in stacked(groups[1]).items():
        assert batch[key].astype(float).tolist() == tensor.tolist()


@pytest.mark.parametrize("legacy", [False, True])
def test_batches_keep_every_key(save, legacy):
    extra = {
        "mask": torch.rand(1, 1, 6, 6).half().expand(2, 1, 6, 6),
        "notes": {"a": [1.5, None, (True, b"\xff")], 7: "é\ud83c", "empty": torch.zeros(0, 2)},
        "scale": torch.tensor(1 + 2j),
    }
    steps = [[text_batch(seed=2 * step + rank, **extra) for rank in range(2)] for step in range(3)]
    with pytest.warns(tokenmill.TokenmillWarning, match="mask.*notes.*scale") as caught:
        replay = tokenmill.Replay(save(steps, legacy))
    assert len(caught) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        replay = pickle.loads(pickle.dumps(replay))
    assert_same(list(replay.batches()), [batch for step in steps for batch in step])
    assert_same(list(replay.batches(rank=1, start_step=1)), [step[1] for step in steps[1:]])
    with pytest.raises(ValueError, match="not every step has a rank 2"):
        replay.batches(rank=2)


def test_a_sample_owns_its_memory(save):
    batch = text_batch()
    replay = tokenmill.Replay(save([batch]))
    replay[0]["labels"].zero_()
    with torch.device("meta"):
        sample = replay[-2]
    assert_same(sample, sliced(batch)[0])
    assert sample["labels"].untyped_storage().nbytes() == 6 * 8


def test_our_own_encodings_can_be_recorded(save):
    tok = tokenmill.Tokenizer.from_pretrained("bytes")
    batch = tok(["ab", "cd"], text_target=["ef", "gh"], return_tensors="pt")
    assert_same(next(tokenmill.Replay(save([batch])).batches()), batch)


def test_pixels_that_cannot_be_assigned(save):
    samples = vision_samples([[(1, 2, 2), (1, 2, 2)], [(1, 2, 2)]])
    for sample in samples:
        del sample["mm_token_type_ids"]
    path = save([stacked(samples)])
    with pytest.raises((ValueError, NotImplementedError), match=r"entry 0.*grid"):
        tokenmill.Replay(path)
    assert_same(next(tokenmill.Replay(path, batches_only=True).batches()), stacked(samples))
    assert_same(list(tokenmill.Replay(path, image_token_id=IMAGE_TOKEN)), samples)


def test_errors_name_the_entry_and_key(save):
    cycle = []
    cycle.append(cycle)
    cases = [
        ([], "empty"),
        ([text_batch(), {"input_ids": torch.ones(2, 6)}], "entry 1.*labels"),
        ([text_batch(position_ids=torch.ones(5, 6))], "entry 0.*position_ids"),
        ([text_batch(loop=cycle)], "entry 0.*loop"),
        ([text_batch(call=print)], "entry 0.*call.*print"),
    ]
    for content, words in cases:
        with pytest.raises((ValueError, NotImplementedError), match=words):
            tokenmill.Replay(save(content))
    path = save([text_batch(), text_batch(length=4)])
    replay = tokenmill.Replay(path)
    with pytest.raises(ValueError, match="'input_ids' has the shapes"):
        replay.collate([replay[1], replay[2]])
    with pytest.raises(IndexError):
        replay[4]
    cut = path.with_name("cut.pt")
    cut.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match=r"cut\.pt"):
        tokenmill.Replay(cut)
