"""Batches as trainers record them, and the samples that plain torch slicing makes of them."""

import torch

IMAGE_TOKEN, VIDEO_TOKEN = 900, 901
MEDIA = [
    ("pixel_values", "image_grid_thw", IMAGE_TOKEN, 1),
    ("pixel_values_videos", "video_grid_thw", VIDEO_TOKEN, 2),
]
PATCHES_PER_TOKEN = 4


def text_batch(size=2, length=6, seed=0, **extra):
    random = torch.Generator().manual_seed(seed)
    ids = torch.randint(1, 256, (size, length), generator=random)
    ignored = torch.rand(size, length, generator=random) < 0.3
    return {"input_ids": ids, "labels": ids.masked_fill(ignored, -100), **extra}


def vision_samples(images, videos=None, seed=0, gap=1):
    """One sample for each list of (t, h, w) grids. A video has a run of tokens for each frame."""
    random = torch.Generator().manual_seed(seed)
    samples = []
    for grids_by_medium in zip(images, videos or [[]] * len(images), strict=True):
        ids = torch.randint(1, 256, (64,), generator=random)
        types = torch.zeros(64, dtype=torch.int32)
        sample = {"input_ids": ids, "labels": ids.clone(), "mm_token_type_ids": types}
        at = 1
        for (pixel_key, grid_key, token, mark), grids in zip(MEDIA, grids_by_medium, strict=True):
            for frames, height, width in grids:
                for _ in range(frames):
                    run = slice(at, at + height * width // PATCHES_PER_TOKEN)
                    ids[run], types[run] = token, mark
                    at = run.stop + gap
            if grids:
                rows = sum(t * h * w for t, h, w in grids)
                sample[pixel_key] = torch.randn(rows, 5, generator=random).bfloat16()
                sample[grid_key] = torch.tensor(grids)
        samples.append(sample)
    return samples


def stacked(samples):
    ragged = {key for medium in MEDIA for key in medium[:2]}
    keys = dict.fromkeys(key for sample in samples for key in sample)
    return {
        key: (torch.cat if key in ragged else torch.stack)([s[key] for s in samples if key in s])
        for key in keys
    }


def sliced(batch, position_axis=0):
    """The samples of a text batch."""
    samples = []
    for row in range(len(batch["input_ids"])):
        sample = {key: batch[key][row] for key in ("input_ids", "labels")}
        if "num_items_in_batch" in batch:
            sample["num_items_in_batch"] = int((sample["labels"] != -100).sum())
        if batch.get("attention_mask") is not None and batch["attention_mask"].dim() == 2:
            sample["attention_mask"] = batch["attention_mask"][row]
        if "position_ids" in batch:
            sample["position_ids"] = batch["position_ids"].select(position_axis, row)
        samples.append(sample)
    return samples


def assert_same(actual, expected):
    if isinstance(expected, torch.Tensor):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert _bytes_of(actual) == _bytes_of(expected)
    elif hasattr(expected, "keys"):
        assert set(actual) == set(expected.keys())
        for key in actual:
            assert_same(actual[key], expected[key])
    elif isinstance(expected, list | tuple):
        assert isinstance(actual, tuple) == isinstance(expected, tuple)
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs)
    else:
        assert (type(actual), actual) == (type(expected), expected)


def _bytes_of(tensor):
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.detach().reshape(-1))
    return flat.view(torch.uint8).tolist() if tensor.numel() else []
