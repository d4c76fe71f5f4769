"""What a mixture's rows hold, and which sources it takes."""

import json
import pickle
import random
import shutil

import numpy as np
import pytest
import tokenmill
from mixture.sources import LENGTH, numbered, run_manual, windows
from pack.packing import manifest
from python.checks import described
from support import ROOT, tokenizer_folder
from tokenmill import Mixture

OLD = ROOT / "tests/hardening/datasets/0.1"
AROUND = {"eos": ([], [257]), "bos": ([256], []), "both": ([256], [257]), "none": ([], [])}


def random_texts(seed, count=60):
    rng = random.Random(seed)
    return ["".join(rng.choices("abcdef", k=rng.choice([0, 3, 20, 90]))) for _ in range(count)]


def cut(documents, length):
    """Each window as its ids, and its stretches as (the document's place, ids)."""
    ids = [id for document in documents for id in document]
    owners = [place for place, document in enumerate(documents) for _ in document]
    for start in range(0, len(ids) - length + 1, length):
        own = owners[start : start + length]
        yield ids[start : start + length], [(place, own.count(place)) for place in sorted(set(own))]


@pytest.mark.parametrize(
    ("kind", "dtype", "around", "trace"),
    [
        ("hf", "uint16", "eos", True),
        ("hf", "int64", "none", True),
        ("megatron", "int32", "none", True),
        ("npy", "uint32", "both", False),
        ("raw", "uint16", "none", True),
        ("llmc", "uint16", "eos", True),
        ("raw", "uint32", "eos", False),
        ("raw", "uint16", "bos", False),
        ("llmc", "uint16", "both", False),
    ],
)
def test_rows_are_the_windows_of_the_stream(tmp_path, kind, dtype, around, trace):
    options = {"format": kind, "dtype": dtype, "document_tokens": around, "trace": trace}
    parts = {
        tmp_path / "a": random_texts(1),
        tmp_path / "b": ["x"],
        tmp_path / "c": random_texts(2),
    }
    for folder, texts in parts.items():
        tokenmill.pack(iter(texts), "bytes", folder, shard_tokens=97, **options)
    before, after = AROUND[around]
    documents = [[*before, *text.encode(), *after] for texts in parts.values() for text in texts]
    origins = [(str(at), n + 1) for at, texts in parts.items() for n in range(len(texts))]
    for length in (1, 16, 333):
        expected = list(cut(documents, length))
        mix = Mixture({"s": list(parts)}, {"s": 1}, length=length, rows=len(expected))
        served = [(row["input_ids"].tolist(), row["seq_lengths"].tolist()) for row in mix]
        assert sorted(served) == sorted((ids, [n for _, n in own]) for ids, own in expected)
        if trace:
            traced = [
                (ids, [((s["folder"], s["record"]), s["end"] - s["start"]) for s in mix.trace(row)])
                for row, (ids, _) in enumerate(served)
            ]
            wanted = [(ids, [(origins[at], n) for at, n in own]) for ids, own in expected]
            assert sorted(traced) == sorted(wanted)


def test_windows_cross_the_batches_of_an_arrow_file(tmp_path):
    packed = tokenmill.pack((f"{n:07}" for n in range(17000)), "bytes", tmp_path / "out")
    mix = Mixture({"s": packed}, {"s": 1}, length=24, rows=17000 // 3)
    ids = np.concatenate(sorted((row["input_ids"] for row in mix), key=list))
    assert ids.tolist() == [id for n in range(16998) for id in [*b"%07d" % n, 257]]


def test_a_trace_names_the_source_and_the_line(tmp_path):
    (tmp_path / "pages.jsonl").write_text('{"text": "abc"}\n\n{"text": "defg"}\n')
    packed = tokenmill.pack(tmp_path / "pages.jsonl", "bytes", tmp_path / "out")
    origin = {"source": "train", "file": "pages.jsonl", "dataset": "web"}
    assert Mixture({"web": packed}, {"web": 1}, length=8, rows=1).trace(0) == [
        {"start": 0, "end": 4, "record": 1, **origin},
        {"start": 4, "end": 8, "record": 3, **origin},
    ]


@pytest.mark.parametrize("name", ["hf", "megatron", "npy", "raw"])
def test_datasets_of_the_first_release_serve(name, folders):
    dataset = tokenmill.open_dataset(OLD / name)
    ids = np.concatenate([row["input_ids"] for row in dataset]).tolist()
    sources = {"old": OLD / name, "new": folders["w"]}
    mix = Mixture(sources, {"old": 1, "new": 0}, length=len(ids), rows=1)
    assert mix[0]["input_ids"].tolist() == ids
    assert len(mix[0]["seq_lengths"]) == dataset.manifest["splits"]["train"]["documents"]
    with pytest.raises(FileNotFoundError, match="has no trace"):
        mix.trace(0)


def test_printing_shows_each_source(folders):
    mix = Mixture(
        {"web": folders["w"], "code": folders["c"]}, {"web": 4, "code": 1}, length=16, rows=1000
    )
    assert repr(mix).splitlines() == [
        "Mixture of 1,000 rows of 16 ids, seed 0",
        "source  tokens  unused  rows  share  epochs",
        "web        560       0   800  80.0%   22.86",
        "code       184       8   200  20.0%   18.18",
    ]


def test_validation_has_each_held_out_window_once(tmp_path, folders):
    texts = [f"v{number:06}" for number in range(30)]
    packed = tokenmill.pack(iter(texts), "bytes", tmp_path / "out", validation=4)
    sources = {"v": [folders["w"], packed], "c": folders["c"]}
    mix = Mixture(sources, {"v": 1, "c": 1}, length=LENGTH, rows=400)
    held_out = mix.validation()
    assert list(held_out) == ["v"]
    assert sorted(windows(held_out["v"])) == [("v", number) for number in range(26, 30)]
    assert not set(windows(held_out["v"])) & set(windows(mix))
    with pytest.raises(ValueError, match="no source has a split 'test'"):
        mix.validation("test")


def test_a_pickle_maps_the_same_datasets_again(tmp_path):
    mix = Mixture({"s": numbered(tmp_path / "s", "s", 0, 9)}, {"s": 1}, length=5, rows=30)
    pickled = pickle.dumps(mix)
    assert described(list(pickle.loads(pickled))) == described(list(mix))
    tokenmill.pack(["other text"], "bytes", tmp_path / "s", overwrite=True)
    with pytest.raises(ValueError, match="another dataset has replaced"):
        pickle.loads(pickled)


def test_a_damaged_index_is_reported(tmp_path):
    folder = numbered(tmp_path / "s", "s", 0, 9)
    offsets = np.load(folder / "train.offsets.npy", mmap_mode="r+")
    offsets[4] = 2**40
    offsets.flush()
    with pytest.raises(ValueError, match="index of split train is damaged"):
        Mixture({"s": folder}, {"s": 1}, length=72, rows=1)[0]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"weights": {"w": 1, "c": 1, "x": 1}}, "'x', which is no source"),
        ({"weights": {"w": 1}}, "'c' has no weight"),
        ({"weights": {"w": 1, "c": -1}}, "weight of 'c' must be"),
        ({"weights": {"w": 1, "c": float("nan")}}, "weight of 'c' must be"),
        ({"weights": {"w": 0, "c": 0}}, "are all 0"),
        ({"weights": {5: {"w": 1, "c": 1}}}, "the first must be from row 0"),
        ({"weights": [0.5, 0.5]}, "must map each source's name"),
        ({"length": 200}, 'source "c" has 184 tokens'),
        ({"length": 2**31}, "length must be below"),
        ({"rows": 2**63}, "rows must be below"),
        ({"rows": 0}, "rows must be at least 1"),
        ({"seed": -1}, "seed must be at least 0"),
    ],
)
def test_bad_arguments_are_named(folders, changes, words):
    arguments = {"weights": {"w": 1, "c": 1}, "length": LENGTH, "rows": 10} | changes
    with pytest.raises((ValueError, TypeError), match=words):
        Mixture({"w": folders["w"], "c": folders["c"]}, **arguments)


def test_unfit_sources_are_named(tmp_path, folders):
    renamed = tokenmill.Tokenizer.from_pretrained("bytes")
    renamed.add_tokens(["<new>"])
    chat = {"messages": [{"role": role, "content": "hi"} for role in ("user", "assistant")]}
    (tmp_path / "chat.jsonl").write_text(json.dumps(chat))
    template = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
    (tmp_path / "template.jinja").write_text(
        template + "{{ 'assistant: ' * add_generation_prompt }}"
    )
    chatting = {"chat": True, "chat_template": tmp_path / "template.jinja"}
    cases = {
        "packed with the tokenizer": tokenmill.pack(["some text"], renamed, tmp_path / "other"),
        "is cut into rows already": OLD / "hf-fixed",
        "without a length": OLD / "npy-best-fit",
        "holds conversations": tokenmill.pack(
            tmp_path / "chat.jsonl", "bytes", tmp_path / "chat", **chatting
        ),
        "is the same dataset as": [folders["c"], shutil.copytree(folders["c"], tmp_path / "copy")],
        "has 0 tokens at row 0": {6: folders["c"]},
        "has no folder": [],
    }
    for words, source in cases.items():
        with pytest.raises(ValueError, match=words):
            Mixture({"w": folders["w"], "x": source}, {"w": 1, "x": 1}, length=4, rows=10)


def test_a_pad_token_or_a_template_changes_no_id(tmp_path):
    def packed(name, eos=None, **settings):
        tokenizer = tokenmill.Tokenizer.from_pretrained("bytes", **settings)
        return tokenmill.pack([f"the {name} text"], tokenizer, tmp_path / name, eos=eos)

    def mix(*folders):
        sources = {str(n): folder for n, folder in enumerate(folders)}
        return Mixture(sources, dict.fromkeys(sources, 1), length=4, rows=6)

    plain, padded = packed("plain"), packed("padded", pad_token="<|eos|>")
    chatty = packed("chatty", chat_template="{{ messages }}")
    digests = {manifest(tmp_path / n)["tokenizer"]["digest"] for n in ("plain", "padded", "chatty")}
    assert len(digests) == 3
    mixed = mix(OLD / "hf", plain, padded, chatty)
    assert [len(mixed[row]["input_ids"]) for row in range(6)] == [4] * 6
    with pytest.raises(ValueError, match="an earlier version's manifest cannot show"):
        mix(OLD / "hf", padded)
    for other in (packed("by-flag", eos="<|bos|>"), packed("by-role", eos_token="<|bos|>")):
        with pytest.raises(ValueError, match=r"documents with the id 256, but .* with 257"):
            mix(plain, other)


def test_gpt2_with_its_end_token_for_padding(tmp_path):
    sources = {}
    for name, settings in {"plain": {}, "padded": {"pad_token": "<|endoftext|>"}}.items():
        tokenizer = tokenmill.Tokenizer.from_pretrained(tokenizer_folder("gpt2"), **settings)
        sources[name] = tokenmill.pack(iter(["one"]), tokenizer, tmp_path / name)
    mixed = Mixture(sources, {"plain": 1, "padded": 1}, length=2, rows=2)
    assert [mixed[row]["input_ids"].tolist() for row in range(2)] == [[505, 50256]] * 2


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["web-monday", "web-tuesday", "web-wednesday", "code", "math"]):
        tokenmill.pack(iter(random_texts(seed)), "bytes", name, validation=10)
    names = run_manual(0)
    assert names["state"]["row"] == names["resumed"].row == 16
    assert list(names["held_out"]) == ["web", "code"]
