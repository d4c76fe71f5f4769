import json
import shlex
import sys
from pathlib import Path

import pytest
from store.helpers import TINY_TOKENIZER, encode, inspect, one_tensor, read_files
from support import run_sanitized

TOKENIZER = {"tokenizer.json": TINY_TOKENIZER, "tokenizer_config.json": b"{}"}


def resolve(cli, *arguments, **options):
    return cli("resolve", *arguments, **options).stdout.rstrip("\n")


def test_candidates_are_tried_in_order(cli, hub, tmp_path):
    refs = ["main", "master", "a-tag", "refs/pr/1", "v2"]
    folders = {}
    for ref in reversed(refs):
        hub.publish("org/order", {"a.txt": ref.encode()}, ref)
        folders[ref] = hub.download("org/order", tmp_path, revision=ref)
    commits = sorted(hub.publish("org/order", {"a.txt": b"old"}, ref) for ref in ["x", "y"])
    for commit in commits:
        folders[commit] = hub.download("org/order", tmp_path, revision=commit)

    for name in refs + commits:
        result = cli("resolve", "org/order", "--require", "a.txt", "--cache-dir", tmp_path)
        assert result.stdout == folders[name] + "\n"
        assert ("no ref leads" in result.stderr) == (name in commits)
        assert (f"the ref {name} is used" in result.stderr) == (name in refs[1:])
        link = Path(folders[name], "a.txt")
        link.unlink()
        link.symlink_to("../../blobs/gone")

    miss = cli("resolve", "org/order", "--require", "a.txt", "--cache-dir", tmp_path, status=1)
    assert f"{tmp_path}/hub/models--org--order [absent]" in miss.stderr
    for folder in folders.values():
        assert f"{Path(folder).name} lacks a.txt" in miss.stderr


def test_a_revision_never_falls_back(cli, hub, tmp_path):
    hub.publish("org/pinned", {"a.txt": b"new", "b.txt": b"new"})
    commit = hub.publish("org/pinned", {"a.txt": b"old"}, "v1")
    hub.download("org/pinned", tmp_path)
    old = hub.download("org/pinned", tmp_path, revision="v1")
    common = ["org/pinned", "--cache-dir", tmp_path, "--revision"]
    for revision in ["v1", commit]:
        assert resolve(cli, *common, revision) == old
        miss = cli("resolve", *common, revision, "--require", "b.txt", status=1)
        assert "lacks b.txt" in miss.stderr
    for revision in ["v2", "0" * 40]:
        assert "no such revision" in cli("resolve", *common, revision, status=1).stderr


@pytest.mark.parametrize(
    ("variables", "cache"),
    [
        ({}, ".cache/huggingface/hub"),
        ({"XDG_CACHE_HOME": "~/x"}, "x/huggingface/hub"),
        ({"XDG_CACHE_HOME": "~/x", "HF_HOME": "$HOME/h/"}, "h/hub"),
        ({"HF_HOME": "~/h", "HUGGINGFACE_HUB_CACHE": "${HOME}/old"}, "old"),
        ({"HUGGINGFACE_HUB_CACHE": "~/old", "HF_HUB_CACHE": "~/$UNSET_NAME/c"}, "$UNSET_NAME/c"),
    ],
)
def test_the_environment_is_read_as_huggingface_hub_does(
    cli, hub, home, monkeypatch, variables, cache
):
    import runpy

    from huggingface_hub import constants

    for name, value in {**variables, "HF_HUB_OFFLINE": "1"}.items():
        monkeypatch.setenv(name, value)
    assert Path(runpy.run_path(constants.__file__)["HF_HUB_CACHE"]) == home / cache
    hub.publish("bare-name", TOKENIZER)
    snapshot = hub.download("bare-name", home / cache)
    assert resolve(cli, "bare-name") == snapshot


def test_a_read_only_cache_works_under_hub_or_bare(cli, hub, tmp_path):
    hub.publish("org/shared", TOKENIZER)
    snapshot = hub.download("org/shared", tmp_path / "hub")
    before = read_files(tmp_path)
    for path in tmp_path.rglob("*"):
        path.chmod(0o555)
    for cache in [tmp_path, tmp_path / "hub"]:
        assert resolve(cli, "org/shared", "--cache-dir", cache) == snapshot
        assert encode("red fox", "org/shared", "--cache-dir", cache) == [1, 2]
    assert read_files(tmp_path) == before


def test_requirements_take_choices_globs_and_folders(cli, hub, tmp_path):
    names = ["vocab.json", "merges.txt", "data/c++/0.jsonl", "data/go/0.jsonl", "data/go/1.jsonl"]
    hub.publish("org/parts", dict.fromkeys(names, b"{}"))
    hub.download("org/parts", tmp_path, repo_type="dataset", ignore_patterns="data/go/1*")
    common = ["resolve", "org/parts", "--repo-type", "dataset", "--cache-dir", tmp_path]
    for present in ["tokenizer.json|vocab.json+merges.txt", "data/c++", "data/*/0.*", "**/*.txt"]:
        cli(*common, "--require", present)
    for absent in ["tokenizer.json|vocab.json+other.txt", "*.jsonl"]:
        assert f"lacks {absent}" in cli(*common, "--require", absent, status=1).stderr
    for partial in ["data/", "data/go/*.jsonl", "**/*.jsonl"]:
        assert "lacks data/go/1.jsonl" in cli(*common, "--require", partial, status=1).stderr


def test_a_tokenizer_without_its_configuration_is_a_miss(cli, hub, tmp_path):
    hub.publish("org/half", TOKENIZER)
    hub.download("org/half", tmp_path, allow_patterns="tokenizer.json")
    miss = cli("encode", "-t", "org/half", "--cache-dir", tmp_path, status=1)
    assert "lacks tokenizer_config.json" in miss.stderr


def test_a_ref_is_trimmed_and_cannot_lead_outside(cli, hub, tmp_path):
    commit = hub.publish("org/refs", TOKENIZER)
    snapshot = hub.download("org/refs", tmp_path)
    ref = tmp_path / "models--org--refs/refs/main"
    common = ["resolve", "org/refs", "--cache-dir", tmp_path]
    ref.write_bytes(f"\ufeff {commit}\r\n\r\n".encode())
    result = cli(*common)
    assert (result.stdout, result.stderr) == (snapshot + "\n", "")
    for outside in ["..", "../../..", str(tmp_path), f"{commit}/../.."]:
        ref.write_text(outside)
        message = run_sanitized(*common, status=1).stderr
        assert f"{ref}: holds '{outside}'" in message
    for flag in ["--revision", "--subfolder", "--require"]:
        assert "'../x' could lead outside" in cli(*common, flag, "../x", status=1).stderr
    for name in ["../refs", "org/../x", "/org", "a/b/c", "org--refs"]:
        assert "no hub name" in cli("resolve", name, "--cache-dir", tmp_path, status=1).stderr


@pytest.fixture
def mock_client(home, tmp_path, monkeypatch):
    """An `hf` that only records its calls. Returns a function that lists them."""
    script, log = tmp_path / "bin/hf", tmp_path / "calls"
    script.parent.mkdir()
    log.touch()
    script.write_text(
        f"#!{sys.executable} -S\nimport json, os, sys\n"
        f"print(json.dumps([*sys.argv[1:], sys.stdin.read()]), file=open({str(log)!r}, 'a'))\n"
        "print('chatter')\nsys.exit(int(os.environ.get('MOCK_STATUS', 0)))\n"
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent))
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


def test_values_reach_the_client_as_plain_words(cli, mock_client):
    revision = "it's $(x); y"
    arguments = ["org/m", "--revision", revision, "--subfolder", "sub", "--require", "a b.txt"]
    result = cli("resolve", *arguments, input="data", status=1)
    words = ["sub/a b.txt", "sub/a b.txt/*", f"--revision={revision}"]
    assert mock_client() == [["download", "org/m", *words, ""]]
    assert result.stdout == ""
    assert "the hub does not have the files" in result.stderr

    printed = cli("resolve", *arguments, env={"PATH": "/nonexistent"}, status=1).stderr
    assert shlex.split(printed.splitlines()[1]) == ["hf", "download", "org/m", *words]
    assert "pip install huggingface_hub" in printed


def test_a_failed_download_is_reported(cli, mock_client):
    result = cli("resolve", "org/m", env={"MOCK_STATUS": "1"}, status=1)
    assert "`hf download` failed" in result.stderr
    assert len(mock_client()) == 1


def test_nothing_is_fetched_offline_or_for_a_mistyped_file(cli, mock_client, tmp_path):
    for variables in [{"HF_HUB_OFFLINE": "1"}, {"HF_HUB_OFFLINE": "Yes"}]:
        assert "HF_HUB_OFFLINE" in cli("resolve", "org/m", env=variables, status=1).stderr
    assert "--cache-dir" in cli("resolve", "org/m", "--cache-dir", tmp_path, status=1).stderr
    for path in ["out/tokenizer.json", "./typo", "model.gguf"]:
        assert "No such file" in cli("inspect", path, status=1).stderr
    assert mock_client() == []


@pytest.fixture
def real_client(home, monkeypatch):
    folder = Path(sys.executable).parent
    monkeypatch.setenv("PATH", str(folder))
    return home / ".cache/huggingface/hub"


def cached_names(cache):
    return sorted(path.name for path in cache.glob("*/snapshots/*/*"))


def test_the_real_client_fetches_only_what_is_needed(cli, hub, real_client, tmp_path):
    weights = {"model.safetensors": one_tensor(), "pytorch_model.bin": b"", "tf_model.h5": b""}
    hub.publish("org/fetched", {**TOKENIZER, **weights, "config.json": b"{}", "README.md": b""})
    assert encode("red fox", "org/fetched") == [1, 2]
    small = ["config.json", "tokenizer.json", "tokenizer_config.json"]
    assert cached_names(real_client) == small
    assert cli("encode", "-t", "org/fetched", input="red").stderr == ""
    assert "add --weights" in cli("export", "org/fetched", "-o", tmp_path / "small").stderr
    cli("export", "org/fetched", "--weights", "-o", tmp_path / "out.dduf")
    assert cached_names(real_client) == sorted([*small, "model.safetensors"])


def test_pytorch_weights_are_fetched_where_there_are_no_others(cli, hub, real_client, tmp_path):
    import torch

    torch.save({"w": torch.ones(3)}, tmp_path / "w.bin")
    files = {"config.json": b"{}", "pytorch_model.bin": (tmp_path / "w.bin").read_bytes()}
    files |= TOKENIZER
    hub.publish("org/older", files)
    cli("export", "org/older", "--weights", "-o", tmp_path / "out")
    assert read_files(tmp_path / "out") == files
    assert inspect("org/older")["model"]["weights"]["parameters"] == 3


@pytest.mark.slow
def test_gpt2_comes_from_the_public_hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    assert encode("Hello world", "gpt2") == [15496, 995]
    assert "model.safetensors" not in cached_names(tmp_path)
