"""Samples equal plain torch slicing, and collating them gives the batch back."""

import random

import pytest
import torch
from replay.c_replay import RefusedError, Replay
from replay.recordings import (
    IMAGE_TOKEN,
    VIDEO_TOKEN,
    assert_same,
    sliced,
    stacked,
    text_batch,
    vision_samples,
)

RBS, BRS = 1, 2
SMALL, WIDE, CLIP = (1, 2, 2), (1, 2, 6), (3, 2, 4)


def positions(*shape):
    return torch.arange(torch.Size(shape).numel()).reshape(shape)


def without(key, sample):
    return {name: value for name, value in sample.items() if name != key}


def scattered(tensor, choose):
    """The same values, in one of the layouts that views leave behind."""
    padded = torch.cat([tensor, tensor], dim=-1)[..., tensor.shape[-1] :]
    return choose.choice([tensor, padded, tensor.transpose(0, -1).contiguous().transpose(0, -1)])


@pytest.mark.parametrize("seed", range(40))
def test_text_recordings(save, seed):
    choose = random.Random(seed)
    axis, axes = choose.choice([(0, []), (0, ["B"]), (1, [4, "B"]), (0, ["B", 4])])

    def make_batch():
        size, length = choose.randint(1, 3), choose.randint(5, 9)
        batch = text_batch(size, length, choose.getrandbits(32))
        batch["labels"] = batch["labels"].to(choose.choice([torch.int64, torch.int32, torch.half]))
        if choose.random() < 0.5:
            batch["attention_mask"] = batch["input_ids"] > 50
        if axes:
            batch["position_ids"] = positions(*(size if n == "B" else n for n in axes), length)
        batch = {key: scattered(tensor, choose) for key, tensor in batch.items()}
        if choose.random() < 0.5:
            batch["num_items_in_batch"] = int((batch["labels"] != -100).sum())
        return batch

    steps = [[make_batch() for _ in range(choose.randint(1, 3))] for _ in range(3)]
    entries = [ranks[0] if len(ranks) == 1 else ranks for ranks in steps]
    replay = Replay(save(entries, legacy=seed % 2, protocol=choose.randint(2, 5)))
    samples = replay.samples()
    assert_same(samples, [s for ranks in steps for batch in ranks for s in sliced(batch, axis)])
    for step, ranks in enumerate(steps):
        for rank, batch in enumerate(ranks):
            assert_same(replay.batch(step, rank), batch)
            assert_same(replay.collate([samples.pop(0) for _ in batch["input_ids"]]), batch)
    assert replay.warnings == []


@pytest.mark.parametrize("recorded", [torch.tensor(99), None])
def test_items_are_counted_anew(save, recorded):
    labels = torch.tensor([[-100, 5, 6], [-100, -100, -100]])
    batch = text_batch(2, 3, labels=labels, num_items_in_batch=recorded)
    assert [sample["num_items_in_batch"] for sample in Replay(save([batch])).samples()] == [2, 0]


@pytest.mark.parametrize(("layout", "axis", "warnings"), [(0, 1, 1), (RBS, 1, 0), (BRS, 0, 0)])
def test_positions_that_fit_both_ways(save, layout, axis, warnings):
    batch = text_batch(3, position_ids=positions(3, 3, 6))
    replay = Replay(save([batch, batch]), position_layout=layout)
    assert_same(replay.samples()[:3], sliced(batch, axis))
    assert_same(replay.collate(replay.samples()[:3]), batch)
    assert len(replay.warnings) == warnings


def test_one_batch_settles_the_layout_of_those_that_fit_both_ways(save):
    both, one = (text_batch(n, position_ids=positions(n, 3, 6)) for n in (3, 2))
    replay = Replay(save([both, one]))
    assert_same(replay.samples()[:3], sliced(both, 0))
    assert not replay.warnings


def test_a_short_last_batch_collates_as_it_was_cut(save):
    full, last = (text_batch(n, position_ids=positions(n, 3, 6)) for n in (4, 3))
    replay = Replay(save([full, last]))
    assert_same(replay.collate(replay.samples()[:4]), full)
    assert_same(replay.collate(replay.samples()[4:]), last)


VISION = {
    "even": ([[SMALL, WIDE], [WIDE, WIDE]], [[CLIP], [SMALL]], 1),
    "uneven": ([[SMALL, WIDE, SMALL], [], [WIDE]], [[], [CLIP, CLIP], []], 1),
    "even in number only": ([[SMALL, WIDE], []], None, 1),
    "images that touch": ([[WIDE], [SMALL, SMALL]], None, 0),
}


@pytest.mark.parametrize("marked", [True, False], ids=["token types", "token ids"])
@pytest.mark.parametrize("case", VISION)
def test_pixels_go_to_their_samples(save, case, marked):
    images, videos, gap = VISION[case]
    samples = vision_samples(images, videos, gap=gap)
    options = {} if marked else {"image_token_id": IMAGE_TOKEN, "video_token_id": VIDEO_TOKEN}
    if not marked:
        samples = [without("mm_token_type_ids", sample) for sample in samples]
    # The first batch has no pixels, and that must not hide the later ones.
    replay = Replay(save([text_batch(), stacked(samples)]), **options)
    assert_same(replay.samples()[2:], samples)
    assert_same(replay.collate(replay.samples()[2:]), stacked(samples))
    assert replay.warnings == []


def test_without_tokens_grids_are_shared_evenly(save):
    samples = [without("mm_token_type_ids", s) for s in vision_samples(*VISION["even"][:2])]
    assert_same(Replay(save([stacked(samples)])).samples(), samples)


def test_runs_decide_where_token_counts_say_nothing(save):
    samples = vision_samples([[SMALL, WIDE], [SMALL]])
    samples[0]["mm_token_type_ids"][4:6] = 0
    assert_same(Replay(save([stacked(samples)])).samples(), samples)


def test_keys_left_out_are_listed_once(save):
    batch = text_batch(
        attention_mask=torch.ones(2, 1, 6, 6),
        pixel_values=torch.ones(2, 3, 4, 4),
        source=["a", "b"],
        inputs_embeds=None,
    )
    replay = Replay(save([batch, [batch, batch]]))
    assert set(replay.sample(5)) == {"input_ids", "labels"}
    assert replay.describe()["left_out"] == ["attention_mask", "pixel_values", "source"]
    (warning,) = replay.warnings
    assert "leave out 'attention_mask', 'pixel_values', 'source';" in warning
    assert_same(replay.batch(1, 1), batch)


UNEVEN = stacked(vision_samples([[SMALL, WIDE], [SMALL]]))


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ([], "entry 1: it is an empty list"),
        (7, "entry 1: it is 7; record a dict"),
        ([text_batch(), [1]], "entry 1, rank 1: it is a list of 1"),
        (without("labels", text_batch()), "entry 1: the key 'labels' is missing.* 'input_ids'"),
        (without("input_ids", text_batch()), "entry 1: the key 'input_ids' is missing"),
        (text_batch(input_ids=[[1, 2]]), "entry 1, key 'input_ids': it is a list of 1"),
        (text_batch(input_ids=torch.arange(2)), r"key 'input_ids': it is I64 \[2\]"),
        (text_batch(labels=torch.ones(3, 6)), r"entry 1, key 'labels': its shape is \[3, 6\]"),
        (text_batch(attention_mask=torch.ones(1, 6)), "key 'attention_mask': its shape"),
        (text_batch(position_ids=positions(6)), r"entry 1, key 'position_ids': it is I64 \[6\]"),
        (text_batch(position_ids=positions(3, 4, 6)), "key 'position_ids': .* with B = 2"),
        (without("mm_token_type_ids", UNEVEN), "key 'image_grid_thw': 3 grids .* image_token_id"),
        ({**UNEVEN, "mm_token_type_ids": torch.ones(2, 64)}, "128 image tokens in 2 runs do not"),
        ({**UNEVEN, "pixel_values": torch.ones(21, 5)}, "key 'pixel_values': it has 21 rows.* 20"),
        ({**UNEVEN, "image_grid_thw": torch.tensor([[1, -2, -10]])}, "grid 0 is not three"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_entries(save, bad, words):
    path = save([text_batch(), bad])
    with pytest.raises(RefusedError, match=f"^{path}: .*{words}"):
        Replay(path)


@pytest.mark.parametrize(("root", "words"), [([], "an empty list"), (text_batch(), "a dict of 2")])
def test_bad_roots(save, root, words):
    with pytest.raises(RefusedError, match=f"it holds {words}"):
        Replay(save(root))


def test_batches_can_be_had_where_samples_cannot(save):
    batch = without("mm_token_type_ids", UNEVEN)
    replay = Replay(save([batch]), batches_suffice=1)
    assert_same(replay.batch(0), batch)
    with pytest.raises(RefusedError, match="3 grids do not divide evenly among 2 samples"):
        replay.sample(0)


def test_what_is_not_there(save):
    replay = Replay(save([text_batch(0), [text_batch(), text_batch(0)]]))
    assert_same(replay.samples(), sliced(text_batch()))
    with pytest.raises(RefusedError, match="no sample 2; it has 2"):
        replay.sample(2)
    with pytest.raises(RefusedError, match="entry 0: there is no rank 1"):
        replay.batch(0, 1)
    with pytest.raises(RefusedError, match="no step 2"):
        replay.batch(2)
