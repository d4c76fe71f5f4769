"""What reordering may use: open files, scratch space and writes."""

import json
import resource
import subprocess

import pytest
from cluster.planning import plan
from pack.packing import contents, pack, random_texts, texts_of, write_jsonl
from pack.test_splits import shuffled
from support import BUILD, run_tokenmill


def run_with_few_files(limit, *arguments, env):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    command = [BUILD / "tokenmill", *map(str, arguments)]
    result = subprocess.run(
        command, preexec_fn=lower_limit, env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def bytes_written(*arguments, env=None):
    """The shell is charged with what its child wrote."""
    script = '"$@" 2>/dev/null && grep wchar /proc/$$/io'
    command = ["sh", "-c", script, "sh", BUILD / "tokenmill", *map(str, arguments)]
    return int(subprocess.run(command, env=env, capture_output=True, check=True).stdout.split()[1])


def size_of(folder):
    return sum(map(len, contents(folder).values()))


@pytest.mark.parametrize("limit", [256, 32])
def test_a_shuffle_needs_few_open_files(tmp_path, quick_sync, limit):
    texts = [str(number) for number in range(40_000)]
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    arguments = ["pack", source, "-t", "bytes", "--shuffle", "-j", 2, "-o", tmp_path / "out"]
    run_with_few_files(limit, *arguments, env=quick_sync | {"TOKENMILL_CHUNK_BYTES": "5000"})
    assert texts_of(tmp_path / "out") == shuffled(texts, 0)


def test_so_do_many_sources(tmp_path, quick_sync):
    texts = {f"s{n}": [f"{n:03} a", f"{n:03} b"] for n in range(600)}
    sources = {name: write_jsonl(tmp_path / f"{name}.jsonl", texts[name]).name for name in texts}
    splits = {"train": {"blend": dict.fromkeys(sources, 1)}}
    recipe = tmp_path / "r.yaml"
    recipe.write_text(json.dumps({"tokenizer": "bytes", "sources": sources, "splits": splits}))
    run_with_few_files(256, "pack", "--recipe", recipe, "-o", tmp_path / "alone", env=quick_sync)
    assert texts_of(tmp_path / "alone") == [pair[i] for i in (0, 1) for pair in texts.values()]
    out = tmp_path / "out"
    plan(out, 2, "--recipe", recipe, env=quick_sync)
    for arguments in (["work", out, "--task", 0], ["work", out, "--task", 1], ["finish", out]):
        run_with_few_files(256, *arguments, env=quick_sync)
    assert contents(out) == contents(tmp_path / "alone")


def test_and_many_splits(tmp_path, quick_sync):
    texts = {f"s{n}": f"text {n}" for n in range(150)}
    sources = {name: write_jsonl(tmp_path / f"{name}.jsonl", [texts[name]]).name for name in texts}
    recipe = tmp_path / "r.yaml"
    recipe.write_text(json.dumps({"tokenizer": "bytes", "sources": sources}))
    run_with_few_files(128, "pack", "--recipe", recipe, "-o", tmp_path / "alone", env=quick_sync)
    assert {name: texts_of(tmp_path / "alone", name)[0] for name in texts} == texts
    out = tmp_path / "out"
    plan(out, 1, "--recipe", recipe, env=quick_sync)
    for arguments in (["work", out, "--task", 0], ["finish", out], ["verify", out]):
        run_with_few_files(128, *arguments, env=quick_sync)
    assert contents(out) == contents(tmp_path / "alone")


@pytest.mark.parametrize("memory", [[], ["--memory", "1GiB"]])
def test_documents_with_equal_keys_are_not_dealt_again_and_again(tmp_path, memory):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"{name} mill " * 300_000)
    splits = {"train": {"blend": dict.fromkeys("abc", 1)}}
    sources = {name: f"{name}.txt" for name in "abc"}
    recipe = tmp_path / "r.yaml"
    recipe.write_text(json.dumps({"tokenizer": "bytes", "sources": sources, "splits": splits}))
    written = bytes_written("pack", "--recipe", recipe, "-o", tmp_path / "out", *memory)
    assert written < 2.01 * size_of(tmp_path / "out")

    out = tmp_path / "planned"
    plan(out, 1, "--recipe", recipe)
    for phase in ("encode", "deal"):
        run_tokenmill("work", out, "--task", 0, "--phase", phase)
    assert bytes_written("work", out, "--task", 0, "--phase", "sort") < 2.01 * size_of(
        tmp_path / "out"
    )
    run_tokenmill("finish", out)
    assert contents(out) == contents(tmp_path / "out")


def test_nor_are_very_many(tmp_path):
    """Empty documents with no EOS all begin at the same place in their part."""
    write_jsonl(tmp_path / "a.jsonl", ["first", *[""] * 20_000, "last!"])
    keys = {"tokenizer": "bytes", "inputs": "a.jsonl", "document_tokens": "none", "format": "npy"}
    (tmp_path / "r.yaml").write_text(json.dumps(keys | {"splits": {"x": {"blend": {"train": 1}}}}))
    arguments = ["pack", "--recipe", tmp_path / "r.yaml", "-o", tmp_path / "out"]
    assert bytes_written(*arguments, env={"TOKENMILL_CHUNK_BYTES": "5000"}) < 20_000 * 100
    assert (tmp_path / "out/x.npy").read_bytes()[128::2] == b"firstlast!"


def test_a_shuffle_writes_twice_its_output(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [f"{n} " * 500 for n in range(3000)])
    flags = ["-t", "bytes", "--shuffle", "--validation-fraction", 0.1, "-o", tmp_path / "out"]
    assert bytes_written("pack", source, *flags) < 2.1 * size_of(tmp_path / "out")


@pytest.mark.parametrize("chunk", [60, 400, 3000, 50_000])
@pytest.mark.parametrize("longest", [0, 300])
def test_an_interrupted_sort_goes_on_with_other_buckets(tmp_path, quick_sync, chunk, longest):
    texts = random_texts(1500, longest=longest)
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    flags = ["--shuffle", "--shard-tokens", 9000]
    often = quick_sync | {"TOKENMILL_CHUNK_BYTES": str(chunk)}
    written = bytes_written(
        "pack", source, "-t", "bytes", "-o", tmp_path / "whole", *flags, env=often
    )
    assert texts_of(tmp_path / "whole") == shuffled(texts, 0)
    fault = {"FAULT_KIND": "kill", "FAULT_AFTER_BYTES": str(written * 9 // 10)}
    fault["TOKENMILL_CHECKPOINT_BYTES"] = "15000"
    pack(source, tmp_path / "out", *flags, "-j", 1, env=often | fault, status=-9)
    again = pack(source, tmp_path / "out", *flags, "-j", 3, env={"TOKENMILL_CHUNK_BYTES": "900"})
    assert "resumed" in again.stderr and contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_tail_is_cut_off_without_spilling_the_rest(tmp_path):
    texts = [f"{n} " * 200 for n in range(3000)]
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    flags = ["-t", "bytes", "--validation-fraction", 0.01, "-o", tmp_path / "out"]
    written = bytes_written("pack", source, *flags, env={"TOKENMILL_CHUNK_BYTES": "9000"})
    assert written < 1.15 * size_of(tmp_path / "out")
    assert texts_of(tmp_path / "out", "validation") == texts[-30:]


@pytest.mark.parametrize("is_misleading", [False, True])
@pytest.mark.parametrize(
    "flags",
    [
        "--validation 20 --format llmc",
        "--validation-fraction 0.02 --length 50 --packing framed",
        "--validation 20 --length 90 --packing best-fit --format npy",
    ],
)
def test_a_tail_is_the_same_wherever_it_turns_out_to_begin(
    tmp_path, quick_sync, flags, is_misleading
):
    texts = random_texts(1000)
    texts[300] *= 500
    texts += ["long " * 1000] * (25 * is_misleading)
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    flags = [*flags.split(), "--shard-tokens", 20_000]
    pack(source, tmp_path / "spilled", *flags, env=quick_sync)
    small = quick_sync | {"TOKENMILL_CHUNK_BYTES": "500", "TOKENMILL_CHECKPOINT_BYTES": "9000"}
    said = pack(source, tmp_path / "out", *flags, env=small).stderr
    assert ("reading the input again" in said) == is_misleading
    assert contents(tmp_path / "out") == contents(tmp_path / "spilled")

    written = bytes_written("pack", source, "-t", "bytes", "-o", tmp_path / "x", *flags, env=small)
    for fifths in range(1, 5):
        out = tmp_path / f"killed{fifths}"
        fault = {"FAULT_KIND": "kill", "FAULT_AFTER_BYTES": str(written * fifths // 5)}
        pack(source, out, *flags, "-j", 1, env=small | fault, status=None)
        pack(source, out, *flags, env=small)
        assert contents(out) == contents(tmp_path / "spilled")
