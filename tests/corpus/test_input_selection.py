"""What a folder leaves out, beside `datasets` and pyarrow, and files that are held out."""

import json
import random
import re

import numpy as np
import pytest
from corpus.documents import EOS, documents, jsonl, manifest, refusal
from corpus.test_input_listing import make
from support import run_tokenmill


def left_out(*arguments):
    source = manifest(*arguments)["sources"]["train"]
    return {file["name"]: file["reason"] for file in source.get("left_out", [])}


@pytest.mark.parametrize("name", ["part-00000", "b.jsonl.7z", "b.jsonl.part", "b.xml", "b.xlsx"])
def test_data_that_cannot_be_read_stops_the_run(tmp_path, name):
    make(tmp_path, "a.jsonl", name)
    assert name in refusal(tmp_path) and name in refusal(tmp_path / "*")
    assert documents(tmp_path / "*.jsonl") == ["a.jsonl"]


def test_what_is_left_out_is_in_the_manifest(tmp_path):
    make(tmp_path, "a.jsonl", "README.md", "load.py", ".git/b.jsonl", "_temporary/0/a.jsonl")
    (tmp_path / "done").touch()
    assert left_out(tmp_path) == {
        ".git": "hidden",
        "README.md": "metadata",
        "_temporary/0/a.jsonl": "marked as scratch by a leading _",
        "done": "not named as data",
        "load.py": "not named as data",
    }
    assert left_out(tmp_path / "a.jsonl") == {}


def test_only_our_own_staging_folders_are_passed_over(tmp_path):
    make(tmp_path, "a.jsonl", "crawl.staging/b.jsonl", "out.staging/dataset/c.jsonl")
    assert documents(tmp_path) == ["a.jsonl", "crawl.staging/b.jsonl"]


def test_source_code_is_not_dropped_for_a_text_file_beside_it(tmp_path):
    make(tmp_path, "requirements.txt").joinpath("model.py").write_text("pass\n" * 20_000)
    assert "model.py" in refusal(tmp_path)
    assert len(documents(tmp_path, "--input-format", "text")) == 2


def test_spark_output_gives_what_pyarrow_gives(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    for name in ("part-0", "_temporary/0/part-0", "_staged/part-0", "_copy", "part-1"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"text": [name]}), tmp_path / f"{name}.snappy.parquet")
    make(tmp_path, "_SUCCESS", "_committed_12", ".part-0.snappy.parquet.crc")
    expected = pq.read_table(tmp_path)["text"].to_pylist()
    assert documents(tmp_path) == documents(tmp_path / "**/*.parquet") == expected
    assert documents(tmp_path / "_s*/*") == ["_staged/part-0"]
    assert "Delta table" in refusal(make(tmp_path, "_delta_log/0.json"))
    assert "Hudi table" in refusal(make(tmp_path / "hudi", "a.jsonl", ".hoodie/0.commit"))


def test_what_datasets_keeps_apart_is_never_merged(tmp_path):
    from datasets.data_files import DataFilesDict, get_data_patterns

    folders = ["", "", "", "data/", "data/", "train/", "a_test/", "training_data/", "en/", "__x/"]
    stems = ["a", "b", "train", "a_test", "val2", "contest", "b.dev.c", "a-00000-of-00001"]
    stems += ["train-00000-of-00001", "holdout-00000-of-00001"]
    generator, read = random.Random(1), 0
    for case in range(120):
        some = generator.sample(folders, generator.choice([1, 1, 2]))
        names = {f"{generator.choice(some)}{generator.choice(stems)}.jsonl" for _ in range(2)}
        folder = make(tmp_path / str(case), *names)
        result = run_tokenmill("count", folder, "-t", "bytes", "--json", status=None)
        if result.returncode == 0:
            splits = DataFilesDict.from_patterns(get_data_patterns(str(folder)), str(folder))
            sizes = {len(set(files)) for files in splits.values()}
            assert sizes == {json.loads(result.stdout)["documents"]}, names
            read += 1
        else:
            assert re.search("mixes|no data file", result.stderr), names
    assert 20 < read < 100


def card(folder, configs):
    (folder / "README.md").write_text(
        f"\ufeff---\nconfigs: {configs}\n---\n# Title\n", newline="\r\n"
    )
    return folder


@pytest.mark.parametrize(
    "configs",
    [
        "[{config_name: default, data_files: 'data/*'}]",
        "[{config_name: a, data_dir: data}]",
        "[{config_name: a, data_files: [{split: train, path: ['**/a*.jsonl', full.jsonl]}]}]",
        "[{config_name: default, data_files: '*.jsonl'}, {config_name: b, data_files: full.jsonl}]",
        "[{config_name: a, default: true, data_files: 'raw/**'}, {config_name: b, data_files: x}]",
    ],
)
def test_a_card_gives_what_load_dataset_gives(tmp_path, configs):
    import datasets

    names = ["data/a.jsonl", "data/b.jsonl", "raw/c/a_test.jsonl", "full.jsonl", "dedup.jsonl"]
    folder = card(make(tmp_path / "set", *names), configs)
    found = documents(folder)
    assert sorted(found + list(left_out(folder))) == sorted([*names, "README.md"])
    readme = folder / "README.md"
    readme.write_text(readme.read_text().lstrip("\ufeff"))
    builder = datasets.load_dataset_builder(str(folder), cache_dir=tmp_path / "cache")
    assert [str(folder / name) for name in found] == sorted(builder.config.data_files["train"])


@pytest.mark.parametrize(
    ("configs", "words"),
    [
        (
            "[{config_name: full, data_files: a.jsonl}, {config_name: dedup, data_files: b.jsonl}]",
            "full and dedup",
        ),
        (
            "[{config_name: c, data_files: [{split: x, path: a.*}, {split: y, path: b.*}]}]",
            "mixes splits",
        ),
        ("[{config_name: c, data_files: [a.jsonl, c.jsonl]}]", "c.jsonl is missing"),
        ("[{config_name: c", "README.md:"),
    ],
)
def test_cards_that_refuse_a_folder(tmp_path, configs, words):
    assert words in refusal(card(make(tmp_path, "a.jsonl", "b.jsonl"), configs))


def test_a_save_over_an_older_one(tmp_path):
    import datasets

    old, new = (datasets.Dataset.from_dict({"text": [age] * 6}) for age in ("old", "new"))
    old.save_to_disk(tmp_path / "one", num_shards=3)
    new.save_to_disk(tmp_path / "one", num_shards=2)
    datasets.DatasetDict(a=old, b=old).save_to_disk(tmp_path / "dict", num_shards={"a": 2, "b": 1})
    datasets.DatasetDict(a=new).save_to_disk(tmp_path / "dict")
    assert documents(tmp_path / "one") == documents(tmp_path / "dict") == ["new"] * 6
    (tmp_path / "one" / "data-00001-of-00002.arrow").unlink()
    assert "data-00001-of-00002.arrow is missing" in refusal(tmp_path / "one")


def split_texts(output):
    ids = {path.stem: np.fromfile(path, np.uint16) for path in output.glob("*.bin")}
    return {
        name: np.where(row == EOS, 32, row).astype(np.uint8).tobytes().decode().split()
        for name, row in ids.items()
    }


@pytest.mark.parametrize("held", ["heldout.jsonl", "val.jsonl", "val/a.txt"])
@pytest.mark.parametrize("surface", ["folder", "glob", "recipe", "python", "plan"])
def test_a_file_for_validation_is_not_trained_on(tmp_path, held, surface):
    folder, out = make(tmp_path / "w", "train.jsonl", held), tmp_path / "out"
    link = tmp_path / held.replace("/", "")
    link.symlink_to(folder / held)
    flags = ["-t", "bytes", "--format", "raw", "-o", out]
    if surface == "python":
        import tokenmill

        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(tmp_path)
            tokenmill.pack("w", tokenizer="bytes", output=out, format="raw", validation_input=link)
    elif surface == "recipe":
        recipe = tmp_path / "recipe.yaml"
        recipe.write_text(
            f"sources: {{a: {{inputs: [w]}}, b: {{inputs: [{link.name}]}}}}\n"
            "splits: {train: a, validation: b}\n"
        )
        run_tokenmill("pack", "--recipe", recipe, *flags)
    elif surface == "plan":
        run_tokenmill("plan", folder, "--validation-input", link, "--tasks", 1, *flags)
        run_tokenmill("work", out, "--task", 0)
        run_tokenmill("finish", out)
    else:
        given = folder if surface == "folder" else folder / "**"
        run_tokenmill("pack", given, "--validation-input", link, *flags)
    assert split_texts(out) == {"train": ["train.jsonl"], "validation": [held]}
    source = next(iter(json.loads((out / "tokenmill.json").read_text())["sources"].values()))
    assert source["left_out"] == [{"name": held, "reason": "given for validation"}]


def test_holding_out_a_split_of_a_card_or_a_shard(tmp_path):
    shards = [f"data/train-0000{i}-of-00002.jsonl" for i in range(2)]
    card(
        make(tmp_path, *shards, "data/check.jsonl"),
        "[{config_name: a, data_files: [{split: t, path: data/t*}, {split: c, path: data/c*}]}]",
    )
    assert "mixes splits" in refusal(tmp_path)
    held = ["--validation-input", tmp_path / "data/c*", "--validation-input", tmp_path / shards[0]]
    inputs = manifest(tmp_path, *held)["contract"]["inputs"]
    assert [file["name"] for file in inputs if file["source"] == "train"] == [shards[1]]


def test_a_file_named_for_both_is_refused(tmp_path):
    path = make(tmp_path, "a.jsonl") / "a.jsonl"
    assert "for training and for validation" in refusal(path, "--validation-input", path, status=2)
    assert "none is left" in refusal(tmp_path, "--validation-input", path, status=2)


def test_a_python_list_with_one_existing_file_is_a_list_of_paths(tmp_path, monkeypatch):
    import tokenmill

    monkeypatch.chdir(tmp_path)
    (tmp_path / "sample.jsonl").write_bytes(jsonl(["one"]))
    for given in (["sample.jsonl", "train_a", "train_b"], ["a b"] * 200 + ["sample.jsonl"]):
        with pytest.raises(FileNotFoundError, match=r"train_a|a b"):
            tokenmill.pack(given, tokenizer="bytes", output="out")
    with pytest.raises(FileNotFoundError):
        tokenmill.pack(["absent.jsonl", "train_a", "train_b"], tokenizer="bytes", output="out")
    tokenmill.pack([".", "and/or", "a b"], tokenizer="bytes", output="texts")
    tokenmill.pack(np.array(["sample.jsonl"]), tokenizer="bytes", output="paths")
    assert [len(tokenmill.open_dataset(name)) for name in ("texts", "paths")] == [3, 1]
