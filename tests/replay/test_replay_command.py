"""tokenmill replay: the summary, a sample, --diff and -o."""

import copy
import json

import pytest
import safetensors
import torch
from replay.recordings import assert_same, stacked, text_batch, vision_samples
from support import run_sanitized


def replay(*arguments, status=0):
    return run_sanitized("replay", *arguments, status=status)


def difference(first, second):
    return json.loads(replay(first, "--diff", second, "--json", status=1).stdout)


def two_ranks():
    extra = {"weights": torch.tensor([0.0, float("nan")]).half(), "meta": {"rows": [3, 4]}}
    return [[copy.deepcopy(text_batch(seed=2 * s + r, **extra)) for r in (0, 1)] for s in (0, 1, 2)]


def test_summary(save):
    path = save([text_batch(3), *two_ranks()])
    result = replay(path)
    lines = [line.split() for line in result.stdout.splitlines()]
    assert ["ranks", "1", "to", "2"] in lines
    assert ["samples", "15"] in lines
    assert ["weights", "6", "F16", "[2]"] in lines
    assert result.stderr.count("'weights', 'meta'") == 1
    summary = json.loads(replay(path, "--json").stdout)
    assert (summary["steps"], summary["batches"], summary["tokens"]) == (4, 7, 90)


def test_a_sample_as_text_and_as_ids(save):
    ids = torch.tensor([list(b"first"), list(b"again")])
    path = save([{"input_ids": ids, "labels": ids}])
    assert replay(path, "-t", "bytes").stdout.endswith("\nfirst\n")
    assert replay(path, "-t", "bytes", "--sample", 1).stdout.endswith("\nagain\n")
    assert replay(path, "--sample", 1).stdout.endswith("\n97 103 97 105 110\n")
    assert "no sample 2" in replay(path, "--sample", 2, status=1).stderr
    negative = save([{"input_ids": -ids, "labels": ids}])
    assert "key 'input_ids': position 0" in replay(negative, "-t", "bytes", status=1).stderr


def test_equal_recordings_however_they_are_stored(save):
    other = two_ranks()
    other[0][0] = dict(reversed(other[0][0].items()))
    other[1][0]["labels"] = other[1][0]["labels"].t().contiguous().t()
    other[1][1]["weights"] *= -1
    assert "the same" in replay(save(two_ranks()), "--diff", save(other, legacy=True)).stdout


@pytest.mark.parametrize(
    ("key", "value", "position", "first", "second"),
    [
        ("weights", torch.tensor([0.0, -1.5]).half(), [1], "nan", "-1.5"),
        ("weights", torch.zeros(2), [], "F16 [2]", "F32 [2]"),
        ("weights", torch.zeros(3).half(), [], "F16 [2]", "F16 [3]"),
        ("meta", {"rows": [3, 5]}, ["rows", 1], "4", "5"),
        ("meta", {"rows": [3]}, ["rows", 1], "4", "nothing"),
        ("added", "text", [], "nothing", "'text'"),
    ],
)
def test_every_recorded_key_is_compared(save, key, value, position, first, second):
    other = two_ranks()
    other[1][1][key] = value
    other[2][0]["input_ids"][0, 0] += 1
    found = difference(save(two_ranks()), save(other))
    assert (found["by"], found["step"], found["rank"], found["key"]) == ("batch", 1, 1, key)
    assert (found["position"], found["first"], found["second"]) == (position, first, second)


def test_the_difference_in_words(save):
    ours, theirs = two_ranks(), two_ranks()
    ours[2][0]["labels"][1, 4], theirs[2][0]["labels"][1, 4] = 2**60, 2**60 + 1
    assert replay(save(ours), "--diff", save(theirs), status=1).stdout == (
        f"step 2, rank 0, key 'labels', position [1, 4]: {2**60} in the first, "
        f"{2**60 + 1} in the second\n"
    )
    shorter = replay(save(ours), "--diff", save(ours[:2]), status=1).stdout
    assert shorter == "step 2, rank 0: the second recording has ended\n"


def test_other_rank_layouts_are_compared_by_sample(save):
    ranks = save(two_ranks())
    merged = [
        {key: torch.cat([batch[key] for batch in step]) for key in ("input_ids", "labels")}
        for step in two_ranks()
    ]
    verdict = replay(ranks, "--diff", save(merged)).stdout
    assert "the same samples" in verdict
    assert "not compared from there in the first: 'weights', 'meta'" in verdict
    assert difference(save(merged[:2]), ranks)["sample"] == 8
    merged[1]["input_ids"][3, 2] += 1
    found = difference(ranks, save(merged))
    assert (found["by"], found["sample"], found["step"], found["rank"]) == ("sample", 7, 1, 1)
    assert (found["key"], found["position"]) == ("input_ids", [2])


def test_trouble_in_a_comparison_exits_2(save, tmp_path):
    good = save(two_ranks())
    assert "absent.pt" in replay(good, "--diff", tmp_path / "absent.pt", status=2).stderr
    assert "empty list" in replay(save([]), "--diff", good, status=2).stderr
    assert "only one of" in replay(good, "--diff", good, "-o", tmp_path / "out", status=2).stderr


def test_export(save, tmp_path):
    vision = stacked(vision_samples([[(1, 2, 2)], [(1, 4, 2)]]))
    strided = text_batch(position_ids=torch.arange(6).expand(2, 6))
    nested = {"crops": [{"box": torch.ones(4), "tag": "é"}], "step": 7, "raw": (b"\xff", 1e999)}
    path = save([vision, [text_batch(), {**strided, **nested}]])
    out = tmp_path / "new" / "out"
    replay(path, "-o", f"{out}/")
    expected = {
        "step-000000-rank-000": vision,
        "step-000001-rank-000": text_batch(),
        "step-000001-rank-001": {**strided, "crops.0.box": torch.ones(4)},
    }
    assert sorted(file.stem for file in out.iterdir()) == list(expected)
    for name, tensors in expected.items():
        with safetensors.safe_open(out / f"{name}.safetensors", "pt") as file:
            assert_same({key: file.get_tensor(key) for key in list(file.keys())}, tensors)
            metadata = file.metadata()
    assert {key: json.loads(text) for key, text in metadata.items()} == {
        "crops": [{"box": {"tensor": "crops.0.box"}, "tag": "é"}],
        "step": 7,
        "raw": [{"hex": "ff"}, {"float": "inf"}],
    }
    assert "exists already" in replay(path, "-o", out, status=1).stderr
    assert len(list(out.iterdir())) == 3


def test_a_failed_export_leaves_nothing(save, tmp_path):
    path = save([text_batch(), text_batch(wave=torch.ones(2, dtype=torch.complex128))])
    assert "'wave' is C128" in replay(path, "-o", tmp_path / "out", status=1).stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("100k", 100_000),
        ("1.1M", 1_100_000),
        ("10B", 10**10),
        ("2GiB", 2**31),
        ("500MB", 500 * 10**6),
        ("2.5e9", 25 * 10**8),
        ("1_000", 1000),
        (2**64 - 1, 2**64 - 1),
    ],
)
def test_counts_as_people_type_them(save, typed, number):
    message = replay(save([text_batch()]), "--sample", typed, status=1).stderr
    assert f"there is no sample {number};" in message
