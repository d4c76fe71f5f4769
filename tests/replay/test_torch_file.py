"""The torch.save reader gives what torch saved, and refuses everything else."""

import collections
import json
import os
import pickle
import random
import zipfile

import pytest
import torch
from replay.c_replay import TYPES, RefusedError, load
from replay.recordings import assert_same, text_batch
from support import run_sanitized, run_tokenmill

both_formats = pytest.mark.parametrize("legacy", [False, True], ids=["zip", "legacy"])


def rewritten(path, change):
    """A copy of an archive in which change(name, content) gives each entry, or None for none."""
    target = path.with_suffix(".changed.pt")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(target, "w") as archive:
        for name in source.namelist():
            content = change(name.split("/", 1)[1], source.read(name))
            if content is not None:
                with archive.open(name, "w", force_zip64=True) as entry:
                    entry.write(content)
    return target


def with_pickle(path, change):
    return rewritten(path, lambda name, data: change(data) if name == "data.pkl" else data)


class Calls:
    """Pickles as a call."""

    def __init__(self, function, *arguments):
        self.reduced = (function, arguments)

    def __reduce__(self):
        return self.reduced


def raw_tensor(offset, shape, strides):
    storage = torch.arange(12)._typed_storage()
    hooks = collections.OrderedDict()
    return Calls(torch._utils._rebuild_tensor_v2, storage, offset, shape, strides, False, hooks)


@both_formats
@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_plain_data_and_views(save, legacy, protocol):
    base = torch.arange(120.0).reshape(4, 5, 6)
    shared = [1, 2]
    content = {
        "numbers": [0, 255, 256, 65536, -1, -(2**31), 2**31, 2**63 - 1, -(2**63), 1.5, -1e300],
        "others": (None, True, False, "", "é🍋\0", "x" * 70000, "\ud800", b"", b"\0\xff" * 200),
        "tuples": [(), (1,), (1, 2), (1, 2, 3), (1, 2, 3, 4), torch.Size([2, 3])],
        "keys": {1: "int", None: "none", (1, "a"): "tuple", 2.5: "real", b"k": "bytes"},
        "long": [list(range(2500)), {str(n): n for n in range(2500)}],
        "ordered": collections.OrderedDict(b=shared, a=shared),
        "views": [base, base[1], base[:, 2], base.permute(2, 0, 1), base[1:3, ::2, 3:]],
        "odd": [base[2, 3, 4], base[:0], torch.empty(0, 3), torch.ones(1).expand(3, 4)],
        "parameter": torch.nn.Parameter(torch.ones(2)),
        "types": [(torch.arange(6) * 19).reshape(2, 3).to(dtype).t() for dtype in TYPES.values()],
    }
    loaded = load(save(content, legacy, protocol))
    assert_same(loaded, content)
    assert list(loaded["ordered"]) == ["b", "a"]


@pytest.mark.parametrize("protocol", [2, 5])
def test_the_containers_of_transformers(save, protocol):
    from tokenizers import Tokenizer, models
    from transformers import BatchEncoding, BatchFeature

    encoding = Tokenizer(models.WordLevel({"a": 0}, "a")).encode("a")
    content = [BatchEncoding(text_batch(), encoding=[encoding]), BatchFeature(text_batch(seed=1))]
    assert_same(load(save(content, protocol=protocol)), content)


def test_tensors_of_other_devices(save):
    tensor = torch.arange(6)
    on_gpu = with_pickle(
        save([tensor]), lambda data: data.replace(b"\x03\0\0\0cpu", b"\x06\0\0\0cuda:7")
    )
    assert b"cuda:7" in on_gpu.read_bytes()
    assert_same(load(on_gpu), [tensor])
    rebuild = torch._utils._rebuild_device_tensor_from_cpu_tensor
    assert_same(load(save([Calls(rebuild, tensor, torch.int64, "xla:0", False)])), [tensor])


@pytest.mark.slow
def test_an_archive_past_4_gib(save):
    batch = text_batch()
    path = save([{**text_batch(seed=1), "large": torch.zeros(2**32 + 8, dtype=torch.uint8)}, batch])
    shown = run_tokenmill("replay", path, "--sample", 3).stdout
    path.unlink()
    assert shown.split("\n")[-2].split() == [str(n) for n in batch["input_ids"][1].tolist()]


@both_formats
@pytest.mark.parametrize("protocol", [2, 4])
def test_nothing_is_run(save, tmp_path, legacy, protocol):
    path = save([{"a": 1}, {"hook": Calls(os.mkdir, str(tmp_path / "ran"))}], legacy, protocol)
    with pytest.raises(RefusedError, match=r"entry 1, key 'hook': posix\.mkdir is not plain data"):
        load(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (torch.ones(2).numpy(), "multiarray._reconstruct is not plain data"),
        (collections.defaultdict(int, a=1), "collections.defaultdict is not plain data"),
        ({1}, "builtins.set is not plain data"),
        (torch.float32, "torch.float32 is not plain data"),
        (torch.eye(2).to_sparse(), "_rebuild_sparse_tensor is not plain data"),
        (torch.ones(2, dtype=torch.complex64).conj(), "resolve_conj"),
        (2**64, "does not fit in 64 bits"),
        (raw_tensor(1, (3, 4), (4, 1)), "reaches outside its storage of 96 bytes"),
        (raw_tensor(0, (3, 4), (5, 1)), "reaches outside"),
        (raw_tensor(0, (3, 2), (2**62, 1)), "reaches outside"),
        (raw_tensor(0, (2**40, 2**40), (0, 0)), "reaches outside"),
        (raw_tensor(0, (2**20, 2**20), (0, 0)), "is expanded from only 96 bytes"),
        (raw_tensor(11, (3,), (-1,)), "none of them negative"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_entry_and_key(save, value, words):
    path = save([[text_batch(), text_batch(extra=value)]], protocol=4)
    message = run_sanitized("replay", path, status=1).stderr
    assert f"{path}: entry 0, rank 1, key 'extra': " in message
    assert words in message


def test_cycles_depth_and_repetition(save):
    cycle = text_batch()
    cycle["again"] = [cycle]
    with pytest.raises(RefusedError, match=r"entry 0, key 'again', item 0: .* contains itself"):
        load(save([cycle]))

    levels = 200_000
    deep = b"\x80\x02]}X\x01\0\0\0k" + b"]" * levels + b"a" * (levels - 1) + b"sa."
    with pytest.raises(RefusedError, match=r"entry 0, key 'k', .*nested more than 64 levels"):
        load(with_pickle(save([]), lambda _: deep))

    doubled = [0]
    for _ in range(50):
        doubled = [doubled, doubled]
    with pytest.raises(RefusedError, match=r"entry 0, key 'k', .*repeated millions of times"):
        load(save([{"k": doubled}]))


@both_formats
def test_a_truncated_file_names_what_is_cut_off(save, legacy):
    batches = [text_batch(length=500, seed=seed) for seed in range(3)]
    path = save(batches, legacy)
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index(batches[1]["labels"].numpy().tobytes()) + 100])
    # The legacy format orders storages by address, so an earlier tensor may be lost as well.
    place = r"entry [01], key '\w+'" if legacy else "entry 1, key 'labels'"
    with pytest.raises(RefusedError, match=f"{place}: .* truncated"):
        load(path)


@both_formats
def test_every_truncation_is_refused(save, legacy):
    path = save([text_batch()], legacy)
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        with pytest.raises(
            RefusedError, match="truncated" if size > 64 else "torch.save|truncated"
        ):
            load(path)


def test_damaged_archives(save):
    path = save([text_batch()])
    cases = {
        ("data/1", None): "entry 0, key 'labels': the tensor's data are missing",
        ("data/1", b"short"): "entry 0, key 'labels': a tensor of shape .* reaches outside",
        ("byteorder", b"big"): "big-endian",
        ("data.pkl", pickle.dumps([1], protocol=0)): "protocols 2 to 5",
    }
    for (entry, content), words in cases.items():
        with pytest.raises(RefusedError, match=words):
            load(rewritten(path, lambda name, data, e=entry, c=content: c if name == e else data))


@both_formats
def test_changed_bytes_never_crash(save, legacy):
    batch = text_batch(position_ids=torch.zeros(3, 2, 6).long(), note={"a": (1.5, b"x")})
    good = save([batch, [batch]], legacy)
    whole, damaged = good.read_bytes(), good.with_name("damaged.pt")
    choose = random.Random(7)
    statuses = set()
    for _ in range(60):
        changed = bytearray(whole)
        changed[choose.randrange(64, 700)] = choose.choice([0, 1, 255, choose.randrange(256)])
        damaged.write_bytes(changed)
        statuses.add(run_sanitized("replay", damaged, "--diff", good, status=None).returncode)
    assert statuses >= {1, 2}


@both_formats
def test_inspect(save, legacy):
    path = save([text_batch(), {"x": torch.ones(5)}], legacy)
    described = json.loads(run_tokenmill("inspect", path, "--json").stdout)
    assert json.dumps({"I64": 2, "F32": 1}) in json.dumps(described)
    assert ("legacy" if legacy else "zip") in run_tokenmill("inspect", path).stdout
