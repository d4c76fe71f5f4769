"""A cache that holds part of a repository never passes for the whole, with any allowed client."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from store.helpers import TINY_TOKENIZER, encode, one_tensor
from support import BUILD, ROOT, old_datasets_python, oldest_hub_python, run_tokenmill

OFFLINE = {"HF_HUB_OFFLINE": "1"}
PYTHONS = {
    "newest": lambda: Path(sys.executable),
    "0.36": old_datasets_python,
    "oldest": oldest_hub_python,
}
# With its configuration this tokenizer lowers the text; without, "RED" is unknown.
TOKENIZER = {
    "tokenizer.json": TINY_TOKENIZER,
    "tokenizer_config.json": b'{"tokenizer_class": "BertTokenizer", "do_lower_case": true}',
}


def records(count):
    return b'{"text": "red fox"}\n' * count


SHARDS = {f"data/train-0000{i}-of-00003.jsonl": records(10**i) for i in range(3)}


@pytest.fixture
def cache(home, monkeypatch, request):
    """The default cache, with the client of the test's `version`, or else the newest."""
    version = getattr(request.node, "callspec", None) and request.node.callspec.params.get(
        "version"
    )
    folder = PYTHONS[version or "newest"]().parent
    monkeypatch.setenv("PATH", str(folder))
    packages = next(folder.parent.glob("lib/*/site-packages"))
    monkeypatch.setenv("PYTHONPATH", f"{BUILD / 'python'}:{packages}")
    return home / ".cache/huggingface/hub"


@pytest.fixture
def version(request):
    return request.param


every_client = pytest.mark.parametrize("version", PYTHONS, indirect=True)


def count(address, *flags, **options):
    result = run_tokenmill(
        "count", f"hf://datasets/{address}", "-t", "bytes", "--json", *flags, **options
    )
    return result.stderr if result.returncode else json.loads(result.stdout)["documents"]


def cached(cache, name):
    snapshots = cache.glob(f"*--{name.replace('/', '--')}/snapshots/*")
    return sorted(str(p.relative_to(s)) for s in snapshots for p in s.rglob("*") if p.is_file())


def test_the_oldest_client_is_the_oldest_allowed():
    allowed = re.search(r"huggingface_hub>=([\d.]+)", (ROOT / "pyproject.toml").read_text())[1]
    assert f"huggingface-hub=={allowed}.0\n" in (ROOT / "requirements/oldest-hub.txt").read_text()


@every_client
def test_the_other_shards_are_fetched(hub, cache, version):
    hub.publish("o/shards", {**SHARDS, "data/test-00000-of-00001.jsonl": records(5)})
    hub.download_file("o/shards", next(iter(SHARDS)), cache, repo_type="dataset")
    refusal = count("o/shards/data/train-*", env=OFFLINE, status=1)
    assert "lacks data/train-00001-of-00003.jsonl" in refusal
    assert count("o/shards/data/train-*") == 111
    assert cached(cache, "o/shards") == list(SHARDS)
    assert count("o/shards/data/train-*", env=OFFLINE) == 111


@pytest.mark.parametrize("first", [0, 1])
def test_offline_any_gap_is_refused_unless_the_glob_leaves_it_out(hub, cache, first):
    names = [f"x-0000{first + i}-of-00003.jsonl" for i in range(3)]
    for absent in names:
        repository = f"o/gap{first}{names.index(absent)}"
        hub.publish(repository, dict.fromkeys(names, records(1)))
        there = [name for name in names if name != absent]
        for name in there:
            hub.download_file(repository, name, cache, repo_type="dataset")
        for address in [repository, f"{repository}/x-*"]:
            assert "lacks x-0000" in count(address, "--cache-dir", cache, status=1)
        chosen = f"{repository}/x-0000[{there[0][6]}{there[1][6]}]-*"
        assert count(chosen, "--cache-dir", cache) == 2
        assert count(f"{repository}/{there[0]}", "--cache-dir", cache) == 1


def test_files_without_numbers_are_completed_too(hub, cache):
    hub.publish("o/plain", {"de.jsonl": records(1), "en.jsonl": records(2)})
    hub.download_file("o/plain", "de.jsonl", cache, repo_type="dataset")
    assert "HF_HUB_OFFLINE=1" in count("o/plain", env={"PATH": "/nonexistent"}, status=1)
    assert count("o/plain") == 3
    hub.requests.clear()
    assert count("o/plain") == 3
    assert hub.requests == []


def cache_singly(hub, cache, repository, names, absent=()):
    files = {name: json.dumps({"text": name}).encode() for name in [*names, *absent]}
    hub.publish(repository, files)
    paths = [hub.download_file(repository, name, cache, repo_type="dataset") for name in names]
    return Path(paths[0]).parent


@pytest.mark.parametrize("form", ["000{}.jsonl", "data/000_0000{}.jsonl", "c4.00{}-x7.jsonl"])
def test_offline_a_skipped_number_is_refused(hub, cache, form):
    names = [form.format(n) for n in range(5)]
    folder = cache_singly(hub, cache, "o/skips", names[:3] + names[4:], names[3:4])
    assert f"lacks {names[3]}" in count("o/skips", env=OFFLINE, status=1)
    assert count(f"o/skips/{form.format('[0124]')}", env=OFFLINE) == 4
    by_path = run_tokenmill("count", folder, "-t", "bytes", "--json")
    assert json.loads(by_path.stdout)["documents"] == 4
    assert count("o/skips") == count("o/skips", env=OFFLINE) == 5


@pytest.mark.parametrize(
    "names", [["2019", "2021"], ["2023-01", "2023-03"], ["0704", "0801"], ["000/a", "002/a"]]
)
def test_offline_other_numbers_are_no_sign_of_a_gap(hub, cache, names):
    cache_singly(hub, cache, "o/dated", [f"{name}.jsonl" for name in names])
    assert count("o/dated", env=OFFLINE) == 2


def test_offline_an_interrupted_download_is_refused(hub, cache):
    folder = cache_singly(hub, cache, "o/cut", ["de.jsonl", "en.jsonl"], ["fr.jsonl"])
    (folder.parent.parent / "blobs/5d41402a.incomplete").write_bytes(b'{"te')
    assert "5d41402a.incomplete" in count("o/cut", env=OFFLINE, status=1)
    assert count("o/cut/de.jsonl", env=OFFLINE) == 1
    assert count("o/cut") == 3


@every_client
def test_a_tokenizer_is_completed_once(hub, cache, version, monkeypatch):
    hub.publish("o/half", {**TOKENIZER, "model.safetensors": b"large"})
    hub.download_file("o/half", "tokenizer.json", cache)
    for command in [["encode", "-t"], ["inspect"]]:
        miss = run_tokenmill(*command, "o/half", env=OFFLINE, status=1)
        assert "lacks tokenizer_config.json" in miss.stderr
    assert encode("RED fox", "o/half", "--no-special-tokens") == [1, 2]
    assert cached(cache, "o/half") == sorted(TOKENIZER)
    hub.requests.clear()
    assert encode("RED fox", "o/half", "--no-special-tokens") == [1, 2]
    assert hub.requests == []


@pytest.mark.parametrize(
    ("settings", "config", "ids"),
    [
        ({"tokenizer_class": "PerceiverTokenizer"}, {}, [4, 103, 5]),
        ({"tokenizer_class": "DiaTokenizer"}, {}, [97]),
        ({}, {"model_type": "t5", "tokenizer_class": "ByT5Tokenizer"}, [100, 1]),
        ({}, {"model_type": "canine"}, [0xE000, 97, 0xE001]),
    ],
)
def test_a_class_without_a_vocabulary_loads_by_name(hub, cache, settings, config, ids):
    files = {"tokenizer_config.json": settings, "config.json": config}
    hub.publish("o/bytes", {name: json.dumps(value).encode() for name, value in files.items()})
    assert encode("a", "o/bytes") == ids
    assert encode("a", "o/bytes", "--cache-dir", cache) == ids


@every_client
def test_python_completes_both(hub, cache, version, tmp_path):
    hub.publish("o/bare", {"tokenizer.json": TINY_TOKENIZER})
    hub.publish("o/half", TOKENIZER)
    hub.publish("o/shards", SHARDS)
    hub.download_file("o/half", "tokenizer.json", cache)
    hub.download_file("o/shards", next(iter(SHARDS)), cache, repo_type="dataset")
    code = """if True:
        from tokenmill import Tokenizer, open_dataset, pack
        print(Tokenizer.from_pretrained("o/half").tokenize("RED fox"))
        Tokenizer.from_pretrained("o/bare")
        print(Tokenizer.from_pretrained("o/bare", local_files_only=True).tokenize("red"))
        pack("hf://datasets/o/shards/data/train-*", tokenizer="bytes", output="out")
        print(len(open_dataset("out")))
    """
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.splitlines() == ["['red', 'fox']", "['red']", "111"], run.stderr


def test_every_companion_is_fetched(hub, cache, tmp_path):
    model = {"config.json": b"{}", "model.safetensors": one_tensor(), **TOKENIZER}
    more = {"added_tokens.json": b'{"<new>": 3}', "chat_template.jinja": b"{{ 1 }}"}
    more["generation_config.json"] = b"{}"
    hub.publish("o/most", model | more)
    for name in model:
        hub.download_file("o/most", name, cache)
    run_tokenmill("export", "o/most", "-o", tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(model | more)


def test_half_a_pipeline_is_not_exported(hub, cache, tmp_path):
    index = {"_class_name": "P", "vae": ["d", "V"], "unet": ["d", "U"], "checker": [None, None]}
    files = {"vae/config.json": b"{}", "unet/config.json": b"{}"}
    hub.publish("o/pipe", files | {"model_index.json": json.dumps(index).encode()})
    hub.download("o/pipe", cache, ignore_patterns="unet/*")
    export = ["export", "o/pipe", "-o", tmp_path / "out"]
    assert "component unet is not cached" in run_tokenmill(*export, status=1).stderr
    hub.download("o/pipe", cache)
    run_tokenmill(*export)


def test_generation_settings_that_exist_are_not_done_without(hub, cache, tmp_path):
    import tokenmill

    model = {"config.json": b"{}", "model.safetensors": one_tensor()}
    hub.publish("o/settings", model | {"generation_config.json": b"{}"})
    hub.download("o/settings", cache, allow_patterns=list(model))
    with pytest.raises(FileNotFoundError, match=r"lacks generation_config\.json"):
        tokenmill.open_model("o/settings", cache_dir=cache)


def test_a_cached_tokenizer_serves_where_there_is_no_client(hub, cache, monkeypatch):
    hub.publish("o/enough", TOKENIZER)
    for name in TOKENIZER:
        hub.download_file("o/enough", name, cache)
    monkeypatch.setenv("PATH", "/nonexistent")
    assert run_tokenmill("encode", "-t", "o/enough", input="red").stderr == ""


def test_a_plain_name_means_main(hub, cache):
    hub.publish("o/pr", {"a.jsonl": records(1)})
    hub.publish("o/pr", {"a.jsonl": records(7)}, "refs/pr/7")
    assert count("o/pr@refs%2Fpr%2F7/a.jsonl") == count("o/pr@refs/pr/7/a.jsonl") == 7
    assert "no ref main" in count("o/pr/a.jsonl", env=OFFLINE, status=1)
    named = ["count", "hf://datasets/o/pr/a.jsonl", "-t", "bytes", "--cache-dir", cache]
    assert "the ref refs/pr/7 is used" in run_tokenmill(*named).stderr
    assert count("o/pr/a.jsonl") == 1

    hub.publish("o/tagged", {"tokenizer.json": TINY_TOKENIZER})
    hub.publish("o/tagged", TOKENIZER, "v1")
    hub.download("o/tagged", cache, revision="v1")
    assert encode("RED", "o/tagged") == [0]


def test_exactly_what_is_read_is_fetched(hub, cache):
    read = ["-a.jsonl", "b [1].jsonl"]
    others = ["b 1.txt", "nested/c.jsonl", ".hidden.jsonl"]
    hub.publish("o/exact", dict.fromkeys(read + others, records(1)))
    assert count("o/exact/*.jsonl") == 2
    assert cached(cache, "o/exact") == read


def test_a_folder_is_checked_before_it_is_fetched(hub, cache):
    hub.publish("o/mixed", {"train.jsonl": records(1), "test.jsonl": records(1)})
    assert "splits" in count("o/mixed", status=1)
    assert cached(cache, "o/mixed") == []

    saved = {"dataset_dict.json": b'{"splits": ["red", "blue"]}'}
    hub.publish("o/saved", saved | {"red/0.arrow": b"large", "blue/0.arrow": b"large"})
    assert "splits" in count("o/saved", status=1)
    assert cached(cache, "o/saved") == list(saved)


def test_only_what_the_card_names_is_fetched(hub, cache):
    card = b"---\nconfigs:\n- config_name: default\n  data_files: data/*\n---\n"
    files = {"README.md": card, "data/a.jsonl": records(2)}
    hub.publish("o/card", files | {"raw/a.jsonl": records(5), "figure.png": b"large"})
    assert count("o/card") == count("o/card", env=OFFLINE) == 2
    assert cached(cache, "o/card") == list(files)
    assert count("o/card/raw/") == count("o/card/raw/*") == 5


def test_the_list_is_matched_as_the_disk_is(hub, cache):
    """With the files that a glob reads and no others, the cache is whole; with one less, not."""
    rng = random.Random(0)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/b/"]
    names = [f"{folder}{file}.jsonl" for folder in folders for file in ["x", "xx"]]
    hub.publish("o/globs", dict.fromkeys(names, records(1)))
    snapshot = Path(hub.download("o/globs", cache, repo_type="dataset"))
    links = {name: (snapshot / name).readlink() for name in names}
    for _ in range(25):
        parts = rng.choices(["a", "b", "*", "**", "?"], k=rng.randrange(3))
        glob = "/".join([*parts, rng.choice(["x.jsonl", "x*", "*x.jsonl"])])
        read = sorted({str(path.relative_to(snapshot)) for path in snapshot.glob(glob)})
        if not read:
            continue
        for name in set(names) - set(read):
            (snapshot / name).unlink()
        assert count(f"o/globs/{glob}", env=OFFLINE) == len(read), glob
        (snapshot / read[-1]).unlink()
        assert f"lacks {read[-1]}" in count(f"o/globs/{glob}", env=OFFLINE, status=1), glob
        for name in set(names) - set(read[:-1]):
            (snapshot / name).symlink_to(links[name])
